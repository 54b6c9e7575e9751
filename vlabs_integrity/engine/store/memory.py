"""A bounded memory of results, which the threads of a process share."""

import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from vlabs_integrity.sandbox.child import POLL_SECONDS
from vlabs_integrity.sandbox.session import Session

_T = TypeVar("_T")


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    value: Any = None
    clock_decided: bool = False
    weight: int = 1


class Memory:
    """Remembers the results that were used last. The first thread to ask works one out, while the others wait."""

    def __init__(self, size: int, weigh: Callable[[Any], int] = lambda _: 1) -> None:
        """Together they weigh no more than `size`, apart from the last one."""
        self.size, self._weigh, self._lock = size, weigh, threading.Lock()
        self.slots: dict[Hashable, _Slot] = {}
        """The oldest first."""
        os.register_at_fork(after_in_child=self._renew_locks)

    def get(self, key: Hashable, session: Session, work: Callable[[Session], _T]) -> _T:
        """Give the remembered result, or that of `work` in a session of its own. An exception is not remembered."""
        with self._lock:
            slot = self.slots[key] = self.slots.pop(key, _Slot())
            self._forget_the_oldest()
        while not slot.lock.acquire(timeout=POLL_SECONDS):
            session.require_active()
        try:
            if slot.value is None:
                with session.separately() as inner:
                    slot.value = inner.retrying(lambda: work(inner))
                    slot.clock_decided, slot.weight = inner.clock_decided, self._weigh(slot.value)
        finally:
            slot.lock.release()
        session.clock_decided |= slot.clock_decided
        value: _T = slot.value
        return value

    def _forget_the_oldest(self) -> None:
        excess = sum(slot.weight for slot in self.slots.values()) - self.size
        while excess > 0 and len(self.slots) > 1:
            excess -= self.slots.pop(next(iter(self.slots))).weight

    def _renew_locks(self) -> None:
        # A thread that held one at the fork doesn't exist in the new process.
        self._lock = threading.Lock()
        for slot in self.slots.values():
            slot.lock = threading.Lock()
