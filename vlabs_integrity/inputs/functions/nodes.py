"""The slot for linked lists and binary trees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from vlabs_integrity.inputs.functions.containers import Items
from vlabs_integrity.inputs.functions.draw import Draw
from vlabs_integrity.inputs.functions.slot import Slot
from vlabs_integrity.model.values import Shape


def in_order(items: tuple[Any, ...]) -> list[int]:
    """The places of a tree's values, from its leftmost node to its rightmost."""
    present = [place for place, item in enumerate(items) if item is not None]
    ranks = {place: rank for rank, place in enumerate(present)}
    order: list[int] = []
    stack = [(0, False)]
    while stack:
        place, ready = stack.pop()
        if ready:
            order.append(place)
        elif place in ranks:
            stack += [(2 * ranks[place] + 2, False), (place, True), (2 * ranks[place] + 1, False)]
    return order


def values_of(shape: Shape) -> list[Any]:
    """The values of a list from its head, or of a tree from the left."""
    return [shape.items[place] for place in in_order(shape.items)] if shape.kind == "tree" else list(shape.items)


@dataclass(slots=True)
class Nodes(Slot):
    """None stands for no nodes."""

    model: Shape
    values: Items
    ordered: bool
    """A sorted list, or a search tree."""
    distinct: bool
    gaps: bool
    """Whether a tree may lack children anywhere but at the end of its last level."""

    def sample(self, draw: Draw) -> Shape | None:
        items: list[Any] = []
        for value in self.values.sample(draw):
            items += [None] * (self.gaps and bool(items) and draw.random() < 0.25) + [value]
        return self._make(items)

    def vary(self, value: Any, draw: Draw) -> Shape | None:
        if value is None:
            return self.sample(draw)
        items = list(value.items[:30])
        at = draw.between(0, len(items) - 1)
        items[at] = None if self.gaps and at and draw.random() < 0.3 else self.values.item.vary(items[at], draw)
        return self._make(items)

    def edges(self) -> list[Any]:
        return [self._make(items) for items in self.values.edges() if len(items) >= self.values.least]

    def smaller(self, value: Any) -> Iterator[Any]:
        if value is not None:
            yield from (self._make(items) for items in self.values.smaller(list(value.items)))

    def _make(self, items: list[Any]) -> Shape | None:
        kept: list[Any] = []
        open_places = 1
        for item in items:
            if open_places and not (self.distinct and item is not None and item in kept):
                kept.append(item)
                open_places += -1 if item is None else 1
        while kept and kept[-1] is None:
            kept.pop()
        if self.ordered:
            places = in_order(tuple(kept)) if self.model.kind == "tree" else range(len(kept))
            for place, item in zip(places, sorted(item for item in kept if item is not None), strict=True):
                kept[place] = item
        is_too_small = sum(item is not None for item in kept) < self.values.least
        return self.model if is_too_small else replace(self.model, items=tuple(kept)) if kept else None

    def fits(self, value: Any) -> bool:
        return value is None or isinstance(value, Shape)

    def words(self) -> str:
        names = {"tree": ("binary tree", "search tree"), "linked": ("linked list", "sorted linked list")}
        size = f" of at least {self.values.least} nodes" if self.values.least else ""
        return f"a {names[self.model.kind][self.ordered]}{size}, each value {self.values.item.words()}"
