"""Watching a run that a test started: its own descendants, and how much it has finished."""

import os
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path


def descendants(pid):
    children = defaultdict(list)
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            children[int(status.read_text().rpartition(")")[2].split()[1])].append(int(status.parent.name))
    family = children[pid]
    for member in family:
        family += children[member]
    return family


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
