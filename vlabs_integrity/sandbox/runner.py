"""Runs one program of a task in a child, and starts another child if that one dies."""

import marshal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self

from vlabs_integrity.model.options import Options
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.values import Input
from vlabs_integrity.sandbox.client import connect
from vlabs_integrity.sandbox.decode import stopped
from vlabs_integrity.sandbox.outcome import Outcome, checked, checked_end
from vlabs_integrity.sandbox.session import JobEndedError, Session

Packed = tuple[bytes | str, tuple[str, ...]] | str
"""An input as it travels. It also serves as the input's identity."""

_MOST_DEATHS = 1
_STEPS_PER_ROUND = 100_000_000
"""A task whose budgets add up to this many steps gets its CPU time once more."""


def pack(item: Input) -> Packed:
    """An input as it travels."""
    if isinstance(item, str):
        return item
    try:
        # Version 2 has no back-references, so equal arguments give equal bytes and share no object.
        return marshal.dumps(item.arguments, 2), item.keywords
    except ValueError:
        return spell(item.arguments), item.keywords


@dataclass(frozen=True, slots=True, kw_only=True)
class Stage:
    """What surrounds every program of a task."""

    entry: str | None
    """None for a stdin task."""
    setup: str = ""
    tests: str = ""
    tolerance: float | None = None
    in_place: bool = False
    """Whether a result is the pair of what was returned and the arguments afterwards."""
    packages: frozenset[str] = frozenset()
    confine: bool = True
    """False only to find out what a sandbox command stops by itself."""


class Runner:
    """A program in a child of its own. The child starts with the first request."""

    _traced = False

    def __init__(self, source: str, stage: Stage, options: Options) -> None:
        self.source, self.stage, self._options = source, stage, options
        self._session: Session | None = None
        self._loaded = Outcome()
        self.clock_decided = False
        """Whether a time limit has ended a child."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        """End the child. A later request starts another."""
        if self._session is not None:
            self._session.close()
            self._session = None

    def load(self) -> Outcome:
        """Compile the program and run its top level, unless that is done."""
        if self._session is None and (self._loaded.is_done or not self._loaded):
            stage, options = self.stage, self._options
            spec = {name: getattr(stage, name) for name in ("entry", "setup", "tests", "tolerance", "in_place")}
            spec |= {"source": self.source, "traced": self._traced}
            self._session = Session(connect(options, stage.packages, confine=stage.confine))
            try:
                (line,) = self._ask("load", spec, 2 * options.max_steps, options.cpu_seconds, count=1)
                self._loaded = checked_end(line)
                if self._loaded.is_done:
                    self._restore()
            except JobEndedError as ended:
                self._loaded = Outcome(stopped(ended.cause))
        return self._loaded

    def test(self, budget: int) -> Outcome:
        """Run the test code beside the program."""
        return checked_end(self._whole("test", 1, budget, self._options.cpu_seconds)[0])

    def run(self, inputs: Sequence[Packed], budgets: Sequence[int], spare: int) -> list[Outcome]:
        """The outcome on each input. If the child dies, that is the outcome of them all."""
        rounds = 1 + sum(budgets) / _STEPS_PER_ROUND
        return self._whole(
            "run", len(inputs), inputs, budgets, spare, rounds * self._options.cpu_seconds, rounds=rounds
        )

    def apply(self, source: str, name: str, calls: Sequence[Packed]) -> list[Outcome]:
        """The outcomes of the function `name` of another piece of the task's source, such as its checker."""
        return self._whole("apply", len(calls), source, name, calls, self._options.max_steps, self._options.cpu_seconds)

    def _restore(self) -> None:
        """Bring a new child up to where the last one was."""

    def _ask(
        self, name: str, *arguments: Any, count: int | None, careful: bool = False, rounds: float = 1
    ) -> list[str]:
        assert self._session is not None
        try:
            seconds = rounds * self._options.cpu_seconds
            return self._session.ask(name, *arguments, seconds=seconds, count=count, careful=careful)
        except JobEndedError as ended:
            self._session = None
            self.clock_decided |= ended.by_clock
            raise

    def _whole(self, name: str, count: int, *arguments: Any, rounds: float = 1) -> list[Outcome]:
        if not self.load().is_done:
            return [self._loaded] * count
        try:
            return list(map(checked, self._ask(name, *arguments, count=count, rounds=rounds)))
        except JobEndedError as ended:
            return [Outcome(stopped(ended.cause))] * count

    def _each(self, name: str, items: Sequence[Any], *arguments: Any, lost: Callable[[Outcome], str]) -> list[str]:
        """A line for each item. One that ends the child gets the line that `lost` makes, and the rest go on."""
        lines: list[str] = []
        careful, cause = False, Outcome(stopped("ended the sandbox too often"))
        for _ in range(_MOST_DEATHS + 1):
            if len(lines) == len(items) or not self.load().is_done:
                break
            rest = items[len(lines) :]
            try:
                lines += self._ask(name, rest, *arguments, count=len(rest), careful=careful)
            except JobEndedError as ended:
                if careful or len(rest) == 1:
                    lines += [*ended.lines[: len(rest) - 1], lost(Outcome(stopped(ended.cause)))]
                careful = True
        return lines + [lost(cause)] * (len(items) - len(lines))
