"""Puts the evidence together into a domain of calls."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from random import Random
from typing import Any

from vlabs_integrity.inputs.domain import Domain
from vlabs_integrity.inputs.functions.code_clues import CodeClues
from vlabs_integrity.inputs.functions.constraints import constraints_in, is_number
from vlabs_integrity.inputs.functions.containers import Items
from vlabs_integrity.inputs.functions.evidence import Evidence
from vlabs_integrity.inputs.functions.expressions import RESERVED, function_of, holds
from vlabs_integrity.inputs.functions.invariants import Column, suggested_relations
from vlabs_integrity.inputs.functions.latitude import Context
from vlabs_integrity.inputs.functions.numbers import Numbers
from vlabs_integrity.inputs.functions.properties import properties_of
from vlabs_integrity.inputs.functions.prose import Prose, description_in, examples_in
from vlabs_integrity.inputs.functions.relations import INDEXES, Relation, place_of
from vlabs_integrity.inputs.functions.signature import Arguments, Signature, is_usable_name
from vlabs_integrity.inputs.functions.slot import Choice, Slot
from vlabs_integrity.inputs.functions.slots import slot_for
from vlabs_integrity.inputs.functions.texts import Letters
from vlabs_integrity.model.values import Call

_MOST_SEEDS = 80
_MOST_SIGNATURES = 3
_Form = tuple[int, tuple[str, ...]]


def infer_call_domain(evidence: Evidence) -> Domain[Call]:
    """The valid calls of a function task."""
    description = description_in(evidence.prompt, evidence.entry)
    context = Context(evidence, Prose(description, evidence.entry), CodeClues(evidence.reference, evidence.entry))
    forms: dict[_Form, list[Arguments]] = {}
    for call in evidence.calls:
        forms.setdefault(_form_of(call), []).append(call.arguments)
    for call in evidence.refused:
        # What must raise for its value shows where the errors begin. What must raise for its type shows nothing.
        if any(_types(call.arguments) == _types(seed) for seed in forms.get(_form_of(call), ())):
            forms[_form_of(call)].append(call.arguments)
    commonest = sorted(forms, key=lambda form: -len(forms[form]))[:_MOST_SIGNATURES]
    return _CallDomain({form: _signature(form, forms[form][:_MOST_SEEDS], context) for form in commonest}, context)


def _form_of(call: Call) -> _Form:
    return len(call.arguments), call.keywords


def _types(arguments: Arguments) -> list[type]:
    return [type(argument) for argument in arguments]


def _signature(form: _Form, provided: list[Arguments], context: Context) -> Signature:
    count, keywords = form
    known = context.evidence.parameters
    own = (*(known[at] if at < len(known) else f"{at}" for at in range(count - len(keywords))), *keywords)
    names = tuple(name if is_usable_name(name) and name not in RESERVED else f"arg{at}_" for at, name in enumerate(own))
    examples = examples_in(context.prose.description, context.evidence.entry, own)
    kinds = [_types(seed) for seed in provided]
    seeds = provided + [example for example in examples if _types(example) in kinds and example not in provided]
    stated = _stated_relations(names, own, seeds, context)
    # Where the tests break the prompt's own constraints, the prompt wins.
    lawful = [seed for seed in seeds if all(_holds(relation, names, [seed]) for relation in stated)] or seeds
    columns = [Column(name, own[at], [seed[at] for seed in lawful]) for at, name in enumerate(names)]
    slots = [_slot(column, len(columns), replace(context, name=column.own_name)) for column in columns]
    signature = Signature(names=names, own_names=own, slots=slots, seeds=seeds)
    # The tightest lower bound comes last, and is the one that stays.
    stated.sort(key=lambda relation: function_of((), relation.left)() if is_number(relation.left) else 0)
    signature.relations = [relation for relation in stated if not _narrow(relation, signature)]
    signature.relations += _observed_relations(columns, lawful, signature, context)
    for relation in signature.relations:
        relation.prepare(slots)
    for at, column in enumerate(columns):
        signature.properties += [(at, found) for found in properties_of(column, replace(context, name=column.own_name))]
    signature.memberships = list(_memberships(columns, context))
    if context.is_wide:
        signature.heeded = 0.75
    else:
        signature.binding = signature.conditions()
    return signature


def _slot(column: Column, count: int, context: Context) -> Slot:
    first = column.values[0]
    is_constant = len(column.values) >= 3 and count > 1 and all(value == first for value in column.values)
    if is_constant and first in (0, None) and not context.is_wide:
        # A starting index or an accumulator, which is the caller's only in name.
        return Choice([first])
    return slot_for(column.values, context)


def _holds(relation: Relation, names: tuple[str, ...], seeds: Sequence[Arguments]) -> int:
    test = function_of(names, relation.condition)
    return sum(holds(test, seed) for seed in seeds)


def _stated_relations(
    names: tuple[str, ...], own: tuple[str, ...], seeds: list[Arguments], context: Context
) -> list[Relation]:
    """The prompt's constraints. One that two thirds of the provided calls break was misread."""
    written = list(constraints_in(context.prose.description, dict(zip(own, names, strict=True))))
    worded = [(name, how, str(n)) for name, its in zip(names, own, strict=True) for how, n in context.prose.bounds(its)]
    relations = {relation.condition: relation for relation in (Relation(*parts, names) for parts in written + worded)}
    return [relation for relation in relations.values() if 3 * _holds(relation, names, seeds) > len(seeds)]


def _narrow(relation: Relation, signature: Signature) -> bool:
    """If the relation compares a place with a number, make that the bound of its slot."""
    sides = (relation.left, relation.right)
    if relation.how == "!=" or is_number(sides[0]) == is_number(sides[1]):
        return False
    is_lower = is_number(sides[0])
    place = place_of(sides[is_lower], signature.names)
    slots = place.slots(signature.slots) if place else []
    is_one_of_many = place is not None and any(type(step) is int for step in place.path) and not place.is_length
    is_diagonal = place is not None and any(place.path.count(index) > 1 for index in INDEXES)
    if place is None or not slots or is_diagonal or (is_one_of_many and _shares_slot(place, signature)):
        return False
    bound = function_of((), sides[not is_lower])() - place.offset
    for slot in slots:
        step = 0 if relation.how != "<" else 0.01 if getattr(slot, "floats", 0) else 1
        low = bound + step if is_lower or relation.how == "==" else None
        high = bound - step if not is_lower or relation.how == "==" else None
        if place.is_length and isinstance(slot, Items | Letters):
            slot.least = slot.least if low is None else max(math.ceil(low), 0)
            slot.most = slot.most if high is None else min(slot.most, math.floor(high))
        elif not place.is_length and isinstance(slot, Numbers):
            slot.low, slot.high = slot.low if low is None else low, slot.high if high is None else min(slot.high, high)
            if slot.low > slot.high or (high is not None and high < 0 <= slot.low):
                slot.low = -math.inf
            slot.reach = max(slot.reach, math.ceil(max(slot.low, -slot.high, 0)) + 20)
        else:
            return False
    return True


def _shares_slot(place: Any, signature: Signature) -> bool:
    """Whether `a[0]` has the same slot as the other items of `a`, so that a bound on it is no bound on the slot."""
    return any(isinstance(slot, Items) for slot in place._replace(path=place.path[:-1]).slots(signature.slots))


def _observed_relations(
    columns: list[Column], seeds: list[Arguments], signature: Signature, context: Context
) -> list[Relation]:
    names, stated = signature.names, signature.relations
    settled = {side for relation in stated if relation.how == "==" for side in (relation.left, relation.right)}
    suggested = [Relation(*parts, names) for parts in suggested_relations(columns, context)]
    observed = _lengths([name for name in names if name not in settled], suggested, names, seeds)
    for relation in observed:
        settled.add(relation.left)
        if isinstance(slot := signature.slots[names.index(relation.left)], Numbers):
            slot.low = min(slot.low, 0)
    kept = {relation.condition for relation in stated}
    for relation in suggested:
        # A number that is some length is not also bounded by, or equal to, another.
        is_open = relation.condition not in kept and not (relation.left in settled and relation.left in names)
        if is_open and _holds(relation, names, seeds) == len(seeds):
            kept.add(relation.condition)
            observed.append(relation)
    return observed


def _lengths(
    numbers: list[str], suggested: list[Relation], names: tuple[str, ...], seeds: list[Arguments]
) -> list[Relation]:
    """For each number that is a length, the one that fits the most calls. In a tie, one that no other number is."""
    chosen: list[Relation] = []
    for number in numbers:
        fits = {r: _holds(r, names, seeds) for r in suggested if (r.left, r.how) == (number, "==")}
        # A length that is passed beside its list is sometimes miscounted in a test.
        likely = [r for r in fits if len(seeds) - fits[r] <= (len(seeds) // 3 if r.right.endswith(")") else 0)]
        taken = {relation.right for relation in chosen}
        ranks = {relation: (fits[relation], relation.right not in taken) for relation in likely}
        chosen += [max(ranks, key=ranks.__getitem__)] if ranks else []
    return chosen


def _memberships(columns: list[Column], context: Context) -> Iterator[tuple[int, int]]:
    """Where the tests only ever look for what is there, the task seldom says what else should happen."""
    if not context.evidence.is_predicate and context.prose.says("position|index|occurrence of|remove|delete"):
        for (item, needle), (whole, haystack) in permutations(enumerate(columns), 2):
            if (
                needle.all_are(int, str)
                and haystack.all_are(list, tuple)
                and needle.own_name not in context.code.positions
            ):
                if len(needle.values) > 1 and all(
                    x in xs for x, xs in zip(needle.values, haystack.values, strict=True)
                ):
                    yield item, whole


class _CallDomain:
    """Calls of each form that the tests use."""

    def __init__(self, signatures: dict[_Form, Signature], context: Context) -> None:
        self._signatures = signatures
        self._forms = [form for form, signature in signatures.items() for _ in signature.seeds]
        self._is_stated = context.is_wide
        self._promises = context.prose.promises()

    def edges(self) -> Iterator[Call]:
        for (_, keywords), signature in self._signatures.items():
            yield from (Call(arguments, keywords) for arguments in signature.edges())

    def sample(self, rng: Random) -> Call | None:
        if not self._forms:
            return None
        form = self._forms[int(rng.random() * len(self._forms))]
        arguments = self._signatures[form].sample(rng)
        return None if arguments is None else Call(arguments, form[1])

    def large(self, rng: Random) -> Call | None:
        for (_, keywords), signature in self._signatures.items():
            if (arguments := signature.large(rng)) is not None:
                return Call(arguments, keywords)
        return None

    def vary(self, value: Call, rng: Random) -> Call | None:
        signature = self._signatures.get(_form_of(value))
        arguments = signature.vary(value.arguments, rng) if signature else None
        return None if arguments is None else Call(arguments, value.keywords)

    def smaller(self, value: Call) -> Iterator[Call]:
        if signature := self._signatures.get(_form_of(value)):
            yield from (Call(arguments, value.keywords) for arguments in signature.smaller(value.arguments))

    def describe(self) -> list[str]:
        if self._is_stated:
            return ["Any input that the task's contract accepts, and on which the reference returns."]
        if not self._signatures:
            return ["The tests pass nothing that is plain data, so no input can be made."]
        signature = next(iter(self._signatures.values()))
        slots = [
            f"`{name}` is {slot.words()}." for name, slot in zip(signature.own_names, signature.slots, strict=True)
        ]
        rules = [f"{self._with_own_names(words)}." for words, _ in signature.rules()]
        return [*slots, *rules, *(f'Check against the prompt\'s "{promise:.200}"' for promise in self._promises[:3])]

    def contract(self) -> str:
        if not self._signatures:
            return ""
        signature = next(iter(self._signatures.values()))
        pairs = [(name, own) for name, own in zip(signature.names, signature.own_names, strict=True) if name != own]
        # A parameter called `list` or `str` hides the built-in that a condition needs.
        lines = [f"{name} = {own}" for name, own in pairs if own.isidentifier()]
        lines += [f"from builtins import {own}" for _, own in pairs if own in RESERVED - {"re"}]
        unnamed = [name for name, own in pairs if not own.isidentifier()]
        conditions = [part for part in signature.conditions() if not any(name in part for name in unnamed)]
        lines += ["import re"] * any("re." in condition for condition in conditions)
        return "".join(f"{line}\n" for line in (*lines, *(f"assert {condition}" for condition in conditions)))

    def _with_own_names(self, words: str) -> str:
        own = next(iter(self._signatures.values())).own_names
        return re.sub(r"\barg(\d+)_", lambda match: own[int(match[1])], words)
