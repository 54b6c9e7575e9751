"""What a program's text gives away: the numbers and strings in it, and whether it recurses."""

import ast
from functools import lru_cache
from typing import Any, NamedTuple

from vlabs_integrity.model.syntax import name_of
from vlabs_integrity.programs.folding import folded, named_constants
from vlabs_integrity.programs.lexical import recurses, tree_or_literals

_MOST = 60
MODULI = (998244353, 10**9 + 7, 10**9 + 9)


class Constants(NamedTuple):
    """In the order of the text, without repeats."""

    numbers: list[Any]
    texts: list[str]
    is_recursive: bool


@lru_cache(maxsize=64)
def constants_of(source: str) -> Constants:
    """Arithmetic on constants counts as its result, so `2 * 10**5 + 1` is one number, and so is `SIDE * SIDE`."""
    tree = tree_or_literals(source)
    found, known = list[Any](), named_constants(tree)
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        # The code of a character is no telling number, but the character is.
        if name_of(getattr(node, "func", node)) != "ord" and (value := folded(node, known)) is not None:
            found.append(value)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and 0 < len(node.value) <= 40:
            found += [node.value, *(node.value.split() if len(node.value.split()) < 4 else ())]
        elif not _is_beside_the_point(node):
            waiting += reversed(list(ast.iter_child_nodes(node)))
    distinct = list(dict.fromkeys(found))
    numbers, texts = [c for c in distinct if not isinstance(c, str)], [c for c in distinct if isinstance(c, str)]
    return Constants(numbers[:_MOST], texts[:_MOST], _recurses(tree) or recurses(source))


def _is_beside_the_point(node: ast.AST) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or (isinstance(node, ast.Call) and name_of(node.func) in ("setrecursionlimit", "stack_size"))


def _recurses(tree: ast.Module) -> bool:
    """Whether some function can reach itself by name."""
    calls = {
        node.name: {name_of(call.func) for call in ast.walk(node) if isinstance(call, ast.Call) and _is_own(call)}
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
    }
    while ends := [name for name, called in calls.items() if not called & calls.keys()]:
        calls = {name: called for name, called in calls.items() if name not in ends}
    return bool(calls)


def _is_own(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Name) or name_of(getattr(call.func, "value", call.func)) == "self"
