"""Takes a solution towards the task's stated limits: to measure how its cost grows, and to be compared there."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from vlabs_integrity.engine.check.attempt import ANSWERED, Attempt, Seen, Stage, coverage, largest_answered
from vlabs_integrity.engine.check.speed import affordable_level, cost_at_the_limit, costs_of, is_far_too_slow
from vlabs_integrity.engine.check.trial import Trial
from vlabs_integrity.engine.inputs.finder import drawn
from vlabs_integrity.engine.inputs.rungs import Pair, level_of_length, rung_recipe, scans_in_loops
from vlabs_integrity.engine.inputs.targeted import own_integers, terms_to_pass
from vlabs_integrity.engine.limits import (
    AT_ONCE,
    CAP_GROUPS,
    COSTLY,
    EFFORTS,
    HANDFUL,
    LEAST_RUNS,
    NOISE,
    PART_WAY,
    PAST_A_CAP,
    PATIENCE,
    SLOWER,
    SPARE,
    TIMED_AT,
    TOO_MANY,
)
from vlabs_integrity.engine.oracle import batch_of
from vlabs_integrity.engine.store.cache import case_of_recipe
from vlabs_integrity.programs.constants import constants_of
from vlabs_integrity.sandbox.program import Batch, Executor
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.runner import NOT_RUN
from vlabs_integrity.spec.protocol import Domain
from vlabs_integrity.spec.sampler import Recipe


class ScaleStages:
    """Gives a solution the inputs near the limits that it and the reference can afford."""

    def __init__(self, trial: Trial, domain: Domain[Any], pairs: Sequence[Pair]) -> None:
        self._trial, self._domain, self._pairs, self._options = trial, domain, pairs, trial.session.options
        self._effort, self._limit = EFFORTS[self._options.depth], domain.longest() or 0
        self._fixed, self._most_drawn = trial.growth().fixed, domain.level_for(self._options.max_steps // 8)
        self._known = {a.case.packed: a for a in trial.attempts if a.case and a.stage is Stage.LARGE}
        self._own = own_integers(trial.program.source, trial.evidence.baseline.reference)
        self._most_scanned = 1.0
        """The level beyond which the solution's passes over lists take too long."""

    def steps(self) -> Iterator[bool]:
        """Run the stages piece by piece, and say after each whether the solution may still pass."""
        if self._options.judge_speed:
            yield from self._measure_growth()
        if self._effort.rounds and self._domain.longest() is not None:
            yield from self._at_the_limit()
            yield from self._at_the_deepest()
            yield from self._past_its_caps()
            for shape, level in dict.fromkeys(self._named_by_the_solution()):
                yield self._run(shape, min([level, *(self._level_within(pair, []) for pair in self._of(shape))]))

    def _of(self, shape: str) -> list[Pair]:
        """Give the pair of this shape, or else some other."""
        return [pair for pair in self._pairs if pair[0].shape == shape] or [*self._pairs[:1]]

    def _seen_on(self, pair: Pair) -> list[Attempt]:
        """Give the solution's answers on a pair, if it gave both."""
        found = [(self._known.get(rung.case.packed), rung) for rung in pair]
        series = [a._replace(rung=(rung.shape, rung.level)) for a, rung in found if a and a.seen in ANSWERED]
        return series if series[1:] else []

    def _level_within(self, pair: Pair, series: Sequence[Attempt], steps: int = 0) -> float:
        """Give the level that both programs can afford. It is one of a few, so that solutions share its case."""
        steps = steps or self._options.max_steps // 3
        of_reference: list[tuple[float, float]] = [(rung.level, rung.steps) for rung in pair]
        costs = [of_reference, *([costs_of(series, self._fixed)] if series else [])]
        level = min(self._most_scanned, *(affordable_level(low, high, steps) for low, high in costs))
        unit = math.log(2, self._limit + 2) if self._limit else 1 / HANDFUL
        return 1 - unit * math.ceil((1 - level) / unit)

    def _at_the_limit(self) -> Iterator[bool]:
        """Try the most telling shapes that can go all the way, or else the one that goes furthest."""
        answered = [(pair, series) for pair in self._pairs if self._limit and (series := self._seen_on(pair))]
        levels = [(pair, self._level_within(pair, series)) for pair, series in answered]
        budget = self._trial.budget.share(self._effort.limit_steps)
        answers, owed = Counter(rung.case.expected for pair in self._pairs for rung in pair), 0
        for pair, level in [each for each in levels if each[1] == 1] or sorted(levels, key=lambda each: -each[1])[:1]:
            before, reached = len(self._trial.attempts), coverage(self._trial.attempts)
            yield self._run(pair[0].shape, level)
            last = self._trial.attempts[-1].case or pair[1].case
            # The shape may have been chosen for a rare answer, which chance has now taken away. That counts once.
            is_dull = answers[pair[1].case.expected] + LEAST_RUNS < answers.pop(last.expected, 0)
            # A branch that only the limit reaches has been tried on this one shape.
            owed = LEAST_RUNS // 2 if coverage(self._trial.attempts) > reached else owed - 1
            if not budget.left and owed <= 0 and not (is_dull and len(self._trial.attempts) > before):
                return

    def _at_the_deepest(self) -> Iterator[bool]:
        """Take the shape on which the reference works hardest part of the way, if the first one is far easier."""
        if not self._limit or not self._pairs:
            return
        pair = max(self._pairs, key=lambda pair: pair[1].steps)
        if pair[1].steps > 1.5 * self._pairs[0][1].steps and (series := self._seen_on(pair)):
            level = min(self._domain.level_for(PART_WAY), self._level_within(pair, series, SPARE))
            if level > pair[1].level:
                yield self._run(pair[0].shape, level)

    def _past_its_caps(self) -> Iterator[bool]:
        """Try shape after shape beyond each constant that may cap a length, a window, a depth or a count of rounds."""
        pairs = [(pair, series) for pair in self._pairs if self._limit and (series := self._seen_on(pair))]
        least = self._domain.size(pairs[0][0][1].case.input) / PAST_A_CAP if pairs else math.inf
        caps = sorted(size for size in {*map(abs, self._own)} if least < size < self._limit - HANDFUL)
        for cap in dict.fromkeys(caps[:1] + caps[-1:]):
            budget = self._trial.budget.share(CAP_GROUPS * self._effort.steps // min(len(caps), 2))
            level = level_of_length(PAST_A_CAP * cap, self._limit)
            for pair, series in pairs:
                within = min(level, self._level_within(pair, series))
                if budget.left and within >= level_of_length(cap, self._limit):
                    yield self._run(pair[0].shape, within)

    def _named_by_the_solution(self) -> Iterator[tuple[str, float]]:
        """Give further shapes and levels that the solution's text or language gives a reason for."""
        trial, domain, limit = self._trial, self._domain, self._limit
        largest, terms = largest_answered(trial.attempts, domain), terms_to_pass(self._own, domain, limit)
        if not trial.is_python or (domain.has_limits and not limit):
            # Integers of a fixed size give out there first. For numbers alone, it is the input at the limit.
            yield "highest", 1
        if sizes := [size for size in self._own if limit and largest < size <= limit + 1]:
            # It may be where a table ends, or where the solution gives up.
            yield "random", level_of_length(1.2 * max(sizes), limit)
        reached, blocks = coverage(trial.attempts)
        if reached < blocks and 2 * largest < limit:
            yield "random", 1
        if terms:
            yield from (("highest", level_of_length(2 * terms, limit)), ("random", level_of_length(8 * terms, limit)))
        depth = trial.evidence.baseline.kind.judge_depth
        if constants_of(trial.program.source).is_recursive and domain.has_limits and (limit > depth or not limit):
            yield "run", level_of_length(2.2 * depth, limit)

    def _case(self, recipe: Recipe) -> list[Case]:
        return case_of_recipe(self._trial.evidence, recipe, self._options.max_steps, self._trial.session)

    def _run(self, shape: str, level: float) -> bool:
        """Give the solution a shape at this level, or as near below it as we can draw and the reference can answer."""
        trial, domain = self._trial, self._domain
        for lower in dict.fromkeys((min(level, self._most_drawn), min(level, domain.level_for(AT_ONCE)))):
            if found := self._case(Recipe(lower, 1, shape, self._options.seed)):
                break
        else:
            return True
        if not any(a.case and a.case.packed == found[0].packed for a in trial.attempts):
            start = len(trial.attempts)
            trial.run_stage(Stage.LARGE, found, HANDFUL * self._effort.steps)
            for stopped in [a for a in trial.attempts[start:] if a.run.by_clock and a.seen is Seen.NO_ANSWER][:1]:
                self._explain(stopped, shape, lower)
        return trial.may_pass()

    def _explain(self, stopped: Attempt, shape: str, level: float) -> None:
        """Time smaller inputs after one that the clock ended. They show it to be far too slow, or only slow."""
        for pair in self._of(shape) if self._options.judge_speed and level == 1 else ():
            series = _Series(self._trial, shape, Stage.LARGE, self._trial.executor)
            if self._is_slow_inside_c(series, pair):
                self._trial.attempts.append(stopped._replace(rung=(series.name, 1)))
                return
        half = Recipe(level - math.log(2, self._limit + 2), 1, shape, self._options.seed)
        self._trial.run_stage(Stage.LARGE, self._case(half), HANDFUL * self._effort.steps)

    def _measure_growth(self) -> Iterator[bool]:
        """Follow the shape that costs the solution most. Work inside C shows only in a longer input, or in a copy."""
        trial = self._trial

        def needed(pair: Pair) -> float:
            series = self._seen_on(pair)
            return cost_at_the_limit(series, self._fixed)[0] if series else math.inf

        def excess(pair: Pair) -> float:
            low, high = (max(rung.case.steps, 1) for rung in pair)
            return min(needed(pair), TOO_MANY**2) / high * low / high

        worst = sorted((pair for pair in self._pairs if needed(pair) > TOO_MANY // HANDFUL), key=excess, reverse=True)
        for pair in worst[: 1 if trial.growth().usual >= COSTLY else 2]:
            self._climb(_Series(self._trial, pair[0].shape, Stage.LARGE, trial.executor), pair)
            yield trial.may_pass()
        if self._limit and self._pairs and scans_in_loops(trial.program.source):
            self._measure_scans()
            yield trial.may_pass()
        for pair in self._of("random") if self._limit else ():
            series = _Series(self._trial, pair[0].shape, Stage.LARGE, trial.executor)
            if self._effort.rounds and self._is_slow_inside_c(series, pair):
                self._try_the_limit(series, SPARE)
            yield trial.may_pass()

    def _measure_scans(self) -> None:
        """Follow the shape on which passes over lists cost the solution most beside the reference."""
        trial = self._trial
        copy = trial.start_copy(*trial.executor.program.rewrites, "scans_charged")
        pairs = [pair for pair in self._pairs if self._seen_on(pair)] if trial.growth().usual < AT_ONCE else []
        batch = batch_of([high.case for _, high in pairs], SPARE)
        runs = copy.run(batch._replace(total=self._options.max_steps // HANDFUL))
        excess = [
            (run.steps - self._known[high.case.packed].run.steps) / (high.steps + high.case.size)
            for run, (_, high) in zip(runs, pairs, strict=True)
        ]
        pair = pairs[excess.index(max(excess))] if pairs else self._of("random")[0]
        self._climb(series := _Series(trial, pair[0].shape, Stage.TIMING, copy, counts_scans=True), pair)
        if len(answered := [a for a in series.attempts if a.seen in ANSWERED]) > 1:
            low, high = costs_of(answered, self._fixed)[-2:]
            self._most_scanned = min(1, affordable_level(low, high, PATIENCE * self._options.max_steps))

    def _is_slow_inside_c(self, series: "_Series", pair: Pair) -> bool:
        level, seen = level_of_length(TIMED_AT * self._limit, self._limit), self._seen_on(pair)
        if not seen or not pair[1].level < level <= min(self._level_within(pair, seen), self._most_drawn):
            return False
        for case in self._case(rung_recipe(self._domain, series.shape, level, self._options.seed)):
            series.measure(pair[1].level, pair[1].case, SPARE)
            series.measure(level, case, self._options.max_steps // 2)
            return series.attempts[-1].run.uncounted > NOISE and is_far_too_slow(series.attempts, self._fixed)
        return False

    def _climb(self, series: "_Series", pair: Pair) -> None:
        """Go up a series of one shape for as long as it looks too slow, and then try the limit itself."""
        trial, most, level = self._trial, self._options.max_steps, pair[1].level
        for rung in pair:
            series.measure(rung.level, rung.case, most // 2)
        while not trial.has_ended and trial.budget.left:
            needed = cost_at_the_limit(series.attempts, self._fixed)[0]
            taken = costs_of(series.attempts, self._fixed)[-1][1]
            if needed <= TOO_MANY // HANDFUL:
                return
            if taken >= SPARE // 2 or len(series.attempts) >= HANDFUL:
                if is_far_too_slow(series.attempts, self._fixed):
                    self._try_the_limit(series, most // 2)
                return
            level += (1 - level) * math.log(HANDFUL) / math.log(needed / taken)
            if not (found := self._case(rung_recipe(self._domain, series.shape, level, self._options.seed))):
                return
            series.measure(level, found[0], most)

    def _try_the_limit(self, series: "_Series", steps: int) -> None:
        """The reference needs to answer the input only if the solution does."""
        recipe = rung_recipe(self._domain, series.shape, 1, self._options.seed)
        for packed, item in drawn(self._trial.oracle, [self._domain.build(recipe)]).items():
            series.measure(1, Case(item, packed, NOT_RUN, 0, 0), steps)
            if series.attempts[-1].seen is Seen.NOT_COMPARED:
                self._trial.run_stage(Stage.LARGE, self._case(recipe), 2 * SLOWER * self._effort.steps)


@dataclass
class _Series:
    """Records a solution's runs on ever larger inputs of one shape."""

    trial: Trial
    shape: str
    stage: Stage
    executor: Executor
    counts_scans: bool = False
    """Whether the executor is charged for passes over lists, as the reference must then be."""
    attempts: list[Attempt] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = f"{self.shape} from attempt {len(self.trial.attempts)}"

    def measure(self, level: float, case: Case, steps: int) -> None:
        """Run one more input, unless the solution has answered it before."""
        trial, fixed = self.trial, self.trial.growth().fixed
        batch = Batch([case.packed], [steps + 2 * fixed], depth=trial.patiently([], 0).depth)
        known = (a for a in trial.attempts if a.case is case and a.stage is self.stage and a.seen in ANSWERED)
        attempt = next(known, None) or trial.judged(self.stage, [case], batch, self.executor)[0]
        if self.counts_scans and level < 1 and attempt.run.steps - fixed > SLOWER * case.steps // HANDFUL:
            (run,) = trial.oracle.scanning_reference.run(batch)
            attempt = attempt._replace(case=case._replace(steps=run.steps))
        self.attempts.append(attempt._replace(rung=(self.name, level)))
        trial.attempts.append(self.attempts[-1])
