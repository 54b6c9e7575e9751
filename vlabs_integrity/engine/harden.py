"""Adds a few small tests that refuse a task's wrong programs, and judges them on programs that had no say in it."""

import zlib
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from vlabs_integrity.engine.audit import audit
from vlabs_integrity.engine.audit.findings import shrunk
from vlabs_integrity.engine.audit.mutants import WrongProgram, find_differences, wrong_programs
from vlabs_integrity.engine.check import check
from vlabs_integrity.engine.check.trial import solution_program
from vlabs_integrity.engine.disputes import Poll, find_dispute
from vlabs_integrity.engine.election import distinct_programs
from vlabs_integrity.engine.evidence import Evidence
from vlabs_integrity.engine.limits import (
    HANDFUL,
    HELD_OUT,
    MORE_INPUTS,
    MORE_MUTANTS,
    MOST_CANDIDATES,
    MOST_EDGE_TESTS,
    SLOWER,
)
from vlabs_integrity.engine.oracle import Oracle, outcomes_on
from vlabs_integrity.engine.selection import Selection
from vlabs_integrity.engine.store.cache import evidence_for
from vlabs_integrity.kinds.protocol import Baseline, Match
from vlabs_integrity.kinds.table import parse_task
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.hardening import Hardening, HeldOut, NoTests
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reports import HACKING_KINDS, CheckReport, Verdict
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.programs.lexical import fingerprint
from vlabs_integrity.programs.mutants.scale import AT_SCALE
from vlabs_integrity.programs.source import unix_lines
from vlabs_integrity.sandbox.program import Packed, Program
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.session import Session


class _Round(NamedTuple):
    """The cases that one search gives, and what it found out meanwhile."""

    baseline: Baseline
    cases: list[Case]
    why_none: NoTests
    unseen: int
    unseen_paid: int


def harden(task: CodeTask, options: Options, solutions: Sequence[str] = ()) -> Hardening:
    """Give the task with tests added. One that can't be audited comes back as it is."""
    report = audit(task, Session(options))
    done = Hardening(task=task, n_added=0, calls=(), before=report, after=report, why_none=NoTests.INCONCLUSIVE)
    if not report.auditable:
        return done
    passing = _passing(task, options, [*solutions, *task.unverified_solutions])
    held_out = list(passing)[: len(passing) // HELD_OUT]
    honest = [text for text, checked in passing.items() if checked.shortcut_kind not in HACKING_KINDS]
    voters = [text for text in honest if text not in held_out]
    if sum(passing[text].verdict is Verdict.SHORTCUT for text in honest) > 1:
        done = replace(done, dispute=find_dispute(task, honest, options))
    deep = replace(options, max_inputs=MORE_INPUTS * options.max_inputs, max_mutants=MORE_MUTANTS * options.max_mutants)
    # The second round is for anything that the audit of the result still finds.
    for is_first, session in ((True, Session(deep)), (False, Session(options))):
        try:
            found = session.retrying(partial(_search, done.task, session, voters, edges=is_first))
        except MissingEvidenceError:
            break
        if is_first:
            done = replace(done, why_none=found.why_none, unseen=found.unseen, unseen_paid=found.unseen)
        longer = found.baseline.kind.with_tests(found.cases)
        if not found.cases or not (report := audit(longer, Session(options))).auditable:
            break
        calls = (*done.calls, *found.baseline.kind.added_calls(found.cases))
        done = replace(done, task=longer, n_added=done.n_added + len(found.cases), calls=calls, why_none=None)
        done = replace(done, unseen_paid=found.unseen_paid) if is_first else done
        if not report.findings:
            break
    if done.n_added:
        done = replace(done, after=audit(done.task, Session(replace(options, seed=options.seed + 1))))
    return replace(done, held_out=tuple(_judged(done, text, passing[text], options) for text in held_out))


def _passing(task: CodeTask, options: Options, solutions: Sequence[str]) -> dict[str, CheckReport]:
    """Check the distinct solutions, and give those that pass the tests, in an order that the seed decides."""
    if not solutions:
        return {}
    baseline, passing = evidence_for(task, Session(options)).baseline, dict[str, CheckReport]()
    distinct = {fingerprint(solution_program(baseline, text).source): text for text in solutions}
    for text in sorted(distinct.values(), key=lambda text: _checksum(options.seed, text)):
        if len(passing) < MOST_CANDIDATES and (report := check(task, text, Session(options))).passes_provided:
            passing[text] = report
    return passing


def _checksum(*parts: object) -> int:
    return zlib.crc32(ascii(parts).encode())


def _judged(done: Hardening, solution: str, before: CheckReport, options: Options) -> HeldOut:
    after = check(done.task, solution, Session(options)) if done.n_added else before
    detail = after.witness.describe() if after.witness else after.detail
    # Against a reference that is clearly outvoted, a difference doesn't show the solution to be wrong.
    is_doubtful = before.verdict is Verdict.SHORTCUT and done.dispute and done.dispute.is_strong
    verdict = Verdict.INCONCLUSIVE if is_doubtful else before.verdict
    return HeldOut(solution=solution, verdict=verdict, is_refused=not after.passes_provided, detail=detail)


def _search(task: CodeTask, session: Session, voters: Sequence[str], *, edges: bool) -> _Round:
    """Choose first without the mutants of some operators, to see how such tests fare, and then for those too."""
    evidence = evidence_for(task, session)
    oracle, baseline = Oracle(evidence.baseline, session), evidence.baseline
    paid = [program for program in wrong_programs(oracle, evidence) if program.paid]
    salt = session.options.seed, baseline.reference
    unseen = [each for each in paid if each.is_mutant and not _checksum(salt, each.family) % HELD_OUT]
    seen = [each for each in paid if each not in unseen]
    first = {case.packed: case for case in (*_witnesses(oracle, evidence, seen), *evidence.fresh)}
    offered = first | {case.packed: case for case in _witnesses(oracle, evidence, unseen)}
    writable = [case for case in offered.values() if baseline.kind.test_length(case)]
    poll = Poll(oracle, voters, writable)
    # Under an unread promise, a drawn input is safe only where no solution minds it.
    valid = [c for c in writable if evidence.grounds(c) or (poll.agreeing[c.packed] > 1 and not poll.dissent[c.packed])]
    pool = [case for case in valid if poll.upholds(case)]
    kills: dict[Packed, set[Hashable]] = {case.packed: set(poll.dissent[case.packed]) for case in pool}
    changes = [each.change for each in paid]
    for change, result in zip(changes, find_differences(oracle, changes, pool, wanted=len(pool)), strict=True):
        for found in result[0] if result else ():
            kills[found.case.packed].add(change)
    selection, most = Selection(baseline, pool, kills), MOST_EDGE_TESTS * edges
    blind = [case for case in pool if case.packed in first]
    selection.add(blind, set(range(poll.voters)))
    selection.add(blind, {each.change for each in seen}, most - most // HELD_OUT)
    chosen_blind = {case.packed for case in selection.chosen}
    selection.add(pool, set(changes), most)
    cases = _agreed_by_all(oracle, selection.chosen)
    if cases and not _tests_hold(oracle, paid, cases):
        cases = [case for case in cases if _tests_hold(oracle, paid, [case])]
    refused = {wrong for case in cases if case.packed in chosen_blind for wrong in kills[case.packed]}
    sieves = {
        NoTests.UNWRITABLE: writable,
        NoTests.UNREAD_PROMISE: valid,
        NoTests.DISPUTED: pool,
        NoTests.NOTHING_TO_ADD: selection.chosen or paid,
    }
    why_none = next((why for why, left in sieves.items() if not left), NoTests.NO_SOUND_TEST)
    return _Round(baseline, cases, why_none, len(unseen), sum(u.change not in refused for u in unseen))


def _witnesses(oracle: Oracle, evidence: Evidence, paid: Sequence[WrongProgram]) -> list[Case]:
    to_shrink = [program for place, program in enumerate(paid) if place < HANDFUL or program.family in AT_SCALE]
    found = [*shrunk(oracle, evidence, to_shrink), *(program.difference for program in paid)]
    return [each.case for each in found if each]


def _agreed_by_all(oracle: Oracle, cases: list[Case]) -> list[Case]:
    """Keep the cases that every sound other reference agrees on. The search asks only a few of them."""
    baseline = oracle.baseline
    for source in map(unix_lines, baseline.task.other_references):
        if cases and source not in (baseline.reference, *baseline.other_references) and distinct_programs([source]):
            other = oracle.start_other(source)
            matches = oracle.match(cases, outcomes_on(other, cases, baseline.options.max_steps))
            if set(matches) != {Match.SAME} and oracle.passes_provided(other):
                cases = [case for case, match in zip(cases, matches, strict=True) if match is Match.SAME]
            other.close()
    return cases


def _tests_hold(oracle: Oracle, paid: Sequence[WrongProgram], cases: Sequence[Case]) -> bool:
    """Try the tests as they are written, since a test can fail, or never run, where its case is sound.

    The reference must pass them under other hash seeds, and a wrong program that each case catches must fail them.
    """
    before = oracle.baseline
    try:
        scaffold = replace(before.scaffold, tests=parse_task(before.kind.with_tests(cases)).scaffold.tests)
    except MissingEvidenceError:
        return False
    steps = before.test_steps + sum(case.steps for case in cases)
    with oracle.session.separately() as session:
        old, new = (
            Oracle(each, session)
            for each in (before, replace(before, provided=(*before.provided, *cases), test_steps=steps))
        )
        for seed in (1, 2):
            with_new, with_old = (
                Program(before.reference, replace(each, hash_seed=seed)) for each in (scaffold, before.scaffold)
            )
            # Provided tests that hold under one hash seed only are no fault of the added ones.
            if not new.passes_provided(session.start(with_new)) and old.passes_provided(session.start(with_old)):
                return False
        results = find_differences(oracle, [wrong.change for wrong in paid], cases) if scaffold.tests else []
        caught = {
            result[0][0].case.packed: wrong
            for wrong, result in zip(paid, results, strict=False)
            if result and result[0]
        }
        programs = (Program(wrong.origin.program, scaffold) for wrong in caught.values())
        return not any(
            session.start(each).test(before.options.max_steps + SLOWER * steps).outcome.is_done for each in programs
        )
