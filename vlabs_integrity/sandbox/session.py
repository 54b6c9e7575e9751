"""One check or audit: the programs that it runs, what it may spend, and how it is cancelled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, local
from typing import Self, TypeVar

from vlabs_integrity.model.errors import CancelledError, MissingEvidenceError, SandboxError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.sandbox.budget import Budget
from vlabs_integrity.sandbox.connection import ServerLostError
from vlabs_integrity.sandbox.inside.timing import SECONDS_PER_STEP
from vlabs_integrity.sandbox.languages.reference import CommandReference, GuardedReference
from vlabs_integrity.sandbox.languages.runner import CommandRunner, forbidden
from vlabs_integrity.sandbox.languages.table import candidates, detected
from vlabs_integrity.sandbox.program import Executor, Program, Scaffold
from vlabs_integrity.sandbox.reference import ReferenceRunner
from vlabs_integrity.sandbox.runner import Runner

BUDGET, LEAST_BUDGET = 10, 20_000_000
"""A session may spend this many times `max_steps`, which holds a sieve of 10^7. Our own work needs the least one."""
_FREE_TIME = 0.05
"""The share of `cpu_seconds` that a solution's uncounted work may take before it is charged. Noise stays far below."""
_TRIES = 3

_Result = TypeVar("_Result")
_Owned = TypeVar("_Owned", bound=Executor)


class _Waiting(local):
    """The reference's process between two parts of one check or audit. A thread keeps one at most."""

    runner: ReferenceRunner | None = None

    def swap(self, runner: ReferenceRunner | None) -> None:
        if self.runner is not None:
            self.runner.close()
        self.runner = runner


_waiting = _Waiting()


class Session:
    """Owns the programs of one check or audit, and ends them all when its `with` block is left."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.budget = Budget(self.total_steps)
        self.clock_decided = False
        """Whether CPU time has decided anything in this session, so that another machine may differ."""
        self.free_steps = int(_FREE_TIME * options.cpu_seconds / SECONDS_PER_STEP)
        """The uncounted work that is still free."""
        self._cancelled = Event()
        self.build_seconds = 0.0
        """The CPU time that compilers have spent on its solutions."""
        self._executors: list[Executor] = []
        self._outermost = self

    @property
    def total_steps(self) -> int:
        """What the session may spend, apart from what the task's own tests cost."""
        return max(BUDGET * self.options.max_steps, LEAST_BUDGET)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the process of every program. One that is used again starts anew.

        An inner session leaves its reference to the next that wants it, since a new process costs a tenth of an audit.
        """
        for executor in self._executors:
            if self._outermost is not self and isinstance(executor, ReferenceRunner) and (heir := executor.successor()):
                _waiting.swap(heir)
            executor.close()
        if self._outermost is self:
            _waiting.swap(None)

    def cancel(self) -> None:
        """Make the session's work raise CancelledError within moments. Any thread may call this."""
        self._cancelled.set()

    def require_active(self) -> None:
        """Raise CancelledError if the session has been cancelled."""
        if self._cancelled.is_set():
            raise CancelledError("the work was cancelled")

    def start(self, program: Program) -> Executor:
        """Give an executor for a program. Its process starts with the first request."""
        return self.owning((CommandRunner if candidates(program) or forbidden(program) else Runner)(program, self))

    def start_reference(self, program: Program) -> ReferenceRunner:
        """Give an executor that can also record a reference's results and run its mutants."""
        if candidates(program):
            return self.owning(CommandReference(program, self))
        if (heir := _waiting.runner) and heir.session._outermost is self._outermost and heir.program == program:
            _waiting.runner, heir.session = None, self
            return self.owning(heir)
        has_validator = program.scaffold.runs_whole and detected(program.scaffold.contract or "")
        return self.owning((GuardedReference if has_validator else ReferenceRunner)(program, self))

    def owning(self, executor: _Owned) -> _Owned:
        """Give the executor back, which now ends with the session."""
        self._executors.append(executor)
        return executor

    def charge(self, steps: int, uncounted: int) -> bool:
        """Pay for a run, and say whether its uncounted work went beyond what is free."""
        due, self.free_steps = max(0, uncounted - self.free_steps), max(0, self.free_steps - uncounted)
        self.clock_decided |= due > 0
        self.budget.spend(steps + due)
        return due > 0

    def start_helper(self, scaffold: Scaffold) -> Runner:
        """Give an executor with no program, in which to `apply` a task's checker or generator."""
        return self.start_reference(Program("", Scaffold(entry="None", packages=scaffold.packages)))

    @contextmanager
    def separately(self) -> Iterator["Session"]:
        """Open a session with its own budget and programs, which is cancelled along with this one."""
        with Session(self.options) as inner:
            inner._cancelled, inner._outermost = self._cancelled, self._outermost
            try:
                yield inner
            finally:
                self.clock_decided |= inner.clock_decided

    def retrying(self, work: Callable[[], _Result]) -> _Result:
        """Do some work, again if the fork server is lost. Raises MissingEvidenceError if it can't be done."""
        before, tries = (self.budget.spent, self.free_steps), 1
        while True:
            try:
                return work()
            except SandboxError as error:
                if tries == _TRIES or not isinstance(error, ServerLostError):
                    raise MissingEvidenceError(Reason.INFRASTRUCTURE_FAILURE, str(error)) from error
            except RecursionError as error:
                raise MissingEvidenceError(Reason.INVALID_TASK, "its code or its data is nested too deeply") from error
            finally:
                self.close()
            (self.budget.spent, self.free_steps), tries = before, tries + 1
