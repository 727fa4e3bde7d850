"""Moves a claim's bound to just inside the worst value that its check found."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy

from tightbound.core.claims import AtLeast, Equal, with_probability
from tightbound.core.eventually import Eventually
from tightbound.core.theorem import Theorem
from tightbound.results.finding import PartResult
from tightbound.verification.chance import betting, binomial
from tightbound.verification.chance.sampled import SampledJudge
from tightbound.verification.chance.sampler import as_batch
from tightbound.verification.judges import judge_for
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import is_about_probability
from tightbound.verification.trials.runner import Runner
from tightbound.verification.witness import from_witness

_MARGIN = 0.01  # of the worst value
_SAMPLED_MARGIN = 0.1  # at least; more where a test could not detect that much
_RESOLUTION = 1e-6  # the least shift, where there is no ratio
_SPARE, _FEW_RUNS = 4, 48
_MOST_RUNS = 1024


class Tightened(NamedTuple):
    theorem: Theorem
    how: str
    is_certain: bool  # whether a known instance surely breaks it


def tighten(theorem: Theorem, result: PartResult, rng: np.random.Generator) -> Tightened:
    assert result.closest is not None
    is_noisy = bool(result.estimate and result.estimate.replications)
    judge = judge_for(theorem, rng=rng, is_noisy=is_noisy)
    closest = from_witness(judge.runner, result.closest)
    if isinstance(judge, SampledJudge):
        by_sampling = _past_a_quantile if judge.is_probability else _past_the_mean
        return Tightened(*by_sampling(judge, closest), is_certain=False)
    if not result.ratio and is_about_probability(theorem):
        # It never fails, so there is no chance to lower: move the bound, and sample.
        sampled = SampledJudge(theorem.replace(exact=None), rng=rng)
        return Tightened(*_past_a_quantile(sampled, closest), is_certain=False)
    if result.ratio:
        rescale = _likelier if is_about_probability(theorem) else _scaled
        changed = rescale(theorem, (1 - _MARGIN) * result.ratio)
    else:
        measured, bound, error = map(float, judge.read(closest)[:3])
        slack = max(_sign(theorem) * (bound - measured), 0) + error
        size = max(1, abs(measured) + abs(bound))
        changed = _shifted(theorem, (1 + _MARGIN) * slack + _RESOLUTION * size)
    # No finite run shows what a limit is.
    return Tightened(*changed, is_certain=not isinstance(theorem.claim, Eventually))


def _sign(theorem: Theorem) -> int:
    """1 where the claim limits the measure from above, and -1 where only from below."""
    return -1 if theorem.claim.relation == AtLeast.relation else 1


def _short(number: float) -> sympy.Rational:
    return sympy.Rational(f"{number:.4g}")


def _scaled(theorem: Theorem, ratio: float) -> tuple[Theorem, str]:
    """The claim that measured/bound is at most `ratio`, whatever the sign of the bound."""
    bound, is_upper = theorem.claim.bound, _sign(theorem) > 0
    factor = _short(ratio)
    pick = sympy.Min if is_upper else sympy.Max
    tighter = pick(bound * factor, bound / factor, evaluate=False)
    return theorem.replace(bound=tighter), f"bound {'×' if is_upper else '÷'} {ratio:.4g}"


def _shifted(theorem: Theorem, shift: float) -> tuple[Theorem, str]:
    bound, sign = theorem.claim.bound, _sign(theorem)
    unit = sympy.ones(*bound.shape) if bound.is_Matrix else 1
    tighter = bound - sign * _short(shift) * unit
    return theorem.replace(bound=tighter), f"bound {'−' if sign > 0 else '+'} {shift:.4g}"


def _likelier(theorem: Theorem, factor: float) -> tuple[Theorem, str]:
    allowed = 1 - theorem.holds.probability
    holds = with_probability(1 - allowed * _short(factor))
    return theorem.replace(holds=holds), f"chance of failure × {factor:.4g}"


def _past(theorem: Theorem, bound: float, shift: float) -> tuple[Theorem, str]:
    """The claim whose bound has moved inwards by `shift` where it was `bound`."""
    claim, moved = theorem.claim, bound - _sign(theorem) * shift
    if isinstance(claim, Equal) or claim.measure == 0 or not moved * bound > 0:
        return _shifted(theorem, shift)
    return _scaled(theorem, min(moved / bound, bound / moved))


def _runs_to_spend(judge: SampledJudge, closest: Example) -> int:
    """Fewer than a test may take, since a fresh search will offer it a slightly milder instance."""
    return max(judge.most_runs(closest) // _SPARE, _FEW_RUNS)


def _past_the_mean(judge: SampledJudge, closest: Example) -> tuple[Theorem, str]:
    runs = min(judge.affordable(closest, judge.budget / 4), _MOST_RUNS)
    sample = judge.sample(closest, runs)
    entry = sample.at(0) if isinstance(judge.theorem.claim, Equal) else sample.worst_entry()
    excess, floor = entry.excess, float(entry.floor[0])
    slack = max(-float(excess.mean()), 0)
    margin = _SAMPLED_MARGIN * abs(float(entry.measured.mean())) or _RESOLUTION
    if not sample.is_certain:
        level, most = judge.level / _MOST_RUNS, _runs_to_spend(judge, closest)
        # This ends, since a bound below the measure's sure limit is rejected by any run.
        while (
            betting.runs_needed(excess + slack + margin, floor + slack + margin, level) > most
            and slack + margin < -floor
        ):
            margin *= 1.1
    return _past(judge.theorem, float(entry.bound.mean()), slack + margin)


def _past_a_quantile(judge: SampledJudge, closest: Example) -> tuple[Theorem, str]:
    """The bound that fails more often than is allowed, by enough for a test to show it."""
    theorem = judge.theorem
    runs = min(judge.affordable(closest, judge.budget / 4), _MOST_RUNS)
    runner, repeated = Runner(theorem), as_batch(closest).select(np.zeros(runs, int))
    if runner.batched:
        evaluation = runner.read(repeated)
        measured, bound = evaluation.measured, evaluation.bound
    else:
        evaluations = (runner.read(replace(closest, seed=seed)) for seed in range(runs))
        measured, bound = np.array([evaluation[:2] for evaluation in evaluations]).T
    allowed = float(judge.sample(closest, 1).bound.mean())
    most = _runs_to_spend(judge, closest)
    rate = min(2 * binomial.detectable_rate(most, allowed, judge.level / _MOST_RUNS), 1)
    slacks = _sign(theorem) * (bound - measured)
    run = np.argsort(slacks)[min(int(rate * runs), runs - 1)]
    margin = _SAMPLED_MARGIN * abs(float(measured[run])) or _RESOLUTION
    return _past(theorem, float(bound[run]), max(float(slacks[run]), 0) + margin)
