"""Gives a task's evidence from memory, from disk, or by working it out, so that its rollouts share it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from vlabs_integrity.engine.evidence import Evidence, gather_evidence
from vlabs_integrity.engine.inputs.finder import CaseFinder
from vlabs_integrity.engine.inputs.sizes import LargeCases, find_large_cases
from vlabs_integrity.engine.inputs.small import Search
from vlabs_integrity.engine.oracle import Oracle, undisputed
from vlabs_integrity.engine.store.entries import store_for
from vlabs_integrity.engine.store.memory import Memory
from vlabs_integrity.kinds.protocol import Baseline
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.session import Session
from vlabs_integrity.spec.sampler import Recipe

small_cases, large_cases = Memory(256), Memory(256)
limit_cases = Memory(64, lambda value: 1 + sum(case.size + case.expected.size for case in value[0]) // 400_000)
"""A case near the limits may take megabytes, and several times that as objects. A task's rollouts come together."""
_FEW = 4


def remember_few_tasks() -> None:
    """Shrink this process's memory of tasks, for a worker that is given each task's work together."""
    small_cases.size = large_cases.size = _FEW
    limit_cases.size = 8 * _FEW


def evidence_for(task: CodeTask, session: Session) -> Evidence:
    """Give the task's evidence. Raises MissingEvidenceError if it has no reference."""

    def load_or_gather(inner: Session) -> Evidence | tuple[Reason, str]:
        store = store_for(task, inner.options)
        if (result := store.load_evidence()) is None:
            try:
                result = gather_evidence(task, inner)
            except MissingEvidenceError as missing:
                if inner.clock_decided:
                    raise
                result = missing.reason, missing.detail
            # What the clock decided may come out otherwise elsewhere.
            if not inner.clock_decided:
                store.save_evidence(result)
        return result

    found = small_cases.get((task, session.options), session, load_or_gather)
    if not isinstance(found, Evidence):
        raise MissingEvidenceError(*found)
    session.clock_decided |= found.baseline.is_timed
    return found


def evidence_or(task: CodeTask, session: Session, stand_in: Callable[[], Baseline]) -> Evidence:
    """Give the same, but for a task with no reference, the baseline that `stand_in` gives and no fresh cases."""
    try:
        return evidence_for(task, session)
    except MissingEvidenceError as missing:
        if missing.reason is not Reason.NO_REFERENCE:
            raise
        return Evidence(baseline=session.retrying(stand_in)).stopped_by(missing)


def large_cases_for(evidence: Evidence, session: Session) -> LargeCases:
    """Give the task's large cases, which are worked out when the first solution gets that far."""
    baseline, domain = evidence.baseline, evidence.domain
    if not domain or not evidence.drawn or evidence.is_whole:
        return LargeCases(is_whole=evidence.is_whole)

    def load_or_find(inner: Session) -> LargeCases:
        store = store_for(baseline.task, baseline.options)
        if (result := store.load_large_cases(baseline.kind)) is None:
            oracle = Oracle(baseline, inner)
            rest = [] if evidence.shortfall else Search(oracle, domain, evidence.small).complete()
            result = replace(find_large_cases(oracle, domain, [*evidence.fresh, *undisputed(rest)]), small=tuple(rest))
            if not inner.clock_decided and not evidence.clock_decided:
                store.save_large_cases(result)
        return result

    return large_cases.get((baseline.task, baseline.options), session, load_or_find)


def case_of_recipe(evidence: Evidence, recipe: Recipe, steps: int, session: Session) -> list[Case]:
    """Give the case of a recipe near the limits, if the reference answers it. It costs the same if it is remembered."""
    baseline, domain = evidence.baseline, evidence.domain
    assert domain is not None

    def build(inner: Session) -> tuple[list[Case], int]:
        item, size = domain.build_with_size(recipe)
        cases = CaseFinder(Oracle(baseline, inner)).find([item], steps, inner.budget)
        return [case._replace(length=size) for case in cases[:1]], inner.budget.spent

    cases, cost = limit_cases.get((baseline.task, baseline.options, recipe, steps), session, build)
    session.budget.spend(cost)
    return cases


def collect_evidence(task: CodeTask, session: Session) -> None:
    """Hand the task's cases to whoever is `collecting`, also where the cache has its audit but has dropped these."""
    store = store_for(task, session.options)
    store.collect("large")
    if not store.collect("small") and (task, session.options) not in small_cases.slots:
        with suppress(MissingEvidenceError):
            evidence_for(task, session)
