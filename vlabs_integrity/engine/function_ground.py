"""Runs a function task's tests on its reference, and learns from them what they ask."""

import ast
import re

from vlabs_integrity.compare import freedom, reading
from vlabs_integrity.compare.results import DEFAULT_TOLERANCE, Comparison
from vlabs_integrity.engine.brief import basis_of, contract_function
from vlabs_integrity.engine.ground import REFERENCE_STEPS, Ground, execution_failure
from vlabs_integrity.inputs.functions.results import usual_results
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.reports import Basis
from vlabs_integrity.model.spelling import is_spellable, spell
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.sandbox.reference import Harvest, ReferenceRunner
from vlabs_integrity.sandbox.runner import pack


def function_ground(
    task: CodeTask, options: Options, runner: ReferenceRunner, tests: ast.Module, reference: ast.Module
) -> Ground:
    """The calls that the tests make, and how they compare results. Raises MissingEvidenceError."""
    entry, budget = runner.stage.entry or "", REFERENCE_STEPS * options.max_steps
    plain = reading.are_plain(tests, entry) and not task.tolerance
    several = not plain and reading.accept_several_answers(tests, entry)
    harvest = runner.harvest(budget, probe=not plain and not several)
    if not harvest.outcome.is_done:
        if harvest.outcome.raised and "AssertionError" in harvest.outcome.value.classes:
            raise _rejection(runner, harvest, budget)
        raise execution_failure(harvest.outcome, "in its tests")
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
