import random
import re

import pytest
import sympy
from sympy import Rational, exp, log, sqrt
from sympy.parsing.sympy_parser import implicit_multiplication, parse_expr, standard_transformations

from tightbound import Theorem, get
from tightbound.core import operators
from tightbound.core.claims import AtLeast
from tightbound.core.operators import dot, norm
from tightbound.core.quantity import Quantity
from tightbound.core.symbols import K, L, R, T, epsilon, gamma, mu, n
from tightbound.notation.describe import describe
from tightbound.notation.horizon import steps_needed
from tightbound.notation.typeset import typeset
from tightbound.problems import SmoothConvex, distance, gap

KAPPA = {"kappa": L / mu}
x, y = (Quantity(name, float) for name in "xy")
value = Quantity("value", float, latex="f(x)")
total = Quantity("total", float, latex=r"\sum_t g_t")


@pytest.mark.parametrize(
    ("expression", "latex"),
    [
        (sqrt(2 * T * log(n)), r"\sqrt{2 T \ln n}"),
        (sqrt(T * log(n) / 2), r"\sqrt{\frac{T \ln n}{2}}"),
        (R / (L * sqrt(T)), r"\frac{R}{L \sqrt{T}}"),
        ((1 - mu / L) ** T * R**2, r"R^{2} \left(1 - \frac{1}{\kappa}\right)^{T}"),
        ((L + mu) / 2 * R * exp(-T), r"\frac{R \left(L + \mu\right)}{2} e^{-T}"),
        (
            T ** Rational(2, 3) * (K * log(T)) ** Rational(1, 3),
            r"T^{2/3} \left(K \ln T\right)^{1/3}",
        ),
        ((1 + log(T)) / T, r"\frac{1 + \ln T}{T}"),
        (log(n, 2) / T, r"\frac{\log_{2} n}{T}"),
        (operators.total(abs(x)), r"\left\| x \right\|_1"),
        (4 / sqrt(15) * L, r"\frac{4 L}{\sqrt{15}}"),
        (L * Quantity("least", float, latex=r"\lambda_+"), r"L \lambda_+"),
        (Rational(99, 100) * L, "0.99 L"),
        (distance**2, r"\|x_{\mathrm{last}} - x^*\|^{2}"),
        (gap**2, r"\left(f(x_{\mathrm{last}}) - f^*\right)^{2}"),
        (L - gap, r"L - \left(f(x_{\mathrm{last}}) - f^*\right)"),
        (total**2, r"\left(\sum_t g_t\right)^{2}"),
        (
            L / 2 * norm(y - x) ** 2 + dot(x, y) + value,
            r"f(x) + \left\langle x, y \right\rangle + \frac{L}{2} \left\| y - x \right\|^{2}",
        ),
    ],
    ids=str,
)
def test_formulas_read_like_a_textbook(expression, latex):
    assert typeset(expression, KAPPA).latex == latex


def read_back(latex):
    """What a reader would take the LaTeX to mean."""
    text = re.sub(r"\\left|\\right", "", latex).replace(r"\cdot", "*")
    text = re.sub(r"\\log_\{2\}", r"(1/log(2)) \\ln", text)
    text = re.sub(r"\\ln (\\?\w+)", r"log(\1)", text).replace(r"\ln ", "log")
    text = text.replace("e^", "E^")
    while "{" in text:
        before = text
        text = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", text)
        text = re.sub(r"(\^|\\sqrt)\{([^{}]*)\}", r"\1(\2)", text)
        assert text != before
    names = {"L": L, "mu": mu, "R": R, "T": T, "gamma": gamma, **KAPPA}
    rules = (*standard_transformations, implicit_multiplication)
    return parse_expr(text.replace("\\", "").replace("^", "**"), names, rules)


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice([L, mu, R, T, gamma, L / mu, *map(Rational, ("2", "3", "1/2", "2/3"))])
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    return rng.choice(
        [a + b, a - b, a * b, -a * b, a / b, sqrt(a) * b, sqrt(a / b), a ** Rational(-2, 3) * b]
        + [b * log(a + 1), a**T * b, b * exp(-a), a**2 / b] * (depth < 3)
    )


@pytest.mark.slow
def test_rearranging_never_changes_the_value():
    rng, compared = random.Random(0), 0
    point = {L: 3.7, mu: 1.3, R: 2.9, T: 5, gamma: 0.6}
    for _ in range(200):
        formula = random_formula(rng, 3)
        wanted = formula.subs(point).evalf()
        is_real = all(part.subs(point).is_real for part in formula.atoms(sympy.Pow, log))
        if is_real and wanted.is_real and not formula.has(sympy.I, sympy.Abs, sympy.E):
            latex = typeset(formula, KAPPA).latex
            assert complex(read_back(latex).subs(point)) == pytest.approx(float(wanted)), latex
            compared += 1
    assert compared > 120


def test_two_limits_on_one_symbol_are_chained():
    conditions = describe(get("gd.distance-monotone")).conditions
    assert [condition.latex for condition in conditions] == [r"0 < h \le 2"]


def test_a_claim_that_an_instance_exists_is_strict():
    claim = describe(Theorem("my", claim=AtLeast(L, 2), exists=True)).claim
    assert claim.text == claim.latex == "L > 2"


def needed(bound, **changes):
    ranges = dict.fromkeys(bound.free_symbols & {mu, epsilon}, (0, 1))
    arguments = changes or {"measure": gap, "bound": bound}
    theorem = Theorem("my", given=SmoothConvex(L, R), ranges=ranges, **arguments)
    return steps_needed(theorem, {"L": 1, "R": 1, "mu": 0.1, "epsilon": 0.5})


@pytest.mark.parametrize(
    ("bound", "count"),
    [
        (2 * L * R**2 / T, 2 * L * R**2 / epsilon),
        (L * R / sqrt(T), L**2 * R**2 / epsilon**2),
        (L * R**2 / (4 * T + 2), L * R**2 / (4 * epsilon) - Rational(1, 2)),
        (R * exp(-T * mu), log(R / epsilon) / mu),
        ((1 - mu / L) ** T * R**2, log(R**2 / epsilon) / log(L / (L - mu))),
    ],
    ids=str,
)
def test_steps_needed_are_the_known_counts(bound, count):
    assert needed(bound).text.endswith(f"T >= {count}")


def test_a_growing_bound_is_taken_per_step():
    assert needed(L * sqrt(T)).text.startswith("bound/T <= ")


def test_the_target_is_not_the_statements_own_epsilon():
    assert needed(epsilon / T).text == "bound <= epsilon' once T >= epsilon/epsilon'"


@pytest.mark.parametrize(
    "bound",
    [
        (1 + log(T)) * L / T,
        L * sympy.harmonic(T) / T,
        2 * sqrt(L * T * log(T)) + R,
        T ** Rational(2, 3) * (L * log(T)) ** Rational(1, 3),
        L / T + R / sqrt(T),
    ],
    ids=str,
)
@pytest.mark.parametrize("target", [3, 0.1, 1e-3])
def test_where_t_occurs_twice_the_count_is_enough_and_not_far_too_many(bound, target):
    said, _, count = needed(bound).text.partition(" once T >= ")
    at = {"L": 5, "R": 2, "epsilon": target}
    steps = max(1, sympy.ceiling(parse_expr(count, at)))
    falling = (bound / T if said.startswith("bound/T") else bound).subs({L: 5, R: 2})
    assert all(falling.subs(T, float(steps * times)).evalf() <= target for times in (1, 2, 100))
    assert target > 1 or falling.subs(T, float(steps // 12)).evalf() > target


def test_a_constant_of_the_instance_may_appear_in_the_count():
    assert needed(2 * value / T).text == "bound <= epsilon once T >= 2*value/epsilon"


@pytest.mark.parametrize(
    "bound", [L, L * T**2, R + 1 / T, R + 1 / sqrt(T), log(T) ** 2 / T, distance / T], ids=str
)
def test_no_count_is_given_where_it_would_be_wrong_or_has_no_closed_form(bound):
    assert needed(bound) is None


def test_a_lower_bound_has_no_count():
    assert needed(1 / T, claim=AtLeast(gap, 1 / T)) is None
