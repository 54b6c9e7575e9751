"""The valid inputs of a function task, inferred from its tests, its prompt and its reference."""

from vlabs_integrity.inputs.functions.evidence import Evidence
from vlabs_integrity.inputs.functions.infer import infer_call_domain

__all__ = ["Evidence", "infer_call_domain"]
