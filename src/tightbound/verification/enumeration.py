"""Lists the instances of a class that can be listed: all of them, or else all the small ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np

from tightbound.core.arithmetic import RATIONAL, NotRationalError
from tightbound.core.errors import UnsuitableError
from tightbound.core.ranges import limit_on
from tightbound.core.theorem import Theorem
from tightbound.verification.search.space import Space, Structure
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner

# In the array entries that `ProblemClass.cost` counts.
_MOST_FOR_PROOF = 1e8
_MOST_FOR_NOTE = 5e6
_BATCH = 512


@dataclass(frozen=True)
class Enumeration:
    instances: int = 0  # those that met the hypotheses
    limit: int | None = None  # on every whole-number symbol; None if their whole ranges were listed
    suspect: Example | None = None  # breaks the claim, or leaves it undefined
    is_proof: bool = False
    ratio: float | None = None  # the largest measured/bound

    @property
    def proof(self) -> str | None:
        if not (self.is_proof and self.instances):
            return None
        listed = (
            f"all {self.instances:,} instances were" if self.instances > 1 else "its one case was"
        )
        return f"the domain is finite, and {listed} checked in exact arithmetic"

    def notes(self, symbols: Sequence[str]) -> list[str]:
        if self.suspect or not self.instances:
            return []
        sizes = " and ".join(f"{name} ≤ {self.limit}" for name in symbols)
        within = "in the ranges covered" if self.limit is None else f"with {sizes}"
        return [f"Every instance {within} was checked, {self.instances:,} in all."]


def enumerate_instances(theorem: Theorem) -> Enumeration:
    """Nothing is listed unless the class is exhaustive and the claim is a sure one about all."""
    given = theorem.given
    if not given.exhaustive or given.random or theorem.exists or theorem.holds.sense != "always":
        return Enumeration()
    space, runner = Space(theorem), Runner(theorem)
    if space.real or not runner.batched or "rng" in theorem.keywords:
        return Enumeration()
    is_bounded = _is_bounded(theorem)
    everything = _structures(space, None, _MOST_FOR_PROOF if is_bounded else _MOST_FOR_NOTE)
    if everything is not None:
        return _check(runner, everything, None, exactly=is_bounded and given.precise)
    small: list[Structure] = []
    limit = 0
    while (larger := _structures(space, limit + 1, _MOST_FOR_NOTE)) is not None:
        small, limit = larger, limit + 1
    return _check(runner, small, limit, exactly=False)


def _is_bounded(theorem: Theorem) -> bool:
    """Whether the statement itself confines every symbol. Where the search looks does not count."""

    def has_both_ends(name: str) -> bool:
        limits = (limit_on(name, condition) for condition in theorem.ranges)
        sides = {c.rel_op[0] for c in limits if c is not None and c.rhs.is_number}
        return "=" in sides or sides == {"<", ">"}

    return not theorem.at and all(map(has_both_ends, theorem.symbols))


def _assignments(
    space: Space, limit: int | None, known: dict[str, int]
) -> Iterator[dict[str, int]]:
    if len(known) == len(space.whole):
        yield known
        return
    name = space.whole[len(known)]
    try:
        size = space.domains[name].whole_numbers(known)
    except UnsuitableError:
        return
    for value in range(size.low, min(size.high, limit or size.high) + 1):
        yield from _assignments(space, limit, known | {name: value})


def _structures(space: Space, limit: int | None, budget: float) -> list[Structure] | None:
    """None if they cost too much, or if a family draws what cannot be listed."""
    found = []
    for sizes in _assignments(space, limit, {}):
        for structure in filter(None, (space.structure(f, sizes) for f in space.families)):
            is_whole = all(knob.spacing == "integer" for knob in structure.knobs.values())
            if not is_whole or structure.ranges.keys() - sizes.keys():
                return None
            each = max(space.theorem.given.cost(structure.steps, structure.sizes), 1)
            instances = math.prod(map(len, _entries(structure)))
            if instances > budget / each:
                return None
            budget -= instances * each
            found.append(structure)
    return found


def _entries(structure: Structure) -> list[range]:
    """The values that each coordinate of the cube can take."""
    knobs = structure.knobs.values()
    return [range(int(k.low), int(k.high) + 1) for k in knobs for _ in range(math.prod(k.shape))]


def _batches(structure: Structure) -> Iterator[Example]:
    table = np.array([*product(*_entries(structure))], float).T
    for first in range(0, table.shape[1], _BATCH):
        columns = table[:, first : first + _BATCH]
        values = structure.split(columns)
        yield Example(structure.family, structure.sizes, {}, values, batch=columns.shape[1:])


def _check(
    runner: Runner, structures: Sequence[Structure], limit: int | None, *, exactly: bool
) -> Enumeration:
    instances, is_exact = 0, exactly
    ratio = math.nan
    for examples in (batch for structure in structures for batch in _batches(structure)):
        evaluation = runner.read(examples)
        is_suspect = (evaluation.score > 0) | (evaluation.status == Status.UNDEFINED)
        if is_suspect.any():
            return Enumeration(instances, limit, examples.select(is_suspect.argmax()))
        instances += int((evaluation.status != Status.EXCLUDED).sum())
        ratio = float(np.fmax.reduce(evaluation.ratio, initial=ratio))
        is_exact = is_exact and _holds_exactly(runner, examples)
    return Enumeration(instances, limit, None, is_exact, None if math.isnan(ratio) else ratio)


def _holds_exactly(runner: Runner, examples: Example) -> bool:
    """With no allowance for rounding, which could hide a tiny excess."""
    admitted, claim = runner.admits(examples), runner.theorem.claim
    if not admitted.any():
        return True
    try:
        scope = runner.run(examples, RATIONAL)
        sides = (np.ravel(scope.value(side)) for side in (claim.measure, claim.bound))
        is_rational = all(isinstance(value, Fraction | int) for side in sides for value in side)
        return is_rational and not (runner.judge(scope, admitted).score > 0).any()
    except (NotRationalError, OverflowError, ZeroDivisionError):
        return False
