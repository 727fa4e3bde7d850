"""The adapters drive each library as its own training loop would."""

from itertools import islice

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import torch
from mdptoolbox import mdp as toolbox
from sklearn.linear_model import SGDClassifier, SGDRegressor
from torch.optim import lr_scheduler

from tightbound import ClaimError, assert_refuted, same_outputs
from tightbound.adapters import from_mdptoolbox, from_optax, from_sklearn, from_torch
from tightbound.problems import SmoothConvex

CURVATURES, START = np.array([1.0, 2, 3, 4]), np.array([1.0, -1, 0.5, 2])


class Bowl:
    def __init__(self, floor=-np.inf):
        self.floor, self.values, self.gradients = floor, 0, 0

    def __call__(self, x):
        self.values += 1
        return x @ (CURVATURES * x) / 2

    def grad(self, x):
        self.gradients += 1
        return CURVATURES * x

    def project(self, x):
        return np.maximum(x, self.floor)


class Saddle:
    """xy"""

    def grad(self, x, y):
        return y, x

    def project(self, x, y):
        return x, y


def iterates(method, f=None, **params):
    return np.array(list(islice(method(f or Bowl(), START.copy(), **params), 3)))


def played(method, **params):
    return np.ravel(list(islice(method(Saddle(), np.ones(1), np.ones(1), **params), 2)))


@pytest.mark.parametrize(
    ("given", "seen"),
    [
        ({}, [[(2, 1), (2, 1)]]),
        ({"groups": True}, [[(2, 1)], [(2, 1)]]),
        ({"shapes": [(-1,)]}, [[(4,)]]),
        ({"shapes": [(), (-1, 3)]}, [[(), (1, 3)]]),
        ({"shapes": lambda d: [(d // 2, 2)]}, [[(2, 2)]]),
    ],
)
def test_the_tensors_have_the_shapes_asked_for(given, seen):
    made = []

    def sgd(params, lr):
        made.append(torch.optim.SGD(params, lr=lr))
        return made[0]

    points = iterates(from_torch(sgd, **given), step=0.1)
    assert [[tuple(p.shape) for p in g["params"]] for g in made[0].param_groups] == seen
    assert points[-1] == pytest.approx(START * (1 - 0.1 * CURVATURES) ** 3)


class SharedSquares(torch.optim.Optimizer):
    """AdaGrad with one accumulator for all tensors."""

    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr})
        self.squares = 0

    @torch.no_grad()
    def step(self, closure=None):
        for p in self.param_groups[0]["params"]:
            self.squares = self.squares + p.grad**2
            p -= self.defaults["lr"] * p.grad / (self.squares.sqrt() + 1e-10)


def test_state_that_leaks_between_tensors_is_found():
    pair = from_torch(SharedSquares), from_torch(torch.optim.Adagrad)
    setting = {"params": {"step": 0.1}, "at": {"T": 1, "d": 2}, "budget": 0.1}
    assert_refuted(same_outputs(*pair, given=SmoothConvex(1, 1), **setting), effort="quick")


def test_muon_steps_along_the_sign_of_each_matrix():
    muon = from_torch(torch.optim.Muon, weight_decay=0, shapes=[(1, 1)] * 4)
    moved = (START - iterates(muon, step=0.1)[0]) * np.sign(START)
    assert np.all((moved > 0.06) & (moved < 0.13))  # five Newton-Schulz steps get this near to 0.1


def scheduled(scheduler, **settings):
    def make(params, lr):
        optimiser = torch.optim.SGD(params, lr=lr)
        return optimiser, scheduler(optimiser, **settings)

    return from_torch(make)


def test_a_scheduler_steps_after_the_optimiser():
    halving = iterates(scheduled(lr_scheduler.ExponentialLR, gamma=0.5), step=0.2)
    assert halving[:, 0] == pytest.approx(np.cumprod([0.8, 0.9, 0.95]))


def test_a_scheduler_that_watches_the_loss_gets_it():
    plateau = scheduled(lr_scheduler.ReduceLROnPlateau, factor=0.5, patience=0)
    assert iterates(plateau, step=1.0)[:, 3] == pytest.approx([-6, 18, -18])


class Polyak(torch.optim.SGD):
    def step(self, closure=None):
        loss, group = closure(), self.param_groups[0]
        group["lr"] = float(loss / sum((p.grad**2).sum() for p in group["params"]))
        super().step()


@pytest.mark.parametrize("method", [from_torch(Polyak), from_optax(optax.polyak_sgd)])
def test_the_loss_reaches_a_polyak_step_for_one_gradient(method):
    f, g = Bowl(), CURVATURES * START
    assert iterates(method, f)[0] == pytest.approx(START - START @ g / 2 / (g @ g) * g, rel=1e-14)
    assert f.gradients == 3


def test_optax_asks_for_no_value_that_it_does_not_use():
    iterates(from_optax(optax.sgd), f := Bowl(), step=0.1)
    assert f.values == 0


def test_optaxs_line_search_is_that_of_its_own_loop():
    def loss(x):
        return x @ (CURVATURES * x) / 2

    with jax.enable_x64(True):
        solver, x = optax.lbfgs(), jnp.array(START)
        state = solver.init(x)
        update = jax.jit(
            lambda g, s, x: solver.update(g, s, x, value=loss(x), grad=g, value_fn=loss)
        )
        for _ in range(3):
            change, state = update(CURVATURES * x, state, x)
            x = x + change
    assert iterates(from_optax(optax.lbfgs))[-1] == pytest.approx(np.array(x), rel=1e-10)


def test_an_error_in_the_oracle_comes_out_of_compiled_code():
    class Valueless(Bowl):
        def __call__(self, x):
            raise LookupError("no values")

    with pytest.raises(LookupError, match="no values"):
        iterates(from_optax(optax.polyak_sgd), Valueless())


class Averaging(torch.optim.SGD):
    """It trains at one point, and is to be evaluated at half of it."""

    is_training = True

    def _scale(self, is_training, factor):
        if self.is_training != is_training:
            for p in self.param_groups[0]["params"]:
                p.data *= factor
        self.is_training = is_training

    def train(self):
        self._scale(True, 2)

    def eval(self):
        self._scale(False, 0.5)


def test_schedule_free_methods_are_measured_at_their_evaluation_point():
    plain = iterates(from_torch(torch.optim.SGD), step=0.1)
    assert iterates(from_torch(Averaging), step=0.1) == pytest.approx(plain / 2)
    x = z = START
    for k in (1, 2, 3):
        z = z - 0.1 * CURVATURES * (0.9 * x + 0.1 * z)
        x = x + (z - x) / k
    free = from_optax(optax.contrib.schedule_free_sgd)
    assert iterates(free, step=0.1)[-1] == pytest.approx(x, rel=1e-6)


@pytest.mark.parametrize("method", [from_torch(torch.optim.SGD), from_optax(optax.sgd)])
def test_the_second_player_ascends(method):
    assert played(method, step=0.5).tolist() == [0.5, 1.5, -0.25, 1.75]


def test_the_callers_random_state_is_left_alone():
    class Shaky(torch.optim.SGD):
        def step(self):
            self.param_groups[0]["params"][0].data += torch.rand(1)

    before = torch.get_rng_state()
    moves = np.diff(iterates(from_torch(Shaky))[:, 0])
    assert torch.equal(before, torch.get_rng_state())
    assert moves[0] != pytest.approx(moves[1])


def test_a_constructor_that_hands_its_keywords_on_gets_the_step():
    method = from_torch(lambda params, **settings: torch.optim.SGD(params, **settings))
    theorem = same_outputs(method, like="gd.smooth")
    assert "step" in theorem.keywords
    assert iterates(method, step=0.5)[0, 0] == 0.5


def test_classes_go_by_keyword():
    class Weighted(SGDClassifier):
        def partial_fit(self, X, y, sample_weight=None, classes=None):
            return super().partial_fit(X, y, classes, sample_weight)

    learner = from_sklearn(Weighted())(rng=np.random.default_rng(0))
    learner.observe(np.ones(2), 1)
    assert learner.predict(np.ones(2)) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: from_torch(torch.optim.SGD, shapes=(2, 2)), "shapes must be a list"),
        (lambda: from_optax(optax.sgd, shapes=[(-1,), (-1,)]), "only one length"),
        (lambda: iterates(from_torch(torch.optim.SGD, shapes=[(-1, 3)])), "cannot hold 4"),
        (lambda: iterates(from_torch(lambda params: None)), "return an optimiser"),
        (lambda: played(from_torch(torch.optim.LBFGS)), "reads the loss"),
        (lambda: played(from_optax(optax.polyak_sgd)), "reads the loss"),
        (lambda: iterates(scheduled(lr_scheduler.ConstantLR), step=lambda t: 1 / t), "overrule"),
        (lambda: iterates(from_torch(Averaging), Bowl(floor=0)), "left the feasible set"),
        (lambda: from_mdptoolbox(toolbox.RelativeValueIteration), "no argument discount"),
        (lambda: from_mdptoolbox(toolbox.ValueIteration, discount=0.5), "no argument discount"),
        (lambda: from_sklearn(SGDRegressor())(rng=np.random.default_rng(0)), "use a classifier"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, message):
    with pytest.raises(ClaimError, match=message):
        call()


def test_a_matrix_variable_is_handed_over_as_one_tensor():
    class Square(Bowl):
        def __call__(self, X):
            return np.trace(X.T @ X) / 2

        def grad(self, X):
            return X

    shapes = []

    def make(params, lr):
        shapes.extend(tuple(p.shape) for p in params)
        return torch.optim.SGD(params, lr=lr)

    X = next(from_torch(make)(Square(), np.ones((3, 2)), step=0.5))
    assert set(shapes) == {(3, 2)}
    assert X.tolist() == [[0.5, 0.5]] * 3
