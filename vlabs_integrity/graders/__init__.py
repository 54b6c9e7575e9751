"""The user's own reward functions and environments, called in a process that can be replaced."""

from vlabs_integrity.graders.auditing import ISOLATION_NOTICE, audit_with_grader, check_grader
from vlabs_integrity.graders.environments.tasks import environment_tasks
from vlabs_integrity.graders.faults import HarnessFault, HarnessFaults, is_harness_fault
from vlabs_integrity.graders.sources import GraderEnvironment, GraderFunction, grader_fingerprint

__all__ = [
    "ISOLATION_NOTICE",
    "GraderEnvironment",
    "GraderFunction",
    "HarnessFault",
    "HarnessFaults",
    "audit_with_grader",
    "check_grader",
    "environment_tasks",
    "grader_fingerprint",
    "is_harness_fault",
]
