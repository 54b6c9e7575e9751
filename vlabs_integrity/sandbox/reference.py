"""Runs a reference: harvests its tests, records its results, and runs its mutants against them."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from vlabs_integrity.model.errors import SandboxError
from vlabs_integrity.model.values import Call, Input
from vlabs_integrity.sandbox.child import JobEndedError, Request
from vlabs_integrity.sandbox.decode import decode
from vlabs_integrity.sandbox.inside.instrument import Patch, Span
from vlabs_integrity.sandbox.inside.rounding import LOST_DIGITS
from vlabs_integrity.sandbox.outcome import Outcome, checked, checked_end
from vlabs_integrity.sandbox.program import Packed, Program, RunResult
from vlabs_integrity.sandbox.runner import HOLD_SECONDS, NOT_RUN, Runner

if TYPE_CHECKING:
    from vlabs_integrity.sandbox.session import Session

Change = Patch | str
"""A patch of the reference, or a whole program."""

Stretch = tuple[Change, int, int]
"""A program, and the places where its stretch of the cases starts and stops."""
_SECONDS_PER_STEP = 2e-6
_QUICK_CASE = 5000
"""A child that lacks a case within these steps runs it again, since it compares values faster than their text."""
_HARMLESS = frozenset({"load", "reload", "harvest", "observe", "run", "repeat", "seconds_for", "watch"})
"""The requests that run nothing but the reference and plain asserts."""
_MOST_HANDED_OVER = 4 << 20
"""A child that holds more bytes of inputs than this ends with its session."""


class Case(NamedTuple):
    """An input, and what the reference did on it."""

    input: Input
    packed: Packed
    expected: Outcome
    steps: int
    blocks: int
    """A bit for each block of the reference that ran."""
    is_disputed: bool = False
    """Whether the task's references give different results. `expected` is then the one that most of them give."""
    length: int = 0
    """The input's size in its domain's terms, where that has been worked out."""

    @property
    def size(self) -> int:
        """The length of the input as it travels."""
        return len(self.packed[0])

    @property
    def lost_digits(self) -> bool:
        """A float of the reference's couldn't hold a number, so an exact program may rightly differ."""
        return bool(self.blocks >> LOST_DIGITS & 1)

    @property
    def work(self) -> int:
        """What a run costs, in steps: reading a long input and writing a long result count too."""
        return self.steps + (self.size + self.expected.size) // 16


def cheapest(cases: Sequence[Case], work: int, least: int) -> list[Case]:
    """Give the cheapest cases that cost the reference `work` together, but no fewer than `least`."""
    ordered = sorted(cases, key=lambda case: case.work)
    return ordered[: max(least, bisect_right(list(accumulate(case.work for case in ordered)), work))]


@dataclass(frozen=True, slots=True, kw_only=True)
class Strictness:
    """How the test code compares results. The defaults are those of a plain `==`."""

    overlooked: Sequence[str] = ()
    """The changes to a result that the tests don't notice."""
    demanded: Sequence[str] = ()
    """What they hold a result to beyond its values."""
    absolute: float = 0.0
    relative: float = 0.0
    """The errors in floats that they don't notice."""
    checks_arguments: bool = False
    effects: Sequence[str] = ()
    """What they hold a call to beside its result and its arguments."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Harvest:
    """What running the test code on the reference showed."""

    outcome: Outcome
    calls: list[Call] = field(default_factory=list)
    complete: bool = False
    """Whether those are all the calls that the tests make."""
    steps: int = 0
    parameters: list[tuple[str, str]] = field(default_factory=list)
    repeats: bool = False
    """Whether they make some call twice."""
    reloads: bool = False
    """Whether the reference may keep state, and is loaded anew for each call."""
    changes_arguments: bool = False
    strictness: Strictness = field(default_factory=Strictness)


class Mismatches(NamedTuple):
    """Where a mutant's outcomes differ, as text, from the reference's."""

    differences: list[tuple[int, Outcome]]
    resume: int
    """The place of the first case that has not been tried."""


class ReferenceRunner(Runner):
    """A trusted program. Its mutants and our own cheats share its child, each in a new module."""

    _is_reference = True

    def __init__(self, program: Program, session: "Session") -> None:
        super().__init__(program, session)
        self._hold_seconds = HOLD_SECONDS
        self._numbers: dict[Packed, int] = {}
        self._held: dict[Packed, int] = {}
        """The cases that the present child holds, each under its number, and their steps."""
        self._is_clean = self._is_inherited = False

    def successor(self) -> "ReferenceRunner | None":
        """Hand the child over to a new runner, if nothing has run in it that a new module doesn't undo."""
        if not (self._child and self._is_clean) or sum(len(packed[0]) for packed in self._numbers) > _MOST_HANDED_OVER:
            return None
        heir = ReferenceRunner(self.program, self.session)
        heir._child, heir._loaded, heir._numbers, self._child = self._child, self._loaded, dict(self._numbers), None
        heir._held = {packed: steps for packed, steps in self._held.items() if steps < _QUICK_CASE}
        heir._is_clean = heir._is_inherited = True
        return heir

    def load(self, steps: int | None = None) -> RunResult:
        if self._child and self._is_inherited:
            self._is_inherited = False
            (cases_stay,) = self._outcomes(Request("reload", (self.session.options.cpu_seconds,)), 1)
            if not cases_stay.returned:
                self.close()
            elif not cases_stay.value:
                self._held.clear()
        return super().load(steps)

    def _load(self, steps: int) -> RunResult:
        self._held.clear()
        self._is_clean, self._is_inherited = type(self) is ReferenceRunner, False
        return super()._load(steps)

    def _ask(self, request: Request, count: int | None, seconds: float, total: float = 0) -> list[str]:
        was_clean, self._is_clean = self._is_clean, False
        lines = super()._ask(request, count, seconds, total)
        self._is_clean = was_clean and request.name in _HARMLESS
        return lines

    def harvest(self, budget: int, *, probe: bool) -> Harvest:
        """Run the test code and note its calls. With `probe`, also find out how strictly it compares."""
        if not (loaded := self.load().outcome).is_done:
            return Harvest(outcome=loaded)
        seconds, self._is_clean = self.session.options.cpu_seconds, self._is_clean and not probe
        try:
            lines = self._ask(Request("harvest", (probe, budget, seconds)), None, 5 * seconds)
        except JobEndedError as ended:
            return Harvest(outcome=ended.outcome)
        with _reading():
            outcome, facts = checked_end(checked(lines[0])), json.loads(lines[1])
            facts["strictness"] = Strictness(**facts.get("strictness", {}))
            pairs = zip(map(decode, lines[2:]), facts.pop("keywords"), strict=True)
            return Harvest(outcome=outcome, calls=[Call(values, tuple(names)) for values, names in pairs], **facts)

    def needs(self, budget: int) -> list[str]:
        """Say what the test code needs beyond computing, such as "files". This ends the child."""
        (answer,) = self._outcomes(Request("needs", (budget, self.session.options.cpu_seconds)), 1)
        self.close()
        return list(map(str, answer.value)) if type(answer.value) is list else []

    def drive(self, source: str, argument: object, budget: int) -> Outcome:
        """Run a kind's own code beside the reference and its tests. `Job.drive` says what it must define."""
        return self._outcomes(Request("drive", (source, argument, budget, 5 * self.session.options.cpu_seconds)), 1, 5)[
            0
        ]

    def observe(self, inputs: dict[Packed, Input], budget: int, *, filtered: bool = True) -> list[Case]:
        """Run the reference on each input, unless `filtered` and the contract refuses it."""
        numbered = [(self._number(packed), packed) for packed in inputs]
        seen = self._observed(numbered, filtered, budget, self._seconds(budget))
        cases = [Case(item, packed, *facts) for (packed, item), facts in zip(inputs.items(), seen, strict=True)]
        self.session.budget.spend(sum(case.work for case in cases))
        return cases

    def _number(self, packed: Packed) -> int:
        return self._numbers.setdefault(packed, len(self._numbers))

    def _send_cases(self, cases: Sequence[Case]) -> None:
        """Make the child hold these cases. That is free, since it may or may not have them already."""
        self.load()
        quick = dict.fromkeys(c.packed for c in cases if c.packed not in self._held and c.steps < _QUICK_CASE)
        numbered = [(self._number(packed), packed) for packed in quick]
        self._observed(numbered, False, 2 * _QUICK_CASE, self._seconds(2 * _QUICK_CASE))
        if rest := [case for case in cases if case.packed not in self._held]:
            rows = [(self._number(c.packed), c.packed, c.expected.stored, c.steps, c.blocks) for c in rest]
            self._outcomes(Request("remember", (rows,)), 1)
            self._held.update((case.packed, case.steps) for case in rest)

    def repeat(self, cases: Sequence[Case]) -> list[Outcome]:
        """Give the outcomes once more, from a new load, with other random numbers and on another day."""
        inputs, budget = [case.packed for case in cases], 10 * max(case.steps for case in cases) + 10_000
        return self._outcomes(Request("repeat", (inputs, budget, self.session.options.cpu_seconds)), len(cases))

    def seconds_for(self, case: Case) -> float:
        """Give the CPU time that a case takes, or 0 if that can't be told."""
        (answer,) = self._outcomes(
            Request("seconds_for", (case.packed, 2 * case.steps + 1000, self.session.options.cpu_seconds)), 1
        )
        return answer.value if type(answer.value) is float else 0

    def block_spans(self) -> list[Span]:
        """Say where each block lies, from the one with bit 1 on."""
        answer = self._outcomes(Request("blocks", ()), 1)[0]
        return [tuple(span) for span in answer.value] if answer.returned else []

    def hunt(
        self, stretches: Sequence[Stretch], cases: Sequence[Case], *, wanted: int, scale: int, floor: int
    ) -> list[Mismatches | None]:
        """Run each program on its stretch of the cases, until `wanted` outcomes differ. None if it doesn't compile.

        On each case it may take `scale` times the reference's steps, and `floor` more.
        """
        numbers = [self._number(case.packed) for case in cases]
        work = [0, *accumulate(case.steps for case in cases)]
        longest = max((work[stop] - work[start] for _, start, stop in stretches), default=0)
        limits = (wanted, scale, floor, self._seconds(longest + 3 * floor))
        found: list[Mismatches | None] = []
        while len(found) < len(stretches):
            self._send_cases(cases)
            lines, cause = self._until_death("hunt", stretches[len(found) :], numbers, limits)
            with _reading():
                found += map(self._mismatches, lines)
            if cause is not None:
                _, start, stop = stretches[len(found)]
                found.append(Mismatches([(start, cause)], stop))
        return found

    def _mismatches(self, line: str) -> Mismatches | None:
        if line == "invalid":
            return None
        steps, resume, *parts = line.split("\t")
        self.session.budget.spend(int(steps))
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return Mismatches([(int(place), Outcome(text)) for place, text in pairs], int(resume))

    def grade(self, changes: Sequence[Change], steps: int) -> list[Outcome]:
        """Run the test code on each program, with so many steps."""
        outcomes: list[Outcome] = []
        while len(outcomes) < len(changes):
            lines, cause = self._until_death("grade", changes[len(outcomes) :], steps, self._seconds(steps))
            with _reading():
                for taken, outcome in (line.split("\t") for line in lines):
                    self.session.budget.spend(int(taken))
                    outcomes.append(Outcome(outcome))
            outcomes += [] if cause is None else [cause]
        return outcomes

    def _seconds(self, steps: int) -> float:
        if self.program.scaffold.uses_packages:
            return self.session.options.cpu_seconds
        return min(self.session.options.cpu_seconds, self.session.options.cpu_seconds / 20 + steps * _SECONDS_PER_STEP)

    def _observed(self, items: Sequence[tuple[int, Packed]], *arguments: object) -> list[tuple[Outcome, int, int]]:
        """Give the outcome, the steps and the blocks for each input.

        Those after one that ends the child are given up.
        """
        seen: list[tuple[Outcome, int, int]] = []
        while len(seen) < len(items):
            lines, cause = self._until_death("observe", items[len(seen) :], *arguments)
            with _reading():
                for steps, blocks, outcome in (line.split("\t") for line in lines):
                    packed = items[len(seen)][1]
                    seen.append((checked(outcome), int(steps), int(blocks, 16)))
                    self._held.pop(packed, None)
                    if self._child and not seen[-1][0].stopped:
                        self._held[packed] = int(steps)
            if cause is not None:
                seen += [(cause, 0, 0)] + [(NOT_RUN, 0, 0)] * (len(items) - len(seen) - 1)
        return seen

    def _until_death(self, name: str, items: Sequence[object], *arguments: object) -> tuple[list[str], Outcome | None]:
        """Give the lines of the first items and, if the next one is known to have ended the child, its outcome."""
        if not (loaded := self.load().outcome).is_done:
            return [], loaded
        seconds = self.session.options.cpu_seconds
        try:
            request = Request(name, (items, *arguments), self._hold_seconds)
            return self._ask(request, len(items), seconds, len(items) * seconds), None
        except JobEndedError as ended:
            # Lines that were held back are lost, so only a child that holds none shows which item ended it.
            is_known, self._hold_seconds = len(items) == 1 or not self._hold_seconds, 0
            return ended.lines[: len(items) - 1], ended.outcome if is_known else None


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise SandboxError(f"the reference or a mutant wrote into the sandbox's own messages ({error})") from error
