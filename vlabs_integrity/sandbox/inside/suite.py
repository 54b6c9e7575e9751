"""Runs a function task's provided tests, in any of the usual styles."""

import ast
import contextlib
import functools
import inspect
import math
import random
import re
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from vlabs_integrity.sandbox.inside import pytest_runner, scratch
from vlabs_integrity.sandbox.inside.functions import FunctionProgram
from vlabs_integrity.sandbox.inside.instrument import Instrumented
from vlabs_integrity.sandbox.inside.outcomes import DONE

Wrapper = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""Stands between the tests and the entry point: it gets the function and the arguments of each call."""


_MODULE = "test_solution"
_OF_PYTEST = re.compile(r"(?:set_?up|tear_?down)_?(?:module|function)$|pytest(?:mark$|_)|__test__$", re.IGNORECASE)
_MAY_NEED_PYTEST = re.compile(r"test|set_?up|tear_?down", re.IGNORECASE)
_NEEDS_NO_SESSION = frozenset({"raises", "approx", "fail", "warns", "main"})


def needs_collecting(tests: ast.Module) -> bool:
    """Return whether pytest must run the tests. It needn't where it would only call some functions in turn."""
    called = _called_tests(tests)
    plain = {node for node in tests.body if _is_plain_test(node, called)}
    for node in _at_module_level(tests):
        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.Name(name, ast.Store()) if _OF_PYTEST.match(
                name
            ):
                return True
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if name.startswith("test") and node not in plain:
                return True
            case ast.Assign([ast.Name(name)], ast.Lambda() | ast.Name()) if name.startswith("test"):
                return True
            case ast.ClassDef(name, bases) if name.startswith("Test") or "Test" in "".join(map(ast.unparse, bases)):
                return True
    return any(map(_uses_a_session, ast.walk(tests)))


def _uses_a_session(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(ast.Name("pytest"), name):
            return name not in _NEEDS_NO_SESSION
        case ast.ImportFrom("pytest", names):
            return any(alias.name not in _NEEDS_NO_SESSION for alias in names)
        case ast.alias("pytest", str()) | ast.Attribute(attr="SkipTest") | ast.Name("SkipTest"):
            return True
    return False


def _at_module_level(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
            yield from _at_module_level(child)


def _called_tests(tests: ast.Module) -> set[str]:
    """Name the test functions that the code calls itself, as a script does."""
    defined = {node.name for node in tests.body if isinstance(node, ast.FunctionDef) and node.name.startswith("test")}
    outside = (node for node in tests.body if defined and getattr(node, "name", None) not in defined)
    calls = (part.func for node in outside for part in ast.walk(node) if isinstance(part, ast.Call))
    return defined & {function.id for function in calls if isinstance(function, ast.Name)}


def _is_plain_test(node: ast.stmt, called: set[str]) -> bool:
    if not isinstance(node, ast.FunctionDef) or node.decorator_list:
        return False
    takes_nothing = not ast.unparse(node.args) and not any(isinstance(part, ast.Yield) for part in ast.walk(node))
    return takes_nothing or node.name in called


class Suite:
    """Runs test code: top-level statements, an uncalled `check(candidate)`, and pytest's and unittest's tests."""

    def __init__(self, source: str, entry: str, tolerance: float | None) -> None:
        tree = ast.parse(source)
        self._entry = entry
        self._patches = "patch" in source
        self._seeded = "random" in source
        self._needs_pytest = bool(_MAY_NEED_PYTEST.search(source)) and needs_collecting(tree)
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        self._tests = list(dict.fromkeys(node.name for node in functions if node.name.startswith("test")))
        called = _called_tests(tree)
        self._is_script = bool(called) or not (self._tests or self._needs_pytest)
        for node in functions:
            if node.name in called:
                node.decorator_list.append(ast.copy_location(ast.Name("__noted__", ast.Load()), node))
        self._check_is_uncalled = any(node.name == "check" for node in functions) and not any(
            isinstance(node, ast.Name) and node.id == "check" for node in ast.walk(tree)
        )
        if "unittest" in source:
            # The classes are run below, and `unittest.main()` would exit.
            vars(__import__("unittest"))["main"] = lambda *arguments, **keywords: None
        if tolerance:
            _loosen(tree, tolerance)
        self._code = Instrumented(tree).compile().replace(co_filename="<tests>")

    def run(self, program: FunctionProgram, wrapper: Wrapper | None = None) -> str:
        """Run every test on the loaded program. A test that fails raises."""
        if self._seeded:
            random.seed(0)
        scratch.clear()
        with self._module(program) as names, self._intercepting(program, names, wrapper):
            passed: set[str] = set()
            # Tests that the program itself defines are none of the task's.
            offered = {name: item for name, item in names.items() if name.lower().startswith("test")}
            offered |= {name: item for name, item in names.items() if isinstance(item, type)}
            scope = names if self._patches else dict(names)
            scope.update(__name__="__main__" if self._is_script else _MODULE, __file__=f"{scratch.FOLDER}/{_MODULE}.py")
            scope.update(__near__=_near, __noted__=functools.partial(_noted, passed))
            exec(self._code, scope)
            if self._check_is_uncalled:
                scope["check"](eval(program.surroundings.entry, names))
            if self._needs_pytest:
                module = ModuleType(_MODULE)
                sys.modules[_MODULE] = program.module if self._patches else module
                own = {name: item for name, item in scope.items() if name not in offered or offered[name] is not item}
                vars(module).update({name: own[name] for name in own if name not in passed}, __name__=_MODULE)
                pytest_runner.run_module(module)
            else:
                for name in self._tests:
                    if name not in passed and callable(test := scope.get(name)):
                        if not self._is_script or not inspect.signature(test).parameters:
                            test()
        return DONE

    @contextlib.contextmanager
    def _module(self, program: FunctionProgram) -> Iterator[dict[str, Any]]:
        """Give the names that the tests see: a copy of the program's, unless they must be able to patch those."""
        before = dict(program.scope)
        module = sys.modules["solution"] = program.module if self._patches else ModuleType("solution")
        vars(module).update(before)
        if self._patches:
            sys.modules["__main__"] = sys.modules[_MODULE] = module
        try:
            yield vars(module)
        finally:
            if self._patches:
                # What the tests defined may have hidden the program's own functions.
                program.scope.update(
                    {name: item for name, item in before.items() if callable(item)}, __name__="solution"
                )

    @contextlib.contextmanager
    def _intercepting(self, program: FunctionProgram, scope: dict[str, Any], wrapper: Wrapper | None) -> Iterator[None]:
        if wrapper is None:
            yield
        elif self._entry.isidentifier():
            function = program.entry()

            # Tests may ask for the function's name, docstring or signature.
            @functools.wraps(function, updated=())
            def intercepted(*arguments: Any, **keywords: Any) -> Any:
                scope[self._entry] = function  # Its own recursive calls are not the tests'.
                try:
                    return wrapper(function, arguments, keywords)
                finally:
                    scope[self._entry] = intercepted

            scope[self._entry] = intercepted
            yield
        else:
            owner, _, name = self._entry.rpartition(".")
            holder = eval(owner, program.scope)
            with _intercepting_method(holder if isinstance(holder, type) else type(holder), name, wrapper):
                yield


def _noted(passed: set[str], test: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a test to note when it has passed. One that the script has called itself must not run again."""

    @functools.wraps(test)
    def noting(*arguments: Any, **keywords: Any) -> Any:
        result = test(*arguments, **keywords)
        passed.add(test.__name__)
        return result

    return test if inspect.isgeneratorfunction(test) else noting


def _loosen(tree: ast.Module, tolerance: float) -> None:
    """Make each `assert a == b` allow the task's tolerance."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and isinstance(test := node.test, ast.Compare):
            if [type(operator) for operator in test.ops] == [ast.Eq]:
                arguments = [test.left, *test.comparators, ast.Constant(tolerance)]
                node.test = ast.Call(ast.Name("__near__", ast.Load()), arguments, [])
    ast.fix_missing_locations(tree)


def _near(a: Any, b: Any, tolerance: float) -> bool:
    if a == b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_near(a[key], b[key], tolerance) for key in a)
    if isinstance(a, list | tuple) and type(a) is type(b):
        return len(a) == len(b) and all(_near(x, y, tolerance) for x, y in zip(a, b, strict=True))
    floats = isinstance(a, int | float) and isinstance(b, int | float) and float in (type(a), type(b))
    return floats and math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance)


@contextlib.contextmanager
def _intercepting_method(kind: type, name: str, wrapper: Wrapper) -> Iterator[None]:
    original = inspect.getattr_static(kind, name)

    class Intercepted:
        def __get__(self, instance: Any, owner: type) -> Callable[..., Any]:
            def call(*arguments: Any, **keywords: Any) -> Any:
                setattr(kind, name, original)
                try:
                    return wrapper(original.__get__(instance, owner), arguments, keywords)
                finally:
                    setattr(kind, name, self)

            return functools.wraps(original.__get__(instance, owner), updated=())(call)

    setattr(kind, name, Intercepted())
    try:
        yield
    finally:
        setattr(kind, name, original)
