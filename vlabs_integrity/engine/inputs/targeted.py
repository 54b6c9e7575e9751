"""Proposes inputs that are aimed at a program: at its constants, and at the other side of its comparisons."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any

from vlabs_integrity.engine.limits import BATCH, HANDFUL, LARGE_NUMBER, LEAST_RUNS, LONG_LIST, LOPSIDED, SPARE
from vlabs_integrity.engine.oracle import Oracle, batch_of
from vlabs_integrity.model.values import Input
from vlabs_integrity.programs.constants import MODULI, constants_of
from vlabs_integrity.sandbox.inside.watch import ABOVE, BELOW, EQUAL
from vlabs_integrity.sandbox.program import Comparison, Executor
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.spec.protocol import Domain


def is_lopsided(cases: Sequence[Case]) -> bool:
    """Whether nearly all the cases have one answer."""
    return bool(cases) and max(Counter(case.expected for case in cases).values()) >= LOPSIDED * len(cases)


def telling_constants(source: str, known: Sequence[Any] = ()) -> list[Any]:
    """Give a program's first numbers and strings, without the `known` ones and the numbers that any input has."""
    constants = constants_of(source)
    numbers = [number for number in constants.numbers if abs(number) > 2 and number not in known]
    return [*numbers[:HANDFUL], *[text for text in constants.texts if text not in known][:HANDFUL]]


def with_constants(
    domain: Domain[Any], cases: Sequence[Case], constants: Sequence[Any], rng: Random
) -> Iterator[Input | None]:
    """Plant each constant in some of the cases, and the numbers just beside it. Two often matter together."""
    # A few constants get more tries each.
    for turn, step in enumerate((0, 1, 0, -1, 0) * max(1, LEAST_RUNS // len(constants)) if cases and constants else ()):
        for constant in constants:
            if type(constant) is int or not step:
                value = constant + step if step else constant
                yield (item := domain.plant(rng.choice(cases).input, value, rng, longest=LONG_LIST))
                if item and turn and not step:
                    yield domain.plant(item, rng.choice(constants), rng, longest=BATCH)


def steered(
    oracle: Oracle,
    domain: Domain[Any],
    executor: Executor,
    cases: Sequence[Case],
    find: Callable[[Iterable[Input | None]], list[Case]],
    rounds: int,
    rng: Random,
) -> Iterator[list[Case]]:
    """Give rounds of new cases, from the inputs that came closest to turning a comparison that hasn't gone every way.

    An operand that is part of the input is replaced by the other operand. Where it is computed, the closest input is
    varied, for as long as that comes closer.
    """
    ways: dict[int, int] = {}
    closest: dict[int, float] = {}
    for _ in range(rounds):
        aims = []
        oracle.session.budget.spend(sum(min(case.work, SPARE) for case in cases))
        # Watching is slow, so a costly program is watched only at the start of each run.
        pairs = zip(cases, batch_of(cases).steps, strict=True)
        steps = [min(each, SPARE // len(cases) + min(case.steps, SPARE)) for case, each in pairs]
        for each in executor.watch(batch_of(cases)._replace(steps=steps)) if cases else ():
            ways[each.site] = ways.get(each.site, 0) | each.ways
            if ways[each.site] != BELOW | EQUAL | ABOVE and each.distance < closest.get(each.site, math.inf):
                closest[each.site] = each.distance
                aims.append(each)
        aims.sort(key=lambda aim: aim.ways.bit_count())
        starts = [(cases[aim.place].input, aim) for aim in aims[:HANDFUL]]
        if not (cases := find(item for start, aim in starts for item in _towards(domain, start, aim, rng) if item)):
            return
        yield cases


def _towards(domain: Domain[Any], item: Input, aim: Comparison, rng: Random) -> Iterator[Input | None]:
    for old, new in ((aim.left, aim.right), (aim.right, aim.left)):
        if type(old) is list and type(new) is list:
            yield domain.plant(item, new, rng, instead_of=old)
            changed = item
            for before, after in zip(old[:HANDFUL], new, strict=False):
                changed = domain.plant(changed, after, rng, instead_of=before) or changed
            yield changed
        elif (first := domain.plant(item, new, rng, instead_of=old)) is not None:
            yield first
            yield from (domain.plant(item, new + step, rng, instead_of=old) for step in (1, -1) if type(new) is int)
    if type(aim.left) is type(aim.right) is int:
        # A sum or a difference moves as far as one of its terms does.
        yield from (domain.shift(item, sign * (aim.right - aim.left), rng) for sign in (1, -1, 1))
    yield from (domain.vary(item, rng) for _ in range(4))


def own_integers(source: str, reference: str) -> list[int]:
    """Give the integers of a solution that may be a length or stand for infinity: those that the task doesn't need."""
    familiar = {*MODULI, *constants_of(reference).numbers}
    return [number for number in constants_of(source).numbers if type(number) is int and number not in familiar]


def terms_to_pass(numbers: Sequence[int], domain: Domain[Any], limit: int) -> float:
    """Give how many of the largest items it takes to add up to one of the numbers, which may stand for infinity."""
    largest = max(1, domain.largest_number)
    is_reachable = largest < math.inf
    terms = [n / largest for n in numbers if is_reachable and max(limit, LARGE_NUMBER) < n < max(limit, 1) * largest]
    return max(terms, default=0)
