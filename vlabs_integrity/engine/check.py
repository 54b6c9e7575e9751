"""The check of one solution: the provided tests, then the fresh cases."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from vlabs_integrity.engine.bench import Bench, Match, run_cases
from vlabs_integrity.engine.brief import basis_of
from vlabs_integrity.engine.establish import tests_alone
from vlabs_integrity.engine.exam import Exam
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.provided import Failure, failure_on_provided, provided_requests, said
from vlabs_integrity.engine.remembered import exam_for, study_or
from vlabs_integrity.engine.retry import persistently
from vlabs_integrity.engine.scoring import isolation_of
from vlabs_integrity.engine.study import Study
from vlabs_integrity.engine.suspects import Difference, by_size
from vlabs_integrity.engine.witnesses import as_witness, shrink
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason, SolutionReason
from vlabs_integrity.model.reports import CheckReport, Verdict
from vlabs_integrity.model.spelling import spell, spell_input
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.programs.reply import extract_code
from vlabs_integrity.sandbox.launch import COMMON_PACKAGES, imported_packages
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.runner import Runner

_LARGE_NUMBER = re.compile(r"\d{4}")


def check(task: CodeTask, solution: str, options: Options) -> CheckReport:
    """The verdict on code or a whole reply. Whatever goes wrong on our side gives `inconclusive`."""
    try:
        evidence = study_or(task, options, lambda: tests_alone(task, options))
        report = persistently(lambda: _judge(evidence, solution))
    except MissingEvidenceError as missing:
        report = _ended(_blank(task, options), missing.reason, missing.detail)
        report = replace(report, clock_decided=missing.clock_decided)
    if report.isolation == "process" and options.isolation != "process":
        _warn_of_weak_isolation()
    return report


def solution_runner(ground: Ground, solution: str) -> Runner:
    """A runner of its own for the program in a reply."""
    stage = ground.stage
    code = extract_code(solution, stage.entry, ground.task.prompt)
    packages = stage.packages | (imported_packages([code]) & COMMON_PACKAGES)
    return Runner(code, replace(stage, packages=packages, tests="" if ground.plain else stage.tests), ground.options)


@cache
def _warn_of_weak_isolation() -> None:
    warnings.warn(
        'Solutions run with isolation "process": they can read and write your files and reach the network. '
        "Run `vlabs-integrity doctor`, and check untrusted code in a container or with a sandbox command.",
        RuntimeWarning,
        stacklevel=4,
    )


def _blank(task: CodeTask, options: Options) -> CheckReport:
    return CheckReport(
        task_id=task.task_id,
        basis=basis_of(task),
        requested_isomorphic=options.n_isomorphic,
        isolation=isolation_of(options),
    )


def _ended(
    report: CheckReport, reason: Reason | SolutionReason, detail: str, verdict: Verdict = Verdict.INCONCLUSIVE
) -> CheckReport:
    return replace(report, verdict=verdict, reason=reason, detail=detail)


def _judge(evidence: Study, solution: str) -> CheckReport:
    ground = evidence.ground
    report = replace(
        _blank(ground.task, ground.options),
        oracle=ground.oracle,
        achieved_isomorphic=len(evidence.required),
        searched_inputs=len(evidence.fresh),
    )
    with Bench(ground) as bench, solution_runner(ground, solution) as runner:
        if not runner.source.strip():
            return _ended(report, SolutionReason.NO_CODE, "the reply holds no code", Verdict.FAIL)
        exam = None if evidence.shortfall else exam_for(evidence)
        batches = [batch for batch in (exam.fresh, exam.large) if batch.inputs] if exam else []
        runner.load(*provided_requests(ground, runner), *map(runner.run_request, batches))
        report = _on_provided(report, bench, runner) or _on_fresh(report, evidence, exam, bench, runner)
        if runner.clock_decided and report.verdict is Verdict.FAIL:
            # The clock is a backstop, and never decides against a program.
            report = replace(_ended(report, SolutionReason.TOO_SLOW, report.detail), witness=None)
        return replace(report, clock_decided=True) if runner.clock_decided or bench.clock_decided else report


def _on_provided(report: CheckReport, bench: Bench, runner: Runner) -> CheckReport | None:
    """The report if the check ends at the provided tests."""
    if not (loaded := runner.load()).is_done:
        return _ended(report, SolutionReason.LOAD_FAILURE, f"on loading, it {spell(loaded.value):.300}", Verdict.FAIL)
    failure = failure_on_provided(bench, runner)
    if failure is None:
        return None
    ground = bench.ground
    if failure.tests_passed or (ground.several_answers and _is_another_output(failure)):
        detail = "its result differs from the reference's on a provided input, but the task may accept both"
        return replace(_ended(report, Reason.SEVERAL_ANSWERS, detail), passes_provided=failure.tests_passed)
    witness = (
        as_witness(ground, Difference(failure.case, failure.outcome)) if failure.case and failure.outcome else None
    )
    return replace(_ended(report, SolutionReason.FAILS_PROVIDED_TESTS, failure.detail, Verdict.FAIL), witness=witness)


def _is_another_output(failure: Failure) -> bool:
    return (
        failure.case is not None
        and isinstance(failure.case.input, str)
        and bool(failure.outcome and failure.outcome.returned)
    )


def _on_fresh(report: CheckReport, evidence: Study, exam: Exam | None, bench: Bench, runner: Runner) -> CheckReport:
    report = replace(report, passes_provided=True)
    if exam is None:
        assert evidence.shortfall is not None
        return _ended(report, *evidence.shortfall)
    cases, outcomes = evidence.fresh, runner.run(exam.fresh)
    matches = bench.judge(cases, outcomes)
    matched = matches.count(Match.SAME)
    if matched < len(cases):
        wrong = _wrong(cases, outcomes, matches)
    elif wrong := _wrong_on_large(exam, bench, runner):
        cases += tuple(found.case for found in wrong)
    else:
        return replace(report, verdict=Verdict.PASS, agreement=1.0, clock_decided=exam.clock_decided)
    report = replace(report, agreement=matched / len(cases))
    if not wrong:
        outcome = next(end for end, match in zip(outcomes, matches, strict=True) if match is not Match.SAME)
        return _ended(report, SolutionReason.TOO_SLOW, f"it {said(outcome):.200} on the fresh cases")
    found = _confirmed(evidence, bench, runner, wrong)
    if found is None:
        return _ended(report, SolutionReason.UNREPEATABLE, "it gave a wrong result, but not again in a new process")
    detail = f"it passes the provided tests, and fails {len(wrong)} of {len(cases)} fresh cases"
    report = _ended(report, SolutionReason.FAILS_FRESH_CASE, detail, Verdict.SHORTCUT)
    return replace(report, witness=as_witness(evidence.ground, found))


def _wrong(cases: Sequence[Case], outcomes: Sequence[Outcome], matches: Sequence[Match]) -> list[Difference]:
    return [
        Difference(case, outcome)
        for case, outcome, match in zip(cases, outcomes, matches, strict=True)
        if match is Match.DIFFERENT and not _is_just_deep(case, outcome)
    ]


def _wrong_on_large(exam: Exam, bench: Bench, runner: Runner) -> list[Difference]:
    """Only a wrong result counts on a large input: a right program may run out of stack or of floats there."""
    cases = exam.large_cases
    outcomes = runner.run(exam.large) if cases else []
    return [found for found in _wrong(cases, outcomes, bench.judge(cases, outcomes)) if found.outcome.returned]


def _is_just_deep(case: Case, outcome: Outcome) -> bool:
    """Running out of stack on a large number is like running out of steps. On small ones, it is endless recursion."""
    is_recursion = outcome.raised and "RecursionError" in outcome.value.classes
    return is_recursion and bool(_LARGE_NUMBER.search(spell_input("", case.input)))


def _confirmed(evidence: Study, bench: Bench, runner: Runner, wrong: list[Difference]) -> Difference | None:
    """The simplest difference that shows again when its input is the only one that a new process runs."""
    spare = evidence.ground.options.max_steps

    def first(cases: Sequence[Case], on: Runner = runner, spare: int = 0) -> Difference | None:
        outcomes = run_cases(on, cases, spare)
        return next(iter(_wrong(cases, outcomes, bench.judge(cases, outcomes))), None)

    smallest = by_size([found.case for found in wrong])[:3]
    start = next(found for found in wrong if found.case is smallest[0])
    (simplest,) = shrink(
        bench, evidence.domain, [start], lambda candidates: [None if runner.clock_decided else first(candidates[0])]
    )
    for case in (simplest.case, *smallest):
        with Runner(runner.source, runner.stage, evidence.ground.options) as alone:
            if (found := first([case], alone, spare)) or alone.clock_decided:
                return found
    return None
