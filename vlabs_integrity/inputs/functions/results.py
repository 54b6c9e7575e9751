"""A reference that gives a kind of result that the task never shows has most likely been called outside its domain.

It fell off its end and gave None, or gave an error code, a message or infinity. A right solution may do otherwise.
"""

import re
from collections.abc import Sequence

_KINDS = {"null": "none", "-1": "minus one", "true": "number", "false": "number"}
_KINDS |= dict.fromkeys(("Infinity", "-Infinity", "NaN"), "not finite")
_MENTIONS = {
    "none": r"\b(?:None|null)\b",
    "minus one": r"(?<![\w)\]] )(?<![\w)\]])-1\b|return -1\b",
    "text": r"(?i)return\w* (?:the |an? )?(?:empty )?(?:string|['\"])",
    "number": r"(?i)return\w* (?:the number|\d|true|false)",
}


def result_kind(outcome: str, given: object = -1) -> str:
    """The kind of a result, from its encoded text. A negative number is a kind of its own unless its input has one."""
    if outcome[:1] == "-" and outcome not in _KINDS and "-" not in repr(given):
        return "negative"
    if outcome.startswith('{"'):
        tag = outcome[2 : outcome.index('"', 2)]
        return {"int": "number", "shape": "nodes"}.get(tag, tag)
    return _KINDS.get(outcome) or {'"': "text", "[": "list"}.get(outcome[:1], "number")


def usual_results(provided: Sequence[str], prompt: str, reference: str) -> frozenset[str]:
    """The kinds that the tests show or the prompt names. -1 is just a number unless the reference spells it out."""
    kinds = set(map(result_kind, provided)) | {kind for kind, cue in _MENTIONS.items() if re.search(cue, prompt)}
    has_error_code = re.search(r"(?:return|=|else|,) *-1\b(?! *[,:\]])", re.sub(r"range\(.*", "", reference))
    if "minus one" in kinds or "number" in kinds:
        kinds |= {"number"} if has_error_code else {"number", "minus one"}
    if any(outcome[:1] == "-" and outcome != "-1" for outcome in provided):
        kinds.add("negative")
    if "nodes" in kinds:
        kinds.add("none")
    # Tests that only ever show "not found" say nothing about what a success looks like.
    return frozenset(kinds | ({"number", "text", "list", "tuple", "dict"} if kinds <= {"none"} else set()))
