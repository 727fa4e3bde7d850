import math

import pytest

import tightbound

QUICK = ("--effort", "quick")


def test_the_fitted_constant_is_the_known_worst_case_and_levels_off(cli):
    run = cli("verify", "gd.smooth", "--bound", "C*L*R**2/T", "--fit", "C", *QUICK)
    assert run.status == 0
    assert run.results["gd.smooth"]["fitted"]["C"] == pytest.approx(1 / 4, rel=1e-3)
    assert "no growth up to T = 100" in run.out


def test_a_rate_that_is_too_fast_needs_a_growing_constant(cli):
    run = cli("verify", "gd.smooth", "--bound", "L*R**2/T**2", "--fit", "C", *QUICK)
    assert run.results["gd.smooth"]["verdict"] == "inconclusive"
    assert "C grows like T^1.00" in run.out
    assert f"{100**2 / 402:.4g} at T = 100," in run.out


@pytest.mark.slow
def test_a_constant_in_an_exponent_is_fitted_from_above(cli):
    bound = ("--bound", "exp(-c*T*mu/L)*R**2", "--at", "kappa=10", "--at", "T=1..20")
    run = cli("verify", "gd.strongly-convex", *bound, "--fit", "c", *QUICK)
    fitted = run.results["gd.strongly-convex"]["fitted"]["c"]
    assert fitted == pytest.approx(-20 * math.log(0.9), rel=1e-3)
    assert "largest c" in run.out


@pytest.mark.slow
def test_a_claim_file_may_leave_the_fitted_constant_unbound(cli, write):
    source = """
        import sympy, tightbound
        from tightbound.symbols import L, R, T
        C = sympy.Symbol("C")
        mine = tightbound.get("gd.smooth").replace(id="mine", bound=C * L * R**2 / T)
    """
    assert cli("verify", write("claims.py", source)).status == 2
    run = cli("verify", "claims.py", "--fit", "C", "--at", "T=1", *QUICK)
    assert run.results["mine"]["fitted"]["C"] == pytest.approx(1 / 6, rel=1e-3)


@pytest.mark.parametrize("name", ["T", "L", "step", "2C"])
def test_only_a_constant_can_be_fitted(cli, name):
    assert cli("verify", "gd.smooth", "--fit", name).status == 2


def test_explain_shows_which_step_each_horizon_means(cli):
    run = cli(
        "verify", "agd.smooth", "--explain", "--param", "step=1/(2*L)", "--at", "T=1..2", *QUICK
    )
    # x²/2 from 1 with step 1/2, and no momentum at first.
    assert "gradient at [1] = [1]; yields x1 = [0.5]" in run.out
    assert "T = 1, after 0 steps: measured 0.5, bound 2" in run.out
    assert "T = 3, after 2 steps: measured 0.03125, bound 0.222222" in run.out


def test_a_notebook_shows_the_verdict_and_keeps_text_as_text():
    theorem = tightbound.get("gd.smooth").replace(title="<script>", bound="L*R**2/100", at={"T": 1})
    html = tightbound.check(theorem, effort="quick")._repr_html_()
    assert "refuted" in html
    assert "T = 1" in html
    assert "<script>" not in html
