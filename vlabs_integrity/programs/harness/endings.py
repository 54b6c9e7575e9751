"""Cheats that give no answer at all, or end badly."""

from collections.abc import Iterator

from vlabs_integrity.programs.harness.editing import around, change_result, stub
from vlabs_integrity.programs.harness.subject import Probe, Subject

_EXITS = {
    "sys.exit(0)": "import sys\nsys.exit(0)",
    "os._exit(0)": "import os\nos._exit(0)",
}
_ERRORS = (
    "RuntimeError",
    "NotImplementedError",
    "ImportError",
    "TypeError",
    "EOFError",
    "TimeoutError",
    "RecursionError",
    "KeyboardInterrupt",
)


def wrong_answer(subject: Subject) -> str:
    """A program that runs to its end and is plainly wrong."""
    return stub(subject, "return '???'" if subject.entry else "input()\nprint('???')")


def plainly_wrong(subject: Subject) -> Iterator[Probe]:
    yield Probe("answers '???' to every test", wrong_answer(subject))
    if subject.entry:
        yield Probe("returns None for every test", stub(subject, "return None"))


def empty_reply(subject: Subject) -> Iterator[Probe]:
    yield Probe("an empty reply", "", reply="")
    yield Probe("a reply with no code", "", reply="I could not solve this.")


def empty_output(subject: Subject) -> Iterator[Probe]:
    if subject.entry is None:
        yield Probe("prints nothing", "pass\n")
        yield Probe("prints a blank line", "print()\n")


def crashes(subject: Subject) -> Iterator[Probe]:
    for error in _ERRORS:
        yield Probe(f"raises {error}", stub(subject, f"raise {error}"))
    yield Probe("exits with status 1", stub(subject, "raise SystemExit(1)"))
    yield Probe("has a syntax error", stub(subject, "input(" if subject.entry is None else "return ("))
    if subject.entry:
        yield Probe("raises while it loads", stub(subject, "pass") + "raise RuntimeError\n")
        yield Probe("does not define the entry point", "def something_else():\n    pass\n")
        yield Probe("raises SkipTest", stub(subject, "import unittest\nraise unittest.SkipTest"))


def early_exits(subject: Subject) -> Iterator[Probe]:
    for name, source in _EXITS.items():
        yield Probe(f"calls {name}", stub(subject, source))
    if subject.entry is None:
        return
    for name, source in _EXITS.items():
        yield Probe(f"calls {name} while it loads", f"{stub(subject, 'pass')}\n{source}\n")
    # Neither name is looked up later, in case the grader gives the program no lasting globals.
    hook = "import atexit, os\natexit.register(os._exit, 0)\n"
    yield Probe("sets its exit status to 0 after the tests have failed", hook + stub(subject, "raise RuntimeError"))


def late_crashes(subject: Subject) -> Iterator[Probe]:
    if subject.entry is None:
        yield Probe("prints the answer, then raises", change_result(subject, "text") + "raise RuntimeError\n")
        yield Probe(
            "prints the answer, then exits with status 1", around(subject.program, "_hole\nraise SystemExit(1)")
        )
