"""Keeps what is known of a task, in memory and in the cache, so that each part is worked out once."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from vlabs_integrity.engine.store import files, plain
from vlabs_integrity.engine.store.memory import Memory
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.task import digest
from vlabs_integrity.model.version import code_digest
from vlabs_integrity.repo.places import Place
from vlabs_integrity.sandbox.session import Session

_T = TypeVar("_T")
_recent = Memory(128)


def stored(place: Place, part: str, make: Callable[[], _T]) -> _T:
    """Give a part of the task's evidence. Of several threads that want it, one makes it."""
    about = (code_digest(), digest(place.task), place.stamp, _limits(place.session.options), part)
    name = hashlib.sha256(ascii(about).encode()).hexdigest()[:40]

    def load_or_make(_: Session) -> _T:
        if (value := _load(name)) is None:
            value = make()
            files.keep(name, files.sealed(name, plain.to_text(value, {})))
        return cast(_T, value)

    return _recent.get(name, place.session, load_or_make)


def _limits(options: Options) -> object:
    """Give the options that every part depends on. A part that depends on more has them in its name."""
    return options.depth, options.max_steps, options.cpu_seconds, options.memory_mb


def _load(name: str) -> object:
    with suppress(ValueError, TypeError, LookupError, zlib.error):
        if (entry := files.find(name)) is not None:
            return plain.from_text(files.opened(entry), {})
    return None
