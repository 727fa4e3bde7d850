"""Quantities, side conditions, families and classes from a user's own file."""

import runpy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy.optimize import linprog
from scipy.special import expit

from tightbound import (
    AtLeast,
    AtMost,
    ClaimError,
    Draw,
    Quantity,
    Theorem,
    check,
    get,
    same_outputs,
)
from tightbound.problems import (
    Ball,
    Box,
    Constrained,
    FiniteMDP,
    FiniteSum,
    Function,
    Functions,
    LipschitzConvex,
    MatrixGame,
    Quadratic,
    Simplex,
    SmoothConvex,
    SmoothStronglyConvex,
    diameter,
    distance,
    duality_gap,
    first,
    gap,
    mean,
    state,
    value_error,
    with_families,
)
from tightbound.symbols import L, R, T, gamma, mu, previous, step, t
from tightbound.verification.last_step import failing_step
from tightbound.verification.replay import replay
from tightbound.verification.trace import trace

EXAMPLES = Path(__file__).parents[2] / "examples"
a, b = sympy.symbols("a b", positive=True)


def descent(f, x, L):
    while True:
        before, x = f(x), x - f.grad(x) / L
        yield {"x": x, "drop": before - f(x)}


def claim(**arguments):
    defaults = {"given": SmoothConvex(L, R), "algorithm": descent, "at": {T: (1, 3)}}
    return Theorem("mine", **defaults | arguments)


def quick(theorem):
    budget = 0.3 * theorem.budget / theorem.given.effort
    return check(theorem.replace(budget=budget), effort="quick")


def plain_potential(weight):
    def potential(run):
        f, error = run.f, run.x - run.f.minimiser
        return weight * run.steps * (f(run.x) - f.minimum) + run.at["L"] / 2 * error @ error

    return Quantity("potential", potential)


@pytest.mark.slow
def test_cancellation_in_a_plain_potential_refutes_nothing():
    phi = plain_potential(1)
    assert quick(claim(claim=AtMost(phi, previous(phi)))).verdict == "upheld"
    # Both sides are the same number, but for the rounding of f* against f.
    by_hand = Quantity("by_hand", lambda run: run.f(run.x) - run.f.minimum)
    exact = Quantity("exact", lambda run: run.f.gap(run.x), size=0)
    assert quick(claim(measure=by_hand, bound=exact)).verdict == "upheld"


@pytest.mark.slow
def test_cancellation_in_yielded_state_refutes_nothing():
    assert quick(claim(claim=AtLeast(state("drop"), 0), at={T: (1, 30)})).verdict == "upheld"


@pytest.mark.slow
def test_a_wrong_potential_is_refuted_at_a_named_step():
    phi = plain_potential(20)
    theorem = claim(claim=AtMost(phi, previous(phi)))
    witness = quick(theorem).witness
    head, before, after = failing_step(theorem, witness)
    assert head.startswith("Step 1 breaks it")
    assert before.endswith(f"potential = {witness.bound:.9g}.")
    assert after.endswith(f"potential = {witness.measured:.9g}.")


def test_a_count_is_not_blurred():
    nonzero = Quantity("nonzero", lambda run: np.count_nonzero(run.x))
    assert quick(claim(claim=AtLeast(nonzero, 1))).verdict == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("where", "measure", "largest"),
    [
        (sympy.Eq(a + b, 1), a * b, 0.25),
        (sympy.Eq(a, 2 * b), b / a, 0.5),
        (sympy.Eq(a**2 + b**2, 1), a + b, 2**0.5),
        (sympy.Eq(1 / a + 1 / b, 1), 1 / (a * b), 0.25),
        (sympy.Eq(a * b + a, 3), a, 3),
        (abs(a - b - 1) <= 1e-7, a - b, 1),
        ([a * b >= 2, a * b <= 2.000001], 1 / (a + b), 8**-0.5),
    ],
)
def test_equalities_and_thin_regions_are_searched(where, measure, largest):
    def verdict(factor):
        return quick(Theorem("thin", where=where, measure=measure, bound=factor * largest)).verdict

    assert (verdict(1.001), verdict(0.98)) == ("upheld", "refuted")


def test_solving_a_condition_loses_none_of_its_region():
    theorem = Theorem("wide", ranges={b: (2, 3)}, where=a**2 + b >= 1, claim=AtLeast(a, 0.01))
    assert quick(theorem).verdict == "refuted"


def logistic(draw, constant=0.25):
    d = draw.size("d", 1, 3)
    A = draw.uniform("A", -1, 1, (3, d), simplest=1)
    return Function(
        value=lambda x: np.logaddexp(0, A @ x).sum(),
        grad=lambda x: A.T @ expit(A @ x),
        minimiser=draw.signed("centre", 5, d),
        tilt=True,
        L=constant * np.linalg.norm(A, 2) ** 2,
    )


def on(family, given=None, **arguments):
    given = with_families(given or SmoothConvex(L, R), family, only=True)
    return claim(given=given, **{"measure": gap, "bound": L * R**2} | arguments)


@pytest.mark.slow
def test_a_new_family_gives_evidence_and_counterexamples():
    tight = on(logistic, bound=L * R**2 / (4 * T + 2))
    result = quick(tight)
    assert (result.verdict, result.parts[0].families) == ("upheld", ["logistic"])
    wrong = tight.replace(bound=0.6 * L * R**2 / (4 * T + 2))
    witness = quick(wrong).witness
    assert witness.instance.family == "logistic"
    assert replay(wrong, witness).verdict == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize(
    "given",
    [
        SmoothStronglyConvex(L, mu, R),
        Constrained(SmoothConvex(L, R)),
        FiniteSum(SmoothConvex(L, R)),
    ],
    ids=repr,
)
def test_a_new_family_works_under_a_built_in_method_in_derived_classes(given):
    method = get("gd.smooth").algorithm
    arguments = {"algorithm": method, "params": {"step": 0}, "at": {T: 1}}
    result = quick(on(logistic, given, measure=distance, bound=R, **arguments))
    assert (result.verdict, result.parts[0].families) == ("upheld", ["logistic"])


def test_a_lipschitz_family_is_rescaled_to_its_class():
    def cone(draw):
        return Function(
            value=lambda x: 7 * abs(x[0]), grad=lambda x: 7 * np.sign(x), minimiser=[0], L=7
        )

    result = quick(on(cone, LipschitzConvex(L, R), algorithm=None, at={}, bound=L * R))
    assert (result.verdict, result.ratio) == ("upheld", pytest.approx(1))


def changed(**changes):
    def family(draw):
        return replace(logistic(draw), **changes)

    return family


@pytest.mark.parametrize(
    ("family", "broken"),
    [
        (lambda draw: logistic(draw, 0.2), 'is L-Lipschitz." fails'),
        (changed(tilt=False), "f* is not the minimum"),
        (
            changed(value=lambda x: x @ x, grad=lambda x: x, L=9),
            "gradient is not that of the value",
        ),
        (changed(value=lambda x: np.nan), "overflows or is NaN"),
    ],
)
def test_a_family_that_leaves_its_class_is_an_error_even_under_a_loose_bound(family, broken):
    theorem = on(family, bound=1e6 * L * R**2)
    result = quick(theorem)
    assert result.verdict == "error"
    assert "left its class" in result.reason
    assert replay(theorem, result.witness).verdict == "error"
    assert broken in result.reason


@pytest.mark.parametrize(("steepest", "verdict"), [(1, "error"), (1e3, "upheld")])
def test_an_assumption_that_works_in_place_changes_no_other(steepest, verdict):
    def bowl(draw):
        start = draw.uniform("start", 3.2, 3.5, 1)
        return Function(
            value=lambda x: (x[0] - 1) ** 2 / 2, grad=lambda x: x - 1, minimiser=[1], start=start
        )

    def star_convex(f, x, y):
        value = f(x)
        x -= 1
        x *= 0.25
        x += 1
        y -= 1
        return f(x), value / 4

    tests = {"f is star-convex.": star_convex, "f is flat.": lambda f, x, y: (f.grad(x), steepest)}
    given = Functions("Bowls", families=[bowl], assumptions=tests)
    theorem = Theorem("low", given=given, measure=gap, bound=steepest * distance)
    assert quick(theorem).verdict == verdict


def test_a_subclass_is_audited_too():
    class Steeper(SmoothConvex):
        def build(self, family, draw, **constants):
            f = super().build(family, draw, **constants)
            return replace(f, height=1.5 * f.height)

    theorem = get("gd.smooth").replace(given=Steeper(L, R), bound=100 * L * R**2)
    assert "left its class" in quick(theorem).reason


def projected(f, x, step=1):
    while True:
        x = f.project(x - step * f.grad(x))
        yield x


def flat_on_the_simplex(draw):
    """0 up to rounding, which also decides whether the gradient is 0."""
    weights = draw.scale("weights", 1e-6, 1, 7)
    centre = weights / weights.sum()
    slopes = np.outer([0, draw.uniform("slope", -1, 1)], np.ones(7))
    return Function(
        value=lambda x: max(slopes @ (x - centre)),
        grad=lambda x: slopes[np.argmax(slopes @ (x - centre))],
        minimiser=centre,
        start=np.full(7, 1 / 7),
        feasible=Simplex(),
    )


def test_a_function_that_is_flat_up_to_rounding_is_convex_and_has_no_gap():
    convex = {"f is convex.": lambda f, x, y: (f(x) + f.grad(x) @ (y - x), f(y))}
    flat = Functions("Flat", families=[flat_on_the_simplex], assumptions=convex)
    theorem = Theorem("flat", given=flat, algorithm=projected, measure=gap, bound=0, at={T: 2})
    assert quick(theorem).verdict == "upheld"


def cross_entropy(draw):
    p = np.array([1 / 8, 1 / 8, 3 / 4])
    return Function(
        value=lambda x: np.sum(x - p * np.log(np.maximum(x, 1e-15))),
        grad=lambda x: 1 - p / np.maximum(x, 1e-15),
        minimiser=p,
        start=np.full(3, 1 / 3),
        feasible=Simplex(),
    )


def steep_valley(draw):
    return Function(
        value=lambda x: np.cosh(x[0] - x[1]) - 1,
        grad=lambda x: np.sinh(x[0] - x[1]) * np.array([1, -1]),
        minimiser=[30, 30],
        start=[30 + draw.uniform("offset", 0.5, 1), 30],
    )


@pytest.mark.slow
@pytest.mark.parametrize("family", [cross_entropy, steep_valley])
def test_a_wall_away_from_the_run_does_not_excuse_a_gap(family):
    timid = partial(projected, step=0.01)
    bounded = {"f is at least f*.": lambda f, x, y: (f.minimum, f(x))}
    walled = Functions("Walled", families=[family], assumptions=bounded)
    theorem = Theorem("wall", given=walled, algorithm=timid, measure=gap, bound=0.01, at={T: 2})
    assert quick(theorem).verdict == "refuted"


def parabola(draw):
    c = draw.uniform("c", 0, 1.01)
    return Function(value=lambda x: c * x @ x, grad=lambda x: 2 * c * x, minimiser=[0], start=[1])


def own_class(test, family=parabola):
    given = Functions("Own", families=[family], assumptions={"It is flat.": test})
    return Theorem("own", given=given, measure=gap, bound=5)


def test_an_own_assumption_that_fails_is_named_with_both_sides():
    result = quick(own_class(lambda f, x, y: (f(x), x @ x)))
    assert result.verdict == "error"
    assert '"It is flat." fails at x = [1]' in result.reason
    assert "is not at most 1" in result.reason
    assert quick(own_class(lambda f, x, y: (f(x), 1.01 * x @ x))).verdict == "upheld"


@pytest.mark.parametrize("seed", range(5))
def test_linear_minimisers_and_diameters_against_a_solver_and_far_points(seed):
    rng = np.random.default_rng(seed)
    g, corner = rng.normal(size=(2, 3))
    box, simplex, ball = (
        Box(corner, corner + rng.random(3)),
        Simplex(corner, 2.0),
        Ball(corner, 2.0),
    )
    assert box.lmo(g) == pytest.approx(linprog(g, bounds=np.c_[box.low, box.high]).x)
    assert simplex.lmo(g) == pytest.approx(corner + linprog(g, A_eq=[[1, 1, 1]], b_eq=[2]).x)
    assert ball.lmo(g) == pytest.approx(ball.project(-1e9 * g))
    for region in (box, simplex, ball):
        far = 1e6 * rng.normal(size=(100, 3))
        widths = [np.linalg.norm(region.project(x) - region.project(-x)) for x in far]
        assert max(widths) == pytest.approx(region.diameter(3))


def example(file, name):
    return runpy.run_path(str(EXAMPLES / file))[name]


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [{"bound": 1.4 * L * diameter**2 / (T + 2)}, {"params": {"step": 2 / (t + 3)}}],
    ids=["constant", "no full first step"],
)
def test_frank_wolfe_slightly_wrong_is_refuted(changes):
    assert quick(example("frank_wolfe.py", "rate").replace(**changes)).verdict == "refuted"


@pytest.mark.slow
def test_mirror_descent_with_a_smaller_constant_is_refuted():
    rate = example("mirror_descent.py", "rate")
    assert quick(rate.replace(bound=0.75 * rate.claim.bound)).verdict == "refuted"


@pytest.mark.slow
def test_loopless_svrg_with_a_faster_rate_is_refuted():
    names = runpy.run_path(str(EXAMPLES / "loopless_svrg.py"))
    bound = previous((1 - 1.6 * step * mu) * distance**2 + (1 - names["p"] / 2) * names["stale"])
    assert quick(names["contraction"].replace(bound=bound)).verdict == "refuted"


@pytest.mark.slow
def test_a_lower_bound_is_checked():
    theorem = claim(claim=AtLeast(distance, distance.of(first) / 100))
    assert quick(theorem).verdict == "refuted"


def test_a_family_does_not_bring_back_those_that_a_class_leaves_out():
    def bowl(draw):
        return Function(value=lambda x: x @ x, grad=lambda x: 2 * x, minimiser=np.zeros(2), L=2)

    quadratics = Quadratic(SmoothStronglyConvex(L, mu, R))
    assert [*with_families(quadratics, bowl).families] == [*quadratics.families, "bowl"]
    assert [*with_families(quadratics, bowl, only=True).families] == ["bowl"]


def test_a_constraint_needs_a_kind_of_set():
    with pytest.raises(ClaimError, match="choose from: box"):
        Constrained(SmoothConvex(L, R), [])


def test_a_family_needs_its_own_name():
    with pytest.raises(ClaimError, match="one name"):
        with_families(SmoothConvex(L, R), lambda draw: None, lambda draw: None)


def test_a_family_that_writes_into_its_draws_leaves_the_example_alone():
    values = {"a": np.ones(2)}
    Draw({}, values).uniform("a", 0, 1, 2)[0] = 0
    assert values["a"].tolist() == [1, 1]


def test_a_bound_as_text_may_name_any_iterate():
    theorem = claim(measure="gap.of(mean.without_start)", bound="L * gap.of(first)")
    assert theorem.claim.measure == gap.of(mean.without_start)
    assert theorem.claim.bound == L * gap.of(first)
    with pytest.raises(ClaimError, match="takes first, last"):
        claim(measure="gap.of(middle)", bound=1)


def test_a_method_may_be_a_class_that_is_iterated():
    class Descent:
        def __init__(self, f, x, L):
            self.arguments = f, x, L

        def __iter__(self):
            return descent(*self.arguments)

    theorem = claim(algorithm=Descent, measure=gap, bound=L * R**2 / 6, at={T: 1})
    assert quick(theorem).ratio == pytest.approx(1, abs=1e-3)
    same = same_outputs(Descent, descent, given=SmoothConvex(L, R), at={T: (1, 5)}, budget=0.2)
    assert quick(same).verdict == "upheld"


class Sweeps:
    def __init__(self, mdp):
        self.mdp = mdp

    def __iter__(self):
        values = 0 * self.mdp.initial_values
        while True:
            values = self.mdp.q_values(values).max(axis=1)
            yield values


class Stays:
    def __init__(self, f, x, y):
        self.pair = x, y

    def __iter__(self):
        while True:
            yield self.pair


@pytest.mark.parametrize(
    ("given", "method", "measure", "shown"),
    [
        (FiniteMDP(2, 2, gamma), Sweeps, value_error, "step 3 (t = 3): yields values = ["),
        (MatrixGame(), Stays, duality_gap, "step 3 (t = 3): x3 = ["),
    ],
)
def test_an_iterated_class_runs_and_is_traced_in_other_settings(given, method, measure, shown):
    theorem = Theorem("mine", given=given, algorithm=method, measure=measure, bound=1e-3 / T)
    result = quick(theorem.replace(at={T: (1, 3)}, budget=0.05))
    assert result.verdict == "refuted"
    assert shown in "\n".join(trace(theorem, result.witness))


@pytest.mark.parametrize(("factor", "verdict"), [(1, "upheld"), (0.999, "refuted")])
def test_cancellation_in_a_quantity_of_an_mdp_refutes_nothing(factor, verdict):
    def residual(run):
        values = run.output("values")
        return abs(run.instance.q_values(values).max(axis=1) - values).max()

    theorem = Theorem(
        "residual",
        given=FiniteMDP(2, 2, gamma),
        algorithm=Sweeps,
        at={T: (1, 8)},
        measure=Quantity("residual", residual),
        bound=factor * gamma**T * (1 - gamma),
        budget=0.3,
    )
    assert quick(theorem).verdict == verdict


@pytest.mark.parametrize(("factor", "verdict"), [(1, "upheld"), (0.999, "refuted")])
def test_cancellation_inside_a_function_of_an_own_class_refutes_nothing(factor, verdict):
    def pseudo_huber(draw):
        return Function(
            value=lambda x: np.sqrt(1 + x @ x) - 1,
            grad=lambda x: x / np.sqrt(1 + x @ x),
            minimiser=[0],
            start=draw.scale("start", 1e-6, 1, 1),
        )

    smooth = {"f is 1-smooth.": lambda f, x, y: (abs(f.grad(x) - f.grad(y)), abs(x - y))}
    given = Functions("Smooth", families=[pseudo_huber], assumptions=smooth)
    theorem = Theorem("mine", given=given, measure=gap, bound=factor * distance**2 / 2, budget=0.3)
    assert quick(theorem).verdict == verdict


def test_a_quantity_that_works_in_place_leaves_the_run_alone():
    def moved(run):
        x = run.x
        x += 10 * run.at["R"]
        return 0.0

    unchanged = Quantity("moved", moved, size=0) + distance
    theorem = claim(algorithm=descent, claim=AtMost(unchanged, previous(unchanged)), at={T: (1, 2)})
    result = quick(theorem.replace(budget=0.1))
    assert result.verdict == "upheld"
    assert result.ratio > 0.9


def test_a_budget_scales_the_search():
    rate = get("gd.smooth.tight").replace(algorithm=descent, at={T: 2})
    small, large = (quick(rate.replace(budget=budget)) for budget in (0.02, 2))
    assert small.verdict == large.verdict == "upheld"
    assert 3 * small.instances < large.instances


@pytest.mark.parametrize("budget", [0, -1, float("nan"), float("inf"), "quick"])
def test_a_budget_must_be_a_positive_number(budget):
    with pytest.raises(ClaimError, match="budget must be a number above 0"):
        get("gd.smooth").replace(budget=budget)
