"""Reads from a solution's attempts how its cost grows. Nothing here runs a program."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import correlation, linear_regression
from typing import Any, NamedTuple

from vlabs_integrity.engine.check.attempt import ANSWERED, Attempt, Seen, Stage
from vlabs_integrity.engine.limits import (
    COSTLY,
    GROWTH_SLACK,
    HANDFUL,
    LEAST_FIT,
    LEAST_RECORDS,
    LEAST_RUNS,
    NOISE,
    OUT_OF_REACH,
    SLOW_IN_C,
    SLOWER,
    TOO_MANY,
)
from vlabs_integrity.kinds.protocol import Kind
from vlabs_integrity.sandbox.program import Packed, RunResult
from vlabs_integrity.sandbox.reference import Case

_Point = tuple[float, float]


class _Envelope(NamedTuple):
    """For one measure of the input: its answered values in order, and those at which the cost set a record."""

    values: list[float]
    records: list[_Point]


class Measures:
    """Gives the quantities that a cost may grow with: the size, the reference's cost, each number and each length."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self._known: dict[Packed, list[tuple[object, float]]] = {}

    def of(self, case: Case) -> list[tuple[object, float]]:
        """Give each with its name."""
        if case.packed not in self._known:
            self._known[case.packed] = list(self._of_the_parts(case))
        return [("size", case.size), ("reference", case.steps + 1), *self._known[case.packed]]

    def _of_the_parts(self, case: Case) -> Iterator[tuple[object, float]]:
        parts = self.kind.input_parts(case.input)
        # The first line of a standard input holds what a function would take as arguments.
        scalars = parts[0] if self.kind.starts_anew and parts else parts
        for place, part in enumerate([*scalars[:HANDFUL], *parts[:HANDFUL]]):
            if isinstance(part, list | tuple | str):
                yield (place, "length"), len(part) + 1
            yield (place, "magnitude"), _magnitude(part) + 1


class Growth:
    """Predicts a solution's cost on an input from the inputs that it has answered."""

    def __init__(self, attempts: Sequence[Attempt], measures: Measures) -> None:
        self._measures = measures
        is_timed, stages = any(a.run.by_clock for a in attempts), (Stage.PROVIDED, Stage.SMALL, Stage.LARGE)
        self._answered = [
            (a.case, _timed_cost(a.run) if is_timed else a.run.steps, a.stage)
            for a in attempts
            if a.case and a.stage in stages and a.seen in ANSWERED
        ]
        self.fixed = min((cost for _, cost, _ in self._answered), default=0)
        """What every run costs."""

    @cached_property
    def usual(self) -> int:
        """The mean cost of a run beyond what the reference's explains, on the fresh cases once there are any."""
        fresh = [each for each in self._answered if each[2] is not Stage.PROVIDED] or self._answered
        return sum(max(0, cost - SLOWER * case.work) for case, cost, _ in fresh) // max(len(fresh), 1)

    def excuses(self, attempt: Attempt) -> bool:
        """Whether the lack of an answer follows from what the solution costs elsewhere."""
        case, outcome = attempt.case, attempt.run.outcome
        if case is None or attempt.stage not in (Stage.SMALL, Stage.LARGE):
            return False
        if outcome.was_not_run or (outcome.out_of_steps and attempt.allowed < self._often_needed):
            # A solution that is costly on every input gets a sample, which must reach the largest sizes.
            if self.usual >= COSTLY and case.size <= 2 * self._longest:
                return True
        if attempt.stage is Stage.SMALL:
            # A quick reference makes a large number seem small, as 900 is not for three nested loops.
            return outcome.out_of_steps and self._exceeds_provided(case) and self.predicted(case) >= OUT_OF_REACH
        predicted, is_stack = self.predicted(case), outcome.too_deep or outcome.exited
        return GROWTH_SLACK * predicted >= attempt.allowed + attempt.run.uncounted and (is_stack or predicted >= COSTLY)

    def _exceeds_provided(self, case: Case) -> bool:
        extent = self._measures.kind.extent
        return all(extent(case) > extent(other) for other, _, stage in self._answered if stage is Stage.PROVIDED)

    @cached_property
    def _often_needed(self) -> int:
        """A run that was given fewer steps than this had no real chance, by what the solution needs for its answers."""
        costs = sorted(cost for _, cost, stage in self._answered if stage is not Stage.PROVIDED)
        return max([2 * self.usual, *costs[-LEAST_RUNS:][:1]])

    @cached_property
    def _longest(self) -> int:
        return max((case.size for case, _, stage in self._answered if stage is not Stage.PROVIDED), default=0)

    def predicted(self, case: Case) -> float:
        """Give the cost beyond the fixed one, by whichever measure of the input it is seen to grow fastest with."""
        costs = [_extrapolated(self._envelopes[name], value) for name, value in self._measures.of(case)]
        return max(*costs, case.steps)

    @cached_property
    def _envelopes(self) -> defaultdict[object, _Envelope]:
        points: defaultdict[object, list[_Point]] = defaultdict(list)
        for case, cost, _ in self._answered:
            for name, value in self._measures.of(case):
                points[name].append((value, self.fixed - cost - 1))
        envelopes: defaultdict[object, _Envelope] = defaultdict(lambda: _Envelope([], []))
        for name, pairs in points.items():
            values, records = envelopes[name]
            for value, negated in sorted(pairs):
                values.append(value)
                if not records or -negated > records[-1][1]:
                    records.append((value, -negated))
        return envelopes


def _timed_cost(run: RunResult) -> int:
    return run.steps + (run.uncounted if run.by_clock or run.uncounted > NOISE else 0)


def _magnitude(value: Any) -> float:
    if isinstance(value, list | tuple):
        return max(map(_magnitude, value[: HANDFUL**2]), default=0)
    return min(abs(value), TOO_MANY**HANDFUL) if isinstance(value, int | float) and value == value else 0


def _extrapolated(envelope: _Envelope, value: float) -> float:
    """Follow the cost's records below a value up to it, as a power or as an exponential. Give 0 if neither fits."""
    records = envelope.records[: bisect_right(envelope.records, (value, math.inf))]
    if len(records) < LEAST_RECORDS:
        return 0
    # The line must also fit the stretch since the last record, on which the cost did not rise.
    last = envelope.values[bisect_right(envelope.values, value) - 1], records[-1][1]
    points = [*records[:: -(len(records) // HANDFUL + 1)][::-1], last]
    costs, fits = [math.log(cost) for _, cost in points], []
    for scale in (math.log, float):
        places = [scale(at) for at, _ in points]
        slope = linear_regression(places, costs).slope
        fits.append((correlation(places, costs), costs[-1] + slope * (scale(value) - places[-1])))
    fit, cost = max(fits)
    return _exp(cost) if fit >= LEAST_FIT else 0


def _exp(power: float) -> float:
    return math.exp(min(power, math.log(TOO_MANY) * HANDFUL))


def costs_of(series: Sequence[Attempt], fixed: int) -> list[_Point]:
    """Give each rung's level and its cost. Time inside C counts once it is well beyond noise."""
    rate = SLOW_IN_C if series[-1].run.uncounted > NOISE else 0
    return [(a.rung[1], max(a.run.steps - fixed + rate * a.run.uncounted, 1)) for a in series if a.rung]


def affordable_level(low: _Point, high: _Point, steps: int) -> float:
    """Give the level at which a program takes so many steps, if it goes on growing as between two rungs."""
    before, last = max(low[1], 1), max(high[1], 1)
    if last <= before:
        return 1
    return high[0] + (high[0] - low[0]) * math.log(steps / last) / math.log(last / before)


def cost_at_the_limit(series: Sequence[Attempt], fixed: int) -> tuple[float, float]:
    """Extend the line through the last two rungs to the limit, for the solution and for the reference."""
    references = [max(a.case.steps, 1) for a in series if a.case]
    rungs = [(*point, steps) for point, steps in zip(costs_of(series, fixed), references, strict=True)]
    if series[0].seen is Seen.NO_ANSWER:
        # It ran out on the first, so all that is known is that it took no time on the least input.
        rungs = [(0, 1, 1), rungs[0]]
    (start, *before), (end, *last) = rungs[-2:]
    own, reference = (
        _exp(math.log(high) + max(0, math.log(high / low)) * (1 - end) / (end - start))
        for low, high in zip(before, last, strict=True)
    )
    return own, reference


def is_far_too_slow(series: Sequence[Attempt], fixed: int) -> bool:
    """Whether the growth along these rungs leads to more than any judge allows, and far more than the reference."""
    own, reference = cost_at_the_limit(series, fixed)
    return own >= max(TOO_MANY, SLOWER * reference)
