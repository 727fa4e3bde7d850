"""Makes small an example on which the code raises or gives NaN. There is no score to climb."""

from dataclasses import replace

from tightbound.core.draw import fit
from tightbound.core.errors import ClaimError
from tightbound.verification.search.polish import with_round_numbers
from tightbound.verification.search.space import Space
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.runner import RunError, steps_of

_MOST_RUNS = 200
_BUDGETS = 8  # of the search's


class _Shrinker:
    def __init__(
        self, judge: Judge, space: Space, example: Example, error: RunError | None
    ) -> None:
        self.judge, self.space, self.example, self.error = judge, space, example, error
        self.runs, self.left = _MOST_RUNS, _BUDGETS * judge.budget

    def fails(self, example: Example) -> bool:
        """With an exception of the same type, or with a NaN if there was none. It is then kept."""
        if self.runs <= 0 or self.left <= 0:
            return False
        runner, error = self.judge.runner, None
        self.runs -= 1
        self.left -= self.judge.cost(steps_of(runner.theorem, example.sizes), example.sizes, 1)
        try:
            is_same = runner.read(example).status == Status.UNDEFINED and not self.error
        except ClaimError:
            return False
        except RunError as raised:
            self.runs *= not raised.is_costly
            error, is_same = raised, _kind(raised) == _kind(self.error)
        if is_same:
            self.example, self.error = example, error
        return bool(is_same)

    def fails_at(self, name: str, size: int) -> bool:
        example = self.example
        structure = self.space.structure(example.family, {**example.sizes, name: size})
        if structure is None or structure.sizes[name] != size:
            return False
        knobs = structure.knobs.items()
        values = {
            k: fit(example.values.get(k), knob.shape, knob.simplest).clip(knob.low, knob.high)[()]
            for k, knob in knobs
        }
        return self.fails(replace(example, sizes=structure.sizes, values=values))

    def lower_sizes(self) -> None:
        if structure := self.space.structure(self.example.family, self.example.sizes):
            for name in sorted(structure.ranges, key=lambda name: name == "T"):
                self.lower(name, structure.ranges[name].simplest)

    def lower(self, name: str, least: int) -> None:
        if self.example.sizes.get(name, least) <= least or self.fails_at(name, least):
            return
        while self.example.sizes[name] - least > 1:
            if not self.fails_at(name, middle := (least + self.example.sizes[name]) // 2):
                least = middle


def _kind(error: RunError | None) -> str:
    return str(error).partition(":")[0]


def shrink_error(
    judge: Judge, space: Space, example: Example, error: RunError | None = None
) -> tuple[Example, RunError | None]:
    """Smaller sizes, fewer steps and round numbers, for as long as it fails in the same way."""
    shrinker = _Shrinker(judge, space, example, error)
    is_searched = example.family in space.families and not example.batch
    if not is_searched or (error and error.is_costly) or not shrinker.fails(example):
        return example, error
    shrinker.lower_sizes()
    structure = space.structure(example.family, shrinker.example.sizes)
    if structure and structure.sizes == shrinker.example.sizes:
        with_round_numbers(shrinker.example, structure.knobs, shrinker.fails)
        shrinker.lower_sizes()
    return shrinker.example, shrinker.error
