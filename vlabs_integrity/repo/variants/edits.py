"""The ways to vary a test. A new way is one function, and one line in `EDITS`."""

import ast
import builtins
import copy
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, permutations, zip_longest
from typing import Any, NamedTuple, TypeVar

from vlabs_integrity.repo.variants.statements import (
    Function,
    callee,
    expects_raise,
    is_assertion,
    is_literal,
    names_in,
    operands,
    sites_of,
    statements,
    swap,
)

_TOKEN = re.compile(r"[A-Za-z]+|\d+")
_MOST_BORROWED, _MOST_NUMBERS = 12, 3
_T = TypeVar("_T")


class Edit(NamedTuple):
    """A varied test."""

    function: Function
    varied: str = ""
    """The literal or the word that is no longer there, as text."""
    is_far: bool = False
    """The new value is of another sort than the test's, such as zero or an empty string, and may be no valid input."""
    is_refused: bool = False
    """It makes a call that another test expects to raise."""


@dataclass(frozen=True)
class Surroundings:
    """What the edits draw on."""

    module: ast.Module
    flags: Mapping[str, Mapping[str, bool]]
    """For each function that the fix changes, its parameters that default to a truth value."""
    named: frozenset[str]
    """The words that both the task's statement and the fix's new lines have."""

    @cached_property
    def kinds(self) -> dict[str, str]:
        """For each name of the file, what made it: the function that was called, or the module that it is from."""
        return _kinds(self.module.body)

    @cached_property
    def called(self) -> set[str]:
        return {callee(node) for node in ast.walk(self.module)}


def edits_of(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Yield the variants of a test, in an order in which any first part has some of each way."""
    flagged = (chain([edit], islice(literal(edit.function, around), 6)) for edit in other_flag(seed, around))
    return in_turn([*(way(seed, around) for way in EDITS), in_turn(flagged)])


def in_turn(groups: Iterable[Iterable[_T]]) -> Iterator[_T]:
    """Yield the first item of each group, then the second of each, and so on."""
    return (item for row in zip_longest(*groups) for item in row if item is not None)


def _inputs(seed: Function) -> list[ast.AST]:
    """List the nodes that the test computes from, the last statement's first."""
    target = sites_of(seed, everywhere=False)[0].statement
    expected = [part for part in operands(target) if is_literal(part)]
    if isinstance(target, ast.With):
        expected += [item.context_expr for item in target.items]
    texts = [getattr(target, "msg", None), *(node for node in ast.walk(seed) if isinstance(node, ast.FormattedValue))]
    left_out = {node for part in (*expected, *texts) if part for node in ast.walk(part)}
    nodes = (node for part in (target, *seed.body[::-1]) for node in ast.walk(part))
    return [node for node in dict.fromkeys(nodes) if node not in left_out]


def _with(seed: Function, old: ast.AST, new: ast.AST) -> Function:
    copies: dict[int, Any] = {}
    function = copy.deepcopy(seed, copies)
    swap(function, copies[id(old)], copy.deepcopy(new))
    return function


def _other_token(token: str) -> str:
    """Give a word or a number of the same length and case."""
    if token.isdecimal():
        return token[:-1] + str(int(token[-1]) % 9 + 1)
    first = ord("a" if token[-1].islower() else "A")
    return token[:-1] + chr(first + (ord(token[-1]) - first + 1) % 26)


def _others(value: Any) -> list[tuple[Any, bool]]:
    """List other values of a literal's type, each with whether it is far."""
    if isinstance(value, bool):
        return [(not value, True)]
    if isinstance(value, int):
        near = [value + 1, value // 2, 2 * value + 3, value - 1, value + 10]
        return [*((other, other <= 0) for other in near), (0, True), (-value, True)]
    if isinstance(value, float):
        return [(value * 1.5 + 0.25, False), (value / 2, False), (-value, True)]
    if isinstance(value, bytes):
        return [(text.encode("latin-1"), is_far) for text, is_far in _others(value.decode("latin-1"))]
    if not isinstance(value, str):
        return []
    tokens = sorted(_TOKEN.finditer(value), key=lambda token: -len(token[0]))[:3]
    tokens += [token for token in re.finditer(r"\d+", value) if token.span() not in {each.span() for each in tokens}][
        :2
    ]
    swapped = [value[: token.start()] + _other_token(token[0]) + value[token.end() :] for token in tokens]
    longer = [value[: token.end()] + token[0][-1] + value[token.end() :] for token in tokens[:2]]
    return [
        *((text, False) for text in swapped + longer),
        (value * 2 or "a", True),
        (value[1:], True),
        (value[:-1], True),
    ]


def literal(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Change one literal."""
    constants = [node for node in _inputs(seed) if isinstance(node, ast.Constant)]
    choices = [[(node, *other) for other in _others(node.value) if other[0] != node.value] for node in constants]
    for node, value, is_far in islice(in_turn(choices), 60):
        yield Edit(_with(seed, node, ast.parse(repr(value), mode="eval").body), str(node.value), is_far)


def equal_numbers(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Make one number equal to another of the test's, which is where a comparison of the two turns."""
    numbers = [node for node in _inputs(seed) if isinstance(node, ast.Constant) and type(node.value) is int]
    pairs = ((node, other) for node, other in permutations(numbers[:_MOST_NUMBERS], 2) if node.value != other.value)
    for node, other in islice(pairs, _MOST_NUMBERS):
        yield Edit(_with(seed, node, other), str(node.value), is_far=True)


def renamed(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Change a word or a number wherever the test has it, in what it expects too."""
    texts = [
        str(node.value) for node in _inputs(seed) if isinstance(node, ast.Constant) and type(node.value) in (str, int)
    ]
    classes = [node.name for node in _inputs(seed) if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    tokens = dict.fromkeys(token for text in (*texts, *classes) for token in _TOKEN.findall(text))
    own = {name for part in seed.body for name in names_in(part, ast.Store)}
    for token in islice(tokens, 20):
        function, new = copy.deepcopy(seed), _other_token(token)
        pattern = re.compile(rf"(?<!\d){token}(?!\d)" if token.isdecimal() else rf"(?<![A-Za-z]){token}(?![A-Za-z])")
        for node in (node for part in function.body for node in ast.walk(part)):
            if isinstance(node, ast.Constant) and type(node.value) in (str, int):
                node.value = type(node.value)(pattern.sub(new, str(node.value)))  # type: ignore[call-arg,arg-type]
            for field in ("id", "attr", "arg", "name"):
                if (
                    getattr(node, field, None) == token
                    and (field != "id" or token in own)
                    and not isinstance(node, ast.alias)
                ):
                    setattr(node, field, new)
        yield Edit(function, token)


def _kinds(body: list[ast.stmt]) -> dict[str, str]:
    kinds: dict[str, str] = {}
    for node in body:
        if isinstance(node, ast.Assign) and callee(node.value):
            kinds |= dict.fromkeys(sorted(names_in(node.targets[0], ast.Store)), f"call {callee(node.value)}")
        elif isinstance(node, ast.ImportFrom):
            kinds |= {
                alias.name: f"from {'.' * node.level}{node.module or ''}" for alias in node.names if not alias.asname
            }
    return kinds


def other_name(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Put one variable in the place of another that was made in the same way."""
    kinds = around.kinds | _kinds(seed.body)
    used = [node for node in _inputs(seed) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    choices = []
    for node in (node for node in used if node.id in kinds and node.id not in around.called):
        kin = [
            name for name in kinds if name != node.id and kinds[name] == kinds[node.id] and name not in around.called
        ]
        is_imported = kinds[node.id].startswith("from")
        alike = [
            name for name in kin if not is_imported or (len(name), name.islower()) == (len(node.id), node.id.islower())
        ]
        choices.append([(node, name) for name in sorted(alike, key=lambda name: name in names_in(seed))[:3]])
    for node, name in islice(in_turn(choices), 20):
        yield Edit(_with(seed, node, ast.Name(name)), node.id)


def other_function(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Put a name that the statement and the fix both mention in the place of another such."""
    kinds = around.kinds | _kinds(seed.body)
    for node in _inputs(seed):
        if isinstance(node, ast.Name) and node.id in around.named and kinds.get(node.id, "").startswith("from"):
            alike = (name for name in sorted(around.named - {node.id}) if name[0].islower() == node.id[0].islower())
            for name in sorted(alike, key=lambda name: abs(len(name) - len(node.id)))[:4]:
                function = _with(seed, node, ast.Name(name))
                function.body[:0] = statements(f"{kinds[node.id]} import {name}")
                yield Edit(function, node.id, is_far=True)


def other_length(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Make a list or a tuple one item longer or shorter, or turn it round."""
    for node in _inputs(seed):
        if isinstance(node, ast.List | ast.Tuple) and isinstance(node.ctx, ast.Load) and node.elts:
            for items in ([*node.elts, node.elts[0]], node.elts[:-1], node.elts[::-1]):
                yield Edit(_with(seed, node, type(node)(items)), ast.unparse(node), is_far=True)


def other_container(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Give an empty list or tuple, which has no item to change, as the other of the two or inside another."""
    for node in _inputs(seed):
        if isinstance(node, ast.List | ast.Tuple) and isinstance(node.ctx, ast.Load) and not node.elts:
            for other in (ast.Tuple([]) if isinstance(node, ast.List) else ast.List([]), type(node)([node])):
                yield Edit(_with(seed, node, other), ast.unparse(node), is_far=True)


def other_flag(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Switch an option of a function that the fix changes."""
    for node in _inputs(seed):
        if isinstance(node, ast.Call):
            for name, default in around.flags.get(callee(node), {}).items():
                if name not in (keyword.arg for keyword in node.keywords):
                    flag = ast.keyword(name, ast.Constant(not default))
                    yield Edit(_with(seed, node, ast.Call(node.func, node.args, [*node.keywords, flag])))


def borrowed_call(seed: Function, around: Surroundings) -> Iterator[Edit]:
    """Call a function with the arguments that another test of the file gives it."""
    known = {*around.kinds, *vars(builtins), *(name for part in seed.body for name in names_in(part, ast.Store))}
    refused = {node for part in ast.walk(around.module) if expects_raise(part) for node in ast.walk(part)}
    calls = sorted(
        (node for node in ast.walk(around.module) if isinstance(node, ast.Call)), key=lambda n: n not in refused
    )
    target = sites_of(seed, everywhere=False)[0].statement
    for own in (node for node in _inputs(seed) if isinstance(node, ast.Call) and not is_assertion(ast.Expr(node))):
        if isinstance(own.func, ast.Name) and own.func.id not in vars(builtins) and own in ast.walk(target):
            shapes: dict[str, ast.Call] = {}
            for call in calls:
                if getattr(call.func, "id", "") == own.func.id and names_in(call) <= known:
                    shapes.setdefault(re.sub(r"\d+", "0", ast.unparse(call)), call)
            for call in islice(shapes.values(), _MOST_BORROWED):
                yield Edit(
                    _with(seed, own, call), is_far=True, is_refused=call in refused and not expects_raise(target)
                )
            return


EDITS: tuple[Callable[[Function, Surroundings], Iterator[Edit]], ...] = (
    literal,
    renamed,
    other_name,
    other_function,
    other_length,
    other_container,
    borrowed_call,
    equal_numbers,
)
