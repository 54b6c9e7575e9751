"""The random choices behind one input."""

from collections.abc import Sequence
from random import Random
from typing import Any, TypeVar

_Item = TypeVar("_Item")

TINY, SMALL, USUAL, WIDE, LARGE = range(5)
"""How far the values of one input spread. LARGE is never chosen by chance."""
_SCALES = (TINY, TINY, SMALL, SMALL, SMALL, USUAL, USUAL, USUAL, WIDE, WIDE)
_LONG = (17, 31, 32, 53, 101, 103, 127)
_TIES = (0.0, 0.1, 0.25, 0.5)
_SIGNS = (0.0, 0.0, 0.3, 0.3, 0.5, 1.0)


class Draw:
    """One input's mood, and the values used in it so far. Reusing those makes ties, duplicates and matches."""

    __slots__ = ("negative", "numbers", "random", "rng", "scale", "texts", "tie")

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.random = rng.random
        self.scale = self.pick(_SCALES)
        self.tie = self.pick(_TIES)
        self.negative = self.pick(_SIGNS)
        self.numbers: list[Any] = []
        self.texts: list[str] = []

    def pick(self, items: Sequence[_Item]) -> _Item:
        """One of the items. This and `between` are several times faster than Random's own."""
        return items[int(self.random() * len(items))]

    def between(self, low: int, high: int) -> int:
        """An integer from `low` to `high`."""
        span = high - low + 1
        return low + (int(self.random() * span) if span < 1 << 40 else self.rng.randrange(span))

    def length(self, least: int, usual: int, most: float) -> int:
        """A length that is mostly short."""
        if self.scale == LARGE:
            # Only the outermost collection is long.
            self.scale = WIDE
            return int(min(max(least, self.pick(_LONG)), most))
        top = (3, 5, max(usual, 6), usual + 4)[self.scale]
        start = max(least, 1 if self.random() < 0.5 else 2)
        return int(min(self.between(start, max(top, start + 2)), most))
