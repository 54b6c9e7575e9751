"""Rules that valid inputs obey, and the provided inputs as evidence for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from vlabs_integrity.inputs.stdin.layout import FORMULA_ERRORS, Block, Kind, Reading, Repeat, evaluate
from vlabs_integrity.inputs.stdin.plans import Plan
from vlabs_integrity.inputs.stdin.structure import Structure

STATED = 0.15
"""The share of inputs below which a rule that the prompt seems to state was probably misread."""
_USES = re.compile(r"\b(?:all_|last_)?(v\d+)\b")


@dataclass(frozen=True)
class Rule:
    """`left operator right`, or a whole formula in `left`, which holds in each round of `block`."""

    block: Block | None
    left: str
    operator: str = ""
    right: str = ""
    guard: str = ""
    """A condition under which alone the rule applies."""
    words: str = field(default="", compare=False)
    """The rule in plain words, where the formula isn't plain."""
    stated: bool = field(default=True, compare=False)
    implied: bool = field(default=False, compare=False)
    """Whether it follows from other rules, and is only there to help with writing inputs."""
    plan: Plan | None = field(default=None, compare=False)
    """How to meet a rule that chance would rarely meet."""

    @property
    def formula(self) -> str:
        claim = f"{self.left} {self.operator} {self.right}".strip()
        return f"not ({self.guard}) or {claim}" if self.guard else claim


def uses(formula: str) -> list[str]:
    """The ids of the fields in a formula."""
    return _USES.findall(formula)


@dataclass
class Evidence:
    """The inputs that have the layout. The first `examples` are the prompt's own, and so are surely valid."""

    structure: Structure
    readings: list[Reading]
    examples: int

    def breaches(self, rule: Rule) -> Iterator[bool]:
        for reading in self.readings:
            try:
                yield not all(evaluate(rule.formula, scope) for scope in reading.scopes.get(id(rule.block), ()))
            except FORMULA_ERRORS:
                yield True

    def supports(self, rule: Rule, share: float) -> bool:
        """Whether the rule holds in every example and in `share` of all. Generated tests break true rules.

        The share `STATED` asks nothing of the tests if there are examples.
        """
        spare = len(self.readings) * (1 if self.examples and share == STATED else 1 - share)
        for index, breached in enumerate(self.breaches(rule)):
            spare -= breached
            if spare < -1e-9 or (breached and index < self.examples):
                return False
        return True

    def enforce(self, rule: Rule) -> bool:
        """Sets aside the inputs that break the rule, unless none would be left."""
        kept = [index for index, breached in enumerate(self.breaches(rule)) if not breached]
        if kept:
            self.examples = sum(index < self.examples for index in kept)
            self.readings = [self.readings[index] for index in kept]
        return bool(kept)

    def seen(self, name: str) -> list[Any]:
        return [value for reading in self.readings for value in reading.columns.get(name, ())]

    def shown(self, name: str) -> list[Any]:
        """The values in the prompt's examples, or with none, in all the inputs."""
        return [value for reading in self.readings[: self.examples or None] for value in reading.columns.get(name, ())]

    def fields(self, kind: Kind) -> list[str]:
        return [name for name, its in self.structure.kinds.items() if its is kind]

    def block(self, name: str) -> Block | None:
        return self.structure.places[name].block

    def repeat(self, name: str) -> Repeat | None:
        """The repeat of which this field is a column, other than that of the test cases."""
        block = self.block(name)
        return block if isinstance(block, Repeat) and block is not self.structure.tests else None

    def around(self, repeat: Repeat) -> Block | None:
        """The block that holds a repeat, and so the rules about its columns."""
        blocks = self.structure.places[repeat.ids[-1]].blocks
        index = next(index for index, block in enumerate(blocks) if block is repeat)
        return blocks[index - 1] if index else None

    def visible(self, name: str) -> list[str]:
        """The earlier fields that have one value when this one is read."""
        places = self.structure.places
        blocks = places[name].blocks
        earlier = list(places)[: list(places).index(name)]
        return [other for other in earlier if places[other].blocks == blocks[: len(places[other].blocks)]]
