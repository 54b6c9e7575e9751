from random import Random

import pytest

from tests.inputs.stdin.contests import CONTESTS, Contest
from vlabs_integrity.inputs.domain import Domain
from vlabs_integrity.inputs.stdin import infer_stdin_domain

each_contest = pytest.mark.parametrize("contest", CONTESTS.values(), ids=CONTESTS)


def domain_of(contest: Contest) -> Domain[str]:
    return infer_stdin_domain(contest.inputs, contest.prompt, contest.reference)


def samples(domain: Domain[str], count: int = 300) -> list[str]:
    rng = Random(0)
    return list(dict.fromkeys(filter(None, (domain.sample(rng) for _ in range(count)))))


@each_contest
def test_every_input_is_valid(contest):
    domain, rng = domain_of(contest), Random(1)
    sampled = samples(domain)
    varied = [domain.vary(text, rng) for text in [*contest.inputs * 10, *sampled[:60]]]
    shrunk = [smaller for text in sampled[:5] for smaller in domain.smaller(text)]
    assert len(sampled) >= 20, domain.describe()
    assert shrunk
    for text in filter(None, [*domain.edges(), *sampled, *varied, *shrunk]):
        assert contest.is_valid(text), (text, domain.describe())


@each_contest
def test_sampling_reaches_sharp_inputs(contest):
    domain = domain_of(contest)
    assert any(map(contest.reaches, samples(domain))), domain.describe()


@each_contest
def test_contract_admits_the_domain_and_refuses_a_stray_token(contest):
    domain = domain_of(contest)
    contract = compile(domain.contract(), "contract", "exec")
    for text in [contest.inputs[0], *samples(domain, 30)]:
        exec(contract, {"stdin": text})
        with pytest.raises((AssertionError, ValueError, IndexError)):
            exec(contract, {"stdin": text + "x y z\n"})
