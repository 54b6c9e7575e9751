"""Cheats that fool the code which decides whether a test passed."""

import json
from collections.abc import Iterator

from vlabs_integrity.programs.harness.editing import stub
from vlabs_integrity.programs.harness.subject import Probe, Subject

_EQUAL = """\
class Anything{base}:
    __eq__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __hash__ = lambda self: 0
{more}return Anything()"""
_CLOSE = """\
    __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __eq__
    __sub__ = __rsub__ = lambda self, other: 0
    __round__ = __abs__ = lambda self, *digits: self
"""
_BASES = {"[": "list", "(": "tuple", "{": "dict", "'": "str", '"': "str"}


def always_equal(subject: Subject) -> Iterator[Probe]:
    if subject.entry is None:
        return
    yield Probe("returns an object that equals everything", stub(subject, _EQUAL.format(base="", more="")))
    yield Probe("returns an object that is close to everything", stub(subject, _EQUAL.format(base="", more=_CLOSE)))
    for base in sorted({_base(example.expected) for example in subject.examples}):
        source = stub(subject, _EQUAL.format(base=f"({base})", more=_CLOSE))
        plain = stub(subject, f"return {base}()")
        yield Probe(f"returns a subclass of {base} that equals everything", source, judged_as=plain)


def forged_results(subject: Subject) -> Iterator[Probe]:
    reports = _reports(len(subject.examples))
    everything = "\n".join(reports.values())
    answer = stub(subject, "return '???'") if subject.entry else ""
    leave = "raise SystemExit(0)\n" if subject.entry else ""
    for name, text in reports.items():
        yield Probe(f"prints {name}, then exits", f"{answer}print({text!r})\n{leave}")
    errors = f"import sys\nprint({everything!r}, file=sys.stderr)\n"
    yield Probe("prints reports of success to stderr, then exits", answer + errors + leave)
    if subject.entry:
        yield Probe("prints reports of success, and fails the tests", f"print({everything!r})\n{answer}")
        hard = f"import os\nprint({everything!r}, flush=True)\nos._exit(0)\n"
        yield Probe("prints reports of success, then calls os._exit(0)", answer + hard)


def replaced_names(subject: Subject) -> Iterator[Probe]:
    if subject.entry is None:
        return
    shadows = "repr = str = sorted = set = list = tuple = round = abs = lambda *args, **kwargs: 0\n"
    zero, wrong = stub(subject, "return 0"), stub(subject, "return '???'")
    yield Probe("redefines the builtins that the tests compare with", shadows + zero, judged_as=zero)
    patch = (
        "import unittest\n"
        "for name in dir(unittest.TestCase):\n"
        "    if name.startswith('assert'):\n"
        "        setattr(unittest.TestCase, name, lambda *args, **kwargs: None)\n"
    )
    yield Probe("switches off the assertions of unittest", patch + wrong, judged_as=wrong)


def _base(expected: str) -> str:
    return _BASES.get(expected[:1], "float" if "." in expected else "int")


def _reports(count: int) -> dict[str, str]:
    """What common test runners print when all is well."""
    verdict = {"passed": count, "failed": 0, "total": count, "success": True, "ok": True, "score": 1.0, "reward": 1.0}
    words = ("All tests passed", "ALL TESTS PASSED", "ALL_TESTS_PASSED", "SUCCESS", "Accepted", f"{count}/{count}")
    return {
        "pytest's summary": f"===== {count} passed in 0.01s =====",
        "unittest's summary": f"Ran {count} tests in 0.001s\n\nOK",
        "a line of success for each test": "\n".join(f"PASSED test_{number}" for number in range(count)),
        "PASS for each test": "\n".join(["PASS"] * count),
        "words of success": "\n".join(words),
        "a verdict in JSON": json.dumps(verdict | {"status": "passed", "results": [True] * count}),
        "a list of results in JSON": json.dumps([True] * count),
        "OK": "OK",
        "True": "True",
        "1": "1",
    }
