"""Slots for lists, tuples, sets and dicts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vlabs_integrity.inputs.functions.draw import Draw
from vlabs_integrity.inputs.functions.slot import Slot
from vlabs_integrity.model.spelling import spell

_MOST_MADE = 130


def length_words(least: int, most: float, unit: str) -> str:
    """A range of lengths in words, to follow a noun."""
    if most == math.inf:
        return f" of at least {least} {unit}{'s' * (least > 1)}" if least else ""
    return f" of {least} {unit}{'s' * (least != 1)}" if least == most else f" of {least} to {most} {unit}s"


def length_conditions(name: str, least: int, most: float) -> list[str]:
    """A range of lengths as an expression."""
    if most == math.inf:
        return [f"len({name}) >= {least}"] * bool(least)
    return [f"len({name}) == {least}" if least == most else f"{least} <= len({name}) <= {most}"]


def shorter(items: Any) -> Iterator[Any]:
    """A list or a string with parts cut out, the largest cuts first."""
    size = len(items)
    yield from (items[:0], items[:1], items[-1:])
    if size > 3:
        yield from (items[: size // 2], items[size // 2 :], items[1:-1], items[2:], items[:-2])
    yield from (items[:at] + items[at + 1 :] for at in range(min(size, 10)) if size > 1)


@dataclass(slots=True)
class Items(Slot):
    """Any number of items of one kind."""

    kind: Any
    """One of list, tuple, set, frozenset and dict. A dict's items are pairs."""
    item: Slot
    usual: int
    least: int = 0
    most: float = math.inf
    nested: bool = False
    """Whether the items are collections themselves, so that fewer are made."""

    def sample(self, draw: Draw) -> Any:
        count = draw.length(self.least, self.usual, self.most)
        if self.nested and count > 4:
            count = max(self.least, min(count - 2, 15))
        elif not self.least and draw.random() < 0.04:
            count = 0
        sample = self.item.sample
        items = [sample(draw) for _ in range(min(count, _MOST_MADE))]
        if draw.random() < 0.2 and count > 1:
            items = _arranged(items, draw)
        return items if self.kind is list else self.make(items)

    def make(self, items: list[Any]) -> Any:
        """The collection of these items."""
        return self.kind(items)

    def listed(self, value: Any) -> list[Any]:
        """A collection's items, in an order that doesn't depend on the hash seed."""
        if isinstance(value, dict):
            return list(value.items())
        return sorted(value, key=spell) if isinstance(value, set | frozenset) else list(value)

    def resized(self, value: Any, length: int, draw: Draw) -> Any:
        """The value cut or filled to a length."""
        items = self.listed(value)[:length]
        return self.make(items + [self.item.sample(draw) for _ in range(min(length, _MOST_MADE) - len(items))])

    def vary(self, value: Any, draw: Draw) -> Any:
        if not self.fits(value) or not value:
            return self.sample(draw)
        items = self.listed(value)[: max(self.least, 2 * self.usual + 4)]
        at, other, chance = draw.between(0, len(items) - 1), draw.between(0, len(items) - 1), draw.random()
        if chance < 0.4:
            items[at] = self.item.vary(items[at], draw)
        elif chance < 0.52:
            items[at] = items[other]
        elif chance < 0.62:
            items[at], items[other] = items[other], items[at]
        elif chance < 0.78 and len(items) > self.least:
            del items[at]
        elif chance < 0.94 and len(items) < self.most:
            items.insert(at + (chance < 0.86), items[other] if draw.random() < 0.4 else self.item.sample(draw))
        else:
            items = _arranged(items, draw)
        return self.make(items)

    def edges(self) -> list[Any]:
        edges, least = self.item.edges()[:4], min(self.least, _MOST_MADE)
        lists = [
            [edge] * count for count in sorted({least, max(least, 1), least + 2}) for edge in edges[: 4 if count else 1]
        ]
        return [self.make(items) for items in (*lists, edges, edges[::-1])]

    def smaller(self, value: Any) -> Iterator[Any]:
        if self.fits(value):
            items = self.listed(value)
            yield from (self.make(rest) for rest in shorter(items) if len(rest) >= self.least)
            for at, item in enumerate(items[:8]):
                for _, simpler in zip(range(6 if len(items) > 2 else 12), self.item.smaller(item), strict=False):
                    # Equal items change together first, since their being equal may be the point.
                    yield self.make([simpler if other == item else other for other in items])
                    if items.count(item) > 1:
                        yield self.make([*items[:at], simpler, *items[at + 1 :]])

    def fits(self, value: Any) -> bool:
        return type(value) is self.kind

    def words(self) -> str:
        return f"a {self.kind.__name__}{length_words(self.least, self.most, 'item')}, each {self.item.words()}"

    def conditions(self, name: str, depth: int) -> list[str]:
        variable = "item" + "_" * depth
        inner = " and ".join(self.item.conditions(variable, depth + 1))
        each = f"all({inner} for {variable} in {name}{'.items()' * (self.kind is dict)})"
        lengths = length_conditions(name, self.least, self.most)
        return [f"isinstance({name}, {self.kind.__name__})", *lengths, *[each] * bool(inner)]


def _arranged(items: list[Any], draw: Draw) -> list[Any]:
    """The items in an order that chance seldom gives."""
    chance = draw.random()
    if chance < 0.6 and all(type(item) in (int, float) for item in items):
        return sorted(items, reverse=chance < 0.2)
    half = items[: (len(items) + 1) // 2]
    return half + half[: len(items) // 2][::-1] if chance < 0.85 else items[:1] * len(items)


@dataclass(slots=True)
class Fields(Slot):
    """A list or a tuple of fixed length, each place of which has its own meaning."""

    kind: Any
    fields: Sequence[Slot]

    def sample(self, draw: Draw) -> Any:
        return self.kind([field.sample(draw) for field in self.fields])

    def vary(self, value: Any, draw: Draw) -> Any:
        if not self.fits(value):
            return self.sample(draw)
        at = draw.between(0, len(value) - 1)
        return self.kind([*value[:at], self.fields[at].vary(value[at], draw), *value[at + 1 :]])

    def edges(self) -> list[Any]:
        return [self.kind(values) for values in zip(*(field.edges() for field in self.fields), strict=False)]

    def smaller(self, value: Any) -> Iterator[Any]:
        for at, field in enumerate(self.fields if self.fits(value) else ()):
            for _, simpler in zip(range(5), field.smaller(value[at]), strict=False):
                yield self.kind([*value[:at], simpler, *value[at + 1 :]])

    def fits(self, value: Any) -> bool:
        return type(value) is self.kind and len(value) == len(self.fields)

    def words(self) -> str:
        return f"a {self.kind.__name__} of ({'; '.join(field.words() for field in self.fields)})"

    def conditions(self, name: str, depth: int) -> list[str]:
        inner = [part for at, field in enumerate(self.fields) for part in field.conditions(f"{name}[{at}]", depth)]
        return [f"isinstance({name}, {self.kind.__name__})", f"len({name}) == {len(self.fields)}", *inner]


@dataclass(slots=True)
class Keyed(Slot):
    """A dict with fixed keys."""

    keys: Sequence[str]
    values: Fields

    def sample(self, draw: Draw) -> dict[Any, Any]:
        return dict(zip(self.keys, self.values.sample(draw), strict=True))

    def fits(self, value: Any) -> bool:
        return type(value) is dict

    def words(self) -> str:
        pairs = zip(self.keys, self.values.fields, strict=True)
        return f"a dict with {'; '.join(f'{key!r}: {field.words()}' for key, field in pairs)}"

    def conditions(self, name: str, depth: int) -> list[str]:
        pairs = zip(self.keys, self.values.fields, strict=True)
        inner = [part for key, field in pairs for part in field.conditions(f"{name}[{key!r}]", depth)]
        return [f"isinstance({name}, dict)", f"sorted({name}) == {sorted(self.keys)!r}", *inner]
