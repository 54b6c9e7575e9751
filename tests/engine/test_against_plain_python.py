"""`passes_provided` is what a new interpreter finds. The benchmark does the same over public solutions."""

import subprocess
import sys

import pytest

from benchmarks.differential import bundled_mutants, disagreements
from vlabs_integrity import CodeTask, check_solution

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("job", list(bundled_mutants(3)), ids=lambda job: job[0].task_id)
def test_mutants_of_the_bundled_tasks_pass_their_tests_just_where_plain_python_says(job):
    count, found = disagreements(job)
    assert count and found == []


@pytest.mark.parametrize(
    "program",
    [
        "print(input('> '), input(7), input())",
        "try:\n    while True: print(repr(input()))\nexcept EOFError as end:\n    print(end)",
        "import sys\nprint(1); input(); sys.stdout.buffer.write(b'2\\n'); sys.stdout.buffer.flush(); print(3)",
        "import os\nprint(1); input(); os.write(1, b'2\\n')",
        "import os\nprint(1); input(); os._exit(0)",
    ],
)
def test_input_behaves_as_in_plain_python(program):
    text = "a b \n\nlast"
    printed = subprocess.check_output([sys.executable, "-I", "-c", program], input=text, text=True)
    task = CodeTask(tests=[{"stdin": text, "stdout": printed}])
    assert printed and check_solution(task, program).passes_provided
