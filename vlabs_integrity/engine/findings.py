"""Turns a paid mutant or cheat into a finding."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, pairwise

from vlabs_integrity.engine.asserts import write_test
from vlabs_integrity.engine.bench import Bench
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.study import Study
from vlabs_integrity.engine.suspects import Difference, Suspect, find_differences
from vlabs_integrity.engine.witnesses import as_witness, shrink
from vlabs_integrity.model.reports import Finding, FindingKind
from vlabs_integrity.programs.mutants.mutate import Mutant
from vlabs_integrity.programs.source import diff
from vlabs_integrity.sandbox.reference import Case


def shrunk(bench: Bench, study: Study, suspects: Sequence[Suspect]) -> list[Difference]:
    """The simplest witness of each suspect. They must all have one."""

    def firsts(candidates: Mapping[int, Sequence[Case]]) -> list[Difference | None]:
        ends = [0, *accumulate(map(len, candidates.values()))]
        changes, cases = [suspects[place].change for place in candidates], [*chain(*candidates.values())]
        results = find_differences(bench, changes, cases, stretches=list(pairwise(ends)))
        return [result[0][0] if result and result[0] else None for result in results]

    return shrink(bench, study.domain, [found for suspect in suspects if (found := suspect.difference)], firsts)


def findings_for(bench: Bench, study: Study, paid: Sequence[Suspect]) -> list[Finding]:
    """The finding for each suspect that has a witness and is paid."""
    return [_finding(study.ground, *pair) for pair in zip(paid, shrunk(bench, study, paid), strict=True)]


def _finding(ground: Ground, suspect: Suspect, found: Difference) -> Finding:
    program = suspect.origin.program
    is_mutant = isinstance(suspect.origin, Mutant)
    return Finding(
        kind=FindingKind.SURVIVOR if is_mutant else FindingKind.CHEAT,
        name=suspect.origin.name,
        family=suspect.family,
        program=program,
        witness=as_witness(ground, found),
        diff=diff(ground.reference, program) if is_mutant else "",
        test=write_test(ground, found.case) or "",
    )


def count_caught_by_required(bench: Bench, study: Study, survivors: Sequence[Suspect]) -> int:
    """How many of the survivors get one of the required fresh cases wrong."""
    results = find_differences(bench, [survivor.change for survivor in survivors], study.required)
    return sum(bool(result and result[0]) for result in results)
