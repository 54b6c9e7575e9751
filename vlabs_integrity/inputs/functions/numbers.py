"""Slots for integers and floats."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vlabs_integrity.inputs.functions.draw import LARGE, SMALL, TINY, USUAL, Draw
from vlabs_integrity.inputs.functions.slot import Slot
from vlabs_integrity.model.spelling import spell

_FRACTIONS = (0.0, 0.0, 0.5, 0.5, 0.25, 0.75, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 0.01, 0.99, 0.37)


@dataclass(slots=True)
class Numbers(Slot):
    """Numbers from `low` to `high`."""

    seen: Sequence[Any]
    low: Any = -math.inf
    high: Any = math.inf
    reach: int = 20
    """How large the numbers that are made get. Larger ones are valid too, but slow for a naive solution."""
    special: Sequence[Any] = ()
    """The reference's constants with their neighbours, and other numbers that programs get wrong."""
    floats: float = 0.0
    """The share of floats."""
    comfort: float = math.inf
    """Beyond this, numbers are made ever more rarely, so that a slow solution has few of them to get through."""

    def sample(self, draw: Draw) -> Any:
        if draw.scale == LARGE and self.high > self.reach and self.floats < 1:
            return int(min(max(10 ** (2 + 5 * draw.random()), self.low), self.high))
        chance = draw.random()
        if chance < draw.tie and draw.numbers:
            value = draw.pick(draw.numbers)
            value = -value if self.low < 0 and draw.random() < 0.15 else value
        elif chance > 0.85 and self.special:
            value = draw.pick(self.special)
        else:
            value = self._fresh(draw)
            if self._is_too_much(value, draw):
                value = draw.between(0, int(self.comfort))
        if not (self.low <= value <= self.high and abs(value) <= self.reach):
            value = self._inside(draw)
        if self.floats and draw.random() < self.floats:
            value = float(value) if type(value) is float or chance < draw.tie else self._with_fraction(value, draw)
        elif type(value) is not int:
            value = math.ceil(value)
        draw.numbers.append(value)
        return value

    def _fresh(self, draw: Draw) -> int:
        scale, floor = draw.scale, int(max(self.low, 0))
        if scale == TINY:
            value = floor + draw.between(0, 3)
        elif scale == SMALL:
            value = floor + draw.between(0, 12)
        elif scale == USUAL:
            value = draw.between(floor, floor + 2 * min(abs(int(draw.pick(self.seen))), self.reach) + 5)
        else:
            top = int(min(self.reach, 1e300) ** (0.4 + 0.6 * draw.random()))
            value = draw.between(top // 2, top)
        return -value if self.low < 0 and draw.random() < draw.negative else value

    def _is_too_much(self, value: float, draw: Draw) -> bool:
        return abs(value) > self.comfort and draw.random() > 0.5 * self.comfort / min(abs(value), 8 * self.comfort)

    def _inside(self, draw: Draw) -> int:
        low = math.ceil(max(self.low, min(self.high, 0) - 9))
        return draw.between(low, max(low, math.floor(min(self.high, max(self.reach, low + 20)))))

    def _with_fraction(self, whole: int, draw: Draw) -> float:
        value = round(whole + draw.pick(_FRACTIONS) * (-1 if whole < 0 or whole >= self.high else 1), 2)
        return value if self.low <= value <= self.high else float(whole)

    def vary(self, value: Any, draw: Draw) -> Any:
        if not self.fits(value) or not math.isfinite(min(abs(value), 1e300)) or draw.random() < 0.3:
            return self.sample(draw)
        step = draw.pick((1, -1, 1, -1, 2, -2) if type(value) is int else (1, -1, 0.5, -0.5, 0.1, -0.1, 0.01))
        if draw.random() < 0.3:
            near = draw.pick((value * 2, value * 3, value // 2, -value, value * 10, value * value, value // 10))
        else:
            near = round(value + step, 4)
        is_fit = self.low <= near <= self.high and abs(near) <= self.reach and not self._is_too_much(near, draw)
        return near if is_fit else self.sample(draw)

    def edges(self) -> list[Any]:
        bounds = [bound for bound in (self.low, self.low + 1, self.high, self.high - 1) if abs(bound) <= self.reach]
        values = [
            value for value in (*bounds[:1], 0, 1, -1, 2, *bounds, *self.special[:12]) if self.low <= value <= self.high
        ]
        return list(dict.fromkeys(float(v) if self.floats == 1 else v for v in values if self.floats or type(v) is int))

    def smaller(self, value: Any) -> Iterator[Any]:
        if self.fits(value) and abs(value) < 1e300:
            kind, sign = type(value), -1 if value < 0 else 1
            anchor = math.ceil(min(max(self.low, 0), self.high))
            for near in (anchor, anchor + 1, sign, abs(value), sign * (abs(value) // 10), sign * (abs(value) // 2)):
                yield kind(near)
            yield from (kind(round(value)), round(value, 1), round(value - sign, 4), round(value - 2 * sign, 4))

    def fits(self, value: Any) -> bool:
        return type(value) in (int, float)

    def words(self) -> str:
        kind = "a float" if self.floats == 1 else "a number" if self.floats else "an integer"
        if self.low > -math.inf and self.high < math.inf:
            return f"{kind} from {spell(self.low)} to {spell(self.high)}"
        if self.low > -math.inf:
            return f"{kind} of at least {spell(self.low)}"
        return f"{kind} of at most {spell(self.high)}" if self.high < math.inf else kind

    def conditions(self, name: str, depth: int) -> list[str]:
        conditions = [f"type({name}) in (int, float)" if self.floats else f"type({name}) is int"]
        low = f"{spell(self.low)} <= " if self.low > -math.inf else ""
        high = f" <= {spell(self.high)}" if self.high < math.inf else ""
        return conditions + [f"{low}{name}{high}"] * bool(low or high)


@dataclass(slots=True)
class Complexes(Slot):
    """Complex numbers, purely imaginary if all that were seen are."""

    part: Numbers
    imaginary: bool

    def sample(self, draw: Draw) -> complex:
        return complex(0 if self.imaginary else self.part.sample(draw), self.part.sample(draw))

    def fits(self, value: Any) -> bool:
        return type(value) is complex

    def words(self) -> str:
        return "an imaginary number" if self.imaginary else "a complex number"

    def conditions(self, name: str, depth: int) -> list[str]:
        return [f"type({name}) is complex", *[f"{name}.real == 0"] * self.imaginary]
