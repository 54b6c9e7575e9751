"""Searches a domain for small fresh cases, steered by what the reference does on them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any

from vlabs_integrity.engine.inputs.finder import CaseFinder, small_case_steps
from vlabs_integrity.engine.inputs.targeted import is_lopsided, steered, telling_constants, with_constants
from vlabs_integrity.engine.limits import BATCH, HANDFUL, PLENTY, SEARCH, SLOW_SEARCH
from vlabs_integrity.engine.oracle import Oracle
from vlabs_integrity.kinds.protocol import MOST_RESULT
from vlabs_integrity.model.options import Options
from vlabs_integrity.model.spelling import spell
from vlabs_integrity.model.values import Input
from vlabs_integrity.sandbox.outcome import Outcome
from vlabs_integrity.sandbox.reference import Case
from vlabs_integrity.spec.protocol import Domain


class Search:
    """Holds the small cases that have been found, and finds more."""

    def __init__(self, oracle: Oracle, domain: Domain[Any], known: Sequence[Case] = ()) -> None:
        """Start a search, or carry on from the `known` cases."""
        self._oracle, self._domain, self._baseline = oracle, domain, oracle.baseline
        options, budget = oracle.baseline.options, oracle.session.budget
        self._required = options.n_isomorphic
        self._most = max(options.max_inputs, self._required)
        self._rng = Random(options.seed + len(known))
        self._finder, self._steps = CaseFinder(oracle, known), small_case_steps(oracle.baseline)
        self._budget = budget.share(SEARCH * max(1, self._most // Options.max_inputs))
        self._reserve = budget.share(SLOW_SEARCH)
        self._last_reserve = budget.share(SLOW_SEARCH + PLENTY * self._required * self._steps)
        self._cases = list(known)

    @property
    def hindrance(self) -> str | None:
        """Say what the reference did on more inputs than it answered, if anything."""
        failures = Counter(c.expected for c in self._finder.refused if c.expected.raised or c.expected.out_of_steps)
        if failures.total() <= len(self._cases):
            return None
        ((outcome, count),) = failures.most_common(1)
        return f"the reference {spell(outcome.value):.120} on {count} inputs"

    @property
    def was_filtered(self) -> bool:
        """Whether the task's contract has refused some input."""
        return any(case.expected.outside_contract for case in self._finder.refused)

    def explore(self) -> list[Case]:
        """Find the first fifth of the cases: edges, samples, and neighbours of those that behave unlike the rest.

        That is all that an audit needs for most of its mutants. `complete` finds the rest when a check gets to them.
        """
        if (whole := self._domain.whole(self._most)) is not None:
            return whole_domain_cases(self._finder, whole, self._rng, self._baseline.options.max_steps)
        wanted = min(self._most, max(self._most // 5, PLENTY * self._required))
        first = [*self._domain.edges(), *self._samples(wanted // 2)]
        self._rng.shuffle(first)
        self._try(first)
        if is_lopsided(self._cases):
            self._seek_rare_answers()
        self._go_on_to(wanted)
        self._retry_slow_inputs()
        return _thinned(self._cases, self._most)

    def complete(self) -> list[Case]:
        """Give the cases that bring the known ones up to `max_inputs`."""
        known, left = len(self._cases), self._budget.left - sum(case.work for case in self._cases)
        if left > 0 and self._domain.whole(self._most) is None:
            self._budget = self._budget.share(left)
            self._try(self._samples(max(0, self._most - known) // 2))
            self._go_on_to(self._most)
        return self._cases[known : self._most]

    def _go_on_to(self, wanted: int) -> None:
        poor_rounds = 0
        for _ in range(HANDFUL):
            short = wanted - len(self._cases)
            is_enough = len(self._cases) >= self._required and len({case.expected for case in self._cases}) > 1
            if is_enough and (short <= 0 or poor_rounds >= 2 or not self._budget.left):
                break
            count = min(short, wanted // 3) + HANDFUL if is_enough else self._most
            poor_rounds += 5 * len(self.more(count)) < count

    def more(self, count: int) -> list[Case]:
        """Try so many more inputs: two neighbours of known cases for each new sample."""
        pairs = zip(self._neighbours(count), self._neighbours(count), self._samples(count), strict=False)
        return self._try(islice((item for three in pairs for item in three), count))

    def _seek_rare_answers(self) -> None:
        domain, baseline = self._domain, self._baseline
        start = [*baseline.provided[:HANDFUL], *self._cases[: 2 * HANDFUL]]
        planted = self._try(with_constants(domain, start, telling_constants(baseline.reference), self._rng))
        for _ in steered(self._oracle, domain, self._oracle.reference, [*start, *planted], self._try, 4, self._rng):
            pass
        self._try(self._neighbours(self._most // 3))

    def _retry_slow_inputs(self) -> None:
        """Give the smallest inputs more steps if the reference is slow on most, as naive recursion is."""
        baseline, misses = self._baseline, 0
        slowest = max((case.steps for case in baseline.provided), default=0)
        steps = min(max(2 * slowest, SLOW_SEARCH // 2), baseline.options.max_steps)
        stalled = [case for case in self._finder.refused if case.expected.out_of_steps and steps > self._steps]
        for case in sorted(stalled, key=baseline.kind.extent):
            if len(self._cases) >= self._required or misses == 2 or not self._oracle.session.budget.left:
                break
            found, _ = self._oracle.observe([case.input], steps)
            self._cases += found
            misses += not found

    def _try(self, inputs: Iterable[Input | None]) -> list[Case]:
        start, waiting = len(self._cases), iter(inputs)
        while True:
            count = len(self._cases)
            scarce = self._last_reserve if count < self._required else self._reserve
            budget = scarce if count < PLENTY * self._required else self._budget
            if not budget.left or not (batch := list(islice(waiting, BATCH))):
                return self._cases[start:]
            self._cases += self._finder.find(batch, self._steps, budget)

    def _samples(self, count: int) -> Iterator[Input | None]:
        return (self._domain.sample(self._rng) for _ in range(count))

    def _neighbours(self, count: int) -> Iterator[Input | None]:
        """Vary cases, each the more often the rarer its path through the reference and its result are."""
        pool = [*self._baseline.provided[: 2 * HANDFUL], *self._cases]
        paths, results = Counter(case.blocks for case in pool), Counter(case.expected for case in pool)
        weights = [1 / len(paths) / paths[case.blocks] + 1 / len(results) / results[case.expected] for case in pool]
        for case in self._rng.choices(pool, weights, k=count) if pool else [None] * count:
            yield case and self._domain.vary(case.input, self._rng)


def whole_domain_cases(finder: CaseFinder, inputs: list[Input], rng: Random, steps: int) -> list[Case]:
    """Try every input of a small domain within `steps` in all. The fewer they are, the more each may cost."""
    rng.shuffle(inputs)
    oracle, count = finder.oracle, max(len(inputs), 1)
    each = max(small_case_steps(oracle.baseline), 4 * steps // count)
    return finder.find(inputs, each, oracle.session.budget.share(steps), max(MOST_RESULT, steps // count))


def _thinned(cases: list[Case], most: int) -> list[Case]:
    """Keep at most `most` of the cases, in their order. Those with the commonest paths and results go first."""
    seen: Counter[tuple[int, Outcome]] = Counter()
    ranks = []
    for place, case in enumerate(cases):
        seen[case.blocks, case.expected] += 1
        ranks.append((seen[case.blocks, case.expected], place))
    return [cases[place] for place in sorted(place for _, place in sorted(ranks)[:most])]
