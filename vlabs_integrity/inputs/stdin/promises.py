"""What a prompt promises in words. A promise that no entry of `PROMISES` explains is a doubt."""

import re
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise

from vlabs_integrity.inputs.stdin.clauses import AT_MOST, Clause
from vlabs_integrity.inputs.stdin.graphs import ACYCLIC, CONNECTED, SIMPLE, TREE
from vlabs_integrity.inputs.stdin.layout import Kind, Repeat, When
from vlabs_integrity.inputs.stdin.plans import (
    Arranged,
    Cells,
    Parents,
    Permutation,
    Planted,
    Symmetric,
    Total,
)
from vlabs_integrity.inputs.stdin.rules import STATED, Rule, uses


def _distinct(clause: Clause) -> Iterator[Rule]:
    evidence, named = clause.evidence, clause.named()
    edges = {name for graph in clause.graphs() for name in (graph.start, graph.end)}
    if _EDGES.search(clause.text) and not re.search(r"weight|length|cost|colou?r", clause.text):
        yield from clause.already("no_parallel_edges", "is_forest", "all_distinct")
    yield from (rule for rule in clause.already("!=") if set(uses(rule.formula)) <= set(named))
    if re.search(r"(?:two|connects|between) (?:two )?(?:different|distinct) ", clause.text):
        yield from clause.already("!=", "is_forest", " < ")
    if not re.search(r"distinct|differ|unique|no two|coincide|same|twice|once|equal|dupl|repeat|multiple", clause.text):
        return
    columns = clause.subjects(columns=True)
    for repeat in dict.fromkeys(filter(None, map(evidence.repeat, columns))):
        own = [name for name in repeat.columns if name in columns]
        groups = [own, own[:2]] if len(own) > 1 else []
        groups += [[name] for name in own if name not in edges and (len(own) == 1 or not _POINTS.search(clause.text))]
        for group in groups:
            if edges & set(group) and any(clause.already("no_parallel_edges", "is_forest")):
                continue
            if len(blocks := evidence.structure.places[group[0]].blocks) > 1 + bool(evidence.structure.tests):
                whole = blocks[-2]
                if isinstance(whole, Repeat) and whole.ids == repeat.ids:
                    words = f"No two cells {group[0]} are equal"
                    yield Rule(
                        evidence.around(whole),
                        f"all_distinct(all_{group[0]})",
                        words=words,
                        plan=Cells(group[0], repeat.count),
                    )
            formula = f"all_distinct({', '.join(f'all_{name}' for name in group)})"
            plan = Arranged(group[0], distinct=True) if len(group) == 1 else None
            yield clause.of_column(group[0], formula, f"No two rows have the same {', '.join(group)}", plan)
    for name in clause.subjects(Kind.WORD) if re.search("letters|characters|digits", clause.text) else ():
        yield Rule(evidence.block(name), f"len(set({name})) == len({name})", words=f"No letter of {name} repeats")
    singles = [] if re.search("[Nn]o two", clause.text) and columns else named or ([] if columns else clause.subjects())
    for left, right in combinations(singles[:6], 2):
        if left in evidence.visible(right) and evidence.block(left) is evidence.block(right):
            yield Rule(evidence.block(right), left, "!=", right)
    if _POINTS.search(clause.text):
        yield from _distinct_points(clause)


def _distinct_points(clause: Clause) -> Iterator[Rule]:
    """Pairs of coordinates that are fields of their own, and not rows."""
    evidence = clause.evidence
    numbers = evidence.fields(Kind.INTEGER)
    keys = {name: mention.key[0].lower() for name, mention in evidence.structure.names.items()}
    points = [(x, y) for x, y in pairwise(numbers) if (keys.get(x), keys.get(y)) == ("x", "y")]
    for (x1, y1), (x2, y2) in combinations(points[:5], 2):
        if x1 in evidence.visible(x2):
            yield Rule(evidence.block(x2), f"({x1}, {y1}) != ({x2}, {y2})")


def _permutation(clause: Clause) -> Iterator[Rule]:
    for name in clause.subjects(Kind.INTEGER, columns=True):
        for first in (1, 0):
            formula = f"sorted(all_{name}) == list(range({first}, {first} + len(all_{name})))"
            words = f"The values {name} are a permutation that starts at {first}"
            yield clause.of_column(name, formula, words, Permutation(name, first))


def _sorted(clause: Clause) -> Iterator[Rule]:
    for name in clause.subjects(columns=True):
        is_strict = not re.search(r"non-? ?(?:de|in)creasing|non-? ?(?:de|a)scending|≤|≥", clause.text)
        for order, way in ((1, "ascend"), (-1, "descend")):
            for distinct in (True, False)[not is_strict :]:
                values = f"set(all_{name})" if distinct else f"all_{name}"
                formula = f"all_{name} == sorted({values}, reverse={order < 0})"
                words = f"The values {name} {way}{' strictly' * distinct}"
                rule = clause.of_column(name, formula, words, Arranged(name, distinct, order))
                if clause.evidence.supports(rule, STATED):
                    yield rule
                    break


def _parity(clause: Clause) -> Iterator[Rule]:
    rest = int(bool(re.search(r"\bodd\b", clause.text)))
    yield from _measures(clause, f"{{}} % 2 == {rest}")


def _multiple(clause: Clause) -> Iterator[Rule]:
    if divisor := clause.term_after(r"(?:divisible by|multiples? of)"):
        yield from _measures(clause, f"{{}} % ({divisor}) {'!=' if ' not ' in clause.text else '=='} 0")


def _measures(clause: Clause, template: str) -> Iterator[Rule]:
    of_length = "length" in clause.text and clause.evidence.fields(Kind.WORD)
    for name in clause.subjects(Kind.WORD if of_length else Kind.INTEGER):
        if re.search(r"\b(?:sum|total)\b", clause.text) and clause.evidence.repeat(name):
            yield clause.of_column(name, template.format(f"sum(all_{name})"), "")
        else:
            yield Rule(clause.evidence.block(name), template.format(f"len({name})" if of_length else name))


def _total(clause: Clause) -> Iterator[Rule]:
    limit = clause.term_after(AT_MOST) or clause.term_after("less than")
    exact = clause.term_after(r"(?:equals?(?: to)?|is(?: exactly)?|=)") if not limit else None
    tests = clause.evidence.structure.tests
    if limit and limit.isdigit() and int(limit) >= 1000 and not clause.named():
        yield Rule(None, "True", implied=True)
    for name in clause.named() or (clause.subjects(columns=True) if limit or exact else ()):
        is_word = clause.evidence.structure.kinds[name] is Kind.WORD
        total = f"sum(len(word) for word in all_{name})" if is_word else f"sum(all_{name})"
        if limit and tests and limit.isdigit() and re.search("test|file|input|quer|cases", clause.text):
            yield Rule(None, total, "<=", limit)
        elif limit and (repeat := clause.evidence.block(name)) and isinstance(repeat, Repeat):
            yield Rule(clause.evidence.around(repeat), total, "<=" if "less than " not in clause.text else "<", limit)
        elif exact and clause.evidence.repeat(name) and not is_word:
            plan = Total(name, exact, min(1, *clause.evidence.seen(name), 1))
            yield clause.of_column(name, f"{total} == {exact}", "", plan)


def _coprime(clause: Clause) -> Iterator[Rule]:
    numbers = clause.subjects(Kind.INTEGER)
    for name in clause.subjects(Kind.INTEGER, columns=True) if "pairwise" not in clause.text else ():
        yield clause.of_column(name, f"common_divisor(all_{name}) == 1", f"The values {name} have no common divisor")
    if len(numbers) == 2:
        yield Rule(clause.evidence.block(numbers[1]), f"common_divisor([{numbers[0]}, {numbers[1]}]) == 1")


def _not_collinear(clause: Clause) -> Iterator[Rule]:
    for repeat in dict.fromkeys(filter(None, map(clause.evidence.repeat, clause.subjects(columns=True)))):
        if len(repeat.columns) > 1:
            x, y = repeat.columns[:2]
            formula = f"len(all_{x}) > 30 or no_three_in_line(all_{x}, all_{y})"
            yield clause.of_column(x, formula, f"No three points ({x}, {y}) lie on a line")


def _degree(clause: Clause) -> Iterator[Rule]:
    if (limit := clause.term_after(AT_MOST)) and limit != "1" and not re.search("length|weight|cost", clause.text):
        for graph in clause.graphs():
            formula = f"largest_degree(all_{graph.start}, all_{graph.end}) <= {limit}"
            yield clause.of_column(graph.start, formula, f"No vertex has more than {limit} edges")


def _symmetric(clause: Clause) -> Iterator[Rule]:
    for name, place in clause.evidence.structure.places.items():
        rows = [block for block in place.blocks if isinstance(block, Repeat) and not block.inline][-1:]
        if rows and rows[0].ids == (name,) and (seen := clause.evidence.seen(name)):
            corner = seen[0][0] if isinstance(seen[0], str) else seen[0]
            block, words = clause.evidence.around(rows[0]), f"The matrix {name} is symmetric"
            mark = f"chr({ord(corner)})" if isinstance(corner, str) else corner
            diagonal = Rule(block, f"diagonal_is(all_{name}, {mark})", words=f"The diagonal of {name} is all {corner}")
            if is_constant := clause.evidence.supports(diagonal, STATED):
                yield diagonal
            yield Rule(
                block, f"is_symmetric(all_{name})", words=words, plan=Symmetric(name, corner if is_constant else None)
            )


def _occurrences(clause: Clause) -> Iterator[Rule]:
    """A character or a kind of query that is there at least once, or just once."""
    evidence, exactly = clause.evidence, not re.search(r"at least", clause.text)
    quoted = re.findall(r"""['"](\S)['"]|(?<![\w'])([^\sa-z,'"()])(?![\w'])""", clause.text)
    letters = [first or second for first, second in quoted]
    is_about_letters = letters or re.search(r"character|letter|symbol|cell|square|position", clause.text)
    for name in evidence.fields(Kind.WORD) if is_about_letters else ():
        repeat = evidence.repeat(name)
        seen = sorted(set("".join(evidence.seen(name))))
        for letter in [letter for letter in seen if letter in letters] or seen[: 6 * (len(seen) <= 6)]:
            formula = f"{f'str().join(all_{name})' if repeat else name}.count(chr({ord(letter)}))"
            words = f"{letter!r} occurs {'exactly' if exactly else 'at least'} once in {name}"
            block = evidence.around(repeat) if repeat else evidence.block(name)
            plan = Planted(name, letter) if repeat and exactly else None
            yield Rule(block, f"{formula} {'==' if exactly else '>='} 1", words=words, plan=plan)
    for place in evidence.structure.places.values():
        if isinstance(tag := place.block, When) and re.search("quer|type|operation", clause.text) and not exactly:
            kinds = len(set(evidence.seen(tag.tag)))
            yield clause.of_column(tag.tag, f"len(set(all_{tag.tag})) == {kinds}", "Each kind of query occurs")


def _each(kind: Kind, template: str) -> Callable[[Clause], Iterator[Rule]]:
    return lambda clause: (Rule(clause.evidence.block(name), template.format(name)) for name in clause.subjects(kind))


def _says_more(clause: Clause) -> bool:
    """Whether a clause about a tree or a connected graph goes on to count or measure something."""
    text = re.sub(r"(?:exactly|at least|only) one (?:\w+ ){0,2}(?:path|way|route)", "", clause.text)
    return bool(
        re.search(rf"{AT_MOST}|at least|exactly|less than|lea(?:f|ves)|degree|depth|height|diameter|except", text)
    )


def _connected(clause: Clause) -> Iterator[Rule]:
    if not _says_more(clause):
        yield from clause.already("is_connected", "first_reaches_all", "are_parents")


def _tree(clause: Clause) -> Iterator[Rule]:
    if _says_more(clause):
        return
    yield from clause.already("is_forest")
    yield from (
        rule for rule in clause.rules if isinstance(rule.plan, Parents) or re.search(r"<=? \(?i\d", rule.formula)
    )


_EDGES = re.compile(
    r"simple|edge|road|pair|connect|between|graph|path|link|friend|listed|occur|appear|route|way|bridge|flight"
)
_POINTS = re.compile(r"point|coincide|location|position|pairs?\b|\bcells?\b|coordinates|place")
PROMISES: tuple[tuple[str, Callable[[Clause], Iterator[Rule]]], ...] = (
    (rf"{TREE}|hierarchy", _tree),
    (CONNECTED, _connected),
    (ACYCLIC, lambda clause: clause.already("is_forest", "is_acyclic", "are_parents")),
    (
        r"loops?\b|\b(?:no|not|n't|never)\b.*(?:it|him|her)self",
        lambda clause: clause.already("is_forest", " != ", " < "),
    ),
    (r"no three|collinear|lie on (?:the same|one|a)\b.{0,10} line", _not_collinear),
    (rf"{SIMPLE}|coincide|\bsame (?:point|position|place|cell)|duplicate|\brepeat|no \w+ are equal", _distinct),
    (r"permutation|from 1 to \w+ (?:\w+ ){1,3}exactly once", _permutation),
    (r"sorted|chronolog|(?:creasing|scending) (?:order|sequence|array|list)|(?:is|are|strictly) \S*creasing", _sorted),
    (r"\b(?:is|are|be|an|the|of|one|single|positive|always) (?:even|odd)\b(?! posit| index| indices)", _parity),
    (r"divisible by|multiples? of", _multiple),
    (r"\bsums?\b|\btotal\b", _total),
    (r"co-?prime|relatively prime|greatest common divisor|\bgcd\b", _coprime),
    (r"(?<!co)(?<!co-)(?<!relatively )\bprime\b", _each(Kind.INTEGER, "is_prime({})")),
    (r"power of (?:two|2)\b", _each(Kind.INTEGER, "{0} > 0 and {0} & ({0} - 1) == 0")),
    (r"(?:regular|correct|balanced|valid) (?:bracket|parenthes)", _each(Kind.WORD, "is_balanced({})")),
    (rf"\b(?:each|every|any|degree)\b.*{AT_MOST}", _degree),
    (r"symmetric|diagonal|adjacency matrix", _symmetric),
    (r"(?:exactly|at least|only) (?:one|once)\b", _occurrences),
)
