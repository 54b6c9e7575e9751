"""Keeps a run from writing over its input, and from reading an input that changes."""

from collections.abc import Iterable
from pathlib import Path

from vlabs_integrity.formats.output import is_one_of
from vlabs_integrity.model.errors import InputError
from vlabs_integrity.model.version import RUN_SETTINGS
from vlabs_integrity.runs.folder import CONTEXT, PAGE, RESULTS, SUMMARY


def require_apart(inputs: Iterable[Path], folder: Path) -> None:
    """Raise InputError if one of the inputs is, under any name, a file that a run in this folder replaces."""
    written = [folder / name for name in (RESULTS, CONTEXT, SUMMARY, PAGE, RUN_SETTINGS)]
    for path in inputs:
        if is_one_of(path, written):
            raise InputError(f"{path} is an input, and a run in {folder} would overwrite it. Give another --out.")


def changed_input(source: object) -> InputError:
    """Return the error for a source that changed while it was in use."""
    return InputError(f"{source} changed while it was being read. Run again once it no longer changes.")


class WatchedFiles:
    """Files as they were when a run began."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._stamps = {path: _stamp(path) for path in paths}

    def require_unchanged(self) -> None:
        """Raise InputError if one was written to, replaced or removed since."""
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise changed_input(path)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns
