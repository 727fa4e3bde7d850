"""How much is proved, and what it costs: the two courses, and claims about a user's generators."""

import time
from itertools import count

import pytest
from sympy import Symbol, log, oo

from tightbound import Theorem, catalogue, check, in_expectation
from tightbound.problems import (
    Cocoercive,
    Constrained,
    LipschitzConvex,
    Noisy,
    Nonexpansive,
    SmoothConvex,
    SmoothStronglyConvex,
    diameter,
    distance,
    gap,
    gradient_norm,
    residual,
)
from tightbound.symbols import B, L, R, T, mu

h, sigma = Symbol("h", positive=True), Symbol("sigma", positive=True)


def short_steps(f, x, L):
    while True:
        x = x - f.grad(x) / (3 * L)
        yield x


def descent(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x


def implicit(f, x, h):
    while True:
        x = f.prox(x, h)
        yield x


def double_averaging(f, x, h):
    z = x
    for k in count(1):
        z = z - h * f.grad(x)
        x = (k * x + z) / (k + 1)
        yield x


def tseng(f, x, L):
    z = x
    for k in count():
        theta = 2 / (k + 2)
        y = (1 - theta) * x + theta * z
        z = f.project(z - f.grad(y) / (theta * L))
        x = (1 - theta) * x + theta * z
        yield x


def forward(A, x, L):
    while True:
        x = x - A(x) / L
        yield x


def mean_of_vertices(f, x):
    for k in count(1):
        x = x + (f.lmo(f.grad(x)) - x) / k
        yield x


def damped(A, x):
    while True:
        x = (2 * x + A(x)) / 3
        yield x


SMOOTH, STRONG = SmoothConvex(L, R), SmoothStronglyConvex(L, mu, R)
CLAIMS = [
    Theorem(
        "short-steps",
        given=SMOOTH,
        algorithm=short_steps,
        measure=gap,
        bound=3 * L * R**2 / (4 * T + 6),
    ),
    Theorem(
        "long-steps",
        given=SMOOTH,
        algorithm=descent,
        params={"step": 3 / (2 * L)},
        measure=gap,
        bound=8 * L * R**2 / (3 * T),
    ),
    Theorem(
        "implicit",
        given=STRONG,
        algorithm=implicit,
        ranges={h: (0, oo)},
        measure=distance,
        bound=R / (1 + h * mu) ** T,
    ),
    Theorem(
        "double-averaging",
        given=LipschitzConvex(B, R),
        algorithm=double_averaging,
        ranges={h: (0, oo)},
        measure=gap,
        bound=R**2 / (2 * h * (T + 1)) + h * B**2 / 2,
    ),
    Theorem(
        "tseng",
        given=Constrained(SMOOTH),
        algorithm=tseng,
        measure=gap,
        bound=2 * L * R**2 / (T + 1) ** 2,
    ),
    Theorem(
        "gradient",
        given=STRONG,
        algorithm=descent,
        params={"step": 1 / L},
        measure=gradient_norm,
        bound=(1 - mu / L) ** T * L * R,
    ),
    Theorem(
        "forward",
        given=Cocoercive(L, R),
        algorithm=forward,
        measure=residual**2,
        bound=L**2 * R**2 / (T + 1),
    ),
    Theorem(
        "mean-of-vertices",
        given=Constrained(SMOOTH, ["polytope"]),
        algorithm=mean_of_vertices,
        measure=gap,
        bound=L * diameter**2 * (1 + log(T)) / (2 * T),
    ),
    Theorem(
        "noisy",
        given=Noisy(STRONG, sigma),
        algorithm=descent,
        params={"step": 1 / (2 * L)},
        holds=in_expectation,
        measure=distance**2,
        bound=(1 - mu / (2 * L)) ** T * R**2 + sigma**2 / (2 * mu * L),
    ),
    Theorem(
        "damped",
        given=Nonexpansive(R),
        algorithm=damped,
        measure=residual**2,
        bound=9 * R**2 / (2 * (T + 1)),
    ),
]


def verdict_and_seconds(theorem):
    started = time.process_time()
    return check(theorem, proof="default").verdict, time.process_time() - started


def test_true_bounds_about_plain_generators(benchmark):
    found = benchmark.pedantic(lambda: {claim.id: verdict_and_seconds(claim) for claim in CLAIMS})
    for id, (verdict, seconds) in found.items():
        print(f"\n{id}: {verdict} in {seconds:.1f} s", end="")
    assert {verdict for verdict, _ in found.values()} <= {"proved", "upheld"}
    assert sum(verdict == "proved" for verdict, _ in found.values()) >= 8
    assert max(seconds for _, seconds in found.values()) < 10


@pytest.mark.parametrize(("course", "least"), [("cs295", 40), ("literature", 30)])
def test_a_course(benchmark, monkeypatch, course, least):
    from tightbound.proofs import prover

    spent, plain = [], prover.prove

    def timed(*arguments, **keywords):
        started = time.process_time()
        try:
            return plain(*arguments, **keywords)
        finally:
            spent.append(time.process_time() - started)

    monkeypatch.setattr(prover, "prove", timed)
    found = benchmark.pedantic(lambda: [verdict_and_seconds(each) for each in catalogue(course)])
    proved, whole = sum(v == "proved" for v, _ in found), sum(seconds for _, seconds in found)
    print(f"\n{course}: {proved} of {len(found)} proved; {sum(spent):.0f} s of {whole:.0f} s")
    assert proved >= least
