"""Tasks written for this project. Their tests are a mix of strong and weak on purpose, as in real training sets."""

from pathlib import Path

__all__ = ["TASKS_FILE"]

TASKS_FILE = Path(__file__).with_name("tasks.jsonl")
"""JSON Lines in our own format."""
