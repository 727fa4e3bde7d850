"""Expert advice: small counterexamples, ties, exact expectations, and how near the search gets."""

import math
from copy import copy
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest

from tightbound import ClaimError, Theorem, assert_refuted, assert_upheld, check, get
from tightbound.algorithms.experts import Hedge, RandomizedWeightedMajority, WeightedMajority
from tightbound.bounds.classes.coin_flips import CoinFlips, coin_regret
from tightbound.bounds.experts import SharedPenalty
from tightbound.core.run import Setup
from tightbound.core.scope import Scope
from tightbound.problems.online.experts import Experts
from tightbound.problems.online.experts_run import (
    ExpertsRun,
    expected_loss,
    expert_regret,
    mistakes,
)
from tightbound.symbols import n

MAJORITY = "experts.weighted-majority"
RANDOMIZED = "experts.randomized-weighted-majority"


def play(algorithm, losses, **arguments):
    losses = np.array(losses)
    setup = Setup(losses, {}, len(losses), algorithm, arguments, constants={"n": losses.shape[1]})
    return Scope({}, run=ExpertsRun(setup, losses))


def briefly(theorem, **changes):
    """A variant with a small budget, for code that runs one instance at a time."""
    given = copy(theorem.given)
    given.effort = 0.1
    return theorem.replace(given=given, **changes)


def holding(weights):
    class Fixed:
        def weights(self):
            return weights

        def observe(self, losses):
            pass

    return Fixed


def mistakes_by_the_listing(losses, epsilon):
    """The wrong experts advise A, which also wins a tie."""
    weights, count = [Fraction(1)] * len(losses[0]), 0
    for wrong in losses:
        for_a = sum(w for w, is_wrong in zip(weights, wrong, strict=True) if is_wrong)
        count += for_a >= sum(weights) - for_a
        weights = [w * (1 - epsilon) ** int(k) for w, k in zip(weights, wrong, strict=True)]
    return count


class OwnMajority:
    def __init__(self, n, epsilon):
        self.w, self.epsilon = np.ones(n), epsilon

    def weights(self):
        return self.w

    def observe(self, losses):
        self.w *= 1 - self.epsilon * losses
        self.w /= self.w.sum()


def test_the_printed_bound_falls_to_four_experts_in_three_rounds():
    witness = assert_refuted(get(f"{MAJORITY}.printed"), seed=1).witness
    assert witness.at["n"] <= 4
    assert witness.at["T"] <= 3
    losses = witness.instance.description["losses, a row for each round"]
    epsilon, best = Fraction(repr(witness.at["epsilon"])), np.sum(losses, axis=0).min()
    printed = 2 * (1 + epsilon) * best + math.log(witness.at["n"]) / epsilon
    assert mistakes_by_the_listing(losses, epsilon) == witness.measured > printed


@pytest.mark.parametrize("epsilon", [Fraction(1, 2), Fraction(1, 3), Fraction(1, 10)])
def test_mistakes_in_floats_are_those_in_rationals_within_the_doubt_declared(epsilon):
    rng, undoubted = np.random.default_rng(0), 0
    for losses in rng.integers(2, size=(60, 12, 4)):
        count, doubt = play(WeightedMajority, losses, n=4, step=float(epsilon)).evaluate(mistakes)
        assert abs(count - mistakes_by_the_listing(losses, epsilon)) <= doubt
        undoubted += doubt < 1
    assert undoubted > 50


@pytest.mark.parametrize(
    ("weights", "wrong", "count", "is_in_doubt"),
    [
        ([0.1, 0.2, 0.3, 0.3, 0.2, 0.1], [1, 1, 1, 0, 0, 0], 1, False),  # floats sum this to 1e-16
        ([1e308, 1e308], [1, 0], 1, False),
        ([1, 1e-30, 1], [0, 0, 1], 0, True),  # and this to a tie
        ([0.1, 0.2, 0.3], [1, 1, 0], 1, True),
        ([Fraction(1, 3), Fraction(2, 3)], [1, 0], 0, False),
    ],
)
def test_only_a_true_tie_is_surely_a_mistake(weights, wrong, count, is_in_doubt):
    measured, doubt = play(holding(weights), [wrong]).evaluate(mistakes)
    assert (measured, doubt >= 0.999) == (count, is_in_doubt)


def test_a_weight_recovers_from_far_below_the_smallest_float():
    losses = [[1, 0]] * 1200 + [[0, 1]] * 1300
    assert play(WeightedMajority, losses, n=2, step=0.5).value(mistakes) == 1 + 1201


def test_the_expected_loss_is_the_mean_of_runs_that_really_draw_experts():
    rng, runs, epsilon = np.random.default_rng(0), 20_000, 0.4
    losses = (rng.random((15, 3)) < [0.2, 0.5, 0.8]).astype(int)
    weights, totals = np.ones(3), np.zeros(runs)
    for wrong in losses:
        totals += wrong[rng.choice(3, runs, p=weights / weights.sum())]
        weights[wrong == 1] *= 1 - epsilon
    exact = play(RandomizedWeightedMajority, losses, n=3, step=epsilon).value(expected_loss)
    assert exact == pytest.approx(totals.mean(), abs=4 * totals.std() / runs**0.5)


@pytest.mark.parametrize("seed", range(3))
def test_the_listed_update_stays_uniform_whoever_is_drawn(seed):
    run = play(SharedPenalty, [[1, 0]] * 9, n=2, step=0.5, rng=np.random.default_rng(seed))
    assert run.value(expected_loss) == 4.5


def test_a_known_rotation_breaks_the_bound_at_a_large_step():
    losses = np.tile(np.eye(8, dtype=int), (12, 1))
    measured = play(RandomizedWeightedMajority, losses, n=8, step=0.9).value(expected_loss)
    assert measured == pytest.approx(25.2198, abs=1e-4)


@pytest.mark.parametrize("rounds", [1, 2, 7])
def test_the_regret_against_a_coin_is_the_mean_over_every_sequence(rounds):
    sequences = product([(0, 1), (1, 0)], repeat=rounds)
    regrets = [play(Hedge, s, n=2, step=0.7).value(expert_regret) for s in sequences]
    run = CoinFlips().run(Setup(None, {}, rounds, constants={"n": 2}))
    assert coin_regret.compute(run) == pytest.approx(np.mean(regrets))


def test_sampling_the_coin_agrees_with_the_exact_figures():
    for part in get("experts.lower-bound").parts.values():
        exact = assert_upheld(part.replace(at={"T": 20})).estimate
        sampled = assert_upheld(part.replace(at={"T": 20}, exact=None)).estimate
        assert exact.replications == 0 < sampled.replications
        assert sampled.interval[0] < exact.interval[0] < sampled.interval[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "at", "known"),
    [
        (MAJORITY, {}, 0.989),
        (MAJORITY, {"n": 16, "epsilon": 0.5, "T": (1, 12)}, 0.72),
        (RANDOMIZED, {}, 0.9986),
        (RANDOMIZED, {"n": 2, "epsilon": 0.5, "T": 30}, 0.912),
        ("experts.tuned-regret", {}, 0.556),
        ("experts.tuned-regret", {"n": 2, "T": 10}, 0.446),
        ("experts.lower-bound:regret", {}, 1),
    ],
)
def test_the_search_reaches_known_ratios(name, at, known):
    theorem = get(name).replace(at=at) if at else get(name)
    assert 0.9 * known <= assert_upheld(theorem).ratio <= 1


@pytest.mark.parametrize(("rounds", "known"), [(10, 1.6368), (100, 5.5509)])
def test_the_search_finds_the_worst_case_of_hedge_with_two_experts(rounds, known):
    step = math.sqrt(8 * math.log(2) / rounds)

    @cache
    def worst(left, lead):
        """By dynamic programming over the leader's lead."""
        if not left:
            return 0
        trailing = 1 / (1 + math.exp(step * lead))
        closing = worst(left - 1, lead - 1) - trailing if lead else 0
        return max(trailing + worst(left - 1, lead + 1), closing)

    closest = assert_upheld(get("experts.hedge").replace(at={"n": 2, "T": rounds})).parts[0].closest
    assert worst(rounds, 0) == pytest.approx(known, abs=1e-4)
    assert closest.measured == pytest.approx(known, abs=1e-4)


def test_a_users_majority_is_upheld_and_breaks_the_printed_bound():
    own = {"algorithm": OwnMajority, "at": {"T": 12, "n": 8}}
    assert_upheld(briefly(get(MAJORITY), **own))
    witness = assert_refuted(briefly(get(f"{MAJORITY}.printed"), **own)).witness
    losses = witness.instance.description["losses, a row for each round"]
    assert mistakes_by_the_listing(losses, Fraction(witness.at["epsilon"])) >= witness.measured


def test_a_users_learner_that_never_learns_is_refuted():
    theorem = briefly(get(RANDOMIZED), algorithm=holding([1, 1]), at={"n": 2, "T": (1, 8)})
    assert assert_refuted(theorem, effort="quick").witness.at["T"] == 3


@pytest.mark.parametrize(
    ("algorithm", "remedy"),
    [
        (holding(None), "return 2 numbers"),
        (holding([1, 1, 1]), "return 2 numbers"),
        (holding([1, [1]]), "return 2 numbers"),
        (holding(["a", "b"]), "return 2 numbers"),
        (holding([1, -1]), "not negative"),
        (holding([1, math.nan]), "finite"),
        (holding([0, 0]), "divide them by the largest"),
        (holding(np.float32([1e-42, 1e-42])), "underflowed"),
        (lambda: object(), "write a class with weights() and observe(losses)"),
    ],
)
def test_unusable_output_is_an_error_with_a_remedy(algorithm, remedy):
    result = check(get(MAJORITY).replace(algorithm=algorithm, at={"n": 2, "T": 2}), effort="quick")
    assert result.verdict == "error"
    assert remedy in result.reason


def test_a_vote_on_fractional_losses_is_refused():
    given = Experts(n, fractional=True)
    theorem = Theorem(
        "vote", given=given, algorithm=Hedge, params={"step": 1}, measure=mistakes, bound="T"
    )
    with pytest.raises(ClaimError, match="losses of 0 or 1"):
        check(theorem)


def test_the_number_of_experts_must_be_whole():
    with pytest.raises(ClaimError, match="positive whole number"):
        Experts(2.5)
