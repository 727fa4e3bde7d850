from dataclasses import replace
from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given, settings

from tightbound import Quantity, check, get
from tightbound.algorithms.policy_gradient import independent_policy_gradient, policy_gradient
from tightbound.core.run import Setup
from tightbound.problems.markov import nash
from tightbound.problems.markov.classes import A, ExploringMDP, S
from tightbound.problems.markov.markov_game import MarkovGame
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.potential_games import MarkovPotentialGame
from tightbound.problems.markov.slopes import start_loss
from tightbound.strategies import instances
from tightbound.symbols import T, gamma, n

GAMES = MarkovPotentialGame(n, S, A, gamma)


def value_from_definition(game, agent, policy):
    """V in each state, with a loop over the joint actions and a solve by LAPACK."""
    agents, states, actions = policy.shape
    chain, reward = np.zeros((states, states)), np.zeros(states)
    for joint, own in enumerate(product(range(actions), repeat=agents)):
        chance = np.prod([policy[i, :, a] for i, a in enumerate(own)], axis=0)
        chain += chance[:, None] * game.P[:, joint]
        reward += chance * game.r[agent, :, joint]
    return np.linalg.solve(np.eye(states) - game.gamma * chain, reward)


def one_state_game(rewards, discount, start):
    return MarkovGame(
        P=np.ones((1, 4, 1)),
        r=np.array(rewards, float)[:, None],
        stage_potential=np.array(rewards[:1], float),
        gamma=discount,
        rho=np.ones(1),
        initial_policy=np.eye(2)[start][:, None],
    )


def along(table):
    """A direction in which each row keeps its sum."""
    direction = np.cos(np.arange(table.size)).reshape(table.shape)
    return direction - direction.mean(axis=-1, keepdims=True)


@settings(max_examples=25)
@given(instances(ExploringMDP(S, A, gamma)))
def test_the_gradient_is_the_derivative_of_the_value(mdp):
    policy, direction = mdp.initial_policy, along(mdp.initial_policy)
    # A step along the imaginary axis gives the derivative with nothing to cancel.
    slope = mdp.rho @ mdp.evaluate(policy + 1e-20j * direction).imag / 1e-20
    assert (mdp.gradient(policy) * direction).sum() == pytest.approx(slope, abs=1e-8)


@settings(max_examples=25)
@given(instances(GAMES, at={"gamma": 0.7}))
def test_each_agents_gradient_is_the_derivative_of_its_own_value(game):
    policy = game.initial_policy
    for agent, gradient in enumerate(game.gradient(policy)):
        step = np.zeros(policy.shape)
        step[agent] = 1e-5 * along(policy[agent])
        above, below = (value_from_definition(game, agent, policy + s) for s in (step, -step))
        rise = game.rho @ (above - below) / 2
        assert (gradient * step[agent]).sum() == pytest.approx(rise, abs=1e-11)


@settings(max_examples=25)
@given(instances(MarkovPotentialGame(n, 2, 2, gamma)))
def test_the_nash_gap_is_the_best_of_all_deterministic_deviations(game):
    def gaps(policy):
        for agent, actions in product(range(len(policy)), product(range(2), repeat=2)):
            changed = policy.copy()
            changed[agent] = np.eye(2)[list(actions)]
            after, before = (value_from_definition(game, agent, p) for p in (changed, policy))
            yield game.rho @ (after - before)

    run = GAMES.run(Setup(game, {}, 3, independent_policy_gradient, {"step": 0.5}))
    expected = [max(gaps(output["policy"])) for output in run.outputs[1:]]
    assert nash.nash_gap.compute(run) == pytest.approx(expected[-1], abs=1e-9)
    assert nash.least_nash_gap.compute(run) == pytest.approx(min(expected), abs=1e-9)


def test_matching_pennies_is_no_potential_game_and_has_no_deterministic_nash_policy():
    run = GAMES.run(Setup(one_state_game([[1, 0, 0, 1], [0, 1, 1, 0]], 0.5, [0, 0]), {}))
    assert "agent 1's value does not change as the potential does" in GAMES.audit(run)
    assert nash.maximiser_gain.compute(run) == pytest.approx(2)


def test_a_step_that_grows_as_the_discount_falls_makes_two_agents_swap_for_ever():
    game = one_state_game([[1, 0, 0, 1]] * 2, 0.05, [0, 1])

    def gap_after(step):
        setup = Setup(game, {}, 200, independent_policy_gradient, {"step": step})
        return nash.least_nash_gap.compute(GAMES.run(setup))

    assert gap_after(0.95**3 / (2 * 0.05 * 4)) == pytest.approx(20 / 19)
    assert gap_after(0.95**3 / (2 * 4)) < 1e-9


def test_where_rho_leaves_out_a_state_the_method_can_stall():
    stay_or_go = np.eye(2)[[[0, 1], [1, 1]]]
    mdp = MDP(P=stay_or_go, r=np.array([[0.5, 0], [0, 1]]), gamma=0.75, rho=np.array([1.0, 0]))
    mdp = replace(mdp, initial_policy=np.eye(2)[[0, 0]])
    assert [*islice(policy_gradient(mdp, 1.0), 20)][-1].tolist() == [[1, 0], [1, 0]]
    exploring = ExploringMDP(2, 2, 0.75)
    assert list(exploring.audit(exploring.run(Setup(mdp, {})))) == ["rho leaves out a state"]


@pytest.mark.parametrize(
    ("id", "known"),
    [
        ("pg.ascent", 0.51),
        ("pg.gradient-domination", 1),
        ("mpg.ascent:potential", 0.51),
        ("mpg.ascent:domination", 1),
    ],
)
def test_the_search_reaches_the_known_ratios(id, known):
    assert 0.9 * known < check(get(id), effort="quick").ratio <= 1


@pytest.mark.slow
def test_the_search_reaches_the_known_ratio_of_independent_policy_gradient():
    # A run has 300 steps, so quick effort buys only two or three generations.
    assert 0.017 < check(get("mpg.pga")).ratio <= 1


@pytest.mark.slow
@pytest.mark.parametrize(("discount", "known"), [(0.1, 0.033), (0.5, 0.018), (0.9, 0.004)])
def test_the_single_agent_rate_is_met_as_nearly_as_is_known_even_where_vacuous(discount, known):
    unlimited = Quantity("loss", start_loss.compute, size=start_loss.size, batched=True)
    at = {gamma: discount, S: 2, A: 2, T: 100 if discount > 0.5 else 5}
    claim = get("pg.single-agent").replace(measure=unlimited, where=(), at=at)
    assert 0.9 * known < check(claim, effort="quick").ratio < 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_search_reaches_the_single_agent_rates_worst_case_with_one_state(seed):
    # As γ → 0 the worst gap between actions leaves a loss of γA/T, or bound²/64, and bound < 1.
    assert check(get("pg.single-agent"), seed=seed).ratio == pytest.approx(1 / 64, rel=0.05)


def test_the_single_agent_rate_says_nothing_at_an_ordinary_discount():
    claim = get("pg.single-agent").replace(at={gamma: 0.9, T: 10})
    assert check(claim, effort="quick").verdict == "inconclusive"


def stay_put(model):
    yield model.initial_policy


@pytest.mark.slow
@pytest.mark.parametrize(
    ("id", "changes"),
    [
        ("pg.single-agent:", {"algorithm": stay_put, "at": {T: 3}}),
        ("pg.ascent:", {"params": {"step": 1 / gamma}}),
        ("pg.gradient-domination:", {"bound": "best_slope"}),
        ("mpg.pga:", {"algorithm": stay_put}),
        ("mpg.ascent:potential", {"params": {"step": 1}}),
    ],
)
def test_each_claim_can_fail(id, changes):
    name, part = id.split(":")
    assert check(get(name).part(part).replace(**changes)).verdict == "refuted"


def test_a_users_own_projection_keeps_the_ascent_lemma():
    def own(mdp, step):
        policy = np.full((mdp.states, mdp.actions), 1 / mdp.actions)
        while True:
            table = policy + step * mdp.gradient(policy)
            sums = np.sort(table)[:, ::-1].cumsum(axis=1)
            level = ((sums - 1) / np.arange(1, mdp.actions + 1)).max(axis=1, keepdims=True)
            policy = np.maximum(table - level, 0)
            yield policy

    assert (
        check(get("pg.ascent").replace(algorithm=own, at={T: 2}), effort="quick").verdict
        == "upheld"
    )


@pytest.mark.slow
@pytest.mark.parametrize("id", ["pg.single-agent", "mpg.pga"])
def test_a_rate_that_is_far_too_good_is_refuted_with_many_digits(id):
    claim = get(id)
    at = {T: 5} if id == "pg.single-agent" else {S: 1}
    result = check(claim.replace(bound=claim.claim.bound / 1000, at=at), effort="quick")
    assert result.verdict == "refuted"
    assert "digits" in result.witness.confirmed
