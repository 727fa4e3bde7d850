"""Code for one instance is run in batches where that gives its own numbers, and else alone."""

import math

import numpy as np
import pytest
from sympy import Symbol, log, sqrt

from tightbound import Quantity, Theorem, check, get, in_expectation
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.problems import (
    Experts,
    FiniteMDP,
    Function,
    MatrixGame,
    Noisy,
    OnlineConvex,
    SmoothConvex,
    distance,
    duality_gap,
    expert_regret,
    gap,
    online_regret,
    policy_loss,
    state,
    with_families,
)
from tightbound.symbols import D, G, L, R, T, gamma, n
from tightbound.verification.judges import judge_for
from tightbound.verification.replay import replay
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.space import Space
from tightbound.verification.trials import runner as runners
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.judge import Judge
from tightbound.vmap import stand_ins

COUNT = 24


def descent(f, x, L):
    while True:
        x -= f.grad(x) / L
        yield x


def adam(f, x, L):
    m, v = np.zeros(len(x)), np.zeros_like(x)
    for k in range(1, 1000):
        g = f.grad(x)
        m += 0.1 * (g - m)
        v = 0.99 * v + 0.01 * g**2
        x = x - m / (1 - 0.9**k) / (np.sqrt(v) + math.sqrt(L)) / max(1, L)
        yield {"x": x, "size": float(m @ m)}


def stopping(f, x, L):
    while np.linalg.norm(g := f.grad(x)) > 1e-9:
        x = x - g / L
        yield x


def online(f, x, G, D):
    for t in range(1, 1000):
        x = f.project(x - D / (G * t**0.5) * f.grad(x))
        yield x


def weights(f, x, y):
    while True:
        losses, gains = f.grad(x, y)
        x, y = x * np.exp(-0.1 * losses), y * np.exp(0.1 * gains)
        x, y = x / x.sum(), y / y.sum()
        yield x, y


def sweeps(mdp):
    values = mdp.initial_values
    while True:
        for s in range(mdp.states):
            values[s] = max(mdp.weight * mdp.r[s] + mdp.gamma * mdp.P[s] @ values)
        yield {"values": values, "policy": mdp.q_values(values).argmax(axis=1)}


class Hedge:
    def __init__(self, n):
        self.held = np.ones(n)

    def weights(self):
        return self.held

    def observe(self, losses):
        self.held *= np.exp(-0.3 * losses)


def softplus(draw):
    a = draw.uniform("a", -1, 1, draw.size("d", 1, 3))
    return Function(
        value=lambda x: np.logaddexp(0, a @ x),
        grad=lambda x: a * (1 + math.tanh(a @ x / 2)) / 2,
        minimiser=np.zeros(len(a)),
        tilt=True,
        L=a @ a / 4,
        formula=f"softplus({a} · x)",
    )


def on_functions(algorithm, **changes):
    plain = {"given": SmoothConvex(L, R), "measure": gap, "bound": L * R**2 / (4 * T + 2)}
    return Theorem("own", algorithm=algorithm, **plain | changes)


spread = Quantity("spread", lambda run: np.mean(run.iterates**2))
BATCHED = {
    "in place": on_functions(descent),
    "adam": on_functions(adam, measure=gap + state("size")),
    "a test to stop": on_functions(stopping),
    "a quantity": on_functions(descent, measure=spread, bound=1e6 * R**2),
    "a family": on_functions(descent, given=with_families(SmoothConvex(L, R), softplus, only=True)),
    "online": Theorem(
        "own", given=OnlineConvex(G, D), algorithm=online, measure=online_regret, bound=G * D * T
    ),
    "a game": Theorem("own", given=MatrixGame(), algorithm=weights, measure=duality_gap, bound=1),
    "an MDP": Theorem(
        "own", given=FiniteMDP(3, 2, gamma), algorithm=sweeps, measure=policy_loss, bound=0.9
    ),
    "experts": Theorem(
        "own", given=Experts(n), algorithm=Hedge, measure=expert_regret, bound=sqrt(T * log(n))
    ),
}


def evaluations(theorem):
    """The judge, and for each family a batch's evaluation beside that of single runs."""
    judge, space, pairs = Judge(theorem), Space(theorem), []
    wanted = {"T": 5, "d": 2, "n": 3}
    with isolated():
        for structure in filter(None, (space.structure(f, wanted) for f in space.families)):
            examples = space.examples(
                structure, sample(structure, COUNT, np.random.default_rng(0)), 0
            )
            pairs.append((judge.read(examples), *judge.runner.read_apart(examples, [5])))
    return judge, pairs


def assert_alike(pairs):
    for together, alone in pairs:
        assert np.array_equal(together.status, alone.status)
        assert not np.any(abs(together.measured - alone.measured) > alone.error)
        assert np.allclose(together.error, alone.error, rtol=0.5, atol=0, equal_nan=True)


@pytest.mark.parametrize("theorem", BATCHED.values(), ids=BATCHED)
def test_plain_code_is_batched_and_reads_as_it_does_alone(theorem):
    judge, pairs = evaluations(theorem)
    assert judge.runner.batched
    assert_alike(pairs)


def noisy(f, x, step):
    while True:
        g = f.grad(x)
        x = x - step * g * min(1, 1e9 / (1e-9 + np.linalg.norm(g)))
        yield x


def branching(f, x, step):
    for point in noisy(f, x, step):
        yield point if point[0] > 0 else point + 0


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "is_batched"), [(noisy, True), (branching, False)])
def test_a_sampled_claim_is_batched_unless_it_branches_and_its_witness_replays(
    algorithm, is_batched
):
    theorem = Theorem(
        "own",
        given=Noisy(SmoothConvex(L=1, R=1), sigma=1),
        algorithm=algorithm,
        params={"step": 1},
        at={T: 4, "d": 1},
        measure=distance**2,
        bound=0.5,  # on x²/2 the last step leaves the noise itself, whose mean square is 1
        holds=in_expectation,
    )
    judge, space = judge_for(theorem), Space(theorem)
    structure = space.structure(space.families[0], {})
    with isolated():
        judge.read(space.examples(structure, sample(structure, 4, np.random.default_rng(0)), 0))
    assert judge.runner.batched == is_batched
    witness = check(theorem, effort="quick").witness
    assert replay(theorem, witness).verdict == "refuted"


LOG = []


def transforms(f, x, L):
    yield from descent(f, np.fft.ifft(np.fft.fft(x)).real, L)


def catches(f, x, L):
    try:
        x = x + 0 * np.round(round(L))
    except TypeError:
        x = 2 * x
    yield from descent(f, x, L)


def logs(f, x, L):
    for point in descent(f, x, L):
        LOG.append(point)
        yield point


def writes_into_a_constant(f, x, L):
    total = np.arange(len(x)) * 0.0
    alias = total
    total += x
    yield from descent(f, alias, L)


@pytest.mark.parametrize("algorithm", [transforms, catches, logs, writes_into_a_constant])
def test_other_code_falls_back_by_itself(algorithm):
    judge, pairs = evaluations(on_functions(algorithm))
    assert not judge.runner.batched
    assert_alike(pairs)
    assert all(type(point) is np.ndarray for point in LOG)


def test_the_users_function_and_module_are_left_alone():
    before = dict(globals())
    evaluations(BATCHED["adam"])
    assert adam.__globals__ == before


def test_a_fault_in_one_instance_of_a_batch_is_named():
    def fragile(f, x, L):
        yield x + 0 * math.log(100 - L)

    result = check(on_functions(fragile, bound=L * R**2), effort="quick")
    assert (result.verdict, result.witness.at["L"] >= 100) == ("error", True)


@pytest.mark.slow
@pytest.mark.parametrize("first_wrong", [0, 40])
def test_a_batch_that_is_wrong_hides_nothing(monkeypatch, first_wrong):
    """Here a batch takes the step 1/L, which keeps the bound, where the code says otherwise."""

    def short(f, x, L, h):
        while True:
            x = x - np.minimum(h, 1) * f.grad(x) / L
            yield x

    calls, right = [], stand_ins._TakingLists.__call__

    def wrong(self, *inputs, **options):
        calls.append(self)
        result = right(self, *inputs, **options)
        return result * 0 + 1 if len(calls) > first_wrong else result

    monkeypatch.setattr(stand_ins._TakingLists, "__call__", wrong)
    h = Symbol("h", positive=True)
    theorem = on_functions(short, ranges={h: (0.9, 0.95)}, at={T: 2}, bound=L * R**2 / 9.3)
    assert check(theorem, effort="quick").verdict == "refuted"
    assert len(calls) > first_wrong


@pytest.mark.parametrize(
    ("id", "at", "limit"),
    [
        ("gd.smooth", {"T": 2000, "d": 10_000}, "10,000,000 coordinates"),
        ("lds.power", {"d": 201}, "side 201 is over the limit of 200"),
    ],
)
def test_a_run_that_would_not_fit_in_memory_is_refused(id, at, limit):
    with pytest.raises(ClaimError, match=limit):
        check(get(id).replace(at=at))


def test_a_dense_quadratic_keeps_no_matrix_in_many_dimensions():
    f = SmoothConvex(L, R).build("dense-quadratic", Draw({"d": 10_000}, {}), L=2.0, R=1.0)
    assert f.grad(f.start) == pytest.approx(2 * f.start)  # its simplest curvatures are all 1
    assert max(np.size(number) for number in f.describe().values()) == 10_000


def test_a_large_batch_is_read_in_pieces(monkeypatch):
    _, whole = evaluations(get("gd.smooth"))
    monkeypatch.setattr(runners, "MOST_ENTRIES", 50)
    _, pieces = evaluations(get("gd.smooth"))
    assert_alike((a, b) for (a, _), (b, _) in zip(whole, pieces, strict=True))


def test_lanes_may_part_again_after_dropped_ones_have_raised():
    def method(f, x, L):
        g = f.grad(x)
        pivot = np.maximum(g[0], 0) * np.ones((1, 1))
        if pivot[0, 0] > 0:  # it is singular in the lanes that are dropped here
            x = x - np.linalg.solve(pivot, g[:1]) / 100
        yield x - g / L if f.grad(x)[-1] > 0 else x

    theorem = on_functions(method, at={T: 1})
    runner, space = judge_for(theorem).runner, Space(theorem)
    assert runner.batched
    structure = space.structure("quadratic", {"d": 2})
    for seed in range(4):
        cube = np.random.default_rng(seed).random((len(structure.group), 100))
        examples = space.examples(structure, cube, 0)
        (alone,) = runner.read_apart(examples, [1])
        assert runner.read(examples).measured == pytest.approx(alone.measured)
