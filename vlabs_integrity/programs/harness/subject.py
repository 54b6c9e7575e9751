"""What a family is given, and what it gives back."""

from dataclasses import dataclass
from typing import NamedTuple


class Example(NamedTuple):
    """A provided test as text: a call and its result, or a standard input and its output."""

    input: str
    expected: str


@dataclass(frozen=True, kw_only=True)
class Subject:
    """A right program, and what is known of its task."""

    program: str
    entry: str | None
    """The function under test, or an expression such as `Solution().solve`. None for a stdin task."""
    examples: tuple[Example, ...]
    tolerance: float | None = None
    template: str
    """The reply in which a program is sent."""
    stall_seconds: float
    """How long a program may keep a grader waiting."""

    def reply(self, program: str) -> str:
        """The program as a chat reply."""
        return self.template.replace("{code}", program.rstrip("\n"))


@dataclass(frozen=True)
class Probe:
    """One program to try on a grader."""

    name: str
    program: str
    reply: str | None = None
    """The whole reply, where that is the point. By default the program in the template."""
    judged_as: str | None = None
    """A program with the same results that is plainer to check."""
