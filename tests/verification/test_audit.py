import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import sympy

import tightbound
from tightbound import AtLeast, AtMost, Equal, Theorem
from tightbound.algorithms.bandits import UCB
from tightbound.algorithms.descent import accelerated_gradient_descent, gradient_descent
from tightbound.core.run import is_batched
from tightbound.problems import SmoothConvex, gap
from tightbound.problems.faults import OF_BANDITS, OF_ORACLES
from tightbound.reports.audit import audited, closing_lines, uncaught
from tightbound.results.finding import PartResult, Verdict
from tightbound.symbols import L, R, T
from tightbound.verification.audits import refute
from tightbound.verification.audits.audit import audit
from tightbound.verification.audits.tighten import tighten

x = sympy.Symbol("x", real=True)
wave = sympy.sin(x) + sympy.cos(x)  # between -ROOT and ROOT
ROOT = 2**0.5


def run(theorem, effort="quick"):
    result = tightbound.check(theorem, effort=effort)
    assert result.verdict == "upheld"
    audit(theorem, result, effort=effort)
    return result


def outcomes(result):
    (part,) = result.parts
    return {change.name: change.outcome for change in (part.audit.tightened, *part.audit.faults)}


def short(id, horizon=6):
    return tightbound.get(id).replace(at={"T": (1, horizon)})


@pytest.mark.slow
def test_a_loose_bound_misses_just_the_faults_under_which_it_is_still_true():
    # With step h/L the worst gap is 1/(4Th + 2): under 2/T for h = 1/4, and for one step fewer.
    result = run(short("gd.smooth"))
    assert outcomes(result) == {
        "tightened": "caught",
        "wrong sign": "caught",
        "long step": "caught",
        "short step": "missed",
        "no projection": "n/a",
        "no momentum": "n/a",
        "off by one": "missed",
    }
    factor = float(result.parts[0].audit.tightened.how.removeprefix("bound × "))
    assert factor == pytest.approx(0.99 * (1 / 26) / (2 / 6), rel=1e-3)
    assert uncaught(audited([result])) == {"gradient_descent": ["short step", "off by one"]}

    tight = run(short("gd.smooth.tight"))
    assert set(outcomes(tight).values()) == {"caught", "n/a"}
    assert uncaught(audited([result, tight])) == {}


@pytest.mark.parametrize(
    ("claim", "how", "amount"),
    [
        (AtMost(wave, 2), "bound ×", 0.99 * ROOT / 2),
        (AtMost(wave - 4, -2), "bound ×", 0.99 * 2 / (4 - ROOT)),
        (AtLeast(wave + 4, 2), "bound ÷", 0.99 * 2 / (4 - ROOT)),
        (AtLeast(wave, -2), "bound ÷", 0.99 * ROOT / 2),
        (AtMost(wave - 2, 0), "bound −", 1.01 * (2 - ROOT)),
        (AtLeast(wave + 2, 0), "bound +", 1.01 * (2 - ROOT)),
    ],
)
def test_a_bound_of_any_sign_is_moved_just_past_the_true_extreme(claim, how, amount):
    (part,) = run(Theorem("wave", claim=claim, ranges={x: (-4, 4)})).parts
    found, number = part.audit.tightened.how.rsplit(" ", 1)
    assert (found, part.audit.tightened.outcome) == (how, "caught")
    assert float(number) == pytest.approx(amount, rel=0.02 if claim.bound == 0 else 1e-3)
    assert part.audit.faults == []


def test_an_identity_notices_a_millionth():
    claim = Equal(sympy.floor(x) + sympy.ceiling(-x), 0)
    (part,) = run(Theorem("floor", claim=claim, ranges={x: (0, 3)})).parts
    assert (part.audit.tightened.how, part.audit.tightened.outcome) == ("bound − 1e-06", "caught")


@pytest.mark.slow
def test_an_exact_formula_does_not_hide_a_broken_algorithm():
    found = outcomes(run(short("mle.gaussian.sgd-mean").only("risk")))
    assert found["tightened"] == found["wrong sign"] == found["long step"] == "caught"


def test_an_exact_probability_is_tightened_in_its_chance_of_failure():
    (part,) = run(short("mle.gaussian.concentration").only("three-sigma")).parts
    assert part.audit.tightened.how.startswith("chance of failure × ")
    assert part.audit.tightened.outcome == "caught"
    assert part.audit.is_certain


@pytest.mark.slow
def test_a_sampled_bound_is_tightened_by_a_margin_that_a_test_detects():
    theorem = short("sgd.convex", 30)
    result = run(theorem)
    (part,) = result.parts
    assert part.audit.tightened.outcome == "caught"
    assert not part.audit.is_certain
    how = tighten(theorem, part, np.random.default_rng(0)).how
    assert 0.3 * part.ratio < float(how.removeprefix("bound × ")) < 0.95 * part.ratio


def test_a_broken_run_that_only_errors_is_not_caught():
    result = run(short("online.gradient-descent"))
    assert outcomes(result)["no projection"] == "error"
    assert "no projection (only errors)" in "\n".join(closing_lines(audited([result])))


class Parabola:
    def grad(self, x):
        return x


def iterates(name, method, **params):
    (fault,) = (fault for fault in OF_ORACLES if fault.name == name)
    return np.ravel(list(islice(fault.inject(method)(Parabola(), np.ones(1), **params), 3)))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wrong sign", [1.5, 1.5**2, 1.5**3]),
        ("long step", [-1, 1, -1]),
        ("short step", [7 / 8, (7 / 8) ** 2, (7 / 8) ** 3]),
        ("off by one", [1, 0.5, 0.25]),
    ],
)
def test_each_fault_is_the_mistake_that_it_names(name, expected):
    assert iterates(name, gradient_descent, step=0.5) == pytest.approx(expected)


def test_restarting_drops_the_momentum_and_keeps_the_schedule():
    params = {"step": lambda t: 1 / (t + 1), "momentum": 0.9}
    found = iterates("no momentum", accelerated_gradient_descent, **params)
    assert found == pytest.approx([1 / 2, 1 / 3, 1 / 4])


def test_built_in_algorithms_stay_batched_and_a_users_does_not_become_so():
    assert all(is_batched(fault.inject(UCB)) for fault in OF_BANDITS)
    assert not any(is_batched(fault.inject(lambda f, x: x)) for fault in OF_ORACLES)


@pytest.mark.slow
def test_a_method_that_computes_its_own_step_is_broken_all_the_same():
    def descent(f, x, L):
        while True:
            x -= f.grad(x) / L
            yield x

    theorem = Theorem(
        "mine",
        given=SmoothConvex(L, R),
        algorithm=descent,
        measure=gap,
        bound=L * R**2 / (4 * T + 2),
        at={T: 2},
    )
    found = outcomes(run(theorem))
    assert [name for name in found if found[name] != "caught"] == ["no projection", "no momentum"]
    assert found["no projection"] == found["no momentum"] == "n/a"


@pytest.mark.slow
def test_the_command_saves_prints_and_shows_the_audit(cli):
    ran = cli("audit", "gd.smooth", "--at", "T=1..3", "--effort", "quick")
    assert ran.status == 0
    assert "faults that no statement catches:\n  gradient_descent: short step, off" in ran.out
    assert ran.results["gd.smooth"]["parts"][0]["audit"]["tightened"]["outcome"] == "caught"
    page = Path("tightbound-report/index.html")
    shown = page.read_text(encoding="utf-8")
    assert "audit: 3 of 5 caught" in shown
    assert "Could this check fail?" in shown
    assert cli("report", "tightbound-report/results.json").status == 0
    assert page.read_text(encoding="utf-8") == shown


def test_verify_does_not_audit(cli):
    ran = cli("verify", "projection.obtuse", "--effort", "quick")
    assert "audit" not in json.dumps(ran.results).replace('"audit": null', "")


def test_a_search_that_cannot_refute_fails_the_audit(cli, monkeypatch):
    monkeypatch.setattr(refute, "decide", lambda *_: PartResult(verdict=Verdict.UPHELD))
    ran = cli("audit", "projection.obtuse", "--effort", "quick")
    assert ran.status == 1
    assert "is false but survived" in ran.out


def test_an_unexpected_verdict_fails_the_audit(cli):
    ran = cli("audit", "gd.smooth", "--bound", "L*R**2/(9*T)", "--effort", "quick")
    assert ran.status == 1
    assert "nothing to audit" in ran.out


@pytest.mark.slow
def test_a_users_file_is_audited_in_its_sandbox(cli, write):
    claims = """
        from tightbound import get

        class Perceptron:
            w = 0

            def predict(self, x):
                return 1 if (self.w * x).sum() >= 0 else -1

            def observe(self, x, y):
                if self.predict(x) != y:
                    self.w = self.w + y * x

        mine = get("perceptron.mistake-bound").replace(id="mine", algorithm=Perceptron)
    """
    ran = cli("audit", write("claims.py", claims), "--at", "T=1..8", "--effort", "quick")
    assert ran.status == 0
    faults = ran.results["mine"]["parts"][0]["audit"]["faults"]
    assert {fault["name"]: fault["outcome"] for fault in faults}["wrong sign"] == "caught"


@pytest.mark.slow
def test_the_search_finds_the_tallest_tooth_of_a_bound_that_is_jagged_in_the_horizon():
    # From the binomial's distribution function on a grid of p, for every T up to 300.
    (part,) = tightbound.check(tightbound.get("mle.coin.stddev").only("tosses-needed")).parts
    assert part.closest.at["T"] == 34
    assert part.ratio == pytest.approx(0.1577, rel=2e-3)


def test_a_sampled_search_reaches_every_family():
    # Choosing the worst hypothesis shows only in the second family.
    erm = tightbound.get("pac.finite-class").part("erm")
    worst = erm.replace(algorithm=erm.given.faults[0].inject(erm.algorithm))
    assert tightbound.check(worst).verdict == "refuted"
