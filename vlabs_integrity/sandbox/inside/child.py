"""The life of a child: it confines itself, and only then reads requests and answers them."""

import marshal
import os
import signal

from vlabs_integrity.sandbox.inside import frames
from vlabs_integrity.sandbox.inside.confinement import Confinement
from vlabs_integrity.sandbox.inside.job import Job
from vlabs_integrity.sandbox.inside.scripts import scratch_file

# Away from the low numbers that programs close and reuse.
_KEPT = _REQUESTS, _REPLIES, _INPUT, _OUTPUT = range(100, 104)
_exit, _read, _write = os._exit, os.read, os.write


def write_all(descriptor: int, data: bytes | memoryview) -> None:
    """Write all of `data`, however the pipe splits it."""
    view = memoryview(data)
    while view:
        view = view[_write(descriptor, view) :]


def _read_exactly(size: int) -> bytes:
    parts = []
    while size:
        parts.append(_read(_REQUESTS, min(size, frames.CHUNK)))
        if not parts[-1]:
            _exit(0)
        size -= len(parts[-1])
    return b"".join(parts)


def live(confinement: Confinement, requests: int, replies: int) -> None:
    """Never returns."""
    for old, new in zip((requests, replies, scratch_file(), scratch_file()), _KEPT, strict=True):
        os.dup2(old, new)
    null = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(null, standard)
    confinement.enter()
    os.closerange(3, _KEPT.start)
    job = Job(_INPUT, _OUTPUT)
    while True:
        (size,) = frames.LENGTH.unpack(_read_exactly(frames.LENGTH.size))
        name, careful, arguments = marshal.loads(_read_exactly(size))
        pending = []
        for line in getattr(job, name)(*arguments):
            pending.append(line)
            if careful:
                write_all(_REPLIES, f"{pending.pop()}\n".encode())
        signal.setitimer(signal.ITIMER_PROF, 0)
        write_all(_REPLIES, "\n".join([*pending, "\n"]).encode())
