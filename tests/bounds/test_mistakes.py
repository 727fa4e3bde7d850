"""Each mistake in a claim gets one line with its cause and its remedy."""

import numpy as np
import pytest
import sympy

from tightbound import AtMost, ClaimError, ProblemClass, Quantity, Theorem, check, in_expectation
from tightbound.problems import (
    Constrained,
    Function,
    Functions,
    SmoothConvex,
    StochasticBandit,
    diameter,
    gap,
    regret,
    state,
    with_families,
)
from tightbound.symbols import L, R, T, previous

h = sympy.Symbol("h", positive=True)


def stepping(move):
    def method(f, x):
        while True:
            yield move(f, x)

    return method


def claim(**changes):
    still = stepping(lambda f, x: x)
    return Theorem(
        "mine",
        **{"given": SmoothConvex(L, R), "algorithm": still, "measure": gap, "bound": L * R**2}
        | changes,
    )


def measuring(function):
    return claim(measure=Quantity("q", function))


def family(make):
    return claim(given=with_families(SmoothConvex(L, R), make, only=True))


def square(**changes):
    parts = {"value": lambda x: x @ x, "grad": lambda x: 2 * x, "minimiser": [0], "L": 2}
    return lambda draw: Function(**parts | changes)


def own(test, start=(1,)):
    given = Functions("Own", families=[square(L=None, start=start)], assumptions={"A.": test})
    return claim(given=given, bound=2)


class PullsTooFar:
    def choose(self):
        return 2

    def observe(self, arm, reward):
        pass


class Raw(ProblemClass):
    families = {"raw": lambda draw: 1 / 0}  # noqa: RUF012


MALFORMED = {
    "h is unbound; add ranges={h: (low, high)}": lambda: claim(bound=h),
    "Python bool False; == and != compare at once": lambda: claim(ranges={h: (0, 2)}, where=h == 1),
    "takes no parameter 'lr'; its parameters are": lambda: claim(params={"lr": 1}),
    "a Python function; wrap": lambda: claim(measure=lambda run: 0),
    "claim must be AtMost(a, b)": lambda: Theorem("mine", claim=gap <= L),
    "a Quantity is a name and a function of the run": lambda: Quantity("q", gap),
    "at_least of q must be a number, a formula": lambda: Quantity("q", len, at_least=gap),
    "give state('z', start=...), or let T start at 2": lambda: claim(measure=previous(state("z"))),
    "f.lmo needs a bounded set; use": lambda: claim(algorithm=stepping(lambda f, x: f.lmo(x))),
    "diameter needs a bounded set; use": lambda: claim(
        given=Constrained(SmoothConvex(L, R), "affine"), bound=diameter
    ),
    "raised ZeroDivisionError: division by zero (test_mistakes.py, line": lambda: family(
        lambda draw: 1 / 0
    ),
    "the family 'raw' raised ZeroDivisionError": lambda: Theorem(
        "mine", given=Raw(), claim=AtMost(Quantity("q", lambda run: 0), 1)
    ),
    "returned None; return Function(": lambda: family(lambda draw: None),
    "give the function's smoothness constant as L=": lambda: family(square(L=None)),
    "the minimiser is 0; give a 1-D array": lambda: family(square(minimiser=0)),
    "return one number": lambda: family(square(value=lambda x: x**2)),
    "grad(x) has shape (); use the minimiser's": lambda: family(square(grad=lambda x: 0.0)),
    "the class draws the start": lambda: family(square(start=[1])),
    "two different draws are called 'a'": lambda: family(
        lambda draw: (draw.uniform("a", 0, 1), draw.uniform("a", 0, 2))
    ),
    "above 0 for a scale": lambda: family(lambda draw: draw.scale("a", 0, 1)),
    "has no start; give start=": lambda: own(lambda f, x, y: (0, 0), start=None),
    "return the two sides of left ≤ right": lambda: own(lambda f, x, y: f(x) >= 0),
    "it takes f, x, y, and then": lambda: own(lambda f, x: (0, 0)),
}

FAILING = {
    "shape (2, 1); keep the start's shape": lambda: claim(
        algorithm=stepping(lambda f, x: np.zeros((2, 1)))
    ),
    "returned 2 in round 1; return an int from 0 to 1": lambda: claim(
        given=StochasticBandit(2),
        algorithm=PullsTooFar,
        measure=regret,
        bound=T / 2,
        holds=in_expectation,
    ),
    "gap is NaN here; look for 0/0": lambda: claim(algorithm=stepping(lambda f, x: x * np.nan)),
    "returned instead of yielding; write `yield x`": lambda: claim(algorithm=lambda f, x: x),
    "division by zero (test_mistakes.py, line": lambda: claim(
        algorithm=stepping(lambda f, x: 1 / 0)
    ),
    "the quantity q raised IndexError": lambda: measuring(lambda run: run.x[99]),
    "; did you mean x": lambda: measuring(lambda run: run.xs),
    "run.at has: d, L, R, T": lambda: measuring(lambda run: run.at["mu"]),
    "the quantity q gave None; return a number": lambda: measuring(lambda run: None),
    'read a symbol as run.at["L"]': lambda: measuring(lambda run: L * run.x[0]),
    "run.state.get('z', ...)": lambda: measuring(lambda run: run.state["z"]),
    'yield {"x": x, "z": ...}': lambda: claim(
        algorithm=stepping(lambda f, x: {"x": x}), measure=state("z")
    ),
}


@pytest.mark.parametrize("message", MALFORMED)
def test_a_malformed_claim_is_refused(message):
    with pytest.raises(ClaimError) as caught:
        check(MALFORMED[message](), effort="quick")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("message", FAILING)
def test_code_that_fails_is_an_error_with_its_instance(message):
    result = check(FAILING[message](), effort="quick")
    assert result.verdict == "error"
    assert message in result.reason
    assert result.witness is not None


def test_a_file_without_claims_says_how_to_write_one(cli, write):
    run = cli("verify", write("empty.py", "x = 1"))
    assert run.status == 2
    assert "has no claims; assign one" in run.err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("math.sqrt(T)", "sympy.sqrt"),
        ("np.log(T)", "sympy.sqrt"),
        ("max(T, L)", "sympy.Max"),
        ("0.5 < L < 1", "[0 < h, h < 1]"),
    ],
)
def test_python_arithmetic_on_a_symbol_names_sympys(cli, write, line, remedy):
    imports = "import math, numpy as np; from tightbound.symbols import L, T"
    run = cli("verify", write("claims.py", f"{imports}\n{line}"))
    assert run.status == 2
    assert "line 2" in run.err
    assert remedy in run.err
