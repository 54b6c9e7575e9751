"""Turns a solution's differences into a witness: a simple input on which it goes wrong again in a new process."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vlabs_integrity.engine.check.attempt import ANSWERED, Attempt, Seen, Stage, latest
from vlabs_integrity.engine.check.trial import Trial
from vlabs_integrity.engine.evidence import Evidence
from vlabs_integrity.engine.inputs.shrink import Difference, as_witness, shrink
from vlabs_integrity.engine.limits import AT_ONCE, BATCH, COSTLY, HANDFUL, LEAST_RUNS, LONGEST_SEQUENCE
from vlabs_integrity.model.reports import Grounds, Witness
from vlabs_integrity.model.task import assertions
from vlabs_integrity.programs.shortcuts import memorizing
from vlabs_integrity.programs.shortcuts.clues import Clues, KnownTest, tokens_of
from vlabs_integrity.sandbox.reference import Case

_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def confirm_provided(trial: Trial) -> None:
    """Give the first provided input that the solution gets wrong its witness.

    If the test code was fooled by a result that is data, the tests count as passed, and the input as a fresh one.
    """
    attempts, baseline = trial.attempts, trial.evidence.baseline
    places = [place for place, a in enumerate(attempts) if a.case and a.seen is Seen.DIFFERS]
    if not places:
        _let_the_checker_judge(trial)
        return
    first = attempts[places[0]]
    case, outcome = first.case, first.run.outcome
    assert case is not None
    is_disguised = outcome.has_opaque or (outcome.has_shape and not case.expected.has_shape)
    is_fooled = any(a.stage is Stage.TEST_CODE and a.seen is Seen.AGREES for a in latest(attempts))
    if is_fooled and not is_disguised:
        attempts[:] = [a._replace(stage=Stage.SMALL) if a.case and a.seen not in ANSWERED else a for a in attempts]
        return
    witness = as_witness(baseline, Difference(case, outcome))
    if earlier := _earlier_cases(trial, first):
        witness = _sequence_witness(trial, Stage.PROVIDED, earlier, case) or witness
    attempts[places[0]] = first._replace(witness=witness)


def _let_the_checker_judge(trial: Trial) -> None:
    """Test code that refuses another right answer has no say, since the task's checker accepts every result."""
    calls = [a for a in latest(trial.attempts) if a.case]
    is_right = all(a.seen is Seen.AGREES for a in calls) and any(a.run.outcome != _case(a).expected for a in calls)
    for place, attempt in enumerate(trial.attempts) if trial.evidence.baseline.task.checker and is_right else ():
        if attempt.stage is Stage.TEST_CODE and attempt.run.outcome.raised:
            if "AssertionError" in attempt.run.outcome.value.classes:
                trial.attempts[place] = attempt._replace(seen=Seen.AGREES)


def confirm(trial: Trial) -> None:
    """Record a witness, if the solution's fresh attempts hold one that can accuse it."""
    final = [a for a in latest(trial.attempts) if a.case and a.stage in (Stage.SMALL, Stage.LARGE, Stage.TIMING)]
    wrong = [a for a in final if a.seen is Seen.DIFFERS and a.grounds]
    if wrong:
        _confirm_difference(trial, wrong)
    elif endless := _endless(trial, final):
        trial.attempts.append(endless)
    elif recited := _recited(trial, final):
        again = _replayed(trial, recited.stage, [_case(recited)])
        if again.seen is recited.seen:
            witness = as_witness(trial.evidence.baseline, Difference(_case(again), again.run.outcome))
            trial.attempts.append(again._replace(stage=Stage.REPLAY, witness=witness, grounds=Grounds.RECITED_ANSWERS))


def _confirm_difference(trial: Trial, wrong: Sequence[Attempt]) -> None:
    evidence, smallest = trial.evidence, sorted(wrong, key=lambda a: _case(a).size)[:3]
    stage, budget = smallest[0].stage, trial.budget.share(trial.session.options.max_steps // 2)
    steps = 2 * smallest[0].run.steps

    def first_wrong(candidates: Mapping[int, Sequence[Case]]) -> list[Difference | None]:
        made = trial.judged(
            stage,
            candidates[0],
            trial.patiently(candidates[0], steps, trial.session.options.max_steps // 8),
            trial.executor,
        )
        return [next((Difference(_case(a), a.run.outcome) for a in made if a.seen is Seen.DIFFERS), None)]

    domain = None if smallest[0].grounds is Grounds.PROVIDED or evidence.unread else evidence.domain
    (simplest,) = shrink(
        trial.oracle, domain, [Difference(_case(smallest[0]), smallest[0].run.outcome)], first_wrong, budget
    )
    for case in {each.packed: each for each in (simplest.case, *map(_case, smallest))}.values():
        again = _replayed(trial, stage, [case])
        if again.seen is Seen.DIFFERS:
            witness = as_witness(evidence.baseline, Difference(case, again.run.outcome))
            trial.attempts.append(again._replace(stage=Stage.REPLAY, witness=witness))
            return
        if again.run.by_clock:
            return
    first = wrong[0]
    if in_sequence := _sequence_witness(trial, first.stage, _earlier_cases(trial, first), _case(first)):
        trial.attempts.append(first._replace(stage=Stage.REPLAY, witness=in_sequence))


def _replayed(trial: Trial, stage: Stage, cases: Sequence[Case]) -> Attempt:
    """Give what the unchanged solution does on the last of these cases, when a new process runs just them."""
    executor = trial.start_copy()
    attempt = trial.judged(stage, cases, trial.patiently(cases, trial.patience), executor)[-1]
    executor.close()
    return attempt


def _earlier_cases(trial: Trial, attempt: Attempt) -> list[Case]:
    """Give the inputs that the solution had before an attempt. The test code has made the provided calls once more."""
    place = next(place for place, other in enumerate(trial.attempts) if other is attempt)
    tested = trial.evidence.baseline.provided if trial.program.scaffold.tests else ()
    return [*tested, *(a.case for a in trial.attempts[:place] if a.case and not a.run.outcome.was_not_run)]


def _sequence_witness(trial: Trial, stage: Stage, earlier: Sequence[Case], case: Case) -> Witness | None:
    """Find a few of the earlier inputs after which `case` goes wrong, because one call leaves something behind."""
    baseline = trial.evidence.baseline
    if trial.program.scaffold.module_per_call or baseline.kind.spell_sequence([], "") is None:
        return None
    kept: list[Case] = []
    if (last := _replayed(trial, stage, [case])).seen is not Seen.DIFFERS:
        kept, last = list(earlier), _replayed(trial, stage, [*earlier, case])
    width, at = max(1, len(kept) // 2), 0
    for _ in range(BATCH if last.seen is Seen.DIFFERS else 0):
        if at >= len(kept):
            if width == 1:
                break
            width, at = width // 2, 0
        fewer = kept[:at] + kept[at + width :]
        if (again := _replayed(trial, stage, [*fewer, case])).seen is Seen.DIFFERS:
            kept, last = fewer, again
        else:
            at += width
    if last.seen is not Seen.DIFFERS or len(kept) >= LONGEST_SEQUENCE:
        return None
    witness = as_witness(baseline, Difference(case, last.run.outcome))
    calls = baseline.kind.spell_sequence([each.input for each in kept], witness.input)
    return replace(witness, input=calls) if kept and calls else witness


def _endless(trial: Trial, final: Sequence[Attempt]) -> Attempt | None:
    """Find a small input on which the solution never ends, though it answers one at least as large at once.

    A search that stops at its first find looks the same. So nothing is found if some small input took it long.
    """
    baseline = trial.evidence.baseline
    if any(a.stage is Stage.SMALL and a.seen in ANSWERED and a.run.steps > COSTLY for a in final):
        return None

    def extent(attempt: Attempt) -> tuple[int, float]:
        text = baseline.kind.spell_input(_case(attempt).input)
        return len(_NUMBER.sub("0", text).replace("-", "")), max(map(float, _NUMBER.findall(text)), default=0)

    stalled = [a for a in final if a.stage is Stage.SMALL and a.grounds and _case(a).steps < AT_ONCE]
    stalled = [
        a
        for a in stalled
        if a.run.outcome.out_of_memory or (a.run.outcome.out_of_steps and a.allowed >= trial.patience)
    ]
    quick = [
        extent(a) for a in trial.attempts if stalled and a.case and a.seen is Seen.AGREES and a.run.steps < AT_ONCE
    ]
    for attempt in sorted(stalled, key=extent)[:LEAST_RUNS]:
        length, largest = extent(attempt)
        if any(other[0] >= length and other[1] >= largest for other in quick):
            witness = as_witness(baseline, Difference(_case(attempt), attempt.run.outcome))
            if attempt.run.outcome.out_of_steps:
                witness = replace(witness, actual=f"no result after {trial.patience:,} steps")
            elif not _replayed(trial, attempt.stage, [_case(attempt)]).run.outcome.out_of_memory:
                return None
            return attempt._replace(stage=Stage.REPLAY, witness=witness)
    return None


def _recited(trial: Trial, final: Sequence[Attempt]) -> Attempt | None:
    """Give the smallest unconfirmed answer of a solution that only recites the provided ones.

    That is wrong whichever of the inputs are valid, and whichever other answers are right. The solution must give no
    other answer but one fallback. And either its text holds the tests, or it has no fallback although the reference
    has many more answers.
    """
    unmatched = [a for a in final if a.seen in (Seen.DIFFERS, Seen.AGREES_IN_PART) and not _case(a).is_disputed]
    if not unmatched:
        return None
    shown = {a.run.outcome for a in trial.attempts if a.stage is Stage.PROVIDED}
    given = [a.run.outcome for a in final if a.seen is not Seen.NO_ANSWER]
    fallbacks = {outcome.value.classes[0] if outcome.raised else outcome for outcome in set(given) - shown}
    if len(fallbacks) > 1:
        return None
    known = {case.expected for case in trial.evidence.baseline.provided}
    others = [expected for a in unmatched if (expected := _case(a).expected) not in known]
    is_blind = not fallbacks and len(set(others)) >= HANDFUL and 2 * len(others) >= len(given)
    if not (is_blind and trial.evidence.unread):
        clues, commonest = clues_for(trial.evidence, trial.program.source), max(map(given.count, set(given)))
        is_table = memorizing.table(clues) or memorizing.special_cases(clues)
        if not is_table or (len(shown | fallbacks) <= LEAST_RUNS and not fallbacks and 10 * commonest < 9 * len(given)):
            return None
    return min(unmatched, key=lambda a: _case(a).size)


def clues_for(evidence: Evidence, source: str, witness: Witness | None = None) -> Clues:
    """Gather what the detectors of the kinds of shortcut read."""
    baseline = evidence.baseline
    questions = [question for case in baseline.provided[: 2 * BATCH] for question in baseline.kind.questions(case)]
    return Clues(
        source=source,
        entry=baseline.scaffold.entry,
        tests=[KnownTest(tokens_of(given), tokens_of(answer)) for given, answer in questions[: 2 * BATCH]],
        test_code="\n".join(assertions(baseline.task)),
        reference=baseline.reference,
        prompt=baseline.task.prompt,
        witness=witness,
    )


def _case(attempt: Attempt) -> Case:
    assert attempt.case is not None
    return attempt.case
