"""The lemmas on convex, smooth and Lipschitz functions can fail, and their classes are sound."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import approx_fprime, minimize
from sympy import Rational, sqrt

import tightbound
from tightbound import Theorem, assert_refuted, assert_upheld, check
from tightbound.bounds.classes.interval import ConvexOnInterval
from tightbound.core.claims import AtLeast, Equal
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.problems import Constrained, LipschitzConvex, Smooth, SmoothConvex
from tightbound.problems.lemmas import (
    BoundedGradient,
    ConvexSets,
    Points,
    Quadratic,
    TwiceDifferentiable,
    Vectors,
    direction,
    f,
    grad,
    hessian,
    least_curvature,
    project,
    theta,
    v,
    x,
    y,
)
from tightbound.strategies import instances
from tightbound.symbols import L, R, dot, mu, norm

SEEDED = settings(max_examples=40, derandomize=True, deadline=None, database=None)
HAIR = Rational(1, 1000)


def part(name):
    id, _, which = name.partition(":")
    return tightbound.get(id).part(which)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "convex.equivalences:chord-to-tangent",
        "convex.equivalences:hessian-to-chord",
        "convex.equivalences:ball",
        "convex.first-order:only-if",
        "convex.first-order:if",
        "convex.second-order:if",
        "convex.stationary:if",
        "convex.stationary:only-if",
        "convex.local-global:local-is-global",
        "convex.local-global:if-zero",
        "lipschitz.gradient-bound:if",
        "lipschitz.gradient-bound:only-if",
        "smooth.quadratic-bound",
        "smooth.descent:at-least",
        "smooth.descent:at-most",
        "strongly-convex.first-order",
        "subgradient.abs:sign",
        "subgradient.abs:interval",
        "subgradient.implies-convex",
        "subgradient.existence:supports",
        "subgradient.existence:any-dimension",
        "subgradient.gradient:no-other",
        "subgradient.norm-bound:interval",
        "subgradient.norm-bound:whole-space",
        "projection.pythagoras",
        "steepest.l2:feasible",
        "steepest.l2:steepest",
        "steepest.l1:steepest",
        "gd.vanilla:gaps",
        "gd.fixed-point:limit",
    ],
)
def test_a_lemma_tightened_by_a_thousandth_is_refuted(name):
    lemma = part(name)
    if "T" in lemma.symbols:
        lemma = lemma.replace(at={"T": 3})
    inwards = 1 if isinstance(lemma.claim, AtLeast) else -1
    bound = lemma.claim.bound
    assert_refuted(lemma.replace(bound=bound + inwards * HAIR * abs(bound)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "weaker"),
    [
        ("convex.first-order:only-if", Smooth(L, R)),
        ("convex.second-order:only-if", TwiceDifferentiable(L, R)),
        ("convex.stationary:if", Smooth(L, R)),
        ("convex.local-global:local-is-global", BoundedGradient(L, R)),
        ("convex.local-global:if-zero", BoundedGradient(L, R)),
        ("smooth.descent:at-least", Constrained(SmoothConvex(L, R))),
    ],
)
def test_a_lemma_needs_its_class(name, weaker):
    lemma = part(name).replace(given=Points(weaker))
    if isinstance(weaker, Constrained):
        lemma = lemma.replace(measure=f(x) - f(project(x - grad(x) / L)))
    assert_refuted(lemma)


@pytest.mark.parametrize("name", ["convex.first-order:if", "subgradient.implies-convex"])
@pytest.mark.parametrize("kept", [0, 1])
def test_a_converse_needs_the_line_below_both_ends(name, kept):
    assert_refuted(part(name).replace(where=part(name).where[kept]))


def test_a_little_negative_curvature_breaks_convexity():
    assert_refuted(part("convex.second-order:if").replace(where=least_curvature >= -L / 1000))


def test_the_printed_tangent_inequality_fails_on_a_parabola():
    witness = assert_refuted(tightbound.get("convex.first-order.printed")).witness
    drawn = witness.instance.description
    assert (witness.instance.family, witness.at) == ("quadratic", {"L": 1, "R": 1})
    (c,), (a,), (b,) = drawn["c"], drawn["x"], drawn["y"]
    assert witness.measured - witness.bound == pytest.approx(c * (a - b) ** 2 / 2)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize(
    ("measure", "bound"),
    [
        (f(y) - f(x), dot(grad(x) + grad(y), y - x) / 2),
        (
            f(x + 10**6 * grad(y) / L) - f(x),
            dot(2 * grad(x) + hessian(x, 10**6 * grad(y) / L), 10**6 * grad(y) / L) / 2,
        ),
        (grad(theta * x + (1 - theta) * y), theta * grad(x) + (1 - theta) * grad(y)),
        (grad(x + v / L) - grad(x), hessian(y, v / L)),
    ],
    ids=["trapezium", "far-away", "affine", "hessian"],
)
def test_rounding_raises_no_alarm_on_an_identity_of_quadratics(measure, bound, scale):
    identity = Theorem(
        "identity",
        given=Points(Quadratic(Smooth(L, R))),
        claim=Equal(measure, bound),
        at={L: scale, R: 1 / scale},
    )
    assert_upheld(identity, effort="quick")


def test_a_lemma_may_be_given_as_text():
    lemma = Theorem(
        "text", given=Points(Smooth(L, R)), measure="norm(grad(x) - grad(y))", bound="L*norm(x-y)"
    )
    assert assert_upheld(lemma, effort="quick").ratio == pytest.approx(1)


@pytest.mark.parametrize(
    ("problem", "measure", "message"),
    [
        (SmoothConvex(L, R), f(y), "has no y; use one that does, such as Points"),
        (Vectors(), f(x), r"has no f\(...\)"),
        (ConvexSets(), norm(grad(x)), r"has no grad\(...\)"),
        (Vectors(), norm(project(x)), "such as ConvexSets"),
        (Points(SmoothConvex(L, R)), f(theta), "takes a vector"),
        (Points(LipschitzConvex(L, R)), norm(hessian(x, v)), "TwiceDifferentiable"),
        (Points(Smooth(L, R)), least_curvature, "TwiceDifferentiable"),
        (Vectors(), norm(direction), "give algorithm="),
    ],
)
def test_a_term_that_the_class_lacks_names_a_class_that_has_it(problem, measure, message):
    with pytest.raises(ClaimError, match=message):
        check(Theorem("wrong", given=problem, measure=measure, bound=10**9), effort="quick")


def test_a_class_without_quadratics_is_refused():
    with pytest.raises(ClaimError, match="has no quadratics"):
        Quadratic(LipschitzConvex(L, R))


@SEEDED
@given(instances(TwiceDifferentiable(1, 1)))
def test_hessians_match_finite_differences(function):
    with np.errstate(all="ignore"):
        differenced = approx_fprime(function.start, function.grad, 1e-9)
    assert np.allclose(function.hessian(function.start), differenced, atol=1e-3)


@pytest.mark.parametrize(
    "family", ["quadratic", "dense-quadratic", "shoulders", "cosine", "gaussian-well"]
)
def test_the_least_curvature_is_attained(family):
    values = {"margin": np.float64(0.5), "curvature": np.array([0.7, 0.2])}
    shape = TwiceDifferentiable(1, 1).shape(family, Draw({}, values))
    found = minimize(lambda u: np.linalg.eigvalsh(shape.hessian(u))[0], 1.5 * shape.start)
    assert found.fun == pytest.approx(shape.numbers["least curvature of φ"], abs=1e-8)


@pytest.mark.parametrize("family", ["cosine", "gaussian-well"])
def test_the_bound_on_the_gradient_is_attained(family):
    shape = BoundedGradient(1, 1).shape(family, Draw({"d": 2}, {}))
    assert minimize(lambda u: -np.linalg.norm(shape.grad(u)), [1.0, 0.9]).fun == pytest.approx(-1)


@SEEDED
@given(instances(ConvexOnInterval()))
def test_one_sided_slopes_are_limits_of_chords(function):
    h = 1e-9
    for point in np.array([[0.125], [0.5], [0.875]]):
        ends = np.concatenate(function.subdifferential(point))
        chords = [(function(point + side) - function(point)) / side for side in (-h, h)]
        assert ends == pytest.approx(chords, abs=1e-5)


def test_no_line_supports_the_root_at_zero():
    root = ConvexOnInterval().build("root", Draw({}, {"x": np.zeros(1)}))
    assert root.grad(root.x) == -np.inf
    for slope in (-1, -10, -1e6):
        point = np.array([1 / (4 * slope**2)])
        assert root(point) < root(root.x) + slope * point


def test_subgradients_fail_only_on_the_boundary():
    missing = assert_refuted(tightbound.get("subgradient.existence.printed")).witness
    assert (missing.instance.family, missing.instance.description["x"]) == ("root", [0])
    long = assert_refuted(tightbound.get("subgradient.norm-bound.boundary")).witness
    (point,), (slope,) = (long.instance.description[k] for k in ("x", "subgradient at x"))
    assert (point == 0 and slope < -long.at["L"]) or (point == 1 and slope > long.at["L"])


def test_the_identity_on_the_line_has_a_long_subgradient_at_zero():
    values = {"left": np.float64(1), "wanted": np.float64(-5), "x": np.zeros(1)}
    line = ConvexOnInterval(1).build("kinked", Draw({}, values), L=1)
    assert (line.grad(line.x), line.grad(line.x + 0.25)) == (-5, 1)


def test_the_estimate_sequence_falls_no_faster():
    lemma = part("agd.estimate-upper").replace(at={"T": 3, mu: (L / 100, L / 2)})
    faster = (1 - (1 + HAIR) * sqrt(mu / L)) / (1 - sqrt(mu / L))
    assert_refuted(lemma.replace(bound=lemma.claim.bound * faster**3))
