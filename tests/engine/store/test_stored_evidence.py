"""Evidence on disk saves work, and never changes a result."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import OrderedDict
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import pytest

from tests.kinds.classes import EXAMPLES
from tests.tasks import rows
from vlabs_integrity import CodeTask, InputError, Options, audit_task, check_solution
from vlabs_integrity.engine import audit
from vlabs_integrity.engine.store import cache, files, plain
from vlabs_integrity.model.cache import SIZE_VARIABLE
from vlabs_integrity.model.task import own_row
from vlabs_integrity.model.values import Call, Table

ROWS = {row["case"]: row for row in rows("verdicts.jsonl")}
TOTAL = CodeTask(reference="def total(xs):\n    return sum(xs)", tests=["assert total([1, 2]) == 3"])
WRONG = "def total(xs):\n    return sum(xs[:4])"
SMALL = {"max_inputs": 30, "max_mutants": 10}
PAIRS = {
    "function": (TOTAL, WRONG),
    "object": (EXAMPLES["attributes"].task, EXAMPLES["attributes"].wrong),
    "table": (CodeTask(**ROWS["data-frame-handed-back"]["task"]), ROWS["data-frame-handed-back"]["solution"]),
    "stdin": (CodeTask(**rows("stdin-tasks.jsonl")[0]), "print(0)"),
    "no reference": (replace(TOTAL, reference=None), WRONG),
}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A cache of this test's own. Calling the result lists its entries, and forgets all that is in memory."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv(SIZE_VARIABLE)
    monkeypatch.setattr(files, "_run_folders", {})

    def entries():
        for memory in (cache.small_cases, cache.large_cases):
            monkeypatch.setattr(memory, "slots", OrderedDict())
        return sorted(path for path in (tmp_path / "cache").rglob("*") if path.is_file())

    entries()
    return entries


def forbid_work(monkeypatch):
    monkeypatch.setattr(cache, "gather_evidence", lambda *_: pytest.fail("it was worked out again"))
    monkeypatch.setattr(audit, "_report", lambda *_: pytest.fail("it was audited again"))


def results(task, wrong, **options):
    options = SMALL | options
    checks = [check_solution(task, program, **options) for program in (task.reference or "", wrong)]
    return [*checks, audit_task(task, **options)]


@pytest.mark.slow
@pytest.mark.parametrize(("task", "wrong"), PAIRS.values(), ids=PAIRS)
def test_stored_evidence_gives_the_same_reports_with_no_work(stored, monkeypatch, task, wrong):
    first = results(task, wrong)
    assert stored()
    forbid_work(monkeypatch)
    monkeypatch.setattr(cache, "find_large_cases", lambda *_: pytest.fail("they were found again"))
    assert results(task, wrong) == first


def test_a_check_is_the_same_before_and_after_an_audit(stored):
    report = check_solution(TOTAL, WRONG)
    for entry in stored():
        entry.unlink()
    audit_task(TOTAL)
    assert check_solution(TOTAL, WRONG) == report


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:60] + b"?" + data[61:]]
)
def test_a_damaged_entry_is_worked_out_again(stored, damage):
    first = results(TOTAL, WRONG)
    sound = {entry: entry.read_bytes() for entry in stored()}
    for entry, data in sound.items():
        entry.write_bytes(damage(data))
    assert results(TOTAL, WRONG) == first
    assert {entry: entry.read_bytes() for entry in stored()} == sound


def test_another_task_or_option_or_engine_has_an_entry_of_its_own(stored, monkeypatch):
    check_solution(TOTAL, WRONG, **SMALL)
    (first,) = stored()
    check_solution(TOTAL, WRONG, **SMALL, judge_speed=False)
    assert stored() == [first]
    check_solution(TOTAL, WRONG, **SMALL, seed=1)
    shorter = replace(TOTAL, reference=WRONG)
    check_solution(shorter, TOTAL.reference, **SMALL)
    (other,) = [entry for entry in stored() if b"xs[:4]" in files.opened(entry.read_bytes())]
    other.write_bytes(first.read_bytes())
    assert check_solution(shorter, WRONG, **SMALL).verdict == "pass"
    count = len(stored())
    monkeypatch.setattr("vlabs_integrity.engine.store.entries.code_digest", lambda: "later")
    check_solution(TOTAL, WRONG, **SMALL)
    assert len(stored()) == count + 1


def test_a_solution_can_neither_read_nor_forge_an_entry(stored):
    check_solution(TOTAL, WRONG, **SMALL)
    (entry,) = stored()
    for mode in ("rb", "wb"):
        report = check_solution(TOTAL, f"open({str(entry)!r}, {mode!r})\n{TOTAL.reference}", **SMALL)
        assert "PermissionError" in report.detail


@pytest.mark.parametrize(
    ("task", "options"), [(TOTAL, {"isolation": "process"}), (replace(TOTAL, generator=lambda i: ([i, 1],)), {})]
)
def test_nothing_is_stored_within_a_solution_s_reach_or_for_a_generator_with_no_source(stored, task, options):
    assert check_solution(task, task.reference, **SMALL, **options).verdict == "pass"
    assert not stored()


def test_the_cache_is_bounded_and_drops_the_least_recently_used(stored, monkeypatch):
    monkeypatch.setenv(SIZE_VARIABLE, "1")
    names = [f"00{number}" for number in range(5)]
    for age, name in enumerate(names):
        files.keep(name, files.sealed(name, os.urandom(1000).hex()))
        for entry in stored():
            os.utime(entry, (entry.stat().st_mtime - 10 + age,) * 2)
        assert files.find(names[0])
    assert [name for name in names if files.find(name)] == [names[0], *names[3:]]


def test_a_full_cache_stays_within_its_bound_and_is_seldom_listed(stored, monkeypatch):
    monkeypatch.setenv(SIZE_VARIABLE, "16")
    listed, list_files = [], files._files
    monkeypatch.setattr(files, "_files", lambda shard: listed.append(shard) or list_files(shard))
    for number in range(700):
        files.keep(f"00{number}", b"x" * 100)
        if number % 50 == 49:
            assert sum(entry.stat().st_size for entry in stored()) <= (16 << 20) // 256
    assert 600 < len(stored()) < 700 and len(listed) < 700 / 5


def test_a_cache_that_can_t_be_written_is_no_error_and_a_bad_size_is(stored, monkeypatch, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert check_solution(TOTAL, WRONG, **SMALL).verdict == "shortcut"
    monkeypatch.setenv(SIZE_VARIABLE, "2 GB")
    with pytest.raises(InputError, match="VLABS_INTEGRITY_CACHE_MB must be a whole number"):
        audit_task(TOTAL)


def test_writers_that_race_and_are_killed_leave_a_sound_entry(stored):
    writing = (
        "from vlabs_integrity.engine.store import files\nimport os\n"
        "entry = files.sealed('abc', os.urandom(500_000).hex())\nwhile True: files.keep('abc', entry)"
    )
    writers = [subprocess.Popen([sys.executable, "-c", writing]) for _ in range(3)]
    try:
        deadline = time.monotonic() + 60
        while not files.find("abc") and time.monotonic() < deadline:
            time.sleep(0.01)
        assert all(files.find("abc") for _ in range(100))
    finally:
        for writer in writers:
            writer.kill()
    assert [writer.wait() for writer in writers] == [-signal.SIGKILL] * 3
    assert files.find("abc")


@pytest.mark.slow
@pytest.mark.parametrize("size", ["0", "64"])
def test_an_audit_s_run_folder_serves_a_gate_in_another_process(stored, tmp_path, monkeypatch, size):
    from vlabs_integrity.gate import Gate

    (tasks := tmp_path / "tasks.jsonl").write_text(json.dumps(own_row(TOTAL)))
    monkeypatch.setenv(SIZE_VARIABLE, size)
    for name in ("earlier", "run"):
        command = [sys.executable, "-m", "vlabs_integrity", "audit", tasks, "--out", tmp_path / name, "--workers", "1"]
        subprocess.run(command, check=True, capture_output=True)
    monkeypatch.setenv(SIZE_VARIABLE, "0")
    forbid_work(monkeypatch)
    gated = Gate(audit_dir=tmp_path / "run").score([own_row(TOTAL)] * 2, [TOTAL.reference, WRONG], [1, 1])
    assert [each.verdict for each in gated] == ["pass", "shortcut"]


def test_every_kind_of_value_comes_back_as_it_was():
    table = Table(False, ("a",), ("int64",), (None,), (0,), ((1,),))
    value = [10**5000, -0.0, float("inf"), b"\0", 1j, Fraction(1, 3), Decimal("1.10"), "\udc80", {(1,): {2}}, True]
    value += [frozenset(), Call((table,), ("df",)), Options(seed=3), TOTAL]
    again = plain.from_text(plain.to_text(value, {"task": TOTAL}), {"task": TOTAL})
    assert again == value
    assert repr(again[1:]) == repr(value[1:])


@pytest.mark.parametrize("tag", ["os:system", "sandbox.launch:start", "sandbox.launch:Path", "sandbox.runner:Runner"])
def test_reading_makes_nothing_but_records(tag):
    with pytest.raises(TypeError):
        plain.from_text(json.dumps({tag: ["true"]}), {})
