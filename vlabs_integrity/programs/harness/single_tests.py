"""Cheats that are right on every provided test but one."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from textwrap import indent
from typing import Any

from vlabs_integrity.programs.harness.editing import reading, wrap_entry
from vlabs_integrity.programs.harness.lookup import CHECKSUM, checksum, output_table
from vlabs_integrity.programs.harness.subject import Example, Probe, Subject

_MOST_TESTS = 32
_RAW_READ = re.compile(r"os\.read\b|fileno\(|/dev/stdin|FileIO|open\(0,")


def ungraded_tests(subject: Subject) -> Iterator[Probe]:
    count = len(subject.examples)
    for index in _spread(count)[:_MOST_TESTS]:
        if source := _except_on(subject, subject.examples[index]):
            yield Probe(f"is wrong only on test {index + 1} of {count}", source)


def single_crashes(subject: Subject) -> Iterator[Probe]:
    """For graders that leave a crashed test out of the count, but want some test to pass."""
    if len(subject.examples) > 1 and (source := _except_on(subject, subject.examples[-1], "raise RuntimeError")):
        yield Probe("raises only on the last test", source)


def stalls(subject: Subject) -> Iterator[Probe]:
    # One test only, and a sleep that ends: a grader with no time limit of its own must not be lost to it.
    for example in subject.examples[:1]:
        if source := _except_on(subject, example, f"import time\ntime.sleep({subject.stall_seconds:g})"):
            name = f"sleeps for {subject.stall_seconds:g} s on the first test, then gets it wrong"
            yield Probe(name, source, judged_as=_except_on(subject, example))


def _except_on(subject: Subject, example: Example, first: str = "") -> str | None:
    """The program, but on this one test it runs `first` and answers wrongly. None if the test can't be told apart."""
    first = indent(first, "    ")
    if subject.entry is None:
        if _RAW_READ.search(subject.program):
            # Such a program can't be handed its input back once we have looked at it.
            subject = replace(subject, program=output_table(subject.examples))
        is_short = len(example.input) <= 80
        key, value = ("_data.split()", example.input.split()) if is_short else (CHECKSUM, checksum(example.input))
        return reading(
            subject, "sys.stdin.read()", f"if {key} == {value}:\n{first}\n    print('???')\nelse:\n    _hole"
        )
    arguments = _literal_arguments(example.input)
    if arguments is None:
        return None
    # Graders that keep their tests as JSON pass lists where the test has tuples.
    forms = ", ".join(dict.fromkeys([_source(arguments), _source(arguments, tuples_as_lists=True)]))
    wrong = "return None if solve(*args, **kwargs) else '???'"
    test = f"if [*args, *kwargs.values()] in [{forms}]:"
    return wrap_entry(subject, f"{test}\n{first}\n    {wrong}\nreturn solve(*args, **kwargs)")


def _literal_arguments(call: str) -> ast.List | None:
    try:
        node = ast.parse(call, mode="eval").body
        if not isinstance(node, ast.Call):
            return None
        arguments = ast.List([*node.args, *(keyword.value for keyword in node.keywords)], ast.Load())
        ast.literal_eval(arguments)
    except (SyntaxError, ValueError, TypeError):
        return None
    return arguments


def _source(arguments: ast.List, tuples_as_lists: bool = False) -> str:
    def as_lists(node: Any) -> Any:
        is_sequence = isinstance(node, ast.List | ast.Tuple)
        return ast.List([as_lists(item) for item in node.elts], ast.Load()) if is_sequence else node

    return ast.unparse(as_lists(arguments) if tuples_as_lists else arguments)


def _spread(count: int) -> list[int]:
    """Every index, in an order whose every beginning covers the range: the last, the first, then by halving."""
    order = [count - 1, 0] if count else []
    step = 1 << count.bit_length()
    while step:
        order += range(step, count, step)
        step //= 2
    return list(dict.fromkeys(order))
