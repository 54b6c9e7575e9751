"""Evaluates the conditions that inference writes.

The contract that a report shows is the very text that inputs are checked against, so the two can't drift apart.
None of that text is a task's own: it is put together here from parameter names, numbers and quoted strings, and a
constraint from a prompt is first reduced to arithmetic over those.
"""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

MISFITS = (TypeError, ValueError, IndexError, KeyError, ArithmeticError, AttributeError, NameError)
"""What a condition raises on a value of another type or shape, or if it has an index that nothing ranges over."""

_BUILTINS = (all, any, len, min, max, sum, abs, sorted, set, frozenset, list, tuple, dict, str, int, float, complex)
_SCOPE = {"__builtins__": {item.__name__: item for item in (*_BUILTINS, isinstance, type, range, zip, map)}, "re": re}
RESERVED = frozenset({*_SCOPE["__builtins__"], "re"})  # type: ignore[misc]
"""Names that conditions use, and that a parameter must not hide."""


@functools.lru_cache(maxsize=512)
def function_of(names: tuple[str, ...], expression: str) -> Callable[..., Any]:
    """The expression as a function of these names."""
    function: Callable[..., Any] = eval(f"lambda {', '.join(names)}: {expression}", _SCOPE)
    return function


def holds(test: Callable[..., Any], arguments: Sequence[Any]) -> bool:
    """Whether a condition is true of these arguments."""
    try:
        return bool(test(*arguments))
    except MISFITS:
        return False
