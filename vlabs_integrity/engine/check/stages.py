"""The stages of a check. Each gives the solution more inputs, and none decides anything."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Any

from vlabs_integrity.engine.check.attempt import ANSWERED, Attempt, Seen, Stage, largest_answered, latest
from vlabs_integrity.engine.check.scale import ScaleStages
from vlabs_integrity.engine.check.trial import Trial
from vlabs_integrity.engine.inputs.finder import CaseFinder
from vlabs_integrity.engine.inputs.rungs import level_of_length
from vlabs_integrity.engine.inputs.sizes import LargeCases, spread
from vlabs_integrity.engine.inputs.targeted import (
    own_integers,
    steered,
    telling_constants,
    terms_to_pass,
    with_constants,
)
from vlabs_integrity.engine.limits import (
    AT_ONCE,
    BATCH,
    COSTLY,
    EFFORTS,
    EXACT_IN_FLOATS,
    HANDFUL,
    LEAST_RUNS,
    SHORT_INPUT,
    SLOWER,
    SPARE,
    UNSTATED_LIMIT,
)
from vlabs_integrity.engine.oracle import batch_of, undisputed
from vlabs_integrity.model.values import Input
from vlabs_integrity.sandbox.program import RunResult
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.spec.hard_numbers import without_factors_up_to
from vlabs_integrity.spec.protocol import Domain
from vlabs_integrity.spec.sampler import Recipe


def run_provided(trial: Trial) -> None:
    """Load the solution, and run the test code beside it as a real grader does.

    A program can fool that code, so its results on the same inputs are also compared outside its process.
    """
    baseline, executor, steps = trial.evidence.baseline, trial.executor, trial.budget.left
    loaded, tested = executor.load(steps), None
    if _record(trial, Stage.LOADING, loaded, steps) is not Seen.AGREES:
        return
    if executor.program.scaffold.tests:
        tested = executor.test(steps := SLOWER * baseline.test_steps + SPARE)
        if _record(trial, Stage.TEST_CODE, tested, steps) is Seen.NO_ANSWER and not tested.outcome.out_of_steps:
            return
    made = trial.attempt(Stage.PROVIDED, baseline.provided, batch_of(baseline.provided, SPARE))
    is_costly = trial.growth().usual > AT_ONCE or any(attempt.run.outcome.out_of_steps for attempt in made)
    if is_costly and loaded.steps < SPARE and not trial.has_ended:
        _keep_set_up(trial)
    for attempt in latest(trial.attempts):
        if attempt.case and attempt.seen not in ANSWERED:
            if trial.has_ended or not trial.may_try_again(attempt):
                return
            (again,) = trial.attempt(Stage.PROVIDED, [attempt.case], trial.patiently([attempt.case], trial.patience))
            if again.seen not in ANSWERED:
                return
    if tested and tested.outcome.out_of_steps:
        # Each call is within its allowance, and only their number may have been too much.
        steps = trial.budget.left - trial.session.options.max_steps
        steps = max(steps, min(trial.budget.left, trial.patience))
        _record(trial, Stage.TEST_CODE, executor.test(steps), steps)


def _keep_set_up(trial: Trial) -> None:
    """Go on with a copy that fills its tables only once, and measure its cost on the provided inputs anew."""
    copy, cases = trial.start_copy("set_up_kept"), trial.evidence.baseline.provided
    if copy.load().outcome.is_done:
        (first,) = trial.judged(Stage.PROVIDED, cases[:1], trial.patiently(cases[:1], trial.patience), copy)
        trial.executor, trial.attempts = copy, [attempt for attempt in trial.attempts if not attempt.case]
        if first.seen in ANSWERED:
            trial.attempt(Stage.PROVIDED, cases, batch_of(cases, SPARE))
        else:
            trial.attempts.append(first)


def _record(trial: Trial, stage: Stage, run: RunResult, allowed: int) -> Seen:
    outcome = run.outcome
    if outcome.is_done or outcome.missing_package:
        seen = Seen.AGREES if outcome.is_done else Seen.MISSING_PACKAGE
    else:
        seen = Seen.NO_ANSWER if outcome.stopped and not outcome.exited else Seen.DIFFERS
    trial.attempts.append(Attempt(stage, seen, run, allowed))
    return seen


def run_small(trial: Trial, cases: Sequence[Case], least: int = 0) -> bool:
    """Run small fresh cases, no fewer than `least` of them, and say whether the solution may still pass."""
    options = trial.session.options
    share = options.max_steps // 8 + SLOWER * sum(case.work for case in cases[: options.n_isomorphic])
    return trial.run_stage(Stage.SMALL, cases, share, least)


class LargeStages:
    """Takes a solution beyond the small cases: to the task's large ones, to its own constants, and to the limits."""

    def __init__(self, trial: Trial, domain: Domain[Any], large: LargeCases) -> None:
        self._trial, self._domain, self._large, self._evidence = trial, domain, large, trial.evidence
        self._options = options = trial.session.options
        self._effort, self._rng = EFFORTS[options.depth], Random(options.seed)
        self._finder = CaseFinder(trial.oracle, [*self._evidence.small, *large.small, *large.cases])
        self._source, self._reference = trial.program.source, self._evidence.baseline.reference

    def steps(self) -> Iterator[bool]:
        """Run the stages piece by piece, and say after each whether the solution may still pass."""
        yield run_small(self._trial, self._large.small)
        ordered = sorted(self._large.cases, key=lambda case: case.work)
        yield self._run(ordered, 2 * SLOWER if self._large.is_whole else HANDFUL // 2)
        if self._effort.rounds and not self._large.is_whole:
            yield from self._aimed()
            yield from self._at_its_own_sizes()
        if not self._large.is_whole:
            yield from ScaleStages(self._trial, self._domain, self._large.rungs).steps()

    def _run(self, cases: Sequence[Case], groups: int) -> bool:
        return self._trial.run_stage(Stage.LARGE, cases, groups * self._effort.steps)

    def _find(self, inputs: Iterable[Input | None], steps: int = 0) -> list[Case]:
        fixed = min((case.steps for case in self._evidence.baseline.provided), default=0)
        budget = self._trial.budget.share(max(steps, 2 * self._effort.steps))
        return self._finder.find(inputs, (steps or self._effort.steps // 8) + 2 * fixed, budget)

    def _aimed(self) -> Iterator[bool]:
        trial, domain = self._trial, self._domain
        small = [*self._evidence.fresh, *undisputed(self._large.small), *self._evidence.baseline.provided[:LEAST_RUNS]]
        own = telling_constants(self._source, telling_constants(self._reference))
        yield self._run(self._find(with_constants(domain, small, own, self._rng)), 2)
        # A costly solution is loaded with its loops cut, since only the copy that is watched needs to run.
        is_cheap = trial.growth().usual < AT_ONCE and not trial.executor.program.rewrites
        executor = trial.executor if is_cheap else trial.start_copy("loops_cut")
        costs = {a.case.packed: a.run.steps for a in trial.attempts if a.case and a.seen in ANSWERED}
        watched = [*spread(small, BATCH)[::-1], *(c for c in self._large.cases[:HANDFUL] if c.size < SHORT_INPUT)]
        starts = [(watched, self._effort.rounds)]
        if domain.has_limits and domain.largest_number > EXACT_IN_FLOATS:
            # A branch that small numbers take rightly may lose digits of large ones.
            short = (case for case in self._large.cases if case.size < BATCH)
            starts.append((sorted(short, key=self._evidence.baseline.kind.extent)[-HANDFUL:], 1))
        for start, rounds in starts:
            cheap = [case for case in start if not is_cheap or costs.get(case.packed, COSTLY) < COSTLY]
            for cases in steered(trial.oracle, domain, executor, cheap, self._find, rounds, self._rng):
                yield self._run(cases, 1)

    def _at_its_own_sizes(self) -> Iterator[bool]:
        trial, domain, limit, most = self._trial, self._domain, self._domain.longest(), self._options.max_steps
        own, largest = own_integers(self._source, self._reference), largest_answered(trial.attempts, domain)
        if limit is None:
            # With no stated limit, a length that the solution itself names is still worth a try.
            lengths = [size + 2 for size in own if max(BATCH, largest) <= size <= UNSTATED_LIMIT][:2]
            cases = self._evidence.fresh[:2]
            stretched = (domain.stretch(case.input, size, self._rng) for size in lengths for case in cases)
            yield self._run(self._find(stretched, most // 5), HANDFUL)
            return
        if bounds := sorted(n for n in own if BATCH < n < most // 5 and n * n < domain.largest_number)[-2:]:
            numbers = (number for bound in bounds for number in without_factors_up_to(bound))
            starts = self._rng.choices(self._evidence.small, k=2 * len(bounds))
            planted = (domain.plant(c.input, n, self._rng, longest=0) for c, n in zip(starts, numbers, strict=True))
            yield self._run(self._find(planted, 4 * bounds[-1]), HANDFUL)
        terms = terms_to_pass(own, domain, limit)
        if limit and 1 <= terms <= largest / 2:
            level = level_of_length(4 * min(terms, SLOWER), limit)
            yield self._run(self._find(domain.build(Recipe(level, 1, seed=seed)) for seed in range(2 * HANDFUL)), 2)
