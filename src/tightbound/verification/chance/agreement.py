"""Tests a statement's `exact=` formula against the runs that it claims to describe."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.scope import Scope
from tightbound.results.confidence import FALSE_ALARM
from tightbound.verification.chance import betting, binomial
from tightbound.verification.chance.averaged import Averaged
from tightbound.verification.chance.sample import standard_error
from tightbound.verification.chance.sampler import as_batch
from tightbound.verification.chance.sure import sure_limits
from tightbound.verification.trials.evaluation import Status, compare
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge, is_about_probability
from tightbound.verification.trials.runner import steps_of

_LEVEL = FALSE_ALARM / 1000  # for one side of one entry on one instance
_FIRST_RUNS, _MOST_RUNS = 32, 2**14
_SUSPICIOUS, _CLEAR = 2.5, 6  # standard errors


class Disagreement(NamedTuple):
    example: Example
    formula: float
    observed: float
    runs: int
    is_certain: bool  # or else rare runs that were not seen could still account for it


class _Runs(NamedTuple):
    """Each field has the claim's entries on axis 0 and the runs on axis 1."""

    value: Array  # the measure, or 1 where the claim holds
    formula: Array
    bound: Array
    error: Array
    low: Array
    high: Array


def disagreement(judge: Judge, examples: Iterable[Example]) -> Disagreement | None:
    """The first that is certain, or else the first that would change the verdict."""
    found = [d for example in examples if (d := _on(judge, example))]
    return max(found, key=lambda d: d.is_certain, default=None)


def is_borne_out(judge: Judge, example: Example) -> bool:
    """Whether the runs are on the formula's side of the bound, beyond doubt."""
    if judge.runner.run(example).run.outcomes() and not is_about_probability(judge.theorem):
        return True  # their mean is known, and was compared with the formula
    steps, runs = steps_of(judge.theorem, example.sizes), _sample(judge, example, _FIRST_RUNS, 0)
    while True:
        count, side = runs.value.shape[1], np.sign((runs.formula - runs.bound).mean(axis=1))
        beyond = side * (runs.value - runs.bound).mean(axis=1)
        doubt = standard_error(runs.value - runs.bound)
        if is_about_probability(judge.theorem):
            doubt = np.sqrt((runs.bound * (1 - runs.bound)).mean(axis=1) / count)
        apart = abs(runs.formula - runs.bound).mean(axis=1)
        is_beyond_sampling = np.all(apart < _SUSPICIOUS * doubt * math.sqrt(count / _MOST_RUNS))
        if np.any(beyond > _CLEAR * doubt):
            return True
        if (
            is_beyond_sampling
            or count >= _MOST_RUNS
            or judge.cost(steps, example.sizes, count) > judge.budget
        ):
            return False
        runs = _Runs(*map(np.hstack, zip(runs, _sample(judge, example, count, count), strict=True)))


def _on(judge: Judge, example: Example) -> Disagreement | None:
    if judge.runner.read(example).status in (Status.EXCLUDED, Status.UNDEFINED):
        return None
    scope = judge.runner.run(example)
    outcomes = scope.run.outcomes()
    if outcomes and not is_about_probability(judge.theorem):
        mean = _read(judge, Averaged(scope, outcomes), scope)
        for entry in np.flatnonzero(abs(mean.value - mean.formula) > mean.error):
            return Disagreement(example, mean.formula[entry, 0], mean.value[entry, 0], 0, True)
        return None
    steps, count = steps_of(judge.theorem, example.sizes), _FIRST_RUNS
    while (
        2 * count <= _MOST_RUNS and judge.cost(steps, example.sizes, 2 * count) < judge.budget / 32
    ):
        count *= 2
    runs = _sample(judge, example, count, 0)
    while (not (found := _tested(judge, example, runs)) or not found.is_certain) and _is_worth_more(
        judge, example, runs
    ):
        count = runs.value.shape[1]
        runs = _Runs(*map(np.hstack, zip(runs, _sample(judge, example, count, count), strict=True)))
    return found


def _is_worth_more(judge: Judge, example: Example, runs: _Runs) -> bool:
    count, apart = runs.value.shape[1], runs.value - runs.formula
    cost = judge.cost(steps_of(judge.theorem, example.sizes), example.sizes, count)
    is_off = abs(apart.mean(axis=1)) > _SUSPICIOUS * standard_error(apart) + runs.error.mean(axis=1)
    return bool(is_off.any()) and count < _MOST_RUNS and cost < judge.budget / 4


def _sample(judge: Judge, example: Example, count: int, first_seed: int) -> _Runs:
    if judge.runner.batched:
        repeated = [replace(as_batch(example).select(np.zeros(count, int)), seed=first_seed)]
    else:
        repeated = [replace(example, seed=first_seed + k) for k in range(count)]
    each = (_read(judge, scope, scope) for scope in map(judge.runner.run, repeated))
    return _Runs(*map(np.hstack, zip(*each, strict=True)))


def _read(judge: Judge, averaged: Scope, scope: Scope) -> _Runs:
    theorem, batch = judge.theorem, scope.run.setup.batch
    formula = scope.evaluate(theorem.exact)
    if is_about_probability(theorem):
        value, error, limits = compare(theorem, scope, True).score <= 0, 0.0, (0.0, 1.0)
        bound = scope.value(theorem.holds.probability)
    else:
        value, error = averaged.evaluate(theorem.claim.measure)
        limits, bound = sure_limits(theorem.claim.measure, scope), scope.value(theorem.claim.bound)
    fields = (value, formula.value, bound, error + formula.error, *limits)
    *shaped, _ = np.broadcast_arrays(*map(as_float, fields), np.zeros(batch))
    return _Runs(*(field.reshape(-1, *(batch or (1,))) for field in shaped))


def _tested(judge: Judge, example: Example, runs: _Runs) -> Disagreement | None:
    doubtful = None
    for value, formula, bound, error, low, high in zip(*runs, strict=True):
        found = Disagreement(example, formula.mean(), value.mean(), len(value), True)
        if is_about_probability(judge.theorem):
            holding, chance, slack = int(value.sum()), formula.mean(), error.max() + 1e-12
            sides = ((holding, chance + slack), (len(value) - holding, 1 - chance + slack))
            if any(binomial.rejects(k, len(value), np.clip(p, 0, 1), _LEVEL) for k, p in sides):
                return found
            continue
        for sign, limit in ((1, low), (-1, high)):
            excess, floor = (
                sign * (value - formula) - error,
                np.min(sign * (limit - formula) - error),
            )
            if floor > -math.inf:
                if betting.log_wealth(excess, min(floor, 0)) > math.log(1 / _LEVEL):
                    return found
            elif excess.mean() > _CLEAR * standard_error(excess):
                if not judge.is_random:
                    return found
                if (value.mean() - bound.mean()) * (formula.mean() - bound.mean()) < 0:
                    doubtful = found._replace(is_certain=False)
    return doubtful
