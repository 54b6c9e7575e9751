"""The inputs that a Spec allows, in the form that a kind of task gives them to a program."""

import ast
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from random import Random
from typing import Any

from vlabs_integrity.spec import edits
from vlabs_integrity.spec.algebra import INF, atoms_of
from vlabs_integrity.spec.carriers import Carrier
from vlabs_integrity.spec.draw import NEW, draw
from vlabs_integrity.spec.explain import contract_of, describe
from vlabs_integrity.spec.forms import count_cells, size_of, with_large_items
from vlabs_integrity.spec.layout import fields_of
from vlabs_integrity.spec.model import Items, Number, Record, Spec, Text, Values, When
from vlabs_integrity.spec.plan import Plan, Slot
from vlabs_integrity.spec.protocol import Domain, Input
from vlabs_integrity.spec.rules import MISFITS, called, compiled, holds, parse_rule
from vlabs_integrity.spec.sampler import OPEN_LENGTH, Recipe, Sampler
from vlabs_integrity.spec.whole import whole_domain

_TRIES = 4
_MOST_EDGES = 48
_MOST_SIMPLER = 200
_MOST_CELLS_IN_VAIN = 100_000
"""Shrinking gives up once it has tried this much since the last simpler input that it found."""


@dataclass(frozen=True, kw_only=True)
class SpecDomain(Domain[Input]):
    """A Domain whose every input satisfies a Spec. It can also go to the limits, and plant a value."""

    spec: Spec
    carrier: Carrier[Input]
    provided: Sequence[Input] = ()
    parameters: tuple[str, ...] = ()
    """The names under which a contract sees the values."""
    stated: bool = False
    """Whether the user wrote the Spec."""
    others: tuple["SpecDomain[Input]", ...] = ()
    """Drawn from now and then: calls with other arguments, or inputs that are left for a contract to judge."""

    def write(self, cases: Sequence[Values]) -> Input:
        """Give the input that holds these test cases."""
        return self.carrier.write(self.spec, cases)

    def read(self, item: Input) -> list[Values] | None:
        """Give the test cases in an input."""
        return self.carrier.read(self.spec, item)

    @cached_property
    def plan(self) -> Plan:
        """The rules, spread over the values."""
        return Plan(self.spec)

    @property
    def unread(self) -> tuple[str, ...]:
        return self.spec.unread

    @cached_property
    def seeds(self) -> list[Values]:
        """The provided test cases that are valid."""
        cases = [case for item in self.provided[:80] for case in (self.read(item) or ())[:20]]
        return [case for case in cases if self.plan.broken_by(case) is None]

    @cached_property
    def has_limits(self) -> bool:
        """Whether the task says how long its inputs get, or for numbers alone, how large."""
        is_stated = self.stated or any(
            rule.source == "prompt" and re.search(r"<|== \d", rule.holds) for rule in self.spec.rules
        )
        return is_stated and self.longest() is not None and (self.longest() != 0 or self.largest_number < INF)

    @cached_property
    def largest_number(self) -> float:
        numbers = [
            slot.quantity for slot in self.plan.slots if isinstance(slot.kind, Number) and not slot.quantity.among
        ]
        return max((max(-quantity.low, quantity.high) for quantity in numbers), default=0)

    def level_for(self, cells: int) -> float:
        most = sum(map(_most_cells, self.plan.roots.values()))
        return 1.0 if most <= cells else math.log(cells) / math.log(most)

    def describe(self) -> list[str]:
        return describe(self.spec)

    def contract(self) -> str:
        """Give the domain as assert statements over the parameters, or over `stdin`."""
        return contract_of(self.spec, self.parameters)

    def broken_by(self, item: Input) -> str | None:
        cases = self.read(item)
        if cases is None:
            return "the layout" if self.spec.layout else "the number of arguments"
        if not self._fit_together(cases):
            return "the limits on the test cases of one input"
        trusted = self.plan.most_cells < INF and item in self.provided
        return next(filter(None, (self.plan.broken_by(case, trusted=trusted) for case in cases)), None)

    def stated_rule_broken_by(self, item: Input) -> str | None:
        """Give a rule of the prompt or of the user that an input breaks."""
        cases = [case for case in self.read(item) or () if count_cells(case) <= self.plan.most_cells]
        for rule, case in product(self.spec.rules, cases):
            with suppress(*MISFITS):
                is_sure = rule.source in ("prompt", "user") and rule.quote not in self.unread
                if is_sure and not holds(rule.holds, case):
                    return rule.holds
        return None

    def edges(self) -> Iterator[Input]:
        """Give the provided cases, the edges of each value with the rest from one of those, and the corners."""
        plan, sampler = self.plan, Sampler(Random(0), shrinking=True)
        yield from self._each(self.seeds[:40])
        edges = {name: edits.edges(slot) for name, slot in plan.roots.items()}
        seeds = sorted(self.seeds[:20], key=size_of)[:2] or [dict.fromkeys(edges, NEW)]
        offers = [
            edits.changed(plan, seeds[turn % len(seeds)], name, edge)
            for name, values in edges.items()
            for turn, edge in enumerate(values[: _MOST_EDGES // len(edges)])
        ]
        corners = product(*(values[: {1: 0, 2: 4, 3: 3}.get(len(edges), 2)] for values in edges.values()))
        offers += [dict(zip(edges, corner, strict=True)) for corner in islice(corners, 27)]
        yield from self._each([draw(plan, sampler, offer) for offer in offers])
        for other in self.others:
            yield from other.edges()

    def sample(self, rng: Random) -> Input | None:
        if self.others and rng.random() < 0.25:
            return rng.choice(self.others).sample(rng)
        count = rng.choice((1, 1, 2, 3, 4)) if self.spec.cases else 1
        return self._joined([self._tried(lambda: draw(self.plan, Sampler(rng))) for _ in range(count)])

    def build(self, recipe: Recipe) -> Input | None:
        return self._joined([self._built(recipe)])

    def build_with_size(self, recipe: Recipe) -> tuple[Input | None, int]:
        values = self._built(recipe)
        return self._joined([values]), self._size_of([values] if values else [])

    def _built(self, recipe: Recipe) -> Values | None:
        rng = Random(recipe.seed)
        return self._tried(lambda: draw(self.plan, Sampler(rng, recipe)), 2 if recipe.lengths else _TRIES)

    def enlarged(self, most: int, rng: Random) -> Input | None:
        def enlarge(plan: Plan, case: Values, sampler: Sampler) -> Values:
            return {name: with_large_items(value, most, rng) for name, value in case.items()}

        return self._edited(self.write([rng.choice(self.seeds)]), rng, enlarge) if self.seeds else None

    def vary(self, item: Input, rng: Random) -> Input | None:
        return self._edited(item, rng, edits.neighbour)

    def plant(
        self, item: Input, value: Any, rng: Random, *, instead_of: Any = NEW, longest: int = 10**6
    ) -> Input | None:
        wish = edits.Wish(value, instead_of, longest)
        return self._edited(item, rng, lambda plan, case, sampler: edits.planted(plan, case, wish, sampler))

    def signs(self) -> str:
        alphabets = (slot.kind.alphabet for slot in self.plan.slots if isinstance(slot.kind, Text))
        return "".join(sorted({sign for alphabet in alphabets for sign in alphabet if not sign.isalnum()}))

    def stretch(self, item: Input, length: int, rng: Random) -> Input | None:
        return self.plant(item, length, rng, instead_of=edits.ANY_LENGTH)

    def shift(self, item: Input, step: int, rng: Random) -> Input | None:
        return self.plant(item, step, rng, instead_of=edits.ANY_NUMBER)

    def smaller(self, item: Input) -> Iterator[Input]:
        cases = self.read(item) or []
        if len(cases) > (self.spec.cases.least if self.spec.cases else 1):
            fewer = [[case] for case in cases[:20]] + [
                cases[:at] + cases[at + 1 :] for at in range(min(len(cases), 10))
            ]
            yield from (joined for part in fewer if (joined := self._joined(part)) is not None)
        for at, case in enumerate(cases[:3]):
            size, given, offered = size_of(case), set(), set()
            misses, most_misses = 0, max(_TRIES, _MOST_CELLS_IN_VAIN // (1 + sum(map(count_cells, cases))))
            for offer in islice(edits.simpler(self.plan, case), _MOST_SIMPLER):
                if (misses := misses + 1) > most_misses:
                    return
                if (key := repr(offer)) in offered:
                    continue
                offered.add(key)
                less = offer if self._is_ready(offer) else draw(self.plan, Sampler(Random(0), shrinking=True), offer)
                if less is not None and (key := repr(less)) not in given and size_of(less) < size:
                    given.add(key)
                    if (joined := self._joined([*cases[:at], less, *cases[at + 1 :]])) is not None:
                        misses = 0
                        yield joined
        for other in self.others:
            yield from other.smaller(item)

    def whole(self, most: int) -> list[Input] | None:
        cases = None if self.others or not self.spec.values else whole_domain(self.plan, most, self.stated)
        return None if cases is None else list(self._each(cases))

    def longest(self) -> int | None:
        limits = [slot.quantity.high for root in self.plan.roots.values() for slot in _lists(root)]
        return None if INF in limits else int(max(limits, default=0))

    def size(self, item: Input) -> int:
        """Give the greatest length in an input, or if the Spec has only numbers, the largest of those."""
        return self._size_of(self.read(item) or ())

    def _size_of(self, cases: Sequence[Values]) -> int:
        values = [value for case in cases for value in case.values()]
        if self.longest() == 0:
            return int(max((abs(v) for v in values if type(v) in (int, float) and abs(v) < INF), default=0))
        return max(map(_longest, values), default=0)

    def limit(self) -> int | None:
        return int(self.longest() or self.largest_number) if self.has_limits else None

    def _edited(self, item: Input, rng: Random, edit: Callable[[Plan, Values, Sampler], Values | None]) -> Input | None:
        cases = self.read(item)
        if self.others and (not cases or rng.random() < 0.25):
            if (edited := rng.choice(self.others)._edited(item, rng, edit)) is not None:
                return edited
        if not cases:
            return None
        at = rng.randrange(len(cases))
        for _ in range(3):
            try:
                offer = edit(self.plan, cases[at], sampler := Sampler(rng))
            except MISFITS:  # Such as a list that has become a dict's key.
                offer = None
            if offer is None:
                return None
            if (values := offer if self._is_ready(offer) else draw(self.plan, sampler, offer)) is not None:
                break
        rest = [case for case in cases[at + 1 : at + 3] if self.plan.broken_by(case) is None]
        return self._joined([values, *rest])

    def _is_ready(self, offer: Values) -> bool:
        """Most edits leave an input valid, and need no drawing. A query whose kind has changed may lack a token."""
        return not self._has_queries and self.plan.broken_by(offer) is None

    def _tried(self, attempt: Callable[[], Values | None], tries: int = _TRIES) -> Values | None:
        return next((values for _ in range(tries if self.spec.values else 0) if (values := attempt())), None)

    def _each(self, cases: Sequence[Values | None]) -> Iterator[Input]:
        return (joined for case in cases if (joined := self._joined([case])) is not None)

    def _joined(self, drawn: Sequence[Values | None]) -> Input | None:
        cases = [case for case in drawn if case]
        if cases and self.spec.cases:
            cases = (cases * self.spec.cases.least)[: max(len(cases), self.spec.cases.least)][: self.spec.cases.most]
        try:
            item = self.write(cases) if cases and self._fit_together(cases) else None
            # A layout may not hold all that was drawn: a space in a user's token, or a value that a query lacks.
            is_doubtful = self.stated or self._has_queries
            return None if item is not None and is_doubtful and self.broken_by(item) else item
        except MISFITS:
            return None  # Such as a list that a user's Spec puts into a set.

    @cached_property
    def _has_queries(self) -> bool:
        return any(isinstance(found.block, When) for found in fields_of(self.spec.layout))

    @cached_property
    def _totals(self) -> list[tuple[str, str]]:
        """Each number whose sum over the test cases is limited, and the rule for a sum called `sum_`."""
        atoms = [atom for rule in self.spec.rules for guards, atom in atoms_of(parse_rule(rule.holds)) if not guards]
        calls = [(node, atom) for atom in atoms for node in ast.walk(atom) if called(node) == "total"]
        return [(ast.unparse(node), ast.unparse(atom).replace(ast.unparse(node), "sum_")) for node, atom in calls]

    def _fit_together(self, cases: Sequence[Values]) -> bool:
        limits = self.spec.cases
        if limits is None or not limits.least <= len(cases) <= limits.most:
            return limits is None
        if limits.closing and any(self.write([case]).startswith(" ".join(limits.closing) + "\n") for case in cases):  # type: ignore[attr-defined]
            return False
        try:
            return all(holds(rule, cases[0] | {"sum_": sum(map(compiled(term), cases))}) for term, rule in self._totals)
        except MISFITS:
            return False


def _longest(value: Any) -> int:
    if isinstance(value, list) and value and isinstance(value[0], list | str):
        is_flat = set(map(type, value)) == {list} and not any(isinstance(item, list | str) for item in value[0])
        return max(len(value), max(map(len if is_flat else _longest, value)))
    return len(value) if isinstance(value, list | str) else 0


def _lists(slot: Slot) -> Iterator[Slot]:
    """Give the slots that have a length which rules can speak of."""
    if isinstance(slot.kind, Items | Text):
        yield slot
    for child in slot.children if isinstance(slot.kind, Items | Record) else ():
        yield from _lists(child)


def _most_cells(slot: Slot) -> float:
    inside = sum(map(_most_cells, slot.children)) or 1
    if not isinstance(slot.kind, Items | Text):
        return inside
    return min(max(1, OPEN_LENGTH if slot.quantity.high == INF else slot.quantity.high) * inside, 1e12)
