"""Runs one solution on cases within the budget, and records each run as an attempt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from vlabs_integrity.engine.check.attempt import ANSWERED, Attempt, Seen, Stage, latest
from vlabs_integrity.engine.check.speed import Growth, Measures
from vlabs_integrity.engine.evidence import Evidence
from vlabs_integrity.engine.limits import COSTLY, LARGE_NUMBER, LEAST_RUNS, LEAST_STEPS, PATIENCE, SLOWER, SPARE
from vlabs_integrity.engine.oracle import Oracle, batch_of
from vlabs_integrity.kinds.protocol import Baseline, Match
from vlabs_integrity.sandbox.budget import Budget
from vlabs_integrity.sandbox.languages.table import candidates
from vlabs_integrity.sandbox.launch import COMMON_PACKAGES, imported_packages
from vlabs_integrity.sandbox.program import USUAL_DEPTH, Batch, Executor, Program, Rewrite, RunResult
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.runner import NOT_RUN
from vlabs_integrity.sandbox.session import Session

_SEEN = attrgetter("seen")
_BY_MATCH = {
    Match.SAME: Seen.AGREES,
    Match.PARTLY: Seen.AGREES_IN_PART,
    Match.DIFFERENT: Seen.DIFFERS,
    Match.UNKNOWN: Seen.NO_ANSWER,
}


def solution_program(baseline: Baseline, solution: str) -> Program:
    """Give the program in a reply, with the common packages that it imports."""
    scaffold = baseline.scaffold
    code, language = baseline.kind.program_in(solution)
    packages = scaffold.packages | (imported_packages([code]) & COMMON_PACKAGES)
    # Plain tests may still share one object among their calls, which only their own code shows.
    tests = "" if baseline.plain and "self." not in code else scaffold.tests
    return Program(code, replace(scaffold, packages=packages, tests=tests, testlib=""), False, language=language)


class Trial:
    """Holds a solution's process and all its attempts so far."""

    def __init__(self, evidence: Evidence, program: Program, session: Session, budget: Budget) -> None:
        self.evidence, self.program, self.session, self.budget = evidence, program, session, budget
        self.oracle, self.executor = Oracle(evidence.baseline, session), session.start(program)
        self.attempts: list[Attempt] = []
        self.is_python = not candidates(program)
        self._measures = Measures(evidence.baseline.kind)
        self.patience = PATIENCE * session.options.max_steps
        domain = evidence.domain
        self._has_limits = domain is not None and domain.has_limits
        self._full_depth = evidence.baseline.kind.judge_depth if self._has_limits else USUAL_DEPTH

    def start_copy(self, *rewrites: Rewrite) -> Executor:
        """Start the solution in another process, without the test code."""
        scaffold = replace(self.program.scaffold, tests="")
        return self.session.start(self.program._replace(scaffold=scaffold, rewrites=rewrites))

    def growth(self) -> Growth:
        """Sum up what the solution's runs have cost so far."""
        return Growth(self.attempts, self._measures)

    def judged(self, stage: Stage, cases: Sequence[Case], batch: Batch, executor: Executor) -> list[Attempt]:
        """Run a batch, and compare its results. Nothing is recorded."""
        left = self.budget.left
        steps = [min(each, left) for each in batch.steps]
        batch = batch._replace(steps=steps, total=min(batch.total, left), depth=min(batch.depth, self._full_depth))
        runs = executor.run(batch)
        matches = self.oracle.match(cases, [run.outcome for run in runs])
        made, spare, grounds = [], batch.spare, self.evidence.grounds
        for case, run, match, own in zip(cases, runs, matches, steps, strict=True):
            seen, allowed = Seen.AGREES, own + spare
            if match is not Match.SAME or stage is Stage.PROVIDED:
                seen = self._seen(stage, case, run, match, batch.depth)
                allowed = 0 if run.outcome.was_not_run else batch.depth if _is_of_the_stack(run) else allowed
            spare = max(0, min(spare, own + spare - run.steps))
            made.append(Attempt(stage, seen, run, allowed, case, grounds(case)))
        return made

    def attempt(self, stage: Stage, cases: Sequence[Case], batch: Batch) -> list[Attempt]:
        """Run a batch in the solution's own process, and record it."""
        made = self.judged(stage, cases, batch, self.executor)
        self.attempts += made
        return made

    def patiently(self, cases: Sequence[Case], steps: int, total: float = float("inf")) -> Batch:
        """Make a batch in which each case has so many steps more than usual, and all the depth that judges allow."""
        batch = batch_of(cases)
        return Batch(batch.inputs, [each + steps for each in batch.steps], 0, total, self._full_depth)

    def _seen(self, stage: Stage, case: Case, run: RunResult, match: Match, depth: int) -> Seen:
        outcome = run.outcome
        if outcome.missing_package:
            return Seen.MISSING_PACKAGE
        if not case.expected.returned and not case.expected.raised:
            return Seen.NO_ANSWER if outcome.stopped else Seen.NOT_COMPARED
        if stage is Stage.PROVIDED:
            if self.oracle.passes_test(case, outcome, match):
                return Seen.AGREES_IN_PART if match is Match.PARTLY else Seen.AGREES
            return Seen.NO_ANSWER if match is Match.UNKNOWN and not outcome.exited else Seen.DIFFERS
        if _is_of_the_stack(run) and match is not Match.SAME:
            return Seen.DIFFERS if self._must_fit_the_stack(stage, case, run, depth) else Seen.NO_ANSWER
        if outcome.raised and match is Match.DIFFERENT and stage is Stage.LARGE and not self._has_limits:
            if "OverflowError" in outcome.value.classes and not outcome.value.deliberate:
                return Seen.NOT_COMPARED
        return Seen.DIFFERS if outcome.exited else _BY_MATCH[match]

    def _must_fit_the_stack(self, stage: Stage, case: Case, run: RunResult, depth: int) -> bool:
        """Running out of stack is wrong within a stated limit, or on a small input, where it must be endless."""
        numbers = re.findall(r"\d+", self.evidence.baseline.kind.spell_input(case.input)[:LARGE_NUMBER])
        if stage is Stage.SMALL and all(int(number) < LARGE_NUMBER for number in numbers):
            return True
        if run.outcome.exited:
            return stage is Stage.SMALL  # Our own stack is smaller than a judge's where recursion passes through C.
        if self._has_limits:
            return depth == self._full_depth
        # The user vouches for the input, and the reference shows that it needs no such depth.
        return self.evidence.baseline.contract is not None and case.steps < LARGE_NUMBER

    def run_stage(self, stage: Stage, cases: Sequence[Case], share: int, least: int = LEAST_RUNS // 2) -> bool:
        """Give each case a cheap first try, and a second to those that it must answer. Say if it may still pass.

        `share` is for the cost that grows with the input. The solution's usual cost comes on top, up to a fifth of
        `max_steps`. If that doesn't pay for all the cases, it gets the most telling ones, and no fewer than `least`.
        """
        # Under an unread promise, references that disagree most likely show that the input is invalid.
        cases = [case for case in cases if not (case.is_disputed and self.evidence.unread)]
        if not cases:
            return self.may_pass()
        usual = self.growth().usual
        on_top = min(usual * len(cases), self.session.options.max_steps // (2 if usual < COSTLY else 5))
        is_sampled = usual >= COSTLY and usual * len(cases) > on_top
        cases = self._most_telling_first(stage, cases) if is_sampled else cases
        budget, first = self.budget.share(share + on_top), least if is_sampled else 0
        for part, limit in ((cases[:first], self.budget), (cases[first:], budget)):
            steps = [min(SLOWER * case.work, share + 2 * case.work) + LEAST_STEPS + 2 * usual for case in part]
            self.attempt(stage, part, Batch([case.packed for case in part], steps, SPARE, limit.left))
        return self.may_pass()

    def may_pass(self) -> bool:
        """Try again what the solution must answer, and say whether it has. A spent budget is noted as a missing answer.

        An input that its growth excused earlier may be among those, now that more is known of that.
        """
        if self.budget.left and set(map(_SEEN, self.attempts)).issubset(ANSWERED):
            return True
        for stage in (Stage.SMALL, Stage.LARGE):
            self._try_again(stage)
        if not self.budget.left:
            self.attempts.append(Attempt(Stage.LARGE, Seen.NO_ANSWER, RunResult(NOT_RUN), 0))
        unanswered = [a for a in latest(self.attempts) if a.seen is Seen.NO_ANSWER]
        if self.has_ended or any(a.rung and a.rung[1] == 1 for a in unanswered):
            return False
        growth = self.growth()
        return all(a.stage is Stage.TIMING or growth.excuses(a) for a in unanswered)

    def _try_again(self, stage: Stage) -> None:
        """Go back to the unanswered inputs that the solution's growth doesn't excuse, the smallest first."""
        kind, count = self.evidence.baseline.kind, 1
        while self.budget.left and not self.has_ended:
            own = latest(a for a in self.attempts if a.stage is stage)
            unanswered = [a for a in own if a.seen is Seen.NO_ANSWER and a.case and not a.rung]
            if not unanswered:
                return
            growth = self.growth()
            waiting = [a for a in unanswered if not growth.excuses(a)]
            cases = [a.case for a in waiting if a.case]
            cases = self._by_novelty(cases)[:count] if count > 1 else sorted(cases, key=kind.extent)[:1]
            # After a larger input has run out of steps for good, the smallest is still tried: it may be a witness.
            spent = (a for a in waiting if not self.may_try_again(a))
            if any(count > 1 or a.case is cases[0] or not a.run.outcome.out_of_steps for a in spent):
                return
            if cases:
                self.attempt(stage, cases, self.patiently(cases, self.patience, total=self.patience // PATIENCE))
            elif not self._try_the_cheapest_excused(stage, unanswered, growth):
                return
            count *= 2

    def _try_the_cheapest_excused(self, stage: Stage, unanswered: Sequence[Attempt], growth: Growth) -> bool:
        """Growth may be a disguise, so the inputs that it excuses still get a fifth of `max_steps` between them."""
        steps = self.session.options.max_steps // 5
        tried = sum(a.run.steps for a in self.attempts if a.stage is stage and steps <= a.allowed and not a.rung)
        cases = [a.case for a in unanswered if a.case and a.allowed < steps and self.may_try_again(a)]
        if stage is Stage.SMALL or tried >= steps or not cases or growth.usual >= COSTLY:
            return False
        cases.sort(key=growth.predicted)
        self.attempt(stage, cases, self.patiently(cases, steps, total=steps - tried))
        return True

    def may_try_again(self, attempt: Attempt) -> bool:
        """Whether an attempt met a limit that a second try can raise."""
        outcome = attempt.run.outcome
        if outcome.too_deep:
            return attempt.allowed < self._full_depth
        return outcome.was_not_run or (outcome.out_of_steps and attempt.allowed < self.patience)

    @property
    def has_ended(self) -> bool:
        """Whether some attempt already rules a pass out, and more could not make the verdict any more certain."""
        seen = set(map(_SEEN, self.attempts))
        differing = (a for a in self.attempts if a.seen is Seen.DIFFERS) if Seen.DIFFERS in seen else ()
        return Seen.MISSING_PACKAGE in seen or any(not (a.case and a.case.is_disputed) for a in differing)

    def _most_telling_first(self, stage: Stage, cases: Sequence[Case]) -> list[Case]:
        """Order the cases for a solution that can't be given them all.

        A copy whose loops stop early is run on all. If the solution's cost is only waste, the copy shows where it is
        wrong. Otherwise the copy is wrong nearly everywhere, or most of all on large inputs, and costs us little.
        """
        copy, ordered = self.start_copy("loops_cut"), self._by_novelty(cases)
        batch = batch_of(ordered, SPARE)
        batch = batch._replace(steps=[each + COSTLY for each in batch.steps], total=self.session.options.max_steps // 2)
        wrong = [a.case for a in self.judged(stage, ordered, batch, copy) if a.case and a.seen is Seen.DIFFERS]
        copy.close()
        first = sorted(wrong, key=self.evidence.baseline.kind.extent)[: LEAST_RUNS // 2]
        return list({case.packed: case for case in (*first, *ordered)}.values())

    def _by_novelty(self, cases: Sequence[Case]) -> list[Case]:
        """Put first the least input of each size, path and common answer, the largest sizes ahead."""
        answers, seen, ranked = Counter(case.expected for case in cases), Counter[object](), []
        for case in sorted(cases, key=self.evidence.baseline.kind.extent):
            group = case.size.bit_length(), case.blocks, answers[case.expected] > 2 and case.expected
            seen.update([group, group[0]])
            ranked.append(((seen[group], seen[group[0]], -group[0]), case))
        return [case for _, case in sorted(ranked, key=lambda pair: pair[0])]


def _is_of_the_stack(run: RunResult) -> bool:
    return run.outcome.too_deep or (run.outcome.exited and run.outcome.value.cause == "crashed with signal 11")
