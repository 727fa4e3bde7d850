"""Prints the instances a second of a search, for four methods. It also runs on 0.1.1."""

import json
import time
import types

import numpy as np

import tightbound
from tightbound.core import run
from tightbound.verification.search.space import Space
from tightbound.verification.trials.judge import Judge

IS_OLD = not hasattr(run, "built_in")
STEPS, GENERATIONS, ROUNDS = 50, 40, 5


def descent(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x


def heavy_ball(f, x, step):
    before = x
    while True:
        x, before = x - step * f.grad(x) + 0.3 * (x - before), x
        yield x


def adagrad(f, x, step):
    total = 1 / step**2
    while True:
        g = f.grad(x)
        total = total + g**2
        x = x - g / np.sqrt(total)
        yield x


def adam(f, x, step):
    m = v = 0
    for k in range(1, STEPS + 1):
        g = f.grad(x)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        x = x - 0.01 * m / (1 - 0.9**k) / (np.sqrt(v / (1 - 0.999**k)) + 1 / step)
        yield x


def searcher_for(theorem):
    if IS_OLD:
        from tightbound.verification.search.climb import Climber as Searcher
    else:
        from tightbound.verification.search.searcher import Searcher
    return Searcher(Judge(theorem), Space(theorem), np.random.default_rng(0), stops=False)


@np.errstate(all="ignore")
def rate(algorithm):
    """The whole climb: proposing, building, running, judging, and the checks by single runs."""
    searcher = searcher_for(tightbound.get("gd.smooth").replace(algorithm=algorithm))
    structure = searcher.space.structure("huber", {"T": STEPS, "d": 1})
    started = time.process_time()
    population = searcher.populate(structure)
    for _ in range(GENERATIONS):
        population.evolve()
    return searcher.tally.counts.sum() / (time.process_time() - started)


def rates(method):
    """Plain and as built-in code, in turns, since a shared machine's speed drifts."""
    twin = types.FunctionType(method.__code__, globals())
    forms = [method] if IS_OLD else [method, run.built_in(twin)]
    return np.median([[*map(rate, forms)] for _ in range(1 if IS_OLD else ROUNDS)], axis=0).tolist()


if __name__ == "__main__":
    print(json.dumps({m.__name__: rates(m) for m in (descent, heavy_ball, adagrad, adam)}))
