import signal
import sys

import pytest

from tests.verifiers_adapter.commands import run
from tests.verifiers_adapter.samples import SPREAD, TINY, WEAK, write_rows
from vlabs_integrity import CodeTask, audit_task


@pytest.fixture(autouse=True)
def signal_handlers():
    """Each verifiers environment installs handlers of its own, which other tests must not inherit."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def integrity():
    """The integrity of the task SPREAD."""
    report = audit_task(CodeTask(**SPREAD))
    assert not report.gameable
    return report.integrity


@pytest.fixture(scope="session")
def audit_dir(tmp_path_factory):
    """A real audit of SPREAD, WEAK and TINY."""
    folder = tmp_path_factory.mktemp("audit")
    tasks = write_rows(folder / "tasks.jsonl", [SPREAD, WEAK, TINY])
    run([sys.executable, "-m", "vlabs_integrity", "audit", tasks, "--out", "run", "--workers", "1"], folder)
    return folder / "run"


@pytest.fixture
def audits(monkeypatch):
    """Starts from an empty cache, and lists the ids of the tasks that are then audited."""
    from vlabs_integrity.verifiers_adapter import background

    audited, audit = [], background.audit
    background._background.audits.clear()
    monkeypatch.setattr(background, "audit", lambda task, options: audited.append(task.task_id) or audit(task, options))
    return audited
