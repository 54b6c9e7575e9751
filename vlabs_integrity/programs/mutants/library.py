"""Operators for a repository's code, where a fix is often one call or one name and holds no arithmetic."""

import ast
from collections.abc import Iterator

from vlabs_integrity.programs.mutants.site import Edit, Replace, Site


def skipped_call(node: ast.Call, site: Site) -> Iterator[Edit]:
    """Use a call's first argument as it is."""
    if site.hints.is_library and node.args and not isinstance(node.args[0], ast.Starred):
        if not isinstance(site.parent, ast.Expr):
            yield node.args[0]


def stubbed_result(node: ast.Return, site: Site) -> Iterator[Edit]:
    """Return a constant in place of what was computed."""
    if site.hints.is_library and node.value and not isinstance(node.value, ast.Constant):
        yield Replace(node.value, ast.Constant(0))


def settled_condition(node: ast.BoolOp, site: Site) -> Iterator[Edit]:
    """Make one part of a condition always or never hold. It may stand on a line of its own."""
    for part in node.values if site.hints.is_library else ():
        yield from (Replace(part, ast.Constant(value)) for value in (True, False))
