"""A slot is one place in the arguments, such as "the items of `nums`", with the values that may stand there."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vlabs_integrity.inputs.functions.draw import Draw
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.values import Collected, Shape


class Slot:
    """What a slot makes may still break its own conditions. The domain checks every input against them."""

    def sample(self, draw: Draw) -> Any:
        """A new value."""
        raise NotImplementedError

    def vary(self, value: Any, draw: Draw) -> Any:
        """A value near another."""
        return self.sample(draw)

    def edges(self) -> list[Any]:
        """The values that are always worth a try."""
        return []

    def smaller(self, value: Any) -> Iterator[Any]:
        """Simpler values, the boldest first."""
        yield from ()

    def fits(self, value: Any) -> bool:
        """Whether the value is of this slot's type."""
        return True

    def words(self) -> str:
        """The slot in plain words."""
        raise NotImplementedError

    def conditions(self, name: str, depth: int) -> list[str]:
        """Python expressions that hold for a valid value called `name`."""
        return []


@dataclass(slots=True)
class Choice(Slot):
    """One of a few values."""

    values: Sequence[Any]

    def sample(self, draw: Draw) -> Any:
        return draw.pick(self.values)

    def edges(self) -> list[Any]:
        return list(self.values[:4])

    def smaller(self, value: Any) -> Iterator[Any]:
        yield from self.values[:1]

    def fits(self, value: Any) -> bool:
        return any(type(value) is type(known) for known in self.values)

    def words(self) -> str:
        listed = ", ".join(f"{spell(value):.30}" for value in self.values[:12]) + ", ..." * (len(self.values) > 12)
        return f"one of {listed}" if len(self.values) > 1 else f"always {listed}"

    def conditions(self, name: str, depth: int) -> list[str]:
        is_plain = all(value is None or isinstance(value, int | float | str) for value in self.values)
        return [f"{name} in {spell(tuple(self.values))}"] if is_plain else []


@dataclass(slots=True)
class Either(Slot):
    """Values of several types. A slot that is listed twice is drawn twice as often."""

    options: Sequence[Slot]

    def sample(self, draw: Draw) -> Any:
        return draw.pick(self.options).sample(draw)

    def vary(self, value: Any, draw: Draw) -> Any:
        own = self._option_for(value)
        return own.vary(value, draw) if own and draw.random() < 0.6 else self.sample(draw)

    def edges(self) -> list[Any]:
        return [edge for option in self._distinct() for edge in option.edges()[:2]]

    def smaller(self, value: Any) -> Iterator[Any]:
        if own := self._option_for(value):
            yield from own.smaller(value)

    def fits(self, value: Any) -> bool:
        return self._option_for(value) is not None

    def words(self) -> str:
        return ", or ".join(option.words() for option in self._distinct())

    def conditions(self, name: str, depth: int) -> list[str]:
        alternatives = [" and ".join(option.conditions(name, depth)) for option in self._distinct()]
        return [f"({' or '.join(alternatives)})"] if all(alternatives) else []

    def _distinct(self) -> list[Slot]:
        return list({id(option): option for option in self.options}.values())

    def _option_for(self, value: Any) -> Slot | None:
        return next((option for option in self.options if option.fits(value)), None)


def size_of(value: Any) -> float:
    """How complex a value is. Shrinking only ever lowers this."""
    kind = type(value)
    if kind is int:
        return math.log2(1 + abs(value)) + (0.5 if value < 0 else 0)
    if kind is float:
        return math.log2(1 + min(1e300, abs(value))) + len(repr(value)) / 2
    if kind is str:
        return 3 * len(value) + sum(map(ord, value)) / 1000
    if kind is Shape or kind is Collected:
        return size_of(value.items)
    if kind is dict:
        return size_of(list(value.items()))
    return 4 * len(value) + sum(sorted(map(size_of, value))) if kind in (list, tuple, set, frozenset) else 0
