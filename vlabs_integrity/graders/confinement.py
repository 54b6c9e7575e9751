"""Confines the process that runs the user's grader, and all that it starts, since they run a data set's programs.

A grader must read its own files and start programs, so it keeps both. It loses the network, its privileges, and the
right to write anywhere but in a scratch folder.
"""

import contextlib
import itertools
import os
import sys
import tempfile

from vlabs_integrity.model.errors import InputError
from vlabs_integrity.sandbox.inside import landlock, mounts, seccomp
from vlabs_integrity.sandbox.inside.confinement import drop_privileges
from vlabs_integrity.sandbox.loopback import start_loopback

HOW_TO_LIFT = "--no-confine-grader (confine_grader=False)"

_MOST_LINKS = 2000


def confine(scratch: str) -> None:
    """Confine this process, which must have one thread. Raises InputError if this machine can't."""
    try:
        if sys.platform != "linux":
            raise OSError("that needs Linux")
        rules = landlock.Ruleset(
            readable=["/"], writable=[scratch, "/dev/shm", "/dev/zero", "/dev/pts", "/dev/ptmx"], runs=True
        )
        has_own_network = _enter_network_namespace()
        _work_in(tempfile.mkdtemp(dir=scratch))
        drop_privileges()
        rules.apply()
        seccomp.Filter.for_grader(allows_sockets=has_own_network).apply()
    except OSError as error:
        raise InputError(
            f"the grader would run the data set's programs, and can't be confined here ({error}). "
            f"If you trust the tasks, or this machine is disposable, pass {HOW_TO_LIFT}"
        ) from None


def _enter_network_namespace() -> bool:
    """Leave the process a loopback interface of its own and no other. False if the machine doesn't allow that."""
    try:
        mounts.unshare(mounts.NEW_NETWORK)
        start_loopback()
    except OSError:
        return False
    return True


def _work_in(folder: str) -> None:
    """Move to a folder of links to what the working folder holds, so that relative paths can be read and made."""
    with contextlib.suppress(OSError), os.scandir(os.getcwd()) as entries:
        for entry in itertools.islice(entries, _MOST_LINKS):
            os.symlink(entry.path, os.path.join(folder, entry.name))
    os.chdir(folder)
