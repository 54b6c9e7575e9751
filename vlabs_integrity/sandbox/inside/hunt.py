"""Runs one mutant over the reference's cases, to find where it differs. The parent decides what a difference means."""

from typing import Any, NamedTuple

from vlabs_integrity.sandbox.inside.outcomes import DONE, LIMIT, attempt

HuntLimits = tuple[int, int, int, float]
"""The differences wanted; the steps allowed, as a multiple of the reference's and a floor; and the CPU seconds."""

_MOST_DIVERGENCES = 2


class Known(NamedTuple):
    """What the reference did on one input."""

    input: Any
    outcome: str
    value: Any
    steps: int
    blocks: frozenset[int]


def differences(
    program: Any, block: int, cases: list[Known], places: range, limits: HuntLimits, load_steps: int
) -> str:
    """Tab-separated: the place to go on from, then the place and the outcome of each difference."""
    wanted, scale, floor, _ = limits
    floor += load_steps * scale
    loaded = attempt(floor, program.load)
    found: list[str] = []
    divergences = 0
    for place in places:
        item, expected, value, steps, blocks = cases[place]
        if block and block not in blocks:
            continue
        outcome = attempt(steps * scale + floor, program.run, item, value) if loaded == DONE else loaded
        if outcome and outcome != expected:
            found.append(f"{place}\t{outcome}")
            divergences += outcome.startswith(LIMIT)
            if divergences == _MOST_DIVERGENCES:
                break
            if len(found) - divergences == wanted:
                return "\t".join([str(place + 1), *found])
    return "\t".join([str(places.stop), *found])
