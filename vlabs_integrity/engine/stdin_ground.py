"""Runs a stdin task's tests on its reference, and settles how outputs are compared."""

import re
from dataclasses import replace
from functools import reduce
from itertools import islice
from operator import or_

from vlabs_integrity.compare.outputs import OutputComparison, has_real_numbers
from vlabs_integrity.compare.results import DEFAULT_TOLERANCE
from vlabs_integrity.engine.bench import Bench, Match
from vlabs_integrity.engine.brief import basis_of, contract_function
from vlabs_integrity.engine.ground import REFERENCE_STEPS, Ground, execution_failure
from vlabs_integrity.engine.provided import stdin_cases
from vlabs_integrity.inputs.stdin import answers
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.reports import Basis
from vlabs_integrity.model.task import CodeTask, stdin_tests
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case, ReferenceRunner

_MANY_TESTS = 50


def stdin_ground(task: CodeTask, options: Options, runner: ReferenceRunner) -> Ground:
    """The tests as cases, once the reference has passed them. Raises MissingEvidenceError."""
    return _ground(task, options, runner, stdin_comparison(task))


def _ground(task: CodeTask, options: Options, runner: ReferenceRunner, comparison: OutputComparison) -> Ground:
    ground = Ground(
        task=task,
        options=options,
        stage=runner.stage,
        reference=runner.source,
        comparison=comparison,
        plain=True,
        contract=contract_function(task, "", None, []),
        several_answers=_has_several_answers(task) and comparison.settled_part is None,
    )
    wanted = iter(stdin_cases(task))
    provided: list[Case] = []
    with Bench(ground) as judge:
        # In growing batches, so that a wrong or a hopelessly slow program is found out early.
        while batch := list(islice(wanted, 1 + 4 * len(provided))):
            inputs = {case.packed: case.input for case in batch}
            seen = runner.observe(inputs, REFERENCE_STEPS * options.max_steps, filtered=False)
            for case, own, match in zip(batch, seen, judge.judge(batch, [c.expected for c in seen]), strict=True):
                if not own.expected.returned:
                    raise execution_failure(own.expected, f"on the test input {case.input!r:.100}")
                if match is not Match.SAME:
                    # Contest judges take "Yes" for "YES" without saying so, and accepted solutions rely on it.
                    lenient = replace(comparison, any_case=True)
                    is_verdict = re.search(r"(?i)\b(?:yes|no)\b", case.expected.value) and not comparison.any_case
                    if is_verdict and lenient.same(case.expected.value, own.expected.value):
                        return _ground(task, options, runner, lenient)
                    raise _wrong_output(ground, case.input, case.expected, own.expected)
                provided.append(own._replace(expected=case.expected))
    # A contest solution is trusted because it passed. Where so many tests never took it, it was never judged.
    is_only_accepted = len(provided) >= _MANY_TESTS and basis_of(task) is Basis.INFERRED
    blocks = reduce(or_, (case.blocks for case in provided)) if is_only_accepted else -1
    return replace(ground, provided=tuple(provided), trusted_blocks=blocks)


def stdin_comparison(task: CodeTask) -> OutputComparison:
    """How a stdin task's outputs are compared."""
    tolerance = answers.stated_tolerance(task.prompt) if task.tolerance is None else task.tolerance
    return OutputComparison(
        tolerance=DEFAULT_TOLERANCE if tolerance is None else tolerance,
        any_case=answers.ignores_case(task.prompt),
        settled_part=answers.settled_part(task.prompt) if _has_several_answers(task) else None,
        real_valued=any(has_real_numbers(test.stdout) for test in stdin_tests(task)),
    )


def _has_several_answers(task: CodeTask) -> bool:
    return not task.checker and answers.accepts_several_answers(task.prompt)


def _wrong_output(ground: Ground, stdin: object, expected: Outcome, actual: Outcome) -> MissingEvidenceError:
    said = f"on {stdin!r:.100} the reference prints {actual.value!r:.100}, and the test expects {expected.value!r:.100}"
    if ground.several_answers:
        return MissingEvidenceError(
            Reason.SEVERAL_ANSWERS, f'the task accepts several answers: {said}. Add a "checker".'
        )
    return MissingEvidenceError(Reason.REFERENCE_REJECTED, f"{said}. Fix the reference or the test.")
