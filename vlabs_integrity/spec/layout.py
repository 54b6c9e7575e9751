"""Reads values from standard input by a layout, and writes them back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, NamedTuple

from vlabs_integrity.spec.model import END, Choice, Items, Layout, Number, Repeat, Rule, Spec, Type, Values, When
from vlabs_integrity.spec.rules import INDEXES, MISFITS, compiled

Lines = list[list[str]]
_EMPTY_LINES = 8
"""So many lines at the end of an input may be those of empty lists."""
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,299}")
REAL = re.compile(r"-?[0-9]{1,19}(\.[0-9]{1,20})?")


class Field(NamedTuple):
    """Where a name sits in a layout."""

    name: str
    blocks: tuple[Repeat | When, ...]
    hidden: bool = False

    @property
    def block(self) -> Repeat | When | None:
        """The innermost block around it."""
        return self.blocks[-1] if self.blocks else None

    @property
    def repeats(self) -> list[Repeat]:
        """The repeats around it, from the outermost."""
        return [block for block in self.blocks if isinstance(block, Repeat)]


def fields_of(nodes: Layout, blocks: tuple[Repeat | When, ...] = ()) -> Iterator[Field]:
    """Give every name of a layout, in order."""
    for node in nodes:
        if isinstance(node, Repeat) and node.closing is not None:
            yield Field(node.count, blocks, hidden=True)
        if not isinstance(node, str):
            yield from fields_of(node.body, (*blocks, node))
        elif node != END:
            yield Field(node, blocks)


def repeats_of(nodes: Layout) -> Iterator[Repeat]:
    """Give every repeat of a layout, at any depth."""
    for node in nodes:
        if isinstance(node, Repeat):
            yield node
        if not isinstance(node, str):
            yield from repeats_of(node.body)


def is_inline(repeat: Repeat) -> bool:
    """Tell whether it repeats tokens on one line, and not rows."""
    return END not in repeat.body and all(map(is_inline, repeats_of(repeat.body)))


def indexed(name: str, depth: int) -> str:
    """Spell an item of a list, as `a[i][j]` for a depth of 2."""
    return name + "".join(f"[{index}]" for index in INDEXES[:depth])


def length_rules(layout: Layout) -> list[Rule]:
    """Give what the counts of a layout say of the lengths of its lists."""
    depths = {found.name: len(found.repeats) for found in fields_of(layout)}

    def spelled(count: str) -> str:
        return re.sub(r"\b[^\W\d]\w*\b(?!\()", lambda match: indexed(match[0], depths.get(match[0], 0)), count)

    return [
        Rule(f"len({indexed(found.name, depth)}) == {spelled(repeat.count)}", "examples")
        for found in fields_of(layout)
        for depth, repeat in enumerate(found.repeats)
    ]


def split_lines(text: str) -> Lines:
    """Give the tokens of each line."""
    return [line.split() for line in text.rstrip().split("\n")]


class MisfitError(ValueError):
    """The text doesn't have the layout."""


@dataclass
class Reading:
    """One input, read token by token. Without `kinds`, whatever looks like an integer is one."""

    lines: Lines
    kinds: Mapping[str, type] | None = None
    row: int = 0
    column: int = 0
    scope: Values = field(default_factory=dict)
    """The latest value of each name."""
    tokens: dict[str, list[str]] = field(default_factory=dict)

    def read(self, nodes: Layout) -> Values:
        """Give the values of these nodes. Raises MisfitError."""
        values: Values = {}
        for node in nodes:
            line = self.lines[self.row] if self.row < len(self.lines) else []
            if isinstance(node, Repeat):
                values |= self._repeat(node)
            elif isinstance(node, When):
                values |= self.read(node.body) if str(self.scope[node.tag]) == node.value else {}
            elif node == END:
                if self.column < len(line) or self.row > len(self.lines) + _EMPTY_LINES:
                    raise MisfitError
                self.row, self.column = self.row + 1, 0
            elif self.column < len(line):
                values[node] = self.scope[node] = self._parsed(node, [line[self.column]])[0]
                self.column += 1
            else:
                raise MisfitError
        return values

    def _parsed(self, name: str, tokens: Sequence[str]) -> list[Any]:
        kind = self.kinds.get(name) if self.kinds else None
        self.tokens.setdefault(name, []).extend(tokens)
        if kind is str:
            return list(tokens)
        if kind is float and all(map(REAL.fullmatch, tokens)):
            return list(map(float, tokens))
        if all(map(INTEGER.fullmatch, tokens)):
            return list(map(int, tokens))
        if kind in (int, float):
            raise MisfitError
        return list(tokens)

    def _repeat(self, repeat: Repeat) -> Values:
        try:
            count = compiled(repeat.count)(self.scope) if repeat.closing is None else 0
        except MISFITS as error:
            raise MisfitError from error
        if type(count) is not int or not 0 <= count <= 10**7:
            raise MisfitError
        if repeat.closing is None and count and self.kinds and (columns := self._table(repeat.body, count)):
            return columns
        rounds: list[Values] = []
        while len(rounds) < count if repeat.closing is None else self._goes_on(repeat):
            before = self.row, self.column
            rounds.append(self.read(repeat.body))
            if before == (self.row, self.column):
                raise MisfitError
        values: Values = {found.name: [each.get(found.name) for each in rounds] for found in fields_of(repeat.body)}
        if repeat.closing is not None:
            values[repeat.count] = len(rounds)
            self.row += bool(repeat.closing)
        return values

    def _table(self, body: Layout, count: int) -> Values | None:
        """Read a line of one list, or rows of plain fields, a column at a time, which is several times faster."""
        names, line = (
            [node for node in body if isinstance(node, str) and node != END],
            self.lines[self.row : self.row + 1],
        )
        if body == tuple(names) and len(names) == 1 and line and len(line[0]) >= self.column + count:
            columns: Any = [line[0][self.column : self.column + count]]
            self.column += count
        elif body == (*names, END) and not self.column:
            rows = self.lines[self.row : self.row + count]
            if len(rows) < count or set(map(len, rows)) != {len(names)}:
                raise MisfitError
            columns, self.row = zip(*rows, strict=True), self.row + count
        else:
            return None
        values = {name: self._parsed(name, tokens) for name, tokens in zip(names, columns, strict=True)}
        self.scope |= {name: column[-1] for name, column in values.items()}
        return values

    def _goes_on(self, repeat: Repeat) -> bool:
        if self.row >= len(self.lines):
            if repeat.closing:
                raise MisfitError
            return False
        line = self.lines[self.row]
        return self.column < len(line) if is_inline(repeat) else not repeat.closing or tuple(line) != repeat.closing


def read_lines(layout: Layout, lines: Lines, kinds: Mapping[str, type] | None = None) -> tuple[Values, Reading] | None:
    """Give the values of a whole input, or None if it has another shape."""
    reading = Reading(lines, kinds)
    try:
        values = reading.read(layout)
    except MisfitError:
        return None
    return (values, reading) if reading.row >= len(lines) else None


def leaf_of(kind: Type) -> Type:
    """Give the type of the tokens of a list of any depth."""
    return leaf_of(kind.item) if isinstance(kind, Items) else kind


def token_kind(kind: Type) -> type:
    """Tell whether the tokens of a value are read as `int`, `float` or `str`."""
    leaf = leaf_of(kind)
    if isinstance(leaf, Number):
        return float if leaf.floats else int
    return type(leaf.among[0]) if isinstance(leaf, Choice) else str


def whole_layout(spec: Spec) -> Layout:
    """Give the layout with the test cases around it. Their count is called `cases_`."""
    if spec.cases is None:
        return spec.layout
    repeat = Repeat("cases_", spec.layout, spec.cases.closing)
    return ("cases_", END, repeat) if spec.cases.closing is None else (repeat,)


def read_text(spec: Spec, text: str) -> list[Values] | None:
    """Give the test cases of an input, or None if it has another shape."""
    found = read_lines(whole_layout(spec), split_lines(text), {n: token_kind(kind) for n, kind in spec.values.items()})
    if found is None or spec.cases is None:
        return found and [found[0]]
    return [{name: found[0][name][at] for name in spec.values} for at in range(found[0]["cases_"])]


def write_text(spec: Spec, cases: Sequence[Values]) -> str:
    """Test cases as one input."""
    leaves = {name: leaf_of(kind) for name, kind in spec.values.items()}
    places = {n: leaf.places or 2 for n, leaf in leaves.items() if isinstance(leaf, Number) and leaf.floats}
    closing = spec.cases.closing if spec.cases else ()
    tokens = [str(len(cases)), END] if closing is None else []
    for case in cases:
        _write(spec.layout, case, places, tokens)
    tokens += [*closing, END] if closing else []
    return " ".join(tokens).replace(" \n", "\n").replace("\n ", "\n")


def _write(nodes: Layout, scope: Values, places: Mapping[str, int], tokens: list[str]) -> None:
    for node in nodes:
        if isinstance(node, When):
            _write(node.body if str(scope[node.tag]) == node.value else (), scope, places, tokens)
        elif isinstance(node, Repeat):
            names = [found.name for found in fields_of(node.body)]
            rounds = zip(*(scope[name] for name in names), strict=True)
            if node.body in (tuple(names), (*names, END)) and not places:
                form = " ".join(["{}"] * len(names) + ([END] if END in node.body else []))
                tokens += starmap(form.format, rounds) if names[1:] or END in node.body else map(str, scope[names[0]])
            else:
                for row in rounds:
                    _write(node.body, scope | dict(zip(names, row, strict=True)), places, tokens)
            tokens += [*node.closing, END] if node.closing else []
        else:
            tokens.append(
                END if node == END else f"{scope[node]:.{places[node]}f}" if node in places else str(scope[node])
            )
