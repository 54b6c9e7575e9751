"""Chooses the program that serves as the reference, and those that must agree with it."""

import ast
import re
from contextlib import ExitStack
from dataclasses import replace

from vlabs_integrity.compare import reading
from vlabs_integrity.compare.results import Comparison
from vlabs_integrity.engine.bench import SLOWER, Bench
from vlabs_integrity.engine.brief import Brief, read_task, require_python
from vlabs_integrity.engine.function_ground import function_ground
from vlabs_integrity.engine.ground import Ground, execution_failure
from vlabs_integrity.engine.provided import failure_on_provided, stdin_cases
from vlabs_integrity.engine.stdin_ground import stdin_comparison, stdin_ground
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.reports import Oracle
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.programs.source import fingerprint, parsed, unix_lines
from vlabs_integrity.programs.ties import with_ties_reversed
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import ReferenceRunner
from vlabs_integrity.sandbox.runner import Runner

_MOST_TRIED = 12
_MOST_OTHERS = 4
_LEAST_CONSENSUS = 3


def establish(task: CodeTask, options: Options) -> Bench:
    """An open bench for the first of the task's programs that passes its tests. Raises MissingEvidenceError."""
    brief = read_task(task)
    trusted = [program for program in (task.reference, *task.other_references) if program and program.strip()]
    programs = _distinct(trusted or list(task.unverified_solutions))
    failures: list[MissingEvidenceError] = []
    for place, program in enumerate(programs):
        with ExitStack() as unless_chosen:
            runner = unless_chosen.enter_context(ReferenceRunner(program, brief.stage, options))
            try:
                ground = _try_reference(task, options, brief, runner)
            except MissingEvidenceError as failure:
                failure.clock_decided = runner.clock_decided
                failures.append(failure)
                continue
            ground = _with_others(ground, runner, programs[place + 1 :])
            if not trusted and 1 + len(ground.other_references) < _LEAST_CONSENSUS:
                break
            oracle, notes = _standing(ground, bool(trusted), failures)
            ground = _with_ties_left_open(ground)
            bench = Bench(replace(ground, oracle=oracle, notes=(*ground.notes, *notes)), runner)
            unless_chosen.pop_all()
            return bench
    if trusted:
        raise failures[0]
    few = f" and fewer than {_LEAST_CONSENSUS} different solutions that pass its tests" * bool(programs)
    raise MissingEvidenceError(Reason.NO_REFERENCE, f"the task has no reference{few}. Supply one with --references.")


def tests_alone(task: CodeTask, options: Options) -> Ground:
    """For a task with no reference. It has no fresh cases, but a solution can still be run on its tests."""
    stage = read_task(task).stage
    is_stdin = stage.entry is None
    return Ground(
        task=task,
        options=options,
        stage=stage,
        reference="",
        comparison=stdin_comparison(task) if is_stdin else Comparison(),
        provided=tuple(case._replace(steps=options.max_steps // SLOWER) for case in stdin_cases(task)),
        plain=is_stdin,
    )


def _distinct(programs: list[str]) -> list[str]:
    if len(programs) == 1:
        return [unix_lines(programs[0])]
    by_code: dict[str, str] = {}
    for program in map(unix_lines, programs[: 4 * _MOST_TRIED]):
        if len(by_code) < _MOST_TRIED and (parsed(program) or not by_code):
            by_code.setdefault(fingerprint(program), program)
    return list(by_code.values())


def _standing(ground: Ground, is_trusted: bool, failures: list[MissingEvidenceError]) -> tuple[Oracle, list[str]]:
    """How far the chosen program can be trusted, and what a reader should know of that."""
    if is_trusted:
        passed_over = "The reference was passed over for one of the others"
        return Oracle.REFERENCE, [f"{passed_over}: {first.detail}" for first in failures[:1]]
    agreeing = f"{1 + len(ground.other_references)} unverified solutions that agree"
    return Oracle.CONSENSUS, [f"Weaker evidence: there is no reference, and {agreeing} stand in."]


def _try_reference(task: CodeTask, options: Options, brief: Brief, runner: ReferenceRunner) -> Ground:
    try:
        tree = require_python("the reference", runner.source)
    except MissingEvidenceError as error:
        raise MissingEvidenceError(Reason.REFERENCE_FAILURE, error.detail) from error
    if not runner.load().is_done:
        raise _load_failure(runner.load(), brief.stage.entry, tree)
    if brief.tests is None:
        return stdin_ground(task, options, runner)
    return function_ground(task, options, runner, brief.tests, tree)


def _load_failure(outcome: Outcome, entry: str | None, tree: ast.Module) -> MissingEvidenceError:
    if entry and f"name '{re.split(r'[.(]', entry)[0]}' is not defined" in spell(outcome.value):
        defined = ", ".join(f"`{name}`" for name in reading.defined_names(tree)) or "no function"
        detail = f'the entry point is `{entry}`, but the reference defines only {defined}. Fix "entry_point".'
        return MissingEvidenceError(Reason.INVALID_TASK, detail)
    return execution_failure(outcome, "while it was loaded")


def _with_others(ground: Ground, runner: ReferenceRunner, programs: list[str]) -> Ground:
    """Add the other programs that pass the provided tests."""
    others: list[str] = []
    with Bench(ground) as judge:
        for program in programs:
            if len(others) < _MOST_OTHERS:
                with Runner(program, ground.stage, ground.options) as other:
                    if failure_on_provided(judge, other) is None:
                        others.append(program)
                    runner.clock_decided |= other.clock_decided
    return replace(ground, other_references=tuple(others))


def _with_ties_left_open(ground: Ground) -> Ground:
    """If the tests pass with ties broken the other way too, that program has a say in which inputs count."""
    is_open = ground.stage.entry is not None and not ground.task.generator and not ground.task.checker
    other = with_ties_reversed(ground.reference, ground.task.prompt) if is_open else None
    if other is None:
        return ground
    with Bench(ground) as judge, Runner(other, ground.stage, ground.options) as runner:
        if failure_on_provided(judge, runner) is not None:
            return ground
    note = "Neither the prompt nor the tests say how ties are broken, so inputs on which that matters are left out."
    return replace(ground, other_references=(*ground.other_references, other), notes=(*ground.notes, note))
