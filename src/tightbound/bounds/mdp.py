"""Markov decision processes: the Bellman equations, and value and policy iteration."""

from sympy import Abs, oo

from tightbound import AtLeast, AtMost, Equal, Erratum, Part, Theorem
from tightbound.algorithms.planning import policy_evaluation, policy_iteration, value_iteration
from tightbound.bounds.classes.navigation import (
    Navigation,
    cell_values,
    moves_to_goal,
    path_values,
)
from tightbound.bounds.classes.value_pair import ValuePair
from tightbound.problems import FiniteMDP, optimal_values, policy_loss, policy_values, value_error
from tightbound.problems.markov import (
    A,
    S,
    bellman,
    best_action_q,
    evaluation_error,
    greedy_values,
    inverse_norm,
    lookahead,
    optimal_q,
    own_action_q,
    policy_q,
    sup_norm,
)
from tightbound.symbols import T, gamma, largest, previous

U, W = ValuePair.U, ValuePair.W

# Here V* comes from trying every policy, so it owes nothing to the Bellman equations.
_ENUMERATED = {S: (1, 4), A: (1, 3)}

navigation = Theorem(
    "mdp.navigation",
    title="In a maze, shortest paths are optimal",
    source="Lecture 14, Example 2.1",
    given=Navigation(gamma),
    claim={
        "value": Equal(cell_values, (1 - gamma) * gamma**moves_to_goal),
        "shortest-path": Equal(path_values, cell_values),
    },
    notes="The notes do not say what happens at the goal. The formula needs the reward to be paid "
    "once, for acting there; a goal that keeps paying has the value γᵈ.",
)

evaluation = Theorem(
    "mdp.policy-evaluation",
    title="A policy's values solve a linear system",
    source="Lecture 14, equations (4)-(10)",
    given=FiniteMDP(S, A, gamma),
    searched=_ENUMERATED,
    claim={
        "own-action": Equal(policy_values, own_action_q),
        "lookahead": Equal(policy_q, lookahead(policy_values)),
        "inverse": Equal(inverse_norm, 1 / (1 - gamma)),
        "iteration": Part(AtMost(evaluation_error, gamma**T), algorithm=policy_evaluation),
    },
    notes="From zero, the iteration sums the series that defines the values, so that part ties "
    "the linear solve to the definition.",
)

bellman_optimality = Theorem(
    "mdp.bellman-optimality",
    title="The optimal values satisfy the Bellman equations",
    source="Lecture 14, Lemma 4.1",
    given=FiniteMDP(S, A, gamma),
    searched=_ENUMERATED,
    claim={
        "values": Equal(optimal_values, bellman(optimal_values)),
        "q-values": Equal(optimal_q, lookahead(best_action_q)),
    },
    notes="As printed, a bracket is left open and the transition uses π(s) in place of a.",
)

fixed_point = Theorem(
    "mdp.fixed-point",
    title="The optimal values are the Bellman operator's only fixed point",
    source="Lecture 14, Claim 4.2",
    given=ValuePair(S, A, gamma),
    searched=_ENUMERATED,
    claim={
        "fixed": Equal(bellman(optimal_values), optimal_values),
        "unique": AtMost(sup_norm(U - optimal_values), sup_norm(bellman(U) - U) / (1 - gamma)),
        "maxima": AtMost(Abs(largest(U) - largest(W)), sup_norm(U - W)),
        "greedy": Equal(greedy_values, optimal_values),
    },
    notes="Uniqueness is checked in a stronger form: a vector that barely moves is near V*.",
)

contraction = Theorem(
    "mdp.contraction",
    title="The Bellman operator is a contraction",
    source="Lecture 14, proof of Claim 4.2",
    given=ValuePair(S, A, gamma),
    measure=sup_norm(bellman(U) - bellman(W)),
    bound=gamma * sup_norm(U - W),
)

contraction_printed = contraction.replace(
    id="mdp.contraction.printed",
    title="The contraction, with the factor as printed",
    bound=(1 - gamma) * sup_norm(U - W),
    expected="refuted",
    erratum=Erratum("formula", "The factor is γ. The printed 1 − γ fails for every γ above 1/2."),
)

values_converge = Theorem(
    "mdp.value-iteration",
    title="Value iteration converges geometrically",
    source="Lecture 14, Claim 5.1",
    given=FiniteMDP(S, A, gamma),
    algorithm=value_iteration,
    measure=value_error,
    bound=gamma**T,
    notes="The notes set T = log(1/ε)/log(1/γ), which must be rounded up. That the start is "
    "within 1 of V* is said only in their proof.",
)

# From the second output on, a step is judged by the method's own policies, wherever it started.
_LATER = {T: (2, oo)}


policies_converge = Theorem(
    "mdp.policy-iteration",
    title="Policy iteration improves at every step, and ends at an optimum",
    source="Lecture 14, Section 6",
    given=FiniteMDP(S, A, gamma),
    algorithm=policy_iteration,
    params={"weight": 1 - gamma},
    searched={T: (2, 8)},
    claim={
        "improves": Part(AtLeast(policy_values - previous(policy_values), 0), ranges=_LATER),
        "contracts": Part(AtMost(policy_loss, gamma * previous(policy_loss)), ranges=_LATER),
        "ends": Part(AtMost(policy_loss, 0), steps=A**S, searched=_ENUMERATED),
    },
)

policies_converge_printed = policies_converge.part("ends").replace(
    id="mdp.policy-iteration.printed",
    title="Policy iteration, with the greedy step as printed",
    params={"weight": 1},
    expected="refuted",
    erratum=Erratum(
        "listing",
        "The greedy step adds the plain reward r to normalised values; it needs (1 − γ) r. "
        "As printed, the method can stop at a poor policy or cycle for ever.",
    ),
    notes="There are as many steps as policies, so the run stays at the last or returns to it.",
)
