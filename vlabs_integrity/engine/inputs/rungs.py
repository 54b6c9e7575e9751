"""Builds a short and a longer case in each shape. They show how a cost grows, and which shapes tell most."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice, repeat
from random import Random
from typing import Any, NamedTuple

from vlabs_integrity.engine.inputs.finder import CaseFinder
from vlabs_integrity.engine.limits import EFFORTS, GROWTH_LEVELS, GROWTH_SIZES, HANDFUL, LONG_LIST
from vlabs_integrity.engine.oracle import Oracle, batch_of
from vlabs_integrity.model.values import Input
from vlabs_integrity.programs.source import parsed
from vlabs_integrity.sandbox.inside.scans import has_scans_in_loops
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.spec.protocol import Domain
from vlabs_integrity.spec.sampler import SHAPES, Recipe

_SHAPES_OF_NUMBERS = ("random", "highest", "run")
_HIGHEST_LEVELS = (0.45, 0.7)
"""Where the limits are themselves small, the rungs still stay well below them."""


class Rung(NamedTuple):
    """A case of one shape, so far towards the limits."""

    shape: str
    level: float
    case: Case
    steps: int
    """The reference's, with its passes over lists."""


Pair = tuple[Rung, Rung]


def rung_recipe(domain: Domain[Any], shape: str, level: float, seed: int) -> Recipe:
    """Give the recipe that takes everything with a stated limit the same share of the way there."""
    return Recipe(level, level if domain.largest_number < math.inf else None, shape, seed)


def level_of_length(length: float, limit: int) -> float:
    """Give the level at which the longest list is just longer than this."""
    return min(1, math.log(length + 3, limit + 1)) if limit else 1


def scans_in_loops(source: str) -> bool:
    """Whether a loop of the program may pass over a list inside C."""
    return (tree := parsed(source)) is not None and has_scans_in_loops(tree)


def find_rungs(oracle: Oracle, domain: Domain[Any], rng: Random) -> tuple[Pair, ...]:
    """Build a pair in each shape, the most telling first, for as long as the reference can afford that."""
    builder, has_lists = _Builder(oracle, domain, rng), domain.longest() != 0
    low, high = map(min, map(domain.level_for, GROWTH_SIZES), _HIGHEST_LEVELS) if has_lists else GROWTH_LEVELS
    lower = builder.at(low, SHAPES if has_lists else _SHAPES_OF_NUMBERS)
    order = builder.ranked(lower, lower if has_lists else ())
    higher = builder.at(high, dict.fromkeys(filter(lower.__contains__, ["random", *order])))
    order = builder.ranked(higher, list(builder.decided_late))
    shapes = [shape for shape in order if lower[shape].packed != higher[shape].packed]
    return tuple(zip(builder.rungs(low, shapes, lower), builder.rungs(high, shapes, higher), strict=True))


def in_rare_shapes(domain: Domain[Any], pairs: Sequence[Pair], rng: Random) -> Iterator[Recipe]:
    """Where most shapes give one answer, such as "no path", draw more of those that give others."""
    answers = Counter(rung.case.expected for pair in pairs for rung in pair)
    if domain.longest() and 3 * max(answers.values(), default=0) > answers.total():
        rare = [high for low, high in pairs if answers[low.case.expected] + answers[high.case.expected] < len(pairs)]
        rare.sort(key=lambda rung: answers[rung.case.expected])
        for rung in islice(cycle(rare[: HANDFUL // 2]), 2 * HANDFUL):
            level = rung.level * rng.uniform(0.6, 1)
            yield Recipe(level, rng.choice((level, 1)), rung.shape, rng.getrandbits(32))


class _Builder:
    def __init__(self, oracle: Oracle, domain: Domain[Any], rng: Random) -> None:
        self._oracle, self._domain, self._rng, self._options = oracle, domain, rng, oracle.baseline.options
        self._scans = scans_in_loops(oracle.baseline.reference)
        self.decided_late = Counter[str]()
        """For each shape, how often the second half of an input has changed the answer."""

    def at(self, level: float, shapes: Iterable[str]) -> dict[str, Case]:
        """Give each shape's case, unless an earlier shape has the same."""
        domain, seed = self._domain, self._options.seed
        found = self._observed({shape: domain.build(rung_recipe(domain, shape, level, seed)) for shape in shapes}, 2)
        firsts = {case.packed: shape for shape, case in reversed(found.items())}
        return {shape: case for shape, case in found.items() if firsts[case.packed] == shape}

    def ranked(self, cases: dict[str, Case], halved: Iterable[str]) -> list[str]:
        """A shape tells most if its end decides the answer, that is large, and the reference goes far for it."""
        domain, inputs = self._domain, {shape: cases[shape].input for shape in halved if shape in cases}
        cut = {shape: domain.stretch(item, domain.size(item) // 2, self._rng) for shape, item in inputs.items()}
        halves = self._observed(cut, 1)
        self.decided_late.update(shape for shape, half in halves.items() if half.expected != cases[shape].expected)

        def telling(shape: str) -> tuple[int, int, int]:
            largest = max(map(int, re.findall(r"\d{1,40}", cases[shape].expected.stored[:LONG_LIST])), default=0)
            return self.decided_late[shape], (largest**2).bit_length(), cases[shape].steps.bit_length()

        return sorted(cases, key=telling, reverse=True)

    def rungs(self, level: float, shapes: Sequence[str], found: dict[str, Case]) -> Iterator[Rung]:
        """Give these shapes' cases with what they cost the reference."""
        cases = [found[shape] for shape in shapes]
        runs = self._oracle.scanning_reference.run(batch_of(cases, self._options.max_steps)) if self._scans else cases
        return map(Rung, shapes, repeat(level), cases, [run.steps for run in runs])

    def _observed(self, inputs: dict[str, Input | None], groups: int) -> dict[str, Case]:
        oracle, steps = self._oracle, EFFORTS[self._options.depth].steps
        packed = {shape: oracle.baseline.kind.pack(item) for shape, item in inputs.items() if item is not None}
        cases = CaseFinder(oracle).find(inputs.values(), steps, oracle.session.budget.share(groups * steps))
        found = {case.packed: case for case in cases}
        return {shape: found[key] for shape, key in packed.items() if key in found}
