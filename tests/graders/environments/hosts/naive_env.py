"""An environment on the Rubric API that runs its tests in a cleanup hook, and trusts the exit status."""

import json

import verifiers as vf
from datasets import Dataset
from openai import AsyncOpenAI

from tests.cases.graders import trusts_exit_status
from tests.graders.samples import ROWS


class CleanupEnv(vf.MultiTurnEnv):
    async def env_response(self, messages, state, **kwargs):
        return [vf.UserMessage(content="Try again.")]

    @vf.teardown
    async def give_back_sandboxes(self):
        if receipt := getattr(self, "receipt", None):
            with open(receipt, "a") as file:
                file.write("x")

    @vf.cleanup
    async def run_tests(self, state):
        state["passed"] = trusts_exit_status(state["completion"][-1]["content"] or "", state["info"])


def passed(state):
    return state["passed"]


def fenced(completion):
    return float("```" in completion[-1]["content"])


def broken(state):
    raise OSError("disk full")


def best_of_group(states) -> list[float]:
    return [1 / len(states)] * len(states)


def load_environment(max_turns=1, extra=None, judge_url=None, references=True, **settings):
    async def judged(completion):
        await AsyncOpenAI(base_url=judge_url, api_key="none").chat.completions.create(model="judge", messages=[])

    rubric = vf.Rubric(funcs=[passed, fenced], weights=[2.0, 0.5])
    if extra == "judge_rubric":
        rubric = vf.RubricGroup([rubric, vf.JudgeRubric(judge_client=AsyncOpenAI(base_url=judge_url, api_key="none"))])
    elif extra:
        rubric.add_reward_func({"broken": broken, "best_of_group": best_of_group, "judged": judged}[extra])
    row = ROWS["digit-sum"]
    info = row if references else {name: row[name] for name in ("tests", "entry_point")}
    dataset = Dataset.from_list([{"question": row["prompt"], "info": json.dumps(info)}])
    return CleanupEnv(dataset=dataset, rubric=rubric, max_turns=max_turns, **settings)
