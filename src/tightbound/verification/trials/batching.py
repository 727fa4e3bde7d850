"""Batches for a user's code, and their tests against single runs."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from tightbound.core.arithmetic import EPS, Array
from tightbound.core.run import is_batched
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.space import Space, greatest, smallest
from tightbound.verification.trials.confirm import perturbed
from tightbound.verification.trials.evaluation import Evaluation, fill, stack, unread
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.own_classes import is_own, takes_batches
from tightbound.verification.trials.runner import Runner
from tightbound.verification.trials.slots import Snapshot
from tightbound.verification.trials.spot_checks import SpotChecks
from tightbound.vmap.lanes import Lanes, Unsupported, following

_COLUMNS = 6
_HORIZON = 8
_PROBED_HORIZON, _PROBED_FAMILIES, _MOST_DROPPED = 40, 3, 0.8
_FEWEST = 3  # instances that a pass must finish, to cost less than their single runs
_EVERY = 16  # batches, at least one is compared with a single run
_PERTURBATIONS = 6
_MOST_RESCRUTINISED = 4  # instances of a batch, beyond which batches no longer pay


def batcher_for(runner: Runner) -> "Batcher | None":
    """None, unless a seed fixes the code's run, so that a batch can be held to it."""
    theorem, given = runner.theorem, runner.theorem.given
    has_rng, kind = "rng" in theorem.keywords, Batcher
    if theorem.exact is not None:
        return None
    if not (takes_batches(given, by_vmap=True) and runner.surroundings.is_plain):
        return None
    if theorem.holds.is_given_the_past:
        assert theorem.algorithm is not None
        suits = runner.is_exact_mean and not (has_rng and is_batched(theorem.algorithm))
    elif has_rng:
        return None
    elif given.random:
        kind = NoisyBatcher
        suits = given.inputs > 0 and not (runner.own_quantities or is_own(given))
    else:
        suits = theorem.holds.sense == "always"
    return batcher if suits and (batcher := kind(runner)).pays() else None


class Batcher:
    """Reads a batch with code that was written for one instance, or else gives up batches.

    Attributes:
        dropped: the share of its lanes that a pass lost to branches, in the first batches.
        has_misled: whether a batch differed from a single run after others had been believed.
    """

    may_branch = True

    def __init__(self, runner: Runner) -> None:
        self._runner, self._count, self.has_misled = runner, 0, False
        self._has_own_rounding = bool(runner.own_quantities) or is_own(runner.theorem.given)
        self._has_branched, self.dropped = False, 0.0
        self._checks = SpotChecks(first=2)
        self._reruns: dict[int, float] = {}  # by horizon

    @np.errstate(all="ignore")
    def pays(self) -> bool:
        """Whether one pass finishes enough of a batch. It leaves `runner.batched` saying so."""
        runner, rng, shares = self._runner, np.random.default_rng(0), []
        space, runner.batched = Space(runner.theorem), True
        families = sorted(space.families, key=lambda f: f not in runner.theorem.given.own_families)
        structures = filter(None, (space.structure(f, {"T": _PROBED_HORIZON}) for f in families))
        for structure in islice(structures, _PROBED_FAMILIES):
            examples = space.examples(structure, sample(structure, 2 * _COLUMNS, rng), 0)
            examples = runner.pieces(examples)[0]
            if len(admitted := np.flatnonzero(runner.admits(examples))):
                kept, _ = self._pass(examples.select(admitted), [structure.horizon or 0])
                shares.append(kept.mean())
            if not runner.batched or structure.steps > 10 * _PROBED_HORIZON:
                break
        self.dropped = 1 - float(np.mean(shares or [1]))
        if self.dropped > _MOST_DROPPED or (self._has_branched and not self.may_branch):
            runner.batched = False
        return runner.batched

    def reruns(self, horizon: int) -> float:
        """The further runs for each instance that the code's branches have lately cost."""
        if not self._runner.batched:
            return 1.0
        return self._reruns.get(max((h for h in self._reruns if h <= horizon), default=0), 0.0)

    def __call__(self, examples: Example, horizons: Sequence[int]) -> list[Evaluation]:
        runner, (count,) = self._runner, examples.batch
        evaluations, left, passes = unread(examples.batch, len(horizons)), np.arange(count), 0
        while len(left) > 1 and runner.batched:
            kept, found = self._pass(examples.select(left) if passes else examples, horizons)
            finished = kept  # among the lanes of the last pass
            if found is None and kept.any():  # the lanes that were dropped may have raised
                finished, found = self._pass(examples.select(left[kept]), horizons)
                kept[kept] = finished & (found is not None)
            if found is not None and not finished.all():
                found = [evaluation.select(finished) for evaluation in found]
            passes += 1
            if found is not None:
                fill(evaluations, left[kept], found)
            left = left[~kept]
            if kept.sum() < _FEWEST:
                break
        if len(left):
            fill(evaluations, left, runner.read_apart(examples.select(left), horizons))
        if count > 2 * _FEWEST:
            horizon, share = examples.sizes.get("T", 0), (passes + len(left) - 1) / count
            self._reruns[horizon] = (share + self._reruns.get(horizon, share)) / 2
        if len(left) == count or self._is_borne_out(examples, horizons, evaluations):
            return evaluations
        runner.batched, self.has_misled = False, self._count > 1
        return runner.read_apart(examples, horizons)

    def _pass(
        self, examples: Example, horizons: Sequence[int]
    ) -> tuple[Array, list[Evaluation] | None]:
        """The lanes that took one path together, and the evaluations of all, if it ended."""
        runner, found = self._runner, None
        lanes = Lanes(examples.batch[0], runner.theorem.params.values())
        before = Snapshot(runner.surroundings.slots, now=True)
        try:
            with following(lanes):
                found = runner.read_at_once(examples, horizons)
        except (Exception, SystemExit, Unsupported):  # single runs show if the code is at fault
            pass
        finally:
            changed = before.changed()
            before.restore()
        if lanes.refusal or changed or (found is None and lanes.kept.all()):
            runner.batched = False
            return np.zeros(lanes.width, bool), None
        self._has_branched |= lanes.has_branched
        return lanes.kept, found

    def _is_borne_out(
        self, examples: Example, horizons: Sequence[int], evaluations: list[Evaluation]
    ) -> bool:
        runner, self._count = self._runner, self._count + 1
        scores = np.max([evaluation.score for evaluation in evaluations], axis=0)
        for column in self._checks.due(examples.family, scores, _EVERY):
            example = examples.select(column)
            pairs = zip(evaluations, runner.read_alone(example, horizons), strict=True)
            is_alike = all(_are_alike(r.select(column), one, 2 * one.error) for r, one in pairs)
            if not (is_alike or self._is_unstable(example)):
                return False
        if self._has_own_rounding:
            self._scrutinise(examples, horizons, evaluations)
        return True

    def _scrutinise(
        self, examples: Example, horizons: Sequence[int], evaluations: list[Evaluation]
    ) -> None:
        """Alone, a quantity may jump or a function round more. If one excess does, try all."""

        def outcomes(columns: Array) -> list[Array]:
            return [(each.status[columns], each.score[columns] > 0) for each in evaluations]

        is_alarm = np.any([evaluation.score > 0 for evaluation in evaluations], axis=0)
        over = np.any([self._runner.may_be_over(evaluation) for evaluation in evaluations], axis=0)
        (columns,) = np.nonzero(
            is_alarm if is_alarm.any() else over & bool(self._runner.own_quantities)
        )
        if not len(columns):
            return
        one = columns[self._count % len(columns), None]
        before = outcomes(one)
        fill(evaluations, one, self._runner.read_apart(examples.select(one), horizons))
        if not np.array_equal(before, outcomes(one)):
            fill(evaluations, columns, self._runner.read_apart(examples.select(columns), horizons))
            self._runner.batched = len(columns) <= _MOST_RESCRUTINISED

    def _is_unstable(self, example: Example) -> bool:
        """A built-in oracle rounds otherwise in a batch, which a tie or chaos may amplify."""
        runner, rng = self._runner, np.random.default_rng(0)
        nearby = (perturbed(runner, example, 4 * EPS, rng) for _ in range(_PERTURBATIONS))
        evaluation = runner.read(example)
        return not all(
            _are_alike(evaluation, runner.read(other), evaluation.error / 64) for other in nearby
        )


class NoisyBatcher(Batcher):
    """For a class with noise, which a batch draws as a whole. Its code must not branch.

    To run some lanes again would give them other noise, and bias the sample. Only a batch of one
    meets the noise of a single run, so that is what is compared, with a new seed each time.
    """

    may_branch = False

    def __call__(self, examples: Example, horizons: Sequence[int]) -> list[Evaluation]:
        runner, self._count = self._runner, self._count + 1
        kept, found = self._pass(examples, horizons)
        if found and kept.all() and not self._has_branched:
            is_one_instance = all(np.all(v[..., 0] == v[..., -1]) for v in examples.values.values())
            is_due = is_one_instance or self._count % _EVERY == 0 or self._count.bit_count() == 1
            if not is_due or self._agrees(examples, int(found[-1].score.argmax()), horizons):
                return found
            self.has_misled = self._count > 1
        runner.batched = False
        if runner.theorem.holds.sense == "always":
            return runner.read_apart(examples, horizons)
        return unread(examples.batch, len(horizons))  # the sampler starts again

    def _agrees(self, examples: Example, column: int, horizons: Sequence[int]) -> bool:
        example, (_, found) = (
            examples.select(column),
            self._pass(examples.select([column]), horizons),
        )
        pairs = zip(found or (), self._runner.read_alone(example, horizons), strict=False)
        is_alike = all(_are_alike(each.select(0), one, 2 * one.error) for each, one in pairs)
        return found is not None and (is_alike or self._is_unstable(example))


@np.errstate(all="ignore")
def batches_are_faithful(runner: Runner) -> bool:
    """Tests the word of a user who marks their code as fit for batches."""
    space, rng = Space(runner.theorem), np.random.default_rng(0)
    is_random = runner.theorem.given.random or "rng" in runner.theorem.keywords
    for family in space.families:
        for chooser in (smallest, greatest):
            if (structure := space.structure(family, {"T": _HORIZON}, chooser)) is None:
                continue
            cube, other = sample(structure, _COLUMNS, rng), sample(structure, _COLUMNS, rng)
            examples = space.examples(structure, cube, 0)
            try:
                is_coarser = _shows_a_coarser_type(runner, examples)
                if is_random:  # alone it meets other noise, so change its neighbours instead
                    other[:, 0] = cube[:, 0]
                    is_alike = _first_is_alike(
                        runner, examples, space.examples(structure, other, 0)
                    )
                else:
                    alone = stack(runner.read(examples.select(c)) for c in range(_COLUMNS))
                    is_alike = _are_alike(runner.read(examples), alone)
            except Exception:  # single runs will show whether the code is at fault
                return False
            if not is_alike or is_coarser:
                return False
    return True


def _shows_a_coarser_type(runner: Runner, examples: Example) -> bool:
    """Only the arrays of a single run are looked at."""
    admitted = np.flatnonzero(runner.admits(examples))
    runs = (runner.run(examples.select(column)).run for column in admitted[:1])
    return any(run.eps > max(run.setup.least_eps, EPS) for run in runs)


def _first_is_alike(runner: Runner, examples: Example, others: Example) -> bool:
    if not (runner.admits(examples).all() and runner.admits(others).all()):
        return True
    return _are_alike(runner.read(examples).select(0), runner.read(others).select(0))


def _are_alike(a: Evaluation, b: Evaluation, allowance: Array = None) -> bool:
    allowance = 2 * np.fmin(a.error, b.error) if allowance is None else allowance
    apart = abs(a.measured - b.measured) + abs(a.bound - b.bound)
    is_nan_alike = np.array_equal(np.isnan(a.measured), np.isnan(b.measured))
    return is_nan_alike and not np.any(apart > allowance)
