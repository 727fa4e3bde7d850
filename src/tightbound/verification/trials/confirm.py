"""A candidate is reported only after it has been audited and rerun alone."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from tightbound.core.arithmetic import EPS, RATIONAL, Array, NotRationalError, with_digits
from tightbound.core.blur import Blur
from tightbound.core.claims import Equal
from tightbound.core.draw import Draw, Knob
from tightbound.core.precision import SINGLE
from tightbound.core.rounded import ROUNDING
from tightbound.core.scope import Scope
from tightbound.verification.trials.evaluation import Evaluation
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner, constants_of

_PERTURBATIONS = 8
IN_FLOATS = f"beyond the rounding allowance, also under {_PERTURBATIONS} tiny perturbations"
IN_RATIONALS = "rerun in exact rationals"
_SCRUTINY = 32  # blurs
_SPACING, _POINTS = 2.7, 13  # each moves a float by a few units in its last place
MOST_DIGITS = 300
_RATIONAL_COST = 5000
_MANY_DIGIT_COST = 25_000  # array entries; beyond them, many digits take many seconds


@dataclass(frozen=True)
class Confirmation:
    measured: float
    bound: float
    method: str


def confirm(runner: Runner, example: Example, *, is_over_finely: bool) -> Confirmation | None:
    """`is_over_finely` says that a run with many digits has exceeded the bound too."""
    evaluation = runner.read(example)
    if not evaluation.score > 0:
        return None
    given = runner.theorem.given
    if (run := runner.audited(example)) is None:
        return None
    cost = given.cost(run.steps, example.sizes)
    is_precise = runner.is_marked and given.precise and cost + 4 * run.steps <= _MANY_DIGIT_COST
    is_short = run.steps <= given.rational_steps
    if is_precise and is_short and cost <= _RATIONAL_COST:
        unfit = (NotRationalError, OverflowError) if runner.is_trusted else (Exception,)
        with suppress(*unfit):
            return _in_rationals(runner, example)
    if runner.theorem.exists and isinstance(runner.theorem.claim, Equal):
        return None  # nothing but exact arithmetic shows two numbers to be equal
    if is_precise and runner.is_trusted:
        return _with_many_digits(runner, example, evaluation)
    # Marked code may cast to floats, so many digits can clear it but cannot convict it.
    with suppress(Exception):
        if is_precise and not _with_many_digits(runner, example, evaluation):
            return None
    return _under_perturbation(runner, example, evaluation, run.eps, is_over_finely)


def _confirmed(evaluation: Evaluation, method: str) -> Confirmation | None:
    if evaluation.score > 0:
        return Confirmation(float(evaluation.measured), float(evaluation.bound), method)
    return None


def _in_rationals(runner: Runner, example: Example) -> Confirmation | None:
    scope, claim = runner.run(example, RATIONAL), runner.theorem.claim
    # A float anywhere in a user's code makes every later number a float, but for a count.
    if (started := scope.run.setup.started) and started.gave_floats:
        raise NotRationalError("the run")
    for side in (claim.measure, claim.bound):
        if not all(isinstance(v, Fraction | int) for v in np.ravel(scope.value(side))):
            raise NotRationalError(str(side))
    return _confirmed(runner.judge(scope), IN_RATIONALS)


def _with_many_digits(
    runner: Runner, example: Example, evaluation: Evaluation
) -> Confirmation | None:
    cancellation = np.nan_to_num(evaluation.error / EPS / abs(evaluation.bound), nan=1, posinf=1e30)
    digits = min(30 + math.ceil(math.log10(max(cancellation, 1))), MOST_DIGITS)
    # An unstable run can amplify rounding at any fixed precision, so two must agree.
    coarse, fine = (runner.judge(runner.run(example, with_digits(n))) for n in (digits, 2 * digits))
    drift = abs(coarse.excess - fine.excess)
    # An excess that floats cannot show is not the one that raised the alarm.
    if not coarse.score > 0 or fine.excess == 0 or drift > 1e-6 * fine.excess:
        return None
    return _confirmed(fine, f"rerun with {digits} and {2 * digits} digits")


def _under_perturbation(
    runner: Runner, example: Example, evaluation: Evaluation, eps: float, is_over_finely: bool
) -> Confirmation | None:
    """For code that may compute in floats whatever it is given."""
    rng = np.random.default_rng(0)
    nearby = [perturbed(runner, example, 4 * eps, rng) for _ in range(_PERTURBATIONS)]
    evaluations = [evaluation, *(runner.read(other) for other in nearby)]
    if not all(other.score > 0 for other in evaluations):
        return None
    if not runner.is_trusted and _is_decided_by_rounding(runner, example, evaluations, eps):
        return None
    excesses = np.array([other.excess for other in evaluations])
    # Amplified rounding is erratic, and of any size. So is chaos, but more digits do not calm it.
    is_chaos = is_over_finely and excesses.min() >= 1e9 * evaluation.error
    if np.ptp(excesses) > excesses.min() and not is_chaos:
        return None
    # A user's code may lose digits where no type shows it, as when large terms cancel.
    size = abs(evaluation.measured) + abs(evaluation.bound)
    is_slight = excesses.min() < max(evaluation.error * SINGLE / eps, size / 10)
    if is_slight and not runner.is_trusted:
        noise = noise_in(runner, example, SINGLE, lambda other: other.measured - other.bound)
        if excesses.min() < ROUNDING * noise:
            return None
    return _confirmed(evaluation, IN_FLOATS)


def _is_decided_by_rounding(
    runner: Runner, example: Example, evaluations: list[Evaluation], eps: float
) -> bool:
    """A count is, if it changes as the run is redone or blurred, or its oracle rounds otherwise."""
    seen = {float(evaluation.measured) for evaluation in evaluations}
    if runner.own_quantities:
        if len(seen) > 1 and all(count % 1 == 0 and abs(count) < 2**40 for count in seen):
            return True
        if not runner.judge(runner.run(example).scrutinised(_SCRUTINY)).score > 0:
            return True
    if len(seen) > 1 and evaluations[0].measured % 1:
        return False
    if runner.surroundings.takes_ranks:  # more rounding leaves a rank that it has filled as it is
        return True
    blur = Blur(ROUNDING * eps, spares_whole=True)
    reruns = [runner.judge(runner.run(example, blur=blur)) for _ in range(_SCRUTINY)]
    counts = {float(rerun.measured) for rerun in reruns}
    spread = max(counts) - min(counts)
    return len(counts) <= _SCRUTINY // 2 and bool(spread > max(r.error for r in reruns))


def noise_in(
    runner: Runner, example: Example, eps: float, number: Callable[[Evaluation], Array]
) -> float:
    """Along a short line of instances, third differences leave nothing but rounding.

    A kink or a tie spoils three of them, and the median passes over those.
    """
    sizes = _SPACING * eps * np.arange(1, _POINTS)
    line = (perturbed(runner, example, size, np.random.default_rng(0)) for size in sizes)
    return float(np.median(abs(np.diff([number(runner.read(each)) for each in line], 3))))


def perturbed(runner: Runner, example: Example, size: float, rng: np.random.Generator) -> Example:
    def jitter(value: Array) -> Array:
        return value * (1 + size * rng.uniform(-1, 1, np.shape(value)))

    def within(value: Array, knob: Knob) -> Array:
        """A value at an end of its range moves inwards."""
        moved = jitter(value)
        is_inside = (knob.low <= moved) & (moved <= knob.high)
        return np.clip(np.where(is_inside, moved, 2 * value - moved), knob.low, knob.high)

    values = {
        name: within(example.values[name], knob)
        for name, knob in knobs_of(runner, example).knobs.items()
        if knob.spacing != "integer"
    }
    moved = replace(example, values=example.values | values)
    for name, value in example.symbols.items():
        # Past a closed end, even by rounding, √(1 − γ²) would be NaN. So it moves inwards too.
        ways = (there := jitter(value)), 2 * value - there
        alone = {way: replace(example, symbols=example.symbols | {name: way}) for way in ways}
        way = next((w for w in ways if runner.admits(alone[w], within_rounding=False)), there)
        candidate = replace(moved, symbols=moved.symbols | {name: way})
        moved = candidate if runner.admits(candidate) else moved
    return moved


def knobs_of(runner: Runner, example: Example) -> Draw:
    """What the example's family asks for."""
    theorem = runner.theorem
    draw = Draw(example.sizes, example.values, steps=runner.prepare(example).steps)
    constants = constants_of(theorem, Scope({**example.sizes, **example.symbols}))
    theorem.build(example.family, draw, constants)
    return draw
