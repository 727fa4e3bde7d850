"""The examples of PEPit 0.5.1 (Goujaud and others, 2024) as claims, with the values that it gives.

A row is the example's name, a statement at its settings, and the value. Where the statement is
scaled otherwise, the value says how. An example that asks whether a potential falls has the value
0, which is the ratio 1 here.
"""

from itertools import count
from math import sqrt
from typing import NamedTuple

from sympy import Rational

from tightbound import Quantity, Theorem, get
from tightbound.bounds.literature import splitting
from tightbound.core.run import batched
from tightbound.problems import (
    Cocoercive,
    Convex,
    ConvexSet,
    Inexact,
    Minus,
    Monotone,
    Points,
    SmoothConvex,
    SmoothStronglyConvex,
    SumOf,
    TwoStarts,
    distance,
    first,
    gap,
    gradient_norm,
    move,
    separation,
    start_separation,
    state,
)
from tightbound.problems.lemmas import vs, ys
from tightbound.symbols import L, R, largest, norm, t

ANY = 10**9
INACCURATE = {"tolerance": 1e-4}  # as that solver reported


class Row(NamedTuple):
    name: str
    theorem: Theorem
    value: float
    tolerance: float = 1e-5
    extends: bool = True  # whether a table can attain it

    def __str__(self):
        return self.name


def lit(id, changes=None, **at):
    theorem = get(f"lit.{id}").replace(**(changes or {}))
    return theorem.replace(at={**({"T": 3} if "T" in theorem.symbols else {}), **at})


def claim(given, algorithm, params, measure, per=1, steps=3, **others):
    sides = {"measure": measure, "bound": ANY * per}
    return Theorem(
        "a", given=given, algorithm=algorithm, params=params, at={"T": steps}, **sides, **others
    )


@batched
def dykstra(problem, x):
    """Alternating projections, where each set gets back what it took off last time."""
    p = q = 0 * x
    while True:
        y = problem.X.project(x + p)
        x, p = problem.Y.project(y + q), x + p - y
        q = y + q - x
        yield x


@batched
def past_extragradient(problem, x, step):
    """y = P(x − η A(the previous y)), then x ← P(x − η A(y))"""
    x = problem.X.project(x)
    a = problem.A(x)
    while True:
        a = problem.A(problem.X.project(x - step * a))
        x = problem.X.project(x - step * a)
        yield x


@batched
def optimistic_gradient(problem, x, step):
    """x ← P(x − η (2 A(x) − A(the previous x))). Its first output is the start's projection."""
    x = problem.X.project(x)
    before = a = problem.A(x)
    while True:
        yield x
        x = problem.X.project(x - step * (2 * a - before))
        a, before = problem.A(x), a


def fast_douglas_rachford(problem, u, step):
    w = u
    for k in count(0):
        x = problem.f.prox(u, step)
        y = problem.g.prox(2 * x - u, step)
        w, before = u + (1 - step) / (1 + step) * (y - x), w
        u = w + max(k - 1, 0) / (k + 2) * (w - before)
        yield y


def douglas_rachford(problem, w):
    xs = []
    while True:
        xs.append(problem.f.prox(w, 1))
        y = problem.g.prox(2 * xs[-1] - w, 1)
        w = w + y - xs[-1]
        yield {"x": y, "first": xs[0]}


def from_fixed_point(step, point):
    def read(run):
        return point(run) - run.f.minimiser - step * run.f.f.grad(run.f.minimiser)

    return norm(Quantity("offset", read)) ** 2


def inexact_douglas_rachford(problem, z, errors):
    excesses = []
    for e in errors:
        x = problem.f.prox(z + e, 1.4)
        pull = z + e - x
        y = problem.g.prox(x - pull, 1.4)
        excesses.append(e @ e - 0.2**2 * (y - z + pull) @ (y - z + pull))
        z = z + y - x
        yield {"x": z, "excesses": excesses}


def inexact_forward_backward(problem, x, errors, points):
    """Each step takes any x, and a subgradient v at any other point, if their gap is small."""
    step, z, A, excesses = 1 / 1.3, x, 0, []
    eta = (1 - 0.45**2) * step
    for e, point in zip(errors, points, strict=True):
        a = (eta + sqrt(eta**2 + 4 * eta * A)) / 2
        y, A = x + a / (A + a) * (z - x), A + a
        g, v = problem.f.grad(y), problem.g.grad(point)
        x, z = y - step * (g + v) + e, z - a * (g + v)
        shortfall = problem.g(x) - problem.g(point) - v @ (x - point)
        excesses.append(e @ e / 2 + step * shortfall - (0.45 * step) ** 2 / 2 * (g + v) @ (g + v))
        yield {"x": x, "excesses": excesses}


def follow_the_leader(f, x):
    while True:
        yield f.leader()


def on_a_set(operator, method, steps):
    given = SumOf(1, A=operator, X=ConvexSet())
    return claim(given, method, {"step": 0.25}, move**2, steps=steps)


def contraction(method, steps=1, step=1, relaxation=1, **parts):
    params = {"step": step, "relaxation": relaxation}
    return claim(
        TwoStarts(SumOf(1, **parts)), method, params, separation**2, start_separation**2, steps
    )


def polyak(condition, measure, per):
    given, params = SmoothStronglyConvex(1, 0.1, 1), {"step": Rational(20, 11)}
    return claim(given, get("gd.smooth").algorithm, params, measure, per, 1, where=condition)


G2, G0 = gradient_norm.of(first) ** 2, gap.of(first)
SMALL = largest(state("excesses")) <= 0
# One step of descent from the last point cannot pass below the minimum.
DCA_GAP = G0 - gap + gradient_norm**2 / Rational(19, 5)
DCA = SumOf(R, f=SmoothStronglyConvex(2, 0.15), g=Minus(SmoothStronglyConvex(5, 0.1)))
NECESSARY = {"extends": False}
KM = lit("krasnoselskii-mann", h=0.75)
HALPERN, PL = lit("halpern"), lit("polyak-lojasiewicz", mu=0.2, T=1)
INEXACT = lit("inexact-gradient", mu=0.1, epsilon=0.1)

ROWS = [
    Row(
        "polyak_steps_in_distance_to_optimum",
        polyak(Rational(20, 11) * G2 <= 2 * G0, distance**2, 1),
        0.669421488,
    ),
    Row("polyak_steps_in_function_value", polyak(Rational(4, 11) * G0 >= G2, gap, G0), 0.669421442),
    Row(
        "accelerated_douglas_rachford_splitting",
        claim(
            SumOf(1, f=SmoothStronglyConvex(1, 0.1), g=Convex()),
            fast_douglas_rachford,
            {"step": 0.9},
            gap,
            from_fixed_point(0.9, lambda run: run.f.start),
        ),
        0.183929552,
    ),
    Row("accelerated_proximal_gradient", lit("fista"), 0.0761787884),
    Row("accelerated_proximal_gradient_simplified", lit("fista.simple"), 0.0769230786),
    Row("bregman_proximal_point", lit("bregman.proximal-point", h=3), 0.111111111),
    Row(
        "douglas_rachford_splitting",
        claim(
            SumOf(1, f=SmoothConvex(1), g=Convex()),
            douglas_rachford,
            {},
            gap,
            norm(Quantity("first", lambda run: run.state["first"] - run.f.minimiser)) ** 2,
        ),
        0.0838396412,
    ),
    Row(
        "douglas_rachford_splitting_contraction", lit("douglas-rachford", mu=0.1, h=3), 0.207176217
    ),
    Row("frank_wolfe", lit("frank-wolfe"), 0.227848102),
    Row("no_lips_in_bregman_divergence", lit("bregman.gradient.move"), 0.333333333),
    Row("no_lips_in_function_value", lit("bregman.gradient", h=0.5), 0.666666669),
    Row("proximal_gradient", lit("proximal-gradient", mu=0.1), 0.531441007),
    Row(
        "three_operator_splitting",
        contraction(
            splitting.davis_yin, 3, A=SmoothStronglyConvex(10, 0.1), B=Convex(), C=SmoothConvex(1)
        ),
        0.572572163,
    ),
    Row("accelerated_gradient_flow_convex", lit("flow.accelerated", s=3.4), 0),
    Row(
        "accelerated_gradient_flow_strongly_convex",
        lit("flow.accelerated.strongly-convex", mu=0.1),
        1 / 0.316227773,
    ),
    Row("gradient_flow_convex", lit("flow", s=2.5), 0),
    Row("gradient_flow_strongly_convex", lit("flow.strongly-convex", mu=0.1), 1 / 0.200000059),
    Row("halpern_iteration", HALPERN, 0.250000012),
    Row("krasnoselskii_mann_constant_step_sizes", KM, 4 * 0.140624999),
    Row(
        "krasnoselskii_mann_increasing_step_sizes",
        KM.replace(params={"step": t / (t + 1)}, bound=ANY),
        4 * 0.119633711,
    ),
    Row(
        "optimal_contractive_halpern_iteration",
        lit("halpern.contraction", rho=1 / 1.1),
        0.169211588,
    ),
    Row(
        "accelerated_inexact_forward_backward",
        claim(
            Points(SumOf(1, f=SmoothConvex(1.3), g=Convex()), 3),
            inexact_forward_backward,
            {"errors": vs, "points": ys},
            gap,
            distance.of(first) ** 2,
            where=SMALL,
        ),
        0.148837353,
    ),
    Row(
        "partially_inexact_douglas_rachford_splitting",
        claim(
            Points(SumOf(1, f=SmoothStronglyConvex(5, 0.1), g=Convex()), 3),
            inexact_douglas_rachford,
            {"errors": vs},
            from_fixed_point(1.4, lambda run: run.x),
            from_fixed_point(1.4, lambda run: run.f.start),
            where=SMALL,
        ),
        0.467105456,
        **INACCURATE,
    ),
    Row(
        "relatively_inexact_proximal_point_algorithm",
        lit("proximal-point.inexact", h=10, sigma=0.65),
        0.0162613733,
    ),
    Row("alternate_projections", lit("projections.alternating"), 0.0669795957),
    Row("averaged_projections", lit("projections.averaged"), 0.19634796),
    Row("dykstra", lit("projections.alternating", {"algorithm": dykstra}), 0.0877125451),
    Row("low-dimensional frank_wolfe", lit("frank-wolfe"), 0.227848102),
    Row("low-dimensional gradient_descent", lit("gradient-descent.non-convex"), 0.444444445),
    Row("low-dimensional halpern_iteration", HALPERN, 0.250000012),
    Row("low-dimensional inexact_gradient", INEXACT, 0.373806164),
    Row("low-dimensional optimized_gradient", lit("optimised-gradient", L=3), 0.113077197),
    Row("low-dimensional proximal_point", lit("monotone.proximal-point", h=2.2), 0.14814815),
    Row("monotone accelerated_proximal_point", lit("monotone.accelerated", h=2), 0.111111128 / 4),
    Row(
        "monotone douglas_rachford_splitting",
        contraction(splitting.douglas_rachford, 1, 1.3, 0.9, A=Monotone(L=1), B=Monotone(mu=0.1)),
        0.928770695,
        **NECESSARY,
    ),
    Row(
        "douglas_rachford_splitting_2",
        contraction(
            splitting.douglas_rachford,
            1,
            0.3,
            1.5,
            A=Cocoercive(Rational(5, 6)),
            B=Monotone(mu=0.1),
        ),
        0.914530117,
    ),
    Row(
        "optimal_strongly_monotone_proximal_point", lit("monotone.strongly", mu=0.05), 0.0912733553
    ),
    Row(
        "optimistic_gradient",
        on_a_set(Monotone(L=1), optimistic_gradient, 4),
        0.16966866,
        **NECESSARY,
    ),
    Row(
        "optimistic_gradient_refined",
        on_a_set(Monotone(L=1), optimistic_gradient, 2),
        1.06249948,
        **INACCURATE,
        **NECESSARY,
    ),
    Row(
        "optimistic_gradient_refined_cocoercive",
        on_a_set(Cocoercive(4), optimistic_gradient, 2),
        1.33333275,
    ),
    Row(
        "past_extragradient",
        on_a_set(Monotone(L=1), past_extragradient, 3),
        0.132686416,
        **NECESSARY,
    ),
    Row("monotone proximal_point", lit("monotone.proximal-point", h=2), 0.148148155),
    Row(
        "monotone three_operator_splitting",
        contraction(
            splitting.davis_yin,
            1,
            0.9,
            1.3,
            A=Monotone(),
            B=Cocoercive(1),
            C=SmoothStronglyConvex(1, 0.1),
        ),
        0.779689002,
    ),
    Row(
        "difference_of_convex_algorithm",
        claim(
            DCA,
            splitting.difference_of_convex,
            {},
            gradient_norm.of("best") ** 2,
            DCA_GAP / ANY,
        ),
        0.753617304,
    ),
    Row("non-convex gradient_descent", lit("gradient-descent.non-convex"), 0.444444445),
    Row("gradient_descent_quadratic_lojasiewicz_intermediate", PL, 0.727272727, **NECESSARY),
    Row("gradient_descent_quadratic_lojasiewicz_naive", PL, 0.727272733, **NECESSARY),
    Row("no_lips_1", lit("bregman.non-convex", h=0.5), 0.333333335),
    Row("no_lips_2", lit("bregman.non-convex.backward"), 0.333333333),
    Row(
        "online_follow_leader",
        lit("online.gradient-descent", {"algorithm": follow_the_leader}, D=0.5),
        1.34126099,
    ),
    Row("online_follow_regularized_leader", lit("online.regularised-leader", D=0.5), 0.866025408),
    Row("online_frank_wolfe", lit("online.frank-wolfe", D=0.5), 1.39754258, **INACCURATE),
    Row("online_gradient_descent", lit("online.gradient-descent", D=0.5), 0.86602541),
    Row("accelerated_gradient_method", lit("potential.accelerated", s=10), 1),
    Row("gradient_descent_lyapunov_1", lit("potential.gradient-descent", s=3), 1),
    Row("gradient_descent_lyapunov_2", lit("potential.gradient-descent.gradient", s=3), 1),
    Row("point_saga", lit("point-saga", mu=0.01, n=3), 0.934652859),
    Row("randomized_coordinate_descent_smooth_convex", lit("coordinate", d=2, s=3), 1, **NECESSARY),
    Row(
        "randomized_coordinate_descent_smooth_strongly_convex",
        lit("coordinate.strongly-convex", mu=0.1, h=2 / 1.1, d=2),
        0.834710758,
        **NECESSARY,
    ),
    Row("saga", lit("saga", mu=0.1, n=3), 0.961538462),
    Row("sgd", lit("sgd", mu=0.1, h=0.7, v=1, R=2, n=3), 4.18300049),
    Row("sgd_overparametrized", lit("sgd.interpolating", mu=0.1, h=2.3, n=3), 1.68999999),
    Row("gradient_descent_contraction", lit("gradient-descent.contraction", mu=0.1), 0.531441006),
    Row("accelerated_gradient_convex", lit("nesterov.sequence"), 0.0661069055),
    Row("accelerated_gradient_convex_simplified", lit("nesterov"), 0.0666666671),
    Row(
        "accelerated_gradient_strongly_convex", lit("nesterov.strongly-convex", mu=0.1), 0.215389703
    ),
    Row(
        "accelerated_proximal_point",
        lit("proximal-point.accelerated", {"params": {"step": t / 1.1}}, A=5),
        0.0159311494,
    ),
    Row("conjugate_gradient", lit("span-search"), 0.0376923998),
    Row("conjugate_gradient_qg_convex", lit("span-search.quadratic-growth"), 0.125),
    Row(
        "epsilon_subgradient_method",
        lit("epsilon-subgradient", B=2, h=0.5, epsilon=0.1),
        1.29383301,
    ),
    Row("gradient_descent", lit("gradient-descent", L=3), 0.214285714),
    Row(
        "gradient_descent_qg_convex",
        lit("quadratic-growth.decreasing-steps", {"params": {"step": 0.2 / L}, "bound": ANY}),
        0.227272729,
    ),
    Row(
        "gradient_descent_qg_convex_decreasing",
        lit("quadratic-growth.decreasing-steps"),
        0.150048925,
    ),
    Row("gradient_descent_silver_stepsize_convex", lit("silver-steps", L=10, T=2), 0.469181604),
    Row(
        "gradient_descent_silver_stepsize_strongly_convex",
        lit("silver-steps.strongly-convex", L=3.2, mu=0.1, T=2),
        0.505520563,
    ),
    Row("gradient_exact_line_search", lit("line-search", mu=0.1), 0.299984573),
    Row("heavy_ball_momentum", lit("heavy-ball", mu=0.1, h=0.5), 0.59005555),
    Row("heavy_ball_momentum_qg_convex", lit("quadratic-growth.heavy-ball"), 0.125),
    Row(
        "inexact_accelerated_gradient",
        lit("nesterov", {"given": Inexact(SmoothConvex(L, R), 0.1), "bound": ANY}),
        0.0729927382,
    ),
    Row("inexact_gradient_descent", INEXACT, 0.373806166),
    Row(
        "inexact_gradient_exact_line_search",
        lit("line-search.inexact", mu=0.1, epsilon=0.1),
        0.37380618,
    ),
    Row(
        "information_theoretic_exact_method",
        lit("information-theoretic-exact", mu=0.1),
        0.193219325,
    ),
    Row("optimized_gradient", lit("optimised-gradient", L=3), 0.113077197),
    Row("optimized_gradient_for_gradient", lit("optimised-gradient.gradient", L=3), 0.452308767),
    Row("proximal_point", lit("proximal-point", h=3), 0.0277777779),
    Row("subgradient_method", lit("subgradient", L=2), 1),
    Row("subgradient_method_rsi_eb", lit("restricted-secant", mu=0.1), 0.970299),
    Row("triple_momentum", lit("triple-momentum", mu=0.1), 0.511021029, **INACCURATE),
]
