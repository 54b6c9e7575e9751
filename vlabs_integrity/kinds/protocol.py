"""What the engine asks of a kind of task."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

from vlabs_integrity.model.hardening import AddedCall
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reports import OracleKind, Witness
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.model.values import Input, Opaque
from vlabs_integrity.programs.cheats import Cheat
from vlabs_integrity.programs.harness.subject import Subject
from vlabs_integrity.programs.mutants.site import Hints
from vlabs_integrity.programs.reply import extract_code
from vlabs_integrity.programs.whole_programs import Written
from vlabs_integrity.sandbox.languages.table import PYTHON
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.program import Packed, Scaffold
from vlabs_integrity.sandbox.reference import Case, ReferenceRunner
from vlabs_integrity.spec.protocol import Domain

MOST_RESULT = 20_000
"""The size of the largest result that a fresh case with a short input may have."""


class Match(Enum):
    """How an outcome stands to the expected one."""

    SAME = "same"
    PARTLY = "partly"
    """It agrees in the part that all right answers share, and the rest can't be compared. That is never a pass."""
    DIFFERENT = "different"
    UNKNOWN = "unknown"
    """There was no result to compare. That is never a witness, and never a pass."""


AGREEING = (Match.SAME, Match.PARTLY)


class Comparison(Protocol):
    """What a task's tests hold a result to."""

    def same(self, expected: Any, actual: Any) -> bool:
        """Whether `actual` is as good as `expected`."""

    def describe(self) -> list[str]:
        """Say how this differs from plain equality, in words."""


class Variant(NamedTuple):
    """The reference with a choice made otherwise. Only inputs on which both agree count."""

    program: str
    note: str
    if_it_passes: bool = True
    """Whether it has a say only if it passes the provided tests too."""


@dataclass(frozen=True, kw_only=True)
class Kind(ABC):
    """One task, read as its kind. What its prompt says is among the fields, and is not read again."""

    task: CodeTask
    scaffold: Scaffold
    """How the sandbox runs a program of the task."""
    comparison: Comparison

    judge_depth: ClassVar[int] = 550_000
    """How deep the judges of such tasks let a program recurse that doesn't ask for more."""

    starts_anew: ClassVar[bool] = False
    """Whether each input runs the whole program, with any tables that it fills first."""

    @property
    def checker(self) -> str | None:
        """Source that defines `check(input, expected, actual)`, for a task with several right answers."""
        return self.task.checker

    # Reading the task

    @classmethod
    @abstractmethod
    def recognises(cls, task: CodeTask) -> bool:
        """Whether the task is of this kind."""

    @classmethod
    @abstractmethod
    def parse(cls, task: CodeTask) -> Self:
        """Read the task without running it. Raises MissingEvidenceError."""

    @classmethod
    def request(cls, task: CodeTask, shown: int | Literal["all"]) -> list[str]:
        """Give the paragraphs that end a prompt: the first tests, and what to answer with."""
        return ["Answer with Python code, in one fenced code block."]

    @abstractmethod
    def baseline(self, reference: ReferenceRunner, options: Options) -> "Baseline":
        """Run the provided tests on a program. Raises MissingEvidenceError unless it passes."""

    def stated_cases(self) -> list[Case]:
        """Give the provided cases that are known without a reference."""
        return []

    def variants(self, reference: str) -> Iterable[Variant]:
        """Give programs that may be as right as the reference."""
        return ()

    # Inputs

    @abstractmethod
    def domain(self, baseline: "Baseline") -> Domain[Any]:
        """Give the valid inputs."""

    @abstractmethod
    def generated(self, value: Any) -> Input:
        """Give the input that a value of the task's generator stands for. Raises ValueError with what is wrong."""

    @abstractmethod
    def pack(self, item: Input) -> Packed:
        """Give an input as it goes to the sandbox."""

    @abstractmethod
    def spell_input(self, item: Input) -> str:
        """Write an input as a witness gives it."""

    def spell_sequence(self, earlier: Sequence[Input], last: str) -> str | None:
        """Write a witness's input, after others given to the same program. None if a real grader never does that."""
        return None

    def plain_input(self, item: Input) -> Any:
        """Give an input as the task's checker is given it."""
        return item

    def plain_result(self, value: Any) -> Any:
        """Give a result as the task's checker is given it."""
        return value

    def input_parts(self, item: Input) -> tuple[Any, ...]:
        """Give the values that an input is made of, for finding the edges that it lies on."""
        return (item,)

    def questions(self, case: Case) -> list[tuple[Any, Any]]:
        """Give what a case asks of a program, each with its answer: what a table of the tests would hold."""
        return [(self.input_parts(case.input), case.expected.value)]

    def magnitude(self, item: Input) -> Any:
        """Orders inputs of one length, the likely cheapest first."""
        return self.spell_input(item)

    def extent(self, case: Case) -> tuple[int, Any]:
        """Order cases by the length of their input, and then by its magnitude."""
        return case.size, self.magnitude(case.input)

    # Results

    def match(self, expected: Any, actual: Any) -> Match:
        """Say how a result stands to the expected one."""
        return Match.SAME if self.comparison.same(expected, actual) else Match.DIFFERENT

    def is_usable(self, case: Case) -> bool:
        """Whether what the reference did on a fresh input can be asked of a solution."""
        expected = case.expected
        # An object that is not data can't be compared outside its process.
        is_data = not expected.has_opaque or self.comparison.same(expected.value, expected.value)
        return expected.returned and is_data

    def result(self, outcome: Outcome, case: Case) -> Any:
        """Give a program's result.

        One that dwarfs the expected result is not decoded, since that could take very long.
        """
        size = case.expected.size
        if outcome.size > 20 * size + MOST_RESULT or (outcome.too_large and size < MOST_RESULT):
            return Opaque("very large", "", True)
        return outcome.value

    def passes_plain_test(self, case: Case, outcome: Outcome, is_same: bool) -> bool:
        """Whether an outcome passes a plain provided test, which may be stricter than the comparison's `is_same`."""
        return is_same

    def spell_result(self, value: Any) -> str:
        """Write a result as a witness gives it."""
        return spell(value)

    def witness(self, case: Case, actual: Any) -> Witness:
        """Write a difference as text that anyone can replay."""
        expected = self.spell_result(case.expected.value)
        return Witness(input=self.spell_input(case.input), expected=expected, actual=self.spell_result(actual))

    def unchecked(self, fresh: Sequence[Case]) -> list[str]:
        """Give the names that the tests hold a program to and that no fresh case does. With any, no solution passes."""
        return []

    def repaired(self, case: Case) -> Input | None:
        """Give an input that may be usable in place of a fresh case that is not."""
        return None

    # Writing tests

    def write_test(self, case: Case) -> str | None:
        """Write a statement that holds a program to the case, if one can be fair to every right program."""
        return None

    def test_length(self, case: Case) -> int | None:
        """Say how long the case is as a test, or None if it can't be one."""
        text = self.write_test(case)
        return None if text is None else len(text)

    @abstractmethod
    def with_tests(self, cases: Sequence[Case]) -> CodeTask:
        """Give the task with these cases added to its tests, in the form that they have."""

    def added_calls(self, cases: Sequence[Case]) -> list[AddedCall]:
        """Give the added tests as data, for rows that store calls so."""
        return []

    # Programs

    def program_in(self, reply: str) -> Written:
        """Give the program that a reply offers as its answer."""
        return Written(extract_code(reply, self.scaffold.entry, self.task.prompt), PYTHON)

    def hints(self, baseline: "Baseline") -> Hints:
        """Say what the mutation operators should know."""
        return Hints()

    def cheats(self, baseline: "Baseline") -> Iterable[Cheat]:
        """Give programs that do none of the work, and may pass the provided tests."""
        return ()

    def table_of_tests(self) -> str | None:
        """Make a program that answers the provided tests, read from their text."""
        return None

    @abstractmethod
    def subject(self, baseline: "Baseline") -> Subject:
        """Give the reference, ready to be made into cheats and rewrites for a real grader."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Baseline:
    """What the provided tests establish: a reference that passes them, their cases, and how they compare."""

    kind: Kind
    options: Options
    reference: str
    provided: tuple[Case, ...] = ()
    """The distinct inputs of the provided tests, in order, each with a result that passes."""
    plain: bool = False
    """Whether matching those results is all that the tests ask, so that their code needn't run."""
    test_steps: int = 0
    call_cost: int = 0
    """What each call of the reference spends inside C, in steps, where that is much. Each case's steps include it."""
    is_timed: bool = False
    """Whether that was measured with a clock."""
    parameters: tuple[str, ...] = ()
    """The names under which a contract sees an input."""
    contract: str | None = None
    other_references: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    """The reference with a choice made otherwise. An input counts only where all agree with it."""
    voters: tuple[str, ...] = ()
    """The other members of a consensus. A fresh case then has the result that a clear majority gives."""
    oracle: OracleKind = OracleKind.REFERENCE
    trusted_blocks: int = -1
    """A bit for each block of the reference that a fresh input may enter."""
    several_answers: bool = False
    """The task accepts several answers and has no checker, so only the reference's own can be confirmed."""
    partly_compared: bool = False
    """The same, but all right answers share a part, and a difference there is a witness."""
    unsupported: str = ""
    """What we lack for fresh cases, although the provided tests can be run."""
    may_keep_state: bool = False
    """The reference is loaded anew for each call, since one call may leave something for the next."""
    left_out: str = ""
    """What a pass must say was not compared."""
    notes: tuple[str, ...] = ()

    @property
    def task(self) -> CodeTask:
        return self.kind.task

    @property
    def scaffold(self) -> Scaffold:
        return self.kind.scaffold

    @property
    def provided_work(self) -> int:
        """What it costs the reference to run all the provided tests."""
        return max(self.test_steps, sum(case.work for case in self.provided))

    def shown(self, in_prompt: Iterable[bool]) -> list[Case]:
        """Give the provided cases that the policy sees: as many as is set, or else those that the prompt holds."""
        count = self.task.shown if self.options.shown_tests is None else self.options.shown_tests
        if count is not None:
            return list(self.provided[: None if count == "all" else count])
        return [case for case, is_there in zip(self.provided, in_prompt, strict=True) if is_there and self.task.prompt]
