"""Which tasks the environment serves."""

from collections.abc import Iterator

from vlabs_integrity import CodeTask
from vlabs_integrity.formats import load_tasks
from vlabs_integrity.verifiers_adapter.environment import DatasetSettings, Split

MBPP_PLUS = "evalplus/mbppplus"

TEST_IDS = range(11, 511)
"""The tasks that MBPP's authors hold out for testing."""


class Settings(DatasetSettings):
    """The options of integrity-mbpp."""

    dataset: str = MBPP_PLUS
    """A Hugging Face data set id, or a local file or folder. The default has EvalPlus's corrected references."""

    def tasks(self, split: Split) -> Iterator[CodeTask]:
        """EvalPlus publishes all its tasks as one split, which is divided here as MBPP itself is."""
        if self.dataset != MBPP_PLUS or self.train_split or self.eval_split:
            return super().tasks(split)
        tasks = load_tasks(self.dataset, config=self.dataset_config, split="test")
        return (task for task in tasks if _is_held_out(task) == (split == "eval"))


def _is_held_out(task: CodeTask) -> bool:
    number = task.task_id.rpartition("/")[2]
    return number.isdecimal() and int(number) in TEST_IDS
