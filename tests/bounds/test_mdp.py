from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import linprog

from tightbound import ClaimError, Theorem, check, get
from tightbound.algorithms.planning import policy_iteration, value_iteration
from tightbound.bounds.classes.navigation import maze
from tightbound.core.arithmetic import RATIONAL
from tightbound.core.draw import Draw
from tightbound.problems.markov.classes import A, FiniteMDP, S
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.measures import policy_loss, value_change, value_error
from tightbound.problems.markov.optimum import by_enumeration, by_simplex_method, optimum
from tightbound.strategies import instances
from tightbound.symbols import T, epsilon, gamma

PLAIN = FiniteMDP(S, A, gamma, normalised=False)


def linear_program(mdp):
    """The least V with V ≥ w r + γ P V for every action."""
    rows = (mdp.gamma * mdp.P - np.eye(mdp.states)[:, None]).reshape(-1, mdp.states)
    return linprog(np.ones(mdp.states), rows, -mdp.weight * mdp.r.ravel()).x


@settings(max_examples=60)
@given(instances(PLAIN))
def test_both_routes_to_the_optimum_agree_with_a_linear_program(mdp):
    enumerated, pivoted = by_enumeration(mdp), by_simplex_method(mdp)
    assert pivoted.values == pytest.approx(enumerated.values, abs=1e-10)
    assert mdp.evaluate(enumerated.policy) == pytest.approx(enumerated.values, abs=1e-10)
    assert enumerated.values == pytest.approx(linear_program(mdp), abs=1e-4)


def test_the_optimum_of_an_mdp_too_large_to_enumerate():
    rng = np.random.default_rng(0)
    mdp = MDP(P=rng.dirichlet(np.full(30, 0.05), (30, 5)), r=rng.random((30, 5)), gamma=0.95)
    assert optimum(mdp).values == pytest.approx(linear_program(mdp), abs=1e-5)


@pytest.mark.parametrize("family", PLAIN.families)
def test_in_rationals_the_bellman_equation_holds_exactly(family):
    rng, asked = np.random.default_rng(0), Draw({}, {})
    PLAIN.build(family, asked, S=5, A=3, gamma=0.9)
    values = {name: k.from_unit(rng.random(k.shape)).round(2) for name, k in asked.knobs.items()}
    draw = Draw({}, values, arithmetic=RATIONAL)
    mdp = PLAIN.build(family, draw, S=5, A=3, gamma=RATIONAL.convert(0.9))
    best = optimum(mdp).values
    assert list(mdp.q_values(best).max(axis=1)) == list(best)


def test_two_vectors_offer_no_measure_of_a_policy():
    with pytest.raises(ClaimError, match="policy_loss"):
        get("mdp.contraction").replace(bound="policy_loss")


def test_a_maze_with_a_wall_has_the_distances_of_the_way_round():
    # Two rows of two, with a wall between the lower cells; the goal is the lower left one.
    draw = Draw({"width": 2, "height": 2}, {"walls": np.array([0, 0, 0, 1]), "goal": np.array(2)})
    walled = maze(draw, 0.5)
    assert walled.distances().tolist() == [1, 2, 0, 3]
    assert optimum(walled).values == pytest.approx([1 / 4, 1 / 8, 1 / 2, 1 / 16, 0])


@pytest.mark.parametrize(("lure", "policies"), [(1 / 2, [0]), (1 / 4, [1, 0, 1, 0, 1, 0])])
def test_the_printed_greedy_step_stops_short_or_cycles(lure, policies):
    mdp = MDP(
        P=np.eye(2)[[[0, 1], [1, 1]]],
        r=np.array([[lure, 0], [1, 1]]),
        gamma=3 / 4,
        weight=1 / 4,
        initial_policy=[0, 0],
    )
    printed = [step["policy"][0] for step in islice(policy_iteration(mdp, weight=1), 6)]
    assert printed == policies
    assert [*policy_iteration(mdp)][-1]["values"] == pytest.approx([3 / 4, 1])


@pytest.mark.parametrize(
    ("id", "states"), [("mdp.contraction.printed", 1), ("mdp.policy-iteration.printed", 2)]
)
def test_the_misprints_shrink_to_their_fewest_states(id, states):
    witness = check(get(id)).witness
    assert witness.at["S"] == states
    assert "exact rationals" in witness.confirmed


@pytest.mark.parametrize(
    "id",
    [
        "mdp.contraction",
        "mdp.value-iteration",
        "mdp.policy-iteration:contracts",
        "mdp.policy-evaluation:iteration",
        "mdp.fixed-point:unique",
    ],
)
def test_the_search_meets_each_tight_bound(id):
    assert 0.99 < check(get(id), effort="quick").ratio <= 1


@pytest.mark.parametrize(
    ("id", "changes"),
    [
        ("mdp.navigation:value", {"bound": "gamma**moves_to_goal"}),
        ("mdp.bellman-optimality:values", {"bound": "bellman(policy_values)"}),
        ("mdp.fixed-point:greedy", {"measure": "U"}),
        ("mdp.value-iteration:", {"bound": (1 - gamma) ** T}),
        ("mdp.policy-iteration:improves", {"params": {"weight": 1}}),
        ("mdp.policy-iteration:ends", {"steps": S - 1}),
    ],
)
def test_a_wrong_neighbour_of_each_claim_is_refuted(id, changes):
    name, part = id.split(":")
    assert check(get(name).part(part).replace(**changes)).verdict == "refuted"


def sweep_until_still(mdp, epsilon):
    values, before = np.zeros(mdp.states), np.inf
    while abs(values - before).max() >= epsilon:
        values, before = (mdp.r + mdp.gamma * mdp.P @ values).max(axis=1), values
    yield values


STOPPING_RULES = {
    "run-to-completion": {"algorithm": sweep_until_still, "steps": 1},
    "side-condition": {"algorithm": value_iteration, "where": value_change < epsilon},
}


@pytest.mark.slow
@pytest.mark.parametrize("rule", STOPPING_RULES.values(), ids=STOPPING_RULES)
def test_a_small_change_means_a_small_error_only_after_scaling(rule):
    claim = Theorem(
        "stop", given=PLAIN, ranges={epsilon: (1e-3, 1)}, measure=value_error, bound=epsilon, **rule
    )
    assert check(claim).witness.at["S"] == 1
    scaled = check(claim.replace(bound=epsilon * gamma / (1 - gamma)), effort="quick")
    assert scaled.verdict == "upheld"
    assert scaled.ratio > 0.9


def in_place_in_single_precision(mdp):
    mdp.r[:] *= 1 - mdp.gamma
    v = np.zeros(mdp.states, np.float32)
    while True:
        for s in range(mdp.states):
            v[s] = (mdp.r[s] + mdp.gamma * mdp.P[s] @ v).max()
        yield v


def to_completion(mdp):
    policy = [0] * mdp.states
    for _ in range(8):
        policy = mdp.q_values(mdp.evaluate(policy)).argmax(axis=1)
    yield tuple(policy.tolist())


@pytest.mark.parametrize(
    "claim",
    [
        get("mdp.value-iteration").replace(algorithm=in_place_in_single_precision, at={T: 9}),
        get("mdp.policy-iteration").part("ends").replace(algorithm=to_completion),
    ],
)
def test_a_sound_solver_in_a_style_of_its_own_is_upheld(claim):
    assert check(claim, effort="quick").verdict == "upheld"


@pytest.mark.slow
def test_a_faulty_solver_is_refuted_from_the_command_line(cli, write):
    source = """
    def skips_last_action(mdp):
        v = mdp.initial_values
        while True:
            v = mdp.q_values(v)[:, : max(mdp.actions - 1, 1)].max(axis=1)
            yield v
    """
    solver = f"{write('solver.py', source)}:skips_last_action"
    outcome = cli("verify", "mdp.value-iteration", "--algorithm", solver, "--at", "T=1")
    at = outcome.results["mdp.value-iteration"]["witness"]["at"]
    assert (outcome.status, at["S"], at["A"]) == (1, 1, 2)


@pytest.mark.parametrize(
    ("measure", "output", "words"),
    [
        (policy_loss, np.zeros(2), "reads the policy, but the algorithm yielded only the values"),
        (value_error, [0, 1], "reads the values, but the algorithm yielded only the policy"),
        (value_error, np.zeros(3), "values of shape (3,)"),
        (policy_loss, [0, -1], "number them from 0 to 2"),
        (policy_loss, {"policy": [0, 0.5]}, "number them from 0 to 2"),
        (policy_loss, np.ones((2, 3)), "not a policy"),
        (policy_loss, np.full((2, 3), np.nan), "not a policy"),
        (policy_loss, np.ones((3, 2)) / 2, "policy of shape (3, 2)"),
        (policy_loss, {"pi": [0, 0]}, 'needs the key "values", "policy"'),
        (value_error, None, "yielded None"),
        (value_error, ([0.0, 0.0], 3), "yield an array of values"),
    ],
)
def test_unusable_output_is_an_error_with_a_remedy(measure, output, words):
    def solver(mdp):
        yield output

    claim = Theorem("bad", given=FiniteMDP(2, 3, 0.5), algorithm=solver, measure=measure, bound=0.1)
    result = check(claim)
    assert result.verdict == "error"
    assert words in result.reason


def test_a_solver_that_returns_is_told_to_yield():
    claim = get("mdp.value-iteration").replace(algorithm=lambda mdp: np.zeros(mdp.states))
    assert "returned instead of yielding" in check(claim).reason


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: FiniteMDP(2, 2, 1), "below 1"),
        (lambda: FiniteMDP(gamma, S, A), "S must be a whole number"),
        (lambda: FiniteMDP(2, 0, gamma), "A must be a whole number"),
        (lambda: check(get("mdp.contraction").replace(at={S: 500})), "the limit"),
    ],
)
def test_a_class_that_has_no_instances_or_too_large_ones_is_refused(make, words):
    with pytest.raises(ClaimError, match=words):
        make()
