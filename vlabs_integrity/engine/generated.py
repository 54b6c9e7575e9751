"""Fresh cases from a task's own generator."""

from collections.abc import Callable
from typing import Any

from vlabs_integrity.engine.bench import Bench
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.spelling import is_spellable, spell, spell_input
from vlabs_integrity.model.values import Call, Input
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.sandbox.runner import Runner, Stage, pack

_CALLS_PER_INPUT = 4
_BATCH = 50


def generated_cases(bench: Bench) -> list[Case]:
    """The distinct fresh cases that the generator gives for 1, 2, 3 and so on, a bounded number of times."""
    ground = bench.ground
    options = ground.options
    wanted = max(options.max_inputs, options.n_isomorphic)
    cases: list[Case] = []
    refused: list[Case] = []
    work = start = 0
    with Runner("", Stage(entry="None", packages=ground.stage.packages), options) as runner:
        while len(cases) < wanted and start < _CALLS_PER_INPUT * wanted:
            numbers = range(start + 1, start + 1 + min(max(_BATCH * bool(start), options.n_isomorphic), wanted))
            start = numbers[-1]
            inputs = [_as_input(bench, number, value) for number, value in _values(bench, runner, numbers)]
            for case in bench.observe(inputs, options.max_steps):
                if case.breaks_contract:
                    raise _invalid(f"the generator gave {_shown(bench, case)}, which breaks the task's contract")
                (cases if bench.is_valid(case) else refused).append(case)
                work += case.steps
            if work > options.max_steps * (1 if len(cases) >= options.n_isomorphic else 20):
                break
    raising = [case for case in refused if case.expected.raised]
    if raising and len(cases) < options.n_isomorphic:
        example = f"{_shown(bench, raising[0])} {spell(raising[0].expected.value)}"
        raise _invalid(f"the reference raises on {len(raising)} generated inputs, leaving too few: {example}")
    return cases[:wanted]


def _values(bench: Bench, runner: Runner, numbers: range) -> list[tuple[int, Any]]:
    generator = bench.ground.task.generator
    if callable(generator):
        return [(number, _call_users_generator(generator, number)) for number in numbers]
    source = f"{bench.ground.task.setup}\n{generator}" if bench.ground.stage.entry else generator or ""
    outcomes = runner.apply(source, "generate", [pack(Call((number,))) for number in numbers])
    if not outcomes[0].returned and bench.ground.task.setup:
        outcomes = runner.apply(generator or "", "generate", [pack(Call((number,))) for number in numbers])
    for number, outcome in zip(numbers, outcomes, strict=True):
        if not outcome.returned:
            failure = _failure(number, spell(outcome.value))
            failure.clock_decided = runner.clock_decided
            raise failure
    return [(number, outcome.value) for number, outcome in zip(numbers, outcomes, strict=True)]


def _call_users_generator(generator: Callable[[int], Any], number: int) -> Any:
    try:
        return generator(number)
    except (Exception, SystemExit) as error:  # The caller's own code, which may raise anything
        raise _failure(number, f"raises {type(error).__name__}: {error}") from error


def _as_input(bench: Bench, number: int, value: Any) -> Input:
    ground = bench.ground
    if ground.stage.entry is None:
        if not isinstance(value, str):
            raise _invalid(f"generate({number}) gave {type(value).__name__}; a stdin task needs its input as a string")
        return value
    if not isinstance(value, tuple):
        raise _invalid(f"the generator gave {type(value).__name__} for {number}; it must give a tuple of arguments")
    if not is_spellable(value):
        raise _invalid(f"the generator gave {spell(value):.100} for {number}, which is not plain data")
    return Call(value)


def _shown(bench: Bench, case: Case) -> str:
    return f"{spell_input(bench.ground.stage.entry, case.input)!r:.120}"


def _failure(number: int, said: str) -> MissingEvidenceError:
    return MissingEvidenceError(Reason.GENERATOR_FAILURE, f"called with {number}, the generator {said}. Fix it.")


def _invalid(detail: str) -> MissingEvidenceError:
    return MissingEvidenceError(Reason.INVALID_GENERATED_INPUT, f"{detail}. Fix the generator.")
