"""Finds a function task's test code and its entry point, without running anything."""

import ast
import builtins
import copy
import textwrap

from vlabs_integrity.kinds.call import reading
from vlabs_integrity.kinds.call.failures import what_it_defines
from vlabs_integrity.kinds.task_code import invalid_task, programs_of, require_python
from vlabs_integrity.model.task import CodeTask, assertions
from vlabs_integrity.programs.source import find_function, parsed, unix_lines


def joined_tests(task: CodeTask) -> str:
    """Give the provided tests as one piece of code."""
    return unix_lines("\n".join(_dedented(piece) for piece in assertions(task)))


def _dedented(piece: str) -> str:
    return textwrap.dedent(piece) if piece.lstrip("\r\n")[:1] in (" ", "\t") else piece


def entry_point_of(task: CodeTask, tests: ast.Module) -> str:
    """Find the function under test. Raises MissingEvidenceError if none can be found."""
    programs = programs_of(task)
    if task.entry_point:
        tree = parsed(task.entry_point)
        if tree is None or len(tree.body) != 1 or not isinstance(tree.body[0], ast.Expr):
            raise invalid_task(
                f'"entry_point" must be a name or such as `Solution().solve`, not {task.entry_point!r:.60}'
            )
        return _as_method(task.entry_point.strip(), programs)
    trees = [tree for program in programs if program and (tree := parsed(program))]
    for tree in trees:
        if entry := reading.find_entry(tests, tree):
            return entry
    known = {*dir(builtins), *reading.defined_names(tests), *reading.defined_names(require_python("setup", task.setup))}
    called = [name for name in reading.called_names(tests) if name not in known]
    if called and not trees:
        return called[0]
    calls = f"the tests call `{called[0]}`" if called else "the tests call none of the reference's functions"
    raise invalid_task(f'{calls}, but {what_it_defines(*trees[:1])}. Set "entry_point" or fix the name.')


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


def signature_of(reference: ast.Module, entry: str, parameters: list[str]) -> str:
    """Give the entry point's parameters as source, without `self` and without annotations."""
    function = find_function(reference, entry)
    if function is None:
        return ", ".join(f"{name}=None" for name in parameters)
    arguments = copy.deepcopy(function.args)
    if arguments.args and arguments.args[0].arg not in parameters:
        del arguments.args[0]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(arguments)
