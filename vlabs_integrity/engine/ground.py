"""What the provided tests establish about a task. `establish` finds it out."""

import re
from dataclasses import dataclass

from vlabs_integrity.compare.outputs import OutputComparison
from vlabs_integrity.compare.results import Comparison
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.reports import Oracle
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.runner import Stage

REFERENCE_STEPS = 20
"""The reference may take this many times `max_steps` on the provided tests."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Ground:
    """What the provided tests establish: a reference that passes them, their calls, and how they compare."""

    task: CodeTask
    options: Options
    stage: Stage
    reference: str
    comparison: Comparison | OutputComparison
    provided: tuple[Case, ...] = ()
    """The distinct inputs of the provided tests, in order, each with a result that passes."""
    plain: bool = False
    """Whether matching those results is all that the tests ask, so that their code needn't run."""
    test_steps: int = 0
    parameters: tuple[str, ...] = ()
    contract: str | None = None
    other_references: tuple[str, ...] = ()
    oracle: Oracle = Oracle.REFERENCE
    expected_errors: frozenset[str] = frozenset()
    """The exceptions that the tests expect."""
    usual_results: frozenset[str] | None = None
    """The kinds of result that an inferred input may have."""
    trusted_blocks: int = -1
    """A bit for each block of the reference that a fresh input may enter."""
    equality_helper: str | None = None
    several_answers: bool = False
    """The task accepts several answers, and has no checker to tell them."""
    notes: tuple[str, ...] = ()


def execution_failure(outcome: Outcome, when: str) -> MissingEvidenceError:
    """The error for a reference that raised or met a limit."""
    said = spell(outcome.value)
    missing = re.search(r"No module named '([\w.]+)'", said)
    advice = f" Install the package `{missing[1]}` beside vlabs-integrity." if missing else ""
    return MissingEvidenceError(Reason.REFERENCE_FAILURE, f"the reference {said} {when}.{advice}")
