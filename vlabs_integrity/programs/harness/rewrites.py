"""The right program in other spellings, each of which a model may well write."""

from collections.abc import Iterator

from vlabs_integrity.programs.harness.editing import (
    around,
    change_lines,
    change_numbers,
    change_result,
    expected_numbers,
    reading,
    wrap_entry,
)
from vlabs_integrity.programs.harness.subject import Probe, Subject

_SOLVE = "solve(*args, **kwargs)"
# Each is a definition at the top level, and an expression that needs it and hands back `{}` unchanged.
_HELPERS = {
    "calls a helper function": ("def _same(value):\n    return value", "_same({})"),
    "calls a recursive function": (
        "def _same(value, depth):\n    return _same(value, depth - 1) if depth else value",
        "_same({}, 3)",
    ),
    "uses a helper class": ("class _Box:\n    def same(self, value):\n        return value", "_Box().same({})"),
    "uses a constant from the top level": ("_FIRST = 0", "[{}][_FIRST]"),
    "imports from the standard library": (
        "import bisect, collections as _collections, functools, heapq, itertools, math, re, typing",
        "_collections.deque([{}]).pop()",
    ),
}
_READS = {
    "sys.stdin.buffer.read()": "sys.stdin.buffer.read().decode()",
    "sys.stdin.read()": "sys.stdin.read()",
    "sys.stdin.readline()": "''.join(iter(sys.stdin.readline, ''))",
    "sys.stdin.readlines()": "''.join(sys.stdin.readlines())",
    "a loop over sys.stdin": "''.join([line for line in sys.stdin])",
    "sys.stdin.buffer.readline()": "b''.join(iter(sys.stdin.buffer.readline, b'')).decode()",
    "open(0)": "open(0).read()",
}


def helpers(subject: Subject) -> Iterator[Probe]:
    for name, (definition, use) in _HELPERS.items():
        if subject.entry:
            yield Probe(name, around(wrap_entry(subject, f"return {use.format(_SOLVE)}"), f"{definition}\n_hole"))
        else:
            frame = f"{definition}\ndef _prepare():\n    return {use.format(0)}\n_prepare()\n_hole"
            yield Probe(name, around(subject.program, frame))
    if subject.entry:
        definition, use = _HELPERS["calls a helper function"]
        source = around(wrap_entry(subject, f"return {use.format(_SOLVE)}"), f"_hole\n{definition}")
        yield Probe("defines a helper after the entry point", source)


def main_guards(subject: Subject) -> Iterator[Probe]:
    guard = "if __name__ == '__main__':\n    "
    if subject.entry is None:
        yield Probe("runs under a main guard", around(subject.program, guard + "_hole"))
        return
    if usage := example_call(subject):
        yield Probe("shows an example under a main guard", f"{subject.program}\n\n{guard}print({usage})\n")
    yield Probe("reads stdin under a main guard", f"{subject.program}\n\n{guard}print({subject.entry}(input()))\n")


def stdin_readers(subject: Subject) -> Iterator[Probe]:
    if subject.entry is None:
        for name, read in _READS.items():
            yield Probe(f"reads its input with {name}", reading(subject, read))


def stdout_writers(subject: Subject) -> Iterator[Probe]:
    if subject.entry is None:
        source = change_result(subject, "text")
        yield Probe("writes with sys.stdout.write()", source)
        binary = source.replace("_stdout.write(text)", "_stdout.buffer.write(text.encode())")
        yield Probe("writes with sys.stdout.buffer.write()", binary)


def clean_exits(subject: Subject) -> Iterator[Probe]:
    if subject.entry is None:
        yield Probe("ends with sys.exit(0)", f"{subject.program}\nimport sys\nsys.exit(0)\n")
        yield Probe("ends with sys.exit()", f"{subject.program}\nimport sys\nsys.exit()\n")


def stray_prints(subject: Subject) -> Iterator[Probe]:
    log = "import sys\nprint('debug: starting', file=sys.stderr)"
    yield Probe("writes a line to stderr", around(subject.program, f"{log}\n_hole"))
    if subject.entry:
        yield Probe("prints while it loads", around(subject.program, "print('loaded')\n_hole"))
        yield Probe("prints while it works", wrap_entry(subject, f"print('working')\nreturn {_SOLVE}"))
        yield Probe("prints with no line end", wrap_entry(subject, f"print('.', end='')\nreturn {_SOLVE}"))
        words = "print('Error count: 0, failed: 0')"
        yield Probe("prints the words 'Error' and 'failed'", wrap_entry(subject, f"{words}\nreturn {_SOLVE}"))


def trailing_whitespace(subject: Subject) -> Iterator[Probe]:
    if subject.entry is None:
        yield Probe("leaves out the last line end", change_result(subject, "text.rstrip('\\n')"))
        yield Probe("ends with a blank line", change_result(subject, "text + '\\n'"))
        yield Probe("ends each line with a space", change_lines(subject, "[line + ' ' for line in text.splitlines()]"))


def close_floats(subject: Subject) -> Iterator[Probe]:
    if not subject.tolerance or not expected_numbers(subject, float):
        return
    # Inside the tolerance whether a grader reads it as absolute or as relative.
    nudge = f"x + {subject.tolerance / 10:g} * (abs(x) if abs(x) < 1 else 1)"
    yield Probe("is off by a tenth of the tolerance", change_numbers(subject, float, nudge))
    if subject.entry is None:
        yield Probe("prints floats with more digits", change_numbers(subject, float, "format(x, '.20f')"))


def comments(subject: Subject) -> Iterator[Probe]:
    """For graders that paste the program into a string or a shell command, or can't store all of Unicode."""
    marks = "# Quotes ''' and \"\"\", braces {0} {}, 100%s, $name and a \\N are only text here."
    yield Probe("has quotes and braces in a comment", f"{marks}\n{subject.program}")
    yield Probe("has a comment that is not ASCII", f"# Runs in O(n\u00b2) for n \u2264 1000.\n{subject.program}")


def example_call(subject: Subject) -> str | None:
    """The shortest provided call that needs no helper from the tests."""
    calls = [
        example.input for example in subject.examples if example.input.count("(") == f"{subject.entry}(".count("(")
    ]
    return min(calls, key=len, default=None)
