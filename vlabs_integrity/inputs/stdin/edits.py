"""Changes to the values of an input. Writing the result out again repairs or refuses what breaks a rule."""

from collections.abc import Iterator
from random import Random

from vlabs_integrity.inputs.stdin.layout import Path, Repeat, Values, repeats
from vlabs_integrity.inputs.stdin.plans import Graph, Permutation
from vlabs_integrity.inputs.stdin.rules import Rule, uses
from vlabs_integrity.inputs.stdin.structure import Structure


def neighbour(values: Values, rng: Random) -> Values:
    changed, keys = dict(values), list(values)
    name, path = rng.choice(keys)
    if path and rng.random() < 0.25:
        # A shifted column or two exchanged rows often keep a rare answer, such as that the points form a square.
        if rng.random() < 0.5 and not isinstance(values[name, path], str):
            shift = rng.choice((-2, -1, 1, 2))
            return {key: value + shift if key[0] == name else value for key, value in values.items()}
        row = rng.choice([place for other, place in keys if other == name])
        swapped = {path: row, row: path}
        return {
            (other, place): values.get((other, swapped.get(place, place)), v) for (other, place), v in values.items()
        }
    for key in rng.choices(keys, k=rng.choice((1, 1, 2, 3))):
        value, way = values[key], rng.random()
        other = rng.choice([other for other in keys if other[0] == key[0]])
        if way < 0.25 and other != key:
            changed[key], changed[other] = values[other], value if way < 0.15 else values[other]
        elif way > 0.75:
            changed.pop(key, None)
        elif isinstance(value, str):
            at = rng.randrange(len(value))
            changed[key] = value[:at] + rng.choice(values[other]) * rng.randint(0, 2) + value[at + 1 :]
        else:
            changed[key] = value + rng.choice((-1, 1))
    return changed


def reductions(structure: Structure, rules: list[Rule], values: Values) -> Iterator[Values]:
    """Fewer test cases and rows first, then shorter words and smaller numbers."""
    for repeat in repeats(structure.layout):
        depth = len(next((p.blocks for p in structure.places.values() if p.block is repeat), ()) or (repeat,)) - 1
        rounds = sorted({path[: depth + 1] for name, path in values if name in repeat.ids})
        if repeat is structure.tests and len(rounds) > 1:
            for (kept,) in rounds:
                alone = {(name, (0, *path[1:])): v for (name, path), v in values.items() if path[:1] == (kept,)}
                yield alone | {(repeat.count, ()): 1}
        for path in rounds[:40] if len(uses(repeat.count)) == 1 else ():
            yield _without(structure, rules, values, repeat, path)
    for smaller in (lambda value: 0, lambda value: value // 2, lambda value: value - (1 if value > 0 else -1)):
        for key, value in values.items():
            if not isinstance(value, str) and value:
                yield values | {key: smaller(value)}
    for key, value in values.items():
        if isinstance(value, str):
            half = len(value) // 2
            cuts = [value[:half], value[half:], *(value[:at] + value[at + 1 :] for at in range(min(len(value), 20)))]
            for word in cuts:
                lengths = [rule.right for rule in rules if rule.left == f"len({key[0]})" and rule.operator == "=="]
                yield values | {key: word} | {k: len(word) for k in _enclosing(values, lengths, key[1])}


def _enclosing(values: Values, names: list[str], path: Path) -> list[tuple[str, Path]]:
    return [(name, path[:end]) for name in names for end in range(len(path) + 1) if (name, path[:end]) in values]


def _without(structure: Structure, rules: list[Rule], values: Values, repeat: Repeat, gone: Path) -> Values:
    """Drops a round, from this repeat and from those with the same count."""
    depth = len(gone) - 1
    names = {name for other in repeats(structure.layout) if other.count == repeat.count for name in other.ids}
    kept: Values = {}
    for (name, path), value in values.items():
        if name not in names or len(path) <= depth or path[:depth] != gone[:-1] or path < gone:
            kept[name, path] = value
        elif path[depth] > gone[-1]:
            kept[name, (*path[:depth], path[depth] - 1, *path[depth + 1 :])] = value
    for key in _enclosing(values, uses(repeat.count), gone[:-1]):
        kept[key] = values[key] - 1 if isinstance(values[key], int) else values[key][:-1]
    for plan in (rule.plan for rule in rules):
        if isinstance(plan, Permutation) and (plan.name, gone) in values:
            _renumber(kept, (plan.name,), gone[:-1], values[plan.name, gone], 0)
        elif isinstance(plan, Graph) and (plan.start, gone) in values and uses(plan.last) == uses(repeat.count):
            stays, goes = sorted((values[plan.start, gone], values[plan.end, gone]))
            _renumber(kept, (plan.start, plan.end), gone[:-1], goes, stays)
    return kept


def _renumber(values: Values, names: tuple[str, ...], within: Path, gone: int, heir: int) -> None:
    for (name, path), value in values.items():
        if name in names and path[:-1] == within:
            values[name, path] = heir if value == gone else value - (value > gone)
