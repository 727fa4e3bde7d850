"""The bandit policies against closed forms, and users' policies through the same statements."""

import itertools
import math
import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

from tightbound import check, get
from tightbound.algorithms.bandits import (
    UCB,
    Elimination,
    EpsilonGreedy,
    Exp3,
    ExploreFirst,
    importance_weighted,
)
from tightbound.bounds.bandits import EliminationAsPrinted
from tightbound.core.run import Setup
from tightbound.problems.bandits import StochasticBandit, neglect, regret
from tightbound.problems.bandits.instances import Bandit, coin
from tightbound.verification.replay import replay

POLICIES = runpy.run_path(str(Path(__file__).with_name("bandit_policies.py")))


def play(policy, means, steps, runs=None, noise=coin, **arguments):
    batch = () if runs is None else (runs,)
    table = np.array(means, float, ndmin=2)
    table = np.repeat(table[..., None], runs, axis=-1) if runs else table
    arguments = {"K": table.shape[1], **arguments}
    setup = Setup(Bandit(table, noise=noise), {}, steps, policy, arguments, batch)
    return StochasticBandit().run(setup)


def assert_mean(values, expected):
    assert abs(values.mean() - expected) < 4 * values.std() / math.sqrt(len(values))


def test_explore_first_has_the_regret_of_binomial_sums():
    wins = np.arange(6)
    best, worse = binom.pmf(wins, 5, 0.6), binom.pmf(wins, 5, 0.4)
    wrong = (np.outer(best, worse) * (wins[:, None] < wins)).sum()
    run = play(ExploreFirst, [0.6, 0.4], 40, 20_000, samples=5)
    assert_mean(regret.compute(run), 0.2 * (5 + 30 * wrong))


def test_epsilon_greedy_pays_for_exploring():
    rng = np.random.default_rng(0)
    run = play(EpsilonGreedy, [1, 0, 0, 0], 50, 5000, epsilon=lambda t: 1 / t, rng=rng)
    assert_mean(regret.compute(run), 0.75 * sum(1 / t for t in range(1, 51)))


def test_elimination_drops_an_arm_once_two_radii_fit_in_its_gap():
    gaps, horizon = [0.9, 0, 0.5], 2000
    run = play(Elimination, [1 - gap for gap in gaps], horizon, 2, noise=None, T=horizon)
    expected = [math.floor(8 * math.log(horizon) / gap**2) + 1 for gap in (0.9, 0.5)]
    assert run.played.pulls[0, [0, 2], 1].tolist() == expected


def test_elimination_as_printed_loses_the_best_arm_one_time_in_ten():
    run = play(EliminationAsPrinted, [0.75, 0.25], 60, 20_000, T=60)
    assert_mean(neglect.compute(run) > 1, 0.1)


def test_ucb_makes_the_choices_of_its_definition():
    class Definition(POLICIES["Greedy"]):
        def bonus(self, arm):
            return math.sqrt(2 * math.log(500) / self.pulls[arm])

    means = [0.3, 0.7, 0.55]
    built_in, plain = play(UCB, means, 500, T=500), play(Definition, means, 500)
    assert (built_in.played.pulls == plain.played.pulls).all()


@pytest.mark.parametrize(("policy", "sign"), [(Elimination, -1), (EliminationAsPrinted, 1)])
@pytest.mark.parametrize("means", [[0.9, 0.1], [0.05, 0.95, 0.3, 0.8], [0.9, 0.5, 0]], ids=str)
def test_elimination_makes_the_choices_of_its_definition(policy, sign, means):
    def by_definition(uniforms):
        active, totals, pulled, sweeps = list(range(len(means))), np.zeros(len(means)), [], 0
        while True:
            sweeps += 1
            for arm in active:
                if len(pulled) == len(uniforms):
                    return pulled
                totals[arm] += uniforms[len(pulled)] < means[arm]
                pulled.append(arm)
            radius, average = math.sqrt(2 * math.log(9) / sweeps), totals / sweeps
            floor = average[active].max() + sign * radius
            active = [arm for arm in active if average[arm] + radius >= floor]

    played = play(policy, means, 700, 30, T=9).played
    for column, uniforms in enumerate(np.random.default_rng([0, 0]).random((700, 30)).T):
        pulled = by_definition(uniforms)
        arms = range(len(means))
        assert played.pulls[0, :, column].tolist() == [pulled.count(arm) for arm in arms]
        assert played.latest[0, :, column].tolist() == [700 - pulled[::-1].index(a) for a in arms]


def test_exp3_has_the_regret_of_all_its_paths():
    rewards, step = [[0.9, 0.0], [0.2, 0.6], [1.0, 0.3]], 0.4
    expected = 0.0
    for path in itertools.product(range(2), repeat=5):
        weights, chance, earned = np.ones(2), 1.0, 0.0
        for row, arm in zip(itertools.cycle(rewards), path):
            p = weights[arm] / weights.sum()
            if p < 1e-12:
                chance = 0.0
                break
            weights[arm] *= math.exp(-step * (1 - row[arm]) / p)
            chance, earned = chance * p, earned + row[arm]
        expected += chance * (3.2 - earned)
    run = play(Exp3, rewards, 5, 40_000, noise=None, step=step, rng=np.random.default_rng(0))
    assert_mean(regret.compute(run), expected)


@pytest.mark.parametrize("batch", [(), (5,)])
def test_exp3_keeps_its_law_long_after_plain_weights_would_underflow(batch):
    rng, losses = np.random.default_rng(0), np.zeros((3, *batch))
    policy = Exp3(3, 0.7, rng, batch)
    for _ in range(3000):
        arm, reward, chances = policy.choose(), rng.random(batch) / 2, policy.probabilities
        losses += importance_weighted(arm, 1 - reward, chances)
        policy.observe(arm, reward)
    assert 0.7 * losses.min() > 750
    weights = np.exp(0.7 * (losses.min(axis=0) - losses))
    assert policy.probabilities == pytest.approx(weights / weights.sum(axis=0), abs=1e-6)


def test_the_radius_is_exceeded_by_two_of_the_64_outcomes_of_a_fair_coin():
    # Other biases do a little worse, but none by much.
    result = check(get("bandit.hoeffding-radius").replace(at={"T": 2, "n": 6}), effort="quick")
    assert 2 / 64 <= result.parts[0].closest.measured < 2.1 / 64


def test_memory_does_not_grow_with_the_horizon():
    def peak(horizon):
        tracemalloc.start()
        regret.compute(play(UCB, [0.6, 0.4], horizon, 100, T=horizon))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(2000) < 1.2 * peak(200)


def test_a_horizon_too_short_for_the_bound_to_bite_is_no_evidence():
    result = check(get("bandit.explore-first").replace(at={"T": (2, 100)}), effort="quick")
    assert (result.verdict, result.instances) == ("inconclusive", 0)


def choosing(choice):
    return type("Fixed", (), {"choose": lambda self: choice, "observe": lambda *_: None})


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (choosing(2), "returned 2 in round 1; return an int from 0 to 1"),
        (choosing(-1), "returned -1"),
        (choosing(0.0), "returned 0.0"),
        (choosing(None), "returned None"),
        (lambda K: iter(range(K)), "has no method choose"),
    ],
)
def test_an_unusable_policy_is_an_error_that_replays(policy, message):
    theorem = get("bandit.ucb-gap").replace(algorithm=policy, at={"K": 2})
    result = check(theorem)
    assert result.verdict == "error"
    assert message in result.reason
    assert message in replay(theorem, result.witness).reason


def with_policy(name, horizon):
    given, at = StochasticBandit(effort=0.4), {"T": horizon, "K": 2}
    return get("bandit.ucb-gap").replace(given=given, algorithm=POLICIES[name], at=at)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Greedy", "StaleUCB"])
def test_a_policy_that_can_get_stuck_is_refuted(name):
    theorem = with_policy(name, 5000).replace(given=StochasticBandit(effort=1.5))
    assert replay(theorem, check(theorem).witness).verdict == "refuted"


def test_a_users_correct_ucb_is_upheld():
    assert check(with_policy("UCB1", 300), effort="quick").verdict == "upheld"


def test_a_binary_bandit_pays_only_0_or_1():
    seen = set()
    policy = type("Spy", (choosing(0),), {"observe": lambda self, arm, reward: seen.add(reward)})
    binary = StochasticBandit(binary=True, effort=0.02)
    check(get("bandit.ucb-gap").replace(given=binary, algorithm=policy, at={"T": 20}))
    assert seen == {0, 1}
