"""Watching a run that a test started: its own descendants, and how much it has finished."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path


def children(pid):
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(status.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(status.parent.name))
    return found


def descendants(pid):
    return [process for child in children(pid) for process in (child, *descendants(child))]


def command_line(pid):
    with suppress(OSError):
        return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes())
    return ""


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def finished(journal_folder):
    """The outcomes in a copy of the journal, since a live run holds the lock on the original."""
    with tempfile.TemporaryDirectory() as copy, suppress(OSError, sqlite3.DatabaseError):
        for path in journal_folder.glob("journal.sqlite*"):
            shutil.copy(path, copy)
        with closing(sqlite3.connect(Path(copy, "journal.sqlite"))) as database:
            return database.execute("SELECT count(*) FROM outcomes").fetchone()[0]
    return 0
