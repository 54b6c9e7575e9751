"""The part of pytest that tasks' test modules use. It needs no install, and costs nothing to import."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Number
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn


class Skipped(BaseException):
    """A test asked not to count."""


class Parameters(NamedTuple):
    """One row of `parametrize`."""

    values: tuple[Any, ...]
    skipped: bool


class _Approximately:
    __array_ufunc__ = None  # Makes NumPy hand `array == approx(...)` to us.

    def __init__(self, expected: Any, rel: float | None, abs: float | None, nan_ok: bool) -> None:
        self._expected, self._nan_ok = expected, nan_ok
        self._relative = rel if rel is not None else 1e-6 if abs is None else 0.0
        self._absolute = 1e-12 if abs is None else abs

    def __eq__(self, actual: object) -> bool:
        return self._near(actual, self._expected)

    def _near(self, actual: Any, expected: Any) -> bool:
        actual, expected = (value.tolist() if hasattr(value, "tolist") else value for value in (actual, expected))
        if isinstance(expected, Mapping):
            same_keys = isinstance(actual, Mapping) and actual.keys() == expected.keys()
            return same_keys and all(self._near(actual[key], expected[key]) for key in expected)
        if isinstance(expected, list | tuple):
            same_length = isinstance(actual, list | tuple) and len(actual) == len(expected)
            return same_length and all(map(self._near, actual, expected))
        return bool(actual == expected) or (
            all(isinstance(value, Number) for value in (actual, expected)) and self._close(actual, expected)
        )

    def _close(self, actual: Any, expected: Any) -> bool:
        if not math.isfinite(abs(expected)):
            return self._nan_ok and math.isnan(abs(expected)) and math.isnan(abs(actual))
        return bool(abs(actual - expected) <= max(self._relative * float(abs(expected)), self._absolute))


def approx(expected: Any, rel: float | None = None, abs: float | None = None, nan_ok: bool = False) -> object:
    return _Approximately(expected, rel, abs, nan_ok)


@contextmanager
def _expecting(kind: Any, match: str | None) -> Iterator[SimpleNamespace]:
    info = SimpleNamespace()
    try:
        yield info
    except kind as error:
        vars(info).update(value=error, type=type(error), match=lambda pattern: _matches(pattern, info.value))
        if match is not None:
            _matches(match, error)
    else:
        fail(f"did not raise {kind}")


def _matches(pattern: str, error: BaseException) -> bool:
    return bool(re.search(pattern, str(error)) or fail(f"{error} does not match {pattern}"))


def raises(kind: Any, *call: Any, match: str | None = None, **keywords: Any) -> Any:
    if not call:
        return _expecting(kind, match)
    with _expecting(kind, match) as info:
        call[0](*call[1:], **keywords)
    return info


def fail(reason: str = "", **_: Any) -> NoReturn:
    raise AssertionError(reason)


def skip(*_: Any, **__: Any) -> NoReturn:
    raise Skipped


def param(*values: Any, marks: Any = (), id: str | None = None) -> Parameters:
    return Parameters(values, _skip in (marks if isinstance(marks, list | tuple) else [marks]))


def fixture(function: Any = None, *, autouse: bool = False, params: Any = None, **_: Any) -> Any:
    def decorate(function: Any) -> Any:
        function.fixture = SimpleNamespace(autouse=autouse, params=params)
        return function

    return decorate if function is None else decorate(function)


def main(*_: Any) -> int:
    """The tests are collected and run afterwards in any case."""
    return 0


def _is_test(arguments: tuple[Any, ...]) -> bool:
    return len(arguments) == 1 and callable(arguments[0])


def _skip(*arguments: Any, **_: Any) -> Any:
    if not _is_test(arguments):
        return _skip
    arguments[0].skipped = True
    return arguments[0]


def _keep(*arguments: Any, **_: Any) -> Any:
    return arguments[0] if _is_test(arguments) else _keep


class _Marks:
    skip = xfail = staticmethod(_skip)

    @staticmethod
    def skipif(condition: Any, **_: Any) -> Any:
        return _skip if condition else _keep

    @staticmethod
    def parametrize(argnames: Any, argvalues: Any, **_: Any) -> Callable[[Any], Any]:
        names = argnames.replace(",", " ").split() if isinstance(argnames, str) else list(argnames)
        single = isinstance(argnames, str) and len(names) == 1
        rows = [row if isinstance(row, Parameters) else param(*([row] if single else row)) for row in argvalues]

        def decorate(test: Any) -> Any:
            table = [dict(zip(names, row.values, strict=True)) for row in rows if not row.skipped]
            test.tables = [*getattr(test, "tables", ()), table]
            return test

        return decorate

    def __getattr__(self, name: str) -> Any:
        return _keep


mark = _Marks()
