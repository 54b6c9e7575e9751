"""Starts a compiler or a compiled program, confined before its first instruction runs."""

import contextlib
import fcntl
import os
import resource
import sys
from collections.abc import Sequence
from typing import NamedTuple

from vlabs_integrity.sandbox.inside import landlock, mounts, seccomp
from vlabs_integrity.sandbox.inside.confinement import drop_privileges, within_hard_limit
from vlabs_integrity.sandbox.inside.libc import die_with_parent, libc

FIRST_FREE = 32
"""A process's own descriptors are below this, and those that we keep for it from here on."""
_PR_SET_SECUREBITS, _NO_ROOT, _NO_RANDOM_ADDRESSES = 28, 1, 0x40000
_LINKS = {"/dev/fd": "/proc/self/fd", **{f"/dev/std{n}": f"/dev/fd/{at}" for at, n in enumerate(("in", "out", "err"))}}


class Jail(NamedTuple):
    """What one command may see and use."""

    layers: Sequence[str]
    """Those of "Landlock", "mounts" and "seccomp" that must confine it."""
    readable: Sequence[str]
    environment: dict[str, str]
    memory: int
    stack: int
    largest_file: int
    reserves_memory: bool = False
    """Whether it maps far more than it uses, as sanitizers do. Then only what it does use is limited."""


def kept(descriptor: int) -> int:
    """Move a descriptor out of the way of those that a process is given."""
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, FIRST_FREE)
    os.close(descriptor)
    return moved


def spawn(words: Sequence[str], folder: str, descriptors: Sequence[int], jail: Jail, build_seconds: int = 0) -> int:
    """Start a command in a folder, and give its process id. Raises OSError if it can't be confined or started.

    With `build_seconds` it is a compiler, which may write in the folder and start its own passes.
    """
    reading, writing = map(kept, os.pipe())
    if (pid := os.fork()) == 0:
        try:
            for number, descriptor in enumerate(descriptors):
                os.dup2(descriptor, number)
            _enter(jail, folder, build_seconds)
            os.execve(words[0], list(words), jail.environment)
        except (OSError, ValueError) as error:
            os.write(writing, f"`{words[0]}` can't be started in the sandbox: {error}".encode(errors="replace"))
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading, "rb") as pipe:
        said = pipe.read()
    if said:
        os.waitpid(pid, 0)
        raise OSError(said.decode())
    return pid


def _enter(jail: Jail, folder: str, build_seconds: int) -> None:
    writable, readable = [folder] if build_seconds else [], [*jail.readable, folder]
    if "mounts" in jail.layers:
        mounts.enter_namespace()
        # A folder goes in before anything inside it, whose mount it would otherwise cover.
        mounts.keep_only([*sorted(readable, key=os.path.realpath), "/proc/self"], "/dev", writable, _LINKS)
    os.chdir(folder)
    if sys.platform == "linux":
        die_with_parent()
        libc.personality(_NO_RANDOM_ADDRESSES)  # A program that reads stray memory then repeats itself.
        libc.prctl(_PR_SET_SECUREBITS, _NO_ROOT, 0, 0, 0)  # Otherwise root's exec would undo that.
        drop_privileges()
    if "Landlock" in jail.layers:
        landlock.Ruleset(readable, writable, runs=True).apply()
    # Not the address space, of which a JVM and node reserve gigabytes.
    limits = {} if jail.reserves_memory else {resource.RLIMIT_DATA: jail.memory}
    limits |= {resource.RLIMIT_STACK: jail.stack, resource.RLIMIT_FSIZE: jail.largest_file, resource.RLIMIT_CORE: 0}
    limits |= {resource.RLIMIT_CPU: build_seconds} if build_seconds else {}
    for kind, amount in (limits | {resource.RLIMIT_NOFILE: 8 * FIRST_FREE}).items():
        resource.setrlimit(kind, (within_hard_limit(kind, amount),) * 2)
    if "seccomp" in jail.layers:
        is_guarded = "mounts" in jail.layers or ("Landlock" in jail.layers and landlock.version() >= 3)
        refused = 0 if is_guarded or build_seconds else os.O_TRUNC
        refused |= 0 if len(jail.layers) > 1 or build_seconds else os.O_WRONLY | os.O_RDWR | os.O_CREAT
        seccomp.Filter.for_command(refused, builds=bool(build_seconds)).apply()


def usage(pid: int) -> tuple[int, int]:
    """Give how many threads a process has and how many bytes it occupies, or zeros where there is no /proc."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
        return int(fields[17]), int(fields[21]) * resource.getpagesize()
    return 0, 0
