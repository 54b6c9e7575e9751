"""A comparison between two places in the arguments, such as `n == len(a)`, and how to make it true."""

import ast
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from vlabs_integrity.inputs.functions.containers import Fields, Items
from vlabs_integrity.inputs.functions.draw import Draw
from vlabs_integrity.inputs.functions.expressions import function_of
from vlabs_integrity.inputs.functions.numbers import Numbers
from vlabs_integrity.inputs.functions.slot import Slot
from vlabs_integrity.inputs.functions.texts import Letters, Loosened

COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
INDEXES = ("i_", "j_")
"""The variables that range over a parameter and over its rows."""


class Place(NamedTuple):
    """A side of a comparison that can be set: a parameter, an item of it or their length, plus a number."""

    parameter: int
    path: tuple[int | str, ...]
    is_length: bool
    offset: int

    def slots(self, parameters: Sequence[Slot]) -> list[Slot]:
        """The slots of the values at this place."""
        slots = [parameters[self.parameter]]
        for step in self.path:
            slots = [inner for slot in slots for inner in _inner(slot, step)]
        return [slot.letters if isinstance(slot, Loosened) else slot for slot in slots]


def _inner(slot: Slot, step: int | str) -> Sequence[Slot]:
    if isinstance(slot, Fields):
        return slot.fields if isinstance(step, str) else slot.fields[step : step + 1]
    return [slot.item] if isinstance(slot, Items) and slot.kind in (list, tuple) else []


def place_of(expression: str, names: Sequence[str]) -> Place | None:
    """The place that an expression names, if it is just one."""
    node, offset = ast.parse(expression, mode="eval").body, 0
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub) and isinstance(node.right, ast.Constant):
        if type(node.right.value) is not int:
            return None
        offset = node.right.value * (1 if isinstance(node.op, ast.Add) else -1)
        node = node.left
    is_length = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "len"
    if isinstance(node, ast.Call) and is_length:
        node = node.args[0]
    path: list[int | str] = []
    while isinstance(node, ast.Subscript):
        step = getattr(node.slice, "id", getattr(node.slice, "value", None))
        if step not in INDEXES and type(step) is not int:
            return None
        node, path = node.value, [step, *path]
    is_parameter = isinstance(node, ast.Name) and node.id in names
    return Place(names.index(getattr(node, "id", "")), tuple(path), is_length, offset) if is_parameter else None


class Relation:
    """`left how right`, for every value of the indexes in them."""

    def __init__(self, left: str, how: str, right: str, names: tuple[str, ...]) -> None:
        if how in (">", ">="):
            left, how, right = right, how.replace(">", "<"), left
        self.left, self.how, self.right, self._names = left, how, right, names
        self._ranges = _ranges(f"({left}, {right})")
        comparison = f"{left} {how} {right}"
        self._loops = "".join(f" for {index} in range({count})" for index, count in self._ranges.items())
        self.condition = f"all({comparison}{self._loops})" if self._loops else comparison
        self.words = f"`{comparison.replace('i_', 'i').replace('j_', 'j') if self._loops else comparison}`"

    def prepare(self, slots: Sequence[Slot]) -> None:
        """Get ready to repair."""
        indexes = ", ".join(f"{index!r}: {index}" for index in self._ranges)
        broken = f"{{{indexes}}}, {self.left}, {self.right}"
        loops = self._loops or " for _ in (0,)"
        self._violations = function_of(self._names, f"[({broken}){loops} if not {self.left} {self.how} {self.right}]")
        places = [(side, place_of(text, self._names)) for side, text in enumerate((self.left, self.right))]
        self._sides = [(side, place, found[0]) for side, place in places if place and (found := place.slots(slots))]
        # Change an item before a whole parameter, and a number before a length.
        self._sides.sort(key=lambda entry: (-sum(isinstance(step, str) for step in entry[1].path), entry[1].is_length))

    def repair(self, arguments: list[Any], draw: Draw, keep: int | None) -> bool:
        """Move towards this holding, leaving the parameter `keep` as it is where possible. False if it held."""
        violations = self._violations(*arguments)
        sides = [entry for entry in self._sides if entry[1].parameter != keep] or self._sides
        for indexes, *values in violations[:60] if sides else ():
            for side, place, slot in sides:
                wanted = self._target(side, values[1 - side] - place.offset, slot, place.is_length, draw)
                if wanted is not None:
                    path = [indexes.get(step, step) for step in place.path]
                    arguments[place.parameter] = _changed(arguments[place.parameter], path, wanted, slot, place, draw)
                    break
        return bool(violations)

    def _target(self, side: int, other: Any, slot: Slot, is_length: bool, draw: Draw) -> Any:
        """A value for one side that fits both the other side and its own slot."""
        if is_length and isinstance(slot, Items | Letters):
            low, high = slot.least, min(slot.most, 40)
        elif isinstance(slot, Numbers) and not is_length:
            low, high = slot.low, slot.high
        else:
            return None
        gap = self.how in ("<", "!=")
        if self.how == "==":
            wanted = other
        elif side == 1:
            wanted = min(other + gap + draw.pick((0, 0, 1, 2, 3)), high)
        else:
            wanted = max(other - gap - int(draw.random() * (min(other - gap - max(low, -3), 12) + 1)), low)
        is_true = COMPARISONS[self.how](*((wanted, other) if side == 0 else (other, wanted)))
        return wanted if is_true and low <= wanted <= high else None


def _changed(value: Any, path: list[int], wanted: Any, slot: Any, place: Place, draw: Draw) -> Any:
    if not path:
        return slot.resized(value, int(wanted), draw) if place.is_length else wanted
    items = list(value)
    items[path[0]] = _changed(items[path[0]], path[1:], wanted, slot, place, draw)
    return type(value)(items)


def _ranges(expression: str) -> dict[str, str]:
    """For each index in an expression, the length that it runs up to."""
    if not any(index in expression for index in INDEXES):
        return {}
    found = dict(reversed(list(_subscripts(ast.parse(expression)))))
    return {index: found[index] + " - 1" * (f"{index} + 1" in expression) for index in INDEXES if index in found}


def _subscripts(tree: ast.AST) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name) and node.slice.id in INDEXES:
            # In `grid[i][i]`, the range of `i` is that of the grid and not of a row.
            if node.slice.id not in (indexed := ast.unparse(node.value)):
                yield node.slice.id, f"len({indexed})"
