"""What a user says about a symbol wins, or the claim is refused with the clash named."""

import pytest
from sympy import Abs, Interval, Rational, Sum, Symbol, exp, factorial, log, oo, sqrt, symbols, tan

from tightbound import AtLeast, ClaimError, Equal, Quantity, Theorem, check, get
from tightbound.algorithms.descent import gradient_descent
from tightbound.problems import SmoothConvex, distance, gap
from tightbound.problems.lemmas import Vectors
from tightbound.symbols import L, R, T, delta, n, t

x, y = symbols("x y", real=True)
m, k = symbols("m k", integer=True)
own_t, own_T = Symbol("t", real=True), Symbol("T", positive=True)
DESCENT = {"given": SmoothConvex(L, R), "algorithm": gradient_descent, "params": {"step": 1 / L}}


def quick(**arguments):
    return check(Theorem("my", **arguments), effort="quick")


@pytest.mark.parametrize("symbol", [own_t, own_T, Symbol("T"), Symbol("t"), "t"], ids=repr)
def test_a_real_t_or_T_is_real(symbol):
    name = str(symbol)
    result = quick(ranges={symbol: (0, 1)}, measure=name, bound=f"{name}^2")
    assert 0 < result.witness.at[name] < 1


def test_a_ranged_t_in_a_parameter_is_a_constant():
    arguments = DESCENT | {"params": {"step": own_t / L}, "at": {T: 1}}
    result = quick(**arguments, ranges={own_t: (0, 3)}, measure=distance, bound=R)
    assert result.witness.at["t"] > 2


def test_beside_an_algorithm_an_own_T_and_t_still_count_the_steps():
    step = 1 / (L * sqrt(Symbol("t", positive=True)))
    theorem = Theorem("my", **DESCENT | {"params": {"step": step}}, measure=gap, bound=L / own_T)
    assert (theorem.claim.bound, theorem.params["step"]) == (L / T, 1 / (L * sqrt(t)))


CLASHES = {
    "delta is declared positive": {"ranges": {delta: (-1, 1)}, "measure": delta},
    "delta is declared positive,": {"ranges": {"delta": Interval(0, 1)}, "measure": delta},
    "declared positive, but": {"ranges": {x: (0, 2), delta: (1 - x, 3)}, "measure": delta},
    "is declared positive": {"at": {delta: (-1, 1)}, "measure": delta},
    "n is declared positive": {"ranges": {n: (0, 5)}, "measure": n},
    "n is a whole number": {"ranges": {n: (0.5, 5)}, "measure": n},
    "T is the horizon, a whole": {**DESCENT, "ranges": {own_T: (0.1, 9)}, "measure": own_T},
    "T is the horizon of Vectors": {"given": Vectors(), "measure": own_T},
    "never negative": {"measure": Symbol("T", integer=True)},
    "t is the step number": {**DESCENT, "params": {"step": t}, "ranges": {t: (1, 2)}, "measure": 0},
    "even=True": {"measure": Symbol("e", even=True, positive=True)},
    "both a symbol and a quantity": {**DESCENT, "measure": Quantity("L", lambda run: 1)},
    "false for every value": {"where": delta < 0, "measure": delta},
    "n is declared positive, but its": {"measure": Sum(Abs(n), (n, -2, 2))},
    "d is a size of": {**DESCENT, "ranges": {Symbol("d", real=True): (0, 1)}, "measure": "d"},
}


@pytest.mark.parametrize("words", CLASHES)
def test_a_clash_is_named(words):
    with pytest.raises(ClaimError, match=words):
        quick(**CLASHES[words], bound=1)


def test_a_range_that_only_seems_to_clash_is_kept():
    ranges = {x: (0, 2), delta: (1 - x, 3)}
    assert quick(ranges=ranges, where=x <= 1, measure=0, bound=delta).verdict == "proved"


@pytest.mark.parametrize(
    "arguments",
    [
        {"ranges": {x: (0, 1)}, "claim": Equal((9 * x**2 - 1) / (3 * x - 1), 3 * x + 1)},
        {"ranges": {x: (0, 2)}, "claim": Equal((x**4 - 4) / (x**2 - 2), x**2 + 2)},
        {"ranges": {m: (1, 900)}, "claim": Equal((m**2 - 777**2) / (m - 777), m + 777)},
        {"claim": Equal((x**2 - y**2) / (x - y), x + y)},
        {"ranges": {x: (-3, 2)}, "claim": AtLeast(sqrt(x) + x**2, sqrt(x))},
    ],
    ids=lambda arguments: str(arguments["claim"]),
)
def test_a_side_that_is_undefined_in_the_range_is_an_error(arguments):
    assert quick(**arguments).verdict == "error"


@pytest.mark.slow
def test_a_pole_that_is_not_found_still_bars_a_proof():
    assert quick(ranges={x: (0, 2)}, claim=AtLeast(tan(x) + 1, tan(x))).verdict != "proved"


@pytest.mark.parametrize(
    "domain",
    [{"ranges": {x: (1, 2)}}, {"where": x > 1}, {"ranges": {y: (1, 2), x: (y, 3)}}],
    ids=str,
)
def test_a_side_that_is_defined_in_the_range_is_proved(domain):
    claim = Equal((x**2 - 1) / (x - 1) + log(x - 1), x + 1 + log(x - 1))
    assert quick(**domain, claim=claim).verdict == "proved"


def test_nothing_is_proved_of_an_empty_domain():
    assert quick(where=[x**2 < 1, x**4 > 2], measure=x, bound=x).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("arguments", "at"),
    [
        ({"measure": n, "bound": 10}, {"n": 11}),
        ({"measure": log(n), "bound": 15}, {"n": 3_269_018}),
        ({"measure": -m, "bound": 500}, {"m": -501}),
        ({"ranges": {m: (-oo, -50)}, "measure": m**2, "bound": 10**4}, {"m": -101}),
        ({"measure": 1, "bound": Abs(m) + Abs(k + 3)}, {"m": 0, "k": -3}),
        ({"measure": n**2, "bound": 2**n}, {"n": 3}),
        ({"measure": T, "bound": 5000}, {"T": 5001}),
    ],
    ids=str,
)
def test_a_whole_number_is_searched_far_and_on_both_sides_of_0(arguments, at):
    assert quick(**arguments).witness.at == at


def test_a_real_number_alone_is_searched_far():
    assert quick(measure=delta, bound=10**7).verdict == "refuted"


def test_a_whole_number_beside_an_algorithm_is_searched_far():
    variant = get("gd.smooth").replace(
        ranges={n: (1, oo)}, bound=50 * L * R**2 / (n * T), at={T: 1}
    )
    assert check(variant, effort="quick").witness.at["n"] > 300


@pytest.mark.parametrize(
    ("measure", "bound"),
    [(2**n / (3**n + 1), 1), (factorial(n) / n**n, 1), (exp(x) / (1 + exp(x)), Rational(3, 2))],
    ids=str,
)
def test_an_overflow_inside_a_true_claim_is_no_error(measure, bound):
    assert quick(measure=measure, bound=bound).verdict in ("upheld", "proved")
