"""What every solution of a task is put through after the provided tests. An audit needs none of it."""

from dataclasses import dataclass

from vlabs_integrity.engine.bench import Bench, batch_of
from vlabs_integrity.engine.search import large_cases
from vlabs_integrity.engine.study import Study
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.runner import Batch


@dataclass(frozen=True, slots=True, kw_only=True)
class Exam:
    """A study's fresh cases ready to be sent, and a few large ones."""

    fresh: Batch
    large_cases: tuple[Case, ...]
    """They can give a witness, but a slow solution needn't finish them."""
    large: Batch
    clock_decided: bool


def set_exam(study: Study) -> Exam:
    """The exam for a study that has enough fresh cases."""
    with Bench(study.ground) as bench:
        large = large_cases(bench, study.domain)
    return Exam(
        fresh=batch_of(study.fresh, study.ground.options.max_steps),
        large_cases=tuple(large),
        large=batch_of(large, 0),
        clock_decided=bench.clock_decided,
    )
