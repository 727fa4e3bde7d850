"""Every optimiser of torch.optim and optax runs through its adapter, and the pairs are compared.

Each run is 8 steps on one quadratic in 4 dimensions. Run with -s for the table.
"""

import inspect
from itertools import islice

import jax
import numpy as np
import optax
import pytest
import torch

from tightbound.adapters import from_optax, from_torch

CURVATURES, START, STEP, STEPS = np.array([1.0, 2, 3, 4]), np.array([1, -0.01, 0.5, 0.03]), 0.02, 8
TORCH = {
    name.lower(): kind
    for name, kind in vars(torch.optim).items()
    if inspect.isclass(kind) and torch.optim.Optimizer in kind.__mro__[1:]
}
OPTAX = {
    name: make
    for name, make in vars(optax).items()
    if callable(make) and getattr(make, "func", make).__module__ == optax.sgd.__module__
}


class Bowl:
    def __call__(self, x):
        return x @ (CURVATURES * x) / 2

    def grad(self, x):
        return CURVATURES * x

    def project(self, x):
        return x


def adapted(method):
    params = {"step": STEP} if "step" in inspect.signature(method).parameters else {}
    return np.array(list(islice(method(Bowl(), START.copy(), **params), STEPS)))


def by_torch(kind):
    tensors = [torch.tensor(half.reshape(2, 1)) for half in np.split(START, 2)]
    torch.set_default_dtype(torch.float64)
    optimiser, points = kind(tensors, lr=STEP), []
    for _ in range(STEPS):
        for p, c in zip(tensors, np.split(CURVATURES, 2), strict=True):
            p.grad = torch.tensor(c.reshape(2, 1)) * p
        optimiser.step()
        points.append(torch.cat(tensors).numpy().ravel())
    torch.set_default_dtype(torch.float32)
    return np.array(points)


def by_optax(make):
    with jax.enable_x64(True):
        solver, tree, points = make(STEP), list(START.reshape(2, 2, 1)), []
        state, update = solver.init(tree), jax.jit(solver.update)
        for _ in range(STEPS):
            change, state = update(list(CURVATURES.reshape(2, 2, 1) * tree), state, tree)
            tree = [p + np.array(move) for p, move in zip(tree, change, strict=True)]
            points.append(np.ravel(tree))
    return np.array(points)


@pytest.mark.parametrize(
    ("adapt", "optimiser"),
    [pytest.param(from_torch, kind, id=f"torch.{name}") for name, kind in TORCH.items()]
    + [pytest.param(from_optax, make, id=f"optax.{name}") for name, make in OPTAX.items()],
)
def test_it_runs_and_moves(adapt, optimiser):
    points = adapted(adapt(optimiser))
    assert np.isfinite(points).all()
    assert (points[-1] != START).any()


@pytest.mark.parametrize("name", sorted(TORCH.keys() & OPTAX.keys() - {"lbfgs"}))
def test_a_pair_parts_as_it_does_without_the_adapters(name):
    one, other = by_torch(TORCH[name]), by_optax(OPTAX[name])
    assert adapted(from_torch(TORCH[name])) == pytest.approx(one, rel=1e-9)
    assert adapted(from_optax(OPTAX[name])) == pytest.approx(other, rel=1e-6)
    apart = abs(one - other).max(axis=1)
    step = f"from step {(apart > 1e-12).argmax() + 1}" if apart.max() > 1e-12 else "never"
    still = "; optax's first step is 0" * bool((other[0] == START).all())
    print(f"\n{name}: they part {step}, by up to {apart.max():.1g}{still}")


def test_torchs_lbfgs_with_one_iteration_and_a_wolfe_search_stays_put():
    x = torch.tensor([0.5], dtype=torch.float64)
    optimiser = torch.optim.LBFGS([x], max_iter=1, line_search_fn="strong_wolfe")

    def closure():
        x.grad = 100 * x
        return 50 * x @ x

    for _ in range(STEPS):
        optimiser.step(closure)
    assert x.item() == 0.5
