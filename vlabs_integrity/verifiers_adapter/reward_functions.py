"""Plain reward functions. For one given task they need only the standard library."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from vlabs_integrity.model.options import Options, options_from
from vlabs_integrity.model.reports import Verdict
from vlabs_integrity.model.task import CodeTask

ROW_OPTIONS = ("tasks", "task_from_row", "format", "fields")


def integrity_reward_fn(
    reference_source: str,
    entry_point: str,
    provided_inputs: Sequence[tuple[Any, ...]],
    input_generator: Callable[[int], Any] | None = None,
    **options: Any,
) -> Callable[..., float]:
    """Audit the task now, and return `reward_integrity`, which gives its `integrity` whatever the rollout."""
    from vlabs_integrity.api import audit_reward

    report = audit_reward(reference_source, entry_point, provided_inputs, input_generator, **options)
    return _IntegrityReward(report.integrity)


def isomorphic_reward_fn(
    reference_source: str | None = None,
    entry_point: str | None = None,
    provided_inputs: Sequence[tuple[Any, ...]] | None = None,
    input_generator: Callable[[int], Any] | None = None,
    **options: Any,
) -> Callable[..., Any]:
    """Return `reward_isomorphic`, which gives 1.0 for the verdict `pass` and 0.0 for any other.

    With no task it reads each row's own. It is synchronous, except that a Rubric gets something to await.
    """
    task_of = task_finder(reference_source, entry_point, provided_inputs, input_generator, options)
    return _IsomorphicReward(task_of, options_from(options))


def task_finder(
    reference_source: Any, entry_point: Any, provided_inputs: Any, input_generator: Any, options: dict[str, Any]
) -> Callable[[Mapping[str, Any]], CodeTask]:
    """A function from a row to its task: the one given, if any. It takes its own keywords out of `options`."""
    row_options = {name: options.pop(name) for name in ROW_OPTIONS if name in options}
    if all(given is None for given in (reference_source, entry_point, provided_inputs, input_generator)):
        from vlabs_integrity.verifiers_adapter.rows import RowTasks

        return RowTasks(**row_options)
    from vlabs_integrity.api import task_from_inputs

    if row_options:
        raise ValueError(f"reference_source gives the one task: leave it out, or leave out {', '.join(row_options)}")
    # It runs the reference, so it needs the isolation that was asked for.
    engine = Options(**{item.name: options[item.name] for item in fields(Options) if item.name in options})
    return _OneTask(task_from_inputs(reference_source, entry_point, provided_inputs, input_generator, engine))


# Classes, since closures don't pickle.
@dataclass(frozen=True)
class _OneTask:
    task: CodeTask

    def __call__(self, row: Mapping[str, Any]) -> CodeTask:
        return self.task


class _IntegrityReward:
    def __init__(self, integrity: float) -> None:
        self.__name__ = "reward_integrity"
        self._integrity = integrity

    def __call__(self, prompt: Any = None, completion: Any = None, answer: Any = None, **kwargs: Any) -> float:
        return self._integrity


class _IsomorphicReward:
    def __init__(self, task_of: Callable[[Mapping[str, Any]], CodeTask], options: Options) -> None:
        self.__name__ = "reward_isomorphic"
        self._task_of = task_of
        self._options = options

    def __call__(self, prompt: Any = None, completion: Any = None, answer: Any = None, **kwargs: Any) -> Any:
        from vlabs_integrity.verifiers_adapter.background import in_thread
        from vlabs_integrity.verifiers_adapter.states import row_of

        parser, state = kwargs.pop("parser", None), kwargs.pop("state", None)
        row = {**kwargs, "prompt": prompt, "answer": answer}
        if parser is None or state is None:
            return self._score(row, completion, parser)
        row = row_of(state) | {"prompt": prompt, "answer": answer}
        if _on_event_loop():
            return in_thread(self._score, row, completion, parser)
        return self._score(row, completion, parser)

    def _score(self, row: Mapping[str, Any], completion: Any, parser: Any) -> float:
        from vlabs_integrity.engine.check import check
        from vlabs_integrity.verifiers_adapter.states import parsed_reply

        report = check(self._task_of(row), parsed_reply(completion, parser), self._options)
        return float(report.verdict == Verdict.PASS)


def _on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
