"""The files in vf-eval/ were saved by the real commands, from scripted replies. Traces have lost their `agent`."""

import json
import shutil
from pathlib import Path

import pytest

from tests.formats.samples import ADD, ASK, ASSERTS, OWN_ROW, only_task, write_lines
from vlabs_integrity import InputError
from vlabs_integrity.formats import load_tasks
from vlabs_integrity.formats.index import TaskIndex
from vlabs_integrity.formats.solutions import load_solutions

SAVED = Path(__file__).with_name("vf-eval")


@pytest.mark.parametrize("path", ["0.3.1", "0.3.1/run/results.jsonl", "0.4.0", "0.4.0/run/traces.jsonl"])
def test_saved_rollouts_have_their_reply_and_reward_and_join_by_prompt(path):
    solutions = list(load_solutions(SAVED / path))
    assert sorted((solution.reward, "a + b" in solution.text) for solution in solutions) == [(0.0, False), (0.5, True)]
    # The rollouts' position in their set is 0, which must not be taken for an id.
    index = TaskIndex(load_tasks([OWN_ROW | {"task_id": 0, "prompt": "Something else."}, OWN_ROW]))
    assert [solution.task_id for solution in solutions] == [None, None]
    assert {index.find(solution.task_id, solution.prompt).task_id for solution in solutions} == {"add"}


def test_rollouts_supply_only_unverified_solutions():
    task = only_task({"prompt": f"Solve this.\n{ASK}", "tests": ASSERTS}, references=SAVED / "0.4.0")
    assert (task.reference, len(task.unverified_solutions)) == (None, 2)


def test_only_rollouts_are_read_from_a_run_folder(tmp_path):
    shutil.copytree(SAVED / "0.4.0", tmp_path, dirs_exist_ok=True)
    (tmp_path / "checked").mkdir()
    for name in ("run/eval.json", "checked/results.jsonl", "checked/summary.json"):
        write_lines(tmp_path / name, [{"verdict": "pass"}])
    assert [solution.place for solution in load_solutions(tmp_path)] == ["run/traces.jsonl:1", "run/traces.jsonl:2"]


def test_an_episode_gives_each_trace_and_a_failed_one_gives_an_empty_reply():
    episode = json.loads((SAVED / "0.4.0/run/traces.jsonl").read_text().splitlines()[0])
    (trace,) = episode["traces"]
    episode["task"]["data"]["task_id"] = trace["task"]["data"]["task_id"] = "add"
    rewards = {"a": {"score": 1.0, "weight": 2.0}, "b": {"score": 0.5, "weight": -1.0}, "unscored": None}
    unsampled = [node | {"sampled": False} for node in trace["nodes"]]
    traces = [trace | {"rewards": rewards}, trace | {"nodes": unsampled, "rewards": {}}]
    solutions = load_solutions([episode | {"traces": traces}, episode | {"traces": []}])
    assert [(solution.task_id, bool(solution.text), solution.reward) for solution in solutions] == [
        ("add", True, 1.5),
        ("add", False, None),
        ("add", False, None),
    ]


def test_rows_hold_code_a_reply_or_messages():
    turns = [
        {"role": "assistant", "content": "draft"},
        {"role": "assistant", "content": ADD},
        {"role": "user", "content": "ok"},
    ]
    rows = [
        {"task_id": 2, "solution": ADD},
        {"Task_ID": "a", "Completion": ADD, "reward": "0.5"},
        {"info": '{"task_id": "b"}', "completion": turns, "reward": float("nan")},
        {"task_id": "c", "completion": None},
    ]
    assert [
        (solution.task_id, solution.text, solution.reward, solution.unreadable) for solution in load_solutions(rows)
    ] == [
        ("2", ADD, None, None),
        ("a", ADD, 0.5, None),
        ("b", ADD, None, None),
        ("c", "", None, None),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"task_id": 1, "answer": ADD}, 'no "solution" or "completion"'),
        ({"task_id": 1, "solution": [ADD, ADD]}, "its own row"),
        ({"solution": ADD}, 'no "task_id" or "prompt"'),
        ([ADD], "must be an object"),
    ],
)
def test_a_bad_row_is_reported_and_a_file_of_them_is_refused(tmp_path, row, cause):
    bad, good = load_solutions(write_lines(tmp_path / "s.jsonl", [row, {"task_id": 1, "solution": ADD}]))
    assert (bad.unreadable[:11], good.unreadable) == ("s.jsonl:1: ", None)
    with pytest.raises(InputError, match=cause):
        load_solutions([row])
