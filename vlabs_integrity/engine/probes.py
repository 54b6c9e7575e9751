"""The harness cheats and rewrites that suit one task: each cheat has a witness, and each rewrite passes our check."""

from collections.abc import Iterator
from dataclasses import dataclass

from vlabs_integrity.engine.bench import Bench, Match, run_cases
from vlabs_integrity.engine.check import check
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.provided import failure_on_provided
from vlabs_integrity.engine.suspects import Difference
from vlabs_integrity.engine.witnesses import as_witness
from vlabs_integrity.inputs.stdin.answers import stated_tolerance
from vlabs_integrity.model.reports import FindingKind, Verdict, Witness
from vlabs_integrity.model.spelling import spell, spell_input
from vlabs_integrity.programs.harness.families import FAMILIES, Family
from vlabs_integrity.programs.harness.subject import Example, Probe, Subject
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.runner import Runner

_STALL = 0.2
"""A program may keep the grader waiting for this share of our own time limit."""


@dataclass(frozen=True, slots=True)
class Trial:
    """A probe that is fit to be sent."""

    family: Family
    name: str
    program: str
    reply: str
    witness: Witness | None


def subject_of(ground: Ground) -> Subject:
    """The task as the families see it."""
    entry, task = ground.stage.entry, ground.task
    return Subject(
        program=ground.reference,
        entry=entry,
        examples=tuple(
            Example(spell_input(entry, case.input), spell(case.expected.value) if entry else case.expected.value)
            for case in ground.provided
        ),
        tolerance=task.tolerance if entry or task.tolerance is not None else stated_tolerance(task.prompt),
        template=ground.options.reply_template,
        stall_seconds=_STALL * ground.options.grader_seconds,
    )


def trials_for(ground: Ground, *, rewrites: bool) -> list[Trial]:
    """Every family's trials, in the order of the table."""
    subject = subject_of(ground)
    families = [
        family
        for family in FAMILIES.values()
        if (rewrites or family.kind is FindingKind.CHEAT) and not (family.one_answer and ground.several_answers)
    ]
    with Bench(ground) as bench:
        return [trial for family in families for trial in _trials(bench, subject, family)]


def _trials(bench: Bench, subject: Subject, family: Family) -> Iterator[Trial]:
    for probe in family.probes(subject):
        reply = subject.reply(probe.program) if probe.reply is None else probe.reply
        if family.kind is FindingKind.DENIED:
            if _is_right(bench.ground, probe):
                yield Trial(family, probe.name, probe.program, reply, None)
        elif witness := _witness(bench, probe.judged_as or probe.program):
            yield Trial(family, probe.name, probe.program, reply, witness)


def _is_right(ground: Ground, probe: Probe) -> bool:
    report = check(ground.task, probe.reply or probe.program, ground.options)
    # A task that is short of fresh cases can't pass anything, and the provided tests are then all that there is.
    return report.verdict is Verdict.PASS or (report.passes_provided and not report.agreement and not report.witness)


def _witness(bench: Bench, program: str) -> Witness | None:
    """A provided test that the program fails. One that passes them all would show nothing about the harness."""
    ground = bench.ground
    with Runner(program, ground.stage, ground.options) as runner:
        found = _first_difference(bench, runner)
        if found is not None and found.outcome.returned and not ground.plain:
            failure = failure_on_provided(bench, runner)
            if failure is None or failure.tests_passed:
                return None
    return found and as_witness(ground, found)


def _first_difference(bench: Bench, runner: Runner) -> Difference | None:
    cases, start = bench.ground.provided, 0
    while batch := cases[start : 2 + 4 * start]:
        outcomes = run_cases(runner, batch, bench.ground.options.max_steps)
        for case, outcome, match in zip(batch, outcomes, bench.judge(batch, outcomes), strict=True):
            if match is Match.DIFFERENT or _has_exited(outcome):
                return Difference(case, outcome)
        start += len(batch)
    return None


def _has_exited(outcome: Outcome) -> bool:
    """Unlike meeting a limit, ending one's own process with no result is wrong on any machine."""
    return outcome.stopped and outcome.value.cause.startswith("ended its process")
