"""One-step lemmas in conditional expectation."""

from itertools import count

import numpy as np
import pytest
from sympy import Symbol

from tightbound import (
    AtMost,
    ClaimError,
    Comparison,
    Contender,
    Equal,
    Quantity,
    Theorem,
    check,
    in_conditional_expectation,
    in_expectation,
)
from tightbound.core.branch import Branch, Unlistable
from tightbound.core.enumerating import SEEDS, EnumeratingGenerator
from tightbound.problems import FiniteSum, Noisy, SmoothConvex, distance, gap, state
from tightbound.symbols import T, n, previous
from tightbound.verification.judges import judge_for
from tightbound.verification.last_step import failing_step
from tightbound.verification.rates import rates
from tightbound.verification.replay import replay
from tightbound.verification.search.space import Space

ONE_FAMILY = SmoothConvex(1, 1)
ONE_FAMILY.families = {"quadratic": ONE_FAMILY.families["quadratic"]}
ONE_FAMILY.effort = 0.2
walk = state("walk", start=0)


def law_of(draw):
    law, branch, dice = {}, Branch(), EnumeratingGenerator()
    while branch:
        dice.branch = branch
        value = draw(dice)
        law[value] = law.get(value, 0) + branch.probability
        branch = branch.following()
    return law


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: bool(rng.random() < 0.3),
        lambda rng: bool(np.float64(0.3) > rng.uniform()),
        lambda rng: int((rng.random(()) >= np.array([0.1, 0.1, 0.6])).sum()),
        lambda rng: (bool((u := rng.random()) > 0.2), bool(u <= 0.7)),
        lambda rng: int(rng.integers(2, 5)),
        lambda rng: int(rng.integers(3, size=2).sum()),
        lambda rng: int(rng.choice([4, 5, 6], p=[0.5, 0, 0.5])),
        lambda rng: tuple(rng.choice(3, 2, replace=False, p=[0.6, 0.3, 0.1]).tolist()),
        lambda rng: int(rng.binomial(3, 0.2)),
        lambda rng: tuple(rng.permutation([5, 6, 7]).tolist()),
        # Sums tell Python's truth values from NumPy's.
        lambda rng: int((rng.random() > 0.5) + (rng.random() >= 0.5)),
        lambda rng: int((rng.random() > np.float64(0.5)) + (rng.random() < np.float64(0.5))),
        lambda rng: int(bool((u := rng.random()) < np.float64(0.6)) and (u < 0.7) + (u < 0.8)),
        lambda rng: int((rng.choice(2) > 0) + (rng.choice(2) > 0)),
        lambda rng: int((rng.integers(2) > 0) + (rng.choice([0, 1]) > 0)),
        lambda rng: int(rng.integers(4)) if rng.random() < 0.25 else -1,
    ],
)
def test_the_listed_outcomes_have_the_law_of_numpys_own_generator(draw):
    rng, count = np.random.default_rng(0), 4000
    seen, law = [draw(rng) for _ in range(count)], law_of(draw)
    assert sum(law.values()) == pytest.approx(1)
    assert {v: seen.count(v) / count for v in seen} == pytest.approx(law, abs=0.03)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(),
        lambda rng: rng.random(2),
        lambda rng: rng.integers(10, size=3),
        lambda rng: rng.random() + 1,
        lambda rng: np.sqrt(rng.random()),
        lambda rng: rng.uniform(0, 2),
    ],
)
def test_other_draws_are_never_passed_off_as_listed(draw):
    with pytest.raises((Unlistable, TypeError)):
        law_of(draw)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random() < 1e-7,
        lambda rng: rng.uniform() > 1 - 1e-7,
        lambda rng: rng.random(3).max() < 1e-3,
        lambda rng: [False, None, True][rng.choice(3, p=[1 - 1e-12, 0, 1e-12])],
        lambda rng: [False, True][rng.binomial(1, 1e-12) + 2 * rng.binomial(1, 0)],
    ],
)
def test_some_pasts_have_a_rare_outcome_at_every_step_and_none_an_impossible_one(draw):
    dice = EnumeratingGenerator()

    def outcome(step, seed):
        dice.restart(step, seed)
        return draw(dice)

    pasts = {tuple(outcome(step, seed) for step in range(3)) for seed in range(SEEDS)}
    assert (True, True, True) in pasts
    assert set().union(*pasts) == {False, True}


def test_a_saved_history_draws_what_it_always_did():
    dice = EnumeratingGenerator()
    dice.restart(2, 999)
    assert dice.random() == np.random.default_rng([999, 3, 0]).random()


def lemma(move, claim, **changes):
    def walker(f, x, rng):
        position = 0.0
        while True:
            position = move(position, rng)
            yield {"x": x, "walk": position}

    arguments = {"at": {T: (1, 3)}, "holds": in_conditional_expectation, **changes}
    return Theorem("walk", given=ONE_FAMILY, algorithm=walker, claim=claim, **arguments)


def fair(position, rng):
    return position + (1 if rng.random() < 0.5 else -1)


@pytest.mark.slow
def test_a_martingale_is_upheld_although_half_its_steps_go_up():
    result = check(lemma(fair, Equal(walk**2, previous(walk**2) + 1)), effort="quick")
    assert (result.verdict, result.estimate.replications) == ("upheld", 0)


@pytest.mark.slow
def test_a_lemma_that_holds_only_on_average_over_histories_is_refuted():
    """By symmetry the mean is 0 at every step, but from +1 the next step's is 2."""
    theorem = lemma(lambda w, rng: fair(2 * w, rng), AtMost(walk, previous(walk)))
    result = check(theorem, effort="quick")
    witness = result.witness
    assert (result.verdict, witness.at["T"], witness.measured, witness.bound) == (
        "refuted",
        2,
        2,
        1,
    )
    assert replay(theorem, witness).verdict == "refuted"
    assert failing_step(theorem, witness)[0] == (
        "Step 2 breaks it: the mean of the left side is 2, which is not <= the right side, 1."
    )
    assert failing_step(theorem, witness)[1].endswith("walk = 1.")

    change = Quantity(
        "change",
        lambda run: run.state["walk"] - run.states[run.steps - 1].get("walk", 0),
        at_least=-4,
    )
    averaged = theorem.replace(claim=AtMost(change + 4, 4), holds=in_expectation, at={T: 2})
    assert check(averaged, effort="quick").verdict == "upheld"


@pytest.mark.slow
@pytest.mark.parametrize("chance", [0.02, 1e-6])
def test_the_search_finds_a_rare_history(chance):
    def trapped(position, rng):
        return position + 1 if position > 0 else float(rng.random() < chance)

    result = check(lemma(trapped, AtMost(walk, previous(walk) + 0.5)), effort="quick")
    assert (result.verdict, result.witness.measured) == ("refuted", 2)


@pytest.mark.slow
@pytest.mark.parametrize(("drift", "verdict"), [(1.1, "upheld"), (0.2, "refuted")])
def test_a_step_that_cannot_be_listed_is_sampled(drift, verdict):
    claim = AtMost(walk**2, previous(walk**2) + drift)
    result = check(lemma(lambda w, rng: w + rng.normal(), claim), effort="quick")
    assert result.verdict == verdict
    assert result.estimate.replications > 0


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "verdict"), [(1, "upheld"), (0.95, "refuted")])
def test_the_oracles_own_noise_is_listed(noise, verdict):
    def sgd(f, x):
        while True:
            x = x - f.grad(x)
            yield x

    theorem = Theorem(
        "sgd",
        given=Noisy(ONE_FAMILY, 1, noises=["two-point"]),
        algorithm=sgd,
        claim=AtMost(gap, previous(gap) + noise / 2),
        holds=in_conditional_expectation,
    )
    result = check(theorem, effort="quick")
    assert (result.verdict, result.estimate.replications) == (verdict, 0)


@pytest.mark.parametrize("coin", [np.random.random, lambda: np.random.default_rng().random()])
def test_chance_that_cannot_be_held_fixed_is_refused(coin):
    theorem = lemma(lambda w, rng: w + 2 * (coin() < 0.5) - 1, AtMost(walk, previous(walk)))
    with pytest.raises(ClaimError, match="give it an argument rng"):
        check(theorem, effort="quick")


@pytest.mark.slow
def test_a_step_that_cannot_be_listed_only_far_out_is_sampled_there():
    def late(f, x, rng):
        for k in count(1):
            yield {"x": x, "walk": 2 + rng.normal() if k > 3 else rng.integers(2)}

    theorem = lemma(fair, AtMost(walk**2, 1), at={}, searched={T: (1, 3)}).replace(algorithm=late)
    result = check(theorem)
    assert (result.verdict, result.estimate.replications > 0) == ("refuted", True)


def test_code_that_raises_on_a_rare_outcome_is_an_error():
    theorem = lemma(lambda w, rng: w.typo if rng.random() < 1e-9 else w, AtMost(walk, 1), at={T: 1})
    result = check(theorem, effort="quick")
    assert (result.verdict, "typo" in result.reason) == ("error", True)


@pytest.mark.slow
def test_the_rate_of_a_step_that_cannot_be_listed_is_sampled():
    theorem = lemma(lambda w, rng: rng.normal(1, 0.01), AtMost(walk**2, 2))
    comparison = Comparison("noise", [Contender("normal", "walk")], [1, 2, 3])
    result = check(theorem, effort="quick")
    (rate,) = rates(theorem, result, [comparison], seed=0, effort="quick")
    assert rate.measured == pytest.approx([1, 1, 1], abs=0.03)
    assert len(rate.intervals) == 3


def test_a_conditional_claim_needs_an_algorithm():
    with pytest.raises(ClaimError, match="add algorithm="):
        Theorem(
            "none",
            given=FiniteSum(ONE_FAMILY),
            claim=AtMost(distance, n),
            holds=in_conditional_expectation,
        )


def tossing(f, x, p, rng):
    """Loopless SVRG, with a step of random length."""
    anchor = x
    while True:
        i = f.sample()
        g = f.grad(x, i) - f.grad(anchor, i) + f.full_grad(anchor)
        if p > rng.random():
            anchor = x
        x = x - g * rng.choice([0.1, 0.4], p=[0.3, 0.7])
        yield x


def counting(f, x, p, rng):
    table = np.zeros((f.n, len(x)))
    while True:
        i, u = rng.integers(f.n), rng.uniform()
        table[i] = f.grad(x, i) * ((u < p) + (u < 0.5) + rng.binomial(1, 0.4))
        x = x - table.mean(axis=0) / 4
        yield x


def crossing_off(f, x, p, rng):
    while True:
        left = [0, 1, 2]
        left.remove(rng.choice(left))
        x = x - p * f.full_grad(x) / (1 + rng.choice(left))
        yield x


@pytest.mark.parametrize("algorithm", [tossing, counting, crossing_off])
@pytest.mark.parametrize("steps", [1, 2, 3])
def test_a_batch_gives_each_past_the_mean_of_its_single_runs(algorithm, steps):
    theorem = Theorem(
        "batched",
        given=FiniteSum(SmoothConvex(1, 1)),
        algorithm=algorithm,
        ranges={Symbol("p", positive=True): (0, 1), n: (1, 2)},
        claim=AtMost(Quantity("first", lambda run: run.x[0] ** 2), 9 + previous(distance)),
        holds=in_conditional_expectation,
    )
    judge, space = judge_for(theorem), Space(theorem)
    structure = space.structure("quadratic", {"T": steps, "n": 2, "d": 2})
    cube = np.random.default_rng(steps).uniform(0.3, 0.7, (len(structure.group), 60))
    examples = space.examples(structure, cube, 0)
    alone = judge.runner.read_apart(examples, [steps])[0]
    judge.runner.batched = True
    kept, (together,) = judge.batcher._pass(examples, [steps])
    assert kept.sum() > 1
    assert together.measured[kept] == pytest.approx(alone.measured[kept], rel=1e-12)
    assert together.bound[kept] == pytest.approx(alone.bound[kept], rel=1e-12)
