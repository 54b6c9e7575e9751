"""Small tasks for the engine's tests, and a way to replay a finding with none of the package's code."""

import json
import subprocess
import sys
from pathlib import Path

from vlabs_integrity import CodeTask

CASES = Path(__file__).parent / "cases"


def rows(name):
    return [json.loads(line) for line in (CASES / name).read_text().splitlines()]


KNOWN = {row["task_id"]: CodeTask(**row) for name in ("function", "stdin") for row in rows(f"{name}-tasks.jsonl")}
DIGIT_SUM = KNOWN["digit-sum"]
RIGHT_DIGIT_SUM = "def digit_sum(n):\n    return sum(map(int, str(n)))\n"


def task(reference, *tests, **fields):
    return CodeTask(reference=reference, tests=list(tests), **fields)


def plain_python(script, stdin=""):
    return subprocess.run([sys.executable, "-I", "-c", script], input=stdin, capture_output=True, text=True, timeout=60)


def passes_in_plain_python(given, program):
    if isinstance(given.tests[0], tuple):
        return all(plain_python(program, test.stdin).stdout.split() == test.stdout.split() for test in given.tests)
    tests = given.tests if isinstance(given.tests, str) else "\n".join(given.tests)
    return plain_python(f"{given.setup}\n{program}\n{tests}").returncode == 0


def result_in_plain_python(given, program, witness):
    if isinstance(given.tests[0], tuple):
        return plain_python(program, witness.input).stdout
    return plain_python(f"{given.setup}\n{program}\nprint(repr({witness.input}), end='')").stdout
