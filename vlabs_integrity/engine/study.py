"""All the evidence about one task: its fresh cases, and its mutants and cheats with their witnesses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from vlabs_integrity.engine import suspects
from vlabs_integrity.engine.bench import Bench, Match
from vlabs_integrity.engine.establish import establish
from vlabs_integrity.engine.generated import generated_cases
from vlabs_integrity.engine.ground import Ground
from vlabs_integrity.engine.search import Search, infer_domain
from vlabs_integrity.engine.suspects import Suspect
from vlabs_integrity.inputs.domain import Domain
from vlabs_integrity.model.errors import MissingEvidenceError
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.reasons import Reason
from vlabs_integrity.model.spelling import spell, spell_input
from vlabs_integrity.model.task import CodeTask
from vlabs_integrity.sandbox.reference import Case, ReferenceRunner

_REPEATED = 24


@dataclass(frozen=True, slots=True, kw_only=True)
class Study:
    """The same for every audit, check and hardening of a task under the same options."""

    ground: Ground
    domain: Domain[Any] | None = None
    """None where a generator is the only source of inputs."""
    fresh: tuple[Case, ...] = ()
    """The first `n_isomorphic` are the required ones."""
    mutants: tuple[Suspect, ...] = ()
    cheats: tuple[Suspect, ...] = ()
    obstacle: tuple[Reason, str] | None = None
    """Why there could be no search at all."""
    shortfall: tuple[Reason, str] | None = None
    """Why the fresh cases are not enough to check a solution. An obstacle is one too."""
    clock_decided: bool = False

    @property
    def required(self) -> tuple[Case, ...]:
        """The fresh cases that `trusted_kill_rate` adds to the grader."""
        return self.fresh[: self.ground.options.n_isomorphic]

    def stopped_by(self, missing: MissingEvidenceError) -> "Study":
        """The same study, with an obstacle that keeps it from scoring or passing anything."""
        obstacle, by_clock = (missing.reason, missing.detail), self.clock_decided or missing.clock_decided
        return replace(self, obstacle=obstacle, shortfall=obstacle, clock_decided=by_clock)


def conduct(task: CodeTask, options: Options, warm: list[ReferenceRunner] | None = None) -> Study:
    """Study a task anew. `warm` may be given the reference's runner, with its mutants compiled, to use and close."""
    with establish(task, options) as bench:
        try:
            result = _investigate(bench)
        except MissingEvidenceError as missing:
            result = Study(ground=bench.ground).stopped_by(missing)
        if warm is not None and not bench.reference.keeps_state:
            warm.append(bench.hand_over())
        return replace(result, clock_decided=result.clock_decided or bench.clock_decided)


def _investigate(bench: Bench) -> Study:
    ground = bench.ground
    if ground.several_answers:
        detail = (
            'the task accepts several answers, so a result unlike the reference\'s proves nothing. Add a "checker".'
        )
        raise MissingEvidenceError(Reason.SEVERAL_ANSWERS, detail)
    _require_usable_contract(bench)
    domain = None if ground.task.generator else infer_domain(ground)
    search = None if domain is None else Search(bench, domain)
    fresh = generated_cases(bench) if search is None else search.explore()
    _require_determinism(bench, fresh[:_REPEATED] or [case for case in ground.provided[:3] if ground.stage.entry])
    everyone = [*suspects.mutants_of(bench, fresh), *suspects.cheats_of(ground)]
    everyone = suspects.witnessed(bench, everyone, fresh)
    if search is not None:
        everyone = _pursue_the_rest(bench, search, everyone)
    everyone = suspects.graded(bench, everyone)
    return Study(
        ground=ground,
        domain=domain,
        fresh=tuple(fresh),
        mutants=tuple(suspect for suspect in everyone if not isinstance(suspect.change, str)),
        cheats=tuple(suspect for suspect in everyone if isinstance(suspect.change, str)),
        shortfall=_shortfall(ground, domain, fresh),
    )


def _pursue_the_rest(bench: Bench, search: Search, everyone: list[Suspect]) -> list[Suspect]:
    """Search on for the programs that no case tells apart yet, and keep just the cases that do."""
    rest = [suspect for suspect in everyone if suspect.difference is None and not suspect.diverged]
    found = {}
    for suspect in (
        suspects.pursued(bench, rest, suspects.by_size(suspects.affordable(search.further(), least=0))) if rest else ()
    ):
        if suspect.difference is not None and search.keep(suspect.difference.case):
            found[suspect.change] = suspect
    return [found.get(suspect.change, suspect) for suspect in everyone]


def _require_usable_contract(bench: Bench) -> None:
    ground = bench.ground
    if ground.contract and ground.provided:
        sample = sorted(ground.provided, key=lambda case: case.steps)[:8]
        cases = bench.reference.observe({case.packed: case.input for case in sample}, ground.options.max_steps)
        if all(case.breaks_contract for case in cases):
            names = ", ".join(ground.parameters) or "stdin"
            detail = f'"contract" refuses even the provided inputs. It must be assert statements over: {names}.'
            raise MissingEvidenceError(Reason.INVALID_TASK, detail)


def _require_determinism(bench: Bench, cases: Sequence[Case]) -> None:
    again = bench.reference.repeat(cases) if cases else []
    for case, match in zip(cases, bench.judge(cases, again), strict=True):
        if match is Match.DIFFERENT:
            given = spell_input(bench.ground.stage.entry, case.input)
            detail = f"the reference gave two results for {given!r:.120}. Make it depend on its input alone."
            raise MissingEvidenceError(Reason.NONDETERMINISTIC_REFERENCE, detail)


def _shortfall(ground: Ground, domain: Domain[Any] | None, fresh: Sequence[Case]) -> tuple[Reason, str] | None:
    required = ground.options.n_isomorphic
    advice = "Make the generator give more varied inputs." if ground.task.generator else 'Add a "generator".'
    if not fresh and domain is not None and not ground.contract:
        advice = " ".join([*domain.describe()[:1], advice])
    if len(fresh) < required:
        return Reason.INSUFFICIENT_INPUTS, f"only {len(fresh)} of {required} distinct fresh inputs were found. {advice}"
    first = fresh[0].expected.value
    if all(ground.comparison.same(first, case.expected.value) for case in fresh):
        detail = f"all {len(fresh)} fresh inputs give {spell(first):.80}, so a constant would pass them. {advice}"
        return Reason.UNINFORMATIVE_INPUTS, detail
    return None
