"""What --explain shows of the learners that play in rounds."""

import numpy as np
import pytest

from tightbound import get
from tightbound.algorithms.bandits import UCB
from tightbound.core.run import Setup
from tightbound.problems.bandits.instances import Bandit
from tightbound.problems.bandits.play import BanditRun
from tightbound.verification.trace import trace


def steps_shown(theorem):
    return [line.partition(": ")[2] for line in trace(theorem, None) if line.startswith("  step")]


class LastArm:
    def __init__(self, K):
        self.K = K

    def choose(self):
        return self.K - 1

    def observe(self, arm, reward):
        pass


class Doubter:
    def predict(self, x):
        return -1

    def observe(self, x, y):
        pass


@pytest.mark.parametrize(("algorithm", "arms"), [(UCB, [0, 1, 0]), (LastArm, [1, 1, 1])])
def test_a_bandit_shows_each_arm_and_reward(algorithm, arms):
    assert steps_shown(get("bandit.ucb").replace(algorithm=algorithm)) == [
        f"mean rewards = [0.75, 0.25]; arm = {arm}; reward = {[0.75, 0.25][arm]}" for arm in arms
    ]


def played(steps):
    bandit = Bandit(np.array([[1.0, 0], [0, 1]]), switch=1)
    return BanditRun(Setup(bandit, {}, steps, LastArm, {"K": 2}))


def test_an_adversary_shows_the_rewards_of_each_round():
    _start, *rounds = played(2).trace()
    assert [r["mean rewards"].tolist() for r in rounds] == [[1, 0], [0, 1]]
    assert [r["reward"] for r in rounds] == [0, 1]


def test_a_long_run_on_a_bandit_keeps_no_rounds():
    run = played(1000)
    assert run.played.pulls.sum() == 1000
    assert not run.trace()


def test_experts_show_the_weights_held_before_each_loss():
    first, _, third = steps_shown(get("experts.weighted-majority"))
    assert first == "step = 0.25; shares of the weight = [0.5, 0.5]; losses = [0, 1]"
    assert "[0.64, 0.36]" in third  # 1 against 0.75²


def test_a_classifier_shows_its_activation_if_it_has_one():
    theorem = get("perceptron.mistake-bound")
    assert steps_shown(theorem)[0] == "x = [1]; activation = 0; prediction = 1; y = 1"
    assert steps_shown(theorem.replace(algorithm=Doubter))[0] == "x = [1]; prediction = -1; y = 1"


def test_a_learner_on_a_distribution_shows_its_error_before_each_example():
    shown = steps_shown(get("perceptron.online-to-batch").part("margin"))
    assert shown == [f"true error before = {error}; x = [1]; y = 1" for error in (1, 0, 0)]


def test_a_pac_learner_shows_its_sample():
    shown = steps_shown(get("pac.thresholds").part("tightest"))
    assert shown == ["x = [0.9]; y = 1", "x = [0]; y = 1", "x = [0]; y = 1"]
