"""The points and operators that lemmas are written in. Each carries its rounding error."""

from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, as_float, matvec, norm
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import Quantity, operator, quantity
from tightbound.core.rounded import Rounded
from tightbound.core.run import Run
from tightbound.core.scope import Scope
from tightbound.problems.first_order.trajectory import Trajectory

_FUNCTIONS = "Points(SmoothConvex(L, R))"
_TINY = 1e-300


def supplied(holder: object, attribute: str, term: str, example: str) -> Any:
    """What a term reads from an instance or a run, which only some classes have."""
    if not hasattr(holder, attribute):
        raise ClaimError(f"this class has no {term}; use one that does, such as {example}")
    return getattr(holder, attribute)


def of_instance(name: str, latex: str, words: str, example: str = _FUNCTIONS) -> Quantity:
    """The instance's attribute of this name, as a quantity."""

    def read(run: Run) -> Array:
        return supplied(run.instance, name, name, example)

    return quantity(name, latex, words, read)


def _x(run: Run) -> Array:
    return run.x if isinstance(run, Trajectory) else supplied(run.instance, "x", "x", _FUNCTIONS)


x = quantity("x", "x", "a point; after a run, the last output", _x)
y = of_instance("y", "y", "any point")
v = of_instance("v", "v", "any vector, to be used as a slope or a direction")
ys = of_instance("ys", "y_i", "any further points", "Points(SmoothConvex(L, R), n)")
vs = of_instance("vs", "v_i", "any further vectors", "Points(SmoothConvex(L, R), n)")
theta = of_instance("theta", r"\theta", "any weight from 0 to 1")
start = of_instance("start", r"x_{\mathrm{start}}", "the method's first point")
minimiser = of_instance("minimiser", "x^*", "a minimiser of f")
minimum = of_instance("minimum", "f^*", "the least value of f")


def _located(scope: Scope, point: Rounded, term: str) -> tuple[Array, Array]:
    """How far out the point is, and its error and the allowance as a share of its size."""
    instance = scope.run.instance
    reach = supplied(instance, "reach", term, _FUNCTIONS)
    if np.shape(point.value) != np.shape(_x(scope.run)):
        raise ClaimError(f"{term} takes a vector such as x or (x + y)/2, not a number")
    blur = norm(np.broadcast_to(point.error, np.shape(point.value)))
    far = reach(point.value) + blur
    return far, scope.allowance + blur / (instance.position_size(far) + _TINY)


def _member(scope: Scope, attribute: str, term: str, example: str = _FUNCTIONS) -> Any:
    return supplied(scope.run.instance, attribute, term, example)


@operator(r"f\left(%s\right)")
def f(scope: Scope, point: Rounded) -> Rounded:
    """The function's value at a point."""
    size = _member(scope, "value_size", "f(...)")
    reach, share = _located(scope, point, "f(...)")
    return Rounded(scope.run.instance(point.value), share * size(reach))


def _slope(scope: Scope, point: Rounded, term: str) -> Rounded:
    # At a kink no error bound exists, but the answer is right for a point within rounding.
    size = _member(scope, "gradient_size", term)
    reach, share = _located(scope, point, term)
    slope = scope.run.instance.grad(point.value)
    return Rounded(slope, share * size(reach) + scope.allowance * abs(as_float(slope)))


@operator(r"\nabla f\left(%s\right)")
def grad(scope: Scope, point: Rounded) -> Rounded:
    """The gradient at a point."""
    return _slope(scope, point, "grad(...)")


@operator(r"g_{%s}", words="a subgradient of f at that point; at a kink the search picks it")
def subgradient(scope: Scope, point: Rounded) -> Rounded:
    """A subgradient at a point. Which one, at a kink, is part of the instance."""
    return _slope(scope, point, "subgradient(...)")


@operator(r"\nabla^2 f\left(%s\right) \left[%s\right]")
def hessian(scope: Scope, point: Rounded, direction: Rounded) -> Rounded:
    """The Hessian at a point, applied to a direction."""
    example = "Points(TwiceDifferentiable(L, R))"
    if _member(scope, "shape", "hessian(...)", example).hessian is None:
        raise ClaimError(f"this class has no hessian(...); use one that does, such as {example}")
    function, (_, share) = scope.run.instance, _located(scope, point, "hessian(...)")
    blur = norm(direction.error + share * direction.magnitude)
    product = matvec(function.hessian(point.value), direction.value)
    return Rounded(product, as_float(function.steepness / function.radius) * blur)


@operator(r"\Pi\left(%s\right)", words="the nearest point of the set X")
def project(scope: Scope, point: Rounded) -> Rounded:
    """The nearest point of the class's convex set."""
    nearest = _member(scope, "project", "project(...)", "ConvexSets()")
    reach, share = _located(scope, point, "project(...)")
    return Rounded(nearest(point.value), share * scope.run.instance.position_size(reach))


# The method of the instance that each applies, for a worst case to read it by.
f.applies, project.applies = "__call__", "project"
grad.applies = subgradient.applies = "grad"
