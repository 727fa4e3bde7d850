"""UCB's speed against river's, its memory, and how near the search comes to each bandit bound."""

import runpy
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from river import bandit

from tightbound import assert_upheld, check, get
from tightbound.algorithms.bandits import UCB
from tightbound.core.run import Setup
from tightbound.problems.bandits import StochasticBandit, regret
from tightbound.problems.bandits.instances import Bandit, coin

POLICIES = runpy.run_path(str(Path(__file__).parents[1] / "tests/bounds/bandit_policies.py"))
MEANS = np.linspace(0.1, 0.9, 10)
HORIZON, RUNS = 5000, 1000

# The largest measured/bound that is known for each.
RATIOS = {
    "bandit.hoeffding-radius": 0.25,
    "bandit.explore-first": 0.449,
    "bandit.epsilon-greedy": 0.28,
    "bandit.elimination-two-arm": 0.497,
    "bandit.elimination": 0.498,
    "bandit.ucb": 0.236,
    "bandit.ucb-gap": 0.247,
    "bandit.exp3:tuned": 0.73,
}


def built_in(horizon=HORIZON, runs=RUNS):
    arms = Bandit(np.repeat(MEANS[None, :, None], runs, axis=-1), noise=coin)
    setup = Setup(arms, {}, horizon, UCB, {"K": len(MEANS), "T": horizon}, (runs,))
    return regret.compute(StochasticBandit().run(setup))


def with_river():
    policy, arms, means = bandit.UCB(delta=1, seed=0), list(range(len(MEANS))), MEANS.tolist()
    for u in np.random.default_rng(0).random(HORIZON).tolist():
        arm = policy.pull(arms)
        policy.update(arm, float(u < means[arm]))


def seconds(function):
    started = time.process_time()
    function()
    return time.process_time() - started


def test_ucb_against_river(benchmark):
    benchmark.pedantic(built_in, rounds=1)
    ours, theirs = (min(seconds(play) for _ in range(3)) for play in (built_in, with_river))
    speedup = benchmark.extra_info["pulls per second over river's"] = RUNS * theirs / ours
    print(f"{RUNS * HORIZON / ours:,.0f} pulls a second, {speedup:.0f} times river's")
    assert speedup >= 100


def test_memory_is_flat_in_the_horizon():
    peaks = []
    for horizon in (200, 20_000):
        tracemalloc.start()
        built_in(horizon)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    print(f"peak bytes: {peaks}")
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize("name", RATIOS)
def test_the_search_nears_the_known_ratio(name):
    id, _, part = name.partition(":")
    assert assert_upheld(get(id).only(part) if part else get(id)).ratio >= 0.9 * RATIOS[name]


@pytest.mark.parametrize("at", [{}, {"T": 10_000}, {"K": 2}], ids=str)
@pytest.mark.parametrize(
    ("name", "verdict"), [("Greedy", "refuted"), ("StaleUCB", "refuted"), ("UCB1", "upheld")]
)
def test_a_users_policy(benchmark, name, verdict, at):
    theorem = get("bandit.ucb-gap").replace(algorithm=POLICIES[name], at=at)
    assert benchmark.pedantic(check, (theorem,), rounds=1).verdict == verdict
