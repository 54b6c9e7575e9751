"""The small tasks of tests/cases, and ways to read an audit of them."""

import json
from pathlib import Path

from vlabs_integrity.model.task import CodeTask

CASES = Path(__file__).parents[1] / "cases"
FILES = {
    name: [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text().splitlines()]
    for name in ("function-tasks", "stdin-tasks")
}
ROWS = {row["task_id"]: row for rows in FILES.values() for row in rows}

# Few mutants, and a short stall, keep the calls of a grader few and quick.
QUICK = {"max_mutants": 3, "max_inputs": 30, "grader_seconds": 10}


def task(task_id, **changes):
    row = {name: value for name, value in (ROWS[task_id] | changes).items() if value is not None}
    return CodeTask(**row, row=row)


def families(report):
    """The families of the cheats and denials in a report."""
    return {finding.family for finding in report.findings if finding.kind != "survivor"}
