"""Rules for what the prompt leaves unsaid: a field stays within what the provided inputs show of it."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass

from vlabs_integrity.inputs.stdin.clauses import AT_MOST
from vlabs_integrity.inputs.stdin.layout import Kind, When
from vlabs_integrity.inputs.stdin.names import Statement
from vlabs_integrity.inputs.stdin.plans import Parents, Permutation
from vlabs_integrity.inputs.stdin.prompt import sentences
from vlabs_integrity.inputs.stdin.relations import leading_term
from vlabs_integrity.inputs.stdin.rules import Evidence, Rule, uses

_CLASSES = (
    (r"lower ?-?case|small (?:\w+ )?letters|\ba\W{1,3}(?:-|to)\W{1,3}z\b", string.ascii_lowercase),
    (r"upper ?-?case|capital|(?:large|big) (?:\w+ )?letters", string.ascii_uppercase),
    (r"\bdigits\b", string.digits),
)
_FREE_TEXT = re.compile(
    r"consist|contain(?:s|ing)? only|only contain|composed|characters|letters|digits|symbols|binary string|is either|"
    r"""(?:is|are) ['"]\S['"]"""
)
_FORMATTED = re.compile(r"\bformat\b|hh:mm|expression|\bdate\b", re.IGNORECASE)
_QUOTED = re.compile(r"""['"](\S)['"]""")


@dataclass(frozen=True)
class Spelling:
    """What a token may be, beyond the rules on its value or length."""

    choices: tuple[object, ...] = ()
    alphabet: str = ""
    places: int = 0
    """The digits of a real number after the point."""


def spellings(evidence: Evidence, statement: Statement, misread: set[str]) -> dict[str, Spelling]:
    text = f"{statement.prompt.input}\n{statement.prompt.constraints}"
    tags = {place.block.tag for place in evidence.structure.places.values() if isinstance(place.block, When)}
    found = {}
    for name, kind in evidence.structure.kinds.items():
        seen = evidence.seen(name)
        if kind is Kind.WORD and name not in tags and (alphabet := _alphabet(evidence, name, text, statement)):
            found[name] = Spelling(alphabet=alphabet)
        elif kind is Kind.WORD or name in misread or name in tags:
            found[name] = Spelling(choices=tuple(sorted(set(seen))))
        else:
            tokens = [token for reading in evidence.readings[:3] for token in reading.tokens.get(name, ())]
            found[name] = Spelling(places=min(6, max((len(t.partition(".")[2]) for t in tokens), default=0)))
    return found


def _alphabet(evidence: Evidence, name: str, text: str, statement: Statement) -> str:
    """The letters of a free word, or nothing if the word has a format or comes from a fixed list."""
    words = evidence.shown(name)
    shown, seen = set("".join(words)), set("".join(evidence.seen(name)))
    if not words or all(len(word) > 1 and re.search(rf"""['"]{re.escape(word)}['" ]""", text) for word in words):
        return ""
    if not _FREE_TEXT.search(text):
        text = statement.prompt.story
    quoted = set(_QUOTED.findall(text))
    if not evidence.examples and quoted & shown:
        shown = {letter for letter in shown if letter in quoted or "".join(words).count(letter) > len(words) / 4}
    letters = shown | (quoted & seen)
    for sentence in sentences(text):
        listed = set(_QUOTED.findall(sentence))
        if shown <= listed and re.search(r"consist|either|only|one of| or ", sentence):
            letters |= listed if len(evidence.fields(Kind.WORD)) == 1 else set()
    is_mixed = any(letter.isalnum() for letter in shown) and not all(map(str.isalnum, shown - quoted))
    if not _FREE_TEXT.search(text) or (is_mixed and _FORMATTED.search(text.replace("following format", ""))):
        return ""
    is_limited = re.search(r"first \w+ (?:\w+ ){0,3}letters|binary|zero(?:e?s)? and ones", text)
    for pattern, members in _CLASSES if not is_limited else ():
        listed = quoted & set(members)
        if re.search(pattern, text) and shown & set(members) and (not listed or not shown & set(members) <= listed):
            is_range = re.search(r"from \W?\w\W? to \W?[^z9Z\W]\W|\b0 (?:and|or) 1\b", text)
            letters |= set() if is_range else set(members)
    return "".join(sorted(letters))


def habitual_rules(
    evidence: Evidence, statement: Statement, known: list[Rule], spelled: dict[str, Spelling]
) -> Iterator[Rule]:
    for name, kind in evidence.structure.kinds.items():
        seen, block = evidence.seen(name), evidence.block(name)
        if spelled[name].choices or not seen:
            continue
        term = f"len({name})" if kind is Kind.WORD else name
        sizes = [len(word) for word in seen] if kind is Kind.WORD else seen
        limits = [rule for rule in known if rule.operator in ("<", "<=", "==") and not rule.guard]
        has_low = any(rule.right == term and _is_earlier(rule.left, name, evidence) for rule in limits)
        has_high = any(rule.left == term and _is_earlier(rule.right, name, evidence) for rule in limits)
        if any(isinstance(rule.plan, Permutation | Parents) and rule.plan.name == name for rule in known):
            continue
        if kind is Kind.WORD:
            yield from _word_rules(evidence, statement, name)
            if fixed := _fixed_length(evidence, name):
                yield fixed
                continue
        if not has_high and (limit := _absolute_limit(statement, evidence, name)):
            yield Rule(block, term, "<=", limit)
            yield Rule(block, f"-{limit}" if min(sizes) < 0 else str(min(sizes)), "<=", term)
            continue
        if (
            evidence.structure.places[name].hidden
            and evidence.structure.tests
            and name == evidence.structure.tests.count
        ):
            sizes = [1, max(3, *sizes)]
        elif evidence.structure.places[name].hidden:
            sizes = [max(1, size) for size in sizes]
        if not has_low:
            is_free = kind is Kind.WORD and has_high and min(sizes) < max(sizes)
            yield Rule(block, str(1 if is_free else min(sizes)), "<=", term, stated=False)
            if min(sizes) == -1 and 0 not in evidence.shown(name) and re.search(r"- ?1\b", statement.prompt.input):
                yield Rule(block, term, "!=", "0", stated=False)  # -1 is a mark, and the real values start at 1.
        if not has_high:
            yield Rule(block, term, "<=", str(max(sizes)), stated=False)
        if kind is Kind.INTEGER and not (has_low and has_high):
            yield from _comparisons(evidence, name)


def _is_earlier(formula: str, name: str, evidence: Evidence) -> bool:
    order = list(evidence.structure.places)
    return all(order.index(other) < order.index(name) for other in uses(formula))


def _fixed_length(evidence: Evidence, name: str) -> Rule | None:
    kinds, tests = evidence.structure.kinds, evidence.structure.tests
    earlier = [other for other in reversed(evidence.visible(name)) if not tests or other != tests.count]
    numbers = [other for other in earlier if kinds[other] is Kind.INTEGER]
    repeat = evidence.repeat(name)
    numbers.sort(key=lambda other: bool(repeat and repeat.count == other))
    lengths = [form.format(other) for form in ("{}", "{} - 1", "2 * {}", "{} + 1") for other in numbers]
    lengths += [f"len({other})" for other in earlier if kinds[other] is Kind.WORD]
    for share in (1.0, 0.7):
        for length in lengths:
            rule = Rule(evidence.block(name), f"len({name})", "==", length, stated=False)
            if evidence.supports(rule, share):
                return rule
    return None


def _word_rules(evidence: Evidence, statement: Statement, name: str) -> Iterator[Rule]:
    text, block = statement.prompt.input + statement.prompt.constraints, evidence.block(name)
    if match := re.search(r"first (\w) (?:\w+ ){0,3}letters", text + statement.prompt.story):
        counts = [other for other, mention in evidence.structure.names.items() if mention.key == match[1]]
        start = ord("a" if evidence.seen(name)[0].islower() else "A")
        for count in set(counts[:1]) & set(evidence.visible(name)):
            yield Rule(
                block, f"max({name}) < chr({start} + {count})", words=f"{name} has only the first {count} letters"
            )
    rule = Rule(block, f"{name}[0] != chr(48)", words=f"{name} has no leading zero")
    is_numeral = all(word.isdigit() for word in evidence.seen(name)[:3])
    if is_numeral and re.search(r"leading zero|positive|natural", text) and evidence.supports(rule, 0.8):
        yield rule


def _absolute_limit(statement: Statement, evidence: Evidence, name: str) -> str | None:
    """The limit in "the coordinates do not exceed 1000 in absolute value"."""
    is_count = any(name in uses(getattr(b, "count", "")) for p in evidence.structure.places.values() for b in p.blocks)
    if is_count or evidence.structure.kinds[name] is Kind.WORD:
        return None
    for sentence in statement.sentences:
        if "absolute value" in sentence.text and (match := re.search(AT_MOST, sentence.relations.prose)):
            limit = leading_term(match.string[match.end() :], statement.flattened) or ""
            if limit.isdigit() and evidence.supports(Rule(evidence.block(name), f"abs({name}) <= {limit}"), 0.5):
                return limit
    return None


def _comparisons(evidence: Evidence, name: str) -> Iterator[Rule]:
    """How a field with no stated range always compares with those before it."""
    structure, block = evidence.structure, evidence.block(name)
    for other in evidence.visible(name)[-6:]:
        if structure.kinds[other] is Kind.REAL or (structure.tests and other == structure.tests.count):
            continue
        term = f"len({other})" if structure.kinds[other] is Kind.WORD else other
        options = [(name, "<=", term)]
        if evidence.block(other) is block and term == other:
            options = [(name, "<", term), (term, "<", name), *options, (term, "<=", name), (term, "!=", name)]
        rules = (Rule(block, *option, stated=False) for option in options)
        if rule := next((rule for rule in rules if evidence.supports(rule, 0.9)), None):
            yield rule
