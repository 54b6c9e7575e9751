"""Small Python tasks, offline, with a reward that does not pay for memorized tests."""

from importlib import import_module
from typing import Any

from integrity_starter.tasks import Settings
from vlabs_integrity.verifiers_adapter.environment import rubric_environment

__all__ = ["LocalEnv", "SingleTurnHarness", "StarterTaskset", "load_environment"]


def load_environment(**options: Any) -> Any:
    """The environment on the Rubric API. The README lists the options."""
    return rubric_environment(Settings(**options))


def __getattr__(name: str) -> Any:
    # The v1 API loads only when verifiers asks for it.
    if name in __all__:
        return getattr(import_module("integrity_starter.taskset"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
