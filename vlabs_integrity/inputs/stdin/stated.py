"""Turns the prompt's comparisons into rules over fields."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from vlabs_integrity.inputs.stdin.layout import Kind, Repeat
from vlabs_integrity.inputs.stdin.names import Statement
from vlabs_integrity.inputs.stdin.relations import VARIABLE, Comparison
from vlabs_integrity.inputs.stdin.rules import STATED, Evidence, Rule, uses

_INDEXES = ("i", "j")
_CONDITION = re.compile(r"\b(?:if|when|means|either|or|denotes)\b", re.IGNORECASE)
_UNREAD = re.compile(r"≤(?! *(?:[),;.]|$))")
"""A limit that the parser couldn't read. One that was a picture is just missing, and the provided inputs stand in."""
_ALTERNATIVE = re.compile(r"\b(?:or else|otherwise|or -1|or 0)\b")


class Binder:
    """Knows which field a variable of the prompt means."""

    def __init__(self, evidence: Evidence, statement: Statement) -> None:
        self.evidence = evidence
        self.names = evidence.structure.names
        self.lengths: dict[str, str] = {}
        """Variables such as the n of "a string s of length n", with their word."""
        words = evidence.fields(Kind.WORD)
        for mention in statement.mentions:
            owners = [name for name in words if name in self.names and self.names[name].sentence == mention.sentence]
            if mention.length and (owners or len(words) == 1):
                self.lengths[mention.key] = (owners or words)[-1]

    def fields(self, key: str, sentence: int | None) -> list[str]:
        """In the Input section (with a `sentence`), a name that was used twice means the latest."""
        base = key.partition("_")[0]
        tests: tuple[Callable[[str], bool], ...] = (
            lambda other: other == key,
            lambda other: other in (base, f"{base}_i"),
            lambda other: key.endswith("_i") and other.partition("_")[0] == base,
            lambda other: other.lower() in (key.lower(), f"{base.lower()}_i"),
        )
        if key in self.lengths:
            return [self.lengths[key]]
        for number, test in enumerate(tests):
            if found := [name for name, mention in self.names.items() if test(mention.key)]:
                before = [name for name in found if sentence is not None and self.names[name].sentence <= sentence]
                return before[-1:] if before and number < 2 else found
        return []

    def rules(self, comparison: Comparison, sentence: int | None, guard: str = "") -> list[Rule] | None:
        """The rules that a comparison makes, or None if it speaks of fields in a way that can't be followed."""
        options = {key: found for key in comparison.variables if (found := self.fields(key, sentence))}
        if not options or not set(comparison.variables) <= {*options, *_INDEXES}:
            return []
        choices = range(max(map(len, options.values())))
        chosen = [{key: found[choice % len(found)] for key, found in options.items()} for choice in choices]
        bound = [self._bind(comparison, fields, guard) for fields in chosen]
        return None if None in bound else [rule for rules in bound for rule in rules or ()]

    def _bind(self, comparison: Comparison, chosen: dict[str, str], guard: str) -> list[Rule] | None:
        structure = self.evidence.structure
        order = list(structure.places)
        last = max(chosen.values(), key=lambda name: (len(structure.places[name].blocks), order.index(name)))
        place = structure.places[last]
        if set(comparison.variables) & set(_INDEXES) - set(chosen) and not self.evidence.repeat(last):
            return []
        if earlier := _earlier_round(comparison.variables):
            return self._across_rounds(comparison, chosen, earlier)
        if len(set(chosen.values())) < len(chosen):
            return None if any(re.search(r"_[^i]$", key) for key in chosen) else []
        if not set(uses(guard)) <= {last, *self.evidence.visible(last)}:
            guard = ""
        if len(chosen) == 1 and (repeat := self.evidence.repeat(last)):
            # Of a list, a_1 or a_n is one element.
            key = next(iter(chosen))
            if key != self.names[last].key and (subscript := key.partition("_")[2]) not in (
                "",
                "i",
                "next",
                "previous",
            ):
                position = "1" if subscript == "0" else subscript if subscript.isdigit() else repeat.count
                guard = f"i{place.depth} == {position}"
        terms = {}
        for key, name in chosen.items():
            other = structure.places[name].block
            is_power = re.fullmatch(rf"{re.escape(self.names[name].key)}_([23])", key) if name in self.names else None
            if is_power and name in self.evidence.visible(last) and not self.evidence.repeat(name):
                terms[key] = f"{name} ** {is_power[1]}"
            elif name == last or name in self.evidence.visible(last):
                terms[key] = name
            elif isinstance(other, Repeat) and isinstance(place.block, Repeat) and other.count == place.block.count:
                terms[key] = f"all_{name}[i{place.depth} - 1]"
            elif structure.places[name].blocks == place.blocks[:-1]:
                return self._turned(comparison, chosen, name)
            else:
                return None
        words = [term for key, term in terms.items() if structure.kinds[chosen[key]] is Kind.WORD]
        # The rows of a list that starts at 2, such as parents, are numbered from 2.
        for index in (f"i{place.depth}", f"(i{place.depth} + 1)"):
            sides = [self._spelled(side, terms, chosen, index) for side in (comparison.left, comparison.right)]
            if any(
                "*" in side and re.search(rf"(?<!len\(){re.escape(word)}(?!\d)", side)
                for side in sides
                for word in words
            ):
                return None
            rule = replace(self._rule(last, sides[0], comparison.operator, sides[1]), guard=guard)
            # Where superscripts were lost, 230 may stand for 2^30.
            raised = re.sub(r"^2([1-6]\d)\b", lambda match: str(2 ** int(match[1])), rule.right)
            for reading in dict.fromkeys((rule, replace(rule, right=raised))):
                if self.evidence.supports(reading, STATED):
                    return [reading]
        return None

    def _across_rounds(self, comparison: Comparison, chosen: dict[str, str], earlier: set[str]) -> list[Rule] | None:
        """A comparison of each row with the one before it."""
        name = next((chosen[key] for key in chosen if key in earlier), "")
        repeat = self.evidence.repeat(name) if name else None
        if not repeat or any(self.evidence.structure.kinds[other] is Kind.WORD for other in chosen.values()):
            return None
        terms = {key: f"last_{other}" if key in earlier else other for key, other in chosen.items()}
        depth = self.evidence.structure.places[name].depth
        left, right = (self._spelled(side, terms, chosen, f"i{depth}") for side in (comparison.left, comparison.right))
        rule = replace(self._rule(name, left, comparison.operator, right), guard=f"i{depth} > 1")
        return [rule] if self.evidence.supports(rule, STATED) else None

    def _turned(self, comparison: Comparison, chosen: dict[str, str], later: str) -> list[Rule] | None:
        """A bound on a column by a field that comes after it."""
        if len(chosen) != 2 or comparison.operator[0] != "<" or not VARIABLE.fullmatch(comparison.left):
            return None
        key = comparison.variables[0]
        terms = chosen | {key: f"max(all_{chosen[key]})"}
        left, right = (self._spelled(side, terms, chosen, "") for side in (comparison.left, comparison.right))
        rule = self._rule(later, left, comparison.operator, right)
        return [rule] if self.evidence.supports(rule, STATED) else None

    def _spelled(self, term: str, terms: dict[str, str], chosen: dict[str, str], index: str) -> str:
        kinds = self.evidence.structure.kinds
        for key, name in chosen.items():
            if key in self.lengths:
                term = term.replace(f"[{key}]", f"len([{key}])")
            elif kinds[name] is Kind.WORD:
                term = term.replace(f"size([{key}])", f"len([{key}])")
        return VARIABLE.sub(lambda match: terms.get(match[1], index), term.replace("size(", "abs("))

    def _rule(self, name: str, left: str, operator: str, right: str) -> Rule:
        kinds = self.evidence.structure.kinds
        if any(kinds[other] is Kind.REAL for other in uses(f"{left} {right}")):
            left = f"round({left}, 9)" if operator == "==" else left
        elif operator == "<=" and "-(" not in right:
            right = right.replace(" / ", " // ")
        return Rule(self.evidence.block(name), left, operator, right)


def _earlier_round(keys: list[str]) -> set[str]:
    """Of `r_i` and `l_{i+1}`, or of `r_{i-1}` and `l_i`, those in the earlier row."""
    rounds = [{key for key in keys if key.endswith(suffix)} for suffix in ("_previous", "_i", "_next")]
    present = [found for found in rounds if found]
    return present[0] if len(present) > 1 else set()


def stated_rules(evidence: Evidence, statement: Statement, binder: Binder) -> tuple[list[Rule], list[str], set[str]]:
    """The rules; the sentences with a comparison that can't be followed; and the fields whose range was misread."""
    rules: list[Rule] = []
    doubts: list[str] = []
    misread: set[str] = set()
    for number, sentence in enumerate(statement.sentences):
        where = number if sentence.in_input else None
        guard = ""
        for comparison in sentence.relations.comparisons:
            subjects = binder.fields(comparison.variables[0], where)
            if comparison.operator == "==" and "[" not in comparison.right and _CONDITION.search(sentence.text):
                is_choice = subjects and VARIABLE.fullmatch(comparison.left) and re.search(r"\b[Ii]f\b", sentence.text)
                guard = f"{subjects[0]} == {comparison.right}" if is_choice else ""
                continue
            found = binder.rules(comparison, where, guard)
            rules += [replace(part, implied=comparison.implied) for rule in found or () for part in _without_abs(rule)]
            if found is None and len(comparison.variables) == 1 and comparison.operator[0] == "<":
                misread.update(subjects)
            elif found is None and not comparison.implied and not _ALTERNATIVE.search(sentence.text):
                doubts.append(sentence.text)
        if _UNREAD.search(sentence.relations.prose) and not re.search(r"sum|…", sentence.text):
            doubts.append(sentence.text)
    return list(dict.fromkeys(sorted(rules, key=lambda rule: rule.implied))), doubts, misread


def _without_abs(rule: Rule) -> Iterator[Rule]:
    if rule.operator[0] == "<" and (match := re.fullmatch(r"abs\((v\d+)\)", rule.left)):
        yield replace(rule, left=match[1])
        yield replace(rule, left=f"-{rule.right}" if rule.right.isdigit() else f"-({rule.right})", right=match[1])
    else:
        yield rule
