"""The one generator. It draws values that satisfy a plan, and keeps as much as it can of those that it is offered.

So varying, shrinking and planting a constant only have to edit a copy of an input, and offer that.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from vlabs_integrity.spec.algebra import INF, tightened
from vlabs_integrity.spec.forms import has_type, plain, real, unwritten, written
from vlabs_integrity.spec.model import Choice, Either, Items, Number, Record, Text, Values, Written
from vlabs_integrity.spec.plan import Bound, Pairs, Plan, Quantity, Repair, Slot
from vlabs_integrity.spec.repairs import REPAIRS, Cells, Column, StuckError, in_order, route
from vlabs_integrity.spec.rules import MISFITS
from vlabs_integrity.spec.sampler import WIDE, Sampler

NEW: Any = type("New", (), {"__repr__": lambda _: "NEW"})()
"""In what is offered: draw this afresh."""
MOST_CELLS = 2_000_000
_ROOM = 500_000
"""What the rows of a list hold together, where no limit on that is stated."""
_TRIES = 40
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}


def draw(plan: Plan, sampler: Sampler, offered: Values | None = None) -> Values | None:
    """Give valid values, or None if this try came to nothing."""
    drawing = _Drawing(plan, sampler)
    try:
        for name, slot in plan.roots.items():
            drawing.fill(Column(slot, [drawing.values], name, ()), [offered.get(name, NEW)] if offered else None, 1)
            if not offered and plan.pairs and plan.pairs.ends.root == name:
                drawing.route(plan.pairs)
            for repair in in_order(plan.repairs[name]):
                drawing.repair(repair)
        values = {name: _finished(slot, drawing.values[name]) for name, slot in plan.roots.items()}
    except (StuckError, *MISFITS):
        return None
    return values if plan.broken_by(values) is None else None


def _finished(slot: Slot, value: Any) -> Any:
    """Strings are lists of characters for as long as a repair may change them."""
    if not slot.holds_text:
        return value
    if isinstance(slot.kind, Record):
        return list(map(_finished, slot.children, value))
    return "".join(value) if isinstance(slot.kind, Text) else [_finished(slot.children[0], item) for item in value]


def _among_both(items: Sequence[Any], allowed: Sequence[Any]) -> list[Any]:
    try:
        return list(filter(set(allowed).__contains__, items))
    except TypeError:  # Some are lists.
        spelled = set(map(repr, allowed))
        return [item for item in items if repr(item) in spelled]


def _is_free(quantity: Quantity) -> bool:
    return not quantity.each and not quantity.shared and quantity.among is None


def _are_letters(items: list[Any], kind: Text) -> bool:
    return (
        {str}.issuperset(map(type, items))
        and len(text := "".join(items)) == len(items)
        and not text.strip(kind.alphabet)
    )


class _Drawing:
    def __init__(self, plan: Plan, sampler: Sampler) -> None:
        self.sampler, self.values = sampler, dict.fromkeys(plan.roots)
        self._left = min(plan.most_cells, MOST_CELLS)
        self._columns: dict[int, Column] = {}
        self._last_columns: dict[Slot, Column] = {}
        self._share = 1
        self._last_parts: Any = None

    def fill(self, column: Column, offered: Sequence[Any] | None, count: int, start: int = 0) -> None:
        """Draw `count` cells of a column from `start` on."""
        slot = column.slot
        given = [NEW] * count if offered is None else [*offered[:count], *[NEW] * (count - len(offered))]
        if isinstance(slot.kind, Number | Choice):
            self._leaves(column, given, start)
        elif isinstance(slot.kind, Record):
            width = len(slot.children)
            column.put_all([[None] * width for _ in given], start)
            rows = column.get()
            for at, child in enumerate(slot.children):
                parts = [row[at] if type(row) is list and len(row) == width else NEW for row in given]
                self.fill(Column(child, rows, at, column.outer), parts, count, start)
        else:
            one = self._sequence if isinstance(slot.kind, Items | Text) else self._whole
            for at, value in enumerate(given, start):
                one(column, at, value)

    def _leaves(self, column: Column, given: list[Any], start: int) -> None:
        slot, sampler, count = column.slot, self.sampler, len(given)
        kind, quantity, self._last_columns[slot] = slot.kind, slot.quantity, column
        low, high, among = self.limits(quantity, quantity.shared, (*column.outer, start))
        if isinstance(kind, Choice):
            among = kind.among if among is None else _among_both(among, kind.among)
        is_far = (
            sampler.recipe.numbers if among is None else sampler.recipe.lengths
        ) is not None and not quantity.counts
        fresh = partial(self._fresh, column)
        if not count:
            return
        if low > high or (among is not None and not among):
            raise StuckError
        if is_far and given.count(NEW) == count:
            if among is not None:
                values = [among[at] for at in sampler.shaped(0, len(among) - 1, count)]
            elif isinstance(kind, Number):
                shape = (
                    "highest" if quantity.caps and (sampler.recipe.shape != "mixed" or sampler.random() < 0.5) else None
                )
                values = sampler.far(low, max(low, min(high, quantity.total / count)), count, shape, quantity.high)
                values = [sampler.fraction(kind, value, low, high) for value in values] if kind.floats else values
        elif among is not None:
            is_kept = len(_among_both(given, among)) == count
            values = given if is_kept else [v if v is not NEW and v in among else sampler.pick(among) for v in given]
        else:
            types = (int, float) if quantity.gap != 1 else (int,)
            if given.count(NEW) < count:
                values = [self._inside(v if type(v) in types else NEW, low, high, fresh) for v in given]
            else:
                is_plain = isinstance(kind, Number) and not quantity.counts
                number = partial(sampler.number, kind) if is_plain and isinstance(kind, Number) else fresh
                values = [number(low, high) for _ in given]
                values = sampler.arranged(values) if count > 1 and sampler.random() < 0.2 else values
        if quantity.each:
            self._put_each(column, values, start, (low, high, among))
        else:
            column.put_all(values, start)

    def _put_each(self, column: Column, values: list[Any], start: int, limits: Any) -> None:
        """Put each value into its cell if it plainly keeps that cell's own rules, as most do, or else one near it."""
        (low, high, among), quantity, drawn = limits, column.slot.quantity, self.values
        rules = [(_COMPARISONS.get(how), how == "test", function) for how, function in quantity.each]
        rows: Any = column.rows
        key, outer, fresh = column.key, column.outer, partial(self._fresh, column)
        for at, value in enumerate(values, start):
            holder, place, position = (rows, at, (*outer, at)) if key is None else (rows[at], key, (*outer, at))
            before, holder[place] = holder[place], value
            is_kept = among is not None or low <= value <= high
            try:
                for compare, is_test, function in rules if is_kept else ():
                    bound = function(drawn, position)
                    if bound is not None and not (bound if is_test else compare and compare(value, bound)):
                        is_kept = False
                        break
            except MISFITS:
                is_kept = False
            if not is_kept:
                # A rule may name the cell itself, as `d[i][j] == d[j][i]` does, and must not see a refused value.
                holder[place] = before
                self._settle(quantity, position, value, limits, fresh, partial(holder.__setitem__, place))

    def _fresh(self, column: Column, low: Any, high: Any) -> Any:
        slot, sampler = column.slot, self.sampler
        assert isinstance(slot.kind, Number)
        if slot.quantity.counts and slot.quantity.gap == 1:
            room = min(slot.quantity.total, _ROOM) / len(column.rows) if slot.depth else INF
            return sampler.length(low if low > -INF else min(high, 0), high, 3 if slot.depth else 6, room)
        if sampler.recipe.numbers is None:
            return sampler.number(slot.kind, low, high)
        return sampler.fraction(slot.kind, sampler.far(low, high, 1)[0], low, high)

    def _inside(self, value: Any, low: Any, high: Any, fresh: Callable[[Any, Any], Any]) -> Any:
        if value is not NEW and (self.sampler.shrinking or low <= value <= high):
            return value if low <= value <= high else type(value)(min(max(value, low), high))
        return fresh(low, high)

    def limits(self, quantity: Quantity, bounds: list[Bound], position: tuple[int, ...], start: Any = None) -> Any:
        """Give the least and the most that a cell may be, and the values that it must be among, if any."""
        low, high, among = start or (quantity.low, quantity.high, quantity.among)
        for how, function in bounds:
            try:
                value = None if how in ("test", "step") else function(self.values, position)
                if value is not None and (how == "in" or (how == "==" and not hasattr(value, "__abs__"))):
                    allowed = list(value) if how == "in" else [value]
                    among = allowed if among is None else _among_both(allowed, among)
                elif value is not None:
                    low, high = tightened(low, high, how, value, quantity.gap)
            except MISFITS:
                continue  # It speaks of a cell that is not there yet.
        if among is not None and (low > -INF or high < INF):
            among = [item for item in among if type(item) not in (int, float) or low <= item <= high]
        return low, high, among

    def _settle(
        self, quantity: Quantity, position: tuple[int, ...], value: Any, start: Any, fresh: Any, put: Any
    ) -> Any:
        """Put a value near the wanted one into a cell, under the bounds and tests of that very cell."""
        low, high, among = self.limits(quantity, quantity.each, position, start)
        if low > high or (among is not None and not among):
            raise StuckError
        for attempt in range(_TRIES):
            if among is None:
                value = self._inside(value, low, high, fresh)
            elif attempt or value not in among:
                value = self.sampler.pick(among)
            put(value)
            step = self._objection(quantity, position, value)
            if step is None:
                return value
            if among is None:
                value = value + step if value + step <= high else value + step - abs(step) * 2
                value = NEW if attempt % 8 == 7 else low if attempt == _TRIES - 2 and low > -INF else value
        raise StuckError

    def _objection(self, quantity: Quantity, position: tuple[int, ...], value: Any) -> int | None:
        """Give None if the cell passes its tests, or else how far on to try."""
        for how, function in quantity.each:
            try:
                result = function(self.values, position) if how in ("test", "step") else None
                if how == "step" and result and (step := (result[1] - value) % result[0]):
                    return int(step)
            except MISFITS:
                continue
            if result is False:
                return 1
        return None

    def _sequence(self, column: Column, at: int, given: Any) -> None:
        slot, sampler, position = column.slot, self.sampler, (*column.outer, at)
        kind, quantity, (item,) = slot.kind, slot.quantity, slot.children
        assert isinstance(kind, Items | Text)
        if type(given) not in (list, str):
            given = sampler.familiar_text(kind) if isinstance(kind, Text) else None

        def fresh(low: int, high: Any) -> int:
            room = min(quantity.total, _ROOM if high < INF else 400) / self._share if slot.depth else INF
            length = sampler.length(low, high, kind.usual, room)
            is_nested = isinstance(item.kind, Items | Record) and sampler.recipe.lengths is None
            return max(low, length - 2) if is_nested and length > 4 else length

        def put(length: int) -> None:
            if length > self._left:
                raise StuckError
            column.put(at, [None] * length)

        start, wanted = self.limits(quantity, quantity.shared, position), NEW if given is None else len(given)
        if quantity.each or start[2] is not None or start[0] > start[1]:
            length = self._settle(quantity, position, wanted, start, fresh, put)
        else:
            put(length := self._inside(wanted, start[0], start[1], fresh))
        self._left, sampler.row = self._left - length, (at, len(column.rows))
        inner = Column(item, column.at(at), None, position)
        self._columns[id(inner.rows)] = inner
        if isinstance(kind, Text):
            given = [*(given or ""), *sampler.text(kind, kind.alphabet, length - len(given or ""))]
        if isinstance(kind, Text) and _is_free(item.quantity) and _are_letters(given, kind):
            inner.put_all(given[:length])
        else:
            share, self._share = self._share, self._share * max(length, 1)
            self.fill(inner, given, length)
            self._share = share
        if isinstance(kind, Text) and length < 40:
            sampler.texts.append("".join(inner.rows))

    def _whole(self, column: Column, at: int, given: Any) -> None:
        """Give a value that rules can't look into: one of several types, or a string with a grammar."""
        slot, kind = column.slot, column.slot.kind
        for _ in range(_TRIES):
            options = slot.children if isinstance(kind, Either) and given is not NEW else ()
            fitting = [child for child in options if has_type(child.kind, given)]
            child = fitting[-1] if fitting else self.sampler.pick(slot.children)
            if isinstance(kind, Written):
                given = unwritten(kind, given) if has_type(kind, given) else self._mirror_image(kind)
            holder = Column(child, [[None]], 0, column.outer)
            self.fill(holder, [plain(child.kind, given) if fitting else given if isinstance(kind, Written) else NEW], 1)
            value = _finished(child, holder.at(0))
            self._last_parts = value if isinstance(kind, Written) else None
            column.put(at, written(kind, value) if isinstance(kind, Written) else real(child.kind, value))
            if self._objection(slot.quantity, (*column.outer, at), value) is None:
                return
            given = NEW
        raise StuckError

    def _mirror_image(self, kind: Written) -> Any:
        """Give now and then the parts of the last such string backwards, as 3/7 after 7/3."""
        is_possible = isinstance(kind.inner, Record) and type(self._last_parts) is list and not self.sampler.shrinking
        return self._last_parts[::-1] if is_possible and self.sampler.random() < 0.2 else NEW

    def repair(self, repair: Repair) -> None:
        """Bring about a property of whole lists, wherever it doesn't hold."""
        for indexes in repair.broken(self.values):
            arguments = [self._view(view, function(self.values, indexes)) for view, function in repair.arguments]
            if isinstance(arguments[0], Cells):
                REPAIRS[repair.name](self.sampler, *arguments, *([repair.how] if repair.how else []))

    def route(self, pairs: Pairs) -> None:
        """Draw some of the inputs as graphs with long paths."""
        columns = [self._last_columns[slot] for slot in pairs[:2] if slot in self._last_columns]
        recipe = self.sampler.recipe
        if len(columns) == 2 and columns[0].rows and (recipe.shape != "mixed" or self.sampler.random() < 0.3):
            route(self.sampler, self._cells(columns[:1]), self._cells(columns[1:]), pairs.is_ordered)

    def _view(self, view: str, parts: tuple[Any, ...]) -> Any:
        lists = parts[0] if view == "cells" else parts[:1] if view == "column" else parts
        columns = [self._columns[id(part)] for part in lists if id(part) in self._columns]
        if not columns or len(columns) < len(lists):
            return parts[0] if not view else None
        if view == "column":
            rows = columns[0]
            if not isinstance(rows.slot.kind, Record):
                return None
            columns = [Column(rows.slot.children[parts[1]], rows.rows, parts[1], rows.outer)]
        return self._cells(columns)

    def _cells(self, columns: list[Column]) -> Cells:
        quantity = columns[0].slot.quantity
        low, high, among = self.limits(quantity, quantity.shared, (*columns[0].outer, 0))
        among = among or getattr(columns[0].slot.kind, "among", None)
        return Cells(columns, low, high, among, self._redraw)

    def _redraw(self, column: Column, at: int) -> None:
        self.sampler.scale, self.sampler.tie = WIDE, 0
        self.sampler.recipe = self.sampler.recipe._replace(shape="random")
        self._left += len(old) if isinstance(old := column.at(at), list) else 0
        self.fill(column, None, 1, at)
