"""Chooses the layout that the provided inputs, the prompt and the reference agree on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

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
_TEST_CASES = re.compile(r"test ?cases|data ?sets|number of (?:tests|cases|scenarios)|sets of input", re.IGNORECASE)
_NUMERAL = re.compile(r"-?[0-9.]*[0-9]")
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
    weights = [3 if index < examples else 1 for index in range(len(judges))]
    costs: dict[Layout, float] = {}
    for seed in _seeds(judges):
        for guess in guess_layouts(seed):
            costs[guess.nodes] = min(guess.cost, costs.get(guess.nodes, guess.cost))
    fitting = []
    for layout, cost in sorted(costs.items(), key=lambda item: item[1])[:60]:
        readings: list[Reading | None] = []
        for lines in judges:
            readings.append(read(layout, lines) if readings.count(None) <= len(judges) // 2 else None)
        share = sum(weight for weight, reading in zip(weights, readings, strict=True) if reading) / sum(weights)
        if share >= 0.5:
            fitting.append((30 * share - cost, layout, [reading for reading in readings if reading]))
    finalists = sorted(fitting, key=lambda item: -item[0])[:_FINALISTS]
    scored = [_judged(score, layout, readings, statement, reference) for score, layout, readings in finalists]
    return max(scored, key=lambda item: item[0])[1] if scored else None


def _seeds(inputs: list[Lines]) -> list[Lines]:
    """Short inputs in which few numbers coincide, and no count is 0 or 1."""

    def richness(lines: Lines) -> tuple[bool, int, int]:
        return len(lines) <= 40, min(len(lines), 4), len(set(lines[0]) - {"0", "1"})

    return sorted(inputs, key=richness, reverse=True)[:_SEEDS]


def _judged(
    score: float, layout: Layout, readings: list[Reading], statement: Statement, reference: Reference
) -> tuple[float, Structure]:
    fields = [place for place in places(layout) if not place.hidden]
    tokens = {place.id: [t for reading in readings for t in reading.tokens.get(place.id, ())] for place in fields}
    kinds = {place.id: _kind(tokens.get(place.id, [])) for place in places(layout)}
    outer = layout[-1]
    is_tests = isinstance(outer, Repeat) and layout[:-1] in ((), (Field(outer.count), LineEnd())) and not outer.inline
    tests = outer if isinstance(outer, Repeat) and is_tests and _TEST_CASES.search(statement.prompt.input) else None
    words = {name for name, found in tokens.items() if not all(map(_NUMERAL.fullmatch, found))}
    fit, names = align(statement, fields, words, tests)
    lines = list(_lines(layout, 0))
    matched = list(zip(lines, reference.reads, strict=True)) if len(lines) == len(reference.reads) else []
    for (depth, ids), line_read in matched:
        score += _agreement(depth, ids, line_read) * 3 / len(lines)
    as_text = {ids[0] for (_, ids), line_read in matched if ids and len(ids) == 1 and not line_read.numeric}
    for place in fields:
        mention = names.get(place.id)
        if mention and mention.noun:
            is_text = mention.noun is Kind.WORD
            if not is_text and kinds[place.id] is Kind.WORD and any(map(INTEGER.fullmatch, tokens[place.id])):
                # Leading zeros in a generated test don't make a word of what the prompt calls an integer.
                padded = sum(not INTEGER.fullmatch(token) for token in tokens[place.id])
                kinds[place.id] = Kind.INTEGER if place.id not in words and padded < 3 else Kind.WORD
        else:
            is_text = place.id in as_text and bool(_TEXT.search(statement.prompt.input))
        if (is_text or _is_digit_string(place.id, mention, statement)) and not _counts_with(place.id, layout):
            kinds[place.id] = Kind.WORD
    structure = Structure(layout, kinds, names, tests)
    return score + fit + sum(_stated_count(repeat, structure, statement) for repeat in repeats(layout)), structure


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
    stated = rf"(?<![\w*+-])(?<![*+-] ){spelled}\)? (?:[a-z][\w,-]+ ){{0,3}}{noun}|_\{{?{spelled}(?:\}}|(?![\w+-]))"
    return 1.5 if re.search(stated, statement.prompt.input) else 0.0
