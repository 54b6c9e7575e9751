"""Keeps the studies of the most recent tasks, so that the rollouts of one task share its fresh cases."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable

from vlabs_integrity.engine.exam import Exam, set_exam
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.retry import persistently
from vlabs_integrity.engine.study import Study, conduct
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.sandbox.reference import ReferenceRunner

_REMEMBERED = 256


class _Slot:
    """One task's study, made by the first thread that asks while the others wait."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.result: Study | tuple[Reason, str] | None = None
        self.exam: tuple[Study, Exam] | None = None


_slots: OrderedDict[tuple[CodeTask, Options], _Slot] = OrderedDict()


_slots_lock = threading.Lock()


def _slot_for(task: CodeTask, options: Options) -> _Slot:
    with _slots_lock:
        slot = _slots.setdefault((task, options), _Slot())
        _slots.move_to_end((task, options))
        if len(_slots) > _REMEMBERED:
            _slots.popitem(last=False)
    return slot


def study(task: CodeTask, options: Options, warm: list[ReferenceRunner] | None = None) -> Study:
    """The task's study, by `conduct` unless it is remembered. Raises MissingEvidenceError if it has no reference."""
    slot = _slot_for(task, options)
    with slot.lock:
        if slot.result is None:
            try:
                slot.result = persistently(lambda: conduct(task, options, warm))
            except MissingEvidenceError as missing:
                if missing.reason is not Reason.INFRASTRUCTURE_FAILURE and not missing.clock_decided:
                    slot.result = (missing.reason, missing.detail)
                raise
        if isinstance(slot.result, Study):
            return slot.result
        raise MissingEvidenceError(*slot.result)


def study_or(task: CodeTask, options: Options, stand_in: Callable[[], Ground]) -> Study:
    """The same, except that a task with no reference gets a study with no fresh cases, on the ground of `stand_in`."""
    try:
        return study(task, options)
    except MissingEvidenceError as missing:
        if missing.reason is not Reason.NO_REFERENCE:
            raise
        return Study(ground=persistently(stand_in)).stopped_by(missing)


def exam_for(evidence: Study) -> Exam:
    """The study's exam, which is set when the first solution needs it."""
    slot = _slot_for(evidence.ground.task, evidence.ground.options)
    with slot.lock:
        if slot.exam is None or slot.exam[0] is not evidence:
            slot.exam = evidence, set_exam(evidence)
        return slot.exam[1]


def _renew_locks() -> None:
    # A thread that held one at the fork doesn't exist in the new process.
    global _slots_lock
    _slots_lock = threading.Lock()
    for slot in _slots.values():
        slot.lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
