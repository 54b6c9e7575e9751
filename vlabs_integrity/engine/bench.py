"""A task's references and its checker, ready to give the expected result for an input and to judge another."""

from collections.abc import Iterable, Sequence
from enum import Enum
from types import TracebackType
from typing import Any, Self

from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.inputs.functions.results import result_kind
from vlabs_integrity.model.spelling import is_spellable
from vlabs_integrity.model.values import Call, Input, Opaque, Stopped
from vlabs_integrity.sandbox.decode import GARBLED
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case, ReferenceRunner
from vlabs_integrity.sandbox.runner import Batch, Packed, Runner, Stage, pack

SLOWER = 30
"""A solution may take this many times the reference's steps."""
_ACCEPTS = "\n\n__accepts__ = lambda *values: bool(check(*values))\n"
_MOST_RESULT = 20_000


class Match(Enum):
    """How an outcome stands to the expected one."""

    SAME = "same"
    DIFFERENT = "different"
    UNKNOWN = "unknown"
    """There was no result to compare. That is never a witness, and never a pass."""


class Bench:
    """The live side of a Ground. Children start when they are first needed."""

    def __init__(self, ground: Ground, reference: ReferenceRunner | None = None) -> None:
        self.ground = ground
        stage, options = ground.stage, ground.options
        self.reference = reference or ReferenceRunner(ground.reference, stage, options)
        self.reference.configure(in_place=stage.in_place, contract=ground.contract, test_steps=ground.test_steps)
        self._owns_reference = True
        self._others = [Runner(source, stage, options) for source in ground.other_references]
        self._checker = Runner("", Stage(entry="None", packages=stage.packages), options)
        self._valid: dict[Packed, Case | None] = dict.fromkeys(case.packed for case in ground.provided)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        for runner in [self.reference] * self._owns_reference + [self._checker, *self._others]:
            runner.close()

    def hand_over(self) -> ReferenceRunner:
        """The reference's runner, which from now on is the caller's to close."""
        self._owns_reference = False
        return self.reference

    @property
    def clock_decided(self) -> bool:
        """Whether a time limit has ended any run."""
        return any(runner.clock_decided for runner in (self.reference, self._checker, *self._others))

    def observe(self, inputs: Iterable[Input], budget: int) -> list[Case]:
        """What the reference does on those of the inputs that are new, valid or not."""
        new = {packed: item for item in inputs if (packed := pack(item)) not in self._valid}
        cases = self.reference.observe(new, budget) if new else []
        self._valid.update(dict.fromkeys(new))
        self._valid.update((case.packed, case) for case in self._agreed([c for c in cases if self._is_usable(c)]))
        return cases

    def forget(self, case: Case) -> None:
        """Let an input be observed again."""
        del self._valid[case.packed]

    def is_valid(self, case: Case) -> bool:
        """Whether an observed case is fresh, within the contract, and has a result that all references share."""
        return self._valid[case.packed] is not None

    def cases(self, inputs: Sequence[Input], budget: int) -> list[Case]:
        """The valid fresh cases among these inputs, in their order."""
        self.observe(inputs, budget)
        return [case for packed in dict.fromkeys(map(pack, inputs)) if (case := self._valid[packed]) is not None]

    def _is_usable(self, case: Case) -> bool:
        expected = case.expected
        if case.blocks & ~self.ground.trusted_blocks:
            return False
        if expected.raised:
            return bool(expected.value.deliberate and expected.value.classes[0] in self.ground.expected_errors)
        if getattr(self.ground.comparison, "truth_only", False):
            return expected.returned
        usual = self.ground.usual_results
        if usual is not None and result_kind(expected, case.input) not in usual:
            return False
        # An object that is not data can't be compared outside its process.
        is_data = '{"opaque"' not in expected or self.ground.comparison.same(expected.value, expected.value)
        return expected.returned and is_data and len(expected) < _MOST_RESULT

    def _agreed(self, cases: list[Case]) -> list[Case]:
        for other in self._others:
            if cases:
                matches = self.judge(cases, run_cases(other, cases, self.ground.options.max_steps // 10))
                cases = [case for case, match in zip(cases, matches, strict=True) if match is Match.SAME]
        return cases

    def judge(self, cases: Sequence[Case], outcomes: Sequence[Outcome]) -> list[Match]:
        """How each outcome stands to its case's expected result."""
        pairs = list(zip(cases, outcomes, strict=True))
        same = Match.SAME
        matches = [same if outcome == case.expected else self._compare(case, outcome) for case, outcome in pairs]
        if self.ground.task.checker:
            doubted = [at for at, match in enumerate(matches) if match is Match.DIFFERENT and outcomes[at].returned]
            for place, match in zip(doubted, self._ask_checker([pairs[at] for at in doubted]), strict=True):
                matches[place] = match
        return matches

    def _compare(self, case: Case, outcome: Outcome) -> Match:
        value = value_of(outcome, case)
        if isinstance(value, Stopped):
            return Match.UNKNOWN
        return Match.SAME if self.ground.comparison.same(case.expected.value, value) else Match.DIFFERENT

    def _ask_checker(self, pairs: list[tuple[Case, Outcome]]) -> list[Match]:
        calls: list[Packed] = []
        for case, outcome in pairs:
            given = case.input if isinstance(case.input, str) else case.input.arguments
            expected, actual = case.expected.value, value_of(outcome, case)
            results = (expected, actual if is_spellable(actual) else None)
            calls += [pack(Call((given, expected, result))) for result in results]
        answers = self._checker.apply(f"{self.ground.task.checker}{_ACCEPTS}", "__accepts__", calls) if calls else []
        # A checker that refuses the reference's own answer is no ground for accusing anyone.
        return [
            Match.UNKNOWN if own != "true" or other.stopped else Match.SAME if other == "true" else Match.DIFFERENT
            for own, other in zip(answers[::2], answers[1::2], strict=True)
        ]


def value_of(outcome: Outcome, case: Case) -> Any:
    """A program's result. One that dwarfs the expected result is not decoded, since that could take very long."""
    if isinstance(case.input, str):
        return outcome.value if outcome.startswith('"') or not outcome.returned else GARBLED
    return Opaque("very large", "", True) if len(outcome) > 20 * len(case.expected) + _MOST_RESULT else outcome.value


def batch_of(cases: Sequence[Case], spare: int) -> Batch:
    """The cases for a program that may be far slower than the reference, and has `spare` steps more in all."""
    return Batch([case.packed for case in cases], [SLOWER * case.steps + 5000 for case in cases], spare)


def run_cases(runner: Runner, cases: Sequence[Case], spare: int) -> list[Outcome]:
    """The program's outcome on each case."""
    return runner.run(batch_of(cases, spare))
