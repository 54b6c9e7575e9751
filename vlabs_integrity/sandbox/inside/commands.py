"""A child that runs no task code itself: it builds one program of another language, and supervises its processes."""

import contextlib
import json
import marshal
import os
import re
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

from vlabs_integrity.sandbox.inside import builds, frames, outcomes
from vlabs_integrity.sandbox.inside.jail import Jail, kept
from vlabs_integrity.sandbox.inside.libc import die_with_parent, libc
from vlabs_integrity.sandbox.inside.process import MOST_THREADS, OUT_OF_TURNS, Ending, Launch, Order, Process
from vlabs_integrity.sandbox.inside.timing import SECONDS_PER_STEP, Clock

TURNS_PER_STEP = 16
"""So many loop turns, branches and calls of compiled code take about as long as one step of Python."""
OUT_OF_TIME = '{"limit":"ran out of time"}'
_LIMITS = {
    "time": OUT_OF_TIME,
    "memory": outcomes.OUT_OF_MEMORY,
    "output": outcomes.TOO_LARGE,
    "threads": f'{{"limit":"started over {MOST_THREADS} threads"}}',
}
_NOISE_SECONDS, _START_SECONDS, _SECONDS_PER_BYTE = 0.03, 0.5, 2e-6
"""The time that is never held against a run: for any, for the first of a process, and for its input and output."""
_MOST_SENT = 64 << 20
_UNCOUNTED = 1 << 52
_PR_SET_CHILD_SUBREAPER = 36
_NO_MEMORY = re.compile(r"bad_alloc|OutOfMemoryError|memory allocation of \d+|out of memory|allocation failed")
_CAUSES = re.compile(
    r"(?m)^Exception in thread \S+ (?:[\w$]+\.)*(?P<thrown>[\w$]+):? ?(?P<why>.*)"
    r"|(?:runtime error|AddressSanitizer): (?P<undefined>.*?)(?: on (?:unknown )?address.*)?$"
    r"|panicked at (?P<panic>.*(?:(?<=:)\n.*)?)"
    r"|(?P<last>.*\S)\s*\Z"
)


class Supervisor:
    """Answers the requests for one program."""

    def __init__(self, temporary: str) -> None:
        self._temporary = temporary
        self._process: Process | None = None

    def folder(self, cache: str | None) -> Iterator[str]:
        """Give the folder for builds: that of the cache if it can be written, or else one that goes with the server."""
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(cache or ""), mode=0o700, exist_ok=True)
            os.makedirs(cache or "", mode=0o700, exist_ok=True)
        yield json.dumps(os.path.realpath(cache if cache and os.access(cache, os.W_OK) else self._temporary))

    def locate(self, tools: list[str], patterns: list[str], environment: dict[str, str]) -> Iterator[str]:
        """Give the path and the stamp of each tool, and the files that they need."""
        found = [builds.locate(tool, environment) for tool in tools]
        yield json.dumps([found, builds.toolchain_files([each[0] for each in found if each], patterns)])

    def build(self, wanted: list[tuple[Any, ...]], jail: tuple[Any, ...], room: int) -> Iterator[str]:
        """Make the builds in order. Give the first failure, as whose fault it is and what was said, or null.

        With it goes the CPU time of the builds that are not our own.
        """
        answer, seconds = None, 0.0
        for build in (builds.Build(*each) for each in wanted):
            start = sum(os.times()[2:4])
            try:
                if (said := builds.ensure(build, Jail(*jail), room)) is not None:
                    answer = "toolchain" if build.is_ours else "source", said
            except TimeoutError:
                answer = "toolchain" if build.is_ours else "time", f"took over {build.seconds} s to compile"
            except OSError as error:
                answer = "toolchain", str(error)
            seconds += 0 if build.is_ours else sum(os.times()[2:4]) - start
            if answer:
                break
        yield json.dumps([answer, seconds])

    def prepare(self, launch: tuple[Any, ...], jail: tuple[Any, ...]) -> Iterator[str]:
        """Say how the program is started."""
        self._process = Process(Launch(*launch), Jail(*jail))
        yield outcomes.DONE

    def run(
        self,
        orders: Sequence[tuple[Any, ...]],
        steps: Sequence[int],
        shared: tuple[int, float],
        patience: int,
        limits: tuple[float, float, float],
    ) -> Iterator[str]:
        """Give "steps, uncounted steps, blocks, outcome" for each order. `shared` has a batch's spare and total steps.

        A run that is given `patience` steps is ended by its CPU time alone, since compiled loops may be very quick.
        """
        assert self._process is not None
        (spare, total), clock, sent = shared, Clock(*limits), 0
        seconds, deadline = clock.most, time.monotonic() + builds.WALL_PER_CPU * clock.most
        for order, own in zip((Order(*each) for each in orders), steps, strict=True):
            if total <= 0 or seconds <= 0 or sent > _MOST_SENT or time.monotonic() > deadline:
                yield f"0\t0\t0\t{outcomes.NOT_RUN}"
                continue
            allowed = own + spare
            turns = _UNCOUNTED if allowed >= patience else allowed * TURNS_PER_STEP
            try:
                ending = self._process.run(order, turns, min(2 * clock.base, clock.seconds_for(allowed), clock.most))
            except OSError as error:
                yield f"!{json.dumps(str(error))}"
                seconds = 0
                continue
            outcome, taken = self._outcome(self._process, ending), min(allowed, 1 + ending.turns // TURNS_PER_STEP)
            free = _NOISE_SECONDS + _START_SECONDS * ending.is_first + _SECONDS_PER_BYTE * len(order.text + outcome)
            uncounted = max(0, int((ending.seconds - free) / SECONDS_PER_STEP) - 5 * taken)
            spare, total, sent = min(spare, allowed - taken), total - taken - uncounted, sent + len(outcome)
            seconds = 0 if ending.limit == "time" else seconds - ending.seconds
            yield f"{taken}\t{uncounted}\t{ending.blocks:x}\t{outcome}"

    def _outcome(self, process: Process, ending: Ending) -> str:
        if ending.limit or ending.status == OUT_OF_TURNS:
            return _LIMITS.get(ending.limit, outcomes.OUT_OF_STEPS)
        if not ending.status and not ending.signal:
            return json.dumps(process.output())
        said = process.errors()
        if _NO_MEMORY.search(said) or ending.signal == signal.SIGKILL:
            return outcomes.OUT_OF_MEMORY
        cause = next((found.groupdict("") for found in _CAUSES.finditer(said)), dict.fromkeys(_CAUSES.groupindex, ""))
        name = next((each.name for each in signal.Signals if each == ending.signal), f"exit status {ending.status}")
        why = " ".join((cause["why"] or cause["undefined"] or cause["panic"] or cause["last"]).split())[:200]
        return json.dumps({"raised": [[cause["thrown"][:80] or name], why, False]}, separators=(",", ":"))


def adopt_orphans() -> None:
    """Become the parent of each program whose supervisor is killed. A container's first process may reap none."""
    if sys.platform == "linux":
        libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def live(temporary: str, requests: int, replies: int) -> None:
    """Answer requests until the job is closed, which ends the whole process group."""
    os.setpgid(0, 0)
    if sys.platform == "linux":
        die_with_parent()
    ends = [os.dup(requests), os.dup(replies)]
    null = os.open(os.devnull, os.O_RDWR)
    for number, descriptor in enumerate((*ends, null)):
        os.dup2(descriptor, number)
    os.closerange(3, 1 << 16)
    supervisor = Supervisor(temporary)
    with open(kept(0), "rb") as reading, open(kept(1), "wb") as writing:
        while head := reading.read(frames.LENGTH.size):
            name, arguments, _ = marshal.loads(reading.read(*frames.LENGTH.unpack(head)))
            writing.write("\n".join([*getattr(supervisor, name)(*arguments), "\n"]).encode())
            writing.flush()
