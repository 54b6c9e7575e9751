"""Lists the rows that a command left out or left alone, and why, in memory that doesn't grow with their number."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from vlabs_integrity.formats.output import is_one_of
from vlabs_integrity.model.errors import InputError
from vlabs_integrity.runs.files import replacing

_EXAMPLES = 5


class Ledger:
    """Counts the entries by reason and keeps the first few of each. All of them go to its file, if it has one."""

    def __init__(self, path: Path | None = None, file: TextIO | None = None) -> None:
        self.path, self._file = path, file
        self.counts = Counter[str]()
        self.examples = defaultdict[str, list[tuple[str, str]]](list)
        """The task's id and the detail."""

    def add(self, why: str, task_id: str, detail: str, *, row: int, source: str | None) -> None:
        """Note one thing about one row."""
        self.counts[why] += 1
        if self.counts[why] <= _EXAMPLES:
            self.examples[why].append((task_id, detail))
        if self._file:
            entry = {"row": row, "task_id": task_id, "source": source, "why": why, "detail": detail}
            self._file.write(json.dumps(entry) + "\n")


@contextmanager
def open_ledger(path: Path | None, others: Iterable[Path]) -> Iterator[Ledger]:
    """Open a ledger whose file appears when the block ends well. It may be none of the `others`."""
    if path is None:
        yield Ledger()
        return
    if is_one_of(path, others):
        raise InputError(f"{path} is an input or the output, which the log would overwrite. Give another --log.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Give --log a name such as rows.log.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}. Choose another place.") from None
    with replacing(path) as file:
        yield Ledger(path, file)
