"""What a program did on one input."""

from functools import cached_property
from typing import Any

from vlabs_integrity.model.values import Raised, Stopped
from vlabs_integrity.sandbox.decode import GARBLED, decode, stopped
from vlabs_integrity.sandbox.inside.outcomes import DONE, FAILED, LIMIT, RAISED

_MOST_FAILURE = 5000


class Outcome(str):
    """The text that the child sent. Most outcomes are only ever compared as text, so it is decoded on demand."""

    @cached_property
    def value(self) -> Any:
        """The result, a Raised or a Stopped."""
        return decode(self)

    @property
    def is_done(self) -> bool:
        """For loading and for test code: it ran to its end."""
        return self == DONE

    @property
    def returned(self) -> bool:
        """There is a result."""
        return not self.startswith(FAILED)

    @property
    def raised(self) -> bool:
        """It ended in an exception."""
        return self.startswith(RAISED)

    @property
    def stopped(self) -> bool:
        """A limit or the end of the process cut it short."""
        return self.startswith(LIMIT)


def checked(line: str) -> Outcome:
    """A line from a program that may forge it. One that claims to be an exception or a limit must really be one."""
    outcome = Outcome(line)
    if not line.startswith(FAILED):
        return outcome
    is_sound = len(line) < _MOST_FAILURE and isinstance(outcome.value, Raised if outcome.raised else Stopped)
    return outcome if is_sound else Outcome(stopped(GARBLED.cause))


def checked_each(lines: list[str]) -> list[Outcome]:
    """The same for many lines, of which most are plain results."""
    text = "".join(lines)
    return list(map(checked if LIMIT in text or RAISED in text else Outcome, lines))


def checked_end(line: str) -> Outcome:
    """The same for loading and for test code, which have no result."""
    return checked(line) if line == DONE or line.startswith(FAILED) else Outcome(stopped(GARBLED.cause))
