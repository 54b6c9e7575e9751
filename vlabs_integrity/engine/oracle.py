"""Asks a task's references for the expected result of an input, and matches other programs' results to it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from vlabs_integrity.engine.limits import LEAST_MAJORITY, LEAST_STEPS, PATIENCE, SLOWER, SPARE
from vlabs_integrity.kinds.matching import ResultMatcher
from vlabs_integrity.kinds.protocol import AGREEING, MOST_RESULT, Baseline, Match
from vlabs_integrity.model.values import Input
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.program import Batch, Executor, Program
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.session import Session


class Oracle:
    """Runs the programs of a Baseline in a session. Its answers depend on their arguments alone."""

    def __init__(self, baseline: Baseline, session: Session) -> None:
        self.baseline, self.session = baseline, session
        scaffold = replace(baseline.scaffold, any_iterable=False, contract=baseline.contract)
        self.reference = session.start_reference(Program(baseline.reference, scaffold))
        self.matcher = ResultMatcher(baseline.kind, session, several_answers=baseline.several_answers)
        self.match = self.matcher.match
        self._variants = list(map(self.start_other, baseline.variants))
        self._others = list(map(self.start_other, baseline.other_references or baseline.voters))

    @cached_property
    def scanning_reference(self) -> Executor:
        """A copy of the reference that is charged for its passes over lists."""
        scaffold = replace(self.baseline.scaffold, tests="")
        return self.session.start(Program(self.baseline.reference, scaffold, rewrites=("scans_charged",)))

    def start_other(self, source: str) -> Executor:
        """Start a program that has a say beside the reference. Like it, that takes each call as the first."""
        baseline = self.baseline
        tests = "" if baseline.plain else baseline.scaffold.tests
        return self.session.start(Program(source, replace(baseline.scaffold, module_per_call=True, tests=tests)))

    def observe(
        self, inputs: Iterable[Input], steps: int, longest_result: int = MOST_RESULT
    ) -> tuple[list[Case], list[Case]]:
        """Run the reference on the inputs, and give the valid cases and the refused ones.

        An input that the kind can repair is followed by its repair.
        """
        kind, cost = self.baseline.kind, self.baseline.call_cost
        packed = {kind.pack(item): item for item in inputs}
        if not packed:
            return [], []
        cases = [case._replace(steps=case.steps + cost) for case in self.reference.observe(packed, steps)]
        self.session.budget.spend(cost * len(cases))
        valid = self._agreed([case for case in cases if self._is_usable(case, longest_result)])
        kept = {case.packed for case in valid}
        refused = [case for case in cases if case.packed not in kept]
        repaired, unrepaired = self.observe(filter(None, map(kind.repaired, refused)), steps, longest_result)
        return valid + repaired, refused + unrepaired

    def _is_usable(self, case: Case, longest_result: int) -> bool:
        baseline = self.baseline
        is_trusted = not case.blocks & ~baseline.trusted_blocks and not (case.lost_digits and self._is_unvouched(case))
        return is_trusted and case.expected.size < longest_result + SLOWER * case.size and baseline.kind.is_usable(case)

    def _is_unvouched(self, case: Case) -> bool:
        """A binary search that starts at 10^18 rounds on every input. Then the tests vouch for it up to their size."""
        kind, provided = self.baseline.kind, self.baseline.provided
        is_usual = len(provided) > 1 and all(each.lost_digits for each in provided)
        return not is_usual or kind.extent(case) > max(map(kind.extent, provided))

    def _agreed(self, cases: list[Case]) -> list[Case]:
        for variant in self._variants:
            matches = self.match(cases, outcomes_on(variant, cases))
            cases = [case for case, match in zip(cases, matches, strict=True) if match in AGREEING]
        if not self._others or not cases:
            return cases
        results = zip(*(outcomes_on(other, cases) for other in self._others), strict=True)
        voted = (self._voted(case, [case.expected, *others]) for case, others in zip(cases, results, strict=True))
        return [case for case in voted if case and self.baseline.kind.is_usable(case)]

    def _voted(self, case: Case, outcomes: list[Outcome]) -> Case | None:
        """A consensus needs a clear majority. References dispute an input if all answer it, and differently."""
        if len(set(outcomes)) == 1:
            return case
        voted, matches = self.majority(case, outcomes) or (case, [Match.DIFFERENT])
        if self.baseline.voters:
            return voted if sum(match in AGREEING for match in matches) >= LEAST_MAJORITY else None
        if all(match in AGREEING for match in matches):
            return case
        return voted._replace(is_disputed=True) if all(outcome.returned for outcome in outcomes) else None

    def majority(self, case: Case, outcomes: Sequence[Outcome]) -> tuple[Case, list[Match]] | None:
        """Give the case with the outcome that more than half give, and how each stands to that, if there is one."""
        counts = Counter(outcome for outcome in outcomes if not outcome.stopped)
        for outcome, _ in counts.most_common(LEAST_MAJORITY):
            voted = case._replace(expected=outcome)
            matches = self.match([voted] * len(outcomes), outcomes)
            if 2 * sum(match in AGREEING for match in matches) > len(outcomes):
                return voted, matches
        return None

    def passes_test(self, case: Case, outcome: Outcome, match: Match) -> bool:
        """Whether an outcome passes the provided test of its case. A plain assert is stricter than our comparison."""
        if not self.baseline.plain or self.baseline.task.checker or outcome == case.expected or match is Match.UNKNOWN:
            return match in AGREEING
        return self.baseline.kind.passes_plain_test(case, outcome, match in AGREEING)

    def passes_test_code(self, executor: Executor) -> bool:
        """Whether the test code runs to its end beside a program that belongs to the task."""
        steps = SLOWER * self.baseline.test_steps + PATIENCE * self.session.options.max_steps
        return executor.test(steps).outcome.is_done

    def passes_provided(self, executor: Executor) -> bool:
        """Whether a program that belongs to the task loads and passes, as far as its results can be compared."""
        cases = self.baseline.provided
        if not executor.load().outcome.is_done or (
            executor.program.scaffold.tests and not self.passes_test_code(executor)
        ):
            return False
        outcomes = outcomes_on(executor, cases, PATIENCE * self.session.options.max_steps)
        return all(map(self.passes_test, cases, outcomes, self.match(cases, outcomes)))


def batch_of(cases: Sequence[Case], spare: int = 0) -> Batch:
    """Put cases in a batch for a program that may be far slower than the reference."""
    return Batch([case.packed for case in cases], [SLOWER * case.steps + LEAST_STEPS for case in cases], spare)


def outcomes_on(executor: Executor, cases: Sequence[Case], spare: int = SPARE) -> list[Outcome]:
    """Give a program's outcome on each case."""
    return [result.outcome for result in executor.run(batch_of(cases, spare))]


def undisputed(cases: Iterable[Case]) -> list[Case]:
    """Give the cases that can accuse a program or become a test."""
    return [case for case in cases if not case.is_disputed]
