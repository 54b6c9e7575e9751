"""Shrinks a difference within the domain, and writes it down as a witness."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from vlabs_integrity.engine.bench import Bench, value_of
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.search import case_budget
from vlabs_integrity.engine.suspects import Difference
from vlabs_integrity.inputs.domain import Domain
from vlabs_integrity.model.reports import Witness
from vlabs_integrity.model.spelling import spell, spell_input
from vlabs_integrity.sandbox.reference import Case

_MOST_ROUNDS = 25
_CANDIDATES = 30
_MOST_ACTUAL = 4000

FirstDifference = Callable[[Sequence[Case]], Difference | None]
"""Runs the wrong program on some cases, and gives the first that it gets wrong."""


def shrink(bench: Bench, domain: Domain[Any] | None, found: Difference, first: FirstDifference) -> Difference:
    """A difference on as simple an input as can be found. A generator's inputs are the only valid ones, and stay."""
    budget = max(case_budget(bench.ground), 2 * found.case.steps)
    visited = {found.case.packed}
    for _ in range(_MOST_ROUNDS):
        # Survivors of one task often start from the same case.
        if found.case.packed not in bench.simpler:
            inputs = list(islice(domain.smaller(found.case.input), _CANDIDATES)) if domain else []
            bench.simpler[found.case.packed] = bench.cases(inputs, budget)
        cases = [case for case in bench.simpler[found.case.packed] if case.packed not in visited]
        simpler = first(cases) if cases else None
        if simpler is None:
            break
        found = simpler
        visited.add(found.case.packed)
    return found


def as_witness(ground: Ground, found: Difference) -> Witness:
    """The difference as text that anyone can replay."""
    actual = _spell_result(ground, value_of(found.outcome, found.case)).encode("utf-8", "backslashreplace").decode()
    return Witness(
        input=spell_input(ground.stage.entry, found.case.input),
        expected=_spell_result(ground, found.case.expected.value),
        actual=actual if len(actual) <= _MOST_ACTUAL else f"{actual[:_MOST_ACTUAL]}...",
    )


def _spell_result(ground: Ground, value: Any) -> str:
    if ground.stage.entry is None and isinstance(value, str):
        return value
    if ground.stage.in_place and type(value) is tuple and len(value) == 2:
        return f"{spell(value[0])}, leaving the arguments as {spell(value[1])}"
    return spell(value)
