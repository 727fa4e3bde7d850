import numpy as np
import pytest

from tightbound import ClaimError, Quantity, Theorem, check
from tightbound.problems import Data


def system(draw):
    d = draw.size("d", 1, 2)
    A, x = 3 * np.eye(d) + draw.uniform("A", -1, 1, (d, d)), draw.uniform("x", -1, 1, d)
    return {"A": A, "b": A @ x, "solution": x}


def checked(solver, inputs=("A", "b")):
    error = Quantity("error", lambda run: max(0, *abs(run.x - run.instance["solution"])))
    given = Data([system], inputs)
    theorem = Theorem("s", given=given, algorithm=solver, measure=error, bound=1e-9, budget=0.1)
    return check(theorem.replace(steps=1), effort="quick")


def in_place(A, b):
    b[:] = np.linalg.solve(A, b)
    return b


def test_a_solver_is_upheld_and_its_transpose_is_refuted():
    assert checked(in_place).verdict == "upheld"
    result = checked(lambda A, b: np.linalg.solve(A.T, b))
    assert result.verdict == "refuted"
    assert {"A", "b", "answer"} <= result.witness.instance.description.keys()


@pytest.mark.parametrize(
    ("solver", "reason"), [(lambda A, b: b * np.nan, "NaN"), (lambda A, b: None, "gave None")]
)
def test_no_answer_is_an_error_even_if_the_measure_passes_over_it(solver, reason):
    result = checked(solver)
    assert result.verdict == "error"
    assert reason in result.reason


def test_an_input_that_the_family_lacks_is_refused():
    with pytest.raises(ClaimError, match="return a dict with A, c"):
        checked(in_place, ["A", "c"])
