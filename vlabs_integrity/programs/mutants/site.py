"""What an operator knows of the place that it changes."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Hints:
    """Types seen in the provided tests. They keep out mutants that would only ever raise a TypeError."""

    entry: str | None = None
    parameters: Mapping[str, type] = field(default_factory=dict)
    result: type | None = None
    runs_as_main: bool = False
    """Whether the code under a main guard runs."""
    uses_tables: bool = False
    is_library: bool = False
    """Whether the code is a part of a repository."""
    limit: int = 0
    """The largest size that the task states, or 0 if it states none or no large input will be tried."""


@dataclass(slots=True)
class Scope:
    """The function around a node."""

    is_entry: bool = False
    types: Mapping[str, type] = field(default_factory=dict)
    kin: dict[str, list[str]] = field(default_factory=dict)
    """For a variable, the others that could be mistaken for it."""
    assigned: set[str] = field(default_factory=set)
    """The variables that have had a value so far."""


class Site(NamedTuple):
    """A node's surroundings."""

    parent: ast.AST
    scope: Scope
    hints: Hints


class After(NamedTuple):
    """A change that adds a statement after another."""

    statement: ast.stmt
    code: str


class Replace(NamedTuple):
    """A change to another node than the one that the operator was given."""

    old: ast.expr | ast.stmt
    new: ast.expr | ast.stmt


Edit = ast.expr | ast.stmt | Replace | After


def number(value: float) -> ast.expr:
    """Build a literal. A negative one is a negation, as the parser would have it."""
    return ast.UnaryOp(ast.USub(), ast.Constant(-value)) if value < 0 else ast.Constant(value)


def call(name: str, *arguments: ast.expr) -> ast.Call:
    """Build a call of a built-in."""
    return ast.Call(ast.Name(name), list(arguments), [])


def method(owner: ast.expr, name: str, *arguments: ast.expr) -> ast.Call:
    """Build a call of a method."""
    return ast.Call(ast.Attribute(owner, name), list(arguments), [])
