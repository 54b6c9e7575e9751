"""The environment on the v1 API."""

import verifiers.v1 as vf

from integrity_leetcode.tasks import Settings
from vlabs_integrity.verifiers_adapter.v1 import IntegrityTask, LocalEnv, SingleTurnHarness, SplitConfig, SplitTaskset

__all__ = ["LeetcodeTaskset", "LocalEnv", "SingleTurnHarness"]


class LeetcodeConfig(Settings, SplitConfig):
    """The options under `--env.taskset.*`."""


class LeetcodeTaskset(SplitTaskset, vf.Taskset[IntegrityTask, LeetcodeConfig]):
    """The tasks of `Settings`, behind the gate."""
