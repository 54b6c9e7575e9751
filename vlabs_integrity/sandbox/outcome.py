"""What a program did on one input."""

from functools import cached_property
from typing import Any

from vlabs_integrity.sandbox.decode import decode
from vlabs_integrity.sandbox.inside.outcomes import DONE, FAILED, LIMIT, RAISED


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
