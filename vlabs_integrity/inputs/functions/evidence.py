"""What inference starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

from vlabs_integrity.model.values import Call


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """All that is known of a task's inputs."""

    calls: Sequence[Call]
    """The provided calls that return."""
    entry: str
    parameters: Sequence[str]
    prompt: str = ""
    reference: str = ""
    refused: Sequence[Call] = ()
    """The provided calls that are expected to raise."""
    contract: str | None = None
    """With one, inference only proposes inputs, and the contract decides which are valid."""
    is_predicate: bool = False
    """Whether the results are all true or false."""
