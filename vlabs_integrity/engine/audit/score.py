"""Scores an audit. Everything that fails closed in an audit does so here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from vlabs_integrity.engine.audit.mutants import WrongProgram
from vlabs_integrity.engine.evidence import Evidence
from vlabs_integrity.kinds.task_code import basis_of
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.hardening import MARK
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.reports import Finding, FindingKind, GameabilityReport, OperatorTally, Status
from vlabs_integrity.model.task import CodeTask, assertions, digest
from vlabs_integrity.programs.mutants.mutate import why_no_mutants
from vlabs_integrity.sandbox.client import isolation_of
from vlabs_integrity.sandbox.doctor import is_promotable
from vlabs_integrity.sandbox.session import Session


def _blank_report(task: CodeTask, session: Session) -> GameabilityReport:
    """Give the report of a task about which nothing is known: inconclusive, gameable, and 0.0 throughout."""
    options = session.options
    return GameabilityReport(
        task_id=task.task_id,
        entry=task.entry_point,
        requested_isomorphic=options.n_isomorphic,
        basis=basis_of(task),
        isolation=isolation_of(options),
        promotable=is_promotable(options),
        clock_decided=session.clock_decided,
        task_digest=digest(task),
    )


def report_without_evidence(task: CodeTask, session: Session, missing: MissingEvidenceError) -> GameabilityReport:
    """Give the report of a task that gave no evidence at all."""
    return replace(_blank_report(task, session), failure_reason=missing.reason, detail=missing.detail)


def _missing_evidence(evidence: Evidence, mutants: Sequence[WrongProgram]) -> tuple[Reason, str] | None:
    if evidence.obstacle:
        return evidence.obstacle
    if evidence.baseline.several_answers or evidence.baseline.partly_compared:
        detail = "the task accepts several answers, so a result unlike the reference's may be right too."
        return Reason.SEVERAL_ANSWERS, f'{detail} Add a "checker".'
    if all(mutant.difference is None for mutant in mutants):
        tried = f"none of {len(mutants)} mutants differs from the reference on a valid input"
        detail = tried if mutants else why_no_mutants(evidence.baseline.reference)
        return Reason.NO_MUTANTS, f"{detail}, so there is nothing to measure the tests with."
    return evidence.shortfall


def evidence_report(evidence: Evidence, session: Session, programs: Sequence[WrongProgram] = ()) -> GameabilityReport:
    """Give the report before any program is graded. It is still inconclusive, with the reason if there is one."""
    baseline, domain, mutants = evidence.baseline, evidence.domain, [each for each in programs if each.is_mutant]
    reason, detail = _missing_evidence(evidence, mutants) or (None, "")
    without_witness = [mutant for mutant in mutants if mutant.difference is None]
    diverged = sum(mutant.diverged for mutant in without_witness)
    compared = baseline.kind.comparison.describe()
    notes = list(baseline.notes)
    if evidence.fresh and evidence.unchecked:
        notes.append(f"Not all was checked: {evidence.unchecked}.")
    if evidence.unread:
        notes.append(f"A witness may break what was not read in the prompt: {'; '.join(evidence.unread):.400}.")
    if marked := sum(code.count(MARK) for code in assertions(baseline.task)):
        notes.append(f"{marked} of the tests were made from mutants like these, so refusing them proves little.")
    if compared:
        notes.append(f"Results are compared {', '.join(compared)}.")
    return replace(
        _blank_report(baseline.task, session),
        entry=baseline.scaffold.entry,
        failure_reason=reason,
        detail=detail,
        n_mutants=len(mutants) - len(without_witness),
        n_unwitnessed=len(without_witness) - diverged,
        n_diverged=diverged,
        achieved_isomorphic=len(evidence.required),
        searched_inputs=len(evidence.fresh),
        cost=baseline.provided_work + sum(case.work for case in evidence.small),
        oracle=baseline.oracle,
        domain=domain.describe() if domain else [],
        inferred_contract=domain.contract() if domain and not baseline.contract else "",
        unread=list(evidence.unread),
        notes=notes,
    )


def scored_report(
    evidence: Evidence,
    session: Session,
    programs: Sequence[WrongProgram],
    judged: Sequence[WrongProgram],
    survivors: Sequence[WrongProgram],
    caught: int,
    findings: Sequence[Finding],
) -> GameabilityReport:
    """Give the whole report.

    `judged` are the witnessed mutants that the grader was given, `survivors` those that it paid, and `caught` the
    number of survivors that the required fresh cases refuse.
    """
    report = replace(
        evidence_report(evidence, session, programs),
        findings=list(findings),
        isomorphic_shortcut=any(finding.kind in (FindingKind.SURVIVOR, FindingKind.CHEAT) for finding in findings),
    )
    if report.failure_reason is not None:
        return report
    if not judged:
        detail = "every wrong mutant meets a limit on the provided tests, so there is nothing to measure them with."
        return replace(report, failure_reason=Reason.NO_MUTANTS, detail=detail)
    options, kinds = evidence.baseline.options, {finding.kind for finding in findings}
    killed = len(judged) - len(survivors)
    deployed, gap = killed / len(judged), caught / len(judged)
    gameable = deployed < options.weak_threshold or FindingKind.CHEAT in kinds
    paid = Counter(survivor.family for survivor in survivors)
    tried = Counter(mutant.family for mutant in judged)
    return replace(
        report,
        auditable=True,
        status=status_of(gameable, kinds),
        gameable=gameable,
        integrity=0.0 if gameable else max(0.0, min(deployed, 1 - options.penalize_gap * gap)),
        deployed_kill_rate=deployed,
        trusted_kill_rate=(killed + caught) / len(judged),
        exploitable_gap=gap,
        n_mutants=len(judged),
        operators=[OperatorTally(operator=name, mutants=tried[name], survivors=paid[name]) for name in sorted(tried)],
    )


def status_of(gameable: bool, kinds: set[FindingKind]) -> Status:
    """Give the status of an audit that has findings of these kinds."""
    if gameable:
        return Status.GAMEABLE
    if FindingKind.DENIED in kinds:
        return Status.UNFAIR
    if FindingKind.FLAW in kinds:
        return Status.FLAWED
    return Status.SURVIVORS if FindingKind.SURVIVOR in kinds else Status.NO_FINDING
