"""Which tasks the environment serves."""

from collections.abc import Iterator

from vlabs_integrity import CodeTask
from vlabs_integrity.bundled import TASKS_FILE
from vlabs_integrity.formats import load_tasks
from vlabs_integrity.verifiers_adapter.environment import Split, TasksSettings


class Settings(TasksSettings):
    """The options of integrity-starter."""

    def tasks(self, split: Split) -> Iterator[CodeTask]:
        """The bundled tasks that have a generator, for either split."""
        return (task for task in load_tasks(TASKS_FILE) if task.generator)
