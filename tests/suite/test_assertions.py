import numpy as np
import pytest

from tightbound import ClaimError, Theorem, assert_error, assert_refuted, assert_upheld
from tightbound.problems import SmoothConvex, first, gap

pytestmark = pytest.mark.usefixtures("cli")


def descent(f, x, fault, step):
    yield (x := x - step * f.grad(x))
    if fault == "raises":
        raise KeyError("lost")
    yield x * np.nan if fault == "gives-NaN" else x


def claim(fault, step="1"):
    setting = {"given": SmoothConvex(1, 1), "at": {"T": 2, "d": 1}, "budget": 0.05}
    params = {"fault": fault, "step": step}
    return Theorem(
        "c", algorithm=descent, params=params, measure=gap, bound=gap.of(first), **setting
    )


def test_a_word_is_a_parameter_but_a_slip_in_a_formula_is_refused():
    assert_upheld(claim("none"), effort="quick")
    for slip in (lambda: claim("1/nu"), lambda: claim("none", step="nu")):
        with pytest.raises(ClaimError, match="cannot read the parameter"):
            slip()


def test_a_nan_is_a_fault_with_its_step():
    result = assert_refuted(claim("gives-NaN"), effort="quick")
    assert result.verdict == "error"
    assert "yields NaN at step 2" in result.reason


def test_an_exception_has_to_be_named():
    assert assert_error(claim("raises"), "KeyError", effort="quick").witness
    with pytest.raises(AssertionError, match="expected refuted"):
        assert_refuted(claim("raises"), effort="quick")
    with pytest.raises(AssertionError, match="expected 'ValueError'"):
        assert_error(claim("raises"), "ValueError", effort="quick")
    with pytest.raises(AssertionError, match="expected error"):
        assert_error(claim("none"), "", effort="quick")
