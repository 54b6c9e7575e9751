"""A part of a sentence of the prompt, and the fields that it speaks of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vlabs_integrity.inputs.stdin.layout import Kind
from vlabs_integrity.inputs.stdin.plans import Graph, Plan
from vlabs_integrity.inputs.stdin.relations import NAME, VARIABLE, leading_term, variable_key
from vlabs_integrity.inputs.stdin.rules import Evidence, Rule
from vlabs_integrity.inputs.stdin.stated import Binder

_NUMBERS = {"zero": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
AT_MOST = (
    r"(?:(?:not|n't|never) (?:be )?(?:exceeds?|exceeding|(?:greater|more|larger|bigger|longer) than)|at most|up to|"
    r"no (?:more|greater|larger|longer) than|less than or equal to|≤)"
)


@dataclass(frozen=True)
class Clause:
    text: str
    sentence: int | None
    evidence: Evidence
    binder: Binder
    rules: list[Rule]
    flattened: bool

    def named(self) -> list[str]:
        """The fields that it speaks of, which those in a limit or in "n distinct integers" are not."""
        text = re.sub(rf"{AT_MOST}.*|\bbetween \d.*|\S+ (?=(?:\w+ )?(?:distinct|different) (?:int|num))", "", self.text)
        keys = [variable_key(name) for name in re.findall(rf"(?<![\w']){NAME}(?![\w'])(?<!\ba(?= [a-z]{{3}}))", text)]
        return list(dict.fromkeys(name for key in keys for name in self.binder.fields(key, self.sentence)))

    def subjects(self, kind: Kind | None = None, columns: bool = False) -> list[str]:
        """The fields that it names, or else all that it could mean."""
        fitting = [
            name
            for name, its in self.evidence.structure.kinds.items()
            if kind in (None, its)
            and not self.evidence.structure.places[name].hidden
            and (self.evidence.repeat(name) or not columns)
        ]
        return [name for name in self.named() if name in fitting] or fitting

    def term_after(self, pattern: str) -> str | None:
        match = re.search(rf"{pattern} ?", self.text)
        rest = self.text[match.end() :] if match else ""
        if (word := rest.partition(" ")[0]) in _NUMBERS:
            return str(_NUMBERS[word])
        term = leading_term(rest, self.flattened)
        found = {key: self.binder.fields(key, self.sentence) for key in VARIABLE.findall(term or "")}
        if term is None or "size" in term or not all(found.values()):
            return None
        return VARIABLE.sub(lambda match: found[match[1]][0], term)

    def of_column(self, name: str, formula: str, words: str, plan: Plan | None = None) -> Rule:
        repeat = self.evidence.repeat(name)
        return Rule(repeat and self.evidence.around(repeat), formula, words=words, plan=plan)

    def graphs(self) -> list[Graph]:
        return [rule.plan for rule in self.rules if isinstance(rule.plan, Graph)]

    def already(self, *formulas: str) -> Iterator[Rule]:
        return (rule for rule in self.rules if any(formula in rule.formula for formula in formulas))
