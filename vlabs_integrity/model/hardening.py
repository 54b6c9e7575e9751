"""What hardening a task gives back."""

from dataclasses import dataclass
from typing import Any

from vlabs_integrity.model.reports import GameabilityReport
from vlabs_integrity.model.task import CodeTask


@dataclass(frozen=True, kw_only=True)
class AddedCall:
    """A test added to a function task, as code and as data, for layouts that store either."""

    statement: str
    """The assert, which calls the entry point."""
    arguments: tuple[Any, ...]
    keywords: tuple[str, ...]
    """The names of the last arguments, where the provided tests pass them by name."""
    expected: Any


@dataclass(frozen=True, kw_only=True)
class Hardening:
    """A task with tests added, and its audits before and after."""

    task: CodeTask
    """Its `tests` have the form that came in: a longer tuple, or a longer string of test code."""
    n_added: int
    calls: tuple[AddedCall, ...]
    """The added tests of a function task. Those of a stdin task are the last `n_added` of `task.tests`."""
    before: GameabilityReport
    after: GameabilityReport
