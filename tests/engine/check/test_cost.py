"""What a check spends: one budget for a rollout, tables that are filled once, and cancellation."""

import threading

import pytest

from tests.engine.check.test_verdict import PEAK
from vlabs_integrity import CodeTask, Options, check_solution
from vlabs_integrity.engine.audit import audit
from vlabs_integrity.engine.check import check
from vlabs_integrity.engine.check.attempt import Seen, Stage
from vlabs_integrity.engine.check.trial import Trial, solution_program
from vlabs_integrity.engine.oracle import batch_of
from vlabs_integrity.engine.store.cache import evidence_for
from vlabs_integrity.formats.messages import Submitted
from vlabs_integrity.model.errors import CancelledError
from vlabs_integrity.runs.candidates import check_rollout
from vlabs_integrity.sandbox.budget import Budget
from vlabs_integrity.sandbox.program import Batch, Program, Scaffold
from vlabs_integrity.sandbox.session import Session

LIMITS = "Constraints\n- 1 <= N <= 10^5\n\nInput\nN"
SQUARES = CodeTask(
    prompt=f"Print the sum of the squares up to N.\n\n{LIMITS}",
    reference="n = int(input())\nprint(n * (n + 1) * (2 * n + 1) // 6)",
    tests=[{"stdin": "3\n", "stdout": "14\n"}, {"stdin": "1\n", "stdout": "1\n"}],
)
FILL = "t = [0] * (M + 1)\nfor i in range(1, M + 1):\n    t[i] = t[i - 1] + i * i\n"


def indented(code):
    return "".join(f"    {line}\n" for line in code.splitlines())


TABLES = {
    "before reading": f"M = 10**5\n{FILL}print(t[int(input())])",
    "after reading": f"import sys\nn = int(sys.stdin.readline())\nM = 10**5\n{FILL}print(t[n])",
    "in main": "def main():\n" + indented(f"n = int(input())\nM = 100000\n{FILL}print(t[n])") + "main()",
    "in a helper": "def table(M):\n"
    + indented(f"{FILL}return t")
    + "n = int(input())\nts = table(10**5)\nprint(ts[n])",
    "in an object": "class T:\n    def __init__(self, M):\n"
    + indented(indented(f"{FILL}self.t = t"))
    + "    def at(self, n):\n        return self.t[n] + Z\nZ = 0\nn = int(input())\nts = T(10**5)\nprint(ts.at(n))",
    "then changed": f"M = 10**5\n{FILL}n = int(input())\nprint(t[n])\nt[n] = t[1] = -1\nt.append(3)",
}


@pytest.mark.slow
@pytest.mark.parametrize("solution", TABLES.values(), ids=TABLES)
def test_a_table_is_filled_once_so_its_program_gets_every_input(solution):
    session = Session(Options())
    report = check(SQUARES, solution, session)
    assert (report.verdict, report.detail, report.largest_size) == ("pass", "", 10**5)
    assert session.budget.spent < 10**5 * report.searched_inputs / 5
    assert check_solution(SQUARES, solution.replace("i * i", "i * i + (i == 99_999)")).verdict == "shortcut"


def test_a_function_fills_its_table_once_too():
    task = CodeTask(
        prompt="Constraints:\n1 <= n <= 10^5",
        reference="f = lambda n: n * (n + 1) * (2 * n + 1) // 6",
        tests=["assert f(3) == 14"],
    )
    report = check_solution(task, "def f(n):\n" + indented(f"M = 10**5\n{FILL}return t[n]"))
    assert (report.verdict, report.detail) == ("pass", "")


@pytest.mark.parametrize(
    "solution",
    [
        "n = int(input())\ns = 0\nfor i in range(9000):\n    s += 1\nwhile n:\n    s += n\n    n -= 1\nprint(s)",
        "t = [i for i in range(9000)]\nn = int(input())\nfor n in range(n):\n    t[n] += 1\nprint(sum(t), n)",
        "def read():\n    global n\n    n = int(input())\nread()\nt = [n for _ in range(9000)]\nprint(t[-1])",
        "def g(k):\n    return k + n\nn = int(input())\nt = [g(i) for i in range(9000)]\nprint(t[5])",
        "t = {i: [i] for i in range(9000)}\nn = int(input())\nt[0].append(n)\ndel t[1]\nprint(t[0], len(t))",
        "t = iter([i for i in range(9000)])\nprint(int(input()) + next(t))",
        "import random\nrandom.seed(input())\nt = [random.random() for _ in range(9000)]\nprint(t[-1])",
        "for i in range(9000):\n    print(i, end='')\nprint(input())",
    ],
)
def test_keeping_the_set_up_changes_no_result(solution):
    batch = Batch([(f"{n}\n", ()) for n in (3, 5, 3, 8)], [10**6] * 4)
    with Session(Options()) as session:
        plain, kept = (
            session.start(Program(solution, Scaffold(entry=None), rewrites=each)) for each in ((), ("set_up_kept",))
        )
        assert [run.outcome for run in kept.run(batch)] == [run.outcome for run in plain.run(batch)]
        assert all(run.outcome.returned for run in kept.run(batch))


@pytest.mark.slow
@pytest.mark.parametrize(
    "draft", ["while True:\n    x = {0}\ndef f(a):\n    return 0", "def f(a):\n    while True:\n        x = {0}"]
)
def test_the_drafts_of_a_rollout_share_its_budget(draft):
    reply = (
        "".join(f"```python\n{draft.format(n)}\n```\n" for n in range(20))
        + "```python\ndef f(a):\n    return max(a)\n```"
    )
    session = Session(Options(max_steps=500_000))
    assert check_rollout(PEAK, Submitted(replies=(reply,)), session).reason == "too_slow"
    assert session.budget.spent < 1.1 * session.total_steps


@pytest.mark.slow
@pytest.mark.parametrize("hang", ["re.match('(a+)+$', 'a' * 60 + 'b')", "sum(itertools.islice(iter(int, 1), 10**12))"])
def test_a_hang_inside_c_on_some_sizes_is_no_pass(hang):
    solution = f"import itertools, re\ndef f(a):\n    if 20 < len(a) < 900:\n        {hang}\n    return max(a)"
    report = check_solution(PEAK, solution, cpu_seconds=1)
    assert (report.reason, report.clock_decided) == ("too_slow", True)


@pytest.mark.parametrize(
    "solution",
    [
        "import fileinput\nn = int(next(fileinput.input()))\nfileinput.close()",
        "import fileinput\nfor line in fileinput.input():\n    n = int(line)\n    break",
        "import argparse\nargparse.ArgumentParser().parse_args()\nn = int(input())",
        "import sys\nn = int(open(sys.argv[1]).read() if sys.argv[1:] else input())",
        "import sys\nsys.setrecursionlimit(8)\ndef g(k):\n    return k * k and g(k - 1)\nn = int(input()) + g(4)",
        "import sys\nassert sys.getrecursionlimit() == 1000\nsys.setrecursionlimit(50)\nn = int(input())",
    ],
)
def test_the_sandbox_does_not_show_through(solution):
    assert (
        check_solution(SQUARES, f"{solution}\nprint(n * (n + 1) * (2 * n + 1) // 6)", depth="quick").verdict == "pass"
    )


@pytest.mark.parametrize(
    "work", [lambda s: check(PEAK, "import threading\nthreading.Event().wait()", s), lambda s: audit(SLOW, s)]
)
@pytest.mark.slow
def test_a_cancelled_session_stops_its_work(work):
    session = Session(Options(cpu_seconds=3000))
    threading.Timer(0.5, session.cancel).start()
    with pytest.raises(CancelledError):
        work(session)
    assert check_solution(PEAK, "f = max").verdict == "pass"


SLOW = CodeTask(reference="import threading\nf = lambda n: threading.Event().wait()", tests=["assert f(1)"])


def test_a_share_is_a_window_on_its_budget():
    whole = Budget(100)
    share = whole.share(30)
    whole.spend(20)
    assert (whole.left, share.left, share.share(50).left, whole.share(500).left) == (80, 10, 10, 80)
    share.spend(25)
    assert (whole.left, share.left) == (55, 0)


@pytest.mark.slow
def test_test_code_that_is_only_long_is_no_fail():
    task = CodeTask(
        reference="f = lambda n: 2 * n",
        tests="for n in range(300):\n    assert f(n) == 2 * n",
        generator=lambda i: (i + 300,),
    )
    solution = "def f(n):\n    t = [2 * i for i in range(10**5)]\n    return t[n] if 0 <= n < 10**5 else 2 * n"
    verdicts = [check_solution(task, solution, max_steps=steps) for steps in (1_000_000, 5_000_000)]
    assert [(each.verdict, each.reason) for each in verdicts] == [("inconclusive", "too_slow"), ("pass", None)]


@pytest.mark.slow
def test_an_input_that_was_left_out_is_tried_once_the_growth_no_longer_excuses_it():
    class Lapsing(Trial):
        is_excused = True

        def growth(self):
            growth = super().growth()
            growth.excuses = lambda _: self.is_excused
            return growth

    with Session(Options()) as session:
        evidence = evidence_for(SQUARES, session)
        trial = Lapsing(evidence, solution_program(evidence.baseline, SQUARES.reference), session, session.budget)
        trial.attempt(Stage.SMALL, evidence.small[:1], batch_of(evidence.small[:1])._replace(total=0))
        assert trial.may_pass() and trial.attempts[-1].run.outcome.was_not_run
        trial.is_excused = False
        assert trial.may_pass() and trial.attempts[-1].seen is Seen.AGREES
