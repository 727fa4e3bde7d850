"""Claims about expectations and probabilities, on a coin whose every mean is known."""

import numpy as np
import pytest
import sympy
from sympy import Rational

from tightbound import (
    AtLeast,
    AtMost,
    ClaimError,
    Equal,
    Quantity,
    Theorem,
    check,
    get,
    in_expectation,
    with_probability,
)
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run
from tightbound.core.symbols import T
from tightbound.results.summary import explain
from tightbound.verification.replay import replay

p = sympy.Symbol("p", positive=True)


class Coins(ProblemClass):
    """Two coins with the same bias, each tossed T times."""

    families = {"": lambda draw, p: None}  # noqa: RUF012
    random = batched = True
    searched = {"T": (1, 8)}  # noqa: RUF012
    effort = 0.2

    def run(self, setup):
        run = Run(setup)
        run.heads = (setup.rng.random((setup.steps, 2, *setup.batch)) < setup.at["p"]).sum(axis=0)
        return run


class CoinsOneByOne(Coins):
    batched = False
    effort = 0.05


def counting(name, compute, **limits):
    limits = {"at_least": lambda run: 0, "at_most": lambda run: run.steps} | limits
    return Quantity(name, compute, batched=True, **limits)


heads = counting("heads", lambda run: run.heads[0])
other = counting("other", lambda run: run.heads[1])
both = counting("both", lambda run: run.heads)
unlimited = counting("unlimited", lambda run: run.heads[1], at_least=None, at_most=None)
mean = Quantity("mean", lambda run: run.at["p"] * run.steps, batched=True)


def about(claim, holds=in_expectation, coins=Coins, **more):
    more = {"ranges": {p: (0.1, 0.6), T: (1, 8)}} | more
    return Theorem("coins", given=coins(p=p), claim=claim, holds=holds, **more)


TRUE = {
    "upper": about(AtMost(heads, p * T)),
    "lower": about(AtLeast(heads, p * T)),
    "identity": about(Equal(heads, p * T)),
    "vector": about(Equal(both, p * T)),
    "random bound": about(AtMost(heads, other)),
    "bound from the instance": about(AtMost(heads, mean)),
    "square": about(AtMost((heads - p * T) ** 2, T * p * (1 - p))),
    "probability": about(AtMost(heads, 0), with_probability((1 - p) ** T)),
    "one by one": about(AtMost(heads, p * T), coins=CoinsOneByOne),
}
FALSE = {
    "upper": about(AtMost(heads, 0.9 * p * T)),
    "lower": about(AtLeast(heads, 1.1 * p * T)),
    "identity, too high": about(Equal(heads, 1.1 * p * T)),
    "identity, too low": about(Equal(heads, 0.9 * p * T)),
    "one entry": about(AtMost(both, sympy.ImmutableMatrix([p * T, 0.8 * p * T]))),
    "random bound": about(AtMost(heads, 0.8 * other)),
    "probability": about(AtMost(heads, 0), with_probability(1 - 0.8 * p)),
    "one by one": about(AtMost(heads, p * T / 3), coins=CoinsOneByOne),
    "exact": about(AtMost(heads, 0.8 * p * T), exact=p * T),
    "exact probability": about(AtMost(heads, 0), with_probability(1 - 0.8 * p), exact=(1 - p) ** T),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TRUE)
def test_a_bound_met_with_equality_is_upheld(name):
    result = check(TRUE[name])
    assert result.verdict == "upheld", explain(name, result)
    assert result.estimate.replications > 20
    assert result.ratio is None or 0.8 < result.ratio <= 1


@pytest.mark.slow
@pytest.mark.parametrize("name", FALSE)
def test_a_false_bound_is_refuted_and_its_witness_replays(name):
    result = check(FALSE[name])
    assert result.verdict == "refuted", explain(name, result)
    assert result.witness.at["T"] <= 4
    assert (result.estimate.replications == 0) == name.startswith("exact")
    assert replay(FALSE[name], result.witness).verdict == "refuted"


@pytest.mark.slow
def test_a_witness_does_not_refute_the_mended_claim():
    assert replay(TRUE["upper"], check(FALSE["upper"]).witness).verdict == "inconclusive"


@pytest.mark.parametrize(
    "true_claim",
    [
        about(AtMost(heads, p * T), exact=1.001 * p * T),
        about(AtMost(heads, 0), with_probability(1 - p), exact=0.999 * (1 - p), at={T: 1}),
    ],
)
def test_a_formula_that_is_slightly_wrong_refutes_nothing(true_claim):
    assert check(true_claim, effort="quick").verdict in ("inconclusive", "error")


def test_the_ratio_is_not_the_luckiest_of_the_means():
    result = check(about(AtMost(heads, 2 * p * T)))
    assert result.ratio == pytest.approx(0.5, abs=0.03)
    curve = result.parts[0].curve
    assert all(
        low <= measured <= high < bound
        for (low, high), measured, bound in zip(
            curve.intervals, curve.measured, curve.bound, strict=True
        )
    )


def test_an_excess_of_twice_the_detectable_is_refuted():
    fixed = {"at": {T: 4, p: 0.5}}
    detectable = check(about(AtMost(heads, 2), **fixed)).estimate.detectable
    assert 0.005 < detectable < 0.1
    assert check(about(AtMost(heads, 2 / (1 + 2 * detectable)), **fixed)).verdict == "refuted"


def test_the_same_seed_gives_the_same_result():
    first, again, another = (check(FALSE["upper"], seed=seed).parts for seed in (3, 3, 4))
    assert first == again != another


@pytest.mark.parametrize("exact", [None, p * T])
def test_a_bound_beyond_the_sure_limit_is_no_evidence(exact):
    result = check(about(AtMost(heads, T), exact=exact))
    assert (result.verdict, result.instances) == ("inconclusive", 0)
    assert "trivial limit" in result.reason


def test_a_side_condition_on_the_run_does_not_bias_the_mean():
    # Given a head, the mean is far above pT.
    assert check(about(AtMost(heads, p * T), where=heads >= 1)).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("theorem", "message"),
    [
        (about(AtMost(unlimited, p * T)), "sure limit"),
        (about(AtMost(heads, unlimited)), "sure limit"),
        (about(AtMost(counting("h", heads.compute, at_least=lambda run: 1), T / 2)), "every run"),
        (about(AtMost(heads, other / 100), exact=p * T, at={T: 8}), "changes with the noise"),
        (about(AtMost(heads, 0), with_probability(1 + p)), "above 1"),
        (about(AtMost(heads, T / 2), exists=True), "add exact="),
    ],
)
def test_what_cannot_be_tested_soundly_is_refused(theorem, message):
    with pytest.raises(ClaimError, match=message):
        check(theorem)


def test_noise_that_hides_the_answer_is_inconclusive():
    rare = about(AtMost(heads, p), ranges={}, at={T: 1, p: Rational(1, 1000)})
    result = check(rare)
    assert result.verdict == "inconclusive"
    assert "exact=" in result.reason


def test_a_chance_too_small_to_sample_is_inconclusive():
    tiny = about(AtMost(heads, 0), with_probability(1 - p / 2), ranges={}, at={T: 1, p: 1e-9})
    assert "as small as" in check(tiny).reason


def test_a_claim_about_every_run_is_refuted_by_a_seed_that_replays():
    never_all = Theorem(
        "coins", given=Coins(p=p), claim=AtMost(heads, T - 1), at={T: 6, p: Rational(1, 2)}
    )
    witness = check(never_all).witness
    assert (np.random.default_rng([witness.seed, 0]).random((6, 2))[:, 0] < 0.5).all()
    assert replay(never_all, witness).verdict == "refuted"


class Listed(Coins):
    """One toss, whose two outcomes are listed."""

    precise = True

    def run(self, setup):
        runs = [Run(setup), Run(setup)]
        for side, run in enumerate(runs):
            run.heads = np.full((2, *setup.batch), side)
        runs[0].outcomes = lambda: [(1 - setup.at["p"], runs[0]), (setup.at["p"], runs[1])]
        return runs[0]


@pytest.mark.slow
def test_listed_outcomes_give_exact_expectations():
    true = check(about(AtMost(unlimited, p), coins=Listed))
    assert (true.verdict, true.estimate.replications) == ("upheld", 0)
    assert true.ratio == pytest.approx(1)
    false = about(AtMost(unlimited, 0.999999 * p), coins=Listed)
    witness = check(false).witness
    assert witness.confirmed == "rerun in exact rationals"
    assert replay(false, witness).verdict == "refuted"


class Calls(ProblemClass):
    """Calls the algorithm once, and draws nothing."""

    effort = 0.02

    def run(self, setup):
        run = Run(setup)
        run.output = setup.start() if setup.algorithm else 0
        return run


@pytest.mark.parametrize(
    ("algorithm", "verdict"),
    [
        (lambda: 0.5000001, "refuted"),
        (lambda: np.random.random(), "upheld"),
        (lambda private=np.random.default_rng(0): private.random(), "upheld"),  # noqa: B008
    ],
)
def test_code_with_coins_of_its_own_is_sampled(algorithm, verdict):
    output = Quantity("output", lambda run: run.output, at_least=lambda run: 0)
    theorem = Theorem(
        "own",
        given=Calls(),
        algorithm=algorithm,
        steps=1,
        measure=output,
        bound=0.5,
        holds=in_expectation,
    )
    assert check(theorem).verdict == verdict


def test_a_sure_limit_that_rounding_puts_over_the_bound_refutes_nothing():
    thirds = Quantity("thirds", lambda run: sum([run.at["p"] / 3] * 3) * run.steps, batched=True)
    assert check(about(Equal(thirds, p * T))).verdict == "upheld"
    assert check(about(Equal(thirds, 1.000001 * p * T))).verdict == "refuted"


class CallsTwice(Calls):
    """Lists a run as the only one if a second call agrees with it."""

    random = True

    def run(self, setup):
        run = super().run(setup)
        is_repeated = super().run(setup).output == run.output
        run.outcomes = lambda: [(1.0, run)] if is_repeated else None
        return run


@pytest.mark.parametrize("given", [Calls, CallsTwice])
def test_a_private_coin_that_seldom_turns_is_not_taken_for_no_coin(given):
    private = np.random.default_rng(0)
    output = Quantity("output", lambda run: run.output, at_least=lambda run: 0)
    theorem = Theorem(
        "own",
        given=given(),
        algorithm=lambda: float(private.random() < 0.96),
        steps=1,
        measure=output,
        bound=0.98,
        holds=in_expectation,
    )
    result = check(theorem, effort="quick")
    assert result.verdict != "refuted"
    assert result.estimate.replications > 0


def test_an_exact_value_is_dropped_with_its_sense():
    theorem = about(AtMost(heads, p * T), exact=p * T)
    assert theorem.replace(holds=in_expectation).exact == theorem.exact
    assert theorem.replace(holds=with_probability(0.5)).exact is None


def _drifts(f, x):
    while True:
        yield x + 5


@pytest.mark.parametrize(
    ("id", "part"), [("mle.gaussian.concentration", "tail"), ("sgd.finite-sum", "rate")]
)
def test_another_algorithm_reaches_every_part_that_runs_one(id, part):
    for theorem in (get(id), get(id).only(part)):
        changed = theorem.replace(algorithm=_drifts, at={T: 7}).part(part)
        assert (changed.algorithm, changed.exact) == (_drifts, None)
        assert len(changed.at) > len(theorem.part(part).at)


def test_a_method_that_diverges_is_not_upheld_by_its_own_gradients():
    result = check(get("sgd.strongly-convex").replace(params={"step": "3/mu"}), effort="quick")
    assert result.verdict == "inconclusive"
    assert "diverge" in result.reason


@pytest.mark.parametrize("seed", range(2))
def test_a_quick_search_for_failures_reaches_the_noisy_families(seed):
    printed = get("bandit.elimination-two-arm.printed")
    assert check(printed, seed=seed, effort="quick").verdict == "refuted"


def test_a_quick_search_is_not_too_thin_for_noisy_gradients():
    assert check(get("sgd.convex.varying-step"), effort="quick").verdict == "refuted"


def test_a_statement_cut_down_to_one_part_takes_another_bound():
    assert get("sgd.finite-sum").only("rate").replace(bound=1).claim.bound == 1
