"""Exact worst cases against closed forms, and what they add to a verdict."""

import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy

from tightbound import ClaimError, Theorem, Verdict, check, get
from tightbound.algorithms.descent import gradient_descent, projected_gradient_descent
from tightbound.problems import (
    Constrained,
    LipschitzConvex,
    Smooth,
    SmoothConvex,
    SmoothStronglyConvex,
    average,
    best,
    distance,
    first,
    gap,
    gradient_norm,
    mean,
)
from tightbound.problems.first_order.measures import suffix_mean, weighted_mean
from tightbound.results.worst_case import WorstCase, certified_at
from tightbound.symbols import L, R, T, mu, t
from tightbound.verification.check import worst_case
from tightbound.verification.replay import replay

CONVEX, LIPSCHITZ = SmoothConvex(L, R), LipschitzConvex(L, R)
STRONG = SmoothStronglyConvex(L, mu, R)
HEAVY_BALL = 0.0477202  # its worst gap after 6 steps, with step 1/L and momentum 0.5


def heavy_ball(f, x, step):
    before = x
    while True:
        x, before = x - step * f.grad(x) + 0.5 * (x - before), x
        yield x


def optimised_gradient_method(f, x, step, T):
    y, theta = x, 1.0
    for k in range(1, T + 1):
        y, y_before = x - step * f.grad(x), y
        theta, before = (1 + math.sqrt(1 + (8 if k == T else 4) * theta**2)) / 2, theta
        x = y + (before - 1) / theta * (y - y_before) + before / theta * (y - x)
        yield x


def claim(algorithm=gradient_descent, horizon=3, *, step=1 / L, at=None, **changes):
    arguments = {"given": CONVEX, "measure": gap, "bound": 10**12, **changes}
    at = {T: horizon, **(at or {})}
    return Theorem("x", algorithm=algorithm, params={"step": step}, at=at, **arguments)


def interval(*arguments, **changes):
    (case,) = worst_case(claim(*arguments, **changes)).worst_case
    return case


def assert_pins(case, truth):
    assert truth * (1 - 5e-6) <= case.attained <= truth * (1 + 1e-11)
    assert truth <= case.certified <= truth * (1 + 5e-6)


@pytest.mark.parametrize("horizon", [1, 2, 5, 10])
@pytest.mark.parametrize("h", [0.5, 1, 1.5, 1.9, 3])
def test_gradient_descent(h, horizon):
    truth = max(1 / (2 * horizon * h + 1), (1 - h) ** (2 * horizon)) / 2
    assert_pins(interval(gradient_descent, horizon, step=h / L), truth)


@pytest.mark.parametrize(
    ("horizon", "printed"), [(1, 0.125), (2, 0.0618942), (5, 0.0185881), (10, 0.00628648)]
)
def test_the_optimised_gradient_method(horizon, printed):
    theta = 1.0
    for k in range(1, horizon + 1):
        theta = (1 + math.sqrt(1 + (8 if k == horizon else 4) * theta**2)) / 2
    assert 1 / (2 * theta**2) == pytest.approx(printed, rel=3e-6)
    assert_pins(interval(optimised_gradient_method, horizon), 1 / (2 * theta**2))


PROJECTED = {"algorithm": projected_gradient_descent}
FALLING = R * (T + 1 - t) / (L * (T + 1) ** sympy.Rational(3, 2))
CONSTANT = R / (L * sympy.sqrt(T + 1))
CLOSED_FORMS = {
    "gradient norm": ({"measure": gradient_norm}, 1 / 4),
    "best gap": ({"measure": gap.of(best)}, 1 / 14),
    "no steps": ({"horizon": 0}, 1 / 2),
    "contraction": ({"given": STRONG, "measure": distance**2}, 0.9**6),
    "long step": ({"given": STRONG, "measure": distance, "step": 1.95 / L}, 0.95**3),
    "tiny": ({"given": STRONG, "measure": distance**2, "horizon": 14, "at": {mu: 0.75}}, 4.0**-28),
    "average": ({"given": STRONG, "measure": distance.of(average)}, (1 - 0.9**4) / 0.4),
    "without start": (
        {"given": STRONG, "measure": distance.of(mean.without_start)},
        (0.9 + 0.81 + 0.729) / 3,
    ),
    "weighted": (
        {"given": STRONG, "measure": distance.of(weighted_mean)},
        0.1 + 0.18 + 0.243 + 0.2916,
    ),
    "suffix": ({"given": STRONG, "measure": distance.of(suffix_mean)}, (0.81 + 0.729) / 2),
    "last subgradient": ({"given": LIPSCHITZ, "step": FALLING}, 1 / 2),
    "mean subgradient": ({"given": LIPSCHITZ, "step": CONSTANT, "measure": gap.of(mean)}, 1 / 2),
    "differentiable": ({"given": LipschitzConvex(L, R, differentiable=True), "step": FALLING}, 0.5),
    "projected": ({**PROJECTED, "given": Constrained(CONVEX)}, 1 / 12),
    "projected contraction": (
        {**PROJECTED, "given": Constrained(STRONG), "measure": distance},
        0.729,
    ),
    "projected subgradient": ({**PROJECTED, "given": Constrained(LIPSCHITZ), "step": FALLING}, 0.5),
    "stationary": (
        {"given": Smooth(L, R), "measure": gradient_norm.of(best) ** 2, "bound": 9 * gap.of(first)},
        4 / (3 * 3 + 2),
    ),
}


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_closed_forms(name):
    changes, truth = CLOSED_FORMS[name]
    assert_pins(interval(**changes), truth)


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("best gap", 3 * 7**2),
        ("gradient norm", 3 * 7),
        ("average", 7),
        ("last subgradient", 3 * 7),
        ("projected", 3 * 7**2),
        ("stationary", 3),
    ],
)
def test_values_are_in_the_symbols_units(name, factor):
    changes, truth = CLOSED_FORMS[name]
    assert_pins(interval(**changes, at={L: 3, R: 7}), factor * truth)


def test_symbols_are_at_one_unless_that_is_degenerate_or_excluded():
    h = sympy.Symbol("h", positive=True)
    case = interval(given=STRONG, step=h / L, ranges={h: (0, 1)})
    assert case.at == {"T": 3, "L": 1, "mu": 0.1, "R": 1, "h": 0.5}


def test_a_confined_dimension_is_respected():
    result = worst_case(claim(heavy_ball, 6, bound=0, at={"d": 1}))
    assert result.witness.at["d"] == 1
    assert np.shape(result.witness.instance.values["start"]) == (1,)
    assert result.worst_case[0].attained < HEAVY_BALL < result.worst_case[0].certified


def test_heavy_ball_is_refuted_just_under_its_worst_case():
    theorem = claim(heavy_ball, 6, bound=0.99 * HEAVY_BALL * L * R**2)
    result = check(theorem, effort="quick")
    assert result.verdict is Verdict.REFUTED
    assert result.witness.measured == pytest.approx(HEAVY_BALL, rel=1e-5)
    assert not result.worst_case[0].within_bound
    assert replay(theorem, result.witness).verdict is Verdict.REFUTED


def test_heavy_ball_is_certified_just_over_its_worst_case():
    result = check(claim(heavy_ball, 6, bound=1.01 * HEAVY_BALL * L * R**2), effort="quick")
    assert result.verdict is Verdict.UPHELD
    assert result.ratio == pytest.approx(1 / 1.01, rel=1e-5)
    assert "The bound is certified at T = 6, with L = 1, R = 1." in result.notes


@pytest.mark.parametrize("name", ["best gap", "contraction", "differentiable", "projected"])
def test_a_built_in_method_is_refuted_in_rationals_but_never_at_the_truth(name):
    changes, truth = CLOSED_FORMS[name]
    exact = sympy.nsimplify(truth, rational=True, tolerance=1e-14)
    under = worst_case(claim(**changes, bound=exact * sympy.Rational(99_999, 100_000)))
    assert under.witness.confirmed == "rerun in exact rationals"
    tight = worst_case(claim(**changes, bound=exact).replace(at=under.worst_case[0].at))
    assert tight.verdict is Verdict.UPHELD
    assert not tight.worst_case[0].within_bound


def test_a_class_that_assumes_more_gets_no_interpolant():
    class Quadratics(SmoothConvex):
        families = {"quadratic": CONVEX.families["quadratic"]}  # noqa: RUF012

    for given in (Quadratics(L, R), Constrained(Quadratics(L, R)), Constrained(CONVEX, "box")):
        result = worst_case(claim(projected_gradient_descent, given=given, bound=0))
        assert not result.witness or result.witness.instance.family in given.families
        assert bool(result.witness) == (getattr(given, "sets", None) != ("box",))
        assert not given.extra_families


def test_an_unbounded_worst_case_has_no_certificate():
    case = interval(**PROJECTED, given=Constrained(CONVEX), measure=gradient_norm)
    assert case.attained > 50
    assert (case.certified, case.reason) == (None, "the class puts no limit on the measure")


def test_a_dropped_projection_is_named():
    assert "outside the set" in worst_case(claim(given=Constrained(CONVEX))).reason


def test_an_absurd_step_gets_a_reason_and_no_number():
    result = worst_case(claim(step=1e30 / L))
    assert result.worst_case == []
    assert "times the usual length" in result.reason


def test_too_many_steps_are_refused_at_once():
    with pytest.raises(ClaimError, match="limit of 40 steps"):
        worst_case(claim(horizon=(1, 41)))


def test_the_command_writes_each_interval_and_certificate(cli):
    run = cli("worst-case", "gd.smooth", "--at", "T=1..3", "--param", "step=0.5/L", "--out", "w")
    assert run.status == 0
    (result,) = json.loads(Path("w/results.json").read_text())["results"]
    assert [case["T"] for case in result["worst_case"]] == [1, 2, 3]
    for case in result["worst_case"]:
        assert case["attained"] - 1e-12 <= 1 / (2 * case["T"] + 2) <= case["certified"]
        assert f"{case['certified']:.10g}" in run.out
        assert cli("replay", f"w/certificates/gd.smooth/T{case['T']}.json").status == 0


def test_verify_says_certified_only_where_the_certificate_is_within_the_bound(cli):
    run = cli("verify", "gd.smooth", "gd.smooth.tight", "--effort", "quick", "--jobs", 1)
    rows = {line.split()[0]: line for line in run.out.splitlines() if " upheld " in line}
    assert "certified at T = 1, 2, with L = 1, R = 1" in rows["gd.smooth"]
    assert "certified" not in rows["gd.smooth.tight"]


def test_a_certificate_names_the_values_that_it_covers():
    cases = [
        WorstCase(T=t, attained=1, certified=1, within_bound=t < 3, at={"T": t, "h": 0.5, "s": t})
        for t in (1, 2, 3)
    ]
    assert certified_at(cases) == "certified at T = 1, 2, with h = 0.5, one s for each T"


@pytest.mark.parametrize(("factor", "is_tight"), [(1, True), (1.01, False), (0.999_999, False)])
def test_a_tight_bound_is_told_how_nearly_it_is_proved(factor, is_tight):
    notes = worst_case(claim(horizon=2, bound=factor * L * R**2 / 10)).notes
    tight = "The bound is tight at T = 2, with L = 1, R = 1: certificates prove it to within 6e-07"
    assert any(note.startswith(tight) for note in notes) == is_tight


def test_the_command_outlives_code_that_ends_its_process(cli, write):
    write("m.py", "import os\ndef method(f, x):\n    yield os._exit(3)\n")
    run = cli("worst-case", "gd.smooth", "--algorithm", "m.py:method", "--at", "T=2")
    assert run.status == 1
    assert "the process ended (exit status 3)" in run.out


def test_a_witness_cannot_leave_the_class():
    theorem = get("gd.smooth.tight").replace(bound=0, at={T: 2})
    witness = worst_case(theorem).witness
    values = witness.instance.values | {"heights": [-1, -1, -1]}
    with pytest.raises(ClaimError, match="heights is outside"):
        replay(theorem, replace(witness, instance=replace(witness.instance, values=values)))
