"""Claims whose counterexamples no family was written for."""

from itertools import count

import numpy as np
import pytest
from sympy import Sum, Symbol, log, sqrt

from tightbound import (
    AtLeast,
    AtMost,
    ClaimError,
    Theorem,
    any_sequence,
    check,
    get,
    in_expectation,
    with_probability,
)
from tightbound.problems import (
    Constrained,
    FiniteSum,
    LipschitzConvex,
    Noisy,
    Quadratic,
    SmoothConvex,
    SmoothStronglyConvex,
    distance,
    first,
    gap,
    mean,
    minimum,
    state,
)
from tightbound.symbols import L, R, T, d, delta, gamma, mu, rho, t
from tightbound.verification.replay import replay
from tightbound.verification.search.space import Space
from tightbound.verification.search.strata import strata

DESCENT = get("gd.smooth")


def sign_descent(f, x, step):
    while True:
        x = f.project(x - step * np.sign(f.grad(x)))
        yield x


SIGN = Theorem(
    "sign",
    given=Noisy(Constrained(LipschitzConvex(rho, R))),
    algorithm=sign_descent,
    params={"step": R / sqrt(T + 1)},
    at={d: 1},
    measure=gap.of(mean),
    bound=2 * rho * R / sqrt(T + 1),
    holds=in_expectation,
)


def refuted(theorem, effort="quick"):
    result = check(theorem, effort=effort)
    assert result.verdict == replay(theorem, result.witness).verdict == "refuted"
    return result


def test_every_family_is_tried_with_every_law_of_noise_and_every_kind_of_set():
    space = Space(SIGN.replace(at={d: 2}))
    tried = {(s.family, *choice) for s in strata(space, {"T": 5}) for choice in s.choices}
    laws, sets = ([(name, k) for k in range(n)] for name, n in (("noise", 3), ("set", 4)))
    assert tried == {(family, *choice) for family in space.families for choice in laws + sets}


@pytest.mark.slow
def test_noise_is_not_starved_by_the_noiseless_instances():
    assert refuted(SIGN).witness.instance.sizes["noise"] > 0


def test_no_budget_is_so_small_that_a_few_dozen_instances_uphold_a_claim():
    assert check(DESCENT.replace(at={T: 3}, budget=1e-9), effort="quick").instances >= 80


def test_a_chance_of_failure_is_exact_where_the_outcomes_can_be_listed():
    sub_gaussian = get("sgd.convex").replace(
        at={T: 2, delta: 0.001},
        bound=rho * R / sqrt(T) * (1 + sqrt(log(1 / delta))),
        holds=with_probability(1 - delta),
    )
    result = refuted(sub_gaussian)
    skew = result.witness.instance.values["skew"]
    assert (result.estimate.replications, skew > 10) == (0, True)
    assert result.witness.measured == pytest.approx(1 / (1 + skew**2))
    markov = sub_gaussian.replace(bound=rho * R / sqrt(T) / delta)
    assert check(markov, effort="quick").verdict == "upheld"


@pytest.mark.slow
def test_a_stream_in_three_dimensions_nearly_meets_the_perceptron_bound():
    tighter = get("perceptron.mistake-bound").replace(at={d: 3, gamma: 0.2}, bound=20.5)
    assert refuted(tighter, "default").witness.measured > 20


@pytest.mark.slow
def test_the_terms_of_a_finite_sum_differ_in_curvature():
    def two_steps_on_each_term(f, x, L):
        while True:
            ends = [x - f.grad(x, i) / (2 * L) for i in range(f.n)]
            x = sum(z - f.grad(z, i) / (2 * L) for i, z in enumerate(ends)) / f.n
            yield x

    # With one curvature for all the terms, their drifts would cancel.
    drifts = Theorem(
        "local",
        given=FiniteSum(SmoothConvex(L, R)),
        algorithm=two_steps_on_each_term,
        at={T: 1, d: 1},
        measure=distance,
        bound=1.001 * R,
    )
    witness = refuted(drifts.replace(budget=0.3)).witness
    del witness.instance.values["term_shares"]  # as it was saved before there were any
    assert replay(drifts, witness).verdict != "error"


@pytest.mark.slow
def test_the_dimension_of_a_quadratic_follows_the_horizon():
    def conjugate_gradient(f, x):
        g = f.grad(x)
        p = -g
        while True:
            curved = f.grad(x + p) - f.grad(x)
            if p @ curved > 0:
                x = x - (g @ p) / (p @ curved) * p
                g, old = f.grad(x), g
                p = -g + (g @ g) / (old @ old) * p
            yield x

    # The worst case is 1/cosh²(T ln(11/9)), by Chebyshev's polynomial.
    tight = Theorem(
        "cg",
        given=Quadratic(SmoothStronglyConvex(L, mu, R)),
        algorithm=conjugate_gradient,
        at={T: 14, L: 1, mu: 0.01, R: 1},
        measure=gap,
        bound=0.99 / np.cosh(14 * np.log(11 / 9)) ** 2 * gap.of(first),
    )
    assert refuted(tight).witness.instance.sizes["d"] == 15


def test_a_schedule_can_be_left_to_the_search():
    h, k = any_sequence("h", 0, 1), Symbol("k", integer=True)
    total = Sum(h(k), (k, 1, T))
    # Drori and Teboulle's bound holds for any steps up to 1/L.
    free = DESCENT.replace(
        params={"step": h(t) / L}, at={T: (1, 4)}, bound=L * R**2 / (4 * total + 2)
    )
    result = check(free, effort="quick")
    assert (result.verdict, result.worst_case) == ("upheld", [])
    assert result.ratio > 0.999
    witness = refuted(free.replace(bound=L * R**2 / (4 * T * h(1) + 2))).witness
    steps = witness.instance.description["h(1), h(2), …"]
    assert len(steps) == witness.at["T"] == 2
    assert steps[1] < steps[0]
    rising = any_sequence("h", 0, 1, decreasing=True)
    sorted_steps = free.replace(
        params={"step": rising(t) / L}, bound=L * R**2 / (4 * T * rising(T) + 2)
    )
    assert check(sorted_steps, effort="quick").verdict == "upheld"


def test_a_rule_for_ties_can_be_left_to_the_search():
    def downhill_or_stay(f, x, L, tie):
        for k in count(1):
            x = [x - f.grad(x) / L, x][int(tie(k))]
            yield x

    pick = any_sequence("pick", 0, 1, whole=True)
    lazy = DESCENT.replace(algorithm=downhill_or_stay, params={"tie": pick(t)}, at={T: 5})
    assert set(refuted(lazy).witness.instance.description["pick(1), pick(2), …"]) == {1}


@pytest.mark.parametrize(("low", "high"), [(1, 0), (0, L), (0, float("inf")), (0, 1.5)])
def test_the_ends_of_a_sequence_are_checked(low, high):
    with pytest.raises(ClaimError, match="the ends of h"):
        any_sequence("h", low, high, whole=True)


def test_the_terminal_says_what_a_verdict_rests_on(cli):
    out = cli("verify", "gd.smooth", "--at", "T=1..3", "--effort", "quick").out
    assert "instances; T = 1 to 3; d = 1 to 12; 1 oracle call a step" in out


@pytest.mark.parametrize(
    ("safe", "longest", "kind"),
    [(120, np.inf, None), (300, 1, None), (300, 1, np.float64)],
    ids=["erratic", "cycling", "cast to floats"],
)
def test_rounding_that_a_long_run_amplifies_refutes_nothing(safe, longest, kind):
    def two_phases(f, x):
        for k in count(1):
            step = (1 if k <= safe else 2.5) * f.grad(x)
            x = np.asarray(x - step / max(1, (step @ step) ** 0.5 / longest), kind)
            yield x

    steps, curvatures = safe * 11 // 6, np.linspace(0, 1, 10_001)
    left = (1 - curvatures) ** safe * (1 - 2.5 * curvatures) ** (steps - safe)
    assert max(curvatures / 2 * left**2) < 0.01
    given, at = Quadratic(SmoothConvex(1, 1)), {T: steps, d: 10}
    theorem = Theorem("true", given=given, algorithm=two_phases, measure=gap, bound=0.01, at=at)
    assert check(theorem, effort="quick").verdict == "inconclusive"


@pytest.mark.parametrize(("cast", "verdict"), [("float", "upheld"), ("NumPy", "inconclusive")])
def test_conjugate_gradients_end_in_d_steps_though_floats_do_not(cast, verdict):
    def conjugate_gradients(f, x):
        g = f.grad(x)
        p = -g
        while True:
            q = f.grad(x + p) - f.grad(x)
            if p @ q > 0 and g @ g > 0:
                step = to_number(g @ g) / to_number(p @ q)
                x, new = x + step * p, g + step * q
                p, g = to_number(new @ new) / to_number(g @ g) * p - new, new
            yield x

    def to_number(value):
        return float(value) if cast == "float" else np.float64(value)

    given, at = Quadratic(SmoothStronglyConvex(10_000, 1, 1)), {T: 10, d: 10}
    ends = {"measure": distance, "bound": 1e-3, "at": at}
    theorem = Theorem("ends", given=given, algorithm=conjugate_gradients, **ends)
    assert check(theorem, effort="quick").verdict == verdict


def test_rounding_on_which_all_neighbours_settle_refutes_nothing():
    roots = 50.5 + 49.5 * np.cos(np.pi * (np.arange(64) + 0.5) / 64)

    def chebyshev(f, x):
        for root in roots:
            x = np.asarray(x - f.grad(x) / root, np.float64)
            yield x

    assert 1 / np.cosh(64 * np.arccosh(101 / 99)) < 1e-5
    given = Quadratic(SmoothStronglyConvex(100, 1, 1))
    theorem = Theorem(
        "true", given=given, algorithm=chebyshev, measure=distance, bound=1e-5, at={T: 64}
    )
    assert check(theorem, effort="quick").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("safe", "unsafe", "step", "kind"),
    [(600, 14, 100, np.float64), pytest.param(1400, 340, 11, None, marks=pytest.mark.slow)],
    ids=["in a few steps", "beyond all the digits"],
)
def test_rounding_that_grows_to_a_limit_refutes_nothing(safe, unsafe, step, kind):
    def within_a_ball(f, x):
        start = x
        for k in count(1):
            u = x - (1 if k <= safe else step) * f.grad(x) - start
            x = np.asarray(start + u / max(1, (u @ u) ** 0.5 / 10), kind)
            yield x

    c = np.linspace(1e-9, 1 - 1e-9, 100_001)  # curvatures
    left = np.exp(safe * np.log(1 - c) + unsafe * np.log(np.maximum(abs(1 - step * c), 1e-300)))
    assert max(c / 2 * left**2) < 0.01
    given, at = Quadratic(SmoothConvex(1, 1)), {T: safe + unsafe, d: 3}
    theorem = Theorem("true", given=given, algorithm=within_a_ball, measure=gap, bound=0.01, at=at)
    assert check(theorem, effort="quick").verdict == "inconclusive"


def test_the_sign_of_what_rounding_leaves_of_a_zero_refutes_nothing():
    def newton_then_sign(f, x):
        x = x - f.grad(x) / f.hessian(x)[0, 0]  # the minimiser
        yield x
        yield x - np.sign(f.grad(x)) / 10

    given = Quadratic(SmoothStronglyConvex(1, 0.01, 1))
    stays = {"measure": distance, "bound": 0.01, "at": {T: 2, d: 1}}
    theorem = Theorem("stays", given=given, algorithm=newton_then_sign, **stays)
    assert check(theorem, effort="quick").verdict == "inconclusive"


def test_a_normalised_step_after_an_exact_one_refutes_nothing():
    def newton_then_normalised(f, x):
        x = x - np.linalg.solve(f.hessian(x), f.grad(x))  # the minimiser
        yield x
        length = np.linalg.norm(g := f.grad(x))
        yield x - 0.1 * g / length if length > 0 else x

    given = Quadratic(SmoothStronglyConvex(1, 0.01, 1))
    stays = {"measure": distance, "bound": 0.01, "at": {T: 2}}
    theorem = Theorem("stays", given=given, algorithm=newton_then_normalised, **stays)
    assert check(theorem).verdict == "inconclusive"


def test_a_cycle_that_is_no_work_of_rounding_refutes_code_that_casts_to_floats():
    def heavy_ball(f, x):
        move = 0
        while True:
            move = 4 / 9 * move - f.grad(x) / 9
            x = np.asarray(x + move, float)
            yield x

    given, at = SmoothStronglyConvex(25, 1, 1), {T: 300}
    theorem = Theorem("cycles", given=given, algorithm=heavy_ball, measure=gap, bound=1e-3, at=at)
    assert check(theorem, effort="quick").verdict == "refuted"


def test_rounding_that_plain_code_amplifies_refutes_nothing():
    def exact_steps(f, x):
        while True:
            g = f.grad(x)
            curved = f.grad(x + g) - g  # far from the origin, little but rounding is left of it
            x = x - (g @ g) / (g @ curved) * g if g @ curved > 0 else x
            yield x

    given = Quadratic(SmoothStronglyConvex(L, mu, R))
    at = {T: 4, L: 1e-3, mu: 1e-11, R: 1, d: 2}
    descends = {"measure": gap, "bound": 1.01 * gap.of(first)}
    theorem = Theorem("descends", given=given, algorithm=exact_steps, at=at, **descends)
    assert check(theorem, effort="quick").verdict == "upheld"


def polyak(f, x, least, L):
    s = 1 / L
    while True:
        g = f.grad(x)
        if g @ g > 0:
            s = (f(x) - least) / (g @ g)
            x = x - s * g
        yield {"x": x, "s": s}


@pytest.mark.parametrize(
    "claim",
    [AtLeast(state("s"), 1 / (2 * L)), AtMost(1 / (2 * L), state("s"))],
    ids=["on the left", "on the right"],
)
def test_a_tight_bound_that_many_digits_exceed_by_their_own_rounding_is_not_refuted(claim):
    """‖∇f‖² ≤ 2L(f − f*), with equality on x²/2."""
    given, params = SmoothConvex(L, R), {"least": minimum}
    theorem = Theorem("true", given=given, algorithm=polyak, params=params, claim=claim)
    verdicts = {check(theorem, effort="quick", seed=seed).verdict for seed in range(4)}
    assert verdicts <= {"upheld", "inconclusive"}


def backtracking(kind, least_step):
    def armijo(f, x, L):
        s = 4 / L
        while True:
            g, value = f.grad(x), f(x)
            while f(x - s * g) > value - s / 2 * (g @ g):
                s /= 2
            x = np.asarray(x - s * g, kind)
            yield {"x": x, "s": s}

    claim, given = AtLeast(state("s"), least_step), SmoothConvex(1, 1)
    return Theorem("armijo", given=given, algorithm=armijo, claim=claim, at={T: (1, 5), d: 1})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "seed"), [(None, 0), (np.float64, 3)], ids=["many digits", "cast to floats"]
)
def test_a_comparison_of_values_that_rounding_has_merged_is_no_tie(kind, seed):
    """By the descent lemma every step of at most 1/L is accepted, and on x²/2 no longer one."""
    true = check(backtracking(kind, 0.5), effort="quick", seed=seed)
    assert true.verdict in ("upheld", "inconclusive")
    assert check(backtracking(kind, 1.01), effort="quick").verdict == "refuted"


def test_a_test_that_holds_with_equality_is_not_left_to_rounding():
    def orthogonal_gradients(f, x):
        """Counts the exact steps after which Powell's test would restart."""
        restarts = 0
        while True:
            g = f.grad(x)
            if (curvature := g @ f.hessian(x) @ g) > 0:
                x = x - (g @ g) / curvature * g
                new = g - (g @ g) / curvature * (f.hessian(x) @ g)
                restarts += bool(abs(new @ g) > 0.2 * (new @ new))
            yield {"x": x, "restarts": restarts}

    given, claim = Quadratic(SmoothStronglyConvex(L, mu, R)), AtMost(state("restarts"), 0)
    theorem = Theorem("t", given=given, algorithm=orthogonal_gradients, claim=claim, at={T: 1})
    verdicts = {check(theorem, effort="quick", seed=seed).verdict for seed in range(3)}
    assert verdicts <= {"upheld", "inconclusive"}


CASTING = """
    import numpy as np
    from tightbound import AtLeast, Theorem
    from tightbound.problems import SmoothConvex, state
    from tightbound.symbols import L, R, T

    def armijo(f, x, L):
        s = 1 / L
        while True:
            g = np.asarray(f.grad(x), dtype=np.float64)
            for _ in range(30):
                if f(x - s * g) <= f(x) - s / 2 * (g @ g):
                    break
                s /= 2
            x = x - s * g
            yield {"x": x, "s": s}

    given, kept = SmoothConvex(L, R), AtLeast(state("s"), 1 / L)
    claim = Theorem("U2", given=given, algorithm=armijo, claim=kept, at={T: (1, 3)})
"""


@pytest.mark.slow
def test_a_cast_in_a_claim_file_is_noticed(cli, write):
    """The descent lemma accepts 1/L, with equality on Lx²/2."""
    out = cli("verify", write("casting.py", CASTING), "--seed", 1, "--jobs", 1).out
    assert "1 inconclusive" in out or "1 upheld" in out


@pytest.mark.parametrize(("share", "verdict"), [(1, "upheld"), (0.99, "refuted")])
def test_exact_line_search_on_quadratics_meets_the_bound_of_kantorovich(share, verdict):
    def steepest_descent(f, x):
        while True:
            x = f.line_search(x, f.grad(x))
            yield x

    given, bound = Quadratic(SmoothStronglyConvex(3, 1, 1)), share / 4 * gap.of(first)
    theorem = Theorem(
        "t", given=given, algorithm=steepest_descent, measure=gap, bound=bound, at={T: 1}
    )
    assert check(theorem, effort="quick").verdict == verdict
