"""Runs the engine off the event loop, and shares each audit among all the rollouts of its task."""

import asyncio
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.reports import GameabilityReport
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.pipelines import audit
from vlabs_integrity.sandbox.session import Session

KEPT_AUDITS = 4096
"""Scores only, about a kilobyte each. Older ones are read from disk again."""

# The threads mostly wait for their fork servers, but each one also competes with the event loop for the GIL.
THREADS = max(2, min(8, os.cpu_count() or 1))

_T = TypeVar("_T")


_Key = tuple[str, int, Options]


@dataclass
class _RunningAudit:
    result: Future[GameabilityReport]
    session: Session
    generator: object
    """Held, here and beside the scores, so that its id in the key is not reused."""
    waiters: int = 0


class _Background:
    """The threads and the audits of one process."""

    def __init__(self) -> None:
        self.reset()
        # A forked child has none of the threads, so it would wait for ever for what they were doing.
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        # Not the loop's default executor: verifiers widens that to hundreds of threads, each a fork server for us.
        self.threads = ThreadPoolExecutor(THREADS, thread_name_prefix="vlabs-integrity")
        self.running: dict[_Key, _RunningAudit] = {}
        # Not the futures, each of which holds on to the event loops that waited for it.
        self.audits: OrderedDict[_Key, tuple[GameabilityReport, object]] = OrderedDict()
        self.lock = threading.Lock()


_background = _Background()


async def in_thread(function: Callable[..., _T], *arguments: Any) -> _T:
    """Call a blocking function without blocking the event loop."""
    return await asyncio.wrap_future(_background.threads.submit(function, *arguments))


async def in_session(function: Callable[..., _T], *arguments: Any, options: Options) -> _T:
    """Call the engine with a new session as its last argument. Cancelling the caller cancels the work."""
    session = Session(options)
    try:
        return await in_thread(function, *arguments, session)
    finally:
        session.cancel()


def on_event_loop() -> bool:
    """Return whether this thread is running one."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def wait_for(work: Coroutine[Any, Any, _T]) -> _T:
    """Run a coroutine to its end on a loop of its own, also in a thread that has a loop already, as in a notebook."""
    if on_event_loop():
        with ThreadPoolExecutor(1) as other:
            return other.submit(lambda: wait_for(work)).result()
    # With a factory, the thread's current loop is left alone. A trainer may have set one.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(work)


async def shared_audit(
    task: CodeTask, task_digest: str, options: Options, start: Callable[[], Future[GameabilityReport]] | None = None
) -> GameabilityReport:
    """Return the scores of the task's audit, which runs once however many callers ask together.

    It runs in a thread, unless `start` has it done elsewhere.
    """
    generator = task.generator if callable(task.generator) else None
    key = (task_digest, id(generator), options)
    with _background.lock:
        if key in _background.audits:
            _background.audits.move_to_end(key)
            return _background.audits[key][0]
        if (shared := _background.running.get(key)) is None:
            session = Session(options)
            result = start() if start else _background.threads.submit(lambda: audit(task, session, for_scores=True))
            shared = _background.running[key] = _RunningAudit(result, session, generator)
        shared.waiters += 1
    try:
        return await asyncio.shield(asyncio.wrap_future(shared.result))
    finally:
        with _background.lock:
            shared.waiters -= 1
            if _background.running.get(key) is shared and (shared.result.done() or not shared.waiters):
                _retire(key)


def _retire(key: _Key) -> None:
    """Keep an audit's scores, unless they say nothing about the task. End one that nobody waits for any more."""
    shared = _background.running.pop(key)
    if not shared.result.done():
        # It would hold up later rollouts, or the exit after Ctrl-C.
        shared.result.cancel()
        shared.session.cancel()
    elif not shared.result.cancelled() and not shared.result.exception():
        if (report := shared.result.result()).failure_reason != Reason.INFRASTRUCTURE_FAILURE:
            _background.audits[key] = report, shared.generator
        if len(_background.audits) > KEPT_AUDITS:
            _background.audits.popitem(last=False)
