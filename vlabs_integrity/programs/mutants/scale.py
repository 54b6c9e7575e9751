"""Operators whose mutants are right on small inputs, and wrong only near a task's stated limits."""

import ast
from collections.abc import Iterator

from vlabs_integrity.model.syntax import name_of
from vlabs_integrity.programs.constants import MODULI
from vlabs_integrity.programs.folding import folded
from vlabs_integrity.programs.mutants.site import Edit, Replace, Site, call, number

CUT_OFF = 100
"""The size at which a mutant gives up. A test that refuses it then stays short."""


def no_modulus(node: ast.expr, site: Site) -> Iterator[Edit]:
    """Make the modulus so large that it is as good as forgotten."""
    if site.hints.limit and folded(node) in MODULI:
        yield ast.BinOp(number(10), ast.Pow(), number(30))


def float_division(node: ast.BinOp, site: Site) -> Iterator[Edit]:
    """`a // b` becomes `int(a / b)`, which loses digits beyond 2^53."""
    if site.hints.limit and isinstance(node.op, ast.FloorDiv):
        yield call("int", ast.BinOp(node.left, ast.Div(), node.right))


def small_infinity(node: ast.expr, site: Site) -> Iterator[Edit]:
    """Replace what stands for infinity by a number that a sum can pass."""
    value = None if folded(site.parent) is not None else folded(node)
    is_named = name_of(node) == "inf" and isinstance(getattr(node, "ctx", None), ast.Load)
    is_infinite = is_named or (isinstance(node, ast.Call) and ast.unparse(node).lower() == "float('inf')")
    if site.hints.limit and (is_infinite or (value is not None and value >= 10**12)):
        yield from (ast.BinOp(number(10), ast.Pow(), number(power)) for power in (9, 5))


def size_cut_off(node: ast.For | ast.comprehension, site: Site) -> Iterator[Edit]:
    """Stop a loop after so many turns."""
    is_outermost = not isinstance(site.parent, ast.For | ast.While | ast.If)
    if (
        site.hints.limit > 2 * CUT_OFF
        and is_outermost
        and "input" not in ast.unparse(site.parent if isinstance(node, ast.comprehension) else node)
    ):
        yield Replace(node.iter, ast.Subscript(ast.List([ast.Starred(node.iter)]), ast.Slice(upper=number(CUT_OFF))))


def fixed_table(node: ast.BinOp, site: Site) -> Iterator[Edit]:
    """`[0] * n` gets a fixed number of slots at most."""
    is_table = isinstance(node.op, ast.Mult) and isinstance(node.left, ast.List)
    if site.hints.limit > 2 * CUT_OFF and is_table and not isinstance(node.right, ast.Constant):
        yield ast.BinOp(node.left, ast.Mult(), call("min", node.right, number(CUT_OFF + 1)))


AT_SCALE = frozenset(
    ["narrow_integer", *(f.__name__ for f in (no_modulus, float_division, small_infinity, size_cut_off, fixed_table))]
)
"""The first is only for other languages, since Python's integers have no size."""
