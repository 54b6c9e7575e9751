"""Ways to fill the columns of a repeat so that they have a promised shape. The rules still check the result."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol

from vlabs_integrity.inputs.stdin.layout import Scope, evaluate

Draw = Callable[[str], Any]
Columns = dict[str, list[Any]]


class Plan(Protocol):
    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        """Values for some columns of a repeat of `count` rounds."""


@dataclass(frozen=True)
class Graph:
    start: str
    end: str
    first: int
    last: str
    """The formula for the last vertex."""
    connected: bool = False
    forest: bool = False
    rooted: bool = False
    """Whether edges lead away from the first vertex."""
    acyclic: bool = False
    ascending: bool = False
    loops: bool = False
    parallel: bool = False
    opposite: bool = False
    """Whether both (u, v) and (v, u) may be there."""

    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        size = int(evaluate(self.last, scope)) - self.first + 1
        if not 0 < size < 1000:
            return {}
        edges = _tree(size, rng) if self.connected or self.forest or self.rooted else []
        rng.shuffle(edges)
        del edges[count:]
        taken = set(edges)
        for _ in range(count * 20):
            if len(edges) == count:
                break
            edge = int(rng.random() * size), int(rng.random() * size)
            edge = edge if self.opposite and not self.acyclic else (min(edge), max(edge))
            if (self.loops or edge[0] != edge[1]) and (self.parallel or edge not in taken):
                edges.insert(int(rng.random() * (len(edges) + 1)), edge)
                taken.add(edge)
        labels = list(range(self.first, self.first + size))
        if not (self.ascending and self.rooted) and rng.random() < 0.8:
            fixed = int(self.rooted)
            labels[fixed:] = rng.sample(labels[fixed:], size - fixed)
        named = [(labels[start], labels[end]) for start, end in edges]
        if self.ascending:
            named = [(min(edge), max(edge)) for edge in named]
        elif not (self.rooted or self.acyclic or self.opposite):
            named = [edge if rng.random() < 0.5 else (edge[1], edge[0]) for edge in named]
        return {self.start: [edge[0] for edge in named], self.end: [edge[1] for edge in named]}


def _tree(size: int, rng: Random) -> list[tuple[int, int]]:
    """Edges from parent to child, rooted at 0: near a path, near a star, or neither."""
    bias = rng.choice((0.25, 1.0, 1.0, 3.0))
    return [(min(int(child * rng.random() ** bias), child - 1), child) for child in range(1, size)]


@dataclass(frozen=True)
class Parents:
    name: str
    first: int
    """The vertex whose parent comes first: 2 if the root is 1 and is left out."""
    root_mark: int | None
    """What stands for the root's parent. None is the root itself."""

    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        fixed = self.first - 1
        labels = [*range(1, self.first), *rng.sample(range(self.first, self.first + count), count)]
        if rng.random() < 0.3:
            labels.sort()
        parents = {labels[child]: labels[parent] for parent, child in _tree(count + fixed, rng)}
        mark = self.root_mark
        return {self.name: [parents.get(v, v if mark is None else mark) for v in sorted(labels)[fixed:]]}


@dataclass(frozen=True)
class Arranged:
    """A column whose values are distinct, or sorted, or both."""

    name: str
    distinct: bool
    order: int = 0
    """1 for ascending, -1 for descending."""

    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        values = [draw(self.name) for _ in range(count)]
        if self.distinct:
            values = list(dict.fromkeys(values))
            for _ in range(6 * count):
                if len(values) < count and (value := draw(self.name)) not in values:
                    values.append(value)
        return {self.name: sorted(values, reverse=self.order < 0) if self.order else values}


@dataclass(frozen=True)
class Cells:
    """A matrix of distinct values."""

    name: str
    width: str

    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        width, least = int(evaluate(self.width, scope)), min(draw(self.name) for _ in range(9))
        if not isinstance(least, int) or not 0 < count * width < 1000:
            return {}
        cells = rng.sample(range(least, least + count * width), count * width)
        return {self.name: [cells[row * width : (row + 1) * width] for row in range(count)]}


@dataclass(frozen=True)
class Planted:
    """A grid in which each of some letters, such as a start and an exit, occurs once."""

    name: str
    letters: str

    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        grid = [list(draw(self.name)) for _ in range(count)]
        cells = [(row, column) for row in grid for column in range(len(row))]
        others = [row[column] for row, column in cells if row[column] not in self.letters]
        if not others or len(cells) < len(self.letters):
            return {}
        for row, column in cells:
            row[column] = rng.choice(others) if row[column] in self.letters else row[column]
        for letter, (row, column) in zip(self.letters, rng.sample(cells, len(self.letters)), strict=True):
            row[column] = letter
        return {self.name: ["".join(row) for row in grid]}


@dataclass(frozen=True)
class Permutation:
    name: str
    first: int

    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        return {self.name: rng.sample(range(self.first, self.first + count), count)}


@dataclass(frozen=True)
class Total:
    """A column with a given sum."""

    name: str
    total: str
    least: int

    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        spare = int(evaluate(self.total, scope)) - self.least * count
        if spare < 0:
            return {}
        cuts = [0, *sorted(rng.randint(0, spare) for _ in range(count - 1)), spare]
        return {self.name: [self.least + cuts[index + 1] - cuts[index] for index in range(count)]}


@dataclass(frozen=True)
class Symmetric:
    """A square matrix that equals its transpose, as numbers or as a word for each row."""

    name: str
    diagonal: Any
    """What the diagonal always holds, if anything."""

    def __call__(self, scope: Scope, count: int, draw: Draw, rng: Random) -> Columns:
        as_words = isinstance(draw(self.name), str)
        cells: list[list[Any]] = [[self.diagonal] * count for _ in range(count)]
        for row in range(count):
            for column in range(row + (self.diagonal is None)):
                value = draw(self.name)
                cells[row][column] = cells[column][row] = rng.choice(value) if as_words else value
        return {self.name: ["".join(row) for row in cells] if as_words else cells}
