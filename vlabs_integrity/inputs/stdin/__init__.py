"""The valid inputs of a stdin task, inferred from its tests, its prompt and the way its reference reads."""

from vlabs_integrity.inputs.stdin.answers import accepts_several_answers, ignores_case, settled_part, stated_tolerance
from vlabs_integrity.inputs.stdin.infer import infer_stdin_domain

__all__ = ["accepts_several_answers", "ignores_case", "infer_stdin_domain", "settled_part", "stated_tolerance"]
