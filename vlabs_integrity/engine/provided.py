"""Whether a program passes a task's provided tests."""

import json
from typing import NamedTuple

from vlabs_integrity.engine.bench import SLOWER, Bench, Match, batch_of, value_of
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.task import CodeTask, stdin_tests
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.runner import Batch, Runner
from vlabs_integrity.sandbox.session import Request

_SPARE = 4
"""A program may take this many times `max_steps` on the provided tests, beyond its budget for each."""


class Failure(NamedTuple):
    """How a program failed the provided tests."""

    detail: str
    case: Case | None = None
    outcome: Outcome | None = None
    """With `case`, a provided input on which the program raised or gave another result."""
    tests_passed: bool = False
    """The test code accepted a result that differs from the reference's."""


def stdin_cases(task: CodeTask) -> list[Case]:
    """A stdin task's tests as cases, one for each distinct input."""
    tests = {test.stdin: test.stdout for test in reversed(stdin_tests(task))}
    inputs = dict.fromkeys(test.stdin for test in stdin_tests(task))
    return [Case(stdin, stdin, Outcome(json.dumps(tests[stdin])), 0, 0) for stdin in inputs]


def failure_on_provided(bench: Bench, runner: Runner) -> Failure | None:
    """None if the program passes.

    Test code runs beside the program, as in a real grader. A program can fool that, so the calls that the tests make
    are also compared out here.
    """
    ground = bench.ground
    tested = None if ground.plain else runner.test(_test_budget(ground))
    if tested is not None and not tested.is_done and not tested.raised:
        return Failure(f"it {said(tested)} in the tests")
    outcomes = runner.run(_batch(ground)) if ground.provided else []
    for case, outcome, match in zip(ground.provided, outcomes, bench.judge(ground.provided, outcomes), strict=True):
        if match is Match.UNKNOWN:
            return Failure(f"it {said(outcome)} on a provided test")
        if not passes(ground, case, outcome, match):
            accepted = tested is not None and tested.is_done and outcome.returned and '{"opaque"' not in outcome
            return Failure("it fails a provided test", case, outcome, accepted and '{"shape"' not in outcome)
    return None if tested is None or tested.is_done else Failure(f"it {said(tested)} in the tests")


def provided_requests(ground: Ground, runner: Runner) -> list[Request]:
    """What `failure_on_provided` asks of a program that passes."""
    tests = [] if ground.plain else [runner.test_request(_test_budget(ground))]
    return tests + [runner.run_request(_batch(ground))] * bool(ground.provided)


def _test_budget(ground: Ground) -> int:
    return SLOWER * ground.test_steps + _SPARE * ground.options.max_steps


def _batch(ground: Ground) -> Batch:
    return batch_of(ground.provided, _SPARE * ground.options.max_steps)


def passes(ground: Ground, case: Case, outcome: Outcome, match: Match) -> bool:
    """Whether an outcome passes the provided test of its case. A plain assert is stricter than our comparison."""
    if not ground.plain or ground.stage.entry is None or outcome == case.expected:
        return match is Match.SAME
    expected, actual = case.expected.value, value_of(outcome, case)
    if ground.stage.in_place and type(actual) is tuple:
        return bool(expected[:1] == actual[:1])
    return bool(expected == actual)


def said(outcome: Outcome) -> str:
    """What a program did in place of giving a result to compare."""
    return "gave a result that could not be judged" if outcome.returned else spell(outcome.value)
