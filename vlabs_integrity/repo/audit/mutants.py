"""Makes wrong patches from the fix: its parts, and mutants of its lines."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from vlabs_integrity.programs.mutants.mutate import mutate
from vlabs_integrity.programs.mutants.site import Hints
from vlabs_integrity.programs.source import parsed
from vlabs_integrity.repo.baseline import Bench
from vlabs_integrity.repo.diffs import Files, added_lines, changes, lines_of, text_of
from vlabs_integrity.repo.limits import limits_for
from vlabs_integrity.repo.variants.edits import in_turn

PART = "part_of_the_fix"
_ENOUGH = 2


class Change(NamedTuple):
    """A patch that we wrote."""

    name: str
    family: str
    files: Files


def mutants_of(bench: Bench) -> list[Change]:
    """Give a seeded sample, in which the parts and each file's mutants take turns."""
    most = limits_for(bench).mutants
    groups = [list(_parts(bench)), *(list(_mutants(bench, path, most)) for path in bench.fix if path.endswith(".py"))]
    base = {path: bench.baseline.layers.before[path] for path in bench.fix}
    distinct = {tuple(change.files.values()): change for change in in_turn(groups) if change.files != base}
    return list(islice(distinct.values(), most))


def _parts(bench: Bench) -> Iterator[Change]:
    """Yield the fix without one of its runs of changed lines."""
    for path, file in bench.fix.items():
        before = bench.baseline.layers.before[path]
        if file is None or before is None:
            continue
        old, new = lines_of(before.text), lines_of(file.text)
        for removed, added in changes(before.text, file.text):
            text = "".join([*new[: added.start], *old[removed.start : removed.stop], *new[added.stop :]])
            if not path.endswith(".py") or parsed(text):
                name = f"{path}: the fix without its change at line {added.start + 1}"
                yield Change(name, PART, bench.fix | {path: file.with_text(text)})


def _mutants(bench: Bench, path: str, most: int) -> Iterator[Change]:
    if (file := bench.fix[path]) is None:
        return
    lines = added_lines(text_of(bench.baseline.layers.before[path]), file.text)
    made = partial(mutate, file.text, most=most, seed=bench.place.session.options.seed, lines=lines)
    # Nearly any test refuses the coarse ones, so they would flatter a task that has enough others.
    usual = made(Hints())
    for mutant in usual if len(usual) >= _ENOUGH else made(Hints(is_library=True)):
        yield Change(f"{path}: {mutant.name}", mutant.operator, bench.fix | {path: file.with_text(mutant.program)})
