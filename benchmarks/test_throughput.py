"""Instances per second of the batched search, against a plain @given loop on the same family."""

import time

import numpy as np

from tightbound import get
from tightbound.verification.search.searcher import Searcher
from tightbound.verification.search.space import Space
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.judge import Judge

STEPS = 50  # as in the peer


def search_rate():
    """The whole climb: proposing, building, running, judging and bookkeeping."""
    theorem = get("gd.smooth")
    searcher = Searcher(Judge(theorem), Space(theorem), np.random.default_rng(0))
    structure = searcher.space.structure("huber", {"T": STEPS, "d": 1})
    started = time.process_time()
    with isolated():
        population = searcher.populate(structure)
        for _ in range(100):
            population.evolve()
    return searcher.tally.counts.sum() / (time.process_time() - started)


def test_the_search_against_a_plain_given_loop(benchmark, plain_rate):
    ours, plain = benchmark.pedantic(search_rate, rounds=3), plain_rate
    benchmark.extra_info.update(ours=ours, plain=plain, ratio=ours / plain)
    print(f"\n{ours:,.0f} instances/s against {plain:,.0f}: {ours / plain:.0f} times")
    assert ours / plain >= 100
