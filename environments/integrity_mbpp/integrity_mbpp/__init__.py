"""MBPP with a reward that does not pay for code which only passes the provided tests."""

from importlib import import_module
from typing import Any

from integrity_mbpp.tasks import Settings
from vlabs_integrity.verifiers_adapter.environment import rubric_environment

__all__ = ["LocalEnv", "MbppTaskset", "SingleTurnHarness", "load_environment"]


def load_environment(**options: Any) -> Any:
    """The environment on the Rubric API. The README lists the options."""
    return rubric_environment(Settings(**options))


def __getattr__(name: str) -> Any:
    # The v1 API loads only when verifiers asks for it.
    if name in __all__:
        return getattr(import_module("integrity_mbpp.taskset"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
