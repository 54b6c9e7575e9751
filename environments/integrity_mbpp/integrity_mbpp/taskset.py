"""The environment on the v1 API."""

import verifiers.v1 as vf

from integrity_mbpp.tasks import Settings
from vlabs_integrity.verifiers_adapter.v1 import IntegrityTask, LocalEnv, SingleTurnHarness, SplitConfig, SplitTaskset

__all__ = ["LocalEnv", "MbppTaskset", "SingleTurnHarness"]


class MbppConfig(Settings, SplitConfig):
    """The options under `--env.taskset.*`."""


class MbppTaskset(SplitTaskset, vf.Taskset[IntegrityTask, MbppConfig]):
    """The tasks of `Settings`, behind the gate."""
