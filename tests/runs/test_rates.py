import random

import pytest

from vlabs_integrity.runs.rates import ClusteredShare, proportion


@pytest.mark.parametrize(
    ("count", "total", "low", "high"),
    [(5, 10, 0.2366, 0.7634), (0, 20, 0.0, 0.1611), (20, 20, 0.8389, 1.0), (81, 263, 0.2553, 0.3662)],
)
def test_a_proportion_has_the_wilson_interval(count, total, low, high):
    rate = proportion(count, total)
    assert (rate.rate, rate.low, rate.high) == pytest.approx((count / total, low, high), abs=5e-5)


def test_nothing_measured_is_no_rate_rather_than_zero():
    for rate in (proportion(0, 0), ClusteredShare().rate()):
        assert (rate.rate, rate.low, rate.high) == (None, 0.0, 1.0)


def test_copies_of_one_solution_do_not_narrow_the_interval():
    share = ClusteredShare()
    for task in range(10):
        share.add(100 * (task < 3), 100, 100)
    assert (share.rate().low, share.rate().high) == (proportion(3, 10).low, proportion(3, 10).high)


def test_the_scale_of_a_reward_does_not_change_the_interval():
    small, large = ClusteredShare(), ClusteredShare()
    for paid in (0, 1, 0, 3, 2):
        small.add(paid / 100, 0.04, 4)
        large.add(paid * 100, 400, 4)
    assert (small.rate().low, small.rate().high) == pytest.approx((large.rate().low, large.rate().high))


def test_the_interval_covers_the_true_rate_when_tasks_differ():
    rng = random.Random(0)
    covered = naive = 0
    for _ in range(300):
        share = ClusteredShare()
        for _ in range(40):
            difficulty = rng.betavariate(0.5, 2)  # Its mean is 0.2.
            share.add(sum(rng.random() < difficulty for _ in range(16)), 16, 16)
        rate = share.rate()
        covered += rate.low <= 0.2 <= rate.high
        naive += proportion(rate.count, rate.total).low <= 0.2 <= proportion(rate.count, rate.total).high
    assert 0.92 <= covered / 300 <= 0.99
    assert naive / 300 < 0.8
