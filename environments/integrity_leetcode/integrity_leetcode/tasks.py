"""Which tasks the environment serves."""

from vlabs_integrity.verifiers_adapter.environment import DatasetSettings


class Settings(DatasetSettings):
    """The options of integrity-leetcode."""

    dataset: str = "newfacade/LeetCodeDataset"
    """A Hugging Face data set id, or a local file or folder. A file with no splits serves as both."""
