"""Goes through the prompt clause by clause, keeping the promises that it can and listing the rest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from vlabs_integrity.inputs.stdin.clauses import AT_MOST, Clause
from vlabs_integrity.inputs.stdin.names import Statement
from vlabs_integrity.inputs.stdin.promises import PROMISES
from vlabs_integrity.inputs.stdin.prompt import sentences
from vlabs_integrity.inputs.stdin.relations import find_relations
from vlabs_integrity.inputs.stdin.rules import STATED, Evidence, Rule, uses
from vlabs_integrity.inputs.stdin.stated import Binder

_GUARANTEE = re.compile(
    r"\b(?:guarantee[sd]?|(?:may|can|safely) assume|it is (?:known|assured|ensured)|ensured|promised?)\b(?: that\b)?:?",
    re.IGNORECASE,
)
_RESTRICTIVE = re.compile(
    r"^(?:No|None|Neither)\b|\b(?:no two|no three|distinct|pairwise|unique|(?:are|all) different|"
    r"(?<!contains )exactly (?:one|once|twice)|"
    r"at least (?:one|once|two)|always|never|there (?:is|are|will be) no|(?:cannot|can't|won't|will not) (?!exceed)|"
    r"do(?:es)?(?: not|n't) (?!exceed|have to|need|matter|know)|valid(?! [ij]\b)|correct|polygon|a divisor of|divides|"
    r"multiple of|will be equal|sorted|[ei]n?creasing order|[ae]scending order|clockwise|counterclockwise|convex|"
    r"permutation|coincide|intersect|overlap|palindrome|prime|divisible|symmetric|is (?:even|odd))\b"
)
_HARMLESS = re.compile(
    r"leading zero|non-?empty|not empty|\b(?:are|is)(?: an?| all)?(?: positive| non-?negative)? (?:integers?|real)|"
    r"(?:lower|upper) ?-?case|(?:latin|english) (?:letters|alphabet)|consists? (?:only )?of|contains? only|"
    r"\b(?:is|are) (?:an? )?(?:decimal )?(?:digits?|letters?|strings?)\b(?! (?:that|which|such|whose))|"
    r"(?:represented|expressed|written) (?:as|in)\b.{0,30}(?:fraction|rational|form)|"
    r"under (?:the |these |such )?(?:given |above )?(?:constraints|restrictions)|"
    r"decimal (?:places|point)|digits after|absolute value|(?:one|single) space|separated|"
    r"\b(?:fits?|fit in(?:to)?)\b.{0,30}\b(?:bit|integer|type)|"
    rf"(?:answer|result|length|number of \w+)\b.{{0,60}}(?:{AT_MOST}|"
    rf"less than) ?(?:\d ?\* ?)?(?:10\^|10\d|2\^|\d{{4}})|"
    r"^ ?(?:each|every|the|all)? ?\w+ (?:is|are) (?:either )?\S+ or \S+ ?$|\bbi-?directional|\bundirected"
)
_PERMISSIVE = re.compile(
    r"\b(?:may|can|might|could) (?:also )?(?:be(?! (?:at most|no|only|reached))|contain|have|coincide|stand|repeat|"
    r"appear|occur|intersect|overlap)|possible that|not necessar|are allowed|can consider|n't have to|not have to",
    re.IGNORECASE,
)
_NO_PROMISE = re.compile(r"(?:not|n't|no) guarantee|be (?:proven|proved|shown)|do not use|is preferred", re.IGNORECASE)
_VERB = re.compile(r"\b(?:is|are|has|have|does|do|will|must|no|not|never|always)\b")
_EXPLANATION = re.compile(r"\b(?:[Ii]f|[Ww]hether|means?|meaning|denot\w+|indicat\w+|otherwise)\b")
_ASIDE = re.compile(r"\((?=[^()]*[a-z]{2})(?=[^()]* )[^()]*\)|(?:\bi\. ?e\.|\bthat is,|\bin other words|\bformally).*")
_CLAUSE_END = re.compile(
    r",? (?:and|but|nor) (?=\S{2,} \S+ \S|a \w{3})(?!\w_|\d|\w\w (?:are|is|over|in)\b)|;|, (?=no|the|all|ea|more)| — "
)
_UNMODELLED = re.compile(r"\b(?:answer|solution)s?\b|polygon|binary tree|cactus|bipartite|planar|(?:out|in)-?degree")
_SPECIAL = re.compile(
    r"\b(?:given|has|have|there is|got) an? (?:[\w-]+ ){0,3}(polygon|cactus|bipartite|"
    r"tournament graph|binary tree|planar|"
    r"(?:regular|correct|balanced) bracket)"
)
_HINT = re.compile(
    r"(?:given|has|have|is) an? (?:permutation|sorted|\S*creasing|odd|even|prime)|\bNo two\b|"
    r"\b(?:distinct|different) (?:\w+ )?(?:integers|numbers|points|elements)|"
    r"\b(?:all|pairwise)\b.{0,40}(?:distinct|different)$"
)
"""What the story may say of the input, or of the answer: the provided inputs decide which."""
_FILLER = frozenset(
    """a an the it its it's is are be that this these there in of for each every all any and also additionally moreover
    addition furthermore besides you we given input test tests case cases data condition conditions satisfied holds hold
    following constraints note where with if then to too true pair pairs values value graph here well as satisfy
    satisfies always under valid""".split()  # noqa: SIM905 - one word to a line would take a page
)
_RUN = re.compile(
    r"\w_?\{?[12]\}? ?([<≤>≥]) ?(?:\w_?\{?[23]\}? ?\1 ?)*…|\b(\w)_?\{?i(?: ?- ?1)?\}? ?([<≤>≥]) ?\2_?\{?i"
)
_UNEQUAL = re.compile(r"\b(\w)_?i ?≠ ?\1_?j|\) ?≠ ?\(")
_MIRRORED = re.compile(r"\b(\w)[_{\[ ]*i[, \]\[]*j[}\] ]*= ?\1[_{\[ ]*j")


def promised_rules(
    evidence: Evidence, statement: Statement, binder: Binder, known: list[Rule]
) -> tuple[list[Rule], list[str]]:
    """The rules that the prompt gives in words, and the clauses that promise something else."""
    rules, doubts = list(known), []
    for text, sentence, binding in _clauses(statement):
        clause = Clause(text, sentence, evidence, binder, rules, statement.flattened)
        cued = [propose for cue, propose in PROMISES if re.search(cue, text, re.IGNORECASE)]
        cued = [] if _UNMODELLED.search(text) else cued
        proposed = [rule for propose in cued for rule in propose(clause)]
        kept = [rule for rule in proposed if rule in rules]
        fresh = [rule for rule in dict.fromkeys(proposed) if rule not in rules]
        # Of several readings of a promise, those that the provided inputs obey best are the likely ones.
        for share in (0.9, 0.6, STATED)[: 1 if kept else 3 if binding else 2]:
            if found := [rule for rule in fresh if evidence.supports(rule, share)]:
                found = [rule for rule in found if evidence.enforce(rule)]
                rules += found
                kept += found
                break
        if binding and not kept and not _HARMLESS.search(text.lower()) and _says_something(text):
            doubts.append(re.sub(r"^It(?: i|')s (?:also )?(?:, that)? ", "", text.strip(" ,:.")))
    return rules[len(known) :] + [rule for rule in _unspoken(evidence, binder) if rule not in rules], doubts


def _unspoken(evidence: Evidence, binder: Binder) -> Iterator[Rule]:
    """An order that the provided lists have too often for chance. The prompt may promise it in unknown words."""
    for words in ("permutation", "sorted"):
        clause = Clause(words, None, evidence, binder, [], flattened=False)
        for rule in (rule for cue, propose in PROMISES if re.search(cue, words) for rule in propose(clause)):
            column = f"all_{uses(rule.formula)[0]}"
            scopes = [scope for reading in evidence.readings for scope in reading.scopes.get(id(rule.block), ())]
            telling = {tuple(scope[column]) for scope in scopes if len(set(scope[column])) > 3}
            if len(telling) > 3 and evidence.supports(rule, 0.95):
                yield replace(rule, stated=False)


def _clauses(statement: Statement) -> Iterator[tuple[str, int | None, bool]]:
    """Each clause, its sentence in the Input section, and whether it surely restricts the input."""
    prompt = statement.prompt
    is_listing = False
    for number, sentence in enumerate(statement.sentences):
        where = number if sentence.in_input else None
        yield from ((words, where, True) for words in _in_words(sentence.text))
        prose = sentence.text if re.search(r"\bsum", sentence.text) else sentence.relations.prose
        is_promise = bool(_GUARANTEE.search(prose))
        is_constraint = not sentence.in_input and not sentence.relations.comparisons and not _RUN.search(sentence.text)
        is_permitted = False
        for text in _parts(prose) if not _NO_PROMISE.search(prose) else ():
            # A permission runs on, as in "may have loops and multiple edges", until a clause has a verb of its own.
            is_permitted = bool(_PERMISSIVE.search(text)) or (is_permitted and not _VERB.search(text))
            if is_permitted and not is_promise and not is_listing:
                continue
            # What follows "if" explains a value, as in "0 if there is no edge", and promises nothing.
            claim = _EXPLANATION.split(text)[0] if not prose.startswith(("If ", "Otherwise")) else ""
            is_restrictive = prompt.input is not prompt.story and bool(_RESTRICTIVE.search(claim))
            yield text, where, is_promise or is_listing or is_constraint or is_restrictive
        is_listing = is_listing or (is_promise and sentence.text.endswith(":"))
    for text in sentences(prompt.story if prompt.story is not prompt.input else "") + sentences(prompt.output):
        if _GUARANTEE.search(text) and not _NO_PROMISE.search(text):
            is_about_input = bool(re.search(r"guaranteed|input", text)) and not re.search(r"under (?:the|these)", text)
            yield from ((part, None, is_about_input) for part in _parts(find_relations(text, False).prose))
        elif match := _SPECIAL.search(text):
            yield f"the input is a {match[1]}", None, True
        elif match := _HINT.search(text):
            yield match[0], None, False


def _parts(prose: str) -> list[str]:
    return _CLAUSE_END.split(_GUARANTEE.sub("", _ASIDE.sub("", prose)))


def _in_words(text: str) -> Iterator[str]:
    """Formulas about a whole column, put in words."""
    if match := _RUN.search(text):
        yield f"{match[0][0]}_i are sorted {match[1] or match[3]}"
    if match := _UNEQUAL.search(text):
        yield f"{match[1]}_i are distinct" if match[1] else "the pairs are distinct"
    for match in re.finditer(r"\bsum (\|?\w+\|? ?[≤=][^,;]*)", text):
        yield f"the sum of {match[1]} in the input"
    if re.search(r"\b\w[_{\[]*i[, \]\[]*i[}\] ]*=", text):
        yield "the diagonal is constant"
    if _MIRRORED.search(text):
        yield "the matrix is symmetric"


def _says_something(text: str) -> bool:
    return any(word not in _FILLER for word in re.findall(r"[a-z']{3,}", text.lower()))
