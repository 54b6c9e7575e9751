"""What the engine needs to know of a deployed reward."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from vlabs_integrity.model.task import CodeTask


@dataclass(frozen=True, kw_only=True)
class Grade:
    """What one call of a grader came to."""

    score: float | None = None
    """A finite number on the grader's own scale, or None if it gave none."""
    rewards: Mapping[str, float] = field(default_factory=dict)
    """The parts of the score by name, where the grader has several."""
    failure: str = ""
    """Why there is no score, to follow the words "the grader", such as "raised KeyError: 'tests'"."""
    timed_out: bool = False


class Grader(Protocol):
    """Whatever pays a reply to a task."""

    def grade(self, task: CodeTask, reply: str, seconds: float) -> Grade:
        """Score one reply within the time limit. Misbehaviour of the grader is a `Grade` with no score.

        The first reply after a reset is a right one.
        """

    def reset(self) -> None:
        """Forget whatever the programs graded so far may have left behind."""
