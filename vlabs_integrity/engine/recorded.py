"""Turns bare calls into tests, with the results that the reference gives."""

from dataclasses import replace

from vlabs_integrity.compare.results import Comparison
from vlabs_integrity.engine.asserts import write_test
from vlabs_integrity.engine.establish import establish
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.retry import persistently
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.spelling import is_spellable, spell, spell_input
from vlabs_integrity.model.task import CodeTask, assertions
from vlabs_integrity.sandbox.reference import Case


def with_recorded_results(task: CodeTask, options: Options) -> CodeTask:
    """The task with each of its calls made an assert. Where that can't be done, its audit is inconclusive."""
    try:
        with persistently(lambda: establish(task, options)) as bench:
            ground = bench.ground
    except MissingEvidenceError:
        # The audit meets the same failure and names it. Should it not, nothing can pass these tests.
        return replace(task, tests=[f"assert {call} is NotImplemented" for call in assertions(task)])
    # Bare calls overlook every change to a result, which says nothing about what the reward compares.
    ground = replace(ground, comparison=Comparison(in_place=ground.stage.in_place))
    tests = [write_test(ground, case) or _exact_test(ground, case) for case in ground.provided]
    if None in tests:
        return replace(task, unreadable=f"the result of {assertions(task)[0]:.80} can't be compared: it is not data")
    return replace(task, tests=[test for test in tests if test])


def _exact_test(ground: Ground, case: Case) -> str | None:
    """For floats deep inside a result, which no short assert can compare with a tolerance."""
    call, expected = spell_input(ground.stage.entry, case.input), case.expected.value
    return f"assert {call} == {spell(expected)}" if is_spellable(expected) else None
