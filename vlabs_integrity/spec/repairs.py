"""Builds the shapes that chance would seldom hit: distinct and sorted lists, permutations, trees, graphs and sums.

Each repair keeps as much of the drawn values as it can, so that a varied or a shrunk input stays near the original.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from vlabs_integrity.spec.algebra import tightened
from vlabs_integrity.spec.model import Number
from vlabs_integrity.spec.plan import Repair, Slot
from vlabs_integrity.spec.properties import joining
from vlabs_integrity.spec.sampler import Sampler

_TRIES = 30
_PATHS = ("run", "rising", "falling", "needle", "valley", "ring")
"""The shapes in which a graph is a path."""


class StuckError(Exception):
    """This draw can't be completed."""


class Column(NamedTuple):
    """The cells of one slot: the items of a list, or with a `key`, one field of each row."""

    slot: Slot
    rows: list[Any]
    key: int | str | None
    outer: tuple[int, ...]

    def get(self) -> list[Any]:
        """Give the values."""
        return self.rows if self.key is None else [row[self.key] for row in self.rows]

    def at(self, place: int) -> Any:
        """Give one value."""
        return self.rows[place] if self.key is None else self.rows[place][self.key]

    def put(self, place: int, value: Any) -> None:
        """Set one cell."""
        if self.key is None:
            self.rows[place] = value
        else:
            self.rows[place][self.key] = value

    def put_all(self, values: Sequence[Any], start: int = 0) -> None:
        """Set the cells from `start` on."""
        if self.key is None:
            self.rows[start : start + len(values)] = values
        else:
            key = self.key
            for row, value in zip(self.rows[start : start + len(values)], values, strict=True):
                row[key] = value


class Cells(NamedTuple):
    """A list that a rule speaks of, which may run over several columns."""

    columns: list[Column]
    low: Any
    high: Any
    among: Sequence[Any] | None
    redraw: Callable[[Column, int], None]

    def get(self) -> list[Any]:
        """Give a copy of the values."""
        return list(chain.from_iterable(column.get() for column in self.columns))

    def put(self, values: Sequence[Any]) -> None:
        """Set them all."""
        start = 0
        for column in self.columns:
            column.put_all(values[start : start + len(column.rows)])
            start += len(column.rows)


def _distinct(sampler: Sampler, *lists: Cells) -> None:
    kind = lists[0].columns[0].slot.kind
    is_whole = isinstance(kind, Number) and not kind.floats and lists[0].among is None
    if len(lists) == 1 and (is_whole or lists[0].among):
        lists[0].put(_without_repeats(sampler, lists[0]))
        return
    seen: set[str] = set()
    places = [[(column, at) for column in cells.columns for at in range(len(column.rows))] for cells in lists]
    for row in zip(*places, strict=True):
        for _ in range(_TRIES):
            if (key := repr([column.at(at) for column, at in row])) not in seen:
                break
            for column, at in row:
                lists[0].redraw(column, at)
        else:
            raise StuckError
        seen.add(key)


def _without_repeats(sampler: Sampler, cells: Cells) -> list[Any]:
    values = cells.get()
    taken = set(values)
    low = max(cells.low, min(values) - len(values)) if cells.among is None else 0
    free = cells.among or range(low, min(cells.high, low + 3 * len(values)) + 1)
    spare = [value for value in free if value not in taken]
    if len(spare) < len(values) - len(taken):
        raise StuckError
    if sampler.shrinking or sampler.recipe.shape in ("rising", "run"):
        spare.reverse()
    else:
        sampler.rng.shuffle(spare)
    seen: set[Any] = set()
    for at, value in enumerate(values):
        values[at] = spare.pop() if value in seen else value
        seen.add(value)
    return values


def _permutation(sampler: Sampler, cells: Cells, first: int, times: int = 1) -> None:
    values = cells.get()
    order = list(range(len(values)))
    if not sampler.shrinking and sampler.recipe.shape in ("mixed", "random"):
        sampler.rng.shuffle(order)
    for rank, at in enumerate(sorted(order, key=values.copy().__getitem__)):
        values[at] = first + rank // times
    cells.put(values)


def _rearranges(sampler: Sampler, cells: Cells, others: Cells) -> None:
    values = cells.get()
    others.put(sampler.rng.sample(values, len(values)))


def _subsequence(sampler: Sampler, part: Cells, cells: Cells) -> None:
    values = cells.get()
    for at, item in zip(sorted(sampler.rng.sample(range(len(values)), len(part.get()))), part.get(), strict=True):
        values[at] = item
    cells.put(values)


def _disjoint(sampler: Sampler, starts: Cells, ends: Cells) -> None:
    firsts, both = starts.get(), starts._replace(columns=[*starts.columns, *ends.columns])
    points = sorted(_without_repeats(sampler, both))
    ranks = sorted(range(len(firsts)), key=firsts.__getitem__)
    spans = dict(zip(ranks, zip(points[::2], points[1::2], strict=True), strict=True))
    both.put([spans[at][side] for side in (0, 1) for at in range(len(firsts))])


def _balanced(sampler: Sampler, cells: Cells) -> None:
    text, depth = cells.get(), 0
    brackets = [at for at, character in enumerate(text) if character in "()"]
    for left, at in zip(range(len(brackets), 0, -1), brackets, strict=True):
        text[at] = ")" if depth >= left else "(" if not depth else text[at]
        depth += 1 if text[at] == "(" else -1
    cells.put(text)


def _symmetric(sampler: Sampler, cells: Cells) -> None:
    rows = cells.get()
    for at, row in enumerate(rows):
        row[:at] = [other[at] for other in rows[:at]]


def _count(sampler: Sampler, cells: Cells, value: Any, limit: Any, how: str) -> None:
    values = cells.get()
    low, high = tightened(0, len(values), how, limit, 1)
    places = [at for at, item in enumerate(values) if item == value]
    if len(places) < low:
        others = [at for at, item in enumerate(values) if item != value]
        # Another rule may need a rare value to stay.
        common = max(set(values), key=lambda item: (values.count(item), repr(item))) if len(values) < 200 else None
        usual = [at for at in others if values[at] == common]
        for at in sampler.rng.sample(usual if len(usual) > low else others, low - len(places)):
            values[at] = value
    rest = [
        item for item in cells.among or (cells.low, cells.high) if item != value and item not in (-math.inf, math.inf)
    ]
    counts = Counter(values)
    rest = [item for item in rest if counts[item] != 1] or rest
    for at in sampler.rng.sample(places, max(0, len(places) - high)):
        values[at] = sampler.pick(rest)
    cells.put(values)


def _sum(sampler: Sampler, cells: Cells, limit: Any, how: str) -> None:
    values = cells.get()
    low, high = tightened(-math.inf, math.inf, how, limit, 1)
    lack = min(max(sum(values), low), high) - sum(values)
    for share in (len(values), 1):
        for at in sampler.rng.sample(range(len(values)), len(values)):
            moved = min(max(values[at] + lack // share, cells.low), cells.high)
            lack, values[at] = lack - (moved - values[at]), moved
    cells.put(values)


def _spanning(sampler: Sampler, first: int, last: int) -> list[tuple[int, int]]:
    """Give the edges of a tree, each from a parent to its child, with `first` at the root."""
    labels = list(range(first + 1, last + 1))
    if sampler.recipe.shape in ("mixed", "random") and not sampler.shrinking and sampler.random() < 0.6:
        sampler.rng.shuffle(labels)
    labels.insert(0, first)
    return [(labels[parent], labels[at]) for at, parent in enumerate(_parents_in_shape(sampler, len(labels)), 1)]


def _parents_in_shape(sampler: Sampler, count: int) -> list[int]:
    """Give the parent of each place but the first, in a path, a star, a binary tree or a random one."""
    shape = sampler.recipe.shape
    shape = sampler.pick(("run", "equal", "few", "random", "random")) if shape == "mixed" else shape
    if shape in _PATHS:
        return list(range(count - 1))
    if shape in ("equal", "few"):
        return [at // 2 if shape == "few" else 0 for at in range(1, count)]
    return [int(sampler.random() * at) for at in range(1, count)]


def route(sampler: Sampler, starts: Cells, ends: Cells, is_ordered: bool) -> None:
    """Make the edges lead from the first vertex to the last, by a long way. Random ones seldom lead anywhere."""
    count, shape = len(starts.get()), sampler.recipe.shape
    first, last = min(starts.low, ends.low), max(starts.high, ends.high)
    if count != len(ends.get()) or not first < last < math.inf or shape not in (*_PATHS, "mixed", "few"):
        return
    is_ring = shape == "ring" and count > 2
    inner = sampler.rng.sample(range(first + 1, last), min(count - is_ring, last - first) - 1)
    labels = [first, *(sorted(inner) if shape in ("run", "rising") else inner), last]
    places = [(parent, at) for at, parent in enumerate(_parents_in_shape(sampler, len(labels)), 1)]
    places += [(len(labels) - 1, 0)] * is_ring
    # The other edges are short, so that the way stays long.
    nearby = ((at, at + step) for step in range(2, len(labels)) for at in range(len(labels) - step))
    places = sorted([*places, *islice(nearby, count - len(places))], reverse=shape != "run")
    if shape in ("mixed", "few", "valley"):
        sampler.rng.shuffle(places)
    edges = [(labels[start], labels[end]) for start, end in places]
    _rewire(starts, ends, range(count), [(min(edge), max(edge)) for edge in edges] if is_ordered else edges, turn=False)


def _rewire(starts: Cells, ends: Cells, places: Sequence[int], edges: Sequence[tuple[int, int]], turn: bool) -> None:
    """Put new edges at these places. With `turn`, each runs the way that the old one did, as a rule may ask."""
    a, b = starts.get(), ends.get()
    for at, edge in zip(places, edges, strict=False):
        a[at], b[at] = sorted(edge, reverse=a[at] > b[at]) if turn else edge
    starts.put(a)
    ends.put(b)


def _join(sampler: Sampler, starts: Cells, ends: Cells, first: Any = None, last: Any = None) -> None:
    """Replace the edges that close a cycle with those that join what is still apart."""
    a, b = starts.get(), ends.get()
    first = min(starts.low, ends.low) if first is None else first
    last = min(max(starts.high, ends.high), max(*a, *b, first + len(a))) if last is None else last
    tree = _spanning(sampler, first, min(last, first + 2 * len(a) + 20))
    if sampler.recipe.lengths is not None or (not sampler.shrinking and sampler.random() < 0.3):
        _rewire(starts, ends, range(len(a)), tree, turn=True)
        return
    joins = joining([*a, *(edge[0] for edge in tree)], [*b, *(edge[1] for edge in tree)])
    needed = [edge for edge, is_needed in zip(tree, joins[len(a) :], strict=True) if is_needed]
    _rewire(starts, ends, [at for at in range(len(a)) if not joins[at]], needed, turn=True)


def _rooted(sampler: Sampler, starts: Cells, ends: Cells, first: int, last: int) -> None:
    count = len(starts.get())
    _rewire(starts, ends, range(count), _spanning(sampler, first, min(last, first + count)), turn=False)


def _simple(sampler: Sampler, starts: Cells, ends: Cells) -> None:
    edges = list(zip(starts.get(), ends.get(), strict=True))
    firsts = {frozenset(edge): at for at, edge in reversed(list(enumerate(edges)))}
    places = [at for at, edge in enumerate(edges) if firsts[frozenset(edge)] != at]
    low = max(min(starts.low, ends.low), min(map(min, edges)) - len(edges))
    high = min(max(starts.high, ends.high), max(map(max, edges)) + len(edges))
    new: list[tuple[int, int]] = []
    for _ in range(_TRIES * len(edges)):
        edge = sampler.between(low, high), sampler.between(low, high)
        if edge[0] != edge[1] and firsts.setdefault(frozenset(edge), -len(new) - 1) == -len(new) - 1:
            new.append(edge)
        if len(new) == len(places):
            break
    _rewire(starts, ends, places, new, turn=True)


def _acyclic(sampler: Sampler, starts: Cells, ends: Cells) -> None:
    salt = sampler.pick((0, sampler.between(0, 255)))
    edges = [sorted(edge, key=lambda end: end ^ salt) for edge in zip(starts.get(), ends.get(), strict=True)]
    _rewire(starts, ends, range(len(edges)), [(start, end) for start, end in edges], turn=False)


def _parents(sampler: Sampler, cells: Cells, first: int, root: int) -> None:
    values = cells.get()
    if not 0 <= first - root <= 1:
        raise StuckError
    for parent, child in _spanning(sampler, root, first + len(values) - 1):
        values[child - first] = parent
    cells.put(values)


REPAIRS: dict[str, Callable[..., None]] = {
    "connected": _join,
    "forest": _join,
    "rooted": _rooted,
    "acyclic": _acyclic,
    "simple": _simple,
    "parents": _parents,
    "permutation": _permutation,
    "distinct": _distinct,
    "count": _count,
    "sum": _sum,
    "balanced": _balanced,
    "symmetric": _symmetric,
    "ascending": lambda sampler, cells: cells.put(sorted(cells.get())),
    "descending": lambda sampler, cells: cells.put(sorted(cells.get(), reverse=True)),
    "rearranges": _rearranges,
    "subsequence": _subsequence,
    "disjoint": _disjoint,
}
"""For each function of `properties` that can be brought about, how. Any other is only filtered for."""


def in_order(repairs: list[Repair]) -> list[Repair]:
    """Give those that can be made, with the ones first that would undo another."""
    return [repair for name in REPAIRS for repair in repairs if repair.name == name] if repairs else []
