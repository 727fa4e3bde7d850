"""State, chance, jumps, markers and NaNs in a user's code decide no verdict."""

import random
import time
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np
import pytest
from numpy.random import PCG64, Generator
from scipy.stats import qmc
from sympy import Piecewise, Symbol, ceiling

from tightbound import (
    AtMost,
    Eventually,
    Quantity,
    Theorem,
    check,
    get,
    in_expectation,
    same_outputs,
    with_probability,
    worst_case,
)
from tightbound.core.run import batched
from tightbound.problems import (
    BilinearGame,
    Function,
    Functions,
    SmoothConvex,
    SmoothStronglyConvex,
    best,
    distance,
    first,
    gap,
    state,
)
from tightbound.symbols import L, R, T, mu, previous


def descent(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x


TIGHT = get("gd.smooth.tight").replace(algorithm=descent, at={T: (1, 3)}, budget=0.1)


def quick(theorem=TIGHT, **changes):
    return check(theorem.replace(**changes), effort="quick")


def in_a_dict():
    cache = {}

    def method(f, x, step):
        while True:
            x = x - step * cache.setdefault(x.tobytes(), f.grad(x))
            yield x

    return method


def in_a_default():
    def method(f, x, step, taken=[]):  # noqa: B006
        while True:
            taken.append(1)
            x = x - step * f.grad(x) / (1 + len(taken) // 20)
            yield x

    return method


def in_a_class():
    class Method:
        runs = 0

        def __init__(self, f, x, step):
            Method.runs += 1
            self.steps = descent(f, x, step if Method.runs < 9 else step * 0.999999)

        def __iter__(self):
            return self.steps

    return Method


def in_an_iterator():
    counter = count(1)
    return lambda f, x, step: descent(f, x, step / np.log(2 + next(counter)))


def in_a_cache():
    @lru_cache
    def box():
        return []

    def method(f, x, step):
        box().append(step)
        return descent(f, x, box()[0])

    return method


@pytest.mark.slow
@pytest.mark.parametrize("make", [in_a_dict, in_a_default, in_a_class, in_an_iterator, in_a_cache])
def test_state_kept_between_runs_is_an_error_also_in_a_second_check(make):
    method = make()
    for _ in range(2):
        result = quick(algorithm=method, budget=0.02)
        assert result.verdict == "error"
        assert "keeps state between runs" in result.reason


def test_a_log_that_changes_no_run_is_harmless_and_is_kept():
    log = []

    def logging(f, x, step):
        log.append(step)
        return descent(f, x, step / 2)

    assert quick(algorithm=logging).verdict == "refuted"
    assert len(log) > 20


@pytest.mark.slow
def test_state_that_only_a_fresh_process_shows_is_an_error(cli, write):
    claims = """
    import os
    from tightbound import get

    def method(f, x, step):
        os.environ["RUNS"] = os.environ.get("RUNS", "")[:20] + "."
        yield x - step * f.grad(x) * (len(os.environ["RUNS"]) < 20)

    claim = get("gd.smooth.tight").replace(id="my", algorithm=method, at={"T": 1}, budget=0.1)
    """
    result = cli("verify", write("claims.py", claims), "--effort", "quick").results["my"]
    assert "keeps state between runs" in result["reason"]


_rng = np.random.default_rng(1)


def _seldom(coin):
    def method(f, x, step):
        while True:
            g = f.grad(x)
            x = x if coin() < 1e-9 else x - step * g
            yield x

    return method


@pytest.mark.parametrize(
    "coin",
    [
        lambda: _rng.random(),
        _rng.random,
        lambda own=random.Random(1): own.random(),  # noqa: B008
        lambda: np.random.default_rng().random(),
        lambda: time.time() % 1,
    ],
    ids=["global", "method", "default", "unseeded", "clock"],
)
def test_code_with_chance_of_its_own_gets_no_certificate(coin):
    (case,) = worst_case(TIGHT.replace(algorithm=_seldom(coin), at={T: 2})).worst_case
    assert case.certified is None
    assert case.attained == pytest.approx(1 / 10, rel=1e-5)


def test_a_generator_of_its_own_is_seeded_for_each_run_and_put_back():
    def dropping(f, x, step):
        yield x - step * f.grad(x) * (_rng.random() < 0.8)

    state = _rng.bit_generator.state
    one, other = (quick(algorithm=dropping, at={T: 1}).witness for _ in range(2))
    assert one == other
    assert one.measured > one.bound
    assert _rng.bit_generator.state == state


def _rises(run):
    return np.diff([run.f(x) for x in run.iterates]) > 0


NEVER_RISES = {
    "int": (Quantity("q", lambda run: int(_rises(run).sum())), 0),
    "float": (Quantity("q", lambda run: float(_rises(run).sum())), 2),
    "share": (Quantity("q", lambda run: _rises(run).mean()), 0),
    "size 0": (Quantity("q", lambda run: float(_rises(run).any()), size=0), 0),
    "piecewise": (Piecewise((1, gap > previous(gap)), (0, True)), 0),
    "ceiling": (ceiling((gap - previous(gap)) / (L * R**2)), 0),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NEVER_RISES)
def test_a_jump_refutes_a_long_step_and_not_a_sound_one(name):
    measure, bound = NEVER_RISES[name]
    claim = TIGHT.replace(measure=measure, bound=bound, at={T: 40, "d": 2})
    assert quick(claim).verdict in ("upheld", "inconclusive")
    assert quick(claim, params={"step": 2.2 / L}).verdict == "refuted"


def test_a_side_condition_is_not_met_by_rounding():
    rise = Quantity("rise", lambda run: run.f(run.x) - run.f(run.iterates[-2]))
    assert quick(where=rise > 0, measure=1, bound=0, at={T: 60}).verdict == "inconclusive"


@pytest.mark.slow
def test_a_count_in_a_game_is_not_decided_by_rounding():
    def rotates(f, x, y):
        while True:
            x, y = 0.6 * x + 0.8 * y, 0.6 * y - 0.8 * x
            yield x, y

    grows = Quantity("grows", lambda run: int((np.diff((run.points**2).sum(axis=1)) > 0).sum()))
    game = {"given": BilinearGame(1), "algorithm": rotates, "at": {T: 20}, "budget": 0.1}
    assert quick(Theorem("my", **game, measure=grows, bound=0)).verdict != "refuted"


def test_an_exact_zero_is_no_tie():
    def sparse(f, x, step):
        yield np.where(np.arange(len(x)) == 0, 0.0, x)

    zeros = Quantity("zeros", lambda run: int((run.x == 0).sum()))
    assert quick(algorithm=sparse, measure=zeros, bound=0).verdict == "refuted"


@pytest.mark.slow
def test_a_marked_algorithm_keeps_its_batches():
    @batched
    def in_place(f, x, step):
        while True:
            x -= step * f.grad(x)
            yield x

    def alone(f, x, step):
        yield from descent(f, np.array(x.tolist()), step)

    marked, plain = (quick(algorithm=a, measure=gap.of(best), budget=1) for a in (in_place, alone))
    assert (marked.verdict, marked.ratio) == ("upheld", pytest.approx(1, abs=1e-3))
    assert marked.instances > 2 * plain.instances


def test_a_marked_algorithm_gets_the_allowance_of_its_type():
    @batched
    def single(f, x, step):
        for point in descent(f, x, step):
            yield point.astype(np.float32)

    assert quick(algorithm=single).verdict == "upheld"


def test_a_wrong_mark_hides_nothing():
    @batched
    def normalised(f, x, step):  # in a batch, the norm is that of every instance together
        yield x + 0.5 * f.grad(x) / (np.linalg.norm(f.grad(x)) + 1e-300)

    claim = {"measure": distance, "bound": 1.4, "at": {T: 1, L: 1, R: 1}}
    assert quick(algorithm=normalised, **claim).verdict == "refuted"


def _nan_at_step_2(f, x, step):
    for k, point in enumerate(descent(f, x, step), 1):
        yield point * np.nan if k == 2 else point


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"at": {T: 3}},
        {"at": {T: 2}, "where": distance <= 2 * R},
        {"at": {T: 2}, "measure": gap.of(best), "bound": L * R**2},
        {"at": {T: 3}, "holds": with_probability(0.5)},
        {"algorithm": descent, "where": Quantity("q", lambda run: np.nan) <= 1},
    ],
    ids=["later", "where", "best", "chance", "quantity"],
)
def test_a_nan_is_not_hidden(changes):
    assert quick(**{"algorithm": _nan_at_step_2} | changes).verdict == "error"


def test_a_nan_in_both_implementations_is_not_sameness():
    same = same_outputs(_nan_at_step_2, _nan_at_step_2, like=TIGHT, at={T: 3})
    assert check(same, effort="quick").verdict == "error"


def test_a_run_that_diverges_may_still_have_a_best_point():
    claim = {"measure": gap.of(best), "bound": gap.of(first), "at": {T: 60}}
    assert quick(params={"step": 1e8 / L}, **claim).verdict == "upheld"


def _with_steps(share):
    def method(f, x, step):
        for k in count(1):
            x = x - step * share(k) * f.grad(x)
            yield x

    return method


@pytest.mark.slow
@pytest.mark.parametrize(
    ("share", "verdict"),
    [
        (lambda k: 0, "inconclusive"),
        (lambda k: k**-1.5, "inconclusive"),
        (lambda k: 0.9**k, "inconclusive"),
        (lambda k: 1 / k, "upheld"),
        (lambda k: k**-0.5, "upheld"),
    ],
    ids=["none", "summable", "geometric", "harmonic", "root"],
)
def test_a_method_that_stops_short_is_not_said_to_converge(share, verdict):
    limit = {"given": SmoothStronglyConvex(L, mu, R), "claim": Eventually(AtMost(distance, 0))}
    assert quick(algorithm=_with_steps(share), at={T: 12}, **limit).verdict == verdict


def _noisy(f, x, rng):
    yield x - f.grad(x) + rng.standard_normal(x.shape)


SPREAD = Theorem(
    "my",
    given=SmoothConvex(1, 1),
    algorithm=_noisy,
    at={T: 1, "d": 1},
    holds=in_expectation,
    measure=distance**2,
    bound=2.5,  # the truth is from 1 to 2
    budget=0.3,
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"bound": 0.5, "exact": 0.1},
        {"exact": 5},
        {"holds": with_probability(0.99), "bound": 0.5, "exact": 1},
    ],
    ids=["too low", "too high", "probability"],
)
def test_a_wrong_exact_formula_decides_nothing(changes):
    result = quick(SPREAD, **changes)
    assert result.verdict in ("error", "inconclusive")
    assert "exact= gives" in result.reason


@pytest.mark.slow
def test_no_detectable_excess_is_stated_without_an_upper_limit():
    result = quick(SPREAD, bound=20)
    assert (result.verdict, result.estimate.detectable) == ("upheld", None)
    assert "rare runs" in result.notes[-1]


def _nearly_flat(value, slope):
    def family(draw):
        a = draw.scale("a", 1e-12, 1)
        return Function(
            value=lambda x: value(a * x[0]),
            grad=lambda x: a * slope(a * x),
            minimiser=[0],
            start=draw.signed("start", 10, 1, simplest=1),
        )

    return family


@pytest.mark.parametrize(
    "family",
    [
        _nearly_flat(lambda u: np.sqrt(1 + u**2) - 1, lambda u: u / np.sqrt(1 + u**2)),
        _nearly_flat(lambda u: 100 * np.cosh(u) - 100, lambda u: 100 * np.sinh(u)),
        _nearly_flat(lambda u: np.log(np.cosh(u)), np.tanh),
        _nearly_flat(lambda u: np.exp(u) - 1 - u, lambda u: np.exp(u) - 1),
    ],
    ids=["root", "cosh", "log cosh", "exp"],
)
def test_a_nearly_flat_function_stays_in_its_class(family):
    convex = {"f is convex.": lambda f, x, y: (f(x) + f.grad(x) @ (y - x), f(y))}
    flat = Functions("Flat", families=[family], assumptions=convex)
    theorem = Theorem("my", given=flat, measure=gap, bound=1e9, budget=0.1)
    assert quick(theorem).reason == ""


def _accelerated(f, x, L, mu):
    beta, ahead = (L**0.5 - mu**0.5) / (L**0.5 + mu**0.5), x
    while True:
        new = ahead - f.grad(ahead) / L
        ahead, x = new + beta * (new - x), new
        yield x


@pytest.mark.parametrize("scale", [1, 30])
@pytest.mark.parametrize(("share", "verdict"), [(1.001, "upheld"), (0.99, "refuted")])
def test_a_worst_case_is_relative_to_the_claims_own_start(share, verdict, scale):
    truth = 0.2153897033  # PEPit's value
    start = gap.of(first) + mu / 2 * distance.of(first) ** 2
    at = {T: 3, L: scale, mu: scale / 10, R: scale}
    given = SmoothStronglyConvex(L, mu, R)
    theorem = Theorem(
        "my", given=given, algorithm=_accelerated, at=at, measure=gap, bound=share * truth * start
    )
    result = worst_case(theorem)
    assert result.verdict == verdict
    assert result.worst_case[0].attained == pytest.approx(truth, rel=1e-5)
    assert result.worst_case[0].certified == pytest.approx(truth, rel=1e-5)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"at": {T: (1, 3)}}, ""),
        ({"bound": gap.of(first) + R}, "not all L, R"),
        ({"bound": gap.of(first) ** 3 + R}, "depends on the run"),
        ({"bound": R**2}, "not all L, R"),
        ({"params": {"step": Symbol("h") / L}, "ranges": {"h": (0, 2)}}, "not all L, R, h"),
    ],
    ids=str,
)
def test_a_table_of_worst_cases_upholds_only_what_it_covers(changes, words):
    result = worst_case(TIGHT.replace(**{"at": {T: 1}} | changes))
    assert result.verdict == ("inconclusive" if words else "upheld")
    assert words in result.reason


def test_the_first_horizons_do_not_stand_for_all():
    assert "not all T" in worst_case(get("gd.smooth")).reason


def test_a_count_that_the_method_keeps_is_not_refuted_by_rounding():
    def counting(f, x, step):
        rises = 0
        while True:
            x, before = x - step * f.grad(x), x
            rises += int(f(x) > f(before))
            yield {"x": x, "rises": rises}

    claim = TIGHT.replace(algorithm=counting, measure=state("rises"), bound=0, at={T: (1, 8)})
    assert quick(claim).verdict != "refuted"  # the descent lemma
    assert quick(claim, params={"step": 2.5 / L}).verdict == "refuted"


def test_state_in_slots_is_seen():
    @dataclass(slots=True)
    class Optimiser:
        k: int = 0

        def run(self, f, x, step):
            while True:
                self.k += 1
                x = x - step / (1 + self.k // 50) * f.grad(x)
                yield x

    assert "keeps state between runs, in k" in quick(algorithm=Optimiser().run).reason


def tossing(coin):
    def method(f, x, step):
        while True:
            g = f.grad(x)
            x = x - step * g if coin() else x
            yield x

    return method


HALTON = qmc.Halton(1)


@pytest.mark.parametrize(
    "coin",
    [lambda: Generator(PCG64()).uniform() > 1e-5, lambda: HALTON.integers(10**5)[0, 0] > 0],
)
def test_a_rare_coin_from_any_generator_bars_a_certificate(coin):
    (case,) = worst_case(TIGHT.replace(algorithm=tossing(coin), at={T: 2})).worst_case
    assert case.certified is None


def test_settings_and_a_cache_of_numbers_do_not_bar_a_certificate():
    @dataclass
    class Settings:
        share: float = 1.0

    settings, weight = Settings(), lru_cache(lambda k: 1.0)

    def method(f, x, step):
        for k in count():
            x = x - settings.share * weight(k) * step * f.grad(x)
            yield x

    (case,) = worst_case(TIGHT.replace(algorithm=method, at={T: 2})).worst_case
    assert case.certified == pytest.approx(1 / 10, rel=1e-5)


@pytest.mark.parametrize("kind", [np.float16, np.float32])
def test_a_coarse_copy_that_is_only_logged_excuses_nothing(kind):
    def logging(f, x, step):
        history = []
        while True:
            x = x - 0.9 * step * f.grad(x)
            history.append(x.astype(kind))
            yield x

    assert quick(algorithm=logging).verdict == "refuted"


def walk(f, x, rng):
    s = 0
    while True:
        s += rng.choice([-1.0, 1.0])
        yield {"x": x, "s": s}


WALK = Theorem(  # E s² = T, and s² > 4T first happens at T = 5, with chance 1/16
    "walk",
    given=SmoothConvex(1, 1),
    algorithm=walk,
    measure=Quantity("s2", lambda run: run.state["s"] ** 2, at_least=0),
    bound=4 * T,
    ranges={T: (1, 30)},
    budget=0.1,
)


@pytest.mark.slow
def test_whole_numbers_are_not_taken_for_half_precision():
    assert quick(WALK, budget=1).witness.at["T"] == 5


@pytest.mark.slow
def test_a_formula_that_the_runs_cannot_tell_from_the_bound_refutes_nothing():
    mean = WALK.replace(holds=in_expectation, at={T: (20, 30)})
    assert quick(mean, bound=T, exact=T + 1).verdict == "inconclusive"
    assert quick(mean, bound=T / 2, exact=T).verdict == "refuted"


def test_a_formula_is_tested_at_longer_horizons_too():
    assert quick(WALK, holds=with_probability(0.99), exact=1).verdict == "error"


def test_a_numerical_rank_refutes_nothing():
    def along_one_line(f, x):
        g = f.grad(x)
        while True:
            x = x - g / 7
            yield x

    rank = Quantity("rank", lambda run: np.linalg.matrix_rank(np.diff(run.iterates, axis=0)))
    run = {"given": SmoothConvex(L, R), "algorithm": along_one_line, "at": {T: 4}}
    result = check(Theorem("line", **run, measure=rank, bound=1, budget=0.2), effort="quick")
    assert result.verdict == "inconclusive"
