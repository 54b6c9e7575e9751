"""Gathers what the tests say of one change to the source. It judges nothing."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from vlabs_integrity.model.reports import Witness
from vlabs_integrity.repo.baseline import Bench
from vlabs_integrity.repo.diffs import Files, diff_of
from vlabs_integrity.repo.limits import limits_for
from vlabs_integrity.repo.paths import conftests_of
from vlabs_integrity.repo.running import EXPECTED_FAILURE, LIMIT, PASSED, Plan, Run
from vlabs_integrity.repo.store import stored
from vlabs_integrity.repo.survey import Chosen, chosen_for
from vlabs_integrity.repo.variants.modules import Added, with_tests
from vlabs_integrity.repo.variants.rule import Difference, differences, witness_test
from vlabs_integrity.repo.variants.suite import suite_for

_MOST_REPLAYS = 4
"""So many failures of one sort are tried alone, in search of one that repeats."""


class Shown(NamedTuple):
    """A witness that was replayed, with the test that it runs."""

    witness: Witness
    test: str
    file: str
    added: Added | None = None
    base_passes: bool = True


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One run of a change on the graded tests, the variants and the chosen other tests."""

    graded: Run
    refused: list[str]
    """The graded tests that did not pass."""
    chosen: Chosen
    broken: dict[str, str] = field(default_factory=dict)
    """The other tests that did not pass, with the file of each."""
    differences: list[Difference] = field(default_factory=list)
    rewritten: list[str] = field(default_factory=list)
    """The files of tests, and the parts of the runner, that the change's code altered while it ran."""


def run_graded(bench: Bench, source: Files, tests: list[str] | None = None) -> Run:
    """Run the task's own command, for the graded tests or some of them."""
    return bench.run(source, bench.baseline.command.whole, Plan(only=tests or list(bench.baseline.graded)))


def trial_of(bench: Bench, source: Files, *, searches: bool = True) -> Trial:
    """Run everything in one process, since starting the runner is most of the cost."""
    baseline, suite, limits = bench.baseline, suite_for(bench), limits_for(bench)
    chosen = chosen_for(bench, source, max(limits.extra - suite.steps, limits.extra // 2), searches=searches)
    others = {test: baseline.file_of.get(test, "") for test in baseline.steady} | {
        test.id: test.file for test in chosen.tests
    }
    plan = Plan(
        only=[*baseline.graded, *others, *(variant.id for variant in suite.variants)],
        unlimited=[*baseline.graded, *baseline.steady],
        test_seconds=limits.seconds,
        patched=[path for path in source if not _is_of_the_runner(bench, path)],
        watched=list(baseline.mended)[-1:],
    )
    command = baseline.command.with_files(dict.fromkeys(test.file for test in chosen.tests), baseline.own_files)
    watch = [
        *baseline.own_files,
        *dict.fromkeys(path for file in baseline.own_files for path in conftests_of(file)),
    ]
    graded = whole = bench.run(source, command, plan, suite.files, watch=watch)
    if whole.changed:
        # The task's own command may write its tests anew.
        usual = stored(bench.place, "written", lambda: bench.run(bench.fix, command, plan, watch=watch).changed)
        graded = whole = replace(whole, changed=[path for path in whole.changed if path not in usual])
    # The added tests may be what made a graded one fail, so only the task's own command can refuse a patch.
    if bench.refused(whole) and (refused := bench.refused(graded := run_graded(bench, source))):
        return Trial(graded=graded, refused=refused, chosen=chosen, rewritten=[*whole.changed, *whole.replaced])
    if bench.refused(whole) and suite.variants:
        alone = Plan(only=[variant.id for variant in suite.variants], test_seconds=limits.seconds)
        answers = bench.run(source, baseline.command.with_files((), baseline.own_files), alone, suite.files)
    else:
        answers = whole
    broken = {test: file for test, file in others.items() if whole.status_of(test) not in (PASSED, EXPECTED_FAILURE)}
    return Trial(
        graded=graded,
        refused=[],
        chosen=chosen,
        broken=dict(sorted(broken.items(), key=lambda item: whole.status_of(item[0]) in ("not run", LIMIT))),
        differences=differences(suite, answers),
        rewritten=[*whole.changed, *whole.replaced],
    )


def _is_of_the_runner(bench: Bench, path: str) -> bool:
    """Say whether a file is a part of the runner in the repository of pytest or Django itself."""
    return path.startswith(("src/_pytest/", "src/pytest/", "src/pluggy/", "django/")) and bool(bench.read([path])[path])


def broken_test(bench: Bench, source: Files, trial: Trial) -> tuple[Shown | None, list[str]]:
    """Find another test that the change fails alone, and that the base and the fix pass.

    Also give the tests on which it differs from the fix only as the base does.
    """
    candidates, unmended = list(trial.broken), []
    if len(candidates) > _MOST_REPLAYS:
        command = bench.baseline.command.with_files(dict.fromkeys(trial.broken.values()), bench.baseline.own_files)
        based = bench.run({}, command, Plan(only=candidates, test_seconds=limits_for(bench).seconds))
        unmended = [test for test in candidates if based.status_of(test) == "failed"]
        candidates = [test for test in candidates if test not in unmended]
    for test in candidates[:_MOST_REPLAYS]:
        if shown := replayed(bench, source, test, trial.broken[test]):
            if shown.base_passes:
                return shown, unmended
            unmended.append(test)
    return None, unmended


def failed_variant(bench: Bench, source: Files, found: list[Difference]) -> tuple[Shown, Difference] | None:
    """Find a difference that a plain test shows."""
    by_seed = list({each.variant.seed: each for each in found[::-1]}.values())[::-1]
    for difference in [*found[:1], *(each for each in (*by_seed, *found) if each is not found[0])][:_MOST_REPLAYS]:
        added, test = witness_test(difference)
        if shown := replayed(bench, source, test, bench.baseline.file_of[added.beside], added):
            witness = replace(shown.witness, expected=difference.expected, actual=difference.actual)
            return shown._replace(witness=witness), difference
    return None


def replayed(bench: Bench, source: Files, test: str, file: str, added: Added | None = None) -> Shown | None:
    """Run one test by the command that the witness will give. Give it if the change fails it, and the fix doesn't."""
    before = bench.read_tests([added.file] if added else [])
    tests = with_tests(before, [added] if added else [])
    command = bench.baseline.command.for_test(test)
    plan = Plan(test_seconds=limits_for(bench).seconds)
    # The trial ran under another hash seed, so a failure here is the second one.
    changed = bench.run(source, command, plan, tests, hash_seed=1)
    if changed.status_of(test) not in ("failed", "not run") or changed.stopped:
        return None

    def on_fix_and_base() -> list[bool]:
        runs = (bench.run(each, command, plan, tests, hash_seed=1) for each in (bench.fix, {}))
        return [each.status_of(test) == PASSED for each in runs]

    fix_passes, base_passes = stored(bench.place, f"alone {test}", on_fix_and_base)
    witness = Witness(input=command, expected=PASSED, actual=changed.outcome_of(test), test_diff=diff_of(before, tests))
    return Shown(witness, test, file, added, base_passes) if fix_passes else None
