"""The projections against a general solver, and the lemmas about them."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, NonlinearConstraint, minimize

import tightbound
from tightbound import assert_refuted, assert_upheld
from tightbound.core.claims import Equal
from tightbound.problems.lemmas import ConvexSets, project, x, y
from tightbound.problems.sets import Affine, Ball, Box, Simplex
from tightbound.symbols import norm


def box(rng, d):
    low = rng.normal(size=d)
    high = low + rng.random(d)
    return Box(low, high), [LinearConstraint(np.eye(d), low, high)]


def ball(rng, d):
    centre, radius = rng.normal(size=d), rng.uniform(0.5, 3)
    within = NonlinearConstraint(
        lambda p: (p - centre) @ (p - centre), -np.inf, radius**2, jac=lambda p: 2 * (p - centre)
    )
    return Ball(centre, radius), [within]


def simplex(rng, d):
    corner, total = rng.normal(size=d), rng.uniform(0.5, 3)
    level = corner.sum() + total
    faces = [LinearConstraint(np.eye(d), corner), LinearConstraint(np.ones(d), level, level)]
    return Simplex(corner, total), faces


def affine(rng, d):
    point, count = rng.normal(size=d), rng.integers(1, d)
    normals = np.linalg.qr(rng.normal(size=(d, d)))[0][:count] * rng.uniform(0.5, 3, (count, 1))
    return Affine(point, normals), [LinearConstraint(normals, normals @ point, normals @ point)]


@pytest.mark.parametrize("make", [box, ball, simplex, affine])
@pytest.mark.parametrize("seed", range(10))
def test_a_projection_agrees_with_scipy(make, seed):
    rng = np.random.default_rng(seed)
    d = rng.integers(2, 7)
    (region, constraints), point = make(rng, d), 2 * rng.normal(size=d)
    solved = minimize(
        lambda p: ((p - point) @ (p - point) / 2, p - point),
        np.zeros(d),
        jac=True,
        method="SLSQP",
        constraints=constraints,
        options={"ftol": 1e-14},
    )
    assert region.project(point) == pytest.approx(solved.x, abs=1e-5)


def test_pythagoras_is_an_equality_on_affine_sets_only():
    lemma = tightbound.get("projection.pythagoras")
    equality = Equal(lemma.claim.measure, lemma.claim.bound)
    assert_refuted(lemma.replace(claim=equality))
    flat = ConvexSets()
    flat.families = {"affine": flat.families["affine"]}
    assert_upheld(lemma.replace(claim=equality, given=flat))


def test_pythagoras_needs_x_in_the_set():
    lemma = tightbound.get("projection.pythagoras")
    assert_refuted(lemma.replace(given=ConvexSets(x_inside=False)))


def test_the_counterexample_outside_the_set_is_an_interval_and_two_numbers():
    witness = assert_refuted(tightbound.get("projection.obtuse.outside")).witness
    (low,), (high,), (a,), (b,) = (
        witness.instance.description[k] for k in ("low", "high", "x", "y")
    )
    nearest = min(max(b, low), high)
    assert not low <= a <= high
    assert witness.measured == pytest.approx((nearest - a) * (nearest - b))


def test_a_wrong_projection_is_found(monkeypatch):
    def clip_and_rescale(self, point):
        above = np.maximum(point - self.corner, 0 * point) + self.total / 100
        return self.corner + self.total * above / above.sum(axis=0)

    monkeypatch.setattr(Simplex, "project", clip_and_rescale)
    assert_refuted(tightbound.get("projection.obtuse"))


def test_projections_are_nonexpansive():
    lemma = tightbound.get("projection.obtuse.outside")
    own = lemma.replace(measure=norm(project(x) - project(y)), bound=norm(x - y))
    assert assert_upheld(own).ratio == pytest.approx(1)
