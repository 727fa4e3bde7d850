"""What every problem class and every batched algorithm in the catalogue must satisfy."""

import numpy as np
import pytest
from hypothesis import given, settings

from tightbound import catalogue
from tightbound.core.draw import Size
from tightbound.problems import SmoothConvex, SmoothStronglyConvex
from tightbound.problems.first_order.audit import broken_assumptions, points_to_try
from tightbound.strategies import instances
from tightbound.symbols import L, R, mu
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.space import Space, at_fraction
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import Runner

PARTS = {
    f"{theorem.id}:{name}".rstrip(":"): part
    for theorem in catalogue()
    for name, part in theorem.parts.items()
}
BY_CLASS = {(repr(p.given), *p.given.families): (id, p) for id, p in reversed(PARTS.items())}
FAMILIES = [
    pytest.param(part, family, id=f"{id}-{family}")
    for id, part in BY_CLASS.values()
    for family in part.given.families
    if family
]
BATCHED = {
    id: part
    for id, part in PARTS.items()
    if part.algorithm and Runner(part).batched and not part.given.random
    if "rng" not in part.keywords
}


def batches(part, family, *, structures, count):
    """Random examples, with many values at their extremes, at short horizons."""
    space, rng = Space(part), np.random.default_rng(0)

    def anywhere(name, size):
        return at_fraction(
            Size(size.low, min(size.high, size.low + 20), size.is_choice), rng.random()
        )

    for seed in range(structures):
        if structure := space.structure(family, {}, anywhere):
            yield space.examples(structure, sample(structure, count, rng), seed)


@pytest.mark.slow
@pytest.mark.parametrize(("part", "family"), FAMILIES)
def test_each_family_meets_the_assumptions_of_its_class(part, family):
    runner = Runner(part)
    with isolated():
        for batch in batches(part, family, structures=6, count=4):
            for example in map(batch.select, np.flatnonzero(runner.admits(batch))):
                assert list(part.given.audit(runner.run(example).run)) == [], example


@pytest.mark.parametrize("part", BATCHED.values(), ids=BATCHED)
def test_a_batch_equals_plain_runs_of_one_instance(part):
    runner = Runner(part)
    with isolated():
        for family in part.given.families:
            for batch in batches(part, family, structures=1, count=5):
                together = runner.read(batch)
                for column in range(5):
                    alone = runner.read(batch.select(column))
                    tolerance = np.nan_to_num(alone.error) + 1e-300
                    np.testing.assert_allclose(
                        together.measured[column], alone.measured, rtol=1e-6, atol=tolerance
                    )


@pytest.mark.parametrize(
    ("claimed", "constants", "words"),
    [
        (SmoothConvex(L, R), {"L": 0.5}, "L-Lipschitz"),
        (SmoothStronglyConvex(L, mu, R), {"L": 2, "mu": 1.5}, "mu-strongly convex"),
    ],
)
def test_the_audit_notices_a_broken_promise(claimed, constants, words):
    space, runner = Space(PARTS["gd.smooth"]), Runner(PARTS["gd.smooth"])
    structure = space.structure("quadratic", {})
    run = runner.run(space.examples(structure, structure.simplest, 0)).run  # x²/2
    conditions = claimed.interpolation.conditions
    assert words in "".join(broken_assumptions(run.f, points_to_try(run), conditions, constants))


@settings(max_examples=60)
@given(instances(SmoothConvex(L, R), at={"L": 2, "R": 1}))
def test_the_public_strategy_gives_functions_whose_gradient_is_their_derivative(f):
    direction = np.cos(np.arange(len(f.start)))
    h = 1e-5
    slope = (f.gap(f.start + h * direction) - f.gap(f.start - h * direction)) / (2 * h)
    assert slope == pytest.approx(f.grad(f.start) @ direction, abs=2 * h * (direction @ direction))
