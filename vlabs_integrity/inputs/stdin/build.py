"""Writes an input field by field, so that every rule holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from vlabs_integrity.inputs.stdin.draws import Mood, Source
from vlabs_integrity.inputs.stdin.habits import Spelling
from vlabs_integrity.inputs.stdin.layout import (
    FORMULA_ERRORS,
    Field,
    Gathering,
    Kind,
    Layout,
    LineEnd,
    Path,
    Repeat,
    Scope,
    Values,
    evaluate,
    repeats,
)
from vlabs_integrity.inputs.stdin.plans import Arranged, Graph, Plan, Planted
from vlabs_integrity.inputs.stdin.rules import Evidence, Rule, uses

MOST_TOKENS = 3000
_FIELD_TRIES = 8
_REPEAT_TRIES = 4


class _StuckError(ValueError):
    """The values so far leave no way to go on."""


class Recipe:
    """The rules of a task, each filed under the point in the layout at which it can first be checked."""

    def __init__(
        self, evidence: Evidence, rules: list[Rule], spelled: dict[str, Spelling], constants: Sequence[int]
    ) -> None:
        structure = evidence.structure
        self.layout, self.tests = structure.layout, structure.tests
        self.after: dict[int, list[str]] = {}
        self.plans: dict[int, list[Plan]] = {}
        sizes = {name for repeat in repeats(self.layout) for name in uses(repeat.count)}
        for rule in rules:
            if isinstance(rule.plan, Graph):
                sizes.update(uses(rule.plan.last))
            elif rule.left.startswith("len(") and rule.operator == "==":
                sizes.update(uses(rule.right))
        self.sources = {
            name: Source(name, kind, spelled[name], name in sizes, evidence.seen(name), constants)
            for name, kind in structure.kinds.items()
        }
        order = list(structure.places)
        for rule in rules:
            if not (used := uses(rule.formula)):
                continue
            last = max(uses(re.sub(r"last_v\d+", "", rule.formula)) or used, key=order.index)
            blocks = structure.places[last].blocks
            depth = next((index + 1 for index, block in enumerate(blocks) if block is rule.block), 0)
            if depth < len(blocks) and (depth or rule.block is None):
                self.after.setdefault(id(blocks[depth]), []).append(rule.formula)
                self.plans.setdefault(id(blocks[depth]), []).extend([rule.plan] if rule.plan else [])
            elif depth or rule.block is None:
                self.sources[last].obey(rule)
            else:
                self.sources[next(n for n in order if structure.places[n].block is rule.block)].obey(rule)
        for plans in self.plans.values():
            if planted := [plan for plan in plans if isinstance(plan, Planted)]:
                letters = "".join(plan.letters for plan in planted if plan.name == planted[0].name)
                plans[:] = [Planted(planted[0].name, letters), *(plan for plan in plans if plan not in planted)]
            plans.sort(key=lambda plan: isinstance(plan, Arranged) * (1 + (not getattr(plan, "order", 0))))

    def write(self, rng: Random, mood: Mood, given: Values | None = None) -> str | None:
        """An input that keeps the `given` values as far as the rules allow, or None if this try got stuck."""
        writer = _Writer(self, rng, mood, dict(given or {}))
        try:
            writer.write(self.layout, ())
        except FORMULA_ERRORS:
            return None
        text = " ".join(writer.tokens).replace(" \n", "\n").replace("\n ", "\n")
        return text if text.strip() else None


@dataclass
class _Writer:
    recipe: Recipe
    rng: Random
    mood: Mood
    given: Values
    scope: Scope = field(default_factory=dict)
    tokens: list[str] = field(default_factory=list)
    work: int = 0

    def write(self, nodes: Layout, path: Path) -> None:
        for node in nodes:
            if isinstance(node, Field):
                source = self.recipe.sources[node.id]
                self.tokens.append(source.spell(self._choose(source, path)))
            elif isinstance(node, LineEnd):
                self.tokens.append("\n")
            elif isinstance(node, Repeat):
                self._repeat(node, path)
            elif str(self.scope[node.tag]) == node.value:
                self.write(node.body, path)

    def _choose(self, source: Source, path: Path) -> Any:
        self.work += 1
        scope, mood = self.scope, self.mood
        low, high = source.limits(scope)
        if low > high or self.work > MOST_TOKENS:
            raise _StuckError
        value = self.given.pop((source.name, path), None) if self.given else None
        if value is not None:
            value = source.fitted(value, low, high, self.rng)
        elif self.recipe.tests and source.name == self.recipe.tests.count:
            value = max(low, min(high, mood.cases))
        for attempt in range(_FIELD_TRIES):
            if value is None:
                value = source.draw(low, high, scope, mood, self.rng)
            scope[source.name] = value
            if not source.checks or evaluate(source.checks, scope):
                return value
            value, mood = None, self.mood.loosened(attempt)
        raise _StuckError

    def _repeat(self, repeat: Repeat, path: Path) -> None:
        if repeat.closing is not None:
            self._choose(self.recipe.sources[repeat.count], path)
        count, start, mood = evaluate(repeat.count, self.scope), len(self.tokens), self.mood
        if not 0 <= count <= MOST_TOKENS:
            raise _StuckError
        for attempt in range(_REPEAT_TRIES):
            try:
                self._rounds(repeat, path, count)
                if all(evaluate(formula, self.scope) for formula in self.recipe.after.get(id(repeat), ())):
                    self.tokens += [*repeat.closing, "\n"] if repeat.closing else []
                    self.mood = mood
                    return
            except _StuckError:
                if self.work > MOST_TOKENS:
                    raise
            del self.tokens[start:]
            self.mood = mood.loosened(attempt)
        self.mood = mood
        raise _StuckError

    def _rounds(self, repeat: Repeat, path: Path, count: int) -> None:
        # Where two plans fill one column, or a value was given, the first stands.
        for plan in self.recipe.plans.get(id(repeat), ()):
            for name, values in plan(self.scope, count, self._draw, self.rng).items():
                for index, value in enumerate(values):
                    for inner, cell in enumerate(value) if isinstance(value, list) else ():
                        self.given.setdefault((name, (*path, index, inner)), cell)
                    self.given.setdefault((name, (*path, index)), value)
        gathered, counter = Gathering(repeat), f"i{len(path) + 1}"
        try:
            for index in range(count):
                self.scope[counter] = index + 1
                start = len(self.tokens)
                self.write(repeat.body, (*path, index))
                if repeat.closing and tuple(self.tokens[start : self.tokens.index("\n", start)]) == repeat.closing:
                    raise _StuckError
                gathered.add(self.scope)
        except _StuckError:
            self.given = {key: value for key, value in self.given.items() if not _within(key, repeat, path)}
            raise
        self.scope.update(gathered.lists)

    def _draw(self, name: str) -> Any:
        source = self.recipe.sources[name]
        try:
            low, high = source.limits(self.scope)
        except (NameError, LookupError):
            low, high = source.low, source.high
        if low > high:
            raise _StuckError
        mood = self.mood if source.kind is Kind.WORD else self.mood.loosened(self.rng.randrange(2))
        return source.draw(low, high, self.scope, mood, self.rng)


def _within(key: tuple[str, Path], repeat: Repeat, path: Path) -> bool:
    return key[0] in repeat.ids and key[1][: len(path)] == path
