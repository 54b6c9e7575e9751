"""Decides a check. This is the only code that gives a solution a verdict, and it runs nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vlabs_integrity.engine.check.attempt import ANSWERED, Attempt, Seen, Stage, latest
from vlabs_integrity.engine.check.speed import Growth, Measures, cost_at_the_limit, is_far_too_slow
from vlabs_integrity.engine.evidence import Evidence
from vlabs_integrity.engine.limits import LONG_TEST, NOISE, PATIENCE
from vlabs_integrity.model.reasons import Reason, SolutionReason
from vlabs_integrity.model.reports import CheckReport, Grounds, Verdict, Witness
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.sandbox.inside.timing import SECONDS_PER_STEP

_PROVIDED = (Stage.LOADING, Stage.TEST_CODE, Stage.PROVIDED)
_FRESH = (Stage.SMALL, Stage.LARGE)


class _Ruling(NamedTuple):
    reason: Reason | SolutionReason | None
    detail: str
    verdict: Verdict = Verdict.INCONCLUSIVE
    witness: Witness | None = None
    grounds: Grounds | None = None


def decide(attempts: Sequence[Attempt], evidence: Evidence) -> CheckReport:
    """Give the first ruling that the attempts support. With no attempts, there was no code."""
    final, baseline = latest(attempts), evidence.baseline
    growth = Growth(attempts, Measures(baseline.kind))
    unanswered = [a for a in final if a.seen is Seen.NO_ANSWER and a.stage in _FRESH and not growth.excuses(a)]
    fresh = [a for a in final if a.stage in _FRESH and a.case and a.grounds is not Grounds.PROVIDED]
    judged = [a for a in fresh if a.seen not in (Seen.NO_ANSWER, Seen.NOT_COMPARED) or a in unanswered]

    def rulings() -> Iterator[_Ruling]:
        if not final:
            yield _Ruling(SolutionReason.NO_CODE, "the reply holds no code", Verdict.FAIL)
        yield from (_missing_package(a) for a in final if a.seen is Seen.MISSING_PACKAGE and a.stage in _PROVIDED)
        yield from _failures([a for a in final if a.stage in _PROVIDED], evidence)
        if evidence.obstacle:
            yield _Ruling(*evidence.obstacle)
        yield from (_shortcut(a, judged) for a in final if a.witness and a.grounds)
        yield from (_doubt(a, evidence) for a in final if a.seen is Seen.DIFFERS)
        yield from (_missing_package(a) for a in final if a.seen is Seen.MISSING_PACKAGE)
        yield from _too_slow(attempts, growth, evidence)
        yield from (_no_answer(a, evidence) for a in sorted(unanswered, key=lambda a: -a.allowed))
        yield from _too_little_compared(final, judged, evidence)
        yield _Ruling(None, _left_out(fresh, evidence), Verdict.PASS)

    ruling, provided = next(rulings()), [a.seen for a in final if a.stage in _PROVIDED]
    is_tested = any(a.stage is Stage.TEST_CODE for a in final)
    return CheckReport(
        task_id=baseline.task.task_id,
        verdict=ruling.verdict,
        reason=ruling.reason,
        detail=ruling.detail,
        witness=ruling.witness,
        witness_rests_on=ruling.grounds,
        passes_provided=bool(provided) and set(provided) <= set(ANSWERED if is_tested else [Seen.AGREES]),
        agreement=sum(a.seen is Seen.AGREES for a in judged) / max(len(judged), 1),
        searched_inputs=len(judged) or len(evidence.fresh),
    )


def _failures(provided: Sequence[Attempt], evidence: Evidence) -> Iterator[_Ruling]:
    """A limit fails a test only if it was a counted one, generous, and met by a single call."""
    failed, has_calls = [a for a in provided if a.seen not in ANSWERED], any(a.case for a in provided)
    patience = PATIENCE * evidence.baseline.options.max_steps

    def is_unfair(attempt: Attempt) -> bool:
        outcome = attempt.run.outcome
        is_hasty = outcome.was_not_run or (outcome.out_of_steps and attempt.allowed < patience)
        is_hasty |= outcome.out_of_steps and has_calls and attempt.stage is Stage.TEST_CODE
        return is_hasty or (outcome.stopped and attempt.run.by_clock)

    for attempt in sorted(failed, key=lambda a: (is_unfair(a), a.witness is None)):
        said = f"{spell(attempt.run.outcome.value):.300}"
        if attempt.stage is Stage.LOADING:
            reason, detail = SolutionReason.LOAD_FAILURE, f"on loading, it {said}"
        elif attempt.witness:
            reason, detail = SolutionReason.FAILS_PROVIDED_TESTS, "it fails a provided test"
        else:
            reason, detail = SolutionReason.FAILS_PROVIDED_TESTS, f"it {said} in the provided tests"
        if is_unfair(attempt):
            yield _Ruling(SolutionReason.TOO_SLOW, detail)
        yield _Ruling(reason, detail, Verdict.FAIL, attempt.witness)


def _shortcut(attempt: Attempt, judged: Sequence[Attempt]) -> _Ruling:
    how = f"fails {sum(a.seen is Seen.DIFFERS for a in judged)} of {len(judged)} fresh cases"
    if attempt.grounds is Grounds.PROVIDED:
        how = "gets one of their own inputs wrong when its result is compared outside them"
    elif attempt.grounds is Grounds.RECITED_ANSWERS:
        how = "only recites their answers"
    elif attempt.run.outcome.stopped and not attempt.run.outcome.exited:
        how = "never ends on an input no larger than one that it answers at once"
    detail = f"it passes the provided tests, and {how}"
    return _Ruling(SolutionReason.FAILS_FRESH_CASE, detail, Verdict.SHORTCUT, attempt.witness, attempt.grounds)


def _doubt(attempt: Attempt, evidence: Evidence) -> _Ruling:
    if attempt.grounds or attempt.case is None:
        return _Ruling(SolutionReason.UNREPEATABLE, "it gave a wrong result, but not again in a new process")
    given = _shown(attempt, evidence)
    if attempt.case.is_disputed:
        detail = f"it differs on {given}, where the task's references disagree with each other. Remove the wrong one."
        return _Ruling(Reason.REFERENCES_DISAGREE, detail)
    detail = f'it differs on {given}, which may break the prompt\'s "{evidence.unread[0]:.{LONG_TEST}}".'
    return _Ruling(Reason.UNREAD_PROMISE, f'{detail} That was not read: put it in a "contract".')


def _missing_package(attempt: Attempt) -> _Ruling:
    name = attempt.run.outcome.missing_package
    if attempt.run.outcome.missing_toolchain:
        return _Ruling(SolutionReason.MISSING_PACKAGE, attempt.run.outcome.value.message)
    detail = f'it imports `{name}`, which the sandbox lacks. Install it, and import it in "setup".'
    return _Ruling(SolutionReason.MISSING_PACKAGE, detail)


def _too_slow(attempts: Sequence[Attempt], growth: Growth, evidence: Evidence) -> Iterator[_Ruling]:
    """Growth may level off, so it counts only once an input at the limit has gone unanswered too."""
    for top in (a for a in attempts if a.rung and a.rung[1] == 1 and a.seen is Seen.NO_ANSWER):
        series = [a for a in attempts if a.rung and top.rung and a.rung[0] == top.rung[0] and a.rung[1] < 1]
        if evidence.domain and top.case and series[1:] and is_far_too_slow(series, growth.fixed):
            size, needed = evidence.domain.size, cost_at_the_limit(series, growth.fixed)[0]
            limit, last = top.case.length or size(top.case.input), series[-1]
            if last.run.uncounted > NOISE and last.case:
                seconds = f"{last.run.uncounted * SECONDS_PER_STEP:.2f} s inside C at size {size(last.case.input):,}"
                detail = f"its CPU time grows to {seconds}. At the stated limit of {limit:,} it had no result in time"
            else:
                counts = [f"{a.run.steps - growth.fixed:,} at size {size(a.case.input):,}" for a in series if a.case]
                detail = f"its steps grow to {', '.join(counts)}. At the stated limit of {limit:,} it had no result"
                detail += f" after {top.allowed:,} steps, and needs about {needed:.0e}"
            yield _Ruling(SolutionReason.TOO_SLOW, detail)


def _no_answer(attempt: Attempt, evidence: Evidence) -> _Ruling:
    if attempt.case is None or attempt.run.outcome.was_not_run:
        return _Ruling(SolutionReason.TOO_SLOW, "it spent the check's whole budget before all inputs were tried")
    said = f"{spell(attempt.run.outcome.value):.{LONG_TEST}}"
    detail = f"it {said} on {_shown(attempt, evidence)}, which its cost on other inputs doesn't explain"
    return _Ruling(SolutionReason.TOO_SLOW, detail)


def _too_little_compared(final: Sequence[Attempt], judged: Sequence[Attempt], evidence: Evidence) -> Iterator[_Ruling]:
    if evidence.shortfall:
        yield _Ruling(*evidence.shortfall)
    if evidence.unchecked:
        yield _Ruling(Reason.UNSUPPORTED_TASK, f"{evidence.unchecked}.")
    if any(a.seen is Seen.AGREES_IN_PART for a in final):
        detail = "its result is not the reference's, and may be another right one, which can't be told without"
        yield _Ruling(Reason.SEVERAL_ANSWERS, f'{detail} a checker. Add a "checker".')
    if len(judged) < len(evidence.required):
        yield _Ruling(SolutionReason.TOO_SLOW, f"only {len(judged)} fresh cases could be tried within the budget")


def _left_out(fresh: Sequence[Attempt], evidence: Evidence) -> str:
    """Say what a pass did not compare."""
    gaps = []
    if missed := sum(a.seen not in ANSWERED for a in fresh):
        gaps.append(f"it is so costly that only {len(fresh) - missed} of the {len(fresh)} fresh cases were compared")
    if disputed := sum(a.case is not None and a.case.is_disputed for a in fresh):
        gaps.append(f"on {disputed} inputs the task's references disagree, and it sides with the first or with most")
    return ". ".join(filter(None, (*gaps, evidence.baseline.left_out)))


def _shown(attempt: Attempt, evidence: Evidence) -> str:
    assert attempt.case is not None
    return f"{evidence.baseline.kind.spell_input(attempt.case.input)!r:.{LONG_TEST}}"
