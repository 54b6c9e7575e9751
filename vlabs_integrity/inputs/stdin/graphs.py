"""Finds the rows that are the edges of a graph, and what holds of that graph."""

import re
from collections.abc import Iterator
from itertools import pairwise

from vlabs_integrity.inputs.stdin.layout import Kind, Repeat, repeats
from vlabs_integrity.inputs.stdin.plans import Graph, Parents
from vlabs_integrity.inputs.stdin.prompt import Prompt, sentences
from vlabs_integrity.inputs.stdin.rules import STATED, Evidence, Rule, uses

CONNECTED = (
    r"\bconnected(?! (?:by|with|to|comp))|\breach|\b(?:path|way|route) (?:between|from)|"
    r"\b(?:get|go|travel|move|walk|drive)\b.{0,30}\b(?:from|to|between)\b"
)
SIMPLE = (
    r"(?:multiple|parallel|duplicated?|repeated|multi-?) ?\w*(?:edge|road)|\bsimple\b|(?:more than|most) one\b|"
    r"\b(?:twice|once|distinct|different|unique|no two|no other|same pair|no pair)\b"
)
TREE = r"\btrees?\b|\bforest\b"
ACYCLIC = r"acyclic|\b(?:no|not|n't|without)\b.{0,30}\bcycl|\bDAG\b"
_GRAPH = re.compile(
    r"\b(?:graph|tree|edge|vert(?:ex|ices)|node|road|connect|friend|pair|cit(?:y|ies)|bridge|link|tunnel|flight)"
)
_ALLOWED = re.compile(
    r"\b(?:may|can|might|could) (?:be|contain|have)(?! (?:at most|no|only|reach|assum))|possible that|not necessarily"
)
_UNIVERSAL = re.compile(
    r"guarantee|\btrees?\b|forest|acyclic|connected (?:\w+ ){0,3}graph|is connected|"
    r"\bsimple\b.{0,30}graph|\b(?:any|every|each|all) (?:other|two|pairs?)\b|\bfrom (?:any|every|each)\b|"
    r"\bno (?:two|self|loop|multiple|cycle)|\breach (?:any|every|all)\b"
)
_PARALLEL = r"(?:multiple|several|parallel|more than one) (?:edge|road)"
_WAIVERS = {
    "is_connected": r"not (?:necessarily |guaranteed .{0,30})connected|disconnected",
    "first_reaches_all": r"not (?:necessarily |guaranteed .{0,30})connected|disconnected",
    "is_forest": rf"loops|cycles|{_PARALLEL}",
    "no_parallel_edges": _PARALLEL,
    "all_distinct": _PARALLEL,
    "!=": r"(?<!no )(?<!no self-)loops",
}
"""For each property, how a prompt says that it need not hold."""
_UNCUED = 0.9


def graph_rules(evidence: Evidence, prompt: Prompt, stated: list[Rule]) -> list[Rule]:
    """A property that the provided inputs all have is kept even if the prompt is silent: the story may imply it."""
    text = "\n".join((prompt.story, prompt.input, prompt.constraints)).lower()
    if not _GRAPH.search(text) and "parent" not in text:
        return []
    # The story also speaks of paths and cycles that are asked for, so it counts only where it speaks of all.
    told = [line for line in sentences(prompt.story.lower()) if _UNIVERSAL.search(line)]
    told += re.findall(r"\w*direct\w+|one-way|two-way|both direct|oriented", prompt.story.lower())
    lines = told + sentences(f"{prompt.input}\n{prompt.constraints}".lower())
    promised = "\n".join(line for line in lines if not _ALLOWED.search(line) or re.search(CONNECTED, line))
    allowed = "\n".join(match[0] for line in lines if (match := re.search(rf"(?:{_ALLOWED.pattern}).*", line)))
    allowed += "\n".join(re.findall(r"not guaranteed.*|(?:loops|multiple edges).{0,30} allowed", text))
    rules: list[Rule] = []
    for repeat in repeats(evidence.structure.layout):
        numbers = [name for name in repeat.columns if evidence.structure.kinds[name] is Kind.INTEGER]
        if repeat is evidence.structure.tests or not numbers:
            continue
        for start, end in list(pairwise(numbers))[:2]:
            if vertices := _vertices(evidence, repeat, start, end, stated):
                rules += _edges(evidence, repeat, Graph(start, end, *vertices), promised, allowed, stated)
                break
        else:
            if re.search(rf"{TREE}|parent|boss|superior|manager|ancestor", text):
                rules += _parents(evidence, repeat, numbers[0])
    return rules


def _vertices(evidence: Evidence, repeat: Repeat, start: str, end: str, stated: list[Rule]) -> tuple[int, str] | None:
    """The first vertex and the formula for the last, if both columns range over the same vertices."""
    outside = [name for name in evidence.visible(start) if name not in repeat.columns]

    def limits(name: str) -> list[str]:
        upper = [rule for rule in stated if rule.left == name and rule.operator in ("<", "<=") and not rule.guard]
        return [rule.right + " - 1" * (rule.operator == "<") for rule in upper]

    seen = evidence.seen(start) + evidence.seen(end)
    if not seen:
        return None
    lowest = [int(rule.left) for rule in stated if rule.right == start and rule.formula[:4] in ("0 <=", "1 <=")]
    first = lowest[0] if lowest else int(seen.count(0) * 20 <= len(seen) and 0 not in seen[:12])
    shared = [limit for limit in limits(start) if limit in limits(end) and uses(limit)]
    shared = shared or [limit for limit in limits(end) if f"{limit} - 1" in limits(start) and uses(limit)]
    if shared:
        return (first, shared[0]) if set(uses(shared[0])) <= set(outside) else None
    if limits(start) and limits(end):
        return None
    for name in outside:
        last = name if first else f"{name} - 1"
        inside = Rule(repeat, f"{first} <= min({start}, {end}) and max({start}, {end}) <= {last}")
        is_tests = evidence.structure.tests and evidence.structure.tests.count == name
        if not is_tests and evidence.supports(inside, 0.5):
            return first, last
    return None


def _edges(
    evidence: Evidence, repeat: Repeat, graph: Graph, promised: str, allowed: str, stated: list[Rule]
) -> Iterator[Rule]:
    start, end, block = graph.start, graph.end, evidence.around(repeat)
    pair, vertices = f"all_{start}, all_{end}", f"range({graph.first}, {graph.last} + 1)"
    size = graph.last if graph.first else f"({graph.last} + 1)"
    subject = f"The edges ({start}, {end})"
    kept: list[Rule] = []

    def holds(cue: str, formula: str, words: str, inner: bool = False) -> bool:
        waived = next((waiver for name, waiver in _WAIVERS.items() if name in formula), None)
        if waived and re.search(waived, allowed) and not any(rule.formula == formula for rule in stated):
            return False
        is_cued = bool(cue and re.search(cue, promised))
        rule = Rule(repeat if inner else block, formula, words=f"{subject} {words}", stated=is_cued)
        if any(formula in (other.formula, f"{other.right} != {other.left}") for other in stated):
            return True
        if found := evidence.supports(rule, STATED if is_cued else _UNCUED):
            kept.append(rule)
            evidence.enforce(rule)
        return found

    for name in (start, end):
        for bound in (Rule(repeat, str(graph.first), "<=", name), Rule(repeat, name, "<=", graph.last)):
            evidence.enforce(bound)
            yield bound
    is_tree_sized = evidence.supports(Rule(block, f"len(all_{start}) == {size} - 1"), 1.0)
    cue = f"{CONNECTED}|{TREE}" if is_tree_sized else CONNECTED
    connected = holds(cue, f"is_connected({vertices}, {pair})", "connect all the vertices")
    forest = holds(f"forest|{ACYCLIC}" + f"|{TREE}" * is_tree_sized, f"is_forest({pair})", "form no cycle")
    loops = not forest and not holds("loop|itself|different|distinct|simple", f"{start} != {end}", "have no loop", True)
    simple = forest or holds(SIMPLE, f"no_parallel_edges({pair})", "never join the same two vertices twice")
    parallel = not simple and not holds(SIMPLE, f"all_distinct({pair})", "are distinct")
    is_directed = bool(re.search(r"\bdirected|one-way|unidirect|parent|oriented|\bfrom\b.{1,30}\bto\b", promised))
    is_directed &= not re.search(r"undirected|bidirect|two-way|both direct", promised)
    rooted = is_directed and holds(CONNECTED, f"first_reaches_all({vertices}, {pair})", "lead from the first to all")
    acyclic = is_directed and not forest and holds(ACYCLIC, f"is_acyclic({pair})", "form no directed cycle")
    ascending = any(rule.left == start and rule.right == end and "<" in rule.operator for rule in stated)
    if not ascending and not forest and not any(start in uses(rule.formula) for rule in stated):
        ascending = holds("", f"{start} <= {end}", "start at the lower vertex", True)
    plan = Graph(
        start, end, graph.first, graph.last, connected, forest, rooted, acyclic, ascending, loops, parallel, not simple
    )
    yield from kept
    yield Rule(block, f"len(all_{start}) >= 0", implied=True, plan=plan)
    if repeat.count in evidence.structure.places and repeat.count not in uses(size):
        if connected or rooted:
            yield Rule(block, f"{size} - 1", "<=", repeat.count, implied=True)
        if forest or (not parallel and not loops):
            most = f"{size} - 1" if forest else f"{size} * ({size} - 1)" + " // 2" * (simple or acyclic or ascending)
            yield Rule(block, repeat.count, "<=", most, implied=True)


def _parents(evidence: Evidence, repeat: Repeat, name: str) -> list[Rule]:
    first = 2 if repeat.count.endswith("- 1") else 1
    marks = [value for value in evidence.seen(name) if value < 1]
    plan = Parents(name, first, marks[0] if marks else None)
    formula = f"are_parents(all_{name}, {first})" + f" and (not all_{name} or min(all_{name}) == 1)" * (first == 2)
    rule = Rule(evidence.around(repeat), formula, words=f"The values {name} are the parents in a tree", plan=plan)
    return [rule] if evidence.supports(rule, STATED) and evidence.enforce(rule) else []
