"""A formula reads as people type or paste it, or the message names what is wrong with it."""

import pytest
from sympy import Abs, E, Max, Symbol, exp, log, sqrt

from tightbound import ClaimError, Theorem, get
from tightbound.problems import distance, gap, mean
from tightbound.symbols import L, O, R, T, mu

STRONG = get("gd.strongly-convex")
MEANT = {
    "2LR^2/T": 2 * L * R**2 / T,
    "2 L R² / T": 2 * L * R**2 / T,
    "L·R²⋅T⁻¹": L * R**2 / T,
    "L^2R^2/μ": L**2 * R**2 / mu,
    "µR²/2": mu * R**2 / 2,
    "(1 − 1/κ)ᵀ R²": (1 - mu / L) ** T * R**2,
    "(1\u00a0–\u2009μ/L)^(2T)": (1 - mu / L) ** (2 * T),
    "LR/√T": L * R / sqrt(T),
    "√(2T)·R": sqrt(2 * T) * R,
    "R√κ": R * sqrt(L / mu),
    "|L − 2|R": Abs(L - 2) * R,
    "||L − 1| − |R||": Abs(Abs(L - 1) - R),
    "Re^(−T/κ)": R * exp(-T * mu / L),
    "e^T": E**T,
    "2e-3L": L / 500,
    "½LR²": L * R**2 / 2,
    "L(T+1)[R+1]": L * (T + 1) * (R + 1),
    "ln T/T": log(T) / T,
    "log²(T)": log(T) ** 2,
    "max{L, R}": Max(L, R),
    "\ufeff𝐿×𝑅÷𝑇\r\n": L * R / T,
    "-R^2 + 2^-T": -(R**2) + 2**-T,
    "2gap.of(mean.without_start) + distance": 2 * gap.of(mean.without_start) + distance,
}
UNCLEAR = {
    "LR²/2T": "a/(b*c)",
    "(1-mu/L)^2T": "a^(b*c)",
    "√2T": "how far √ reaches",
    "ln 2T": "how far ln reaches",
    r"\frac{L}{T}": "LaTeX",
    "gap ≤ L": "comparison",
    "0,5*L": "0.5",
    "2*(L": ") is missing",
    "R2": "unknown name 'R2'",
    "beta*L": "unknown name 'beta'",
    "L +": "missing",
    "__import__('os')": "not arithmetic",
}


@pytest.mark.parametrize("text", MEANT)
def test_it_reads_as_meant(text):
    assert STRONG.replace(bound=text).claim.bound == MEANT[text]


@pytest.mark.parametrize("text", UNCLEAR)
def test_what_is_unclear_is_refused_with_its_cause(text):
    with pytest.raises(ClaimError) as error:
        STRONG.replace(bound=text)
    assert UNCLEAR[text] in str(error.value)


def test_an_order_without_symbols_is_read():
    assert Theorem("o", measure=1 / T, bound="O(1)").claim.bound == O(1)


def test_a_run_of_letters_with_two_readings_is_refused():
    ranges = dict.fromkeys(("a", "b", "c", "ab", "bc"), (0, 1))
    with pytest.raises(ClaimError, match="write the \\*"):
        Theorem("my", ranges=ranges, measure="abc", bound=1)


def test_a_greek_symbol_answers_to_both_spellings():
    own = Symbol("α", positive=True)
    assert Theorem("my", ranges={own: (0, 1)}, measure="alpha α", bound=1).claim.measure == own**2


def test_options_take_greek_names(cli):
    options = ["--at", "κ=4", "--at", "T=2", "--param", "η=1/L", "--effort", "quick"]
    (result,) = cli("verify", "gd.strongly-convex", *options).results.values()
    at = result["parts"][0]["closest"]["at"]
    assert at["L"] / at["mu"] == pytest.approx(4)
