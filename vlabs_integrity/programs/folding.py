"""Works out the values that a program computes from its literals alone. It runs none of the program's code."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from vlabs_integrity.model.syntax import name_of

_LARGEST, _LONGEST, _MOST_BITS = 10**40, 1_000_000, 130
_MOST_DEPTH, _MOST_NAMES = 8, 60
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.LShift: operator.lshift},
    ast.RShift: operator.rshift,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {"int": int, "len": len, "ord": ord, "min": min, "max": max}


def folded(node: ast.AST, known: Mapping[str, Any] | None = None) -> Any:
    """Give the number that an expression of literals and `known` names comes to, or None."""
    value = _value(node, known or {}, _MOST_DEPTH)
    return None if isinstance(value, str) else value


def named_constants(tree: ast.Module) -> dict[str, Any]:
    """Give the value of each variable, attribute or parameter that is bound only once, and to a constant."""
    nodes = list(ast.walk(tree))
    bindings = Counter(node.arg for node in nodes if type(node) is ast.arg)
    bindings.update(name_of(node) for node in nodes if type(getattr(node, "ctx", None)) is ast.Store)
    pairs = [(name, value) for node in nodes for name, value in _bound_by(node) if name and bindings[name] == 1]
    known: dict[str, Any] = {}
    for name, node in sorted(pairs, key=lambda pair: getattr(pair[1], "lineno", 0)):
        if len(known) < _MOST_NAMES and (value := _value(node, known, _MOST_DEPTH)) is not None:
            known[name] = value
    return known


def _bound_by(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(node, ast.arguments):
        yield from zip((each.arg for each in node.args[::-1]), node.defaults[::-1], strict=False)
    elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                yield from zip(map(name_of, target.elts), node.value.elts, strict=False)
            else:
                yield name_of(target), node.value


def _value(node: ast.AST, known: Mapping[str, Any], depth: int) -> Any:
    if isinstance(node, ast.Constant):
        return _if_modest(node.value)
    if isinstance(node, ast.Name | ast.Attribute):
        return known.get(name_of(node))
    if not depth or (found := _operation(node)) is None:
        return None
    function, values = found[0], []
    for part in found[1]:
        if (value := _value(part, known, depth - 1)) is None:
            return None
        values.append(value)
    try:
        return None if _is_too_large(function, values) else _if_modest(function(*values))
    except (ArithmeticError, TypeError, ValueError):
        return None


def _operation(node: ast.AST) -> tuple[Callable[..., Any], list[ast.expr]] | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return operator.neg, [node.operand]
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)], [node.left, node.right]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
        function = operator.pow if node.func.id == "pow" and len(node.args) == 2 else _FUNCTIONS.get(node.func.id)
        return (function, node.args) if function else None
    return None


def _is_too_large(function: Callable[..., Any], values: list[Any]) -> bool:
    """Say beforehand whether a result would take long to compute."""
    if function is operator.mul and str in map(type, values):
        left, right = (len(value) if isinstance(value, str) else value for value in values)
        return bool(left * right > _LONGEST)
    return function in (operator.pow, operator.lshift) and values[1] > _MOST_BITS


def _if_modest(value: Any) -> Any:
    if type(value) is str:
        return value if len(value) <= _LONGEST else None
    if type(value) not in (int, float) or not abs(value) < _LARGEST:
        return None
    return int(value) if value == int(value) else value
