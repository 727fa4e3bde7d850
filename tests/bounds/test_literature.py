"""The literature's worst cases, against the values that PEPit gives for the same settings."""

import pytest

from tightbound import assert_upheld, catalogue, check, get, worst_case
from tightbound.symbols import L, t

NO_BOUND = {"bound": 1e9}
# The statement, what is changed in it, its symbols, and its worst case after three steps.
KNOWN = [
    ("gradient-descent", {}, {"L": 3, "h": 1}, 0.214285714),
    ("nesterov", {}, {}, 0.0666666671),
    ("nesterov.strongly-convex", {}, {"mu": 0.1}, 0.215389703),
    ("optimised-gradient", {}, {"L": 3}, 0.113077197),
    ("optimised-gradient.gradient", {}, {"L": 3}, 0.452308767),
    ("subgradient", {}, {"L": 2}, 1),
    ("quadratic-growth.decreasing-steps", {}, {}, 0.150048925),
    (
        "quadratic-growth.decreasing-steps",
        {"params": {"step": 0.2 / L}, **NO_BOUND},
        {},
        0.22727273,
    ),
    ("quadratic-growth.heavy-ball", {}, {}, 0.125),
    ("frank-wolfe", {}, {}, 0.227848102),
    ("proximal-point", {}, {"h": 3}, 0.0277777779),
    ("proximal-gradient", {}, {"mu": 0.1, "h": 1}, 0.531441007),
    ("fista", {}, {}, 0.0761787884),
    ("fista.simple", {}, {}, 0.0769230786),
    ("krasnoselskii-mann", {}, {"h": 0.75}, 4 * 0.140624999),
    ("krasnoselskii-mann", {"params": {"step": t / (t + 1)}, **NO_BOUND}, {}, 4 * 0.119633711),
    ("halpern", {}, {}, 0.250000012),
    ("halpern.contraction", {}, {"rho": 1 / 1.1}, 0.169211588),
    ("monotone.proximal-point", {}, {"h": 2}, 0.148148155),
    ("monotone.accelerated", {}, {"h": 2}, 0.111111128 / 4),
    ("monotone.strongly", {}, {"mu": 0.05}, 0.0912733553),
]
each_known = pytest.mark.parametrize(
    ("id", "changes", "at", "value"), KNOWN, ids=[row[0] for row in KNOWN]
)


def solved(id, changes, at):
    theorem = get(f"lit.{id}").replace(**changes, at={**at, "T": 3})
    (case,) = worst_case(theorem).worst_case
    return theorem.replace(at=case.at, budget=0.1), case


@each_known
def test_the_worst_case_is_attained_and_certified(id, changes, at, value):
    _, case = solved(id, changes, at)
    assert (case.attained, case.certified) == pytest.approx((value, value), rel=1e-5)


@pytest.mark.slow
@each_known
def test_a_check_tells_the_worst_case_from_one_per_cent_less(id, changes, at, value):
    theorem, case = solved(id, changes, at)
    for share, verdict in ((0.99, "refuted"), (1.001, "upheld")):
        bound = f"{share * value!r} * ({case.per or 1})"
        assert check(theorem.replace(bound=bound), effort="quick").verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize("theorem", catalogue("literature"), ids=lambda theorem: theorem.id)
def test_statement(theorem):
    assert_upheld(theorem, effort="quick")
