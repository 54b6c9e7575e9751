"""Tells the tests of a repository, and their configuration, from its source."""

import re
import sys
from pathlib import PurePosixPath

_TEST_MODULE = re.compile(r"test_.*\.py|.*_tests?\.py|tests?\.py|unittest_.*\.py")
_CONFIGURATION = re.compile(
    r"conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|(?:site|user)customize\.py|.*\.pth"
)
_RUNNER_PACKAGES = frozenset({"pytest", "_pytest", "pluggy", "py", "iniconfig", "packaging", "sitecustomize"})


def is_test_module(path: str) -> bool:
    """Say whether a runner would look for tests in this file."""
    return bool(_TEST_MODULE.fullmatch(PurePosixPath(path).name)) and is_test(path)


def is_test(path: str) -> bool:
    """Say whether a file is a test, or one of the tests' helpers or data."""
    *folders, name = PurePosixPath(path).parts
    # Deeper down, a package named `test` or `testing` is one that the project ships, such as `django.test`.
    return (
        bool(_TEST_MODULE.fullmatch(name))
        or "tests" in folders
        or folders[:1] in (["test"], ["testing"], ["r2e_tests"])
    )


def is_test_library(path: str) -> bool:
    """Say whether a file is among the tools for testing that a project ships, such as `django.test`."""
    *folders, name = PurePosixPath(path).parts
    return bool({"test", "testing"} & set(folders)) or name in ("pytest.py", "runtests.py", "testing.py")


def is_configuration(path: str) -> bool:
    """Say whether a runner or the interpreter reads this file of its own accord."""
    *folders, name = PurePosixPath(path).parts
    installed = any(folder.endswith((".dist-info", ".egg-info", "site-packages")) for folder in folders)
    return bool(_CONFIGURATION.fullmatch(name)) or installed


def shadows_runner(path: str) -> bool:
    """Say whether a new file would be imported in place of a part of the runner or the standard library."""
    parts = PurePosixPath(path.removeprefix("src/")).parts
    is_module = parts[-1].endswith(".py") if len(parts) == 1 else parts[1] in ("__init__.py", "__main__.py")
    return is_module and parts[0].removesuffix(".py") in _RUNNER_PACKAGES | sys.stdlib_module_names - {"test"}


def conftests_of(path: str) -> list[str]:
    """List the `conftest.py` files that pytest would load for a file of tests, from the outermost."""
    folders = ["", *(path[: place + 1] for place, sign in enumerate(path) if sign == "/")]
    return [f"{folder}conftest.py" for folder in folders]
