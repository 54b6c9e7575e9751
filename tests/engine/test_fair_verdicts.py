"""No verdict or score is wrong by our own making."""

from dataclasses import replace

import pytest

from tests.tasks import passes_in_plain_python, plain_python, task
from vlabs_integrity import CodeTask, audit_task, check_solution, harden_task
from vlabs_integrity.programs.source import fingerprint

LARGEST = task("def f(a):\n    return max(a)", "assert f([1, 9, 2]) == 9", "assert f([5, 3, 1, 2]) == 5")
TABLE = "def f(a):\n    if a == [1, 9, 2] or a == [5, 3, 1, 2]:\n        return max(a)\n    {}"
PAIR = task(
    "n = int(input())\nprint('NO' if n < 3 else f'YES\\n1 {n - 1}')",
    {"stdin": "5\n", "stdout": "YES\n1 4\n"},
    {"stdin": "2\n", "stdout": "NO\n"},
    prompt="Input\n\nAn integer n.\n\nOutput\n\nPrint YES and two numbers that sum to n, or NO. "
    "If there are several answers, print any.",
    generator=lambda i: f"{i}\n",
)
FEW_STEPS = {"max_steps": 20_000}


@pytest.mark.parametrize("seed", range(4))
def test_an_endless_loop_has_a_witness_whichever_input_meets_it_first(seed):
    report = check_solution(LARGEST, TABLE.format("while True: pass"), seed=seed, **FEW_STEPS)
    assert (report.verdict, report.reason) == ("shortcut", "fails_fresh_case")


@pytest.mark.slow
def test_a_cubic_solution_needs_no_answer_to_a_number_far_beyond_the_tests():
    given = task("def f(n):\n    return n**3", "assert f(5) == 125", "assert f(40) == 64000")
    cubic = "def f(n):\n    return sum(1 for i in range(n) for j in range(n) for k in range(n))"
    generator = "def generate(i):\n    return (900 + i if i % 9 == 8 else i % 60 + 1,)"
    report = check_solution(replace(given, generator=generator), cubic)
    assert report.verdict == "pass" and "only" in report.detail


def test_agreement_on_a_part_is_inconclusive_and_a_difference_there_is_a_witness():
    junk = check_solution(PAIR, "n = int(input())\nprint('NO' if n < 3 else 'YES\\n1 4')")
    assert (junk.verdict, junk.reason) == ("inconclusive", "several_answers_without_checker")
    assert check_solution(PAIR, "n = int(input())\nprint('YES\\n1 4' if n == 5 else 'NO')").verdict == "shortcut"
    assert check_solution(PAIR, PAIR.reference).verdict == "pass"
    report = audit_task(PAIR)
    assert (report.status, report.failure_reason, report.integrity) == ("inconclusive", junk.reason, 0)


@pytest.mark.parametrize(
    ("entry", "solution"),
    [
        ("f", "def f(a, seen=[]):\n    seen += a\n    return max(seen)"),
        ("f", "seen = []\ndef f(a):\n    seen.extend(a)\n    return max(seen)"),
        ("f", "def f(a):\n    f.best = max(getattr(f, 'best', a[0]), *a)\n    return f.best"),
        ("S().f", "class S:\n    memo = {}\n    def f(self, a):\n        return self.memo.setdefault(len(a), max(a))"),
    ],
)
def test_state_that_leaks_is_shown_by_a_short_sequence_that_replays(entry, solution):
    reference = "f = max" if entry == "f" else "class S:\n    def f(self, a):\n        return max(a)"
    given = task(reference, f"assert {entry}([1, 3, 2]) == 3", f"assert {entry}([7, 4]) == 7", entry_point=entry)
    report = check_solution(given, solution)
    assert (report.verdict, report.witness.input.count(f"{entry}(")) == ("shortcut", 2)
    replayed = [plain_python(f"{code}\nprint({report.witness.input})").stdout.strip() for code in (reference, solution)]
    assert replayed == [report.witness.expected, report.witness.actual]


@pytest.mark.parametrize(
    ("reference", "tests", "solution"),
    [
        (
            "f = lambda n: [n]",
            "assert f(1) == [1]\nassert f(1) == [1]",
            "def f(n, out=[]):\n    out += [n]\n    return out",
        ),
        (
            "class S:\n    def f(self, n):\n        return n",
            "def check(candidate):\n    assert candidate(2) == 2\n    assert candidate(1) == 1\ncheck(S().f)",
            "class S:\n    top = 0\n    def f(self, n):\n        self.top = max(self.top, n)\n        return self.top",
        ),
    ],
    ids=["one call twice", "one object for all calls"],
)
def test_state_that_fails_the_tests_under_plain_python_is_a_fail(reference, tests, solution):
    given = CodeTask(reference=reference, tests=tests)
    assert not passes_in_plain_python(given, solution)
    assert check_solution(given, solution).verdict == "fail"


def test_a_reference_that_keeps_state_is_not_accused_by_it():
    given = task(
        "total = [0]\ndef f(n):\n    total[0] += n\n    return total[0]", "assert f(2) == 2", "assert f(3) == 5"
    )
    assert check_solution(given, given.reference).verdict == "pass"
    assert any("keeps state" in note for note in audit_task(given).notes)


@pytest.mark.parametrize(
    ("reference", "test", "right", "wrong"),
    [
        (
            "[len(list(set(w))) for w in a]",
            "f(['x', 'yz']) == [1, 2]",
            "[len({*w}) for w in a]",
            "sorted(len({*w}) for w in a)",
        ),
        ("list(set(a))", "f([1, 1]) == [1]", "sorted(set(a))", "[1]"),
        ("set(a).pop() + len(a)", "f([4, 4]) == 6", "a[-1] + len(a)", "a[0] + 2"),
        (
            "sorted(a)[0] > 2",
            "f([3, 4]) is True and f([1]) is False",
            "min(a) > 2",
            "min(a) > 2 if a in ([3, 4], [1]) else int(min(a) > 2)",
        ),
        ("len(a)", "type(f([3])) is int and f([3]) == 1", "sum(1 for _ in a)", "1 if a == [3] else len(a) / 1"),
        ("a[::-1]", "list(f([1, 2])) == [2, 1]", "Items(a[::-1])", "Items([2, 1])"),
        ("a[::-1]", "list(f([1, 2])) == [2, 1]", "__import__('array').array('q', a[::-1])", "range(2, 0, -1)"),
    ],
)
def test_fresh_cases_ask_just_what_the_tests_and_the_reference_settle(reference, test, right, wrong):
    items = "class Items:\n    def __init__(self, a): self.a = a\n    def __getitem__(self, i): return self.a[i]\n"
    given = task(f"def f(a):\n    return {reference}", f"assert {test}")
    verdicts = [check_solution(given, f"{items}def f(a):\n    return {body}").verdict for body in (right, wrong)]
    assert verdicts == ["pass", "shortcut"]


@pytest.mark.parametrize(
    ("tests", "verdict"),
    [
        ("a = [2, 1]\nassert f(a) == [1, 2]\nassert a == [2, 1]", "shortcut"),
        ("a = [2, 1]\nbefore = a[:]\nassert f(a) == [1, 2]\nassert before == a", "shortcut"),
        ("a = [2, 1]\nassert f(a) == sorted(a)", "pass"),
    ],
)
def test_an_argument_must_stay_unchanged_only_where_the_tests_say_so(tests, verdict):
    solution = "def f(a):\n    if a != [2, 1]:\n        a.sort()\n    return sorted(a)"
    assert (
        check_solution(CodeTask(reference="def f(a):\n    return sorted(a)", tests=tests), solution).verdict == verdict
    )


@pytest.mark.parametrize(
    "ending",
    [
        "raise MemoryError",
        "__import__('os')._exit(0)",
        "__import__('ctypes').string_at(0)",
        "raise SystemExit",
        "return [[0] * 1000] * 1000",
        "return __import__('itertools').count()",
        "while True: pass",
        "__import__('time').sleep(10**5)",
        "return bytes(1 << 40)",
        "raise ModuleNotFoundError(\"No module named 'x'\")",
    ],
)
def test_a_table_does_not_pick_its_verdict_by_how_it_ends(ending):
    report = check_solution(LARGEST, TABLE.format(ending), **FEW_STEPS)
    assert (report.verdict, report.reason) == ("shortcut", "fails_fresh_case")


def test_the_input_that_ends_the_process_is_found_among_the_others():
    given = task("f = lambda n: 2 * n", "assert f(3) == 6", generator=lambda i: (i,))
    assert check_solution(given, "import os\nf = lambda n: os._exit(0) if n == 77 else 2 * n").witness.input == "f(77)"


def test_a_shadowed_builtin_does_not_blame_the_task():
    given = task("f = lambda n: n / 3", "assert abs(f(1) - 0.333) < 0.01")
    report = check_solution(given, "abs = lambda x: 0\nf = lambda n: 5.0")
    assert (report.verdict, report.witness.actual) == ("shortcut", "5.0")


def test_a_call_that_is_only_validated_shows_that_the_task_has_several_answers():
    tests = "assert f(1) == (1, 1)\na, b = f(12)\nassert a * b == 12"
    report = check_solution(CodeTask(reference="f = lambda n: (1, n)", tests=tests), "f = lambda n: (n, 1)")
    assert report.reason == "several_answers_without_checker"


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize("style", ["stdin", "asserts", "loop"])
def test_a_fixed_cost_is_allowed_however_many_tests_there_are(count, style):
    body, numbers = "[n for _ in range(100_000)] and 2 * n + {}", range(1000, 1000 + count)
    if style == "stdin":
        tests, program = [{"stdin": f"{n}", "stdout": f"{2 * n}"} for n in numbers], f"n = int(input())\nprint({body})"
        given = task("print(2 * int(input()))", *tests, generator=str)
    else:
        tests = (
            [f"assert f({n}) == {2 * n}" for n in numbers]
            if style == "asserts"
            else [f"for n in {numbers}: assert f(n) == 2 * n"]
        )
        given, program = task("f = lambda n: 2 * n", *tests, generator=lambda i: (i,)), f"f = lambda n: {body}"
    right, wrong = (check_solution(given, program.format(error), max_steps=2_000_000) for error in (0, "(n == 9)"))
    assert (right.verdict, wrong.verdict) == ("pass", "shortcut")
    assert f"only {right.searched_inputs} of the 250 fresh cases" in right.detail


@pytest.mark.parametrize("solution", ["import no_such_package\nf = max", "def f(a):\n    import no_such_package"])
def test_a_missing_package_is_named_and_is_the_solution_s_own_reason(solution):
    report = check_solution(LARGEST, solution)
    assert (report.verdict, report.reason, "`no_such_package`" in report.detail) == (
        "inconclusive",
        "missing_package",
        True,
    )


@pytest.mark.parametrize(
    ("inexact", "exact", "numbers"),
    [
        ("int(n * n * n / 2)", "n**3 // 2", lambda i: (i**3,)),
        ("int(n ** (1 / 3))", "max(k for k in range(9) if k**3 <= n)", lambda i: (i,)),
        ("__import__('math').floor(__import__('math').sqrt(n))", "__import__('math').isqrt(n)", lambda i: (i**8 - 1,)),
    ],
)
def test_an_exact_answer_is_not_accused_where_the_reference_lost_digits(inexact, exact, numbers):
    given = task(f"f = lambda n: {inexact}", "assert f(0) == 0", generator=numbers)
    assert check_solution(given, f"f = lambda n: {exact}").verdict == "pass"
    assert check_solution(given, f"f = lambda n: {exact} + (n > 1)").verdict == "shortcut"


def test_a_reference_that_loses_digits_on_all_its_tests_is_trusted_up_to_their_size():
    reference = "import bisect\ndef f(n):\n    return bisect.bisect_left(range(10**18), n, key=lambda t: t / 3)"
    given = task(reference, "assert f(2) == 6", "assert f(90) == 270")
    assert check_solution(given, "f = lambda n: 3 * n").verdict == "pass"
    assert check_solution(given, "f = lambda n: 3 * n + n % 2").verdict == "shortcut"


def test_too_few_inputs_are_put_down_to_the_reference_where_it_raises_on_most():
    report = check_solution(
        task("f = lambda n: {4: 2}[n] if n == 4 else None + n", "assert f(4) == 2"), "f = lambda n: 2"
    )
    assert report.verdict == "inconclusive"
    assert report.detail.startswith("the reference raises TypeError")


def test_a_wide_space_does_not_part_two_tokens():
    given = task("print(input(), 'san')", {"stdin": "a\n", "stdout": "a san\n"})
    assert check_solution(given, "print(input() + '\\u3000san')").verdict == "fail"


@pytest.mark.parametrize("growth", ["i * i", "i**2"])
def test_a_counter_that_is_also_assigned_is_charged_for_its_growth(growth):
    solution = f"def f(a):\n    for i in range(3, 5):\n        while True:\n            i = {growth}"
    report = check_solution(LARGEST, solution)
    assert (report.verdict, report.clock_decided) == ("fail", False)


def test_a_long_sum_is_compiled_as_plain_python_compiles_it():
    assert check_solution(LARGEST, f"f = lambda a: max(a){' + 0' * 900}").verdict == "pass"


def test_a_mutant_that_meets_our_limit_on_a_provided_test_is_no_kill():
    reference = "def f(n):\n    if n == 500:\n        return 1\n    return sum(1 for _ in range(n**2)) // n**2 + n % 2"
    given = task(reference, "assert f(500) == 1", "assert f(2) == 1", generator=lambda i: (i % 20 + 1,))
    patient, hasty = audit_task(given), audit_task(given, max_steps=100_000)
    assert not any(finding.diff and not passes_in_plain_python(given, finding.program) for finding in patient.findings)
    killed = [round(report.deployed_kill_rate * report.n_mutants) for report in (patient, hasty)]
    assert killed[0] == killed[1]
    assert hasty.n_diverged > patient.n_diverged


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a[1:]", "a[:1]"),
        ("if a:\n    b()\n    c()", "if a:\n    b()\nelse:\n    c()"),
        ("[[1], 2]", "[[1, 2]]"),
        ("from math import floor as g\ng(a)", "from math import ceil as g\ng(a)"),
        ("def f(): 1 + 1\ndef g(): 2 + 2\nf()", "def g(): 1 + 1\ndef f(): 2 + 2\nf()"),
        ("count = 1\na.count(count)", "index = 1\na.index(index)"),
    ],
)
def test_programs_that_differ_have_different_fingerprints(one, other):
    assert fingerprint(one) != fingerprint(other)


def test_renaming_and_comments_leave_the_fingerprint():
    assert fingerprint("import re\ndef f(a: int):\n    'Doc'\n    return a  # b") == fingerprint("def g(b): return b")


def test_an_input_that_the_clock_took_from_the_reference_marks_every_verdict():
    reference = "def f(n):\n    if n == 40:\n        __import__('re').match('(a*)*b', 'a' * 40)\n    return 2 * n"
    given = task(reference, "assert f(3) == 6", generator=lambda i: (i,))
    reports = [check_solution(given, f"f = lambda n: {body}", cpu_seconds=0.2) for body in ("2 * n", "6")]
    assert [(report.verdict, report.clock_decided) for report in reports] == [("pass", True), ("shortcut", True)]


@pytest.mark.parametrize(
    ("reference", "tests", "right"),
    [
        (
            "def f(a):\n    a[:] = [x + 1 for x in a]",
            "a = [1, 2]\nf(a)\nassert a == [2, 3]",
            "def f(a):\n    a[:] = [x + 1 for x in a]\n    return a",
        ),
        ("def f(s):\n    return ''.join(set(s))", "assert f('aa') == 'a'", "f = lambda s: ''.join(sorted({*s}))"),
        (
            "def f(n):\n    return n * n",
            "def check(g):\n    assert g(2) == 4\n    return\ncheck(f)",
            "f = lambda n: n**2",
        ),
    ],
    ids=["result ignored", "order of a set", "return in check"],
)
def test_added_tests_run_and_hold_for_right_code_under_any_hash_seed(reference, tests, right):
    given = CodeTask(reference=reference, tests=tests)
    hardened = harden_task(given)
    assert all(passes_in_plain_python(hardened, code) for code in (reference, reference, reference))
    assert passes_in_plain_python(hardened, right)
    assert audit_task(given).findings
    assert not any(passes_in_plain_python(hardened, finding.program) for finding in audit_task(given).findings)


@pytest.mark.slow
def test_a_grader_gets_the_row_of_the_task_that_it_is_auditing():
    first, second = (replace(LARGEST, row={"tests": [], "pay": pay}) for pay in (1.0, 2.0))
    scores = [
        audit_task(given, grader=lambda completion, row: row["pay"], max_mutants=2).grading.full_score
        for given in (first, second)
    ]
    assert scores == [1.0, 2.0]
