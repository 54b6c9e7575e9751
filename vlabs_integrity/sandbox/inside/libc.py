"""The C library, for the calls that Python doesn't wrap."""

import ctypes
import os
import signal

libc = ctypes.CDLL(None, use_errno=True)
_PR_SET_PDEATHSIG = 1


def succeeded(result: int, what: str) -> int:
    """Give the result of a C call, or an OSError that names `what`."""
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")
    return result


def die_with_parent() -> None:
    """Have Linux kill this process when the thread that started it ends."""
    succeeded(libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0), "prctl")
