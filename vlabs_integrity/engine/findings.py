"""Turns a paid mutant or cheat into a finding."""

from collections.abc import Sequence

from vlabs_integrity.engine.asserts import write_test
from vlabs_integrity.engine.bench import Bench
from vlabs_integrity.engine.study import Study
from vlabs_integrity.engine.suspects import Difference, Suspect, find_differences
from vlabs_integrity.engine.witnesses import as_witness, shrink
from vlabs_integrity.model.reports import Finding, FindingKind
from vlabs_integrity.programs.mutants.mutate import Mutant
from vlabs_integrity.programs.source import diff
from vlabs_integrity.sandbox.reference import Case


def shrunk(bench: Bench, study: Study, suspect: Suspect) -> Difference:
    """The simplest witness of a suspect that has one."""
    assert suspect.difference is not None

    def first(cases: Sequence[Case]) -> Difference | None:
        (result,) = find_differences(bench, [suspect.change], cases)
        return result[0][0] if result and result[0] else None

    return shrink(bench, study.domain, suspect.difference, first)


def finding_for(bench: Bench, study: Study, suspect: Suspect) -> Finding:
    """The finding for a suspect that has a witness and is paid."""
    ground, found, program = study.ground, shrunk(bench, study, suspect), suspect.origin.program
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
