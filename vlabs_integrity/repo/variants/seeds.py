"""Cuts a graded test down to one statement that the fix mends, with what leads up to it."""

import ast
import copy
from collections.abc import Mapping

from vlabs_integrity.repo.variants.statements import (
    Function,
    callee,
    is_assertion,
    loop_counter,
    names_in,
    operands,
    sites_of,
    statements,
)

_KEPT_ASSERTIONS = 4
"""So many earlier assertions are still evaluated, where they call a method of a variable that is used later."""
_ONLY_ARRANGE = frozenset({"zip", "enumerate", "range", "items", "keys", "values", "sorted", "list", "product"})


def inputs_of(function: Function, tree: ast.Module) -> list[str]:
    """List what a test takes from outside its body: its parameters, its file's constants, and attributes of `self`."""
    constants = {
        name for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign) for name in names_in(node, ast.Store)
    }
    outside = (constants - names_in(function, ast.Store)) | {argument.arg for argument in function.args.args}
    called = {node.func for node in ast.walk(function) if isinstance(node, ast.Call)}
    attributes = {
        ast.unparse(node)
        for node in ast.walk(function)
        if isinstance(node, ast.Attribute) and node not in called and getattr(node.value, "id", "") == "self"
    }
    return sorted(((names_in(function) & outside) | attributes) - {"self"})


def seed_of(function: Function, site: int, bound: Mapping[str, str], inputs: list[str], *, is_cut: bool) -> Function:
    """Give the test as a straight line that ends at a site, on the turn of its loops at which `bound` was seen.

    Unless it `is_cut`, the last few assertions before that are still evaluated, for what their calls do.
    """
    function = copy.deepcopy(function)
    sites = sites_of(function, everywhere=True)
    numbers = {each.statement: number for number, each in enumerate(sites)}
    target, around = sites[site]
    # A temporary folder has another name in each run.
    bound = {name: text for name, text in bound.items() if "/tmp/" not in text}
    body, inner = [target], target
    for outer in (*around[::-1], function):
        siblings = next(part for field in ("body", "orelse") if inner in (part := getattr(outer, field, [])))
        body = [*(part for part in siblings[: siblings.index(inner)] if not _jumps(part)), *body]
        if isinstance(outer, ast.For):
            body = [*_one_turn(outer, function, bound, int(bound.get(loop_counter(numbers[outer]), 0))), *body]
        elif isinstance(outer, ast.With) and callee(outer.items[0].context_expr) != "subTest":
            body = [ast.copy_location(ast.With(outer.items, body), outer)]
        inner = outer
    given = statements("\n".join(f"{name} = {bound[name]}" for name in inputs if name in bound))
    function.body = _needed([*given, *body], set(), [_KEPT_ASSERTIONS], is_cut)
    _drop_parameters(function, bound)
    (seed,) = statements(ast.unparse(function))
    assert isinstance(seed, Function)
    return seed


def _jumps(statement: ast.stmt) -> bool:
    kinds = (ast.Return,) if isinstance(statement, ast.For | ast.While) else (ast.Return, ast.Break, ast.Continue)
    return not isinstance(statement, Function | ast.ClassDef) and any(isinstance(n, kinds) for n in ast.walk(statement))


def _one_turn(loop: ast.For, function: Function, bound: Mapping[str, str], turn: int) -> list[ast.stmt]:
    items, target = loop.iter, ast.unparse(loop.target)
    assignments = [node for node in ast.walk(function) if isinstance(node, ast.Assign) and node.lineno < loop.lineno]
    items = next(
        (node.value for node in assignments[::-1] if ast.unparse(node.targets[0]) == ast.unparse(items)), items
    )
    names = sorted(names_in(loop.target, ast.Store))
    computes = any(isinstance(node, ast.Call) and callee(node) not in _ONLY_ARRANGE for node in ast.walk(items))
    if not computes and all(name in bound for name in names):
        return statements("\n".join(f"{name} = {bound[name]}" for name in names))
    if isinstance(items, ast.List | ast.Tuple) and turn < len(items.elts):
        if not any(isinstance(item, ast.Starred) for item in items.elts):
            return statements(f"{target} = ({ast.unparse(items.elts[turn])})")
    return statements(f"{target} = list({ast.unparse(loop.iter)})[{turn}]")


def _needed(body: list[ast.stmt], names: set[str], assertions: list[int], is_cut: bool) -> list[ast.stmt]:
    """Keep the last statement, those that bind what it needs, and those that may have an effect."""
    *earlier, last = body
    if isinstance(last, ast.With) and not is_assertion(last):
        last.body = _needed(last.body, names, assertions, is_cut)
    kept = [last]
    names |= names_in(last)
    for statement in earlier[::-1]:
        methods = [
            node.func
            for node in ast.walk(statement)
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        ]
        binds = names_in(statement, ast.Store)
        if isinstance(statement, ast.Pass):
            continue
        if any(map(is_assertion, ast.walk(statement))) and not binds & names:
            is_related = not is_cut or any(names_in(method.value) & (names - {"self"}) for method in methods)
            if not assertions[0] or not is_related:
                continue
            assertions[0] -= 1
            if parts := operands(statement):
                statement = ast.Expr(ast.Tuple(parts))
        elif isinstance(statement, ast.Assign) and all(
            isinstance(to, ast.Name | ast.Tuple) for to in statement.targets
        ):
            if not binds & names and not methods and is_cut:
                continue
            names -= binds
        elif isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]).startswith("self."):
            if not any(
                ast.unparse(statement.targets[0]) in ast.unparse(ast.fix_missing_locations(each)) for each in kept
            ):
                continue
        kept.insert(0, statement)
        names |= names_in(statement)
    return kept


def _drop_parameters(function: Function, bound: Mapping[str, str]) -> None:
    """Take away each `parametrize` whose values the body now sets itself."""
    for decorator in list(function.decorator_list):
        if isinstance(decorator, ast.Call) and callee(decorator) == "parametrize" and decorator.args:
            given = (node.value for node in ast.walk(decorator.args[0]) if isinstance(node, ast.Constant))
            names = {name.strip() for text in given for name in str(text).split(",")}
            used = {name for part in function.body for name in names_in(part)}
            if names and not decorator.keywords[1:] and names & used <= bound.keys():
                function.decorator_list.remove(decorator)
                function.args.args = [argument for argument in function.args.args if argument.arg not in names]
