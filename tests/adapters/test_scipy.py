import threading
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import minimize

from tightbound import AtMost, ClaimError, Theorem, assert_refuted, assert_upheld, check
from tightbound.adapters import from_scipy
from tightbound.problems import Constrained, SmoothConvex, first, gap

CURVATURES, START = np.array([1.0, 5, 30]), np.array([1.0, 1.5, 2])


class Bowl:
    def __init__(self, ends=None):
        self.bounds = lambda: ends

    def __call__(self, x):
        return x @ (CURVATURES * x) / 2

    def grad(self, x):
        return CURVATURES * x

    def hessian(self, x):
        return np.diag(CURVATURES)


@pytest.mark.parametrize("name", ["CG", "BFGS", "L-BFGS-B", "TNC", "trust-exact", "Nelder-Mead"])
def test_the_steps_are_scipys_and_no_thread_outlives_them(name):
    f, seen, threads = Bowl(), [], threading.active_count()
    known = {"trust-exact": {"jac": f.grad, "hess": f.hessian}, "Nelder-Mead": {}}
    derivatives = known.get(name, {"jac": f.grad})
    minimize(f, START, method=name, callback=lambda x: seen.append(x.copy()), **derivatives)
    steps = from_scipy(name)(f, START)
    np.testing.assert_array_equal(list(islice(steps, 2)), seen[:2])
    del steps
    assert threading.active_count() == threads


def test_a_box_becomes_bounds():
    *_, last = from_scipy("l-bfgs-b")(Bowl((np.array([0.5, -1, 1]), np.full(3, 2))), START)
    assert last == pytest.approx([0.5, 0, 1], abs=1e-5)


def descends(name, given):
    claim = AtMost(gap, gap.of(first))
    at = {"T": 1, "d": 2}
    return Theorem(
        "descends", given=given, algorithm=from_scipy(name), claim=claim, at=at, budget=0.05
    )


def test_a_claim_on_a_box():
    theorem = descends("L-BFGS-B", Constrained(SmoothConvex(1, 1), ["box"]))
    assert_upheld(theorem, effort="quick")
    assert_refuted(theorem.replace(bound=gap.of(first) / 100), effort="quick")


@pytest.mark.parametrize(
    ("name", "region", "message"), [("CG", "box", "ignore the box"), ("TNC", "ball", "only a box")]
)
def test_a_set_that_scipy_would_ignore_is_refused(name, region, message):
    with pytest.raises(ClaimError, match=message):
        check(descends(name, Constrained(SmoothConvex(1, 1), [region])), effort="quick")


def test_a_wrong_name_or_option_is_refused_at_once():
    with pytest.raises(ClaimError, match="choose from: CG"):
        from_scipy("Adam")
    with pytest.raises(ClaimError, match="Unknown solver options: ftol"):
        from_scipy("CG", ftol=0)
