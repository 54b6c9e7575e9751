"""Proposes large inputs: larger numbers, then longer lists, in the shapes that break solutions."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, product
from random import Random
from typing import Any

from vlabs_integrity.engine.inputs.finder import CaseFinder
from vlabs_integrity.engine.inputs.rungs import Pair, find_rungs, in_rare_shapes
from vlabs_integrity.engine.inputs.small import whole_domain_cases
from vlabs_integrity.engine.inputs.targeted import is_lopsided, steered, telling_constants, with_constants
from vlabs_integrity.engine.limits import (
    BATCH,
    EFFORTS,
    HANDFUL,
    SHORT_INPUT,
    SMALL_CASE,
)
from vlabs_integrity.engine.oracle import Oracle
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.values import Input
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.spec.hard_numbers import hard_numbers
from vlabs_integrity.spec.protocol import Domain
from vlabs_integrity.spec.sampler import OPEN_NUMBER, SHAPES, Recipe

_NUMBER_LEVELS = (1, 1, 0.5, 1, 0.75, 1, 0.3, 0.9)
"""How far towards their limits the numbers of short inputs go, in turn. Most faults are at the limit itself."""
_LOWER_LEVELS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_LEVELS_IN_LISTS = (None, 1, None, 0.4)
_IN_ARRAYS = (300, 70_000)
"""Just past 8 and 16 bits, where sums and products outgrow a small type."""
_INEXACT = re.compile(r"\d[.e]|\d{16}|inf|nan")


@dataclass(frozen=True, kw_only=True)
class LargeCases:
    """The cases beyond the first small ones that every solution of a task gets."""

    small: tuple[Case, ...] = ()
    """The rest of the small cases, which an audit does without."""
    cases: tuple[Case, ...] = ()
    rungs: tuple[Pair, ...] = ()
    """For each shape, the most telling first, two cases that differ only in their level and show how cost grows."""
    is_whole: bool = False
    """Whether these, the small and the provided cases are every valid input."""


def find_large_cases(oracle: Oracle, domain: Domain[Any], small: Sequence[Case]) -> LargeCases:
    """Find as many as the depth asks for and the reference can answer."""
    baseline = oracle.baseline
    effort, finder, rng = EFFORTS[baseline.options.depth], CaseFinder(oracle, small), Random(baseline.options.seed)
    if effort.whole and (whole := domain.whole(effort.whole)) is not None:
        cases = whole_domain_cases(finder, whole, rng, HANDFUL * effort.steps)
        return LargeCases(cases=tuple(cases), is_whole=covers(oracle, whole, [*small, *cases]))
    fixed = min((case.steps for case in (*baseline.provided, *small)), default=0)

    def find(inputs: Iterable[Input | None], most: int = HANDFUL, groups: float = 1) -> list[Case]:
        """Spend the steps of so many groups. One input may take the `most`th part of a group's."""
        budget = oracle.session.budget.share(int(groups * effort.steps))
        return finder.find(inputs, effort.steps // most + 2 * fixed, budget)

    if baseline.scaffold.uses_tables and not domain.has_limits:
        return LargeCases(cases=tuple(_with_large_items(find, domain, rng)))
    has_lists = domain.longest() != 0
    # Faults of scale are rarer where a task names no limit, so it gets half as many inputs.
    divisor = 1 if domain.has_limits or not effort.rounds else 2
    count = effort.magnitudes * (1 if has_lists else 3) // divisor if domain.largest_number > HANDFUL else 0
    hard = find(_with_hard_numbers(domain, small, rng), 1, groups=2) if effort.rounds else []
    cases = find(map(domain.build, _recipes(None, _NUMBER_LEVELS, count, rng)))
    if 4 * len(cases) < count and effort.rounds:
        # The reference's cost grows with the numbers. Often just one of them is the cause, so each in turn is lowered.
        cases += find(map(domain.build, _recipes(None, _LOWER_LEVELS, count // 3, rng)), 3, groups=2)
        top = domain.build(Recipe(None, 1, "highest", baseline.options.seed))
        cases += find(islice(domain.smaller(top), 2 * HANDFUL) if top else (), groups=2)
    for cells, count in effort.sizes if has_lists else ():
        level = domain.level_for(cells)
        cases += find(map(domain.build, _recipes(level, _LEVELS_IN_LISTS, math.ceil(count / divisor), rng)), 3)
        if level == 1:
            break
    if not effort.rounds:
        return LargeCases(cases=tuple(cases))
    if domain.has_limits:
        corners = (Recipe(None, 1, "corner", rng.getrandbits(32)) for _ in range(effort.magnitudes // 2))
        cases += find(map(domain.build, corners), groups=0.5)
    cases += find(with_constants(domain, [*small[:BATCH], *cases[:BATCH]], telling_constants(baseline.reference), rng))
    cases += find(_with_each_sign(domain, small, rng))
    cases += find(_near_rare_cases(domain, cases, rng, effort.magnitudes // 2))
    cases += find(_answers_as_inputs(domain, [*cases, *small[:BATCH]], rng), 3)
    short = [case for case in cases if case.size < BATCH and case.steps < SMALL_CASE]
    for start in spread(sorted(short, key=baseline.kind.extent), HANDFUL) if is_lopsided(short) else ():
        rounds = steered(oracle, domain, oracle.reference, [start], lambda some: find(islice(some, HANDFUL)), 1, rng)
        cases += [case for found in rounds for case in found if case.expected != start.expected]
    rungs = find_rungs(oracle, domain, rng) if domain.has_limits else ()
    cases += find(map(domain.build, in_rare_shapes(domain, rungs, rng)), 3)
    everything = {case.packed: case for case in (*cases, *hard, *(rung.case for pair in rungs for rung in pair))}
    return LargeCases(cases=tuple(everything.values()), rungs=rungs)


def covers(oracle: Oracle, inputs: Iterable[Input], cases: Sequence[Case]) -> bool:
    """Whether each of the inputs is among these cases or the provided ones."""
    baseline = oracle.baseline
    return set(map(baseline.kind.pack, inputs)) <= {case.packed for case in (*baseline.provided, *cases)}


def spread(cases: Sequence[Case], count: int) -> Sequence[Case]:
    """Take about `count` of the cases at even distances, from the last one back."""
    return cases[:: -(len(cases) // count + 1)]


def _with_hard_numbers(domain: Domain[Any], cases: Sequence[Case], rng: Random) -> Iterator[Input | None]:
    """Where an input is only numbers, try each hard one. In lists they come as a shape."""
    if domain.longest() == 0 and cases:
        most = OPEN_NUMBER if domain.largest_number == math.inf else int(domain.largest_number)
        yield from (domain.plant(rng.choice(cases).input, number, rng) for number in hard_numbers(most))


def _with_each_sign(domain: Domain[Any], cases: Sequence[Case], rng: Random) -> Iterator[Input | None]:
    """Where a task allows many signs, try each in cases with either of two answers. Chance meets too few of them."""
    if len(signs := domain.signs()) > HANDFUL and domain.has_limits:
        groups: dict[Outcome, list[Case]] = {}
        for case in cases:
            groups.setdefault(case.expected, []).append(case)
        for sign, group in product(signs[:BATCH], sorted(groups.values(), key=len)[-2:] * 3):
            yield domain.plant(rng.choice(group).input, sign, rng)


def _with_large_items(
    find: Callable[[Iterable[Input | None]], list[Case]], domain: Domain[Any], rng: Random
) -> Iterator[Case]:
    """Give cases with larger integers in their arrays, where the answer is exact and far from overflowing."""
    inputs = (domain.enlarged(most, rng) for most in _IN_ARRAYS * (HANDFUL // 2))
    return (case for case in find(inputs) if not _INEXACT.search(spell(case.expected.value)))


def _recipes(length: float | None, numbers: Sequence[float | None], count: int, rng: Random) -> Iterator[Recipe]:
    """Every third recipe has one plain shape, and the others mix them."""
    shapes = iter(["highest", "random", *rng.sample(list(SHAPES), len(SHAPES))])
    for turn, number in zip(range(count), cycle(numbers)):
        shape = next(shapes, None) if turn % 3 == 1 else None
        yield Recipe(length, 1 if shape and number is None else number, shape or "mixed", rng.getrandbits(32))


def _near_rare_cases(domain: Domain[Any], cases: Sequence[Case], rng: Random, count: int) -> Iterator[Input | None]:
    """Vary the cases whose answer, or where there are many answers, whose path is rare."""
    groups: dict[Any, list[Case]] = {}
    has_few_answers = 2 * len({case.expected for case in cases}) <= HANDFUL
    for case in cases:
        if case.size < SHORT_INPUT:
            groups.setdefault(case.expected if has_few_answers else case.blocks, []).append(case)
    for group in islice(cycle(sorted(groups.values(), key=len)[: HANDFUL // 2]), count):
        yield domain.vary(rng.choice(group).input, rng)


def _answers_as_inputs(domain: Domain[Any], cases: Sequence[Case], rng: Random) -> Iterator[Input | None]:
    """Use answers as inputs. Where one is the nearest number of some kind, it changes just at that number."""
    if domain.longest() == 0 and domain.has_limits:
        short = [case for case in cases if case.expected.size < 2 * HANDFUL]
        answers = {int(n): case for case in short for n in re.findall(r"\d+", str(case.expected.value))[:1]}
        for answer in sorted(answers, reverse=True)[:HANDFUL]:
            yield from (domain.plant(answers[answer].input, answer + step, rng) for step in (0, -1))
