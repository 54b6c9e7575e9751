"""What a child does to itself before it reads its job."""

import contextlib
import ctypes
import os
import resource
import sys
from collections.abc import Callable
from resource import setrlimit

from vlabs_integrity.sandbox.inside import landlock, mounts, scratch, seccomp
from vlabs_integrity.sandbox.inside.libc import die_with_parent, libc

OUTPUT_LIMIT = 16 << 20
_STACK = 120 << 20  # Just under the gap that Linux always leaves for the main stack to grow into.
_OPEN_FILES = 128
_PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38
_CAPABILITY_VERSION_3 = 0x20080522


class Confinement:
    """The server prepares the limits and the layers once, and each fork enters them."""

    def __init__(
        self, confine: bool, memory_mb: int, load_packages: Callable[[], list[str]], wants_scratch: bool
    ) -> None:
        """`load_packages` imports the task's packages and gives their paths. Scratch needs a mount namespace."""
        self._server = os.getpid()
        wanted = {
            resource.RLIMIT_AS: memory_mb << 20,
            resource.RLIMIT_STACK: _STACK,
            resource.RLIMIT_FSIZE: OUTPUT_LIMIT,
            resource.RLIMIT_NOFILE: _OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        self._limits = [(kind, within_hard_limit(kind, amount)) for kind, amount in wanted.items()]
        self._in_each_fork: list[landlock.Ruleset | seccomp.Filter] = []
        self._errors: list[str] = []
        self.layers: list[str] = []
        """Those of "Landlock", "mounts" and "seccomp" that are in use. Either of the first two hides files."""
        self.obstacle: str | None = "Landlock and seccomp exist only on Linux" if confine else "not asked for"
        """Why children are not fully confined, or None if they are."""
        confine = confine and sys.platform == "linux"
        has_landlock = confine and self._succeeds(landlock.version)
        # Before the imports, since a package may start a thread.
        wants_namespace = (confine and not has_landlock) or (wants_scratch and sys.platform == "linux")
        has_namespace = wants_namespace and self._succeeds(mounts.enter_namespace)
        packages = load_packages()
        self._has_scratch = False
        if has_namespace and confine and not has_landlock:
            if self._succeeds(lambda: mounts.keep_only(landlock.readable_paths(packages), scratch.FOLDER)):
                self.layers.append("mounts")
                self._has_scratch = wants_scratch
        elif has_namespace:
            # Landlock doesn't cover a file's mode or times, so only this makes it safe to allow changes to those.
            self._has_scratch = self._succeeds(lambda: mounts.make_all_read_only(scratch.FOLDER))
        if sys.platform == "linux":
            libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
            self._has_scratch = self._has_scratch and self._works_in_a_fork()
            if not self._has_scratch:  # Otherwise each child needs them for its mount, and then drops them.
                drop_privileges()
        # Each layer that the machine gives is kept, whatever becomes of the other.
        if has_landlock:
            readable, writable = landlock.readable_paths(packages), [scratch.BASE] * self._has_scratch
            self._succeeds(lambda: self._add("Landlock", landlock.Ruleset(readable, writable, sys.path)))
        if confine:
            allowed = self._refused_flags(), self._has_scratch
            self._succeeds(lambda: self._add("seccomp", seccomp.Filter.for_program(*allowed)))
            self.obstacle = None if len(self.layers) == 2 else "; ".join(self._errors)

    def _succeeds(self, step: Callable[[], object]) -> bool:
        try:
            step()
        except OSError as error:
            self._errors.append(str(error))
            return False
        return True

    def _add(self, name: str, layer: landlock.Ruleset | seccomp.Filter) -> None:
        self._in_each_fork.append(layer)
        if not self._works_in_a_fork():
            self._in_each_fork.pop()
            raise OSError(f"the kernel refused {name}")
        self.layers.append(name)

    def _refused_flags(self) -> int:
        """Give the ways of opening a file that seccomp must refuse, since no other layer does."""
        for layer in self._in_each_fork:
            if isinstance(layer, landlock.Ruleset):
                return 0 if layer.stops_truncation else os.O_TRUNC
        return 0 if self.layers else os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

    def _works_in_a_fork(self) -> bool:
        pid = os.fork()
        if pid == 0:
            code = 1
            try:
                self.enter()
                code = 0
            finally:
                os._exit(code)
        return os.waitpid(pid, 0)[1] == 0

    def enter(self) -> None:
        """Limit this process for good. If a layer fails, this raises, and the child never reads a job."""
        os.setpgid(0, 0)
        if sys.platform == "linux":
            die_with_parent()
            if os.getppid() != self._server:
                raise ProcessLookupError("the server is gone")
        if self._has_scratch:
            scratch.mount()
            drop_privileges()
        for kind, amount in self._limits:
            # macOS refuses some limits that Linux takes.
            with contextlib.suppress(*(() if sys.platform == "linux" else (ValueError, OSError))):
                setrlimit(kind, (amount, amount))
        for layer in self._in_each_fork:
            layer.apply()


def drop_privileges() -> None:
    """Give up every capability, for this process and all that it starts."""
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    libc.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)())


def within_hard_limit(kind: int, amount: int) -> int:
    """Give as much of a resource as this process can allow itself."""
    hard = resource.getrlimit(kind)[1]
    return amount if hard == resource.RLIM_INFINITY else min(amount, hard)
