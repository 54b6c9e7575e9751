import pytest

from tests.cli.driving import run, strong_task, weak_task, write_rows


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    """A folder with tasks.jsonl and its audit in ./run, and what the command printed."""
    folder = tmp_path_factory.mktemp("audited")
    write_rows(folder / "tasks.jsonl", [weak_task(), "{not json", strong_task(), weak_task(1, reference=None)])
    return folder, run("audit", "tasks.jsonl", "--out", "run", cwd=folder)
