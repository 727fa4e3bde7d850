import math

import numpy as np
import pytest
from sympy import Symbol, sqrt

import tightbound
from tightbound import ClaimError, assert_same, check, same_outputs
from tightbound.algorithms.classifiers import Perceptron
from tightbound.algorithms.descent import gradient_descent
from tightbound.algorithms.experts import Hedge
from tightbound.algorithms.planning import value_iteration
from tightbound.problems import (
    BilinearGame,
    Experts,
    FiniteMDP,
    SmoothConvex,
    StochasticBandit,
)
from tightbound.symbols import K, L, R, T, gamma, n
from tightbound.verification.replay import replay

h, beta = Symbol("h", positive=True), Symbol("beta", positive=True)
SHORT = {T: (1, 30)}


def in_thirds(f, x, step):
    while True:
        move = step * f.grad(x) / 3
        x = x - move - move - move
        yield x


def in_float32(f, x, step):
    x = x.astype(np.float32)
    while True:
        x = f.project(x - np.float32(step) * f.grad(x).astype(np.float32)).astype(np.float32)
        yield x


def hiding_float32(f, x, step):
    while True:
        x = (x - step * f.grad(x)).astype(np.float32).astype(float)
        yield x


def heavy_ball(f, x, step, momentum):
    before = x
    while True:
        x, before = (1 + momentum) * x - momentum * before - step * f.grad(x), x
        yield x


def coarse_heavy_ball(f, x, step, momentum):
    """A step below the spacing of float32 is lost, and so never builds up momentum."""
    x = before = x.astype(np.float32)
    while True:
        x, before = (x + momentum * (x - before) - step * f.grad(x)).astype(np.float32), x
        yield x


def with_velocity(f, x, step, momentum):
    velocity = 0
    while True:
        velocity = momentum * velocity + f.grad(x)
        x = x - step * velocity
        yield x


def slips_at_four(f, x, step):
    for k in range(1, 1000):
        x = x - step * (1 + 1e-7 * (k >= 4)) * f.grad(x)
        yield x


class RunningUCB:
    def __init__(self, K, T):
        self.pulls, self.means, self.width = [0] * K, [0.0] * K, 2 * math.log(T)

    def choose(self):
        arms = zip(self.means, self.pulls, strict=True)
        index = [mean + math.sqrt(self.width / n) if n else math.inf for mean, n in arms]
        return index.index(max(index))

    def observe(self, arm, reward):
        self.pulls[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / self.pulls[arm]


class CountsOnlyOnes(RunningUCB):
    def observe(self, arm, reward):
        super().observe(arm, float(reward == 1))


class Product:
    def __init__(self, n, step):
        self.w, self.step = np.ones(n), step

    def weights(self):
        return self.w

    def observe(self, losses):
        self.w = self.w * np.exp(-self.step * losses)
        self.w /= self.w.sum()


class Linearised(Product):
    def observe(self, losses):
        self.w = self.w * (1 - self.step * losses)


class Dual:
    def __init__(self):
        self.wrong = []

    def predict(self, x):
        return 1 if sum(seen @ x for seen in self.wrong) >= 0 else -1

    def observe(self, x, y):
        if self.predict(x) != y:
            self.wrong.append(y * x)


class UpdatesAlways(Dual):
    def observe(self, x, y):
        self.wrong.append(y * x)


def backwards(mdp):
    values = mdp.initial_values
    while True:
        q = (mdp.gamma * mdp.P[..., ::-1]) @ values[::-1] + mdp.weight * mdp.r
        values = q.max(axis=1)
        yield {"values": values, "policy": q.argmax(axis=1)}


def in_place(mdp):
    values = mdp.initial_values
    while True:
        for s in range(mdp.states):
            values[s] = mdp.q_values(values)[s].max()
        yield values


def least_action(mdp):
    for output in value_iteration(mdp):
        yield {**output, "policy": 0 * output["policy"]}


def simultaneous(f, x, y, step):
    while True:
        gx, gy = f.grad(x, y)
        x, y = x - step * gx, y + step * gy
        yield x, y


def alternating(f, x, y, step):
    while True:
        x = x - step * f.grad(x, y)[0]
        y = y + step * f.grad(x, y)[1]
        yield x, y


UNSTABLE = {"given": SmoothConvex(L, R), "params": {"step": h / L}, "ranges": {h: (1, 50)}}
MOMENTUM = {**UNSTABLE, "params": {"step": h / L, "momentum": beta}}
SLOW = {h: (0, 1e-3), beta: (0.9, 1)}
EXPERTS = {"given": Experts(n, fractional=True, adaptive=True), "params": {"step": 1 / sqrt(T + 1)}}
MDPS = {"given": FiniteMDP(3, 2, gamma), "at": {T: (1, 10)}}

EQUAL = {
    "kinks": (in_thirds, None, {"like": "subgradient.lipschitz", "at": SHORT}),
    "unstable steps": (in_thirds, gradient_descent, UNSTABLE),
    "float32": (in_float32, None, {"like": "pgd.lipschitz:tuned", "at": SHORT}),
    "float32 overflows": (in_float32, gradient_descent, UNSTABLE),
    "declared float32": (hiding_float32, None, {"like": "gd.smooth", "precision": "float32"}),
    "hidden float32": (hiding_float32, None, {"like": "gd.smooth", "at": SHORT}),
    "momentum": (heavy_ball, with_velocity, {**MOMENTUM, "ranges": {h: (0, 4), beta: (0, 2)}}),
    "lost steps": (coarse_heavy_ball, with_velocity, {**MOMENTUM, "ranges": SLOW}),
    "online": (in_float32, None, {"like": "online.gradient-descent", "at": SHORT}),
    "bandit": (RunningUCB, None, {"like": "bandit.ucb"}),
    "experts": (Product, Hedge, EXPERTS),
    "classifier": (Dual, None, {"like": "perceptron.mistake-bound", "at": SHORT}),
    "mdp": (backwards, value_iteration, MDPS),
}
# Each with the first step at which the two can part.
DIFFERENT = {
    "slip": (slips_at_four, None, {"like": "gd.smooth", "at": SHORT}, 4),
    "bandit": (CountsOnlyOnes, RunningUCB, {"given": StochasticBandit(K)}, 3),
    "experts": (Linearised, Hedge, EXPERTS, 2),
    "classifier": (UpdatesAlways, Perceptron, {"like": "perceptron.mistake-bound"}, 2),
    "values": (in_place, value_iteration, MDPS, 1),
    "policy": (least_action, value_iteration, MDPS, 1),
    "game": (simultaneous, alternating, {"given": BilinearGame(L), "params": {"step": 1 / L}}, 1),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", EQUAL)
def test_implementations_that_are_equal_in_exact_arithmetic_pass(case):
    a, b, setting = EQUAL[case]
    assert assert_same(a, b, **setting, effort="quick").instances > 50


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_tie_at_a_corner_is_no_difference(seed):
    a, b, setting = EQUAL["float32"]
    assert check(same_outputs(a, b, **setting), effort="quick", seed=seed).verdict == "upheld"


@pytest.mark.slow
@pytest.mark.parametrize("case", DIFFERENT)
def test_a_difference_is_found_at_its_first_step_and_replays(case):
    a, b, setting, step = DIFFERENT[case]
    theorem = same_outputs(a, b, **setting)
    witness = check(theorem, effort="quick").witness
    assert witness.instance.description["they part at step"] == step
    assert replay(theorem, witness).verdict == "refuted"


@pytest.mark.slow
def test_the_failure_shows_the_step_and_both_outputs(monkeypatch):
    def half(f, x, step):
        return gradient_descent(f, x, step / 2)

    monkeypatch.setattr(tightbound.suite.testing, "current_test", lambda: None)
    with pytest.raises(AssertionError) as failure:
        assert_same(half, like="gd.smooth", at={L: 1, R: 1}, effort="quick")
    shown = ["they part at step: 1", "x from half: [0.5]", "x from gradient_descent: [0]"]
    assert "\n  ".join(shown) in str(failure.value)


def test_both_get_the_same_random_numbers_and_only_their_own_parameters():
    def noisy(f, x, rng, size):
        while True:
            yield x + size * rng.random() + np.random.random()

    def fixed(f, x, rng):
        return noisy(f, x, rng, 2)

    setting = {"given": SmoothConvex(1, 1), "params": {"size": 2}, "at": {T: 2, "d": 1}}
    assert assert_same(noisy, fixed, **setting, effort="quick").instances > 50


def test_an_error_names_the_implementation_that_raised():
    def broken(f, x, step):
        yield x + 1 / 0

    result = check(same_outputs(gradient_descent, broken, like="gd.smooth"))
    assert result.verdict == "error"
    assert "broken failed with ZeroDivisionError" in result.reason


def collides(f, x, step, L=3):
    yield x


def needs_l(f, x, L):
    yield x


@pytest.mark.parametrize(
    ("b", "setting", "message"),
    [
        (in_thirds, {}, "say where to compare"),
        (None, {"given": SmoothConvex(L, R)}, "pass a second implementation"),
        (None, {"like": "pgd.lipschitz"}, "pgd.lipschitz:tuned"),
        (None, {"like": SmoothConvex(L, R)}, "a class goes in given="),
        (None, {"like": "gd.smooth", "bound": 1}, "unknown argument 'bound'"),
        (None, {"like": "gd.smooth", "precision": "half"}, "unknown precision"),
        (None, {"like": "gd.smooth", "params": {"lr": 1}}, "no parameter 'lr'"),
        (heavy_ball, {"like": "gd.smooth"}, "needs 'momentum'"),
        (collides, {"like": "gd.smooth"}, "collides's argument L=3"),
    ],
)
def test_a_wrong_call_is_refused_at_once(b, setting, message):
    with pytest.raises(ClaimError, match=message):
        same_outputs(needs_l, b, **setting)


@pytest.mark.parametrize("id", ["pac.finite-class", "pac.thresholds"])
def test_a_class_without_steps_to_compare_says_so(id):
    part = next(part for part in tightbound.get(id).parts.values() if part.algorithm)
    with pytest.raises(ClaimError, match="cannot be compared"):
        check(same_outputs(part.algorithm, like=part))
