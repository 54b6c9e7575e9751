"""Makes the random choices behind one input: how long its lists are, how large its numbers, and in what shape."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple, TypeVar

from vlabs_integrity.spec.hard_numbers import hard_numbers
from vlabs_integrity.spec.model import Number, Text

_Item = TypeVar("_Item")

TINY, SMALL, USUAL, WIDE = range(4)
"""How far the values of a small input spread."""
OPEN_LENGTH, OPEN_NUMBER = 130, 10**7
"""What stands in for a limit that is not stated."""
_SCALES = (TINY, TINY, SMALL, SMALL, SMALL, USUAL, USUAL, USUAL, WIDE, WIDE)
_FRACTIONS = (0.0, 0.0, 0.5, 0.5, 0.25, 0.75, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 0.01, 0.99, 0.37)
_FEW = 4
_LANDMARKS = (2**31, 2**32, 2**53, 2**63, 10**9 + 7, 998244353)


class Recipe(NamedTuple):
    """All that it takes to draw a large input again. A level runs from 0 for the least to 1 for the stated limit."""

    lengths: float | None
    """The level of the lengths, on a logarithmic scale. None leaves them small."""
    numbers: float | None
    shape: str = "mixed"
    """One of `SHAPES`, or "mixed" for another in each list."""
    seed: int = 0


class Sampler:
    """Picks the numbers, lengths and characters of one input, with one bias of size and sign for all of them.

    It reuses values that it has picked, which makes ties, duplicates and matches.
    """

    def __init__(self, rng: Random, recipe: Recipe | None = None, *, shrinking: bool = False) -> None:
        self.rng, self.random, self.shrinking = rng, rng.random, shrinking
        self.recipe = recipe or Recipe(None, None)
        self.scale = TINY if shrinking else self.pick(_SCALES)
        self.tie = self.pick((0.0, 0.1, 0.25, 0.5))
        self.negative = self.pick((0.0, 0.0, 0.3, 0.3, 0.5, 1.0))
        self.numbers: list[Any] = []
        self.texts: list[str] = []
        self.turn = 0
        """How many lists have been given a shape."""
        self.row = 0, 1
        """Which row of how many is being drawn."""
        self._palettes: dict[str, list[str]] = {}

    def pick(self, items: Sequence[_Item]) -> _Item:
        """Give one of the items. This and `between` are several times faster than Random's own."""
        return items[int(self.random() * len(items))]

    def between(self, low: int, high: int) -> int:
        """Give an integer from `low` to `high`."""
        span = high - low + 1
        return low + (int(self.random() * span) if span < 1 << 40 else self.rng.randrange(span))

    def length(self, low: int, high: Any, usual: int, room: float) -> int:
        """Give a length that is mostly short. One of a large input keeps within `room`, if it may."""
        level = self.recipe.lengths
        if level is None:
            start = max(low, 1 if self.random() < 0.5 else 2)
            length = self.between(start, max((3, 5, max(usual, 6), usual + 4)[self.scale], start + 2))
            length = 0 if self.random() < 0.04 else length
        else:
            length = round(max(1, min(OPEN_LENGTH if high == math.inf else high, room)) ** level)
            if self.recipe.shape == "mixed" and self.random() < 0.6:
                length = self.pick((length - 1, self.between(length // 2, length), round(length ** self.random())))
        return int(max(low, min(length, high)))

    def number(self, kind: Number, low: Any, high: Any) -> Any:
        """Give one number of a small input."""
        floor, chance = math.ceil(min(max(low, 0), high)), self.random()
        if chance < self.tie and self.numbers:
            value = self.pick(self.numbers)
            value = -value if low < 0 and self.random() < 0.15 else value
        elif chance > 0.85 and kind.notable:
            value = self.pick(kind.notable)
        elif chance > 0.77 and high - floor <= kind.reach:
            value = high - self.pick((0, 0, 1))
        else:
            top = (3, 12, 2 * kind.typical + 5, 0)[self.scale]
            top = top or int(min(kind.reach, high - low, 1e300) ** (0.4 + 0.6 * self.random()))
            value = self.between(top // 2 if self.scale == WIDE else 0, top)
            if kind.usual and value > kind.usual and self.random() > kind.usual / min(2 * value, 16 * kind.usual):
                value = self.between(0, kind.usual)
            value = floor + (-value if low < floor and (high == floor or self.random() < self.negative) else value)
        if not (low <= value <= high and abs(value - floor) <= kind.reach):
            start = math.ceil(max(low, floor - 9))
            value = self.between(start, max(start, math.floor(min(high, floor + kind.reach))))
        value = self.fraction(kind, value, low, high, keep=chance < self.tie) if kind.floats else math.ceil(value)
        self.numbers.append(value)
        return value

    def fraction(self, kind: Number, value: Any, low: Any, high: Any, *, keep: bool = False) -> Any:
        """Give the number as an integer or as a float, as its type has them."""
        if not kind.floats or self.random() >= kind.floats or abs(value) > 1e300:
            return math.ceil(value)
        if type(value) is not float and not keep:
            places = kind.places or 2
            part = self.pick(_FRACTIONS) if places < 3 or self.random() < 0.5 else self.random()
            value = round(value + (-part if value < 0 or value >= high else part), places)
        return float(min(max(value, low), high))

    def far(self, low: Any, high: Any, count: int, shape: str | None = None, top: Any = math.inf) -> list[int]:
        """Give integers that go as far into a range as the recipe says, in its shape.

        Where another value sets `high`, that has gone part of the way already. So the level is a share of `top`.
        """
        floor, level = math.ceil(min(max(low, 0), high)), self.recipe.numbers or 0
        if self.recipe.shape == "mixed" and shape is None and self.random() < 0.2:
            level *= self.random()  # Such as small coins and a large amount.
        up = (
            _reach(high - floor, level) if top == math.inf else min(_reach(high - floor, 1), _reach(top - floor, level))
        )
        return self.shaped(floor - _reach(floor - low, level), floor + up, count, shape)

    def shaped(self, low: int, high: int, count: int, shape: str | None = None) -> list[int]:
        """Give integers from a whole range, in the recipe's shape."""
        shape, self.turn = shape or self.recipe.shape, self.turn + (count > 1)
        return SHAPES[shape if shape in SHAPES else self.pick(_NAMES)](self, low, high, count)

    def text(self, kind: Text, alphabet: Sequence[str], length: int) -> list[str]:
        """Give the characters of a string."""
        if self.recipe.lengths is not None:
            letters = alphabet if self.recipe.shape != "mixed" or self.random() < 0.5 else self._palette(kind, length)
            return [letters[at] for at in self.shaped(0, len(letters) - 1, length)]
        return self.rng.choices(self._palette(kind, length), k=max(length, 0))

    def _palette(self, kind: Text, length: int) -> list[str]:
        if kind.alphabet not in self._palettes or self.random() < 0.3:
            groups = (kind.groups[:1] if self.random() < 0.35 else kind.groups) or (kind.alphabet,)
            size = 2 if self.scale == TINY else self.between(2, 3 + min(length, 12))
            self._palettes[kind.alphabet] = [self.pick(self.pick(groups)) for _ in range(size)]
        return self._palettes[kind.alphabet]

    def familiar_text(self, kind: Text) -> str | None:
        """Give now and then a string made of notable pieces, or from an earlier string of this input."""
        chance = self.random() if self.recipe.lengths is None else 0.7
        if chance < self.tie + 0.1 and self.texts:
            text = self.pick(self.texts)
            start = self.between(0, len(text))
            head, tail = text[:start], text[start:]
            return self.pick((text, text[::-1], tail + head, tail[:2], head, tail))
        if chance > 0.85 and kind.notable:
            return "".join(self.pick(kind.notable) for _ in range(self.between(1, 3)))[: 2 * kind.usual + 4]
        return None

    def arranged(self, items: list[Any]) -> list[Any]:
        """Give the items in an order that chance seldom gives."""
        chance = self.random()
        if chance < 0.6 and all(type(item) in (int, float) for item in items):
            return sorted(items, reverse=chance < 0.2)
        return _mirrored(items) if chance < 0.85 else items[:1] * len(items)


def _reach(span: Any, level: float) -> int:
    whole = OPEN_NUMBER if span == math.inf else int(span) if span > 0 else 0
    return whole if level >= 1 else min(whole, max(3, round(min(whole, 1e300) ** level)))


def _mirrored(items: list[Any]) -> list[Any]:
    return items[: (len(items) + 1) // 2] + items[: len(items) // 2][::-1]


def _uniform(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    random, floor, span = sampler.random, math.floor, high - low + 1
    if span < 1 << 40:
        return [low + floor(random() * span) for _ in range(count)]
    return [sampler.between(low, high) for _ in range(count)]


def _spread(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Draw as many short numbers as long ones."""
    bits, floor = max(abs(low), abs(high)).bit_length(), min(max(low, 0), high)
    return [floor + ((value - floor) >> sampler.between(0, bits)) for value in _uniform(sampler, low, high, count)]


def _round(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give perfect powers, round numbers, the edges of machine numbers and the usual moduli, with their neighbours."""
    palette = []
    for value in _spread(sampler, low, high, min(count, 12)):
        size, degree = (
            max(abs(sampler.pick((value, high, sampler.between(low, high)))), 1),
            sampler.pick((2, 2, 3, 4, 5)),
        )
        unit = 10 ** (len(str(size)) - 1) if size < 1e300 else 1
        base = sampler.pick((2, 2, 3, 10))
        near = (
            round(min(size, 1e300) ** (1 / degree)) ** degree,
            base ** int(math.log(size, base)),
            size // unit * unit,
        )
        chosen = sampler.pick((*near, *near, *(mark for mark in _LANDMARKS if mark <= high))) + sampler.pick(
            (0, 0, 1, -1)
        )
        palette.append(min(max(-chosen if value < 0 else chosen, low), high))
    return palette if count <= 12 else sampler.rng.choices(palette, k=count)


def _periodic(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    return (_uniform(sampler, low, high, sampler.between(2, 4)) * count)[:count]


def _run(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Count upwards. Lists in this shape alone start at the least natural number, so that none is missing."""
    latest = max(low, high - count + 1)
    is_natural = count > 1 and sampler.recipe.shape != "mixed"
    start = min(max(low, 0), latest) if is_natural else sampler.pick((low, min(max(low, 1), high), latest))
    return [start + at % (high - start + 1) for at in range(count)]


def _ring(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give a run that is turned by one place, which as a list of successors is one long cycle."""
    values = _run(sampler, low, high, count)
    return values[1:] + values[:1]


def _hard(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    return sampler.rng.choices([number for number in hard_numbers(max(high, 0)) if number >= low] or [high], k=count)


def _mostly(usual: int, sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give one value in half of the places and any in the rest, as in a maze with few walls."""
    return [value if sampler.random() < 0.5 else usual for value in _uniform(sampler, low, high, count)]


def _needle(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give a falling run whose last item is its first again, or above all: a match at the greatest distance."""
    values = [max(low, min(high - 1, low + count) - at) for at in range(count - 1)]
    return [*values, values[0] if values and high - low > count else high]


def _valley(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    values = sorted(_uniform(sampler, low, high, count), reverse=True)
    return values[::2] + values[1::2][::-1]


def _apart(head: int, is_high: bool, sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give one long run with a few other values at its ends, which then have to meet across the whole list."""
    ends = _uniform(sampler, low, high, min(head + _FEW, (count + 1) // 2))
    ends = sorted(ends) if is_high else ends
    at = min(head, len(ends) // 2)
    return ends[:at] + [high if is_high else low] * (count - len(ends)) + ends[at:]


def _middle(is_high: bool, sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give one long run with a few other values just past its middle, where no look at either end finds them."""
    others = _uniform(sampler, low, high, min(_FEW, (count + 1) // 2))
    run = [high if is_high else low] * (count - len(others))
    at = (len(run) * 11 + 19) // 20
    return run[:at] + others + run[at:]


def _halves(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give a low half and a high one, as in brackets that nest. The next list has them the other way round."""
    first, second = (low, high) if sampler.turn % 2 else (high, low)
    return [first] * (count // 2) + [second] * (count - count // 2)


def _corner(sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Put each list at the ends of its range in a way of its own."""
    return SHAPES[sampler.pick(("highest", "highest", "lowest", "extremes", "extremes"))](sampler, low, high, count)


def _crossed(first: int, sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give low and high lists in turn, such as light items of great value."""
    return SHAPES["low" if count > 1 and sampler.turn % 2 == first else "high"](sampler, low, high, count)


def _winding(is_high: bool, sampler: Sampler, low: int, high: int, count: int) -> list[int]:
    """Give a grid as a maze whose one way turns in all directions: diagonal walls, each with a gap at one end."""
    (row, rows), (free, wall) = sampler.row, (high, low) if is_high else (low, high)

    def is_wall(at: int) -> bool:
        place = (row + at) % 6
        return (place == 2 and row > 0 and at < count - 1) or (place == 5 and at > 0 and row < rows - 1)

    return [wall if is_wall(at) else free for at in range(count)]


SHAPES: dict[str, Callable[[Sampler, int, int, int], list[int]]] = {
    "random": _uniform,
    "spread": _spread,
    "round": _round,
    "high": lambda sampler, low, high, count: _uniform(sampler, max(low, high - 9), high, count),
    "low": lambda sampler, low, high, count: _uniform(sampler, low, min(high, low + 2), count),
    "highest": lambda sampler, low, high, count: [high] * count,
    "lowest": lambda sampler, low, high, count: [low] * count,
    "extremes": lambda sampler, low, high, count: sampler.rng.choices((low, high), k=count),
    "equal": lambda sampler, low, high, count: [sampler.between(low, high)] * count,
    "few": lambda sampler, low, high, count: sampler.rng.choices(_uniform(sampler, low, high, 3), k=count),
    "rising": lambda sampler, low, high, count: sorted(_uniform(sampler, low, high, count)),
    "falling": lambda sampler, low, high, count: sorted(_uniform(sampler, low, high, count), reverse=True),
    "mirrored": lambda sampler, low, high, count: _mirrored(_uniform(sampler, low, high, count)),
    "periodic": _periodic,
    "run": _run,
    "hard": _hard,
    "sparse": lambda sampler, low, high, count: _mostly(min(max(low, 0), high), sampler, low, high, count),
    "dense": lambda sampler, low, high, count: _mostly(high, sampler, low, high, count),
    "needle": _needle,
    "valley": _valley,
    "corner": _corner,
    "ring": _ring,
    "halves": _halves,
    "middle": partial(_middle, False),
    "middle, high": partial(_middle, True),
    "late": partial(_apart, 0, False),
    "apart": partial(_apart, _FEW, False),
    "apart, high": partial(_apart, _FEW, True),
    "crossed": partial(_crossed, 1),
    "crossed, high": partial(_crossed, 0),
    "winding": partial(_winding, False),
    "winding, high": partial(_winding, True),
}
"""How the numbers or characters of a list lie. `repairs.py` says what each means for a graph."""
_NAMES = (
    *(name for name in SHAPES if not name.startswith(("crossed", "winding"))),
    "random",
    "random",
    "spread",
    "spread",
    "round",
    "round",
)
