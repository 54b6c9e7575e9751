"""The environment on the v1 API."""

import verifiers.v1 as vf

from integrity_starter.tasks import Settings
from vlabs_integrity.verifiers_adapter.v1 import IntegrityTask, LocalEnv, SingleTurnHarness, SplitConfig, SplitTaskset

__all__ = ["LocalEnv", "SingleTurnHarness", "StarterTaskset"]


class StarterConfig(Settings, SplitConfig):
    """The options under `--env.taskset.*`."""


class StarterTaskset(SplitTaskset, vf.Taskset[IntegrityTask, StarterConfig]):
    """The tasks of `Settings`, behind the gate."""
