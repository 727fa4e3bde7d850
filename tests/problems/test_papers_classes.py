"""The classes that no statement of a course uses."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from sympy import Rational, Symbol, sqrt

from tightbound import ClaimError, Draw, Setup, Theorem, check, in_expectation, same_outputs
from tightbound.algorithms.bandits import Exp3
from tightbound.algorithms.descent import gradient_descent
from tightbound.algorithms.minimax import multiplicative_weights
from tightbound.algorithms.online import online_gradient_descent
from tightbound.core.arithmetic import RATIONAL
from tightbound.problems import (
    AdversarialBandit,
    BayesianBandit,
    BimatrixGame,
    Composite,
    Compressed,
    FiniteSum,
    HeavyTailed,
    LipschitzConvex,
    Matrices,
    Noisy,
    OnlineStronglyConvex,
    OnlineUnconstrained,
    PolyakLojasiewicz,
    RelaxedSmooth,
    SampledMDP,
    Smooth,
    SmoothConvex,
    SmoothStronglyConvex,
    StochasticBandit,
    SwitchingBandit,
    coarse_correlated_gap,
    correlated_gap,
    distance,
    dynamic_regret,
    exploitability,
    gap,
    mean_exploitability,
    online_regret,
    regret,
    total_delay,
)
from tightbound.problems.games.bimatrix import Bimatrix
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.sampled import Simulator
from tightbound.problems.sets import Simplex
from tightbound.strategies import instances
from tightbound.symbols import R, T
from tightbound.verification.audits.transcript import Behaviour
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.space import Space
from tightbound.verification.trials.runner import Runner

CLASSES = [
    RelaxedSmooth(2, 3),
    RelaxedSmooth(2, 3, 5, convex=True),
    Compressed(Smooth(1, 1), Rational(1, 3)),
    Compressed(FiniteSum(Smooth(1, 1)), Rational(1, 3)),
    Compressed(Smooth(1, 1), Rational(1, 3), random=True),
    Compressed(Smooth(1, 1), omega=3),
    HeavyTailed(SmoothConvex(1, 1), 2, 1.5),
    Composite(SmoothConvex(2, 3), l1=0.5),
    FiniteSum(Composite(SmoothConvex(2, 3), l1=0.5)),
    Matrices(SmoothConvex(2, 3), 2, 2),
    Matrices(Smooth(2, 3), 3, 2, norm="spectral"),
    Matrices(Noisy(LipschitzConvex(2, 3)), 2, 3, norm="spectral"),
    BimatrixGame(-1, 2),
    BayesianBandit(3),
    SampledMDP(2, 2, 0.5),
]


@pytest.fixture(autouse=True)
def _as_in_a_check():
    with np.errstate(all="ignore"):
        yield


def run_of(problem, instance, steps=0, algorithm=None):
    constants = {k: int(v) if v.is_integer else float(v) for k, v in problem.constants.items()}
    return problem.run(Setup(instance, constants, steps, algorithm, constants=constants))


def runners(theorem, count=4):
    """A batch from each family."""
    space, rng = Space(theorem), np.random.default_rng(0)
    for family in theorem.given.families:
        structure = space.structure(family, {}, lambda name, size: min(size.high, size.low + 1))
        yield Runner(theorem), space.examples(structure, sample(structure, count, rng), 0)


@pytest.mark.parametrize("problem", CLASSES, ids=repr)
def test_the_families_stay_in_the_class(problem):
    @settings(max_examples=15)
    @given(instances(problem))
    def audit(instance):
        assert list(problem.audit(run_of(problem, instance))) == []

    audit()


def test_a_wall_meets_the_limit_on_its_curvature_and_the_audit_knows():
    problem = RelaxedSmooth(2, 3, 1)
    f = problem.build("wall", Draw({}, {}), L0=2, L1=3, R=1)
    assert f.grad(np.array([0.5])) == pytest.approx(2 / 3 * np.expm1(1.5))
    assert "curvature" in "".join(problem.audit(run_of(problem, replace(f, height=2.2))))


def test_gradient_dominance_does_not_lead_descent_to_one_minimiser():
    theorem = Theorem(
        "nearer",
        given=PolyakLojasiewicz(2, 1, 1),
        algorithm=gradient_descent,
        params={"step": 0.5},
        at={T: 3},
        measure=distance,
        bound=0.9,
    )
    assert check(theorem, effort="quick").verdict == "refuted"


def test_samples_follow_the_transitions():
    P = np.array([[[0.25, 0.75]], [[1.0, 0.0]]])
    mdp = Simulator(MDP(P=P, r=np.zeros((2, 1)), gamma=0.5), np.random.default_rng(0))
    assert np.mean([mdp.sample() for _ in range(2000)], axis=0) == pytest.approx(
        P[..., 1], abs=0.04
    )
    assert mdp.sample(1, 0) == 0


ONLINE = {"algorithm": online_gradient_descent, "params": {"step": 0.5}, "measure": online_regret}
PLAY = {"given": BimatrixGame(), "algorithm": multiplicative_weights, "params": {"step": 0.5}}
WITH_RUNS = {
    "curved": {"given": OnlineStronglyConvex(2, 3, 0.5, adaptive=True), **ONLINE},
    "flat": {"given": OnlineStronglyConvex(1, 2, 1), **ONLINE},  # μD = 2G leaves no linear part
    "free": {"given": OnlineUnconstrained(2, 3, adaptive=True), **ONLINE},
    "origin": {"given": OnlineUnconstrained(2, 0), **ONLINE},
    "game": {**PLAY, "measure": correlated_gap + coarse_correlated_gap + mean_exploitability},
}


@pytest.mark.parametrize("setting", WITH_RUNS.values(), ids=WITH_RUNS)
def test_a_batch_is_its_single_runs_and_each_passes_the_audit(setting):
    for runner, batch in runners(Theorem("t", at={T: 5}, bound=1000, **setting)):
        together = runner.read(batch).measured
        for k, example in enumerate(map(batch.select, range(4))):
            assert runner.read(example).measured == pytest.approx(together[k], rel=1e-6, abs=1e-9)
            assert runner.audited(example)


def test_curved_losses_rerun_in_rationals_and_their_leader_is_the_best_point():
    for runner, batch in runners(
        Theorem("t", at={T: 3, "d": 1}, bound=9, **WITH_RUNS["curved"]), 1
    ):
        example = batch.select(0)
        run = runner.run(example).run
        assert float(runner.run(example, RATIONAL).value(online_regret)) == pytest.approx(
            runner.read(example).measured
        )
        grid = [run.instance.project(run.instance.start + s) for s in np.linspace(-3, 3, 601)]
        totals = [sum(run.losses.value(t, x) for t in range(3)) for x in grid]
        best = run.losses.best(run.instance.feasible)
        assert best == pytest.approx(grid[np.argmin(totals)], abs=0.011)


def test_the_audit_notices_losses_that_curve_too_little():
    problem = OnlineStronglyConvex(2, 1, 1)
    instance = problem.build("zigzag", Draw({}, {}, steps=2), G=2, D=1, mu=0.5)
    assert "curves less" in "".join(problem.audit(run_of(problem, instance, 2, stay)))


def stay(f, x):
    while True:
        yield x


def test_an_unconstrained_learner_is_not_shown_the_comparators():
    def leap(f, x):
        assert f.bounds() is None
        while True:
            yield f.project(x - 100)

    problem = OnlineUnconstrained(1, 2)
    run = run_of(problem, problem.build("raw linear", Draw({}, {}, steps=3), G=1, U=2), 3, leap)
    assert online_regret.compute(run) == pytest.approx(-200 + 3 * 2)  # every slope is 1


def test_a_spike_has_the_stated_moment_and_a_variance_without_limit():
    problem, lighter = (HeavyTailed(SmoothConvex(1, 1), sigma, 1.5) for sigma in (2, 1.9))
    for kind in (1, 2, 3):
        draw = Draw({"noise": kind}, {"odds against a spike": np.float64(1e6)})
        f = problem.build("quadratic", draw, L=1, R=1, sigma=2, p=1.5)
        x = f.minimiser + 1  # where the gradient is 1
        chances, errors = np.array([(q, *f.noise.answer(x, k) - 1) for q, k in f.noise.law]).T
        assert chances @ errors == pytest.approx(0, abs=1e-9)
        assert chances @ abs(errors) ** 1.5 == pytest.approx(2**1.5)
        assert chances @ errors**2 > 100
        assert "moment" in "".join(lighter.limit_breaches(run_of(lighter, f), x))


@pytest.mark.slow
def test_what_is_proved_for_a_variance_is_refuted_for_heavy_tails(with_proofs):
    one_step = Theorem(
        "t",
        given=Noisy(SmoothConvex(1, 1), 1),
        algorithm=gradient_descent,
        params={"step": 1},
        at={T: 1},
        measure=distance**2,
        bound=2,
        holds=in_expectation,
    )
    assert check(one_step, effort="quick").as_expected
    heavy = one_step.replace(given=HeavyTailed(SmoothConvex(1, 1), 1, 1.5))
    assert check(heavy, effort="quick").verdict == "refuted"


@pytest.mark.parametrize("kind", range(3))
def test_an_unbiased_compressor_has_its_mean_and_variance_in_a_run(kind):
    problem, v, seen = Compressed(Smooth(1, 1), omega=3), np.array([1.0, -2.0]), []

    def ask(f, x):
        seen.extend(f.compress(v) for _ in range(4000))
        yield x

    draw = Draw({"compressor": kind, "d": 2}, {})
    run_of(problem, problem.build(next(iter(problem.families)), draw, L=1, R=1, omega=3), 1, ask)
    assert np.mean(seen, axis=0) == pytest.approx(v, abs=0.2)
    assert np.var(seen, axis=0).sum() == pytest.approx(3 * v @ v, rel=0.1)


def test_a_named_l1_weight_is_the_whole_penalty():
    @settings(max_examples=15)
    @given(instances(Composite(SmoothConvex(2, 3), l1=0.5)))
    def compare(f):
        x = f.start
        assert f.penalty(x) == pytest.approx(abs(x).sum() / 2, abs=1e-12)
        assert f.prox(x, 2) == pytest.approx(np.sign(x) * np.maximum(abs(x) - 1, 0), abs=1e-12)

    compare()


def test_a_method_sees_matrices_and_must_keep_their_shape():
    def step(f, X):
        assert X.shape == f.grad(X).shape == f.project(X).shape == (3, 2)
        yield X.T

    on_matrices = Theorem(
        "t", given=Matrices(Smooth(1, 1), 3, 2), algorithm=step, at={T: 1}, measure=gap, bound=1
    )
    assert "keep the start's shape, (3, 2)" in check(on_matrices, effort="quick").reason


def test_the_spectral_audit_notices_a_function_that_is_smooth_only_in_frobeniuss_norm():
    plain = Matrices(SmoothConvex(1, 1), 2, 2)
    f = plain.build("quadratic", Draw({}, {}), L=1, R=1, rows=2, columns=2)  # ‖X‖²/2
    spectral = Matrices(SmoothConvex(1, 1), 2, 2, norm="spectral")
    assert "nuclear norm" in "".join(spectral.audit(run_of(spectral, f)))


def test_the_gaps_of_a_general_sum_game_are_those_of_its_deviations():
    rng = np.random.default_rng(0)
    A, B = rng.random((2, 3, 3))
    pairs = rng.dirichlet([0.3] * 3, (5, 2))
    game = Bimatrix(matrix=A, gains=B, start=tuple(pairs[0]), feasible=Simplex())
    run = run_of(BimatrixGame(), game, 4, lambda f, x, y: map(tuple, pairs[1:]))
    joint = sum(np.outer(x, y) for x, y in pairs) / 5

    def gained(law, maps):
        each = ((A - A[list(to)], B[:, list(to)] - B) for to in maps)
        return max((law * gain).sum() for both in each for gain in both)

    fixed = [(k,) * 3 for k in range(3)]
    for quantity, expected in [
        (exploitability, gained(np.outer(*pairs[-1]), fixed)),
        (mean_exploitability, gained(np.outer(*pairs.mean(axis=0)), fixed)),
        (coarse_correlated_gap, gained(joint, fixed)),
        (correlated_gap, gained(joint, product(range(3), repeat=3))),
    ]:
        assert quantity.compute(run) == pytest.approx(expected)


class Diary:
    """It pulls arm 0, and notes how many choices it had made when each reward came."""

    def __init__(self):
        self.choices, self.arrivals = 0, []

    def choose(self):
        self.choices += 1
        return 0

    def observe(self, arm, reward, t=None):
        self.arrivals.append((t, self.choices))


@pytest.mark.parametrize(
    ("ordered", "pattern"), [*product([True], range(3)), (False, 3), (False, 4)]
)
def test_rewards_come_no_later_than_promised_and_total_delay_counts_the_waits(ordered, pattern):
    problem, diary = StochasticBandit(2, delay=3, ordered=ordered), Diary()
    bandit = problem.build("bernoulli", Draw({"delays": pattern}, {}, steps=10), K=2, delay=3)
    run = run_of(problem, bandit, 10, lambda: diary)
    seen = {t or k: when for k, (t, when) in enumerate(diary.arrivals, 1)}
    waits = [seen.get(t, 10) - t for t in range(1, 11)]
    assert max(waits) == (0 if pattern == 2 else 3)
    assert total_delay.compute(run) == sum(waits)
    assert ([*seen] == sorted(seen)) is ordered


@pytest.mark.parametrize("S", [0, 1, 3])
def test_dynamic_regret_is_against_the_best_arm_of_each_round(S):
    problem = SwitchingBandit(3, S)
    theorem = Theorem(
        "t", given=problem, algorithm=Diary, at={T: 12}, measure=dynamic_regret, bound=12
    )
    for runner, batch in runners(theorem):
        for example in map(batch.select, range(4)):
            run = runner.audited(example)
            means = np.array([row["mean rewards"] for row in run.trace()[1:]])
            assert np.diff(means, axis=0).any(axis=1).sum() <= S
            assert dynamic_regret.compute(run) == pytest.approx((means.max(1) - means[:, 0]).sum())
            assert regret.compute(run) == pytest.approx(means.sum(0).max() - means[:, 0].sum())


@pytest.mark.slow
def test_choices_are_compared_before_their_rewards_come():
    class Restless(Diary):
        def choose(self):
            return super().choose() + (self.choices > 2)

    late = same_outputs(Diary, Restless, given=AdversarialBandit(2, delay=5), at={T: (1, 3)})
    assert check(late, effort="quick").verdict == "refuted"


def test_a_tight_regret_bound_survives_the_rounding_of_a_far_minimiser():
    tuned = {**ONLINE, "params": {"step": R / sqrt(T)}, "given": OnlineUnconstrained(1, R)}
    result = check(Theorem("t", at={T: (1, 10)}, bound=R * sqrt(T), **tuned), effort="quick")
    assert (result.verdict, result.ratio) == ("upheld", pytest.approx(1))


def test_a_planted_fault_reaches_a_policy_whose_rewards_are_out_of_order():
    class Follower(Diary):
        def choose(self):
            return len(self.arrivals) % 2

        def observe(self, arm, reward, t):
            self.arrivals += [t] * (reward > 0.5)

    late = AdversarialBandit(2, delay=1, ordered=False)
    theorem = Theorem("t", given=late, algorithm=Follower, at={T: 5}, measure=regret, bound=T)
    assert Behaviour(theorem, np.random.default_rng(0)).is_changed_by(late.faults[0])


def test_a_built_in_policy_is_refused_under_delays():
    late = AdversarialBandit(2, delay=1)
    theorem = Theorem("t", given=late, algorithm=Exp3, params={"step": 1}, measure=regret, bound=T)
    with pytest.raises(ClaimError, match="write a policy for delays"):
        check(theorem, effort="quick")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Compressed(Smooth(1, 1)), "either alpha"),
        (lambda: Compressed(Smooth(1, 1), 0.5, 2), "either alpha"),
        (lambda: SwitchingBandit(2, Symbol("S", positive=True)), "integer=True"),
        (lambda: AdversarialBandit(2, delay=-1), "whole number from 0"),
        (lambda: AdversarialBandit(2, ordered=False), "give delay="),
        (lambda: Matrices(Smooth(1, 1), 0, 2), "rows must be a positive"),
        (lambda: Matrices(Smooth(1, 1), 2, 2, norm="nuclear"), "spectral"),
        (lambda: Matrices(SmoothStronglyConvex(2, 1, 1), 2, 2, norm="spectral"), "needs Smooth"),
    ],
)
def test_a_class_that_makes_no_sense_is_refused(make, words):
    with pytest.raises(ClaimError, match=words):
        make()
