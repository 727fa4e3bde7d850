"""Statements of the literature course beside PEPit's own examples of the same methods."""

from importlib import import_module

from tightbound import get

PLAIN, COMPOSITE = "unconstrained_convex_minimization", "composite_convex_minimization"
STRONG = {"L": 2, "mu": 0.05}
# The statement's symbols, and then PEPit's folder, example and arguments.
SETTINGS = {
    "gradient-descent": ({"L": 2, "h": 0.7}, PLAIN, "gradient_descent", {"L": 2, "gamma": 0.35}),
    "optimised-gradient": ({"L": 2}, PLAIN, "optimized_gradient", {"L": 2}),
    "nesterov.strongly-convex": (STRONG, PLAIN, "accelerated_gradient_strongly_convex", STRONG),
    "proximal-point": ({"h": 0.7}, PLAIN, "proximal_point", {"gamma": 0.7}),
    "quadratic-growth.heavy-ball": ({"L": 2}, PLAIN, "heavy_ball_momentum_qg_convex", {"L": 2}),
    "line-search": (STRONG, PLAIN, "gradient_exact_line_search", STRONG),
    "inexact-gradient": (
        {**STRONG, "epsilon": 0.04},
        PLAIN,
        "inexact_gradient_descent",
        {**STRONG, "epsilon": 0.04},
    ),
    "fista.simple": (
        {"L": 2},
        COMPOSITE,
        "accelerated_proximal_gradient_simplified",
        {"L": 2, "mu": 0},
    ),
    "frank-wolfe": (
        {"L": 2},
        COMPOSITE,
        "frank_wolfe",
        {"L": 2, "D": 1, "R": float("inf"), "center": None},
    ),
    "bregman.proximal-point": ({"h": 0.7}, COMPOSITE, "bregman_proximal_point", {"gamma": 0.7}),
    "halpern": ({}, "fixed_point_problems", "halpern_iteration", {}),
    "monotone.proximal-point": (
        {"h": 0.7},
        "monotone_inclusions_variational_inequalities",
        "proximal_point",
        {"alpha": 0.7},
    ),
}
# Those that take PEPit minutes at 20 steps, or that have no steps to vary.
SHORT = {
    "span-search": ({"L": 2}, PLAIN, "conjugate_gradient", {"L": 2}),
    "gradient-descent.non-convex": (
        {"L": 2},
        "nonconvex_optimization",
        "gradient_descent",
        {"L": 2, "gamma": 0.5},
    ),
    "bregman.gradient": (
        {"L": 2, "h": 0.7},
        COMPOSITE,
        "no_lips_in_function_value",
        {"L": 2, "gamma": 0.35},
    ),
    "douglas-rachford": (
        {**STRONG, "h": 3},
        COMPOSITE,
        "douglas_rachford_splitting_contraction",
        {**STRONG, "alpha": 1.5, "theta": 1},
    ),
    "projections.averaged": (
        {},
        "low_dimensional_worst_cases_scenarios",
        "averaged_projections",
        {},
    ),
    "proximal-point.inexact": (
        {"h": 2, "sigma": 0.3},
        "inexact_proximal_methods",
        "relatively_inexact_proximal_point_algorithm",
        {"gamma": 2, "sigma": 0.3},
    ),
    "online.gradient-descent": (
        {"G": 2, "D": 3},
        "online_learning",
        "online_gradient_descent",
        {"M": 2, "D": 3},
    ),
}
EVERY = SETTINGS | SHORT


def statement(id, steps):
    return get(f"lit.{id}").replace(at={**EVERY[id][0], "T": steps})


def by_pepit(id, steps):
    _, folder, name, arguments = EVERY[id]
    example = getattr(import_module(f"PEPit.examples.{folder}.{name}"), f"wc_{name}")
    return example(**arguments, n=steps, solver="CLARABEL", verbose=-1)[0]
