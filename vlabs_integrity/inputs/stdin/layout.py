"""The shape of an input (fields, line ends and repeats), and how to read a text of that shape.

Formulas are Python expressions. In them `v3` is the latest value of field 3, `last_v3` is its value in the round
before, `all_v3` is its values in the repeat that has just ended, and `i1` counts the rounds at depth 1, from one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any

from vlabs_integrity.inputs.stdin.properties import PROPERTIES

Scope = dict[str, Any]
Path = tuple[int, ...]
"""The round of each enclosing repeat, outermost first and from zero."""
Values = dict[tuple[str, Path], Any]

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,299}")
REAL = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,20})?")
FORMULA_ERRORS = (ArithmeticError, LookupError, NameError, TypeError, ValueError)
_BUILTINS = (abs, all, any, chr, len, list, max, min, range, round, set, sorted, str, sum, zip)
_GLOBALS: Scope = {"__builtins__": {function.__name__: function for function in (*_BUILTINS, *PROPERTIES)}}


class Kind(Enum):
    INTEGER = "integer"
    REAL = "real number"
    WORD = "word"


@dataclass(frozen=True)
class Field:
    """One token."""

    id: str


@dataclass(frozen=True)
class LineEnd:
    pass


@dataclass(frozen=True)
class Repeat:
    """Tokens on one line, rows, or whole test cases."""

    count: str
    body: tuple["Node", ...]
    closing: tuple[str, ...] | None = None
    """If the input doesn't state the count: the line that ends the repeat, or () for the end of the line or input.
    `count` is then the id of a field that is never printed."""

    @cached_property
    def inline(self) -> bool:
        return LineEnd() not in self.body

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(place.id for place in places(self.body))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(node.id for node in self.body if isinstance(node, Field))


@dataclass(frozen=True)
class When:
    """The rest of a query whose first token, the field `tag`, is `value`."""

    tag: str
    value: str
    body: tuple["Node", ...]


Node = Field | LineEnd | Repeat | When
Layout = tuple[Node, ...]
Block = Repeat | When


@dataclass(frozen=True)
class Place:
    """Where a field sits."""

    id: str
    blocks: tuple[Block, ...]
    hidden: bool = False

    @property
    def block(self) -> Block | None:
        return self.blocks[-1] if self.blocks else None

    @property
    def depth(self) -> int:
        return sum(isinstance(block, Repeat) for block in self.blocks)


def places(nodes: Layout, blocks: tuple[Block, ...] = ()) -> Iterator[Place]:
    for node in nodes:
        if isinstance(node, Field):
            yield Place(node.id, blocks)
        elif not isinstance(node, LineEnd):
            if isinstance(node, Repeat) and node.closing is not None:
                yield Place(node.count, blocks, hidden=True)
            yield from places(node.body, (*blocks, node))


def repeats(nodes: Layout) -> Iterator[Repeat]:
    for node in nodes:
        if isinstance(node, Repeat):
            yield node
        if isinstance(node, Repeat | When):
            yield from repeats(node.body)


@lru_cache(maxsize=4096)
def compiled(formula: str) -> CodeType:
    # Formulas are put together here from numbers, operators and field ids. No word of a task is ever part of one.
    return compile(formula, "<formula>", "eval")


def evaluate(formula: str, scope: Scope) -> Any:
    return scope[formula] if formula in scope else eval(compiled(formula), _GLOBALS, scope)


def split_lines(text: str) -> list[list[str]]:
    return [line.split() for line in text.rstrip().split("\n")]


class MisfitError(ValueError):
    """The text doesn't have the layout."""


@dataclass
class Reading:
    """One input, read field by field. Without `kinds`, whatever looks like an integer is one."""

    lines: list[list[str]]
    kinds: dict[str, Kind] | None = None
    row: int = 0
    column: int = 0
    scope: Scope = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    tokens: dict[str, list[str]] = field(default_factory=dict)
    columns: dict[str, list[Any]] = field(default_factory=dict)
    scopes: dict[int, list[Scope]] = field(default_factory=dict)
    """The scope at the end of each round, by the `id()` of the block. Only kept when the kinds are known."""
    cases: list[list[list[str]]] = field(default_factory=list)
    """The lines of each round of the outermost repeats."""

    def read(self, nodes: Layout, path: Path = ()) -> None:
        for node in nodes:
            line = self.lines[self.row] if self.row < len(self.lines) else []
            if isinstance(node, Field):
                if self.column >= len(line):
                    raise MisfitError
                self._take(node.id, line[self.column], path)
            elif isinstance(node, LineEnd):
                if self.column < len(line) or self.row > len(self.lines):
                    raise MisfitError
                self.row, self.column = self.row + 1, 0
            elif isinstance(node, Repeat):
                self._repeat(node, path)
            elif str(self.scope[node.tag]) == node.value:
                self.read(node.body, path)
                self._keep(node)

    def _take(self, name: str, token: str, path: Path) -> None:
        kind = self.kinds.get(name) if self.kinds else None
        value: Any = token
        if kind is Kind.REAL and REAL.fullmatch(token):
            value = float(token)
        elif kind is not Kind.WORD and INTEGER.fullmatch(token):
            value = int(token)
        elif kind in (Kind.INTEGER, Kind.REAL):
            raise MisfitError
        self.scope[name] = self.values[name, path] = value
        self.tokens.setdefault(name, []).append(token)
        self.columns.setdefault(name, []).append(value)
        self.column += 1

    def _repeat(self, repeat: Repeat, path: Path) -> None:
        if " * " in repeat.count and any(isinstance(self.scope.get(name), str) for name in repeat.count.split()):
            raise MisfitError
        try:
            count = evaluate(repeat.count, self.scope) if repeat.closing is None else None
        except FORMULA_ERRORS as error:
            raise MisfitError from error
        if repeat.closing is None and (not isinstance(count, int) or count < 0):
            raise MisfitError
        gathered = Gathering(repeat)
        rounds = 0
        while rounds < count if count is not None else self._goes_on(repeat):
            start = self.row
            self.scope[f"i{len(path) + 1}"] = rounds + 1
            self.read(repeat.body, (*path, rounds))
            if self.kinds:
                self._keep(repeat)
                gathered.add(self.scope)
                if not path and not repeat.inline:
                    self.cases.append(self.lines[start : self.row])
            rounds += 1
        self.scope.update(gathered.lists)
        if repeat.closing is not None:
            self.scope[repeat.count] = self.values[repeat.count, path] = rounds
            self.columns.setdefault(repeat.count, []).append(rounds)
            self.row += bool(repeat.closing)

    def _goes_on(self, repeat: Repeat) -> bool:
        if self.row >= len(self.lines):
            if repeat.closing:
                raise MisfitError
            return False
        line = self.lines[self.row]
        return self.column < len(line) if repeat.inline else not repeat.closing or tuple(line) != repeat.closing

    def _keep(self, block: Block) -> None:
        if self.kinds:
            self.scopes.setdefault(id(block), []).append(dict(self.scope))


class Gathering:
    """Collects the `all_` lists of a repeat. Those of inner repeats are joined end to end."""

    def __init__(self, repeat: Repeat) -> None:
        self.repeat = repeat
        self.lists: dict[str, list[Any]] = {f"all_{name}": [] for name in repeat.ids}

    def add(self, scope: Scope) -> None:
        for name, (key, values) in zip(self.repeat.ids, self.lists.items(), strict=True):
            if name in self.repeat.columns:
                values.append(scope[name])
                scope[f"last_{name}"] = scope[name]
            else:
                values.extend(scope.get(key, ()))


def read(layout: Layout, lines: list[list[str]], kinds: dict[str, Kind] | None = None) -> Reading | None:
    """The whole input, or None if it has another shape."""
    reading = Reading(lines, kinds)
    try:
        reading.read(layout)
    except MisfitError:
        return None
    reading.scopes[id(None)] = [reading.scope]
    return reading if reading.row >= len(lines) else None
