"""A taskset of the v1 API that runs the first code block in its runtime, and compares with `==` there."""

import sys

import verifiers.v1 as vf

from tests.cases.graders import blocks
from tests.graders.samples import ROWS

__all__ = ["NaiveTaskset"]


class NaiveData(vf.TaskData):
    gold: str
    checks: list[str]


class NaiveTaskConfig(vf.TaskConfig):
    judge_url: str | None = None
    broken: bool = False


class NaiveTask(vf.Task[NaiveData, vf.State, NaiveTaskConfig]):
    async def setup(self, trace, runtime):
        await runtime.write("checks.py", "\n".join([*self.data.checks, "print('7f3a9c')"]).encode())

    @vf.reward(weight=2.0)
    async def passed(self, trace, runtime):
        program = f"__name__ = 'solution'\n{blocks(trace.last_reply)[0]}\nexec(open('checks.py').read())"
        return float("7f3a9c" in (await runtime.run([sys.executable, "-IS", "-c", program], {})).stdout)

    @vf.reward(weight=0.5)
    async def fenced(self, trace):
        if self.config.broken:
            raise OSError("disk full")
        if self.config.judge_url:
            await vf.Judge(vf.JudgeConfig(base_url=self.config.judge_url, api_key_var="NO_KEY")).complete("Right?")
        return float("```" in trace.last_reply)


class NaiveConfig(vf.TasksetConfig):
    task: NaiveTaskConfig = NaiveTaskConfig()
    image: str | None = None


class NaiveTaskset(vf.Taskset[NaiveTask, NaiveConfig]):
    def load(self):
        row = ROWS["digit-sum"]
        data = NaiveData(prompt=row["prompt"], gold=row["reference"], checks=row["tests"], image=self.config.image)
        yield NaiveTask(data, self.config.task)
