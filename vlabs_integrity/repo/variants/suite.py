"""Makes a task's variants, and records what the base and the fix answer to each."""

import ast
import keyword
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from vlabs_integrity.programs.source import parsed
from vlabs_integrity.repo.baseline import Bench, source_of
from vlabs_integrity.repo.diffs import Files, added_lines, text_of
from vlabs_integrity.repo.limits import limits_for
from vlabs_integrity.repo.paths import conftests_of
from vlabs_integrity.repo.running import PASSED, Plan, Result, Run, Seen
from vlabs_integrity.repo.store import stored
from vlabs_integrity.repo.variants.edits import Edit, Surroundings, edits_of, in_turn
from vlabs_integrity.repo.variants.fixtures import with_set_up
from vlabs_integrity.repo.variants.modules import (
    ADDED,
    Added,
    function_at,
    self_contained,
    with_own_classes,
    with_tests,
)
from vlabs_integrity.repo.variants.seeds import inputs_of, seed_of
from vlabs_integrity.repo.variants.statements import Function, is_assertion, is_block, observed, sites_of, statements

_MOST_SEEDS = 50
_CHOICE = 3
"""The variants that a patch is given are chosen from among so many times their cost."""


@dataclass(frozen=True, kw_only=True)
class Variant:
    """A small test, and how each of its statements goes on the base and on the fix."""

    test: Added
    seed: int
    """Which statement of the graded tests it comes from."""
    is_original: bool = False
    varied: str = ""
    is_far: bool = False
    is_refused: bool = False
    id: str = ""
    """The id of the observed test, with any parameters."""
    fix: tuple[Seen, ...] = ()
    base: tuple[Seen, ...] = ()

    @property
    def function(self) -> Function:
        (function,) = statements(self.test.source)
        assert isinstance(function, Function)
        return function

    @cached_property
    def watched(self) -> Added:
        """The test in the form that reports to the probe."""
        return self.test._replace(source=ast.unparse(ast.fix_missing_locations(observed(self.function))))

    @property
    def is_mended(self) -> bool:
        """Whether the base and the fix differ on it."""
        return self.fix != self.base


@dataclass(frozen=True)
class Suite:
    """The variants that every patch is given."""

    variants: list[Variant]
    files: Files
    """The files of tests that hold them, and the bytecode of those."""
    steps: int


class _Graded(NamedTuple):
    test: Added
    function: Function
    module: ast.Module
    inputs: list[str]
    most_seeds: int


class _Seed(NamedTuple):
    """A statement that the fix mends, and the values that the test held there."""

    graded: _Graded
    seen: Seen
    is_cut: bool = True

    @property
    def function(self) -> Function:
        return seed_of(self.graded.function, self.seen.site, self.seen.bound, self.graded.inputs, is_cut=self.is_cut)


def suite_for(bench: Bench) -> Suite:
    """Give the variants of a task. There may be none."""
    return stored(bench.place, "variants", lambda: _suite(bench))


def _suite(bench: Bench) -> Suite:
    limits = limits_for(bench)
    files = bench.read_tests({file for file, _ in bench.baseline.mended.values() if _is_readable(bench, file)})

    def observe(source: Files, tests: list[Added], steps: int = 0, **job: object) -> Run:
        limited = Plan(test_steps=limits.variant, file_steps=steps, run_steps=steps, test_seconds=limits.seconds)
        plan = replace(limited, only=[test.id for test in tests], counts=True)
        return bench.run(source, command, plan, with_tests(files, tests), **job)

    command = bench.baseline.command.for_files(files_of(bench))
    graded = list(islice(_graded_tests(bench, files), limits.seeds))
    if not graded:
        return Suite([], {}, 0)
    whole = [each.test for each in graded]
    plan = Plan(only=[test.id for test in whole])
    fixed, based = (bench.run(source, command, plan, with_tests(files, whole)) for source in (bench.fix, {}))
    seeds = list(islice(in_turn([list(_seeds(each, fixed, based)) for each in graded]), limits.seeds))
    if not seeds:
        return Suite([], {}, 0)
    candidates, fixed = _on_the_fix(
        bench, seeds, lambda tests: observe(bench.fix, tests, _CHOICE * limits.all_variants)
    )
    tests, results = [variant.watched for variant in candidates], _by_function(fixed)
    pairs = zip(candidates, tests, strict=True)
    accepted = [test for variant, test in pairs if any(_is_valid(variant, each.seen) for each in results[test.id])]
    if not accepted:
        return Suite([], {}, 0)
    based = observe({}, accepted)
    answered = [
        replace(
            variant,
            id=result.id,
            fix=result.seen,
            base=based.results[result.id].seen if result.id in based.results else (),
        )
        for variant, test in zip(candidates, tests, strict=True)
        for result in results[test.id][:2]
        if result.status == PASSED and based.status_of(result.id) != "limit" and _is_valid(variant, result.seen)
    ]
    if not (kept := _affordable(answered, fixed, limits.all_variants)):
        return Suite([], {}, 0)
    # Fewer tests beside it and another hash seed show whether an answer is the variant's own.
    tests = list(dict.fromkeys(variant.watched for variant in kept))
    again = observe(bench.fix, tests, hash_seed=1, bytecode=True)
    steady = [each for variant in kept if (each := _steady(variant, again.results.get(variant.id)))]
    written = with_tests(files, tests)
    compiled = written | bench.baseline.layers.tests
    bytecode = {path: file for path, file in again.files.items() if source_of(path) in compiled}
    return Suite(steady, written | bytecode, sum(_cost(fixed.results[variant.id]) for variant in steady))


def _on_the_fix(bench: Bench, seeds: list[_Seed], observe: Callable[[list[Added]], Run]) -> tuple[list[Variant], Run]:
    """Give the seeds' variants and the fix's answers.

    A seed that the fix fails needs something that was cut, such as a call that prints. It is tried again uncut.
    """
    candidates = list(islice(_candidates(bench, seeds), limits_for(bench).variants))
    results = _by_function(fixed := observe([variant.watched for variant in candidates]))
    originals = (variant for variant in candidates if variant.is_original)
    failed = {each.seed for each in originals if any(seen.end for run in results[each.watched.id] for seen in run.seen)}
    uncut = [seed._replace(is_cut=False) if number in failed else seed for number, seed in enumerate(seeds)]
    if any(ast.dump(seeds[number].function) != ast.dump(uncut[number].function) for number in failed):
        return _on_the_fix(bench, uncut, observe)
    return candidates, fixed


def files_of(bench: Bench) -> list[str]:
    """List the files through which the runner finds the mended tests."""
    return list(dict.fromkeys(bench.baseline.file_of[test] for test in bench.baseline.mended))


def _is_readable(bench: Bench, file: str) -> bool:
    return file not in bench.fix and (not file.startswith("/") or file in bench.baseline.layers.tests)


def _graded_tests(bench: Bench, files: Files) -> Iterator[_Graded]:
    """Yield each mended test's function in its observed form, first those that the task's tests change."""
    found = []
    for (file, line), test in {source: test for test, source in reversed(bench.baseline.mended.items())}.items():
        module = parsed(text_of(files.get(file)))
        if module is None or (located := function_at(module, line)) is None:
            continue
        function = self_contained(located[0], module)
        if not any(
            isinstance(node, ast.Yield | ast.Global | ast.Nonlocal)
            for part in function.body
            if not isinstance(part, Function | ast.ClassDef)
            for node in ast.walk(part)
        ):
            new = added_lines(text_of(bench.baseline.layers.before.get(file)), text_of(files[file]))
            is_old = not any(line <= number <= (located[0].end_lineno or 0) for number in new)
            paths = [path for path in conftests_of(file)[::-1] if _is_readable(bench, path)]
            conftests = (parsed(text_of(each)) for each in bench.read_tests(paths).values())
            built = with_set_up(function, located[1], [module, *filter(None, conftests)])
            for form in filter(None, (function, built)):
                inputs = inputs_of(form, module)
                added = Added(test, file, line, ast.unparse(ast.fix_missing_locations(observed(form, inputs))))
                graded = _Graded(added, form, module, inputs, 1 if form is built else _MOST_SEEDS)
                found.append(((is_old, ADDED in test, form is built, file, line), graded))
    return (graded for _, graded in sorted(found, key=lambda each: each[0]))


def _by_function(outcome: Run) -> dict[str, list[Result]]:
    results = defaultdict(list)
    for test, result in outcome.results.items():
        results[test.partition("[")[0]].append(result)
    return results


def _seeds(graded: _Graded, fixed: Run, based: Run) -> Iterator[_Seed]:
    """Give a seed for each time that a statement fails on the base and not on the fix, spread over the statements."""
    sites = sites_of(graded.function, everywhere=True)
    mended: dict[int, list[Seen]] = defaultdict(list)
    for result in _by_function(fixed)[graded.test.id]:
        on_base = based.results[result.id].seen if result.id in based.results else ()
        ends = {
            (seen.site, str(sorted(item for item in seen.bound.items() if item[0].startswith("_turn")))): seen.end
            for seen in on_base
        }
        for seen in result.seen:
            statement = sites[seen.site].statement
            end = ends.get((seen.site, str(sorted(item for item in seen.bound.items() if item[0].startswith("_turn")))))
            if not seen.end and not is_block(statement) and (is_assertion(statement) if end is None else end):
                mended[seen.site].append(seen)
    spread = [[times[0], *times[:0:-1]] for times in mended.values()]
    return (_Seed(graded, seen) for seen in islice(in_turn(spread), graded.most_seeds))


def _candidates(bench: Bench, chosen: list[_Seed]) -> Iterator[Variant]:
    seeds = [(each.graded, each.function) for each in chosen]
    flags, words = _of_the_fix(bench)
    named = frozenset(words & set(re.findall(r"[A-Za-z_]\w+", bench.place.task.prompt)))
    around = {graded.test.file: Surroundings(graded.module, flags, named) for graded, _ in seeds}
    most = 2 * limits_for(bench).variants // max(1, len(seeds))
    edits = [
        [(number, edit) for edit in (Edit(seed), *islice(edits_of(seed, around[graded.test.file]), most))]
        for number, (graded, seed) in enumerate(seeds)
    ]
    known = set()
    for number, edit in in_turn(edits):
        graded, seed = seeds[number]
        test = graded.test._replace(source=with_own_classes(edit.function))
        if test not in known and _compiles(test.source):
            known.add(test)
            facts = {"varied": edit.varied, "is_far": edit.is_far, "is_refused": edit.is_refused}
            yield Variant(test=test, seed=number, is_original=edit.function is seed, **facts)  # type: ignore[arg-type]


def _compiles(source: str) -> bool:
    try:
        compile(source, "<task>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return True


def _of_the_fix(bench: Bench) -> tuple[dict[str, dict[str, bool]], set[str]]:
    """Give the options of each function that the fix changes, and the words of its new lines."""
    flags, words = {}, set()
    for path, file in bench.fix.items():
        new = added_lines(text_of(bench.baseline.layers.before[path]), text_of(file))
        words |= set(re.findall(r"[A-Za-z_]\w+", "".join(new.values())))
        for node in ast.walk(parsed(text_of(file)) or ast.Pass()) if path.endswith(".py") else ():
            if isinstance(node, Function) and any(node.lineno <= line <= (node.end_lineno or 0) for line in new):
                pairs = zip([*node.args.args[::-1]], node.args.defaults[::-1], strict=False)
                flags[node.name] = {
                    argument.arg: default.value
                    for argument, default in (*pairs, *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True))
                    if isinstance(default, ast.Constant) and isinstance(default.value, bool)
                }
    return flags, words - set(keyword.kwlist)


def _is_valid(variant: Variant, seen: tuple[Seen, ...]) -> bool:
    """Say whether the fix accepts the variant's input: nothing raises or fails on the way to its last statement."""
    ends = {each.site: each for each in seen}
    return 0 in ends and (variant.is_refused or not ends[0].raised) and not any(each.end for each in seen if each.site)


def _cost(result: Result) -> int:
    return result.steps + min(result.lead, result.steps)


def _affordable(variants: list[Variant], fixed: Run, steps: int) -> list[Variant]:
    """Keep what the budget pays for: each original, then mostly variants on which the base and the fix differ."""
    rest = [variant for variant in variants if not variant.is_original]
    mended = [variant for variant in rest if variant.is_mended]
    kept = [variant for variant in variants if variant.is_original]
    seeds, least = {variant.seed for variant in kept}, 3 * len(kept)
    for variant in in_turn([mended[::2], mended[1::2], [variant for variant in rest if not variant.is_mended]]):
        if variant.seed in seeds and ((cost := _cost(fixed.results[variant.id])) <= steps or len(kept) <= least):
            steps -= cost
            kept.append(variant)
    return [variant for variant in variants if variant in kept]


def _steady(variant: Variant, again: Result | None) -> Variant | None:
    """Give the variant without the values that differ between two runs of the fix, if all else is the same."""
    if again is None or [seen[:2] for seen in again.seen] != [seen[:2] for seen in variant.fix]:
        return None
    fix = tuple(
        first._replace(values=tuple(a if a == b else None for a, b in zip(first.values, second.values, strict=False)))
        for first, second in zip(variant.fix, again.seen, strict=True)
    )
    return replace(variant, fix=fix)
