"""The domain of the calls that have one number of arguments."""

import keyword
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from random import Random
from typing import Any

from vlabs_integrity.inputs.functions.draw import LARGE, USUAL, Draw
from vlabs_integrity.inputs.functions.expressions import MISFITS, function_of, holds
from vlabs_integrity.inputs.functions.properties import Property, is_constructive
from vlabs_integrity.inputs.functions.relations import Relation
from vlabs_integrity.inputs.functions.slot import Slot, size_of

Arguments = tuple[Any, ...]

_PASSES = 4
_TRIES = 3
_MOST_EDGES = 48


@dataclass(slots=True, kw_only=True)
class Signature:
    """A slot for each parameter, and the rules between them."""

    names: tuple[str, ...]
    """The parameters as conditions call them."""
    own_names: tuple[str, ...]
    slots: list[Slot]
    seeds: list[Arguments]
    """The provided calls and the prompt's examples."""
    relations: list[Relation] = field(default_factory=list)
    properties: list[tuple[int, Property]] = field(default_factory=list)
    memberships: list[tuple[int, int]] = field(default_factory=list)
    """Pairs of parameters of which the first is always an item of the second."""
    binding: list[str] = field(default_factory=list)
    """The conditions that every input must meet."""
    heeded: float = 1.0
    """The share of inputs that are made to follow the rules. Where a contract decides, some try their luck."""
    _admits: Any = None

    def rules(self) -> Iterator[tuple[str, str]]:
        """The words and the condition of each rule."""
        yield from ((relation.words, relation.condition) for relation in self.relations)
        for at, found in self.properties:
            yield f"`{self.own_names[at]}` {found.words}", found.condition.format(self.names[at])
        for item, whole in self.memberships:
            yield (
                f"`{self.own_names[item]}` is in `{self.own_names[whole]}`",
                f"{self.names[item]} in {self.names[whole]}",
            )

    def conditions(self) -> list[str]:
        """Every slot's conditions, and every rule's."""
        own = [" and ".join(slot.conditions(name, 0)) for name, slot in zip(self.names, self.slots, strict=True)]
        return [*filter(None, own), *(condition for _, condition in self.rules())]

    def admits(self, arguments: Sequence[Any]) -> bool:
        """Whether an input meets the binding conditions."""
        if self._admits is None:
            self._admits = function_of(self.names, " and ".join(f"({part})" for part in self.binding) or "True")
        return holds(self._admits, arguments)

    def settled(self, arguments: list[Any], draw: Draw, keep: int | None = None) -> Arguments | None:
        """The arguments repaired to follow the rules, or None if they can't be."""
        if self.heeded == 1 or draw.random() < self.heeded:
            try:
                for _ in range(_PASSES):
                    if not self._repair(arguments, draw, keep):
                        break
                for at, found in self.properties:
                    if found.repair and is_constructive(found):
                        arguments[at] = found.repair(arguments[at], draw)
            except MISFITS:
                return None
        return tuple(arguments) if self.admits(arguments) else None

    def _repair(self, arguments: list[Any], draw: Draw, keep: int | None) -> bool:
        for at, found in self.properties:
            if found.repair and not is_constructive(found):
                arguments[at] = found.repair(arguments[at], draw)
        for item, whole in self.memberships:
            if arguments[item] not in arguments[whole]:
                arguments[item] = draw.pick(arguments[whole])
        return any([relation.repair(arguments, draw, keep) for relation in self.relations])  # noqa: C419

    def sample(self, rng: Random) -> Arguments | None:
        for _ in range(_TRIES):
            draw = Draw(rng)
            if (arguments := self.settled([slot.sample(draw) for slot in self.slots], draw)) is not None:
                return arguments
        return None

    def large(self, rng: Random) -> Arguments | None:
        """An input with one argument, or all, far larger than usual."""
        draw = Draw(rng)
        chosen, arguments = draw.between(0, len(self.slots)), []
        for at, slot in enumerate(self.slots):
            draw.scale = LARGE if chosen in (at, len(self.slots)) else USUAL
            arguments.append(slot.sample(draw))
        return self.settled(arguments, draw, chosen)

    def vary(self, value: Arguments, rng: Random) -> Arguments | None:
        for _ in range(_TRIES * bool(value)):
            draw, arguments = Draw(rng), list(value)
            draw.numbers = [number for part in value for number in _numbers_in(part)]
            draw.texts = [part[:20] for part in value if type(part) is str]
            for _ in range(draw.pick((1, 1, 1, 2, 3))):
                at = draw.between(0, len(value) - 1)
                arguments[at] = self.slots[at].vary(arguments[at], draw)
            if (settled := self.settled(arguments, draw, at)) is not None:
                return settled
        return None

    def edges(self) -> Iterator[Arguments]:
        """The seeds, the edges of each slot with the rest from a seed, and the first edges of all slots together."""
        yield from filter(self.admits, self.seeds)
        draw, count = Draw(Random(0)), max(len(self.slots), 1)
        edges = [slot.edges() for slot in self.slots]
        seeds = sorted(self.seeds[:20], key=size_of)[:2]
        tries: list[tuple[list[Any], int | None]] = []
        for at, values in enumerate(edges):
            for turn, edge in enumerate(values[: _MOST_EDGES // count]):
                seed = seeds[turn % len(seeds)]
                tries.append(([*seed[:at], edge, *seed[at + 1 :]], at))
        corners = product(*(values[: {1: 0, 2: 4, 3: 3}.get(count, 2)] for values in edges))
        tries += [(list(corner), None) for corner in islice(corners, 27)]
        yield from filter(None, (self.settled(arguments, draw, keep) for arguments, keep in tries))

    def smaller(self, value: Arguments) -> Iterator[Arguments]:
        draw, size, given = Draw(Random(0)), size_of(value), {repr(value)}
        for at, simpler in _in_turn([slot.smaller(part) for slot, part in zip(self.slots, value, strict=True)]):
            settled = self.settled([*value[:at], simpler, *value[at + 1 :]], draw, at)
            if settled is not None and (text := repr(settled)) not in given and size_of(settled) < size:
                given.add(text)
                yield settled


def is_usable_name(name: str) -> bool:
    """Whether a parameter's own name can stand in a condition."""
    return name.isidentifier() and not keyword.iskeyword(name) and not name.endswith("_") and name != "item"


def _numbers_in(value: Any) -> list[Any]:
    parts = value[:8] if type(value) in (list, tuple) else [value]
    return [part for part in parts if type(part) is int]


def _in_turn(sources: list[Iterator[Any]]) -> Iterator[tuple[int, Any]]:
    """The first of each source, then the second of each, and so on."""
    live = dict(enumerate(sources))
    while live:
        for at, source in list(live.items()):
            try:
                yield at, next(source)
            except StopIteration:
                del live[at]
