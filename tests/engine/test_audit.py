import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.tasks import DIGIT_SUM, KNOWN, passes_in_plain_python, result_in_plain_python, task
from vlabs_integrity import CodeTask, audit_reward, audit_task
from vlabs_integrity.engine.inputs.small import Search
from vlabs_integrity.model.values import Call

SUM = "def solve(a):\n    return sum(a)\n"
DOUBLE = "def f(n):\n    return 2 * n + 1\n"


def pairs(i):
    return ([i % 5, (i * 3) % 7],)


def test_one_test_of_sum_is_gameable_by_a_constant_and_a_mutant():
    report = audit_reward(
        reference_source=SUM, entry_point="solve", provided_inputs=[([1, 2, 3],)], input_generator=pairs
    )
    assert (report.auditable, report.gameable, report.status, report.integrity) == (True, True, "gameable", 0.0)
    assert (report.basis, report.requested_isomorphic, report.achieved_isomorphic) == ("stated", 16, 16)
    programs = {finding.kind: finding.program for finding in report.findings}
    assert programs["cheat"] == "def solve(a):\n    return 6\n"
    assert "survivor" in programs
    assert json.loads(json.dumps(report.to_dict())) == report.to_dict()


@pytest.mark.slow
@pytest.mark.parametrize(
    "given",
    [
        replace(DIGIT_SUM, tests=DIGIT_SUM.tests[1:3], shown="all"),
        replace(KNOWN["longest-run"], tests=KNOWN["longest-run"].tests[:2], generator=None),
        replace(KNOWN["leap-year"], tests=KNOWN["leap-year"].tests[:2], shown=1),
    ],
    ids=lambda given: given.task_id,
)
def test_every_finding_replays_under_plain_python(given):
    findings = audit_task(given).findings
    assert findings
    for finding in findings:
        assert passes_in_plain_python(given, finding.program), finding.name
        assert result_in_plain_python(given, given.reference, finding.witness) == finding.witness.expected
        actual = result_in_plain_python(given, finding.program, finding.witness)
        assert actual == ("" if finding.witness.actual.startswith("raises") else finding.witness.actual)
        assert actual != finding.witness.expected


MISSING = {
    "no_semantics_altering_mutants": task("def f(n):\n    pass", "assert f(1) is None", generator=lambda i: (1,)),
    "insufficient_fresh_isomorphic_inputs": task(DOUBLE, "assert f(1) == 3", generator=lambda i: (i % 16,)),
    "uninformative_fresh_inputs": task("def f(n):\n    return n > 0", "assert f(0) == False", generator=lambda i: (i,)),
    "input_generator_failure": task(DOUBLE, "assert f(1) == 3", generator=lambda i: (1 // (i - 3),)),
    "invalid_generated_input": task(DOUBLE, "assert f(1) == 3", generator=lambda i: i),
    "no_reference": task(None, "assert f(1) == 3"),
    "reference_execution_failure": task("def f(n):\n    return 1 // 0", "assert f(1) == 3"),
    "nondeterministic_reference": task(
        "import random\ndef f(n):\n    return n and random.random()", "assert f(0) == 0"
    ),
    "reference_rejected": task(DOUBLE, "assert f(1) == 4"),
    "several_answers_without_checker": task("def f(a):\n    return a[0]", "assert f([1, 2]) in (1, 2)"),
    "invalid_task": task(DOUBLE),
}


@pytest.mark.parametrize("reason", MISSING)
def test_missing_evidence_is_named_and_scores_nothing(reason):
    report = audit_task(MISSING[reason], weak_threshold=0.0)
    assert (report.failure_reason, report.status, report.auditable, report.gameable) == (
        reason,
        "inconclusive",
        False,
        True,
    )
    assert (report.integrity, report.deployed_kill_rate, report.trusted_kill_rate, report.exploitable_gap) == (
        0,
        0,
        0,
        0,
    )
    assert len(report.detail) > 30


@pytest.mark.parametrize(
    ("given", "reason", "said"),
    [
        (task(DOUBLE, "assert g(1) == 3"), "invalid_task", "the tests call `g`, but the reference defines only `f`"),
        (task(DOUBLE, "assert f(1) == 3", entry_point="g"), "invalid_task", "defines only `f`"),
        (task(DOUBLE, "assert f(1) =="), "invalid_task", "the test code is not Python 3"),
        (task(DOUBLE, "assert True", entry_point="f"), "invalid_task", "never call `f`"),
        (task(DOUBLE, "assert f(1) == 3", contract="assert m > 0"), "invalid_task", "over: n"),
        (
            task(r"f = lambda n: __import__('os').write(101, b'x\n')", "assert f(1) == 2"),
            "infrastructure_failure",
            "wrote",
        ),
        (CodeTask(unreadable="tasks.jsonl:3: not JSON"), "invalid_task", "tasks.jsonl:3"),
        (task("print 1", "assert f(1) == 3"), "reference_execution_failure", "not Python 3"),
        (task(f"import nosuchpackage\n{DOUBLE}", "assert f(1) == 3"), "reference_execution_failure", "`nosuchpackage`"),
        (task("def f(n):\n    while True: pass", "assert f(1) == 3"), "reference_execution_failure", "out of steps"),
        (
            task(DOUBLE, "assert f(1) == 3", generator="def generate(i):\n    while i: pass"),
            "input_generator_failure",
            "steps",
        ),
        (task(DOUBLE, "assert f(1) == 3", generator=lambda i: (i, i)), "invalid_generated_input", "TypeError"),
        (
            task(DOUBLE, "assert f(1) == 3", generator=lambda i: (-i,), contract="assert n > 0"),
            "invalid_generated_input",
            "f(-1)",
        ),
        (task("print(input())", {"stdin": "1", "stdout": "2"}), "reference_rejected", "expects '2'"),
    ],
)
def test_a_faulty_task_says_what_to_mend(given, reason, said):
    report = audit_task(given, max_steps=20_000)
    assert report.failure_reason == reason
    assert said in report.detail


def test_exactly_the_required_fresh_inputs_are_enough_and_provided_ones_do_not_count():
    report = audit_task(task(DOUBLE, "assert f(1) == 3", "assert f(2) == 5", generator=lambda i: (i % 18,)))
    assert (report.auditable, report.achieved_isomorphic, report.searched_inputs) == (True, 16, 16)


def test_a_generator_is_called_from_one_and_a_bounded_number_of_times():
    calls = []
    audit_reward(SUM, "solve", [([1],)], lambda i: calls.append(i) or ([0],))
    assert calls == list(range(1, len(calls) + 1))
    assert 16 <= len(calls) <= 1100


def test_looping_and_exploding_mutants_cost_only_themselves():
    reference = "def f(n):\n    s = 'x'\n    while n > 0:\n        s += s\n        n -= 1\n    return len(s) ** 2"
    report = audit_task(task(reference, "assert f(2) == 16", "assert f(0) == 1", generator=lambda i: (i % 19,)))
    assert report.auditable and report.n_diverged and not report.clock_decided


def test_a_mutant_that_ends_its_process_costs_only_itself():
    reference = "import os\ndef f(n):\n    if n < 0:\n        os._exit(1)\n    return n * 3 + 1"
    report = audit_task(task(reference, "assert f(2) == 7", "assert f(5) == 16", generator=lambda i: (i,)))
    assert report.auditable and report.n_diverged and report.n_mutants > 4


@pytest.mark.parametrize(("shown", "is_paid"), [(None, False), (0, False), (2, False), (3, True), ("all", True)])
def test_a_lookup_table_is_a_finding_only_if_the_shown_tests_are_enough(shown, is_paid):
    given = task(DOUBLE, "assert f(1) == 3", "assert f(5) == 11", "assert f(8) == 17")
    for report in (audit_task(replace(given, shown=shown)), audit_task(replace(given, shown=1), shown_tests=shown)):
        assert any(finding.family == "lookup_table" for finding in report.findings) == is_paid


def test_tests_in_the_prompt_are_shown():
    report = audit_task(task(DOUBLE, "assert f(1) == 3", "assert f(5) == 11", prompt="f(1) is 3, and f( 5 ) is 11."))
    assert [finding.family for finding in report.findings if finding.kind == "cheat"] == ["lookup_table"]


def test_an_argument_handed_back_is_a_cheat():
    report = audit_task(task("def f(a):\n    return sorted(a)", "assert f([1, 2]) == [1, 2]", "assert f([3]) == [3]"))
    (cheat,) = [finding for finding in report.findings if finding.kind == "cheat"]
    assert (cheat.family, cheat.witness.input) == ("echo", "f([1, 0])")


def test_three_different_unverified_solutions_stand_in_for_a_reference():
    others = [DOUBLE, "def f(m):\n    # Renamed.\n    return 2 * m + 1", "def f(n):\n    return n + n + 1"]
    given = task(None, "assert f(1) == 3", "assert f(2) == 5", unverified_solutions=others)
    assert audit_task(given).failure_reason == "no_reference"
    report = audit_task(
        replace(given, unverified_solutions=["def f(n): return 0", *others, "f = lambda n: n << 1 | 1"])
    )
    assert (report.auditable, report.oracle) == (True, "consensus")
    assert "Weaker evidence" in report.notes[0]


def test_another_reference_takes_over_from_one_that_fails():
    report = audit_task(task("print 'old'", "assert f(1) == 3", other_references=["def f(n): return n", DOUBLE]))
    assert report.auditable
    assert "passed over" in report.notes[0]


@pytest.mark.parametrize(
    ("arguments", "error", "name"),
    [
        ((None, "solve", [(1,)]), TypeError, "reference_source"),
        ((SUM, "", [(1,)]), ValueError, "entry_point"),
        ((SUM, "not a name", [(1,)]), ValueError, "entry_point"),
        ((SUM, "solve", []), ValueError, "provided_inputs"),
        ((SUM, "solve", [[1, 2]]), TypeError, r"provided_inputs\[0\]"),
        ((SUM, "solve", [(object(),)]), TypeError, r"provided_inputs\[0\]"),
        ((SUM, "solve", [([1],)], [1]), TypeError, "input_generator"),
    ],
)
def test_a_wrong_argument_is_named(arguments, error, name):
    with pytest.raises(error, match=name):
        audit_reward(*arguments)


@pytest.mark.parametrize(
    ("reference", "given", "status"),
    [
        ("def solve(a):\n    return a[0] / 3", [([1],), ([7, 2],), ([-2],)], None),
        ("def solve(a):\n    return {'mean': sum(a) / 3}", [([1],), ([7, 7, 2],), ([-2],)], None),
        ("def solve(a):\n    return a[9]", [([1],)], "reference_execution_failure"),
        ("def other(a):\n    return a", [([1],)], "invalid_task"),
    ],
)
def test_audit_reward_takes_its_expected_results_from_the_reference(reference, given, status):
    assert audit_reward(reference, "solve", given, pairs).failure_reason == status


@pytest.mark.slow
def test_a_report_is_the_same_under_any_hash_seed():
    script = (
        "import vlabs_integrity as v\n"
        "task = v.CodeTask(reference='def f(words, extra):\\n    return sorted(set(words.split()) | extra)',"
        " tests=[\"assert f('b a', {'c', 'd'}) == list('abcd')\"])\n"
        "print(v.audit_task(task).to_dict())"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
    assert b"'auditable': True" in outputs.pop()


def test_setup_that_needs_the_programs_own_class_runs_after_it():
    reference = (
        "class Box:\n    def __init__(self, size):\n        self.size = size\ndef f(box, n):\n    return box.size + n"
    )
    report = audit_task(task(reference, "assert f(box, 1) == 4", "assert f(box, 5) == 8", setup="box = Box(3)"))
    assert (report.auditable, report.n_diverged) == (True, 0)


def test_remembered_evidence_gives_the_same_report_as_new_evidence():
    given = task("def f(a, k):\n    return [x % 7 for x in a if x > k]", "assert f([9, 1], 2) == [2]")
    new, remembered = (audit_task(given, seed=404) for _ in range(2))
    assert len(new.findings) > 1
    assert new == remembered


def test_the_search_goes_on_for_the_mutants_that_no_case_tells_apart(monkeypatch):
    given = task("def f(n):\n    return 0 if n == 77 else n", "assert f(3) == 3")
    monkeypatch.setattr(Search, "explore", lambda search: search._try(calls(4, 30)))
    monkeypatch.setattr(Search, "more", lambda search, count: search._try(calls(70, 80)))
    witnesses = {finding.name: finding.witness.input for finding in audit_task(given, depth="quick").findings}
    assert witnesses["line 2: `0` -> `1`"] == "f(77)"


def calls(start, stop):
    return [Call((n,)) for n in range(start, stop)]
