"""Many checks, one in ten of them hostile, with the fork server killed now and then.

    python benchmarks/soak.py [--checks 50000]

Linux only, from the checkout. It exits with 1 if a verdict is wrong, or if memory, files or processes grow.
"""

import argparse
import os
import random
import signal
import sys
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from scale import tree_memory_kb

from tests.sandbox.hostile import MISCHIEF, wrong_after
from tests.tasks import DIGIT_SUM, RIGHT_DIGIT_SUM
from vlabs_integrity import Options, check_solution
from vlabs_integrity.sandbox.client import connect

# Tight limits, since thousands of the hostile solutions run until they meet one.
LIMITS = {"cpu_seconds": 0.25, "memory_mb": 256, "max_steps": 100_000, "isolation": "confined"}
SLOW = ("blocking", "no counter and no clock", "spin inside C", "no step counter", "reply flood", "memory flood")
KILL_EVERY = 500
SAMPLES = 10


def descendants(pid: int) -> int:
    with suppress(OSError):
        children = [
            int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
        ]
        return sum(1 + descendants(child) for child in children)
    return 0


def kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--checks", type=int, default=50_000)
    checks, rng, tally, samples = parser.parse_args().checks, random.Random(0), Counter(), []
    weights = [1 if name in SLOW else 20 for name in MISCHIEF]
    for number in range(1, checks + 1):
        if number % KILL_EVERY == KILL_EVERY // 2:
            threading.Timer(rng.random() / 100, kill, [connect(Options(**LIMITS)).pid]).start()
        if number % 10 == 3:
            kind, solution = "hostile", wrong_after(rng.choices(list(MISCHIEF.values()), weights)[0])
        elif number % 10 == 6:
            kind, solution = "wrong", wrong_after("pass")
        else:
            kind, solution = "right", f"{RIGHT_DIGIT_SUM}# {number}\n"
        tally[kind, check_solution(DIGIT_SUM, solution, **LIMITS).verdict.value] += 1
        if number % (checks // SAMPLES) == 0:
            me = os.getpid()
            samples.append((tree_memory_kb(me) // 1024, len(os.listdir("/proc/self/fd")), descendants(me)))
            print(f"{number}: {samples[-1][0]} MB, {samples[-1][1]} files, {samples[-1][2]} processes", flush=True)
    print(dict(tally))
    wrong = sum(
        tally[key] for key in (("hostile", "pass"), ("wrong", "pass"), ("right", "fail"), ("right", "shortcut"))
    )
    early, late = ([max(column) for column in zip(*half, strict=True)] for half in (samples[:5], samples[5:]))
    return int(bool(wrong) or any(after > 1.3 * before + 2 for before, after in zip(early, late, strict=True)))


if __name__ == "__main__":
    sys.exit(main())
