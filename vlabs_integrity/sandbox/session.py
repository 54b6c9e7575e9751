"""One sandboxed child, and the requests that it is sent."""

import marshal
import signal
import time
from types import TracebackType
from typing import Any, Self

from vlabs_integrity.sandbox.connection import Connection

_GRACE_SECONDS = 3.0


class JobEndedError(Exception):
    """The child died, ran out of time or sent nonsense before it had answered."""

    def __init__(self, cause: str, lines: list[str], *, by_clock: bool = False) -> None:
        super().__init__(cause)
        self.cause = cause
        self.lines = lines
        """The lines that it did send."""
        self.by_clock = by_clock


class Session:
    """A child that lives until this is closed, or until a request ends it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._number, self._inbox = self._connection.open_job()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        """End the child."""
        self._connection.close_job(self._number)

    def ask(self, name: str, *arguments: Any, seconds: float, count: int | None, careful: bool = False) -> list[str]:
        """Call a method of `inside.job.Job`, and give its lines, which must number `count` if that is given.

        `seconds` is the CPU time that the child allows itself. With `careful`, each line is sent as it is made and
        has that time to itself, so a death can be put down to one item.
        """
        self._connection.send(self._number, marshal.dumps((name, careful, arguments), 2))
        inbox = self._inbox
        # Only a child that blocks, or has switched off its own clock, gets as far as this deadline.
        patience = 3 * seconds + _GRACE_SECONDS
        deadline = time.monotonic() + patience
        seen = scanned = 0
        while inbox.data.find(b"\n\n", max(scanned - 1, 0)) < 0 and not inbox.data.startswith(b"\n"):
            if careful and (more := inbox.data.count(b"\n", scanned)) and seen < (count or 0):
                seen, deadline = seen + more, time.monotonic() + patience
            scanned = len(inbox.data)
            if inbox.exit_code is not None:
                raise self._ended(_describe(inbox.exit_code), by_clock=inbox.exit_code == -signal.SIGPROF)
            if not self._connection.receive(deadline) or (time.monotonic() > deadline and len(inbox.data) == scanned):
                raise self._ended("ran out of time", by_clock=True)
            if time.monotonic() > deadline + patience:
                raise self._ended("ran out of time", by_clock=True)
        lines = inbox.data.decode("ascii", "replace").split("\n")
        inbox.data.clear()
        if lines[-2:] != ["", ""] or "" in lines[:-2] or count not in (None, len(lines) - 2):
            raise self._ended("garbled its reply")
        return lines[:-2]

    def _ended(self, cause: str, *, by_clock: bool = False) -> JobEndedError:
        self.close()
        return JobEndedError(cause, self._inbox.data.decode("ascii", "replace").split("\n")[:-1], by_clock=by_clock)


def _describe(exit_code: int) -> str:
    if exit_code >= 0:
        return f"ended its process with status {exit_code}"
    known = {signal.SIGPROF: "ran out of time", signal.SIGXFSZ: "sent too much", signal.SIGKILL: "was cut off"}
    return known.get(-exit_code, f"crashed with signal {-exit_code}")  # type: ignore[call-overload, no-any-return]
