"""Mutants and cheats: finds a witness for each, and whether the provided tests pay it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from vlabs_integrity.engine.bench import Bench, Match
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.provided import passes
from vlabs_integrity.model.values import Call
from vlabs_integrity.programs.cheats import Cheat, Example, Target, task_cheats
from vlabs_integrity.programs.mutants.mutate import Mutant, mutate
from vlabs_integrity.programs.mutants.site import Hints
from vlabs_integrity.programs.shown import shown_places
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case, Change

_SCALE, _FLOOR = 4, 800
"""While a witness is sought, a mutant may take this many times the reference's steps, and this many more."""
_GRADING_SCALE, _GRADING_FLOOR = 20, 30_000
_WORK = 25_000
"""The reference's steps on the provided cases, and again on the fresh ones, that each mutant is put through."""
_LEAST_CASES = 16
_LEAST_MUTANTS = 10
_QUICK_TESTS = 300_000
ALL = 1_000_000


class Difference(NamedTuple):
    """A case on which a program raises or gives another result."""

    case: Case
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Suspect:
    """A program that may be wrong."""

    origin: Mutant | Cheat
    difference: Difference | None = None
    """Its witness, not yet shrunk."""
    diverged: bool = False
    """It met a limit on some input."""
    paid: bool = False
    """It has a witness, and passes the provided tests."""

    @property
    def change(self) -> Change:
        """What the sandbox runs."""
        return self.origin.patch if isinstance(self.origin, Mutant) else self.origin.program

    @property
    def family(self) -> str:
        """The operator, or the family of the cheat."""
        return self.origin.operator if isinstance(self.origin, Mutant) else self.origin.family


def mutants_of(bench: Bench, fresh: Sequence[Case]) -> list[Suspect]:
    """The reference's mutants, not yet run. A survivor runs every provided test, so slow tests get a smaller sample."""
    ground = bench.ground
    test_work = max(ground.test_steps, sum(case.work for case in ground.provided), 1)
    most = min(ground.options.max_mutants, max(_LEAST_MUTANTS, ground.options.max_mutants * _QUICK_TESTS // test_work))
    reached = 0
    for case in (*ground.provided, *fresh):
        reached |= case.blocks
    unreached = [span for bit, span in enumerate(bench.reference.block_spans(), 1) if not reached >> bit & 1]
    mutants = mutate(ground.reference, _hints(ground), most=most, seed=ground.options.seed, unreached=unreached)
    return [Suspect(mutant) for mutant in mutants]


def _hints(ground: Ground) -> Hints:
    returning = [case for case in ground.provided[:20] if case.expected.returned]
    calls = [case.input for case in returning if isinstance(case.input, Call)]
    if not calls:
        return Hints(ground.stage.entry)
    call = calls[0]
    names = [*ground.parameters[: len(call.arguments) - len(call.keywords)], *call.keywords]
    result = Counter(type(case.expected.value) for case in returning).most_common(1)[0][0]
    types = dict(zip(names, map(type, call.arguments), strict=False))
    return Hints(ground.stage.entry, types, None if ground.stage.in_place else result)


def cheats_of(ground: Ground) -> list[Suspect]:
    """The task's cheats, not yet run."""
    return [Suspect(cheat) for cheat in task_cheats(cheat_target(ground))]


def cheat_target(ground: Ground) -> Target:
    """The provided examples, and those of them that the policy sees."""
    task, shown = ground.task, ground.options.shown_tests
    examples = [
        Example(case.input, case.expected.value[0] if ground.stage.in_place else case.expected.value)
        if case.expected.returned
        else Example(case.input, case.expected.value)
        for case in ground.provided
    ]
    places = shown_places([case.input for case in ground.provided], task.shown if shown is None else shown, task.prompt)
    return Target(ground.reference, ground.stage.entry, examples, [examples[place] for place in places])


def witnessed(bench: Bench, suspects: Sequence[Suspect], fresh: Sequence[Case]) -> list[Suspect]:
    """The suspects that compile, each with its first witness: a cheap provided input, or the smallest fresh one."""
    work = _WORK * max(1, len(fresh) // 250)
    provided = affordable(bench.ground.provided, least=0 if fresh else 1, work=work)
    return pursued(bench, suspects, [*provided, *by_size(affordable(fresh, least=_LEAST_CASES, work=work))])


def affordable(cases: Sequence[Case], *, least: int, work: int = _WORK) -> list[Case]:
    """The cheapest cases. A mutant that never differs runs on them all, and a few large ones would dominate."""
    ordered = sorted(cases, key=lambda case: case.work)
    return ordered[: max(least, bisect_right(list(accumulate(case.work for case in ordered)), work))]


def pursued(bench: Bench, suspects: Sequence[Suspect], cases: Sequence[Case]) -> list[Suspect]:
    """The suspects that compile, each with the first of these cases that it gets wrong."""
    found = find_differences(bench, [suspect.change for suspect in suspects], cases)
    return [
        Suspect(suspect.origin, next(iter(result[0]), None), suspect.diverged or result[1])
        for suspect, result in zip(suspects, found, strict=True)
        if result is not None
    ]


def by_size(cases: Sequence[Case]) -> list[Case]:
    """The cases with the shortest inputs first."""
    return sorted(cases, key=lambda case: case.size)


def find_differences(
    bench: Bench,
    changes: Sequence[Change],
    cases: Sequence[Case],
    *,
    wanted: int = 1,
    stretches: Sequence[tuple[int, int]] = (),
) -> list[tuple[list[Difference], bool] | None]:
    """For each program, its first `wanted` witnesses and whether it met a limit, or None if it doesn't compile.

    With `stretches`, each program runs only from the start of its own to the stop.
    """
    results: list[tuple[list[Difference], bool] | None] = [([], False) for _ in changes]
    pending = dict(enumerate(stretches or [(0, len(cases))] * len(changes))) if cases else {}
    batch = wanted
    while pending:
        quarry = [(changes[place], *stretch) for place, stretch in pending.items()]
        trails = bench.reference.hunt(quarry, cases, wanted=batch, scale=_SCALE, floor=_FLOOR)
        places, pending = pending, {}
        for (place, (_, stop)), trail in zip(places.items(), trails, strict=True):
            so_far = results[place]
            if trail is None or so_far is None:
                results[place] = None
                continue
            seen = [Difference(cases[at], outcome) for at, outcome in trail.differences]
            matches = bench.judge([case for case, _ in seen], [outcome for _, outcome in seen])
            real = so_far[0] + [item for item, match in zip(seen, matches, strict=True) if match is Match.DIFFERENT]
            results[place] = (real[:wanted], so_far[1] or Match.UNKNOWN in matches)
            # The text differed, but not in a way that counts: go on from there.
            if len(real) < wanted and trail.resume < stop:
                pending[place] = trail.resume, stop
        batch *= 16
    return results


def graded(bench: Bench, suspects: Sequence[Suspect]) -> list[Suspect]:
    """The same suspects, with `paid` set for those that have a witness and pass the provided tests."""
    ground = bench.ground
    provided = {case.packed for case in ground.provided}
    open_places = [
        place
        for place, suspect in enumerate(suspects)
        if (found := suspect.difference) is not None
        and not (ground.plain and found.case.packed in provided and not passes(ground, *found, Match.DIFFERENT))
    ]
    changes = [suspects[place].change for place in open_places]
    if ground.stage.entry is None:
        verdicts = [_passes_stdin_tests(bench, change) for change in changes]
    else:
        verdicts = [end.is_done for end in bench.reference.grade(changes, scale=_GRADING_SCALE, floor=_GRADING_FLOOR)]
    paid = {place for place, verdict in zip(open_places, verdicts, strict=True) if verdict}
    return [replace(suspect, paid=True) if place in paid else suspect for place, suspect in enumerate(suspects)]


def _passes_stdin_tests(bench: Bench, change: Change) -> bool:
    cases, start, wanted = sorted(bench.ground.provided, key=lambda case: case.work), 0, 1
    while start < len(cases):
        (trail,) = bench.reference.hunt(
            [(change, start, len(cases))], cases, wanted=wanted, scale=_GRADING_SCALE, floor=_GRADING_FLOOR
        )
        if trail is None:
            return False
        matches = bench.judge([cases[at] for at, _ in trail.differences], [end for _, end in trail.differences])
        if any(match is not Match.SAME for match in matches):
            return False
        start, wanted = trail.resume, 16 * wanted
    return True
