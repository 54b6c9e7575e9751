"""Runs a whole program as `__main__` on real standard streams, many times in one process."""

import atexit
import builtins
import contextlib
import errno
import io
import os
import random
import re
import sys
import threading
from types import CodeType, ModuleType
from typing import Any, NoReturn

from vlabs_integrity.sandbox.inside import set_up
from vlabs_integrity.sandbox.inside.encode import TooLargeError, encode
from vlabs_integrity.sandbox.inside.outcomes import DONE, allow_depth, allowed_depth

_STREAM_PATHS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_open = io.open
_OTHER_WAYS_OUT = re.compile(r"buffer|open|fileno|_exit|IO\b|\bos\.write|\bfrom os\b")
"""What a program needs to write past `sys.stdout`, or to end without its flush. Only then does a flush show."""


class _HardExit(SystemExit):
    """`os._exit`, which ends one run and not the process that has more to do."""


def _hard_exit(status: int) -> NoReturn:
    raise _HardExit(status)


def _open_stream(file: Any, *arguments: Any, **keywords: Any) -> Any:
    """`open`, except that a stream left over from one run can't close the next run's descriptor."""
    file = _STREAM_PATHS.get(file, file) if isinstance(file, str) else file
    if type(file) is int and file <= 2 and len(arguments) < 6:
        keywords["closefd"] = False
    return _open(file, *arguments, **keywords)


def _input(prompt: object = "", /) -> str:
    """`input`, but for its flush of the output, which makes a program that prints after each line four times slower."""
    if prompt != "":
        sys.stdout.write(str(prompt))
    if not (line := sys.stdin.readline()):
        raise EOFError("EOF when reading a line")
    return line[:-1] if line[-1] == "\n" else line


def scratch_file() -> int:
    """Make a descriptor of an empty file with no name. A child makes these before it is confined."""
    if hasattr(os, "memfd_create"):
        return os.memfd_create("stream")
    import tempfile

    descriptor, path = tempfile.mkstemp()
    os.unlink(path)
    return descriptor


class Streams:
    """The files behind descriptors 0 and 1, and the state of the interpreter that each run starts from."""

    def __init__(self, input_file: int, output_file: int, source: str) -> None:
        self._input, self._output = input_file, output_file
        self._null = os.dup(2)
        vars(builtins)["open"] = vars(io)["open"] = _open_stream
        vars(os)["_exit"] = _hard_exit
        if not _OTHER_WAYS_OUT.search(source):
            vars(builtins)["input"] = _input
        sys.set_int_max_str_digits(0)
        self._builtins = {name: value for name, value in vars(builtins).items() if name != "__step__"}
        self.failures: list[BaseException] = []
        threading.excepthook = lambda event: self.failures.append(event.exc_value or RuntimeError())

    def begin(self, text: str) -> None:
        """Make `text` the standard input, and empty the standard output."""
        os.ftruncate(self._input, 0)
        os.pwrite(self._input, text.encode(errors="backslashreplace"), 0)
        os.ftruncate(self._output, 0)
        for number, descriptor in enumerate((self._input, self._output, self._null)):
            os.lseek(descriptor, 0, os.SEEK_SET)
            os.dup2(descriptor, number)
        for number, (name, mode) in enumerate((("stdin", "r"), ("stdout", "w"), ("stderr", "w"))):
            vars(sys)[name] = vars(sys)[f"__{name}__"] = _open(number, mode, encoding="utf-8", closefd=False)
        self.failures.clear()

    def settle(self) -> None:
        """Do what the interpreter does on its way out."""
        for thread in threading.enumerate():
            if thread is not threading.current_thread() and not thread.daemon:
                thread.join()
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.__stdout__):
            with contextlib.suppress(ValueError, AttributeError):
                stream.flush()  # type: ignore[union-attr]

    def end(self, scope: dict[str, Any], kept_before: set[int]) -> None:
        """Let go of the program's objects, which flushes any files that it opened."""
        atexit._clear()
        if "fileinput" in sys.modules:
            sys.modules["fileinput"].close()  # It keeps its place in the standard input.
        # A table that this run has left for later ones may hold objects whose methods need the program's constants.
        is_needed = set_up.kept.keys() - kept_before
        for name in [name for name, value in scope.items() if isinstance(value, io.IOBase)] if is_needed else [*scope]:
            del scope[name]
        vars(sys).update(stdout=None, __stdout__=None)
        vars(builtins).update(self._builtins)

    def output(self) -> str:
        """Give all that the run wrote."""
        return os.pread(self._output, os.fstat(self._output).st_size, 0).decode("utf-8", "replace")


class ScriptProgram:
    """One program of a stdin task."""

    def __init__(self, code: CodeType, setup: CodeType | None, streams: Streams, seed: int | None) -> None:
        self._codes = [code] if setup is None else [setup, code]
        self._streams = streams
        self.seed = seed
        self.result: Any = None

    def load(self) -> str:
        """Nothing runs before there is an input."""
        return DONE

    def run(self, item: tuple[str, tuple[()]], expected: Any = None) -> str:
        """Give the encoded standard output for one input."""
        module = sys.modules["__main__"] = ModuleType("__main__")
        module.__file__ = "solution.py"
        if self.seed is not None:
            random.seed(self.seed)
        self._streams.begin(item[0])
        kept_before, depth = set(set_up.kept), allowed_depth()
        try:
            self._execute(vars(module))
        except OSError as error:
            if error.errno == errno.EFBIG:
                raise TooLargeError from error
            raise
        finally:
            allow_depth(depth)
            self._streams.end(vars(module), kept_before)
        for failure in self._streams.failures:
            # Python exits with status 0 after a thread fails, so only a lack of memory is more than lost output.
            if isinstance(failure, MemoryError | RecursionError):
                raise failure
        return encode(self._streams.output())

    def _execute(self, scope: dict[str, Any]) -> None:
        try:
            for code in self._codes:
                exec(code, scope)
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
        finally:
            self._streams.settle()
