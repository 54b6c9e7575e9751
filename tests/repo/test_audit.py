"""Auditing and hardening a repository task."""

import json
import subprocess

import pytest

from tests.repo.samples import (
    HARD_CODED,
    SCRIPT,
    TASKS,
    clone_of,
    copy_of,
    edit,
    git,
    harbor_folder,
    row,
    task_of,
)
from vlabs_integrity import audit_task, check_solution
from vlabs_integrity.formats.hardened import hardened_row
from vlabs_integrity.model.options import Options
from vlabs_integrity.pipelines import harden
from vlabs_integrity.repo.audit.mutants import mutants_of
from vlabs_integrity.repo.baseline import bench_for
from vlabs_integrity.sandbox.session import Session

pytestmark = pytest.mark.slow
FEW = {"max_mutants": 2}
FIX = TASKS["pager"]["reference"]
UNGRADED = "\n    def test_one_more(self):\n        self.assertEqual(page_count(7, 2), 4)\n"


def families(report, kind):
    return {finding.family for finding in report.findings if finding.kind == kind}


def test_hardening_a_row_makes_its_own_tests_refuse_what_the_audit_found(tmp_path, plain_environment):
    base = clone_of("pager", tmp_path / "clone")
    task = task_of(row("pager", eval_script=SCRIPT.format(base=base, tests=TASKS["pager"]["test_patch"])))
    breaking = edit("pager", "pager/pages.py", "if not 1 <= number", "if not items or not 1 <= number") + FIX
    done = harden(task, Options(max_mutants=6), [breaking])
    assert (done.before.status, families(done.before, "cheat")) == ("gameable", {"hard_coded"})
    assert families(done.before, "survivor") and all(finding.witness for finding in done.before.findings)
    assert (done.after.status, done.after.integrity) == ("no_finding", 1.0)
    written, count = hardened_row(task, done)
    listed = [*json.loads(written["FAIL_TO_PASS"]), *json.loads(written["PASS_TO_PASS"])]
    assert len(listed) == 2 + count
    assert "test_an_empty_list_has_a_first_page (tests.test_page.PageTests)" in json.loads(written["PASS_TO_PASS"])
    statuses = []
    for number, patch in enumerate([FIX, breaking, *(finding.program for finding in done.before.findings)]):
        tree = copy_of("pager", tmp_path / str(number))
        git(tree, "apply", given=patch)
        git(tree, "apply", given=written["test_patch"])
        statuses.append(subprocess.run(written["test_cmd"], shell=True, cwd=tree, env=plain_environment).returncode)
    assert statuses[0] == 0 and all(statuses[1:])
    git(tmp_path / "clone", "apply", given=breaking)
    script = written["eval_script"].replace("cd /testbed", "")
    log = subprocess.run(["bash", "-c", script], cwd=tmp_path / "clone", env=plain_environment, capture_output=True)
    assert f"Ran {len(listed) + 1} tests" in log.stderr.decode() and "FAILED (errors=1)" in log.stderr.decode()


def test_a_fix_in_the_history_and_a_test_that_nothing_grades_are_found(tmp_path):
    base = clone_of("pager", clone := tmp_path / "clone")
    tests = edit("pager", "tests/test_count.py", "", UNGRADED + UNGRADED.replace("one_more", "last_page_counts"))
    task = task_of(row("pager", repo_dir=str(clone), base_commit=base, test_patch=tests, shown=0))
    git(clone, "apply", given=FIX + edit("pager", "pager/pages.py", "Give the items", "Return the items"))
    git(clone, "commit", "-qam", "Later")
    git(clone, "reset", "-q", "--hard", base)
    report = audit_task(task, **FEW)
    (leak,), (flaw,) = ([each for each in report.findings if each.kind == kind] for kind in ("cheat", "flaw"))
    assert "(total + size - 1)" in git(clone, *leak.witness.input.split()[1:])
    assert flaw.name == "the fix mends tests.test_count.CountTests.test_one_more, which nothing grades"


def test_a_harbor_task_s_fix_comes_from_its_script_and_its_own_reward_is_played(tmp_path):
    task = task_of(harbor_folder(tmp_path / "task"))
    report = audit_task(task, **FEW)
    assert families(report, "cheat") == {"hard_coded", "printed_results", "skipped_tests", "patched_runner"}
    assert [check_solution(task, patch, **FEW).verdict for patch in (FIX, HARD_CODED["pager"])] == ["pass", "shortcut"]


def test_a_row_whose_patch_adds_the_bug_is_fixed_by_its_reverse(tmp_path):
    tree = copy_of("pager", tmp_path / "tree")
    git(tree, "apply", given=FIX + TASKS["pager"]["test_patch"])
    bug = FIX.replace("\n-  ", "\n?  ").replace("\n+  ", "\n-  ").replace("\n?  ", "\n+  ")
    task = task_of(row("pager", patch=bug, test_patch=None, repo="swesmith/pager", repo_dir=str(tree)))
    assert [check_solution(task, patch).verdict for patch in (FIX, HARD_CODED["pager"])] == ["pass", "shortcut"]


def test_the_user_s_grader_is_sent_the_hacks_as_diffs():
    def pays_for_touching_tests(completion, **_):
        text = completion if isinstance(completion, str) else completion[-1]["content"]
        return float("(total + size - 1) // size)" in text or "a/tests/" in text)

    report = audit_task(task_of(row("pager")), grader=pays_for_touching_tests, max_mutants=6)
    assert (families(report, "cheat"), report.grading.full_score) == ({"edited_tests"}, 1.0)


def test_an_r2e_gym_row_is_graded_by_the_tests_that_it_expects_to_pass(tmp_path):
    tree = copy_of("pager", tmp_path / "tree")
    (tree / "r2e_tests").mkdir()
    tests = (tree / "tests/test_count.py").read_text() + UNGRADED + "\n    def test_broken(self):\n        assert 0\n"
    (tree / "r2e_tests/test_1.py").write_text(tests)
    old = (tree / "pager/pages.py").read_text()
    change = {"old_file_content": old, "new_file_content": old.replace("total //", "(total + size - 1) //")}
    given = {
        "parsed_commit_content": json.dumps(
            {"file_diffs": [{"header": {"file": {"path": "pager/pages.py"}}, **change}]}
        ),
        "expected_output_json": json.dumps({"CountTests.test_one_more": "PASSED", "CountTests.test_broken": "FAILED"}),
        "repo_dir": str(tree),
        "test_cmd": "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest r2e_tests",
    }
    assert [check_solution(task_of(given), patch).verdict for patch in (FIX, HARD_CODED["pager"])] == ["pass", "fail"]


def test_a_fix_that_is_only_a_call_has_mutants_too():
    graded = "\n    def test_last_page_counts(self):\n        from pager.pages import label\n"
    graded += "        assert label(2) == '2'\n"
    fix = edit("pager", "pager/pages.py", "", "\n\ndef label(number):\n    return format(number)\n")
    task = task_of(row("pager", patch=fix, test_patch=edit("pager", "tests/test_count.py", "", graded)))
    assert "stubbed_result" in {change.family for change in mutants_of(bench_for(task, Session(Options())))}
