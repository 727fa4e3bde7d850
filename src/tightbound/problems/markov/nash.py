"""What is measured on the policies of a Markov potential game."""

import numpy as np

from tightbound.core.arithmetic import Array, dot
from tightbound.problems.markov.markov_game import MarkovGame, for_many_policies
from tightbound.problems.markov.measures import mdp_quantity
from tightbound.problems.markov.optimum import optimum
from tightbound.problems.markov.run import MDPRun
from tightbound.problems.markov.slopes import share_size, steepest_rise, visits_against


def gains(game: MarkovGame, policy: Array) -> Array:
    """What each agent could gain from each state by changing its policy alone; state by agent."""
    faced = ((game.facing(agent, policy), own) for agent, own in enumerate(policy))
    return np.stack([optimum(mdp).values - mdp.evaluate(own) for mdp, own in faced], axis=1)


def _gains_from_start(game: MarkovGame, policy: Array) -> Array:
    return dot(game.rho[:, None], gains(game, policy))


def _policy(run: MDPRun) -> Array:
    return run.instance.probabilities(run.output("policy"))


@mdp_quantity("potential", r"\Phi(\pi)", "the potential, with the first state drawn from ρ")
def potential(run: MDPRun) -> Array:
    return dot(run.instance.rho, run.instance.potential(_policy(run)))


@mdp_quantity(
    "potential_range", r"\Delta\Phi", "the largest potential of any policy, less the least"
)
def potential_range(run: MDPRun) -> Array:
    game: MarkovGame = run.instance
    ends = (optimum(game.team(sign * game.stage_potential)).values for sign in (1, -1))
    return run.remember("range", lambda: dot(game.rho, sum(ends)))


@mdp_quantity(
    "worst_mismatch",
    "D",
    "the largest d(s)/ρ(s) under any policy, where d is the discounted share of time in s",
    size=share_size,
)
def worst_mismatch(run: MDPRun) -> Array:
    game: MarkovGame = run.instance

    def most_time_in(state: int) -> Array:
        paid_there = 0 * game.stage_potential
        paid_there[state] = 1 - game.gamma
        return dot(game.rho, optimum(game.team(paid_there)).values)

    shares = (most_time_in(state) / start for state, start in enumerate(game.rho))
    return run.remember("mismatch", lambda: np.max(list(shares), axis=0))


@mdp_quantity(
    "nash_gap",
    r"\operatorname{gap}(\pi)",
    "the most that an agent could gain from ρ by changing its policy alone, at the last output",
    at_most=potential_range.compute,
)
def nash_gap(run: MDPRun) -> Array:
    return _gains_from_start(run.instance, _policy(run)).max(axis=0)


@mdp_quantity(
    "least_nash_gap",
    r"\min_{t \ge 1} \operatorname{gap}(\pi_t)",
    "the most that an agent could gain from ρ by changing its policy alone, at the best output",
    at_most=potential_range.compute,
)
def least_nash_gap(run: MDPRun) -> Array:
    def by_output() -> Array:
        outputs = (run.output("policy", index) for index in range(len(run.outputs)))
        policies = np.stack([run.instance.probabilities(policy) for policy in outputs], axis=3)
        return _gains_from_start(for_many_policies(run.instance), policies).max(axis=0)

    return run.remember("gaps", by_output)[min(1, run.last) : run.last + 1].min(axis=0)


@mdp_quantity(
    "maximiser_gain",
    r"\max_{i, s} \left(\max_{\pi_i} V^i_s(\pi_i, \pi^*_{-i}) - V^i_s(\pi^*)\right)",
    "the most that any agent could gain, from any state, by leaving a deterministic policy π* "
    "that maximises the potential",
)
def maximiser_gain(run: MDPRun) -> Array:
    game: MarkovGame = run.instance
    agents, _, actions = game.initial_policy.shape[:3]
    joint = optimum(game.team(game.stage_potential)).policy
    return gains(game, np.array(np.unravel_index(joint, [actions] * agents))).max(axis=(0, 1))


@mdp_quantity(
    "agent_gains",
    r"V^i_\rho(\pi^*_i, \pi_{-i}) - V^i_\rho(\pi)",
    "what each agent i would gain by its best response π*ᵢ",
)
def agent_gains(run: MDPRun) -> Array:
    return _gains_from_start(run.instance, _policy(run))


@mdp_quantity(
    "agent_visit_ratios",
    r"\|d^{\pi^*_i, \pi_{-i}}/d^{\pi}\|_\infty",
    "how many times more some state is visited once agent i takes its best response",
    size=share_size,
)
def agent_visit_ratios(run: MDPRun) -> Array:
    policy = _policy(run)
    faced = ((run.instance.facing(agent, policy), own) for agent, own in enumerate(policy))
    return np.array([visits_against(mdp, optimum(mdp).policy, own) for mdp, own in faced])


@mdp_quantity(
    "agent_slopes",
    r"\max_{\pi'_i} \langle \pi'_i - \pi_i, \nabla_i V^i_\rho(\pi) \rangle",
    "the steepest rise that agent i's gradient promises towards any other policy of its own",
)
def agent_slopes(run: MDPRun) -> Array:
    game, policy = run.instance, _policy(run)
    return np.array([steepest_rise(game.facing(i, policy), own) for i, own in enumerate(policy)])
