"""Draws the value of one field: mostly small, so that ties and boundaries are common."""

import math
import re
from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from vlabs_integrity.inputs.stdin.habits import Spelling
from vlabs_integrity.inputs.stdin.layout import Kind, Scope, evaluate
from vlabs_integrity.inputs.stdin.rules import Rule

LONGEST_WORD = 2000
_UNBOUNDED = 10**300


class Mood(NamedTuple):
    """What the fields of one input have in common."""

    size: int
    """How far above its least a count or length may be."""
    spread: int
    """How far from its simplest a number may be."""
    letters: int = 2
    cases: int = 1
    wild: float = 0.0
    """The chance that a number is at a limit, near a constant of the reference, or of any magnitude."""
    pinned: str = ""
    """`low` or `high`, to put every number at that limit."""

    @classmethod
    def draw(cls, rng: Random, fields: int) -> "Mood":
        # With one or two fields, the small inputs soon run out.
        stretch = rng.choice((1, 4, 16)) if fields == 1 else rng.choice((1, 1, 3)) if fields == 2 else 1
        return cls(
            size=rng.choice((1, 2, 3, 3, 4, 4, 5, 5, 6, 7, 8, 11)),
            spread=rng.choice((1, 2, 3, 3, 4, 6, 9, 12, 20, 40, 100)) * stretch,
            letters=rng.choice((1, 2, 2, 2, 3, 3, 4, 6, 99)),
            cases=rng.choice((1, 1, 1, 1, 2, 2, 3)),
            wild=rng.choice((0.0, 0.0, 0.0, 0.0, 0.1, 0.3, 0.9)),
        )

    def loosened(self, attempt: int) -> "Mood":
        return Mood(self.size + attempt, self.spread + 2 * attempt + 1, self.letters + 1, self.cases, self.wild)


class Source:
    """One field, with the rules that can be checked as soon as it has a value.

    Limits are whole numbers: the value of an integer, the length of a word, or a real number in its last place.
    """

    def __init__(
        self, name: str, kind: Kind, spelling: Spelling, is_size: bool, seen: list[Any], constants: Sequence[int]
    ) -> None:
        self.name, self.kind, self.spelling, self.is_size = name, kind, spelling, is_size
        self.term = f"len({name})" if kind is Kind.WORD else name
        self.unit: int = 10**spelling.places
        self.low, self.high = (1, LONGEST_WORD) if kind is Kind.WORD else (-_UNBOUNDED, _UNBOUNDED)
        self.lows: list[tuple[str, bool]] = []
        self.highs: list[tuple[str, bool]] = []
        self.checks = ""
        self.equation = ""
        self.is_known = bool(seen)
        self.hints = [*constants, *sorted(set(seen[:50]))] if kind is Kind.INTEGER else []
        common = "".join(seen[:20]) if kind is Kind.WORD else ""
        self.letters = sorted(spelling.alphabet, key=lambda letter: letter not in common)

    def obey(self, rule: Rule) -> None:
        is_left = rule.left == self.term and not self._is_in(rule.right)
        is_right = rule.right == self.term and not self._is_in(rule.left)
        is_limit = (is_left or is_right) and rule.operator in ("<", "<=", "==") and not self._is_in(rule.guard)
        if not is_limit or self.spelling.choices:
            self.checks += f"{' and ' * bool(self.checks)}({rule.formula})"
            if rule.operator == "==" and not rule.guard and self.kind is not Kind.WORD:
                self.equation = f"{rule.left} - ({rule.right})"
            return
        other, strict = rule.right if is_left else rule.left, rule.operator == "<"
        is_constant = not rule.guard and not re.search(r"[vi]\d", other)
        guarded = f"({other}) if {rule.guard} else {{}}" if rule.guard else other
        if is_right or rule.operator == "==":
            if is_constant:
                self.low = max(self.low, self._above(evaluate(other, {}), strict))
            else:
                self.lows.append((guarded.format("-1e290"), strict))
        if is_left or rule.operator == "==":
            if is_constant:
                self.high = min(self.high, -self._above(-evaluate(other, {}), strict))
            else:
                self.highs.append((guarded.format("1e290"), strict))

    def _is_in(self, formula: str) -> bool:
        return bool(re.search(rf"\b{self.name}\b", formula))

    def _above(self, limit: float, strict: bool) -> int:
        if isinstance(limit, int):
            return limit * self.unit + strict
        scaled = round(limit * self.unit, 6)
        return math.floor(scaled) + 1 if strict else math.ceil(scaled)

    def limits(self, scope: Scope) -> tuple[int, int]:
        low, high = self.low, self.high
        for formula, strict in self.lows:
            low = max(low, self._above(evaluate(formula, scope), strict))
        for formula, strict in self.highs:
            high = min(high, -self._above(-evaluate(formula, scope), strict))
        return (low, high) if self.is_known else (1, 0)

    def draw(self, low: int, high: int, scope: Scope, mood: Mood, rng: Random) -> Any:
        if self.spelling.choices:
            return rng.choice(self.spelling.choices)
        if self.kind is Kind.WORD:
            return self._word(low + int(rng.random() * (min(high - low, mood.size + mood.size // 2) + 1)), mood, rng)
        if self.equation and (solved := self._solved(scope)) is not None and low <= solved <= high:
            number = solved
        elif self.is_size:
            number = low + int(rng.random() ** 0.6 * (min(high - low, mood.size + min(low, mood.size) // 2) + 1))
        elif mood.pinned:
            number = low if mood.pinned == "low" else high
        elif self.kind is Kind.REAL:
            step = 10 ** rng.randint(max(0, self.spelling.places - 2), max(0, self.spelling.places - 1))
            number = min(high, max(low, self._number(low // step, high // step, mood.loosened(4), rng) * step))
        else:
            number = self._number(low, high, mood, rng)
        return number / self.unit if self.kind is Kind.REAL else number

    def _number(self, low: int, high: int, mood: Mood, rng: Random) -> int:
        simplest = low if low > 0 else high if high < 0 else 0
        spread = mood.spread
        if self.highs and high - low <= 30:
            spread = 30
        elif mood.wild and rng.random() < mood.wild:
            way = rng.random()
            if way < 0.15:
                return rng.choice((low, high, high, max(low, high - 1)))
            if way < 0.5 and self.hints:
                hint = rng.choice(self.hints) * rng.choice((1, 1, 1, 2, 3, 5)) + rng.choice((0, 0, 0, 1, -1))
                if low <= hint <= high:
                    return hint
            spread = 2 << int(rng.random() ** 2 * (high - low).bit_length())
        low, high = max(low, simplest - spread), min(high, simplest + spread)
        return low + int(rng.random() * (high - low + 1)) if spread < 2**30 else rng.randint(low, high)

    def _solved(self, scope: Scope) -> int | None:
        """The value that meets the equation, if that is linear in this field."""
        at_zero, at_one = (evaluate(self.equation, scope | {self.name: value}) for value in (0, 1))
        return round(at_zero * self.unit / (at_zero - at_one)) if at_zero != at_one else None

    def _word(self, length: int, mood: Mood, rng: Random) -> str:
        letters = self.letters
        if len(letters) > 4:
            letters = rng.sample(letters, 3) if mood.wild > 0.2 else letters[: mood.letters]
        elif mood.pinned:
            letters = letters[:1] if mood.pinned == "low" else letters[-1:]
        elif mood.spread % 3 == 0:
            letters = letters + [letters[mood.size % len(letters)]] * 3
        return "".join(rng.choices(letters, k=length))

    def fitted(self, value: Any, low: int, high: int, rng: Random) -> Any:
        """The nearest value within the limits, or None."""
        if self.spelling.choices:
            return value if value in self.spelling.choices else None
        if self.kind is Kind.WORD:
            kept = "".join(letter for letter in value[:high] if letter in self.spelling.alphabet)
            return kept + "".join(rng.choices(self.letters[:2], k=max(0, low - len(kept))))
        number = min(high, max(low, round(value * self.unit)))
        return number / self.unit if self.kind is Kind.REAL else number

    def spell(self, value: Any) -> str:
        return (
            f"{value:.{self.spelling.places}f}" if self.kind is Kind.REAL and not self.spelling.choices else str(value)
        )
