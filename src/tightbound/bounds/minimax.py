"""Generative adversarial networks and the minimax theorem."""

from sympy import Symbol, log, oo, pi, sqrt

from tightbound import AtLeast, AtMost, Equal, Part, Theorem
from tightbound.algorithms.minimax import descent_ascent, no_regret_self_play
from tightbound.bounds.classes.sine_game import SineGame, best_against_x, best_against_y
from tightbound.problems import ConvexConcaveGame, DiscreteGAN, MatrixGame, mean_duality_gap
from tightbound.problems.games import (
    discriminator_error,
    divergences_from_mixture,
    farthest_corner,
    gan_objective,
    generator_cost,
    maximin,
    mean_regrets,
    minimax,
    pure_maximin,
    pure_minimax,
    steepest,
    total_variation,
)
from tightbound.symbols import T, n

m = Symbol("m", integer=True, positive=True)

optimal_discriminator = Theorem(
    "gan.optimal-discriminator",
    title="The best discriminator is p/(p + q)",
    source="Lecture 10, Lemma 1.1",
    given=DiscreteGAN(),
    claim={
        "optimal": AtMost(gan_objective, generator_cost),
        "unique": AtLeast(generator_cost - gan_objective, 2 * discriminator_error),
    },
    notes="Uniqueness is checked in the quantitative form that Pinsker's inequality gives.",
)

global_optimum = Theorem(
    "gan.global-optimum",
    title="The generator's cost is least exactly when it matches the data",
    source="Lecture 10, Theorem 1.2",
    given=DiscreteGAN(),
    claim={
        "identity": Equal(generator_cost, divergences_from_mixture - log(4)),
        "if": AtMost(generator_cost + log(4), log(4) * total_variation),
        "only-if": AtLeast(generator_cost + log(4), total_variation**2),
    },
    notes="The generator must be able to represent the data's distribution.",
)

sin_gap = Theorem(
    "minimax.sin-gap",
    title="In sin(x + y), whoever moves second wins",
    source="Lecture 10, Section 2",
    given=SineGame(2 * pi),
    claim={
        "min-max": Equal(best_against_x, 1),
        "max-min": Equal(best_against_y, -1),
        "quarter.min-max": Part(Equal(best_against_x, 1), given=SineGame(pi / 2)),
        "quarter.max-min": Part(AtMost(best_against_y, 1 / sqrt(2)), given=SineGame(pi / 2)),
    },
    notes="The notes name no domain, and it matters: on [0, 1]² and on [0, π]² there is no gap.",
)

weak_duality = Theorem(
    "minimax.weak-duality",
    title="Moving second is never worse",
    source="Lecture 10, Lemma 2.1",
    given=MatrixGame(-1, 1),
    claim={
        "inequality": AtMost(pure_maximin, pure_minimax),
        "strict": Part(AtMost(pure_maximin, pure_minimax), exists=True),
    },
)

_projected_play = {
    "given": ConvexConcaveGame(),
    "algorithm": descent_ascent,
    "params": {"step": farthest_corner / (steepest * sqrt(T))},
    "where": steepest > 0,
    "steps": T - 1,
}

von_neumann = Theorem(
    "minimax.von-neumann",
    title="The minimax theorem",
    source="Lecture 10, Theorem 2.2",
    claim={
        "matrix": Part(Equal(minimax, maximin), given=MatrixGame(-1, 1)),
        "convex-concave": Part(
            AtMost(mean_duality_gap, farthest_corner * steepest / sqrt(T)), **_projected_play
        ),
    },
    notes="Any pair's duality gap is at least min max − max min, so a gap that tends to 0 "
    "proves that the two are equal.",
)

_weighted_play = {
    "given": MatrixGame(0, 1),
    "algorithm": no_regret_self_play,
    "params": {"step": sqrt(8 * log(n) / T), "step_y": sqrt(8 * log(m) / T)},
    "ranges": {n: (2, oo), m: (2, oo)},
    "steps": T - 1,
}

no_regret_gap = Theorem(
    "minimax.no-regret-gap",
    title="The mean strategies of two no-regret players are nearly an equilibrium",
    source="Lecture 10, equations (15)-(17)",
    claim={
        "rate": Part(
            AtMost(mean_duality_gap, sqrt(log(n) / (2 * T)) + sqrt(log(m) / (2 * T))),
            **_weighted_play,
        ),
        "regrets": Part(AtMost(mean_duality_gap, mean_regrets), **_projected_play),
        "regrets-in-a-matrix-game": Part(Equal(mean_duality_gap, mean_regrets), **_weighted_play),
    },
    notes="The gap converges. The mean strategies need not, if there are several equilibria.",
)
