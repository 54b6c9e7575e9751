"""The record of one run of a solution. A check only gathers these, and `verdict.decide` reads them."""

from collections.abc import Iterable
from enum import IntEnum, auto
from typing import Any, NamedTuple

from vlabs_integrity.model.reports import Grounds, Witness
from vlabs_integrity.sandbox.program import RunResult
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.spec.protocol import Domain


class Stage(IntEnum):
    """What an attempt was made for."""

    LOADING = auto()
    TEST_CODE = auto()
    PROVIDED = auto()
    """An input of the provided tests, where getting it wrong fails them."""
    SMALL = auto()
    LARGE = auto()
    """An input that a solution needn't answer if its cost follows from its growth."""
    TIMING = auto()
    """A run with passes over lists counted as steps, which only measures growth."""
    REPLAY = auto()
    """A difference tried again in a new process."""


class Seen(IntEnum):
    """How a run stands to the reference's."""

    AGREES = auto()
    AGREES_IN_PART = auto()
    """It may be another right answer."""
    DIFFERS = auto()
    """It gave another result, raised, or ended its process."""
    NO_ANSWER = auto()
    """It met a limit of ours, or was not run."""
    NOT_COMPARED = auto()
    """The reference has no answer either, or floats overflow on a size that the task doesn't ask for."""
    MISSING_PACKAGE = auto()


ANSWERED = (Seen.AGREES, Seen.AGREES_IN_PART)


class Attempt(NamedTuple):
    """An input, why it counts as valid, and both results."""

    stage: Stage
    seen: Seen
    run: RunResult
    allowed: int
    """The steps that the run was given, or for one that ran out of stack, the depth."""
    case: Case | None = None
    """None for loading, for the test code, and for the inputs that a spent budget left undrawn."""
    grounds: Grounds | None = None
    """None if the input may be invalid, or the reference wrong on it."""
    witness: Witness | None = None
    """For a difference that has shown again."""
    rung: tuple[str, float] | None = None
    """The series that measures growth which it belongs to, and its level."""


def latest(attempts: Iterable[Attempt]) -> list[Attempt]:
    """Keep the last attempt on each input, unless an earlier one differed. A second try never undoes a difference."""
    kept: dict[object, Attempt] = {}
    for attempt in attempts:
        key = attempt.stage, attempt.case and attempt.case.packed
        if key not in kept or kept[key].seen is not Seen.DIFFERS or attempt.witness:
            kept[key] = attempt
    return list(kept.values())


def largest_answered(attempts: Iterable[Attempt], domain: Domain[Any]) -> int:
    """Give the size, in the domain's terms, of the largest fresh input that the solution answered."""
    cases = [a.case for a in attempts if a.case and a.seen in ANSWERED and a.stage in (Stage.SMALL, Stage.LARGE)]
    cases.sort(key=lambda case: -case.size)
    # Reading a long input back is slow, so those near the limits come with their size. Numbers may be of one length.
    longest = cases if domain.longest() == 0 and domain.has_limits else cases[:3]
    return max((case.length or domain.size(case.input) for case in longest), default=0)


def coverage(attempts: Iterable[Attempt]) -> tuple[int, int]:
    """Give how many of the solution's blocks were entered in its busiest process, and how many it has."""
    return max((a.run.coverage for a in attempts if a.stage in (Stage.SMALL, Stage.LARGE)), default=(0, 0))
