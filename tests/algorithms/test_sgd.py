"""Random oracles, their exact expectations, and the strength of the search on SGD's rates."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from sympy import Rational

from tightbound import Theorem, check, get
from tightbound.algorithms.schedule import schedule
from tightbound.core.arithmetic import RATIONAL, with_digits
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.scope import Scope
from tightbound.problems import (
    Constrained,
    LipschitzConvex,
    SmoothConvex,
    SmoothStronglyConvex,
    gap,
)
from tightbound.problems.first_order.measures import suffix_mean, weighted_mean
from tightbound.problems.stochastic.classes import Noisy
from tightbound.problems.stochastic.finite_sum import FiniteSum
from tightbound.problems.stochastic.strongly_convex import NoisyStronglyConvex, moment_limit
from tightbound.symbols import L, R, mu, rho
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.space import Space
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner


def run_of(theorem, family, sizes, values=None, *, copies=0, **keywords):
    """A run with every symbol at 1, alone or as a batch of independent copies."""

    def shaped(value):
        return np.repeat(np.asarray(value, float)[..., None], copies, -1) if copies else value

    symbols = {name: shaped(np.float64(1)) for name in theorem.symbols if name not in sizes}
    values = {name: shaped(value) for name, value in (values or {}).items()}
    example = Example(family, sizes, symbols, values, seed=0, batch=(copies,) if copies else ())
    return Runner(theorem).run(example, **keywords).run


def value(formula, run):
    return Scope(run.at, run.setup.arithmetic, run).value(formula)


def expectation(formula, run):
    return sum(chance * value(formula, path) for chance, path in run.outcomes())


def plain_sgd(f, x, step):
    for eta in schedule(step):
        x = x - eta * f.grad(x)
        yield x


# The worst cases over noiseless oracles, by performance estimation, as a share of the bound.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("id", "horizon", "worst"),
    [
        ("sgd.convex", 20, 1),
        ("sgd.convex.average-value", 20, 1),
        ("sgd.strongly-convex", 10, 0.708),
        ("sgd.strongly-convex.average-value", 20, 1),
        ("sgd.strongly-convex.weighted", 10, 0.706),
        ("sgd.strongly-convex.last", 10, 0.884 / 34),
    ],
)
def test_the_search_comes_within_a_tenth_of_the_worst_case(id, horizon, worst):
    result = check(get(id).replace(at={"T": horizon}))
    assert result.verdict == "upheld"
    assert result.ratio >= 0.9 * worst


@pytest.mark.slow
@pytest.mark.parametrize(
    ("id", "name", "at_most"),
    [
        ("sgd.convex.varying-step", "T", 2),
        ("sgd.strongly-convex.unit-step", "T", 6),
        ("sgd.strongly-convex.last.printed", "T", 2),
        ("sgd.unbiased.coordinate.unscaled", "d", 2),
    ],
)
def test_a_misprint_is_found_and_made_small(id, name, at_most):
    witness = check(get(id)).witness
    assert (witness.at | witness.instance.sizes)[name] <= at_most


def test_the_last_iterate_breaks_the_constant_on_a_kink():
    # x²/2 + max(x, 0) from 0, where the oracle gives the slope 1.
    values = {"left_slope": [0], "kink": 1, "start_radius": 0}
    run = run_of(get("sgd.strongly-convex.last"), "weighted-l1", {"T": 2}, values)
    assert (run.x, value(gap, run), value(moment_limit, run)) == (-1, 0.5, 1)


def test_noise_alone_makes_the_average_gap_nearly_as_large_as_the_bound():
    # On x²/2 from 1, with variance 1 − x², E x² follows m ← (1 − 1/t)²m + (1 − m)/t².
    moments = [1.0]
    for step in range(1, 10):
        moments.append((1 - 1 / step) ** 2 * moments[-1] + (1 - moments[-1]) / step**2)
    theorem = get("sgd.strongly-convex.average-value")
    run = run_of(theorem, "quadratic", {"T": 10, "noise": 1}, copies=20_000)
    assert run.outcomes() is None
    assert np.all(value(moment_limit, run) == 1)
    assert value(theorem.claim.measure, run).mean() == pytest.approx(np.mean(moments) / 2, rel=0.01)
    assert np.mean(moments) * 10 / (1 + math.log(10)) == pytest.approx(0.649, abs=1e-3)


def test_a_bound_that_only_noise_breaks_is_refuted_by_sampling():
    # The bound is true of gradient descent, which this is when the noise is off.
    noisy = get("gd.smooth.tight").replace(
        id="noisy",
        given=Noisy(SmoothConvex(L, R), L * R, noises="gaussian"),
        holds=get("sgd.convex").holds,
        at={"T": 10},
    )
    result = check(noisy, effort="quick")
    assert result.verdict == "refuted"
    assert result.estimate.replications > 0


def test_paths_are_enumerated_in_exact_rationals():
    # Two steps of 1/2 on x²/2 from 1, with errors of variance 1/4: E x² = 1/16 + (1/16 + 1/4)/4.
    theorem = get("sgd.expected-convexity").part("in-expectation").replace(params={"step": 0.5})
    run = run_of(theorem, "quadratic", {"T": 2}, {"skew": 3}, arithmetic=RATIONAL)
    assert sorted(chance for chance, _ in run.outcomes()) == [
        Fraction(k, 100) for k in (1, 9, 9, 81)
    ]
    assert expectation(2 * gap, run) == Fraction(9, 64)


@pytest.mark.parametrize(
    ("theorem", "family", "sizes", "values"),
    [
        (get("sgd.convex"), "weighted-l1", {"T": 4, "noise": 1}, {"skew": 2}),
        (get("sgd.coordinate"), "rounded-l1", {"T": 3, "d": 3}, {"start_direction": [1, 0.2, 0]}),
        (
            get("sgd.finite-sum").part("rate"),
            "weighted-l1",
            {"T": 3, "n": 3},
            {"tilts": [[1], [0], [-0.2]]},
        ),
    ],
    ids=["two-point", "coordinate", "finite-sum"],
)
def test_sampling_and_a_users_generator_agree_with_the_enumeration(theorem, family, sizes, values):
    exact = expectation(gap, run_of(theorem, family, sizes, values))
    gaps = value(gap, run_of(theorem, family, sizes, values, copies=20_000))
    assert gaps.std() > 0
    assert abs(gaps.mean() - exact) < 4 * gaps.std() / math.sqrt(len(gaps))
    own = run_of(theorem.replace(algorithm=plain_sgd), family, sizes, values)
    assert expectation(gap, own) == pytest.approx(exact)


def test_gaussian_noise_has_the_moments_that_it_declares():
    run = run_of(get("sgd.convex"), "euclidean-norm", {"T": 2, "d": 3, "noise": 2}, copies=40_000)
    (x, answers), noise = run.queries[0], run.f.noise
    assert answers.mean(axis=1) == pytest.approx(noise.mean(x)[:, 0], abs=0.01)
    assert (answers**2).sum(axis=0).mean() == pytest.approx(1, abs=0.02)
    assert noise.mean(x, lambda v: (v**2).sum(axis=0))[0] == pytest.approx(1)


def with_rng(f, x, step, rng):
    yield x + rng.integers(2)


def with_global_coin(f, x, step):
    yield x + (np.random.rand() < 1e-9)


def with_own_generator(f, x, step):
    yield x + np.random.default_rng().random()


def asks_until_lucky(f, x, step):
    if f.grad(x)[0] > 1:
        f.grad(x)
    yield x


@pytest.mark.parametrize(
    "method", [with_rng, with_global_coin, with_own_generator, asks_until_lucky]
)
def test_paths_are_not_listed_where_the_list_would_be_incomplete(method):
    theorem = get("sgd.convex").replace(algorithm=method)
    assert run_of(theorem, "weighted-l1", {"T": 2, "noise": 1}).outcomes() is None


@pytest.mark.parametrize("family", NoisyStronglyConvex(mu, R).families)
def test_steps_up_to_the_inverse_modulus_never_meet_a_gradient_beyond_rho(family):
    theorem = get("sgd.strongly-convex")
    space = Space(theorem)
    structure = space.structure(family, {"T": 12, "noise": 1, "d": 3})
    examples = space.examples(structure, sample(structure, 200, np.random.default_rng(0)), 0)
    run = Runner(theorem).run(examples).run
    lengths = np.array([np.linalg.norm(run.f.grad(x), axis=0) for x in run.outputs])
    assert np.all(lengths <= run.f.noise.limit * (1 + 1e-9))


@pytest.mark.parametrize(
    "id",
    [
        "sgd.convex",
        "sgd.strongly-convex",
        "sgd.coordinate",
        "sgd.finite-sum:rate",
        "sgd.finite-sum:unbiased",
    ],
)
def test_every_family_runs_alike_in_a_batch_alone_and_with_many_digits(id):
    (theorem,) = get(id).parts.values()
    space, runner, rng = Space(theorem), Runner(theorem), np.random.default_rng(0)
    for family, noise in itertools.product(space.families, (0, 1)):
        structure = space.structure(family, {"T": 3, "d": 2, "n": 2, "noise": noise})
        batch = space.examples(structure, rng.uniform(0.3, 0.7, (len(structure.group), 2)), 0)
        together = expectation(gap, runner.run(batch).run)[1]
        for run in (
            runner.run(batch.select(1)).run,
            runner.run(batch.select(1), with_digits(30)).run,
        ):
            assert float(expectation(gap, run)) == pytest.approx(together, rel=1e-6), family


def test_the_weighted_and_the_suffix_mean():
    # The iterates on x²/2 are 1, 1/2, 1/4.
    theorem = get("gd.smooth").replace(params={"step": Rational(1, 2)})
    run = run_of(theorem, "quadratic", {"T": 2}, arithmetic=RATIONAL)
    assert value(gap.of(weighted_mean), run) == Fraction(11, 24) ** 2 / 2
    assert value(gap.of(weighted_mean.without_start), run) == Fraction(1, 3) ** 2 / 2
    assert value(gap.of(suffix_mean), run) == Fraction(3, 8) ** 2 / 2


@pytest.mark.slow
def test_a_users_sgd_is_upheld_and_one_that_climbs_is_refuted():
    def ascent(f, x, step):
        return plain_sgd(f, x, -step)

    theorem = get("sgd.convex").replace(at={"T": 6})
    verdicts = [
        check(theorem.replace(algorithm=a), effort="quick").verdict for a in (plain_sgd, ascent)
    ]
    assert verdicts == ["upheld", "refuted"]


def svrg(f, x, step):
    while True:
        anchor, full = x, f.full_grad(x)
        for _ in range(2 * f.n):
            i = f.sample()
            x = x - step * (f.grad(x, i) - f.grad(anchor, i) + full)
            yield x


def test_variance_reduction_converges_on_a_finite_sum_where_sgd_stalls():
    def final_gap(method):
        given = FiniteSum(SmoothStronglyConvex(L, L / 2, R))
        theorem = Theorem(
            "sum", given=given, algorithm=method, params={"step": 0.2}, measure=gap, bound=1
        )
        values = {
            "tilts": [[1, 0], [0, 1], [-1, 0]],
            "mirrors": [[1, 0], [1, 2], [0, 0]],
            "curvature": [1, 0],
        }
        return value(gap, run_of(theorem, "quadratic", {"T": 200, "n": 3, "d": 2}, values))

    assert final_gap(svrg) < 1e-15 < 1e-4 < final_gap(plain_sgd)


@pytest.mark.parametrize("index", [-1, 3, 0.5])
def test_an_index_outside_the_sum_is_refused(index):
    def method(f, x, step):
        yield x - step * f.grad(x, index)

    theorem = get("sgd.finite-sum").part("rate").replace(algorithm=method)
    with pytest.raises(UnusableOutputError, match=r"from 0 to f\.n - 1 = 2"):
        run_of(theorem, "weighted-l1", {"T": 2, "n": 3})


def test_the_audit_notices_a_biased_or_a_loud_oracle():
    theorem = get("sgd.convex")
    for factor, words in ((0.9, "biased"), (1.1, "over the limit")):
        run = run_of(theorem, "weighted-l1", {"T": 1, "noise": 1})
        honest = run.f.noise.answer
        vars(run.f.noise)["answer"] = lambda x, o, factor=factor, honest=honest: (
            factor * honest(x, o)
        )
        assert words in " ".join(theorem.given.audit(run))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Noisy(SmoothConvex(L, R)), "sigma"),
        (lambda: Noisy(LipschitzConvex(rho, R), noises="cauchy"), "unknown noise"),
        (lambda: Noisy(LipschitzConvex(rho, R), noises=[]), "unknown noise"),
        (lambda: Noisy(Noisy(LipschitzConvex(rho, R))), "one at a time"),
        (lambda: FiniteSum(Constrained(SmoothConvex(L, R))), "plain class"),
        (lambda: Constrained(FiniteSum(SmoothConvex(L, R))), "plain class"),
    ],
)
def test_a_class_that_cannot_keep_its_promise_is_refused(make, words):
    with pytest.raises(ClaimError, match=words):
        make()
