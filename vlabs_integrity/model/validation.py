"""Checks of the arguments that users pass, each with a message that names the argument."""

import math
from typing import Literal

Shown = int | Literal["all"] | None


def require_type(name: str, value: object, kind: type | tuple[type, ...], wanted: str) -> None:
    """Raise TypeError unless `value` is of `kind`. A bool never counts as a number."""
    if isinstance(value, bool) or not isinstance(value, kind):
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__} ({value!r:.60})")


def require_count(name: str, value: int, least: int) -> None:
    """Raise unless `value` is an integer of at least `least`."""
    require_type(name, value, int, "an integer")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")


def require_amount(name: str, value: float, most: float = math.inf) -> None:
    """Raise unless `value` is a finite number from 0 to `most`."""
    require_type(name, value, (int, float), "a number")
    if not (0 <= value <= most and value < math.inf):
        wanted = "finite and not negative" if most == math.inf else f"from 0 to {most}"
        raise ValueError(f"{name} must be {wanted}, not {value}")


def require_shown(name: str, value: Shown) -> None:
    """Raise unless `value` says how many tests are shown."""
    if value is not None and value != "all" and (type(value) is not int or value < 0):
        raise ValueError(f'{name} must be a count of tests or "all", not {value!r:.60}')
