"""The text of a prompt or a reply that is either a string or chat messages."""

import contextlib
from collections.abc import Mapping
from typing import Any

from vlabs_integrity.formats.values import RowError, from_text, holds_data


def _part(message: Any, name: str) -> Any:
    return message.get(name) if isinstance(message, Mapping) else getattr(message, name, None)


def _content(message: Any) -> str:
    content = _part(message, "content")
    if isinstance(content, list | tuple):
        return "\n".join(part if isinstance(part, str) else str(_part(part, "text") or "") for part in content)
    return content if isinstance(content, str) else ""


def turns(value: Any, role: str) -> list[str] | None:
    """What `role` said in each of its messages, or None if `value` isn't chat messages."""
    if holds_data(value) and "role" in value:
        with contextlib.suppress(RowError):
            value = from_text(value)[0]
    messages = value if isinstance(value, list | tuple) else [value]
    if not all(_part(message, "role") for message in messages):
        return None
    return [_content(message) for message in messages if _part(message, "role") == role]


def prompt_text(prompt: Any) -> str:
    """All that the user said, or failing that the system message."""
    said = turns(prompt, "user")
    if said is None:
        return prompt if isinstance(prompt, str) else ""
    return "\n\n".join(said or turns(prompt, "system") or ())


def reply_text(reply: Any) -> str:
    """The last thing that the assistant said."""
    said = turns(reply, "assistant")
    if said is None:
        return reply if isinstance(reply, str) else ""
    return next((text for text in reversed(said) if text.strip()), "")
