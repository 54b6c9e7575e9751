"""Runs a function task's tests on its reference, and learns from them what they ask."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from vlabs_integrity.kinds.call import reading
from vlabs_integrity.kinds.call.comparison import ResultComparison
from vlabs_integrity.kinds.call.entry import signature_of
from vlabs_integrity.kinds.call.failures import failed_tests, load_failure
from vlabs_integrity.kinds.call.properties import property_checker
from vlabs_integrity.kinds.call.results import usual_results
from vlabs_integrity.kinds.call.set_order import with_sets_reversed
from vlabs_integrity.kinds.protocol import Baseline
from vlabs_integrity.kinds.task_code import (
    REFERENCE_STEPS,
    basis_of,
    contract_function,
    invalid_task,
    require_python,
)
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reports import Basis
from vlabs_integrity.model.spelling import is_spellable, spell
from vlabs_integrity.model.values import Call, Opaque
from vlabs_integrity.sandbox.program import Batch, Executor, Program, pack_call
from vlabs_integrity.sandbox.reference import Case, Harvest, ReferenceRunner, cheapest

if TYPE_CHECKING:
    from vlabs_integrity.kinds.call import CallKind


def call_baseline(kind: "CallKind", runner: ReferenceRunner, options: Options) -> Baseline:
    """Give the calls that the tests make, and how they compare results. Raises MissingEvidenceError."""
    task, entry, budget = kind.task, kind.entry, REFERENCE_STEPS * options.max_steps
    tests, reference = require_python("the test code", kind.scaffold.tests), require_python("it", runner.program.source)
    if not runner.load().outcome.is_done:
        raise load_failure(runner, reference)
    plain = reading.are_plain(tests, entry) and not task.tolerance
    several = not plain and reading.accept_several_answers(tests, entry)
    harvest = _harvest(runner, budget, probe=not plain and not several)
    calls = {pack_call(call): call for call in harvest.calls if is_spellable(call.arguments)}
    provided = runner.observe(dict(calls), budget, filtered=False)
    if harvest.changes_arguments:
        in_place = harvest.strictness.checks_arguments or all(case.expected.value is None for case in provided)
    else:
        in_place = not plain and reading.compare_arguments(tests, entry)
    if effects := tuple(harvest.strictness.effects):
        effects, in_place = (*effects, *(["arguments"] if in_place and harvest.changes_arguments else [])), True
    if in_place:
        scaffold = replace(kind.scaffold, in_place=True, effects=effects)
        runner = runner.session.start_reference(runner.program._replace(scaffold=scaffold))
        provided = runner.observe(dict(calls), budget, filtered=False)
    is_endless = any(case.expected.too_large for case in provided)
    # A call that fails by itself, and not in the tests, needs something that they had set up.
    expects_errors = re.search(r"[rR]aises|except\b", kind.scaffold.tests)
    provided = [case for case in provided if case.expected.returned or (case.expected.raised and expects_errors)]
    parameters = [name for name, how in harvest.parameters if how != "VAR_KEYWORD"]
    provided = _seeded(provided, parameters)
    results = [case.expected.value for case in provided]
    comparison = replace(ResultComparison.of(harvest.strictness, task.tolerance, in_place=in_place), effects=effects)
    if kind.stated.any_order:
        comparison = replace(comparison, any_order=True)
    if backwards := with_sets_reversed(runner.program.source):
        scaffold = replace(runner.program.scaffold, tests="", module_per_call=True)
        other = runner.session.start(Program(backwards, scaffold))
        comparison = _free_of_set_order(comparison, provided, other, options)
    unsupported = "" if task.checker else _not_data(provided, comparison)
    if calls and not provided and not task.generator:
        unsupported = "its arguments are objects that the tests make, and that can't be made again without them"
        unsupported = "its results are endless, or too large to be compared" if is_endless else unsupported
    learned = replace(
        kind,
        property_checker=property_checker(tests, entry) if several and not in_place and not task.checker else None,
        scaffold=replace(runner.program.scaffold, any_iterable=comparison.any_container),
        sets_reversed=backwards,
        comparison=comparison,
        expected_errors=frozenset(case.expected.value.classes[0] for case in provided if case.expected.raised),
        usual_results=None
        if basis_of(task) is Basis.STATED
        else usual_results(results, kind.stated.named, runner.program.source),
        equality_helper=None if plain else reading.equality_helper(tests, entry),
    )
    return Baseline(
        kind=learned,
        options=options,
        reference=runner.program.source,
        provided=() if unsupported else tuple(provided),
        plain=plain and harvest.complete and not harvest.repeats and len(provided) == len(harvest.calls),
        unsupported=unsupported,
        may_keep_state=harvest.reloads,
        test_steps=harvest.steps,
        parameters=tuple(parameters),
        contract=contract_function(task, signature_of(reference, entry, parameters)) if task.contract else None,
        several_answers=(several or kind.stated.any_answer) and not learned.checker,
    )


def _seeded(provided: list[Case], parameters: list[str]) -> list[Case]:
    """Keep the calls that give a seed, if the function takes one and any do. The others have no one result."""
    names = [name for name in parameters if re.search(r"seed$|^random_state$", name)]

    def has_seed(call: Call) -> bool:
        given = [*parameters[: len(call.arguments) - len(call.keywords)], *call.keywords]
        return any(name in names and value is not None for name, value in zip(given, call.arguments, strict=False))

    seeded = [case for case in provided if has_seed(case.input)] if names else []
    return [case for case in provided if case in seeded or case.expected.raised] if seeded else provided


def _harvest(runner: ReferenceRunner, budget: int, *, probe: bool) -> Harvest:
    harvest = runner.harvest(budget, probe=probe)
    if not harvest.outcome.is_done:
        last = {pack_call(call): call for call in harvest.calls[-1:] if is_spellable(call.arguments)}
        is_asked = harvest.outcome.raised and not harvest.outcome.too_deep
        cases = runner.observe(dict(last), budget, filtered=False) if is_asked else []
        where = [f": for {spell(case.input[0]):.150} it gives {spell(case.expected.value):.150}" for case in cases]
        raise failed_tests(runner, harvest.outcome, budget, "".join(where))
    if harvest.complete and not harvest.calls:
        raise invalid_task(f'the tests never call `{runner.program.scaffold.entry}`. Check "entry_point".')
    return harvest


def _not_data(provided: list[Case], comparison: ResultComparison) -> str:
    returned = [case.expected for case in provided if case.expected.returned]
    seen = [each for each in returned if not (each.has_unseen and isinstance(each.value, Opaque))]
    if not returned or any(not each.has_opaque or comparison.same(each.value, each.value) for each in seen):
        return ""
    return f"its results, such as {spell(returned[0].value)[-100:]}, hold objects that can't be compared as data"


def _free_of_set_order(
    comparison: ResultComparison, provided: list[Case], backwards: Executor, options: Options
) -> ResultComparison:
    """Give the strictest comparison under which the reference agrees with itself with its sets reversed."""
    provided = cheapest(provided, options.max_steps, 1)
    budgets = [10 * case.steps + 1000 for case in provided]
    outcomes = [run.outcome for run in backwards.run(Batch([c.packed for c in provided], budgets, options.max_steps))]
    pairs = [(case.expected.value, end.value) for case, end in zip(provided, outcomes, strict=True) if end.returned]
    freer = (
        comparison,
        replace(comparison, any_order=True),
        replace(comparison, any_inner_order=True),
        replace(comparison, any_order=True, any_inner_order=True),
        replace(comparison, any_letter_order=True),
    )
    return next((each for each in freer if all(each.same(*pair) for pair in pairs)), comparison)
