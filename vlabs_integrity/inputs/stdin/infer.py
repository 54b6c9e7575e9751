"""From a task's provided inputs, prompt and reference to its domain."""

from collections.abc import Sequence

from vlabs_integrity.inputs.domain import Domain
from vlabs_integrity.inputs.stdin.answers import is_interactive
from vlabs_integrity.inputs.stdin.build import Recipe
from vlabs_integrity.inputs.stdin.domains import RecombinedDomain, UnknownDomain, WrittenDomain
from vlabs_integrity.inputs.stdin.doubts import promised_rules
from vlabs_integrity.inputs.stdin.graphs import graph_rules
from vlabs_integrity.inputs.stdin.habits import Spelling, habitual_rules, spellings
from vlabs_integrity.inputs.stdin.layout import read, split_lines
from vlabs_integrity.inputs.stdin.names import read_statement
from vlabs_integrity.inputs.stdin.prompt import read_prompt
from vlabs_integrity.inputs.stdin.reads import read_reference
from vlabs_integrity.inputs.stdin.rules import Evidence
from vlabs_integrity.inputs.stdin.stated import Binder, stated_rules
from vlabs_integrity.inputs.stdin.structure import Lines, contradictions, find_structure

MOST_INPUTS = 24
SHORT_INPUT = 600
LONGEST_INPUT = 20_000


def infer_stdin_domain(inputs: Sequence[str], prompt: str, reference: str) -> Domain[str]:
    """The valid inputs of a stdin task. Where they can't be told, the domain gives none and says why."""
    statement, code = read_statement(read_prompt(prompt)), read_reference(reference)
    if is_interactive(prompt):
        return UnknownDomain("The task is interactive: what it reads depends on what it prints.")
    provided = _studied(inputs)
    if not provided:
        return UnknownDomain(f"No provided input is between 1 and {LONGEST_INPUT:,} characters long.")
    examples = _studied(statement.prompt.examples)[:4]
    structure = find_structure(examples + [x for x in provided if x not in examples], len(examples), statement, code)
    if structure is None or not any(read(structure.layout, lines, structure.kinds) for lines in provided):
        # An example may have lost its line ends, or have gained an explanation.
        structure = find_structure(provided, 0, statement, code) if examples else None
    if structure is None:
        return UnknownDomain("The provided inputs have no layout of counts, rows and test cases in common.")
    if missing := contradictions(structure, statement):
        return UnknownDomain(f'No layout was found that fits both the provided inputs and the words "{missing[0]}".')
    shown = [reading for lines in examples if (reading := read(structure.layout, lines, structure.kinds))]
    others = (read(structure.layout, lines, structure.kinds) for lines in provided if lines not in examples)
    evidence = Evidence(structure, shown + [reading for reading in others if reading], len(shown))
    if not evidence.readings:
        return UnknownDomain("The provided inputs have words where the prompt has numbers.")

    binder = Binder(evidence, statement)
    rules, doubts, misread = stated_rules(evidence, statement, binder)
    rules = [rule for rule in rules if evidence.enforce(rule)]
    rules += graph_rules(evidence, statement.prompt, rules)
    promised, unmet = promised_rules(evidence, statement, binder, rules)
    spelled = spellings(evidence, statement, misread)
    rules += promised
    rules = list(dict.fromkeys([*rules, *habitual_rules(evidence, statement, rules, spelled)]))
    if not doubts and not unmet:
        return WrittenDomain(evidence, rules, spelled, Recipe(evidence, rules, spelled, code.constants))

    doubt = f'The prompt promises something that no rule captures: "{(doubts + unmet)[0][:200]}".'
    cases = [case for reading in evidence.readings for case in reading.cases] if structure.tests else []
    if not cases:
        return UnknownDomain(doubt)
    distinct = {str(case): case for case in sorted(cases, key=lambda case: len(str(case)))}
    stated = [rule for rule in rules if rule.stated]
    return RecombinedDomain(evidence, stated, dict.fromkeys(spelled, Spelling()), doubt, list(distinct.values())[:200])


def _studied(inputs: Sequence[str]) -> list[Lines]:
    """The first few short inputs, or else the shortest. Data sets list the author's own tests first."""
    texts = list(dict.fromkeys(text.rstrip() for text in inputs if len(text) <= LONGEST_INPUT and text.strip()))
    short = [text for text in texts if len(text) <= SHORT_INPUT][:MOST_INPUTS]
    return [split_lines(text) for text in short or sorted(texts, key=len)[:2]]
