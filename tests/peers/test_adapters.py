import subprocess
import sys
from itertools import islice

import numpy as np
import optax
import pytest
import torch
from mdptoolbox import mdp as toolbox
from river import bandit, proba
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.svm import SVC
from sympy import sqrt

import tightbound
from tightbound import ClaimError, Theorem, assert_refuted, assert_same, assert_upheld
from tightbound.adapters import from_mdptoolbox, from_optax, from_river, from_sklearn, from_torch
from tightbound.algorithms import classifiers
from tightbound.problems import FiniteMDP, value_error
from tightbound.symbols import D, G, L, R, T, gamma, t

SMALL = {T: (1, 6), "d": (1, 2)}
each_sgd = pytest.mark.parametrize(
    ("adapt", "sgd"),
    [(from_torch, torch.optim.SGD), (from_optax, optax.sgd)],
    ids=["torch", "optax"],
)


class Bowl:
    """‖x‖²/2"""

    def __call__(self, x):
        return x @ x / 2

    def grad(self, x):
        return x

    def project(self, x):
        return x


def iterates(method, seed=0, **params):
    np.random.seed(seed)
    started = method(Bowl(), np.array([1.0]), **params)
    return np.ravel(list(islice(started, 3)))


@each_sgd
@pytest.mark.parametrize("id", ["gd.smooth.tight", "gd.strongly-convex", "pgd.smooth"])
def test_float32_meets_tight_bounds_without_breaking_them(adapt, sgd, id):
    theorem = tightbound.get(id).replace(algorithm=adapt(sgd, dtype="float32"), at=SMALL)
    if id == "pgd.smooth":
        theorem = theorem.replace(bound=L * R**2 / (4 * T))
    assert assert_upheld(theorem, effort="quick").ratio > 0.99


@each_sgd
def test_the_allowance_for_float32_hides_no_real_excess(adapt, sgd):
    tight = tightbound.get("gd.smooth.tight")
    lower = tight.replace(algorithm=adapt(sgd, dtype="float32"), bound=0.999 * tight.claim.bound)
    assert_refuted(lower.replace(at=SMALL), effort="quick")


@each_sgd
def test_schedules_count_from_one_and_each_step_is_projected(adapt, sgd):
    step = {"step": D / (G * sqrt(t))}
    assert_same(adapt(sgd), like="online.gradient-descent", params=step, at=SMALL, effort="quick")


@each_sgd
def test_momentum_is_the_heavy_ball_as_an_option_or_a_parameter(adapt, sgd):
    by_hand = [0.5, 0.125, -0.03125]
    assert iterates(adapt(sgd, momentum=0.25), step=0.5).tolist() == by_hand
    assert iterates(adapt(sgd), step=0.5, momentum=0.25).tolist() == by_hand
    assert iterates(adapt(sgd, dtype="float32"), step=0.5).dtype == np.float32


def test_torch_keeps_its_own_scalars_in_float64_and_its_default_type_afterwards():
    assert iterates(from_torch(torch.optim.ASGD, lambd=0), step=0.1) == pytest.approx(
        [0.9, 0.81, 0.729], rel=1e-14
    )
    assert torch.get_default_dtype() == torch.float32


def test_a_schedule_goes_through_the_factory_that_rescales_it():
    quarter = from_torch(lambda params, lr: torch.optim.SGD(params, lr=lr / 4))
    assert iterates(quarter, step=lambda t: 2 / t) == pytest.approx([1 / 2, 3 / 8, 5 / 16])


def test_an_optimiser_that_needs_a_closure_gets_one():
    assert iterates(from_torch(torch.optim.LBFGS), step=1.0)[-1] == pytest.approx(0, abs=1e-9)


class Shaky(torch.optim.SGD):
    def step(self):
        self.param_groups[0]["params"][0].data += torch.rand(1)


@pytest.mark.parametrize("method", [from_torch(Shaky), from_optax(optax.noisy_sgd)])
def test_a_random_optimiser_follows_the_seed(method):
    first, again, other = (iterates(method, seed, step=0.1).tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_the_worst_case_of_torch_with_momentum_is_that_of_the_heavy_ball(cli, write):
    source = """
        import torch
        from tightbound.adapters import from_torch

        theirs = from_torch(torch.optim.SGD, momentum=0.5)

        def ours(f, x, step):
            before = x
            while True:
                x, before = x - step * f.grad(x) + 0.5 * (x - before), x
                yield x
    """
    write("methods.py", source)

    def worst(name):
        what_if = ("--at", "T=5", "--algorithm", f"methods.py:{name}")
        outcome = cli("worst-case", "gd.smooth", *what_if, "--out", "tightbound-report")
        assert outcome.status == 0, outcome
        return outcome.results["gd.smooth"]["worst_case"][0]

    assert worst("theirs")["attained"] == pytest.approx(worst("ours")["certified"], rel=1e-4)


def arms(policy, seed):
    playing, pulled = policy(K=3, rng=np.random.default_rng(seed)), []
    for _ in range(30):
        pulled.append(playing.choose())
        playing.observe(pulled[-1], float(pulled[-1] == 2 and len(pulled) % 2))
    return pulled


@pytest.mark.parametrize(
    "policy",
    [
        bandit.UCB(delta=1),
        bandit.EpsilonGreedy(epsilon=0.5),
        bandit.ThompsonSampling(proba.Beta()),
        lambda K: bandit.Exp3(gamma=1 / K),
    ],
    ids=["ucb", "greedy", "thompson", "exp3"],
)
def test_a_river_policy_starts_afresh_and_follows_the_seed(policy):
    adapted = from_river(policy)
    assert arms(adapted, 0) == arms(adapted, 0) != arms(adapted, 1)


def test_a_river_policy_takes_the_statements_parameters():
    exp3 = from_river(lambda K, step: bandit.Exp3(gamma=min(1, K * step)))
    theorem = tightbound.get("bandit.exp3").part("tuned").replace(algorithm=exp3)
    assert set(theorem.keywords) == {"K", "step", "rng"}


def test_sklearns_perceptron_is_the_one_that_updates_on_a_score_of_zero():
    rng = np.random.default_rng(0)
    ours = classifiers.Perceptron(at_zero=0)
    theirs = from_sklearn(lambda step: Perceptron(eta0=step, fit_intercept=False))(step=2, rng=rng)
    for x, y in zip(rng.integers(-1, 2, (40, 3)) * 1.0, rng.choice([-1, 1], 40), strict=True):
        assert theirs.activation(x) == 2 * ours.activation(x)
        assert theirs.predict(x) == (ours.predict(x) or -1)
        ours.observe(x, y)
        theirs.observe(x, y)


def test_the_classifier_handed_over_is_never_fitted():
    model = SGDClassifier()
    from_sklearn(model)(rng=np.random.default_rng(0)).observe(np.ones(2), 1)
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("normalised", [True, False])
def test_a_solver_works_in_the_units_of_the_class(normalised):
    exact = Theorem(
        "exact",
        given=FiniteMDP(3, 2, gamma, normalised=normalised),
        algorithm=from_mdptoolbox(toolbox.PolicyIteration, max_iter=20),
        steps=1,
        measure=value_error,
        bound=1e-6,
    )
    assert_upheld(exact, effort="quick")


def test_a_schedule_reaches_torch_under_another_name():
    renamed = from_torch(lambda tensors, rate: torch.optim.SGD(tensors, lr=rate))
    np.testing.assert_array_equal(
        iterates(renamed, rate=lambda t: 0.1 / t),
        iterates(from_torch(torch.optim.SGD), step=lambda t: 0.1 / t),
    )


def test_a_schedule_that_torch_would_ignore_is_refused():
    method = from_torch(lambda tensors, rate: torch.optim.SGD(tensors, lr=0.1))
    with pytest.raises(ClaimError, match="rate changes with t"):
        iterates(method, rate=lambda t: 1 / t)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: from_torch(torch.optim.SGD, beta=0.9), "unknown argument of SGD 'beta'"),
        (lambda: from_torch(torch.optim.SGD, dtype=torch.float16), "unknown dtype"),
        (lambda: from_torch(torch.optim.SGD([torch.ones(1)])), "already built"),
        (lambda: from_optax(optax.sgd(0.1)), "already built"),
        (lambda: from_river(bandit.UCB), "takes a built policy"),
        (lambda: from_sklearn(SVC()), "has partial_fit"),
    ],
)
def test_a_wrong_call_is_refused_at_once(call, message):
    with pytest.raises(ClaimError, match=message):
        call()


def test_no_library_is_imported_until_it_is_used():
    libraries = {"torch", "jax", "optax", "river", "sklearn", "mdptoolbox"}
    script = f"import sys, tightbound.adapters; sys.exit(bool({libraries} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
