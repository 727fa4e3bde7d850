"""Time and memory at ten times the usual horizon, dimension and replications."""

import time
import tracemalloc

import numpy as np
import pytest

from tightbound import get
from tightbound.verification.chance.sampler import Sampler
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.space import Space
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.runner import Runner

FACTOR = 10
USUAL = {"T": 100, "d": 10, "replications": 500}
INSTANCES = 100
# Larger arrays fall out of the caches. Quadratic growth would still be five times over.
TIME_ALLOWED, MEMORY_ALLOWED = 2 * FACTOR, 1.1 * FACTOR


def work(id, family, T, d, replications):
    """One generation of a search, or for a claim about chance one sample of one instance."""
    theorem, rng = next(iter(get(id).parts.values())), np.random.default_rng(0)
    theorem = theorem.replace(at={"T": T} | ({"d": d} if "d" in theorem.given.searched else {}))
    space = Space(theorem)
    structure = space.structure(family or space.families[0], {"T": T, "d": d})
    is_random = theorem.given.random
    cube = structure.simplest[:, None] if is_random else sample(structure, INSTANCES, rng)
    examples = space.examples(structure, cube, 0)
    assert (examples.sizes["T"], examples.sizes.get("d", d)) == (T, d)
    assert Runner(theorem).admits(examples).any()
    if is_random:
        return lambda: Sampler(theorem).sample(examples, replications, rng)
    return lambda: Runner(theorem).read(examples)


def seconds(function):
    started = time.process_time()
    function()
    return time.process_time() - started


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("id", "family", "size"),
    [
        ("gd.smooth", "huber", "T"),
        ("gd.smooth", "huber", "d"),
        ("agd.smooth", "quadratic", "T"),
        ("agd.smooth", "quadratic", "d"),
        ("bandit.ucb", None, "T"),
        ("bandit.ucb", None, "replications"),
    ],
)
def test_cost_grows_no_faster_than_the_work(benchmark, id, family, size):
    usual, large = (work(id, family, **USUAL | {size: USUAL[size] * f}) for f in (1, FACTOR))
    with isolated():
        benchmark.pedantic(large, rounds=1)
        before, after = (min(seconds(run) for _ in range(3)) for run in (usual, large))
        slower, larger = after / before, peak_bytes(large) / peak_bytes(usual)
    benchmark.extra_info.update(time=slower, memory=larger)
    print(f"\n{id} at {FACTOR} times {size}: time ×{slower:.1f}, memory ×{larger:.1f}")
    assert slower <= TIME_ALLOWED
    assert larger <= MEMORY_ALLOWED


def descent(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x


@pytest.mark.parametrize("is_plain", [False, True], ids=["built-in", "plain"])
@pytest.mark.parametrize(("size", "limit", "count"), [("d", 10_000, 16), ("T", 100_000, 2)])
def test_the_last_tenfold_up_to_a_limit(size, limit, count, is_plain):
    def generation(value):
        sizes = {"T": 100, "d": 10, size: value}
        theorem = get("gd.smooth").replace(at=sizes, **{"algorithm": descent} if is_plain else {})
        space, judge = Space(theorem), Judge(theorem)
        structure = space.structure("dense-quadratic", sizes)
        cube = sample(structure, count, np.random.default_rng(0))
        return lambda: judge.read(space.examples(structure, cube, 0))

    with isolated():
        tenth, whole = generation(limit // FACTOR), generation(limit)
        slower = seconds(whole) / seconds(tenth)
        before, after = peak_bytes(tenth), peak_bytes(whole)
    print(
        f"\n{size} = {limit:,}: time ×{slower:.1f}, memory ×{after / before:.1f}, {after >> 20} MB"
    )
    assert slower <= TIME_ALLOWED
    assert after <= min(MEMORY_ALLOWED * before, 2**29)
