"""Rewrites a program's syntax tree to count its steps, and swaps single nodes of it to make mutants."""

import ast
import copy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from types import CodeType
from typing import Any

from vlabs_integrity.sandbox.inside import rounding

Span = tuple[int, int, int, int]
Patch = tuple[str, Span, str]
"""What to do ("expression", "statement", or "after" a statement), where, and the new code."""

_AT: Any = {"lineno": 1, "col_offset": 0, "end_lineno": 1, "end_col_offset": 0}
_LOAD = ast.Load()
_set_recursion_limit, _get_recursion_limit = sys.setrecursionlimit, sys.getrecursionlimit
_COUNTED = frozenset({ast.For, ast.AsyncFor, ast.While, ast.FunctionDef, ast.AsyncFunctionDef})
_BLOCKS = frozenset({"body", "orelse", "finalbody"})
_GROWING = frozenset({ast.Mult, ast.Pow, ast.LShift})
_CONSUMERS = frozenset({"list", "tuple", "set", "sorted", "sum", "min", "max", "map", "filter", "reduce", "prod"})
_PRODUCERS = frozenset(
    {"range", "permutations", "combinations", "combinations_with_replacement", "product", "count", "cycle", "repeat"}
)
_COSTLY = frozenset({"pow", "factorial"})
# Annotations are left as they are, and patterns must stay literal.
_SKIPPED = frozenset(
    {"ctx", "op", "ops", "id", "attr", "name", "arg", "annotation", "returns", "pattern", "type_comment", "names"}
)
_FIELDS = {
    kind: tuple(field for field in kind._fields if field not in _SKIPPED)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
} | {ast.Constant: ()}


def call(name: str, *arguments: ast.expr) -> ast.Call:
    """Build the node of a call by name."""
    return ast.Call(ast.Name(name, _LOAD, **_AT), list(arguments), [], **_AT)


def _noting(number: int, value: ast.expr) -> ast.expr:
    return ast.BoolOp(ast.Or(), [call("__reach__", ast.Constant(number, **_AT)), value], **_AT)


_STEP = call("__step__")
_STEP_STATEMENT = ast.Expr(_STEP, **_AT)


class Instrumented:
    """A program that counts its steps. With `patchable`, it can also be compiled with one node swapped."""

    def __init__(self, source: str | ast.Module, *, patchable: bool = False) -> None:
        self._patchable = patchable
        self._slots: dict[tuple[bool, Span], tuple[ast.AST, str, ast.AST, int]] = {}
        self._keys: dict[int, tuple[bool, Span]] = {}
        self._blocks: list[list[ast.stmt]] = []
        self.block_spans: list[Span] = []
        self._block = 0
        self._choices: list[ast.IfExp] = []
        """A solution's conditional expressions, whose two sides count as branches."""
        self._doubling, self._assigned = False, set[str]()
        self._reduced: set[ast.BinOp] = set()
        """The products of which only a remainder is kept."""
        with _room_to_recurse():
            self._tree = ast.parse(source) if isinstance(source, str) else source
            self._rewrites = _WATCHING_FLOATS if patchable and rounding.uses_floats(self._tree) else _REWRITES
            self._is_new = True
            self._visit(self._tree)
        self._patchable = self._is_new = False

    def speed_up_top_level(self) -> None:
        """Declare the names of a module's loops global. That changes nothing, and makes the loops twice as fast."""
        body = self._tree.body
        loops = [node for node in body if isinstance(node, ast.For | ast.While | ast.If | ast.With | ast.Try)]
        names = {part.id for node in loops for part in ast.walk(node) if type(part) is ast.Name} - {"__debug__"}
        if names:
            at = _start(body) + sum(getattr(node, "module", "") == "__future__" for node in body)
            body.insert(at, ast.Global(sorted({*names, "__reach__"}), **_AT))

    @property
    def keeps_state(self) -> bool:
        """Whether one call could leave something for the next, judged by the program's top level."""
        return not all(map(_is_stateless, self._tree.body))

    @property
    def n_branches(self) -> int:
        """How many places `compile_traced` notes."""
        return len(self._blocks) + 2 * len(self._choices)

    def compile(self) -> CodeType:
        """Compile the program as it stands."""
        with _room_to_recurse():
            return compile(self._tree, "<program>", "exec", dont_inherit=True)

    def compile_traced(self) -> CodeType:
        """Compile the program so that it also notes the number of each block that it enters."""
        places = [(block, _start(block)) for block in self._blocks]
        for number, (block, at) in enumerate(places, 1):
            block.insert(at, ast.Expr(call("__reach__", ast.Constant(number, **_AT)), **_AT))
        for number, choice in zip(count(len(places) + 1, 2), self._choices, strict=False):
            choice.body, choice.orelse = _noting(number, choice.body), _noting(number + 1, choice.orelse)
        try:
            return self.compile()
        finally:
            for block, at in places:
                del block[at]

    def compile_patched(self, patch: Patch) -> tuple[CodeType, int]:
        """Compile the program with one change, and give the block that holds it (0 if loading reaches it)."""
        action, span, code = patch
        parent, field, old, block = self._slots[action != "expression", span]
        if action == "expression":
            new = [self._visit(ast.parse(f"({code})", mode="eval").body)]
        else:
            new = [self._visit(statement) for statement in ast.parse(code).body]
            if action == "after":
                new.insert(0, old)
        held = getattr(parent, field)
        if isinstance(held, list):
            at = next(index for index, item in enumerate(held) if item is old)
            setattr(parent, field, [*held[:at], *new, *held[at + 1 :]])
        else:
            setattr(parent, field, new[0])
        try:
            return self.compile(), block
        finally:
            setattr(parent, field, held)

    def _visit(self, node: Any) -> Any:
        kind = type(node)
        doubling, assigned = self._doubling, self._assigned
        if kind is ast.Assign or kind is ast.AugAssign:
            self._assigned = _names_assigned(node)
            self._doubling = _may_double(node, self._assigned)
        elif kind is ast.IfExp and self._is_new and not self._patchable:
            self._choices.append(node)
        elif kind is ast.BinOp and type(node.op) is ast.Mod:
            self._reduced.update(_products_in(node.left))
        for field in _FIELDS[kind]:
            value = getattr(node, field, None)
            if type(value) is list:
                self._visit_list(node, field, value)
            elif isinstance(value, ast.AST):
                setattr(node, field, self._visit_child(node, field, value))
        rewrite = None if kind is ast.BinOp and self._stays_small(node) else self._rewrites.get(kind)
        result = rewrite(node, self._doubling) if rewrite else node
        self._doubling, self._assigned = doubling, assigned
        if self._patchable and result is not node:
            self._move_slots(node, result)
        return result

    def _stays_small(self, node: ast.BinOp) -> bool:
        """A product of counters and constants, or a low power of one, needs no guard, which would treble its cost.

        In a solution one such factor is enough, if the other is a variable that the statement doesn't assign.
        """

        def is_small(part: ast.expr) -> bool:
            return part.id in self._counters if type(part) is ast.Name else _is_at_most(part, 1 << 64)

        def is_steady(part: ast.expr) -> bool:
            return not self._patchable and type(part) is ast.Name and part.id not in self._assigned

        if type(node.op) is ast.Pow:
            return _is_at_most(node.right, 4) and is_small(node.left)
        sides = node.left, node.right
        return node in self._reduced or (
            type(node.op) is ast.Mult and any(map(is_small, sides)) and all(is_small(s) or is_steady(s) for s in sides)
        )

    @cached_property
    def _counters(self) -> set[str]:
        """The names that only ever count through a range."""
        targets, others = set[ast.AST](), set[str]()
        for node in ast.walk(self._tree):
            if isinstance(node, ast.For | ast.comprehension) and isinstance(node.iter, ast.Call):
                targets.update([node.target] if _name_of(node.iter.func) == "range" else [])
            elif type(node) is ast.arg:
                others.add(node.arg)
            elif type(node) is ast.Name and type(node.ctx) is ast.Store and node not in targets:
                others.add(node.id)
        return {target.id for target in targets if type(target) is ast.Name} - others

    def _visit_list(self, node: ast.AST, field: str, items: list[Any]) -> None:
        outer = self._block
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if self._is_new and items and field in _BLOCKS and not isinstance(node, ast.Module | ast.ClassDef):
            self._blocks.append(items)
            self._block = len(self._blocks)
            self.block_spans.append(_span(items[0], items[-1]))
        for index, item in enumerate(items):
            if isinstance(item, ast.AST):
                items[index] = self._visit_child(node, field, item)
        if field == "body" and type(node) in _COUNTED:
            items.insert(_start(items) if is_function else 0, _STEP_STATEMENT)
        self._block = outer

    def _visit_child(self, parent: ast.AST, field: str, node: Any) -> Any:
        result = self._visit(node) if _FIELDS[type(node)] else node
        if self._patchable and isinstance(node, ast.expr | ast.stmt):
            key = self._keys[id(result)] = (isinstance(node, ast.stmt), _span(node, node))
            self._slots[key] = (parent, field, result, self._block)
        return result

    def _move_slots(self, old: ast.AST, new: ast.AST) -> None:
        """A rewrite put the children of `old` under `new`, or one level deeper: note where they are now."""
        for parent in (new, *ast.iter_child_nodes(new)):
            for field, value in ast.iter_fields(parent):
                for child in value if isinstance(value, list) else [value]:
                    key = self._keys.get(id(child))
                    if key is not None and self._slots[key][0] is old:
                        self._slots[key] = (parent, field, child, self._slots[key][3])


@contextmanager
def _room_to_recurse() -> Iterator[None]:
    """A long chain of `elif`s or of operators is a deep tree, which plain Python compiles all the same."""
    limit = _get_recursion_limit()
    _set_recursion_limit(limit + 20_000)
    try:
        yield
    finally:
        _set_recursion_limit(limit)


def counted(source: Any, function: Any) -> Any:
    """Give what a program hands to `eval` or `exec`, compiled so that it counts its steps too."""
    if type(source) is not str or function not in (eval, exec):
        return source
    if function is exec:
        return Instrumented(source).compile()
    expression = ast.parse(source.lstrip(" \t"), "<string>", "eval")
    statement = ast.Expr(expression.body, **_AT)
    Instrumented(ast.Module([statement], []))
    return compile(ast.Expression(statement.value), "<string>", "eval")


def _span(first: Any, last: Any) -> Span:
    return first.lineno, first.col_offset, last.end_lineno, last.end_col_offset


def _start(block: list[ast.stmt]) -> int:
    """Give where a statement can go first without displacing a docstring."""
    first = block[0]
    return int(isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant))


def _name_of(node: ast.expr) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def _names_assigned(node: ast.Assign | ast.AugAssign) -> set[str]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return {item.id for target in targets for item in getattr(target, "elts", [target]) if type(item) is ast.Name}


def _may_double(node: ast.Assign | ast.AugAssign, names: set[str]) -> bool:
    """Whether the statement feeds its target back into a sum, as `s += s` and `a, b = b, a + b` do."""
    if isinstance(node.value, ast.Constant) or (isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)):
        return False
    return bool(names) and _mentions(node.value, names) >= (2 if isinstance(node, ast.Assign) else 1)


def _mentions(node: ast.expr, names: set[str]) -> int:
    if isinstance(node, ast.BinOp):
        return _mentions(node.left, names) + _mentions(node.right, names)
    if isinstance(node, ast.Tuple):
        return sum(_mentions(item, names) for item in node.elts)
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        return _mentions(node.value, names)
    return isinstance(node, ast.Name) and node.id in names


def _products_in(node: ast.expr) -> Iterator[ast.BinOp]:
    if type(node) is ast.BinOp and type(node.op) in (ast.Add, ast.Sub, ast.Mult):
        yield from (*_products_in(node.left), *_products_in(node.right), *[node] * (type(node.op) is ast.Mult))


def _is_at_most(node: ast.expr, most: int) -> bool:
    return type(node) is ast.Constant and type(node.value) is int and node.value <= most


def _can_grow(operator: ast.operator, doubling: bool) -> bool:
    return type(operator) in _GROWING or (doubling and isinstance(operator, ast.Add))


def _guard_operation(node: ast.BinOp, doubling: bool) -> ast.expr:
    if _can_grow(node.op, doubling):
        return call(f"__guarded_{type(node.op).__name__}__", node.left, node.right)
    return node


def _guard_update(node: ast.AugAssign, doubling: bool, watched: bool = False) -> ast.stmt:
    # The check reads the target a second time, which is safe only if reading it does nothing.
    is_wanted = watched or _can_grow(node.op, doubling)
    if not is_wanted or any(isinstance(n, ast.Call | ast.NamedExpr) for n in ast.walk(node.target)):
        return node
    current = copy.copy(node.target)
    current.ctx = _LOAD
    value = call(f"__before_{type(node.op).__name__}__", current, node.value)
    return ast.AugAssign(node.target, node.op, value, **_AT)


def _guard_call(node: ast.Call, _: bool) -> ast.expr:
    name = _name_of(node.func)
    if name in ("eval", "exec") and isinstance(node.func, ast.Name) and node.args:
        if not isinstance(node.args[0], ast.Starred):
            counted = call("__counted__", node.args[0], node.func)
            return ast.Call(node.func, [counted, *node.args[1:]], node.keywords, **_AT)
    if name in _COSTLY and not node.keywords:
        return call("__costly__", node.func, *node.args)
    if name in _CONSUMERS and any(map(_is_producer, node.args)):
        arguments = [call("__metered__", item) if _is_producer(item) else item for item in node.args]
        return ast.Call(node.func, arguments, node.keywords, **_AT)
    return node


def _is_producer(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and _name_of(node.func) in _PRODUCERS


def _count_comprehension(node: ast.comprehension, _: bool) -> ast.comprehension:
    node.ifs.insert(0, _STEP)
    return node


def _count_lambda(node: ast.Lambda, _: bool) -> ast.expr:
    return ast.Lambda(node.args, ast.BoolOp(ast.And(), [_STEP, node.body], **_AT), **_AT)


_REWRITES: dict[type, Any] = {
    ast.BinOp: _guard_operation,
    ast.AugAssign: _guard_update,
    ast.Call: _guard_call,
    ast.comprehension: _count_comprehension,
    ast.Lambda: _count_lambda,
}


def _watch_operation(node: ast.BinOp, doubling: bool) -> ast.expr:
    if isinstance(node.op, ast.Div):
        return call("__guarded_Div__", node.left, node.right)
    if isinstance(node.op, ast.Mod) and (places := rounding.decimals_in(node.left)) is not None:
        return ast.BinOp(node.left, node.op, _watched(node.right, "__rounded__", places), **_AT)
    return _guard_operation(node, doubling)


def _watched(value: ast.expr, watcher: str, places: int | str) -> ast.expr:
    kept = ast.Name(places, _LOAD, **_AT) if isinstance(places, str) else ast.Constant(places, **_AT)
    return call(watcher, value, kept)


def _watch_format(node: ast.FormattedValue, _: bool) -> ast.expr:
    if (places := rounding.decimals_in(node.format_spec)) is None:
        return node
    return ast.FormattedValue(_watched(node.value, "__rounded__", places), node.conversion, node.format_spec, **_AT)


def _watch_call(node: ast.Call, doubling: bool) -> ast.expr:
    name = _name_of(node.func) or ""
    # The built-in `pow` is exact on integers, and is charged for.
    watcher = None if name == "pow" and isinstance(node.func, ast.Name) else rounding.watcher_of(node, name)
    if watcher is None:
        return _guard_call(node, doubling)
    return ast.Call(node.func, [_watched(node.args[0], *watcher), *node.args[1:]], node.keywords, **_AT)


_WATCHING_FLOATS = _REWRITES | {
    ast.BinOp: _watch_operation,
    ast.AugAssign: lambda node, doubling: _guard_update(node, doubling, watched=isinstance(node.op, ast.Div)),
    ast.Call: _watch_call,
    ast.FormattedValue: _watch_format,
}


def _is_stateless(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef):
        defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        return not node.decorator_list and all(isinstance(default, ast.Constant) for default in defaults)
    if isinstance(node, ast.ClassDef):
        return all(map(_is_stateless, node.body))
    return isinstance(node, ast.Import | ast.ImportFrom | ast.Expr | ast.Pass | ast.Assert)
