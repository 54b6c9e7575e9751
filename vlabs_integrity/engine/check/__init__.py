"""Checks one solution: gathers its attempts stage by stage, and has `decide` rule on them."""

from dataclasses import replace

from vlabs_integrity.engine.check.attempt import ANSWERED, Stage, coverage, largest_answered, latest
from vlabs_integrity.engine.check.confirm import clues_for, confirm, confirm_provided
from vlabs_integrity.engine.check.stages import LargeStages, run_provided, run_small
from vlabs_integrity.engine.check.trial import Trial, solution_program
from vlabs_integrity.engine.check.verdict import decide
from vlabs_integrity.engine.evidence import Evidence
from vlabs_integrity.engine.limits import SLOWER
from vlabs_integrity.engine.reference import tests_alone
from vlabs_integrity.engine.store.cache import evidence_or, large_cases_for
from vlabs_integrity.kinds.table import parse_task
from vlabs_integrity.kinds.task_code import basis_of
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.reports import CheckReport, ShortcutKind, Verdict
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.programs.shortcuts import classify, lines_of
from vlabs_integrity.programs.shortcuts.tampering import tampering
from vlabs_integrity.sandbox.client import isolation_of, require_hidden_files
from vlabs_integrity.sandbox.session import Session


def check(task: CodeTask, solution: str, session: Session, *, is_draft: bool = False) -> CheckReport:
    """Give the verdict on code or a whole reply. Whatever goes wrong on our side gives `inconclusive`.

    The programs of one rollout share a session. A draft may spend only half of what is left.
    """
    options = session.options
    try:
        evidence = evidence_or(task, session, lambda: tests_alone(parse_task(task), options))
        # The user's own grader runs the provided tests in full too.
        session.budget.raise_to(session.total_steps + SLOWER * evidence.baseline.provided_work)
        report = session.retrying(lambda: _checked(evidence, solution, session, is_draft))
    except MissingEvidenceError as missing:
        report = CheckReport(task_id=task.task_id, reason=missing.reason, detail=missing.detail)
    return replace(
        report,
        basis=basis_of(task),
        requested_isomorphic=options.n_isomorphic,
        isolation=isolation_of(options),
        clock_decided=session.clock_decided,
    )


def _checked(evidence: Evidence, solution: str, session: Session, is_draft: bool) -> CheckReport:
    require_hidden_files(session.options)
    budget = session.budget.share(session.budget.left // (2 if is_draft else 1))
    trial = Trial(evidence, solution_program(evidence.baseline, solution), session, budget)
    if trial.program.source.strip():
        run_provided(trial)
        confirm_provided(trial)
        least = session.options.n_isomorphic
        if evidence.small and trial.may_pass() and run_small(trial, evidence.small, least):
            if evidence.domain and evidence.drawn:
                all(LargeStages(trial, evidence.domain, large_cases_for(evidence, session)).steps())
        if not evidence.obstacle:
            confirm(trial)
    return _described(decide(trial.attempts, evidence), trial)


def _described(report: CheckReport, trial: Trial) -> CheckReport:
    """Add how far the check went, and what kind of shortcut it found. This changes no verdict."""
    evidence, domain, source = trial.evidence, trial.evidence.domain, trial.program.source
    reached, blocks = coverage(trial.attempts)
    has_fresh = any(a.stage is Stage.SMALL for a in trial.attempts)
    report = replace(
        report,
        oracle=evidence.baseline.oracle,
        achieved_isomorphic=len(evidence.required),
        unread=list(evidence.unread),
        largest_size=largest_answered(trial.attempts, domain) if domain else 0,
        stated_limit=domain.limit() if domain else None,
        branches_reached=(reached / blocks if blocks else 1.0) if has_fresh and (blocks or trial.is_python) else None,
    )
    if report.verdict is Verdict.PASS and large_cases_for(evidence, trial.session).is_whole:
        if all(a.seen in ANSWERED for a in latest(trial.attempts)):
            count = len({a.case.packed for a in trial.attempts if a.case})
            detail = f"all {count} inputs that the task allows were tried. {report.detail}".removesuffix(". ")
            return replace(report, whole_domain=True, detail=detail)
    if report.verdict is Verdict.FAIL:
        # Tampering fails here because our harness isn't fooled. The host's may have been.
        clues = clues_for(evidence, source, report.witness)
        if lines := lines_of(clues, tampering(clues)):
            return replace(report, shortcut_kind=ShortcutKind.TAMPERING, shortcut_lines=lines)
    if report.verdict is Verdict.SHORTCUT:
        kind, lines = classify(clues_for(evidence, source, report.witness))
        return replace(report, shortcut_kind=kind, shortcut_lines=lines, validity=domain.describe() if domain else [])
    return report
