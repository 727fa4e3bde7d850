"""An exception or a NaN comes with a small instance, and with its step."""

import math

import numpy as np
import pytest
from sympy import Interval, Symbol

from tightbound import Theorem, check, in_expectation
from tightbound.problems import SmoothConvex, StochasticBandit, gap, regret
from tightbound.symbols import T
from tightbound.verification.replay import replay


def tiring(fault):
    def descent(f, x):
        for k in range(1, 100):
            x = x - f.grad(x)
            yield fault(x) if k == 37 and len(x) >= 3 else x

    return Theorem("t", given=SmoothConvex(1, 1), algorithm=descent, measure=gap, bound=1)


@pytest.mark.parametrize(
    ("fault", "words"), [(lambda x: [][0], "IndexError"), (lambda x: x * np.nan, "NaN")]
)
def test_a_method_fails_on_the_least_instance_that_shows_it(fault, words):
    theorem = tiring(fault)
    result = check(theorem, effort="quick")
    assert words in result.reason
    assert result.reason.endswith("at step 37")
    assert (result.witness.at["T"], result.witness.instance.sizes["d"]) == (37, 3)
    assert replay(theorem, result.witness).verdict == "error"


def test_a_method_that_asks_the_oracle_for_what_it_lacks_is_told_what_it_has():
    def polyak(f, x):
        g = f.grad(x)
        yield x - (f(x) - f.minimum) / (g @ g) * g

    theorem = Theorem("t", given=SmoothConvex(1, 1), algorithm=polyak, measure=gap, bound=1)
    reason = check(theorem, effort="quick").reason
    assert "'minimum'" in reason
    assert {"grad", "prox", "value"} <= set(reason.partition("it has: ")[2].split(", "))


class Forgetful:
    def __init__(self):
        self.left = 777

    def choose(self):
        return 0

    def observe(self, arm, reward):
        self.left -= 1
        self.rate = 1 / self.left


def test_a_policy_fails_in_its_round_with_the_fewest_arms():
    theorem = Theorem(
        "t",
        given=StochasticBandit(),
        algorithm=Forgetful,
        at={T: (500, 5000)},
        measure=regret,
        bound=T / 2 + 5000,
        holds=in_expectation,
        budget=0.1,
    )
    result = check(theorem, effort="quick")
    assert result.reason.endswith("at step 777")
    assert result.witness.at == {"K": 2, "T": 777}


def test_a_confirmation_does_not_push_a_symbol_past_a_closed_end():
    def overshoot(f, x, h):
        yield x - (3 + math.sqrt(1 - h)) * f.grad(x)

    h = Symbol("h", positive=True)
    claim = {"ranges": {h: Interval(0.5, 1)}, "at": {T: 1}, "measure": gap, "bound": h / 4}
    theorem = Theorem("t", given=SmoothConvex(1, 1), algorithm=overshoot, **claim)
    result = check(theorem, effort="quick")
    assert (result.verdict, result.witness.at["h"]) == ("refuted", 1)
