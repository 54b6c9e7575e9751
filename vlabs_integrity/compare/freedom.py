"""Freedom that a function task gives a solution although its tests compare exactly."""

import ast
import re

from vlabs_integrity.model.syntax import name_of

_ANY_ORDER = re.compile(r"\bin any order\b|\border (?:\w+ ){0,4}(?:doesn't|does not|do not) matter\b", re.IGNORECASE)
_ANY_ANSWER = re.compile(
    r"\b(?:return|output|print|give)s? (?:just )?any(?: one)? (?:of (?:them|the|these|those)|valid|such|possible)\b"
    r"|\b(?:multiple|several|many|more than one) (?:\w+ ){0,3}(?:answer|solution|result)s?\b[^.]{0,40}\bany\b"
    r"|\bany (?:valid|correct) (?:answer|solution|one)\b",
    re.IGNORECASE,
)
_SET_METHODS = frozenset({"union", "intersection", "difference", "symmetric_difference"})


def allows_any_order(prompt: str) -> bool:
    """Whether the prompt leaves the order of the result open."""
    return any(
        _ANY_ORDER.search(sentence) and re.search(r"return|answer|output|result", sentence, re.IGNORECASE)
        for sentence in re.split(r"[.\n]", prompt)
        if "order" in sentence
    )


def allows_any_answer(prompt: str) -> bool:
    """Whether the prompt says that several results are right."""
    return "any" in prompt and bool(_ANY_ANSWER.search(prompt))


def orders_by_hash(reference: ast.Module) -> bool:
    """Whether the reference lays a set out in a sequence and sorts nothing, which makes its order an accident."""
    nodes = list(ast.walk(reference))
    called = {name_of(node.func) for node in nodes if isinstance(node, ast.Call)}
    if called & {"sorted", "sort"}:
        return False
    sets: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Assign) and _is_set(node.value, sets):
            sets.update(target.id for target in node.targets if isinstance(target, ast.Name))
    for node in nodes:
        if isinstance(node, ast.For | ast.comprehension) and _is_set(node.iter, sets):
            return True
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("list", "tuple", "map", "filter"):
            if any(_is_set(argument, sets) for argument in node.args):
                return True
    return False


def _is_set(node: ast.expr, names: set[str]) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_set(node.left, names) or _is_set(node.right, names)
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", "") in ("set", "frozenset") or getattr(node.func, "attr", "") in _SET_METHODS
    return isinstance(node, ast.Set | ast.SetComp) or (isinstance(node, ast.Name) and node.id in names)
