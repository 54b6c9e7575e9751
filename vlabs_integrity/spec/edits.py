"""Edited copies of an input: its neighbours, its simpler forms, and those with a given value in them.

A copy needn't be valid. The generator takes what it can of it.
"""

import math
import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from vlabs_integrity.spec.algebra import INF
from vlabs_integrity.spec.draw import NEW
from vlabs_integrity.spec.forms import LONG, has_type, plain, real, unwritten, written
from vlabs_integrity.spec.model import Choice, Either, Items, Number, Record, Text, Values, Written
from vlabs_integrity.spec.plan import Plan, Slot
from vlabs_integrity.spec.sampler import Sampler

_PADDING = re.compile(r"\b0+(?=\d)")


def changed(plan: Plan, values: Values, name: str, value: Any, kept: list[int] | None = None) -> Values:
    """Replace one value. A count follows its list, and the lists that it counts all keep the places `kept`."""
    result, old = values | {name: value}, values[name]
    if isinstance(old, list | str) and isinstance(value, list | str) and len(old) != len(value):
        counts = [slot for slot in plan.roots[name].quantity.counted_by if not slot.depth][:1]
        for slot in counts:
            if type(values[slot.root]) is int:
                result[slot.root] = values[slot.root] + len(value) - len(old)
        for other, slot in plan.roots.items() if kept is not None else ():
            is_beside = set(counts) & set(slot.quantity.counted_by) or slot.quantity.shared
            if other != name and is_beside and isinstance(values[other], list | str) and len(values[other]) == len(old):
                result[other] = [values[other][at] for at in kept or ()]
    return result


def neighbour(plan: Plan, values: Values, sampler: Sampler) -> Values:
    """Give the values with one to three small changes."""
    for value in values.values():
        sampler.numbers += [part for part in (value[:8] if type(value) is list else [value]) if type(part) is int]
        sampler.texts += [value[:20]] if type(value) is str else []
    numbers = [name for name, slot in plan.roots.items() if type(values[name]) is int and not slot.quantity.counts]
    if numbers[1:] and sampler.random() < 0.1:
        return values | dict(zip(numbers, _together([values[name] for name in numbers], sampler), strict=True))
    names = [name for name, slot in plan.roots.items() for _ in range(3 if slot.children else 1)]
    for _ in range(sampler.pick((1, 1, 1, 2, 3)) if names else 0):
        name = sampler.pick(names)
        values = changed(plan, values, name, _near(plan.roots[name], values[name], sampler))
    return values


def _together(numbers: list[int], sampler: Sampler) -> list[int]:
    """Scale, shift or reorder them all. That keeps a relation which any other edit breaks, as of a triangle's sides."""
    chance, step = sampler.random(), sampler.pick((2, 3))
    if chance < 0.4 or max(map(abs, numbers)) > LONG:
        return sampler.rng.sample(numbers, len(numbers))
    return [number * step if chance < 0.8 else number + step for number in numbers]


def _near(slot: Slot, value: Any, sampler: Sampler) -> Any:
    kind = slot.kind
    if isinstance(kind, Number) and type(value) in (int, float) and abs(value) < 1e300 and sampler.random() < 0.7:
        step = sampler.pick((1, -1, 1, -1, 2, -2) if type(value) is int else (1, -1, 0.5, -0.5, 0.1, -0.1, 0.01))
        jumps = (value * 2, value * 3, value // 2, -value, value * 10, value * value, value // 10)
        near = sampler.pick(jumps) if sampler.random() < 0.3 else round(value + step, kind.places or 4)
        reach = 20 if slot.quantity.counts else min(kind.reach, 4 * (kind.usual or kind.reach))
        return near if abs(near) <= max(reach, abs(value) + 2) else NEW
    if isinstance(kind, Written) and has_type(kind, value):
        inner = _near(slot.children[0], unwritten(kind, value), sampler)
        return NEW if "NEW" in repr(inner) else written(kind, inner)
    if isinstance(kind, Either) and type(value) is str and _PADDING.search(value) and sampler.random() < 0.2:
        return _PADDING.sub("", value)
    if isinstance(kind, Either) and sampler.random() < 0.7:
        child = sampler.pick([child for child in slot.children if has_type(child.kind, value)] or slot.children)
        inner = _near(child, plain(child.kind, value), sampler) if has_type(child.kind, value) else NEW
        return NEW if "NEW" in repr(inner) else real(child.kind, inner)
    if not isinstance(kind, Text | Items | Record) or type(value) not in (list, str) or not value:
        return NEW
    if isinstance(kind, Text):
        return _near_text(kind, value, sampler)
    items, at, other = list(value), sampler.between(0, len(value) - 1), sampler.between(0, len(value) - 1)
    chance = 0 if isinstance(kind, Record) else sampler.random()
    if chance > 0.9:
        one, another = _some_leaf(items[at], sampler), _some_leaf(items[other], sampler)
        items = _renamed(items, one, another) if chance < 0.95 else sampler.arranged(items)
    elif chance < 0.4:
        items[at] = _near(slot.children[at % len(slot.children)], items[at], sampler)
    elif chance < 0.52:
        items[at] = items[other]
    elif chance < 0.62:
        items[at], items[other] = items[other], items[at]
    elif chance < 0.76:
        del items[at]
    else:
        items.insert(at + (chance < 0.83), items[other] if sampler.random() < 0.4 else NEW)
    return items


def _some_leaf(value: Any, sampler: Sampler) -> Any:
    return _some_leaf(sampler.pick(value), sampler) if type(value) is list and value else value


def _renamed(value: Any, one: Any, another: Any) -> Any:
    """Exchange two values everywhere. That keeps a structure which any other edit breaks, as in a Latin square."""
    if type(value) is list:
        return [_renamed(part, one, another) for part in value]
    return another if value == one else one if value == another else value


def _near_text(kind: Text, text: str, sampler: Sampler) -> str:
    at, other, chance = sampler.between(0, len(text) - 1), sampler.between(0, len(text) - 1), sampler.random()
    new = sampler.pick(text) if sampler.random() < 0.3 else sampler.pick(sampler.pick(kind.groups or (kind.alphabet,)))
    if chance < 0.3:
        return text[:at] + new + text[at + 1 :]
    if chance < 0.45:
        return sampler.pick((text[:at] + new + text[at:], text[:at] + text[at] + text[at:]))
    if chance < 0.58:
        return sampler.pick((new + text, text + new))
    if chance < 0.76:
        return sampler.pick((text[:at] + text[at + 1 :], text[:at] + text[at + 1 :], text[:at], text[at:]))
    if chance < 0.86 and kind.notable:
        piece = sampler.pick(kind.notable)
        return text[:at] + piece + text[sampler.pick((at, at + len(piece), len(text))) :]
    swapped = list(text)
    swapped[at], swapped[other] = text[other], text[at]
    doubled = (text + text[::-1], text + text) if len(text) < 20 else ()
    return sampler.pick((text[::-1], "".join(swapped), text[:at] + text[at].swapcase() + text[at + 1 :], *doubled))


def edges(slot: Slot) -> list[Any]:
    """Give the values of a slot that are always worth a try."""
    kind, low, high = slot.kind, slot.quantity.low, slot.quantity.high
    if isinstance(kind, Number):
        reach = 12 if slot.quantity.counts else kind.reach
        bounds = [end for end in (low, low + 1, high, high - 1) if abs(end) <= reach or end == max(low, 0)]
        found = [value for value in (*bounds[:1], 0, 1, -1, 2, *bounds, *kind.notable[:12]) if low <= value <= high]
        return list(dict.fromkeys(float(v) if kind.floats == 1 else v for v in found if abs(v) <= max(reach, low)))
    if isinstance(kind, Choice):
        return list(kind.among[:4])
    if isinstance(kind, Text):
        singles = [group[0] * min(max(low, 1), 200) for group in dict.fromkeys(kind.groups or kind.alphabet[:2])]
        return [*([] if low else [""]), *singles[:6], singles[0] * 2, singles[0] * 3, *kind.notable[:6]]
    if isinstance(kind, Written):
        return [written(kind, edge) for edge in edges(slot.children[0])]
    if isinstance(kind, Either):
        return [real(child.kind, edge) for child in dict.fromkeys(slot.children) for edge in edges(child)[:3]]
    if isinstance(kind, Record):
        return [list(row) for row in zip(*map(edges, slot.children), strict=False)]
    items, least = edges(slot.children[0])[:4], min(low, 200)
    counts = sorted({least, max(least, 1), least + 2})
    return [*([item] * count for count in counts for item in items[: 4 if count else 1]), items, items[::-1]]


def _cuts(size: int) -> Iterator[list[int]]:
    """Give the places that are left when parts are cut out of a list, the largest cuts first."""
    places = list(range(size))
    yield from (places[:0], places[:1], places[-1:]) if size else ()
    if size > 3:
        yield from (places[: size // 2], places[size // 2 :])
        yield from (places[: size - (size >> shift)] for shift in range(2, size.bit_length() - 2))
        yield from (places[1:-1], places[2:], places[:-2])
    yield from (places[:at] + places[at + 1 :] for at in range(size - 1, -1, -1) if size > 1 and not 5 < at < size - 6)


def simpler(plan: Plan, values: Values) -> Iterator[Values]:
    """Give simpler copies, the boldest first, taking the values in turn."""

    def of(name: str) -> Iterator[Values]:
        slot, value = plan.roots[name], values[name]
        if isinstance(slot.kind, Items | Text) and isinstance(value, list | str):
            if len(value) > LONG:
                # Where only its length matters, a long list can then be written in a few characters.
                least = islice(_less(slot.children[0], value[0]), 1)
                yield from (values | {name: [item] * len(value)} for item in (*least, value[0]))
            for kept in _cuts(len(value)):
                yield changed(plan, values, name, [value[at] for at in kept], kept)
        yield from (values | {name: less} for less in _less(slot, value, cut=False))

    return (copy for turn in zip_longest(*map(of, plan.roots)) for copy in turn if copy is not None)


def _less(slot: Slot, value: Any, cut: bool = True) -> Iterator[Any]:
    kind = slot.kind
    if isinstance(kind, Number) and type(value) in (int, float) and abs(value) < 1e300:
        sign, floor = -1 if value < 0 else 1, math.ceil(min(max(slot.quantity.low, 0), slot.quantity.high))
        nearer = (abs(value) // 1000, abs(value) // 10, abs(value) // 2, abs(value) - abs(value) // 8)
        yield from map(type(value), (floor, floor + 1, sign, abs(value), *(sign * size for size in nearer)))
        yield from (type(value)(round(value)), round(value, 1), round(value - sign, 4), round(value - 2 * sign, 4))
    elif isinstance(kind, Choice):
        yield kind.among[0]
    elif isinstance(kind, Written) and has_type(kind, value):
        yield from (written(kind, less) for less in _less(slot.children[0], unwritten(kind, value)))
    elif isinstance(kind, Either):
        for child in [child for child in slot.children if has_type(child.kind, value)][-1:]:
            yield from (real(child.kind, less) for less in _less(child, plain(child.kind, value)))
    elif isinstance(kind, Text) and isinstance(value, str):
        yield from ("".join(value[at] for at in kept) for kept in _cuts(len(value) if cut else 0))
        for character in sorted(set(value), reverse=True)[:8]:
            first = min(next((group for group in kind.groups if character in group), kind.alphabet))
            yield from (value.replace(character, other) for other in (first, chr(ord(first) + 1)))
    elif isinstance(kind, Items | Record) and isinstance(value, list):
        is_list = isinstance(kind, Items)
        yield from ([value[at] for at in kept] for kept in _cuts(len(value) if cut and is_list else 0))
        if is_list and len(value) > 8:
            yield from ([item] * len(value) for item in (*islice(_less(slot.children[0], value[0]), 2), value[0]))
        for at, item in enumerate(value[:8]):
            for less in islice(_less(slot.children[at % len(slot.children)], item), 7 if len(value) > 2 else 14):
                if is_list and value.count(item) > 1:
                    # Equal items change together first, since their being equal may be the point.
                    yield [less if other == item else other for other in value]
                yield [*value[:at], less, *value[at + 1 :]]


ANY_LENGTH, ANY_NUMBER = object(), object()


class Wish(NamedTuple):
    """A value to be put into an input."""

    value: Any
    instead_of: Any
    """What it replaces: NEW for anything, a value or a length, ANY_LENGTH, or ANY_NUMBER, to which it is added."""
    longest: int
    """Up to where it may be a length."""


def planted(plan: Plan, values: Values, wish: Wish, sampler: Sampler) -> Values | None:
    """Put the wish among the values as a number, a length or a piece of text, if it fits anywhere."""
    for name in sampler.rng.sample(list(plan.roots), len(plan.roots)):
        if (value := _plant(plan.roots[name], values[name], wish, sampler)) is not NEW:
            return changed(plan, values, name, value)
    return None


def _plant(slot: Slot, value: Any, wish: Wish, sampler: Sampler) -> Any:
    kind, quantity, (new, old, longest) = slot.kind, slot.quantity, wish
    if old is ANY_NUMBER and type(value) is int:
        new, old, longest = value + new, value, 200
    is_number = type(new) is int or (type(new) is float and quantity.gap != 1)
    in_range = is_number and quantity.low <= new <= quantity.high
    is_length = in_range and new <= (longest if quantity.high < INF else min(longest, 20_002))
    if isinstance(kind, Number | Choice):
        is_possible = (is_length if quantity.counts else in_range) if isinstance(kind, Number) else new in kind.among
        return new if is_possible and (old is NEW or old == value) else NEW
    if isinstance(kind, Written) and has_type(kind, value):
        inner = _plant(slot.children[0], unwritten(kind, value), wish, sampler)
        return NEW if "NEW" in repr(inner) else written(kind, inner)
    if isinstance(kind, Either) and type(value) is str:
        return _plant(slot.children[-1], value, wish, sampler)
    if not isinstance(kind, Text | Items | Record) or not isinstance(value, list | str):
        return NEW
    if is_length and not isinstance(kind, Record):
        if old is ANY_LENGTH or old == len(value) or (old is NEW and sampler.random() < 0.3):
            return [*value[:new], *[NEW] * (new - len(value))]
    if type(new) is list and old == value:
        return new
    if isinstance(kind, Text):
        new, old = (
            (str(new), old if old is NEW else str(old)) if type(new) is int and old is not ANY_NUMBER else (new, old)
        )
        if type(new) is not str or new.strip(kind.alphabet) or type(value) is not str:
            return NEW
        if old is not NEW:
            return value.replace(old, new, sampler.pick((1, -1))) if type(old) is str and old in value else NEW
        at = sampler.pick((0, max(0, len(value) - len(new)), sampler.between(0, len(value))))
        return sampler.pick((new, value[:at] + new + value[at + len(new) :], value[:at] + new + value[at:]))
    places = sampler.rng.sample(range(len(value)), min(len(value), 12))
    for at in [sampler.pick((0, len(value) - 1, places[0])), *places] if value else ():
        if (item := _plant(slot.children[at % len(slot.children)], value[at], wish, sampler)) is not NEW:
            return [*value[:at], item, *value[at + 1 :]]
    return NEW
