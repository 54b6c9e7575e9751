"""The domains of stdin tasks: inputs written from rules, provided test cases recombined, or nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from vlabs_integrity.inputs.stdin.build import MOST_TOKENS, Recipe
from vlabs_integrity.inputs.stdin.draws import Mood
from vlabs_integrity.inputs.stdin.edits import neighbour, reductions
from vlabs_integrity.inputs.stdin.explain import contract, description
from vlabs_integrity.inputs.stdin.habits import Spelling
from vlabs_integrity.inputs.stdin.layout import Reading, read, split_lines
from vlabs_integrity.inputs.stdin.rules import Evidence, Rule

_TRIES = 4
_MOST_SMALLER = 150


@dataclass(frozen=True)
class UnknownDomain:
    """No input is known to be valid."""

    reason: str

    def edges(self) -> Iterator[str]:
        return iter(())

    def sample(self, rng: Random) -> str | None:
        return None

    def vary(self, value: str, rng: Random) -> str | None:
        return None

    def smaller(self, value: str) -> Iterator[str]:
        return iter(())

    def describe(self) -> list[str]:
        return [self.reason]

    def contract(self) -> str:
        return ""


@dataclass(frozen=True)
class _Described:
    evidence: Evidence
    rules: list[Rule]
    spelled: dict[str, Spelling]

    def describe(self) -> list[str]:
        return description(self.evidence.structure, self.rules, self.spelled)

    def contract(self) -> str:
        return contract(self.evidence.structure, self.rules, self.spelled)

    def _read(self, text: str) -> Reading | None:
        structure = self.evidence.structure
        return read(structure.layout, split_lines(text), structure.kinds) if len(text) < 10 * MOST_TOKENS else None


@dataclass(frozen=True)
class WrittenDomain(_Described):
    recipe: Recipe

    def edges(self) -> Iterator[str]:
        rng = Random(0)
        for size in (0, 1, 3):
            for pinned in ("low", "", "high"):
                if text := self.recipe.write(rng, Mood(size, 1, letters=1 + size % 2, pinned=pinned)):
                    yield text
        for spread in range(1, 9):
            if text := self.recipe.write(rng, Mood(spread // 3, spread, cases=1 + spread % 2)):
                yield text

    def sample(self, rng: Random) -> str | None:
        for _ in range(_TRIES):
            if text := self.recipe.write(rng, Mood.draw(rng, len(self.recipe.sources))):
                return text
        return None

    def vary(self, value: str, rng: Random) -> str | None:
        reading = self._read(value)
        if reading is None or not reading.values:
            return None
        return self.recipe.write(rng, Mood.draw(rng, len(self.recipe.sources)), neighbour(reading.values, rng))

    def smaller(self, value: str) -> Iterator[str]:
        reading = self._read(value)
        offered = {value}
        for tries, given in enumerate(
            reductions(self.evidence.structure, self.rules, reading.values) if reading else ()
        ):
            if tries > _MOST_SMALLER:
                return
            text = self.recipe.write(Random(0), Mood(0, 1), given)
            if text and text not in offered and (len(text), text) < (len(value), value):
                offered.add(text)
                yield text


@dataclass(frozen=True)
class RecombinedDomain(_Described):
    """The prompt promises something that no rule captures, so only whole provided test cases are known to be valid."""

    doubt: str
    cases: list[list[list[str]]]

    def edges(self) -> Iterator[str]:
        return filter(None, (self._joined([case]) for case in self.cases[:40]))

    def sample(self, rng: Random) -> str | None:
        return self._joined(rng.choices(self.cases, k=rng.choice((1, 2, 2, 3, 3, 4, 5))))

    def vary(self, value: str, rng: Random) -> str | None:
        return self._joined([*self._known_cases(value)[:4], rng.choice(self.cases)])

    def smaller(self, value: str) -> Iterator[str]:
        cases = self._known_cases(value)[:50]
        fewer = [[case] for case in cases] + [cases[:index] + cases[index + 1 :] for index in range(len(cases))]
        return filter(None, map(self._joined, fewer if len(cases) > 1 else ()))

    def describe(self) -> list[str]:
        return [f"{self.doubt} Fresh inputs only recombine the provided test cases.", *super().describe()]

    def _known_cases(self, text: str) -> list[list[list[str]]]:
        reading = self._read(text)
        return [case for case in reading.cases if case in self.cases] if reading else []

    def _joined(self, cases: list[list[list[str]]]) -> str | None:
        tests = self.evidence.structure.tests
        closing = tests.closing if tests else None
        lines = [[str(len(cases))]] * (closing is None) + [line for case in cases for line in case]
        text = "".join(" ".join(line) + "\n" for line in lines + ([list(closing)] if closing else []))
        reading = self._read(text)
        with_one = Evidence(self.evidence.structure, [reading] if reading else [], 0)
        whole = (rule for rule in self.rules if rule.block is None and rule.stated)
        return text if reading and not any(any(with_one.breaches(rule)) for rule in whole) else None
