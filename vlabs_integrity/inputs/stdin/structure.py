"""Chooses the layout that the provided inputs, the prompt and the reference agree on."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from vlabs_integrity.inputs.stdin.guesses import guess_layouts
from vlabs_integrity.inputs.stdin.layout import (
    INTEGER,
    REAL,
    Field,
    Kind,
    Layout,
    LineEnd,
    Place,
    Reading,
    Repeat,
    When,
    places,
    read,
    repeats,
)
from vlabs_integrity.inputs.stdin.names import Mention, Statement, align
from vlabs_integrity.inputs.stdin.reads import LineRead, Reference

Lines = list[list[str]]
_SEEDS = 3
_JUDGES = 8
_FINALISTS = 8
_MOST_TRIED = 150
_SLACK = 4.0
"""How much dearer than the best so far a layout may be, and still win on the prompt's word."""
_TEST_CASES = re.compile(r"test ?case|data ?set|number of (?:tests|cases|scenarios)|sets of input", re.IGNORECASE)
_COUNT_OF_CASES = re.compile(r"number of (?:test ?cases|tests|data ?sets)\b", re.IGNORECASE)
_LINES = re.compile(r"\b(?:[Nn]ext|following|[Tt]hen|follows?|subsequent) ([A-Za-z])( ?[-+] ?1)? (?:following )?lines")
_VALUES = re.compile(r"\b(?:contains?|has) ([A-Za-z]) (?:[a-z-]{4,} ){0,2}(?:integers|numbers)\b")
_NUMERAL = re.compile(r"-?[0-9.]*[0-9]")
_PLAIN = re.compile(r"(?:-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)? )*")
_TEXT = re.compile(r"\b(?:strings?|characters?|digits)\b")


@dataclass(frozen=True)
class Structure:
    layout: Layout
    kinds: dict[str, Kind]
    names: dict[str, Mention]
    tests: Repeat | None
    """The repeat of independent test cases, if the input is one."""

    @cached_property
    def places(self) -> dict[str, Place]:
        return {place.id: place for place in places(self.layout)}

    @cached_property
    def labels(self) -> dict[str, str]:
        """A distinct name for each field, for people to read."""
        labels: dict[str, str] = {}
        for number, (name, place) in enumerate(self.places.items(), 1):
            label = self.names[name].key.removesuffix("_i") if name in self.names else ""
            if not re.fullmatch(r"[A-Za-z](?:[xy]|_\d)?", label) or label in labels.values():
                label = f"{'count' if place.hidden else 'field'}{number}"
            labels[name] = label
        return labels

    def spell(self, formula: str) -> str:
        return re.sub(r"(?<![A-Za-z0-9'\"])v\d+\b", lambda match: self.labels.get(match[0], match[0]), formula)


def find_structure(inputs: list[Lines], examples: int, statement: Statement, reference: Reference) -> Structure | None:
    """The first `examples` inputs are those of the prompt, which count for more."""
    judges = inputs[:_JUDGES]
    # Generated tests often have rows to spare or too few, which a wrong and looser layout would accept.
    weights = [12.0 if index < examples else 1.0 if examples else 30 / len(judges) for index in range(len(judges))]
    tried: set[Layout] = set()
    fitting: list[tuple[float, Layout, list[Reading]]] = []
    best = math.inf
    for seed in _seeds(judges, examples):
        for guess in guess_layouts(seed, statement.prompt.input):
            if guess.cost > best + _SLACK:
                break
            if guess.nodes and guess.nodes not in tried and len(tried) < _MOST_TRIED:
                tried.add(guess.nodes)
                missed, readings = _tried(guess.nodes, judges, weights)
                if readings:
                    fitting.append((-missed - guess.cost, guess.nodes, readings))
                    best = min(best, guess.cost + missed)
        if any(len(readings) == len(judges) > 3 for _, _, readings in fitting):
            break
    finalists = sorted(fitting, key=lambda item: -item[0])[:_FINALISTS]
    scored = [_judged(score, layout, readings, statement, reference) for score, layout, readings in finalists]
    return max(scored, key=lambda item: item[0])[1] if scored else None


def _tried(layout: Layout, judges: list[Lines], weights: list[float]) -> tuple[float, list[Reading]]:
    """The weight of the inputs that don't fit, and the readings of the rest: none if most don't."""
    missed, readings = 0.0, []
    for lines, weight in zip(judges, weights, strict=True):
        if reading := read(layout, lines):
            readings.append(reading)
        elif (missed := missed + weight) > sum(weights) * 0.55:
            return missed, []
    return missed, readings


def _seeds(inputs: list[Lines], examples: int) -> list[Lines]:
    """Short inputs in which few numbers coincide, and no count is 0 or 1."""

    def richness(lines: Lines) -> tuple[bool, int, int]:
        return len(lines) <= 40, min(len(lines), 4), len(set(lines[0]) - {"0", "1"})

    shown, others = (sorted(part, key=richness, reverse=True) for part in (inputs[:examples], inputs[examples:]))
    return (shown[:1] + others[:1] + shown[1:] + others[1:])[:_SEEDS]


def _judged(
    score: float, layout: Layout, readings: list[Reading], statement: Statement, reference: Reference
) -> tuple[float, Structure]:
    fields = [place for place in places(layout) if not place.hidden]
    tokens = {place.id: [t for reading in readings for t in reading.tokens.get(place.id, ())] for place in fields}
    for name, found in tokens.items():
        # A stray character or leading zero in one generated test doesn't make a word of a number.
        odd = [not _PLAIN.fullmatch("".join(f"{t} " for t in reading.tokens.get(name, ()))) for reading in readings]
        if not odd[0] and (sum(odd) * 4 <= len(odd) or not _TEXT.search(statement.prompt.input)):
            tokens[name] = [token for token in found if _PLAIN.fullmatch(f"{token} ")]
    kinds = {place.id: _kind(tokens.get(place.id, [])) for place in places(layout)}
    tests = _test_cases(layout, statement.prompt.input)
    words = {name for name, found in tokens.items() if not all(map(_NUMERAL.fullmatch, found))}
    fit, names = align(statement, fields, words, tests)
    lines = list(_lines(layout, 0))
    matched = list(zip(lines, reference.reads, strict=True)) if len(lines) == len(reference.reads) else []
    for (depth, ids), line_read in matched:
        score += _agreement(depth, ids, line_read) * 2 / len(lines)
    bounded = {key for item in statement.sentences for found in item.relations.comparisons for key in found.variables}
    for (_, ids), line_read in matched:
        for name, variable in zip(ids or (), line_read.names, strict=False):
            unclaimed = sorted(bounded - {mention.key for mention in names.values()})
            for key in [key for key in unclaimed if key.lower().removesuffix("_i") == variable.lower()][:1]:
                names.setdefault(name, Mention(key, 0, 1.0, None))
    as_text = {ids[0] for (_, ids), line_read in matched if ids and len(ids) == 1 and not line_read.numeric}
    for place in fields:
        mention = names.get(place.id)
        if mention and mention.noun:
            is_text = mention.noun is Kind.WORD
        else:
            is_text = bool(_TEXT.search(statement.prompt.input)) and (
                place.id in as_text or _has_counted_digits(place.id, readings)
            )
        if (is_text or _is_digit_string(place.id, mention, statement)) and not _counts_with(place.id, layout):
            kinds[place.id] = Kind.WORD
    structure = Structure(layout, kinds, names, tests)
    score += sum(_stated_count(repeat, structure, statement) for repeat in repeats(layout))
    # Lists that one sentence introduces together are mostly the columns of the same rows.
    listed = [(names[p.id].sentence, p.block) for p in fields if p.id in names and names[p.id].key.endswith("_i")]
    score -= 1.5 * sum(a[0] == b[0] and a[1] is not b[1] for a, b in pairwise(listed))
    return score + fit - 4 * len(contradictions(structure, statement)), structure


def contradictions(structure: Structure, statement: Statement) -> list[str]:
    """Words of the prompt, such as "m lines", that call for a repeat which the layout doesn't have."""
    text, layout = statement.prompt.input, structure.layout
    counted = {name for repeat in repeats(layout) if not repeat.inline for name in re.findall(r"v\d+", repeat.count)}
    keys = {mention.key for name, mention in structure.names.items() if name in counted}
    plain = {structure.names[r.count].key for r in repeats(layout) if not r.inline and r.count in structure.names}
    known = {mention.key for mention in statement.mentions if mention.weight > 1}
    if structure.tests and len(list(_lines(structure.tests.body, 0))) == 1:
        known.clear()  # A test case of one line has no rows, and prompts often misname the count of the cases.
    found = [match[0] for match in _LINES.finditer(text) if match[1] in known - (keys if match[2] else plain)]
    listed = {mention.key for name, mention in structure.names.items() if _counts_with(name, layout)}
    is_numeric = Kind.WORD not in structure.kinds.values()
    found += [match[0] for match in _VALUES.finditer(text) if is_numeric and match[1] in known - listed]
    if any(place.hidden for place in structure.places.values()):
        # A list of no stated length fits almost any line, so it must not swallow a variable of the prompt.
        lost = [mention for mention in statement.mentions if mention not in structure.names.values()]
        found += [mention.key for mention in lost if mention.weight > 2 and not mention.length]
    if "v0" not in counted and (match := _COUNT_OF_CASES.search(text)):
        found.append(match[0])
    return found


def _test_cases(layout: Layout, text: str) -> Repeat | None:
    outer = layout[-1]
    if not isinstance(outer, Repeat) or layout[:-1] not in ((), (Field(outer.count), LineEnd())):
        return None
    is_several_lines = len(list(_lines(outer.body, 0))) > 1
    return outer if _TEST_CASES.search(text) or (is_several_lines and "each query" in text) else None


def _has_counted_digits(name: str, readings: list[Reading]) -> bool:
    """Whether an earlier number always gives the length of this token."""
    lengths = [len(reading.tokens.get(name, [""])[0]) for reading in readings]
    earlier = [other for other in readings[0].columns if other != name]
    return max(lengths) > 2 and any([r.columns.get(other, [0])[0] for r in readings] == lengths for other in earlier)


def _kind(tokens: list[str]) -> Kind:
    if all(INTEGER.fullmatch(token) for token in tokens):
        return Kind.INTEGER
    is_real = all(REAL.fullmatch(token) for token in tokens) and any("." in token for token in tokens)
    return Kind.REAL if is_real else Kind.WORD


def _is_digit_string(name: str, mention: Mention | None, statement: Statement) -> bool:
    text = statement.prompt.input + statement.prompt.constraints
    if mention is None:
        return False
    key = re.escape(mention.key)
    return bool(re.search(rf"[1-9] ?≤ ?\|{key}\||\b{key} (?:is a string|consists of)|length of {key}\b", text))


def _counts_with(name: str, layout: Layout) -> bool:
    return any(re.search(rf"(?<!len\(){name}\b", repeat.count) for repeat in repeats(layout))


def _lines(nodes: Layout, depth: int) -> Iterator[tuple[int, tuple[str, ...] | None]]:
    """The depth of each line of a layout, and its fields if they are fixed."""
    ids: tuple[str, ...] | None = ()
    for node in nodes:
        if isinstance(node, LineEnd):
            yield depth, ids
            ids = ()
        elif isinstance(node, Field):
            ids = None if ids is None else (*ids, node.id)
        elif isinstance(node, When) or node.inline:
            ids = None
        else:
            yield from _lines(node.body, depth + 1)


def _agreement(depth: int, ids: tuple[str, ...] | None, line_read: LineRead) -> float:
    if line_read.names and (ids is None or len(ids) != len(line_read.names)):
        return -1.0
    return 1.0 if depth == line_read.depth else 0.0


def _stated_count(repeat: Repeat, structure: Structure, statement: Statement) -> float:
    """A bonus if the prompt says "n - 1 lines" or ends a list with `a_{n-1}`."""
    count = re.sub(r"v\d+", lambda m: structure.names[m[0]].key if m[0] in structure.names else "?", repeat.count)
    spelled = r"[ *]*".join(map(re.escape, count.replace("*", " ").split()))
    noun = "(?:integers|numbers|values|words|elements)" if repeat.inline else "(?:lines|rows|test|strings)"
    in_prose = rf"(?<![\w*+-])(?<![*+-] ){spelled}\)? (?:[a-z][\w,-]+ ){{0,3}}{noun}"
    last = rf"_\{{?(?:\w,? ?)?{spelled}(?![\w+,-])" if repeat.inline else rf"\n\w+_\{{?{spelled}(?:1\b|(?![\w+-]))"
    stated = f"{in_prose}|{last}"
    return 1.5 if re.search(stated, statement.prompt.input) else 0.0
