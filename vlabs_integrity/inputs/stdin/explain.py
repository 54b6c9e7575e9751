"""A domain in plain words, and as assert statements over `stdin`."""

import inspect
import re
from collections.abc import Iterator

from vlabs_integrity.inputs.stdin.habits import Spelling
from vlabs_integrity.inputs.stdin.layout import Block, Field, Kind, Layout, LineEnd, Repeat
from vlabs_integrity.inputs.stdin.properties import PROPERTIES
from vlabs_integrity.inputs.stdin.rules import Rule
from vlabs_integrity.inputs.stdin.structure import Structure

_READERS = {Kind.INTEGER: "int(tokens.pop(0))", Kind.REAL: "float(tokens.pop(0))", Kind.WORD: "tokens.pop(0)"}


def description(structure: Structure, rules: list[Rule], spelled: dict[str, Spelling]) -> list[str]:
    facts = [f"The input is {structure.spell(_shape(structure.layout))}."]
    for rule in _telling(rules):
        fact = structure.spell(rule.words or rule.formula)
        facts.append(f"{fact}." if rule.stated else f"{fact}, as in the provided inputs.")
    for name, spelling in spelled.items():
        if spelling.alphabet:
            facts.append(f"{structure.labels[name]} is made of the characters {spelling.alphabet}.")
        elif spelling.choices:
            shown = ", ".join(str(choice)[:20] for choice in spelling.choices[:8])
            facts.append(f"{structure.labels[name]} is one of the provided values, such as {shown}.")
    return list(dict.fromkeys(facts))


def _telling(rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if not rule.implied]


def _shape(nodes: Layout) -> str:
    parts, line = [], []
    for node in nodes:
        if isinstance(node, Field):
            line.append(node.id)
        elif isinstance(node, LineEnd):
            parts.append(f"a line with {', '.join(line)}" if line else "an empty line")
            line = []
        elif not isinstance(node, Repeat):
            line.append(f"after {node.value!r} ({', '.join(item.id for item in node.body if isinstance(item, Field))})")
        elif node.inline:
            line.append(f"{node.count} values {node.ids[0]}")
        else:
            closing = f", then the line {' '.join(node.closing)!r}" if node.closing else ""
            parts.append(f"{node.count} times ({_shape(node.body)}){closing}")
    return ", then ".join(parts)


def contract(structure: Structure, rules: list[Rule], spelled: dict[str, Spelling]) -> str:
    body = "\n".join(_Contract(structure, _telling(rules), spelled).block(structure.layout, None, 0))
    helpers = [inspect.getsource(function) for function in PROPERTIES if re.search(rf"\b{function.__name__}\(", body)]
    start = 'lines = [line.split() for line in stdin.rstrip().split("\\n")]\ntokens = lines.pop(0)'
    return "\n".join([*helpers, start, body, "assert not tokens and not lines\n"])


class _Contract:
    def __init__(self, structure: Structure, rules: list[Rule], spelled: dict[str, Spelling]) -> None:
        self.structure, self.rules, self.spelled = structure, rules, spelled

    def block(self, nodes: Layout, block: Block | None, depth: int) -> Iterator[str]:
        labels = self.structure.labels
        for node in nodes:
            if isinstance(node, Field):
                label, spelling = labels[node.id], self.spelled[node.id]
                yield f"{label} = {_READERS[self.structure.kinds[node.id]]}"
                if spelling.alphabet:
                    yield f"assert set({label}) <= set({spelling.alphabet!r})"
                elif spelling.choices:
                    yield f"assert {label} in {list(spelling.choices)!r}"
                if block:
                    yield f"all_{label}.append({label})"
            elif isinstance(node, LineEnd):
                yield from ("assert not tokens", "tokens = lines.pop(0) if lines else []")
            elif isinstance(node, Repeat):
                yield from self.repeat(node, depth + 1)
            else:
                yield f"if str({labels[node.tag]}) == {node.value!r}:"
                yield from (f"    {line}" for line in list(self.block(node.body, node, depth)) or ["pass"])
        yield from (f"assert {self.structure.spell(rule.formula)}" for rule in self.rules if rule.block is block)

    def repeat(self, repeat: Repeat, depth: int) -> Iterator[str]:
        labels, count = [self.structure.labels[name] for name in repeat.ids], self.structure.spell(repeat.count)
        # An inner repeat starts its lists afresh, so the values of all its rounds are kept aside meanwhile.
        inner = [self.structure.labels[name] for name in repeat.ids if self.structure.places[name].depth > depth]
        yield from (f"all_{label} = []" for label in labels)
        yield from (f"kept{depth}_{label} = []" for label in inner)
        if repeat.closing is None:
            yield f"for i{depth} in range(1, {count} + 1):"
        else:
            yield f"i{depth} = 0"
            yield f"while tokens != {list(repeat.closing)!r}:"
            yield f"    i{depth} += 1"
        yield from (f"    {line}" for line in self.block(repeat.body, repeat, depth))
        compared = [name for name in repeat.columns if any(f"last_{name}" in rule.formula for rule in self.rules)]
        yield from (self.structure.spell(f"    last_{name} = {name}") for name in compared)
        yield from (f"    kept{depth}_{label} += all_{label}" for label in inner)
        yield from (f"all_{label} = kept{depth}_{label}" for label in inner)
        if repeat.closing is not None:
            yield f"{count} = i{depth}"
            yield from ["tokens = []"] if repeat.closing else []
            yield from [f"all_{count}.append({count})"] if depth > 1 else []
