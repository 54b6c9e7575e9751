"""Reads a task without running it: its programs, its entry point, and the code around them."""

import ast
import builtins
import copy
import textwrap
from dataclasses import dataclass

from vlabs_integrity.compare import reading
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.reports import Basis
from vlabs_integrity.model.task import CodeTask, assertions, stdin_tests
from vlabs_integrity.programs.source import find_function, parse, parsed, unix_lines
from vlabs_integrity.sandbox.launch import imported_packages
from vlabs_integrity.sandbox.runner import Stage


@dataclass(frozen=True, slots=True)
class Brief:
    """A task that can be run."""

    stage: Stage
    tests: ast.Module | None
    """None for a stdin task."""


def read_task(task: CodeTask) -> Brief:
    """Raises MissingEvidenceError with `invalid_task` for a task that can't be run."""
    if task.unreadable:
        raise _invalid(task.unreadable)
    programs = [task.reference or "", *task.other_references[:20], *task.unverified_solutions[:20]]
    helpers = {"setup": task.setup, "checker": task.checker, "generator": task.generator}
    sources = {name: source for name, source in helpers.items() if isinstance(source, str)}
    for name, source in sources.items():
        require_python(f'"{name}"', source)
    code = unix_lines("\n".join(_dedented(piece) for piece in assertions(task)))
    packages = imported_packages([*programs, *sources.values(), task.contract or "", code])
    if stdin_tests(task):
        return Brief(Stage(entry=None, setup=task.setup, packages=packages), None)
    if not code.strip():
        raise _invalid('the task has no tests, so its reward pays for anything. Add some under "tests".')
    tests = require_python("the test code", code)
    entry = _entry(task, tests, programs)
    return Brief(Stage(entry=entry, setup=task.setup, tests=code, tolerance=task.tolerance, packages=packages), tests)


def require_python(what: str, source: str) -> ast.Module:
    """The tree of a piece of the task, which makes the task invalid if it doesn't parse."""
    try:
        return parsed(source) or parse(source)
    except SyntaxError as error:
        raise _invalid(f"{what} is not Python 3: {error.msg} (line {error.lineno})") from error


def basis_of(task: CodeTask) -> Basis:
    """Why a task's fresh inputs count as valid."""
    return Basis.STATED if task.generator or (task.contract or "").strip() else Basis.INFERRED


def contract_function(task: CodeTask, reference: str, entry: str | None, parameters: list[str]) -> str | None:
    """The task's contract, if it has one, as a function `__contract__` with the entry point's parameters."""
    if not task.contract or not task.contract.strip():
        return None
    tree = parsed(reference)
    function = find_function(tree, entry) if tree and entry else None
    signature = "stdin" if entry is None else ", ".join(f"{name}=None" for name in parameters)
    if function is not None:
        arguments = copy.deepcopy(function.args)
        if arguments.args and arguments.args[0].arg not in parameters:
            del arguments.args[0]
        for node in ast.walk(arguments):
            if isinstance(node, ast.arg):
                node.annotation = None
        signature = ast.unparse(arguments)
    body = textwrap.dedent(unix_lines(task.contract))
    if parsed(body) is None:
        body = textwrap.dedent(body.expandtabs(4))
    require_python('"contract"', body)
    return f"def __contract__({signature}):\n{textwrap.indent(body, '    ')}\n    pass\n"


def _dedented(piece: str) -> str:
    return textwrap.dedent(piece) if piece.lstrip("\r\n")[:1] in (" ", "\t") else piece


def _entry(task: CodeTask, tests: ast.Module, programs: list[str]) -> str:
    if task.entry_point:
        tree = parsed(task.entry_point)
        if tree is None or len(tree.body) != 1 or not isinstance(tree.body[0], ast.Expr):
            raise _invalid(f'"entry_point" must be a name or such as `Solution().solve`, not {task.entry_point!r:.60}')
        return _as_method(task.entry_point.strip(), programs)
    trees = [tree for program in programs if program and (tree := parsed(program))]
    for tree in trees:
        if entry := reading.find_entry(tests, tree):
            return entry
    known = {*dir(builtins), *reading.defined_names(tests), *reading.defined_names(require_python("setup", task.setup))}
    called = [name for name in reading.called_names(tests) if name not in known]
    if called and not trees:
        return called[0]
    defined = ", ".join(f"`{name}`" for tree in trees[:1] for name in reading.defined_names(tree)) or "no function"
    calls = f"the tests call `{called[0]}`" if called else "the tests call none of the reference's functions"
    raise _invalid(f'{calls}, but the reference defines only {defined}. Set "entry_point" or fix the name.')


def _as_method(entry: str, programs: list[str]) -> str:
    """`Solution.solve` and a bare `solve` both mean `Solution().solve` where that is an ordinary method."""
    tree = next((tree for program in programs if program and (tree := parsed(program))), None)
    if tree is None or "(" in entry or entry in reading.defined_names(tree):
        return entry
    owner, _, name = entry.rpartition(".")
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and owner in ("", node.name):
            method = find_function(tree, f"{node.name}.{name}")
            if method is not None and not (owner and method.decorator_list):
                return f"{node.name}().{name}"
    return entry


def _invalid(detail: str) -> MissingEvidenceError:
    return MissingEvidenceError(Reason.INVALID_TASK, detail)
