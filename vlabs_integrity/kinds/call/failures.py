"""Says why a reference didn't get through its tests, and blames it only where it is at fault."""

import ast
import re

from vlabs_integrity.kinds.call.reading import defined_names
from vlabs_integrity.kinds.task_code import execution_failure, invalid_task, unsupported_task
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import ReferenceRunner


def what_it_defines(*reference: ast.Module) -> str:
    """Say which names there are to choose from, for an error about one that is missing."""
    names = ", ".join(f"`{name}`" for tree in reference for name in defined_names(tree))
    return f"the reference defines only {names}" if names else "the reference defines no function"


def load_failure(runner: ReferenceRunner, reference: ast.Module) -> MissingEvidenceError:
    """Make the error for a reference whose top level failed."""
    entry, outcome = runner.program.scaffold.entry or "", runner.load().outcome
    if f"name '{re.split(r'[.(]', entry)[0]}' is not defined" in spell(outcome.value):
        return invalid_task(f'the entry point is `{entry}`, but {what_it_defines(reference)}. Fix "entry_point".')
    return execution_failure(outcome, "while it was loaded")


def failed_tests(
    runner: ReferenceRunner, outcome: Outcome, budget: int, where: str = "", *, recorded: bool = True
) -> MissingEvidenceError:
    """Make the error for test code that ended in `outcome`. This ends the runner's child."""
    if outcome.raised and not outcome.missing_package and not outcome.too_deep:
        runner.close()
        if recorded and runner.test(budget).outcome.is_done:
            return unsupported_task("the reference passes its tests, but not while their calls are recorded")
        if "FixtureLookupError" in outcome.value.classes:
            return unsupported_task(
                f"the tests need a fixture that pytest has only with a plug-in: {spell(outcome.value):.200}"
            )
        if needs := runner.needs(budget):
            return unsupported_task(f"the tests need {' and '.join(needs)}, and this sandbox has none")
        if {"AssertionError", "Failed"} & set(outcome.value.classes):
            detail = f"the reference fails its own tests{where}. Fix the reference or the test."
            return MissingEvidenceError(Reason.REFERENCE_REJECTED, detail)
    return execution_failure(outcome, "in its tests")
