"""Makes a task's mutants and cheats, finds a witness for each, and whether the provided tests pay it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vlabs_integrity.engine.evidence import Evidence
from vlabs_integrity.engine.inputs.shrink import Difference
from vlabs_integrity.engine.inputs.sizes import spread
from vlabs_integrity.engine.inputs.small import Search
from vlabs_integrity.engine.limits import (
    COSTLY,
    HANDFUL,
    LEAST_MUTANTS,
    LEAST_RUNS,
    MUTANT_SLOWER,
    MUTANT_STEPS,
    MUTANT_WORK,
    QUICK_MUTANT,
    SEARCH,
    SLOWER,
    SPARE,
)
from vlabs_integrity.engine.oracle import Oracle, undisputed
from vlabs_integrity.engine.store.cache import large_cases_for
from vlabs_integrity.kinds.protocol import Match
from vlabs_integrity.model.options import Options
from vlabs_integrity.programs.cheats import Cheat
from vlabs_integrity.programs.mutants.mutate import Mutant, mutate
from vlabs_integrity.programs.mutants.scale import AT_SCALE
from vlabs_integrity.sandbox.reference import Case, Change, cheapest


@dataclass(frozen=True, slots=True)
class WrongProgram:
    """A mutant or a cheat. It counts as wrong only once it has a witness."""

    origin: Mutant | Cheat
    difference: Difference | None = None
    """Its witness, not yet shrunk."""
    diverged: bool = False
    """It met a limit on some input."""
    paid: bool = False
    """It has a witness, and passes the provided tests."""
    ungraded: bool = False
    """It has a witness, and met a limit of ours on the provided tests. That is neither paid nor a kill."""

    @property
    def change(self) -> Change:
        """What the sandbox runs."""
        return self.origin.patch if isinstance(self.origin, Mutant) else self.origin.program

    @property
    def is_mutant(self) -> bool:
        """Whether it is a mutant. Otherwise it is a cheat."""
        return isinstance(self.origin, Mutant)

    @property
    def family(self) -> str:
        """The operator, or the family of the cheat."""
        return self.origin.operator if isinstance(self.origin, Mutant) else self.origin.family


def wrong_programs(oracle: Oracle, evidence: Evidence) -> list[WrongProgram]:
    """Give the mutants and the cheats that compile, each with its witness and its grade."""
    if evidence.obstacle:
        return []
    baseline, fresh = evidence.baseline, evidence.fresh
    work = MUTANT_WORK * max(1, 3 * len(fresh) // Options.max_inputs, MUTANT_SLOWER * baseline.scaffold.uses_tables)
    provided = cheapest(baseline.provided, work, 0 if fresh else 1)
    sources = (undisputed(evidence.generated), undisputed(evidence.drawn))
    small = [case for cases in sources for case in by_size(cheapest(cases, work, Options.n_isomorphic))]
    each = baseline.provided_work + sum(case.work for case in small)
    programs = [
        *map(WrongProgram, _mutants(oracle, evidence, each)),
        *map(WrongProgram, baseline.kind.cheats(baseline)),
    ]
    programs = with_witnesses(oracle, programs, [*provided, *small])
    if any(program.difference is None and program.family in AT_SCALE for program in programs):
        large = by_size(cheapest(undisputed(large_cases_for(evidence, oracle.session).cases), SPARE, 1))
        programs = _pursued(oracle, programs, [each for each in programs if each.family in AT_SCALE], large)
    tried = {case.packed for case in small}
    untried = spread([case for case in by_size(fresh) if case.packed not in tried], HANDFUL)
    return _graded(oracle, _searched(oracle, evidence, programs, untried, work))


def _searched(
    oracle: Oracle, evidence: Evidence, programs: list[WrongProgram], untried: Sequence[Case], work: int
) -> list[WrongProgram]:
    """Draw more cases for the programs that have no witness, for as long as each round finds one."""
    domain, fresh = evidence.domain, evidence.fresh
    is_open = not evidence.is_whole and not evidence.unread and sum(case.work for case in fresh) < SEARCH // 2
    search, before = Search(oracle, domain, fresh) if domain and is_open else None, 0
    for _ in range(LEAST_RUNS if search else 1):
        rest = [program for program in programs if program.difference is None and not program.diverged]
        if len(rest) in (0, before):
            break
        cases = [*untried, *undisputed(search.more(len(fresh) // 2 + HANDFUL) if search else ())]
        programs, before, untried = _pursued(oracle, programs, rest, by_size(cheapest(cases, work, 0))), len(rest), ()
    return programs


def _mutants(oracle: Oracle, evidence: Evidence, work: int) -> list[Mutant]:
    """Make the mutants: fewer if one that survives costs much `work`."""
    baseline, options, domain = evidence.baseline, evidence.baseline.options, evidence.domain
    most = min(options.max_mutants, max(LEAST_MUTANTS, options.max_mutants * QUICK_MUTANT // max(work, 1)))
    reached = 0
    for case in (*baseline.provided, *evidence.fresh):
        reached |= case.blocks
    unreached = [span for bit, span in enumerate(oracle.reference.block_spans(), 1) if not reached >> bit & 1]
    limit = (domain.limit() or 0) if domain and options.depth != "quick" else 0
    hints = replace(baseline.kind.hints(baseline), limit=limit, uses_tables=baseline.scaffold.uses_tables)
    return mutate(baseline.reference, hints, most=most, seed=options.seed, unreached=unreached)


def with_witnesses(oracle: Oracle, programs: Sequence[WrongProgram], cases: Sequence[Case]) -> list[WrongProgram]:
    """Give the programs that compile, each with the first of these cases that it gets wrong."""
    found = find_differences(oracle, [program.change for program in programs], cases)
    return [
        WrongProgram(program.origin, next(iter(result[0]), None), program.diverged or result[1])
        for program, result in zip(programs, found, strict=True)
        if result is not None
    ]


def _pursued(
    oracle: Oracle, programs: Sequence[WrongProgram], chosen: Sequence[WrongProgram], cases: Sequence[Case]
) -> list[WrongProgram]:
    """Give the same programs, after those of the chosen that have no witness were also run on these cases."""
    again = with_witnesses(oracle, [program for program in chosen if program.difference is None], cases)
    found = {program.change: program for program in again}
    return [found.get(program.change, program) for program in programs]


def by_size(cases: Sequence[Case]) -> list[Case]:
    """Put the cases with the shortest inputs first."""
    return sorted(cases, key=lambda case: case.size)


def find_differences(
    oracle: Oracle,
    changes: Sequence[Change],
    cases: Sequence[Case],
    *,
    wanted: int = 1,
    stretches: Sequence[tuple[int, int]] = (),
    limits: tuple[int, int] = (MUTANT_SLOWER, MUTANT_STEPS),
) -> list[tuple[list[Difference], bool] | None]:
    """Give for each program its first `wanted` witnesses and whether it met a limit, or None if it doesn't compile.

    With `stretches`, each program runs only from the start of its own to the stop. `limits` are a multiple of the
    reference's steps, and the steps on top of that.
    """
    results: list[tuple[list[Difference], bool] | None] = [([], False) for _ in changes]
    pending = dict(enumerate(stretches or [(0, len(cases))] * len(changes))) if cases else {}
    batch = wanted
    while pending:
        stretched = [(changes[place], *stretch) for place, stretch in pending.items()]
        hunted = oracle.reference.hunt(stretched, cases, wanted=batch, scale=limits[0], floor=limits[1])
        places, pending = pending, {}
        for (place, (_, stop)), found in zip(places.items(), hunted, strict=True):
            so_far = results[place]
            if found is None or so_far is None:
                results[place] = None
                continue
            seen = [Difference(cases[at], outcome) for at, outcome in found.differences]
            matches = oracle.match([case for case, _ in seen], [outcome for _, outcome in seen])
            real = so_far[0] + [item for item, match in zip(seen, matches, strict=True) if match is Match.DIFFERENT]
            results[place] = (real[:wanted], so_far[1] or Match.UNKNOWN in matches)
            # The text differed, but not in a way that counts: go on from there.
            if len(real) < wanted and found.resume < stop:
                pending[place] = found.resume, stop
        batch *= HANDFUL
    return results


def _graded(oracle: Oracle, programs: Sequence[WrongProgram]) -> list[WrongProgram]:
    """Give the same programs, with what the provided tests make of those that have a witness."""
    baseline = oracle.baseline
    provided = {case.packed for case in baseline.provided if baseline.plain}
    paid: dict[Change, bool | None] = {
        program.change: None
        for program in programs
        if (found := program.difference) is not None
        and (found.case.packed not in provided or oracle.passes_test(*found, Match.DIFFERENT))
    }
    # Most that meet the first limit never end, so only they get the second.
    for limits in ((MUTANT_SLOWER, COSTLY), (SLOWER, max(COSTLY, baseline.options.max_steps // HANDFUL))):
        changes = [change for change, is_paid in paid.items() if is_paid is None]
        if oracle.session.budget.left or limits[0] == MUTANT_SLOWER:
            paid.update(zip(changes, pass_provided(oracle, changes, limits), strict=True))
    return [
        replace(program, paid=paid[program.change] is True, ungraded=paid[program.change] is None)
        if program.change in paid
        else program
        for program in programs
    ]


def pass_provided(oracle: Oracle, changes: Sequence[Change], limits: tuple[int, int]) -> list[bool | None]:
    """Say whether each program passes the provided tests, or give None where it meets a limit first."""
    baseline = oracle.baseline
    if baseline.scaffold.tests:
        ends = oracle.reference.grade(changes, limits[0] * baseline.test_steps + limits[1])
        return [None if end.stopped and not end.exited else end.is_done for end in ends]
    results = find_differences(oracle, changes, sorted(baseline.provided, key=lambda case: case.work), limits=limits)
    return [False if result is None or result[0] else None if result[1] else True for result in results]
