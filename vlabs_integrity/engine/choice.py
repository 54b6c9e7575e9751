"""Chooses the cases that hardening adds."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from vlabs_integrity.engine.asserts import write_test
from vlabs_integrity.engine.bench import Bench
from vlabs_integrity.engine.findings import shrunk
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.study import Study
from vlabs_integrity.engine.suspects import ALL, Suspect, find_differences
from vlabs_integrity.inputs.traits import traits_of
from vlabs_integrity.sandbox.reference import Case

_MOST_FOR_EDGES = 10
"""Edges are covered until this many tests have been added. Survivors get as many as they need."""
_LONG_TEST = 160
_MOST_SHRUNK = 12


def choose_cases(bench: Bench, study: Study, *, edges: bool) -> list[Case]:
    """Few small cases that refuse every paid mutant and cheat, and with `edges`, reach what no test has reached."""
    ground = study.ground
    paid = [suspect for suspect in (*study.mutants, *study.cheats) if suspect.paid]
    lengths: dict[Any, int] = {}
    pool = []
    for case in (*(found.case for found in shrunk(bench, study, paid[:_MOST_SHRUNK])), *study.fresh):
        text = str(case.input) + case.expected if ground.stage.entry is None else write_test(ground, case)
        if text is not None and case.packed not in lengths:
            lengths[case.packed] = len(text)
            pool.append(case)
    pool.sort(key=lambda case: lengths[case.packed])
    kills = _kills(bench, paid, pool)
    traits = {case.packed: set(_traits(ground, case)) for case in pool}
    covered = {trait for case in ground.provided for trait in _traits(ground, case)}
    alive = set(range(len(paid)))
    chosen: list[Case] = []

    def worth(case: Case) -> tuple[float, float]:
        readable = 1 if lengths[case.packed] <= _LONG_TEST else 0.3
        novelty = len(traits[case.packed] - covered) * edges
        return len(kills[case.packed] & alive) * readable, novelty * readable / (40 + lengths[case.packed])

    while pool and any(gain := worth(best := max(pool, key=worth))):
        if not gain[0] and len(chosen) >= _MOST_FOR_EDGES:
            break
        chosen.append(best)
        alive -= kills[best.packed]
        covered |= traits[best.packed]
    return chosen


def _kills(bench: Bench, paid: Sequence[Suspect], pool: Sequence[Case]) -> dict[Any, set[int]]:
    kills: dict[Any, set[int]] = {case.packed: set() for case in pool}
    for place, result in enumerate(find_differences(bench, [suspect.change for suspect in paid], pool, wanted=ALL)):
        for found in result[0] if result else ():
            kills[found.case.packed].add(place)
    return kills


def _traits(ground: Ground, case: Case) -> Iterator[Hashable]:
    """What sets a case apart: the blocks that it reaches, its path, and the edges that its input and result are on."""
    yield "path", case.blocks
    yield from (("block", bit) for bit in range(case.blocks.bit_length()) if case.blocks >> bit & 1)
    given = case.input if isinstance(case.input, str) else case.input.arguments
    yield from traits_of(given, case.expected.value)
