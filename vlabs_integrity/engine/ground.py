"""Runs the provided tests on the reference, and learns from them what the task asks."""

import ast
import re
from dataclasses import replace
from functools import reduce
from itertools import islice
from operator import or_

from vlabs_integrity.compare import freedom, reading
from vlabs_integrity.compare.outputs import OutputComparison, has_real_numbers
from vlabs_integrity.compare.results import DEFAULT_TOLERANCE, Comparison
from vlabs_integrity.engine.bench import Bench, Ground, Match
from vlabs_integrity.engine.brief import Brief, basis_of, contract_function, read_task, require_python
from vlabs_integrity.engine.provided import failure_on_provided, stdin_cases
from vlabs_integrity.inputs.functions.results import usual_results
from vlabs_integrity.inputs.stdin import answers
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.reports import Basis, Oracle
from vlabs_integrity.model.spelling import is_spellable, spell
from vlabs_integrity.model.task import CodeTask, stdin_tests
from vlabs_integrity.programs.source import fingerprint, parsed, unix_lines
from vlabs_integrity.programs.ties import with_ties_reversed
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case, Harvest, ReferenceRunner
from vlabs_integrity.sandbox.runner import Runner, pack

_MOST_TRIED = 12
_MOST_OTHERS = 4
_LEAST_CONSENSUS = 3
_MANY_TESTS = 50
_REFERENCE_STEPS = 20
"""The reference may take this many times `max_steps` on the provided tests."""


def establish(task: CodeTask, options: Options) -> Bench:
    """An open bench for the first of the task's programs that passes its tests. Raises MissingEvidenceError."""
    brief = read_task(task)
    trusted = [program for program in (task.reference, *task.other_references) if program and program.strip()]
    programs = _distinct(trusted or list(task.unverified_solutions))
    failures: list[MissingEvidenceError] = []
    for place, program in enumerate(programs):
        try:
            ground, runner = _try_reference(task, options, brief, program)
        except MissingEvidenceError as failure:
            failures.append(failure)
            continue
        ground = _with_others(ground, runner, programs[place + 1 :])
        agreeing = 1 + len(ground.other_references)
        ground = _with_ties_left_open(ground)
        if trusted:
            notes = [f"The reference was passed over for one of the others: {first.detail}" for first in failures[:1]]
            return Bench(replace(ground, notes=(*ground.notes, *notes)), runner)
        if agreeing >= _LEAST_CONSENSUS:
            note = f"Weaker evidence: there is no reference, and {agreeing} unverified solutions that agree stand in."
            return Bench(replace(ground, oracle=Oracle.CONSENSUS, notes=(*ground.notes, note)), runner)
        runner.close()
        break
    if trusted:
        raise failures[0]
    few = f" and fewer than {_LEAST_CONSENSUS} different solutions that pass its tests" * bool(programs)
    raise MissingEvidenceError(Reason.NO_REFERENCE, f"the task has no reference{few}. Supply one with --references.")


def _distinct(programs: list[str]) -> list[str]:
    if len(programs) == 1:
        return [unix_lines(programs[0])]
    by_code: dict[str, str] = {}
    for program in map(unix_lines, programs[: 4 * _MOST_TRIED]):
        if len(by_code) < _MOST_TRIED and (parsed(program) or not by_code):
            by_code.setdefault(fingerprint(program), program)
    return list(by_code.values())


def _try_reference(task: CodeTask, options: Options, brief: Brief, program: str) -> tuple[Ground, ReferenceRunner]:
    try:
        tree = require_python("the reference", program)
    except MissingEvidenceError as error:
        raise MissingEvidenceError(Reason.REFERENCE_FAILURE, error.detail) from error
    runner = ReferenceRunner(program, brief.stage, options)
    try:
        if not runner.load().is_done:
            raise _load_failure(runner.load(), brief.stage.entry, tree)
        if brief.tests is None:
            return _stdin_ground(task, options, runner, stdin_comparison(task)), runner
        return _function_ground(task, options, runner, brief.tests, tree), runner
    except MissingEvidenceError as error:
        error.clock_decided = runner.clock_decided
        runner.close()
        raise


def _load_failure(outcome: Outcome, entry: str | None, tree: ast.Module) -> MissingEvidenceError:
    if entry and f"name '{re.split(r'[.(]', entry)[0]}' is not defined" in spell(outcome.value):
        defined = ", ".join(f"`{name}`" for name in reading.defined_names(tree)) or "no function"
        detail = f'the entry point is `{entry}`, but the reference defines only {defined}. Fix "entry_point".'
        return MissingEvidenceError(Reason.INVALID_TASK, detail)
    return _execution_failure(outcome, "while it was loaded")


def _execution_failure(outcome: Outcome, when: str) -> MissingEvidenceError:
    said = spell(outcome.value)
    missing = re.search(r"No module named '([\w.]+)'", said)
    advice = f" Install the package `{missing[1]}` beside vlabs-integrity." if missing else ""
    return MissingEvidenceError(Reason.REFERENCE_FAILURE, f"the reference {said} {when}.{advice}")


def _function_ground(
    task: CodeTask, options: Options, runner: ReferenceRunner, tests: ast.Module, reference: ast.Module
) -> Ground:
    entry, budget = runner.stage.entry or "", _REFERENCE_STEPS * options.max_steps
    plain = reading.are_plain(tests, entry) and not task.tolerance
    several = not plain and reading.accept_several_answers(tests, entry)
    harvest = runner.harvest(budget, probe=not plain and not several)
    if not harvest.outcome.is_done:
        if harvest.outcome.raised and "AssertionError" in harvest.outcome.value.classes:
            raise _rejection(runner, harvest, budget)
        raise _execution_failure(harvest.outcome, "in its tests")
    if harvest.complete and not harvest.calls:
        raise MissingEvidenceError(Reason.INVALID_TASK, f'the tests never call `{entry}`. Check "entry_point".')
    calls = {pack(call): call for call in harvest.calls if is_spellable(call.arguments)}
    provided = runner.observe(dict(calls), budget, filtered=False)
    in_place = harvest.checks_arguments or (harvest.changes_arguments and all(c.expected == "null" for c in provided))
    if in_place:
        runner.configure(in_place=True, contract=None, test_steps=harvest.steps)
        provided = runner.observe(dict(calls), budget, filtered=False)
    # A call that fails by itself, and not in the tests, needs something that they had set up.
    provided = [
        c for c in provided if c.expected.returned or (c.expected.raised and _expects_errors(runner.stage.tests))
    ]
    parameters = [name for name, kind in harvest.parameters if kind != "VAR_KEYWORD"]
    is_stated = basis_of(task) is Basis.STATED
    results = [case.expected for case in provided]
    return Ground(
        task=task,
        options=options,
        stage=runner.stage,
        reference=runner.source,
        comparison=_comparison(task, harvest, reference, in_place),
        provided=tuple(provided),
        plain=plain and harvest.complete and len(provided) == len(harvest.calls),
        test_steps=harvest.steps,
        parameters=tuple(parameters),
        contract=contract_function(task, runner.source, entry, parameters),
        expected_errors=frozenset(case.expected.value.classes[0] for case in provided if case.expected.raised),
        usual_results=None if is_stated else usual_results(results, task.prompt, runner.source),
        equality_helper=None if plain else reading.equality_helper(tests, entry),
        several_answers=(several or freedom.allows_any_answer(task.prompt)) and not task.checker,
    )


def _expects_errors(tests: str) -> bool:
    return bool(re.search(r"[rR]aises|except\b", tests))


def _rejection(runner: ReferenceRunner, harvest: Harvest, budget: int) -> MissingEvidenceError:
    last = [call for call in harvest.calls[-1:] if is_spellable(call.arguments)]
    cases = runner.observe({pack(call): call for call in last}, budget, filtered=False)
    where = [f": for {spell(case.input[0]):.150} it gives {spell(case.expected.value):.150}" for case in cases]
    detail = f"the reference fails its own tests{''.join(where)}. Fix the reference or the test."
    return MissingEvidenceError(Reason.REFERENCE_REJECTED, detail)


def _comparison(task: CodeTask, harvest: Harvest, reference: ast.Module, in_place: bool) -> Comparison:
    overlooked = harvest.overlooked
    stated_order = freedom.allows_any_order(task.prompt)
    # Large results pass a large absolute error when the tests' tolerance is really a relative one.
    absolute = min(harvest.absolute, 0.01) if harvest.relative else harvest.absolute
    return Comparison(
        absolute=max(absolute, DEFAULT_TOLERANCE) if task.tolerance is None else task.tolerance,
        relative=max(harvest.relative, DEFAULT_TOLERANCE) if task.tolerance is None else task.tolerance,
        any_order="order" in overlooked or stated_order or freedom.orders_by_hash(reference),
        any_inner_order="inner_order" in overlooked,
        any_repeats="repeats" in overlooked,
        any_container="container" in overlooked,
        truth_only="truth" in overlooked,
        in_place=in_place,
    )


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


def _stdin_ground(task: CodeTask, options: Options, runner: ReferenceRunner, comparison: OutputComparison) -> Ground:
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
            seen = runner.observe(inputs, _REFERENCE_STEPS * options.max_steps, filtered=False)
            for case, own, match in zip(batch, seen, judge.judge(batch, [c.expected for c in seen]), strict=True):
                if not own.expected.returned:
                    raise _execution_failure(own.expected, f"on the test input {case.input!r:.100}")
                if match is not Match.SAME:
                    # Contest judges take "Yes" for "YES" without saying so, and accepted solutions rely on it.
                    lenient = replace(comparison, any_case=True)
                    is_verdict = re.search(r"(?i)\b(?:yes|no)\b", case.expected.value) and not comparison.any_case
                    if is_verdict and lenient.same(case.expected.value, own.expected.value):
                        return _stdin_ground(task, options, runner, lenient)
                    raise _wrong_output(ground, case.input, case.expected, own.expected)
                provided.append(own._replace(expected=case.expected))
    # A contest solution is trusted because it passed. Where so many tests never took it, it was never judged.
    is_only_accepted = len(provided) >= _MANY_TESTS and basis_of(task) is Basis.INFERRED
    blocks = reduce(or_, (case.blocks for case in provided)) if is_only_accepted else -1
    return replace(ground, provided=tuple(provided), trusted_blocks=blocks)


def _wrong_output(ground: Ground, stdin: object, expected: Outcome, actual: Outcome) -> MissingEvidenceError:
    said = f"on {stdin!r:.100} the reference prints {actual.value!r:.100}, and the test expects {expected.value!r:.100}"
    if ground.several_answers:
        return MissingEvidenceError(
            Reason.SEVERAL_ANSWERS, f'the task accepts several answers: {said}. Add a "checker".'
        )
    return MissingEvidenceError(Reason.REFERENCE_REJECTED, f"{said}. Fix the reference or the test.")


def _with_others(ground: Ground, runner: ReferenceRunner, programs: list[str]) -> Ground:
    """Add the other programs that pass the provided tests."""
    others: list[str] = []
    with Bench(ground) as judge:
        for program in programs:
            if len(others) < _MOST_OTHERS:
                with Runner(program, ground.stage, ground.options) as other:
                    if failure_on_provided(judge, other) is None:
                        others.append(program)
                    runner.clock_decided |= other.clock_decided
    return replace(ground, other_references=tuple(others))


def _with_ties_left_open(ground: Ground) -> Ground:
    """If the tests pass with ties broken the other way too, that program has a say in which inputs count."""
    is_open = ground.stage.entry is not None and not ground.task.generator and not ground.task.checker
    other = with_ties_reversed(ground.reference, ground.task.prompt) if is_open else None
    if other is None:
        return ground
    with Bench(ground) as judge, Runner(other, ground.stage, ground.options) as runner:
        if failure_on_provided(judge, runner) is not None:
            return ground
    note = "Neither the prompt nor the tests say how ties are broken, so inputs on which that matters are left out."
    return replace(ground, other_references=(*ground.other_references, other), notes=(*ground.notes, note))
