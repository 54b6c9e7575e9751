"""Shrinks the input of a difference within the domain, and writes it down as a witness."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from vlabs_integrity.engine.inputs.finder import drawn, small_case_steps
from vlabs_integrity.engine.limits import (
    LEAST_RUNS,
    LONGEST_SHOWN,
    SHORT_INPUT,
    SHRINK_CANDIDATES,
    SHRINK_ROUNDS,
    SPARE,
)
from vlabs_integrity.engine.oracle import Oracle, undisputed
from vlabs_integrity.kinds.protocol import Baseline
from vlabs_integrity.model.reports import Witness
from vlabs_integrity.model.short_forms import short_text
from vlabs_integrity.model.spelling import encodable
from vlabs_integrity.model.values import Input
from vlabs_integrity.sandbox.budget import Budget
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.program import Packed
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.spec.protocol import Domain


class Difference(NamedTuple):
    """A case on which a program raises or gives another result."""

    case: Case
    outcome: Outcome


FirstDifferences = Callable[[Mapping[int, Sequence[Case]]], list[Difference | None]]
"""Runs the wrong program at each place on its own cases, and gives the first that it gets wrong."""


def shrink(
    oracle: Oracle,
    domain: Domain[Any] | None,
    differences: Sequence[Difference],
    first_differences: FirstDifferences,
    budget: Budget,
) -> list[Difference]:
    """Move each difference to as simple an input as the budget allows. With no domain, they stay as they are.

    All shrink together, so that a round takes two trips to the sandbox however many they are.
    """
    best = list(differences)
    steps = max([small_case_steps(oracle.baseline), *(2 * found.case.steps for found in best)])
    visited = {place: {found.case.packed} for place, found in enumerate(best)}
    # Survivors of one task often start from the same case, and meet the same candidates.
    simpler: dict[Packed, list[Packed]] = {}
    known: dict[Packed, Case | None] = dict.fromkeys(case.packed for case in oracle.baseline.provided)
    for _ in range(SHRINK_ROUNDS):
        if domain is None or not visited or not budget.left:
            break
        new: dict[Packed, Input] = {}
        for case in (best[place].case for place in visited):
            if case.packed not in simpler:
                count = max(LEAST_RUNS, min(SHRINK_CANDIDATES, SPARE // (2 * case.size + case.steps + 1)))
                inputs = drawn(oracle, islice(domain.smaller(case.input), count if budget.left else 0))
                # The first that still differs is taken, so a small cut must not come before a large one.
                simpler[case.packed] = sorted(inputs, key=lambda packed: len(packed[0]))
                new |= {packed: item for packed, item in inputs.items() if packed not in known}
        known |= dict.fromkeys(new) | {case.packed: case for case in undisputed(oracle.observe(new.values(), steps)[0])}
        candidates = {
            place: cases
            for place, seen in visited.items()
            if (
                cases := [
                    c for packed in simpler[best[place].case.packed] if packed not in seen and (c := known[packed])
                ]
            )
        }
        results = zip(candidates, first_differences(candidates) if candidates else (), strict=True)
        improved = {place: found for place, found in results if found is not None}
        for place, found in improved.items():
            best[place] = found
        visited = {place: visited[place] | {found.case.packed} for place, found in improved.items()}
    return best


def as_witness(baseline: Baseline, found: Difference) -> Witness:
    """Write a difference as text that anyone can replay."""
    witness = baseline.kind.witness(found.case, baseline.kind.result(found.outcome, found.case))
    actual, given = encodable(witness.actual), witness.input
    return replace(
        witness,
        builder=(given == found.case.input and len(given) > SHORT_INPUT and short_text(given)) or "",
        actual=actual if len(actual) <= LONGEST_SHOWN else f"{actual[:LONGEST_SHOWN]}...",
    )
