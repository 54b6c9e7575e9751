"""Copies into a test what its fixtures or its `setUp` do, so that the values which they hold can be varied too."""

import ast
import copy
import re
from collections.abc import Sequence

from vlabs_integrity.repo.variants.statements import Function, callee, is_literal, names_in, statements

_MOST_STATEMENTS = 12
_SET_UP = ("setUp", "setup_method")
_ASSIGNS_OR_CALLS = (ast.Assign, ast.AnnAssign, ast.Expr, ast.For)


def with_set_up(function: Function, owner: ast.ClassDef | None, modules: Sequence[ast.Module]) -> Function | None:
    """Give a copy of a test that builds its own objects, or None if that would bring in no literal.

    `modules` are the test's file, and then its `conftest.py` files from the nearest.
    """
    function = copy.deepcopy(function)
    added = _of_the_class(function, owner) if owner else []
    done: set[str] = set()
    while len(added) <= _MOST_STATEMENTS and (found := _next_fixture(function, done, owner, modules)):
        added = [*found, *added]
    inputs = (node for part in added for call in ast.walk(part) if callee(call) for node in ast.walk(call))
    if len(added) > _MOST_STATEMENTS or not any(isinstance(node, ast.Constant) for node in inputs):
        return None
    function.body[:0] = added
    (result,) = statements(ast.unparse(ast.fix_missing_locations(function)))
    assert isinstance(result, Function)
    return result


def _of_the_class(function: Function, owner: ast.ClassDef) -> list[ast.stmt]:
    """Give the statements of `setUp` that build what the test reads. They run a second time, in the test."""
    body = next((node.body for node in owner.body if isinstance(node, ast.FunctionDef) and node.name in _SET_UP), [])
    used, kept = _subjects(function), list[ast.stmt]()
    for part in body[::-1]:
        value = getattr(part, "value", part)
        is_repeatable = not re.search(r"patch|Cleanup|super\(", ast.unparse(part)) and not is_literal(value)
        subjects = _subjects(part.targets[0] if isinstance(part, ast.Assign) else part)
        if isinstance(part, _ASSIGNS_OR_CALLS) and is_repeatable and subjects & used:
            kept.insert(0, part)
            used |= _subjects(part)
        elif isinstance(part, ast.Assign) and names_in(part, ast.Store) & used:
            kept.insert(0, part)
    return kept


def _subjects(node: ast.AST) -> set[str]:
    """Give the variables and the attributes of `self` that some code names."""
    own = (
        part for part in ast.walk(node) if isinstance(part, ast.Attribute) and getattr(part.value, "id", "") == "self"
    )
    names = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
    return {*map(ast.unparse, own), *names} - {"self"}


def _next_fixture(
    function: Function, done: set[str], owner: ast.ClassDef | None, modules: Sequence[ast.Module]
) -> list[ast.stmt]:
    """Have the test take a fixture's own parameters in place of that fixture, and give the statements that make it."""
    scopes = [*([(owner.body, modules[0])] if owner else []), *((module.body, module) for module in modules)]
    for name in [argument.arg for argument in function.args.args if argument.arg not in done]:
        done.add(name)
        found = ((node, module) for body, module in scopes for node in body if getattr(node, "name", "") == name)
        fixture, module = next(found, (None, modules[0]))
        if isinstance(fixture, ast.FunctionDef) and (body := _body(fixture, module, module is not modules[0])):
            others = [argument for argument in function.args.args if argument.arg != name]
            taken = {argument.arg for argument in others}
            function.args.args = [*others, *(ast.arg(each.arg) for each in fixture.args.args if each.arg not in taken)]
            return body
    return []


def _body(fixture: ast.FunctionDef, module: ast.Module, is_elsewhere: bool) -> list[ast.stmt]:
    """Give a plain fixture as statements that end by binding its name, or none if it is not plain."""
    *first, last = fixture.body
    end = last.value if isinstance(last, ast.Expr) else last
    is_plain = [ast.unparse(each).removesuffix("()") for each in fixture.decorator_list] in (
        ["pytest.fixture"],
        ["fixture"],
    )
    leaves = any(isinstance(node, ast.Return | ast.Yield) for part in first for node in ast.walk(part))
    if not is_plain or leaves or not isinstance(end, ast.Return | ast.Yield) or end.value is None:
        return []
    if {"request", fixture.name} & {argument.arg for argument in fixture.args.args}:
        return []
    needed = names_in(fixture) - names_in(fixture, ast.Store) - {argument.arg for argument in fixture.args.args}
    outside = [part for part in module.body if is_elsewhere and _binds(part) & (needed - {"pytest", "fixture"})]
    if any(not isinstance(part, ast.Import | ast.ImportFrom | ast.Assign) for part in outside):
        return []
    return [*outside, *first, *statements(f"{fixture.name} = {ast.unparse(end.value)}")]


def _binds(statement: ast.stmt) -> set[str]:
    return {statement.name} if isinstance(statement, Function | ast.ClassDef) else names_in(statement, ast.Store)
