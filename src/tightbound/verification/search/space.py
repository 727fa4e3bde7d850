"""The search space of a statement: a choice of structure, then a point of the unit cube."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, cycle, islice, pairwise

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw, Knob, Size, fit, simplest_unit
from tightbound.core.errors import ClaimError, UnsuitableError
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.verification.search.domain import domains, reads_run
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import constants_of, steps_of

_USUAL_SKEW = 10.0  # beyond it, a sample of a mean would miss the rare event

_MOST_COORDINATES, _SURELY_SMALL = 10**7, 100

Chooser = Callable[[str, Size], int]


def smallest(name: str, size: Size) -> int:
    return size.simplest


def greatest(name: str, size: Size) -> int:
    return size.nth(size.count - 1)


def at_fraction(size: Size, u: float) -> int:
    """The size a fraction of the way up its range, on a logarithmic scale unless it is a choice."""
    count = size.count
    offset = count * u if size.is_choice else (count + 1) ** u - 1
    return size.nth(min(int(offset), count - 1))


@dataclass(frozen=True, eq=False)
class Structure:
    """What a batch shares: the family, every whole number, and so the shape of its cube."""

    family: str
    sizes: dict[str, int]
    ranges: dict[str, Size]
    symbols: tuple[str, ...]  # the real symbols, which take the cube's first coordinates
    knobs: dict[str, Knob]
    steps: int

    @property
    def key(self) -> tuple[object, ...]:
        return (self.family, *self.sizes.items())

    @property
    def horizon(self) -> int | None:
        return self.sizes.get("T")

    @property
    def choices(self) -> list[tuple[str, int]]:
        return [(name, self.sizes[name]) for name, size in self.ranges.items() if size.is_choice]

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        of_symbols: dict[str, tuple[int, ...]] = {f"@{name}": () for name in self.symbols}
        return of_symbols | {name: knob.shape for name, knob in self.knobs.items()}

    @cached_property
    def group(self) -> Array:
        """For each coordinate, the index of the symbol or knob that it belongs to."""
        lengths = [math.prod(shape) for shape in self.shapes.values()]
        return np.repeat(np.arange(len(lengths)), lengths)

    @cached_property
    def simplest(self) -> Array:
        units = [0.5] * len(self.symbols) + [*map(simplest_unit, self.knobs.values())]
        return np.array(units)[self.group]

    @cached_property
    def _rows(self) -> list[slice]:
        ends = accumulate(map(math.prod, self.shapes.values()), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    def split(self, cube: Array) -> dict[str, Array]:
        batch, places = cube.shape[1:], zip(self.shapes.items(), self._rows, strict=True)
        return {name: cube[rows].reshape(shape + batch) for (name, shape), rows in places}


@dataclass(frozen=True, eq=False)
class Point:
    structure: Structure
    cube: Array
    seed: int = 0

    def moved_to(self, structure: Structure) -> "Point":
        """The nearest point of another structure: coordinates carry over by name."""
        if [*structure.shapes.items()] == [*self.structure.shapes.items()]:
            return Point(structure, self.cube, self.seed)
        known, simplest = self.structure.split(self.cube), structure.split(structure.simplest)
        pieces = [
            fit(known.get(name), plain.shape, plain.flat[0] if plain.size else 0).ravel()
            for name, plain in simplest.items()
        ]
        return Point(structure, np.concatenate([np.empty(0), *pieces]), self.seed)


class Space:
    """`pinned` holds some symbols at given values. `is_far` takes the unlimited ones far out.

    `reach` lets whole numbers go beyond their windows, and sizes beyond their families' own.
    """

    def __init__(
        self,
        theorem: Theorem,
        pinned: Mapping[str, float] | None = None,
        *,
        is_far: bool = False,
        reach: Mapping[str, int] | None = None,
    ) -> None:
        self.theorem, self.pinned, self.reach = theorem, dict(pinned or {}), dict(reach or {})
        self.families = list(theorem.given.families)
        self.domains = domains(theorem, is_far=is_far)
        self.whole = [name for name in self.domains if theorem.symbols[name].is_integer]
        self.real = tuple(name for name in self.domains if name not in self.whole)
        for name in self.reach.keys() & self.whole:
            self.domains[name].reach(self.reach[name])
        self._constants: dict[tuple[int, ...], dict[str, Array]] = {}

    @cached_property
    def horizons(self) -> Size | None:
        if "T" not in self.whole:
            return None
        try:
            return (self.domains if self.reach else domains(self.theorem))["T"].whole_numbers({})
        except UnsuitableError:
            return None

    def structure(
        self, family: str, wanted: Mapping[str, int], otherwise: Chooser = smallest
    ) -> Structure | None:
        """The family with the sizes nearest to those wanted; None if it has no such instance."""
        ranges: dict[str, Size] = {}
        sizes: dict[str, int] = {}

        def choose(name: str, size: Size) -> int:
            if name in self.real:
                raise ClaimError(
                    f"{name} is a size of {self.theorem.given!r}, a whole number, but your {name} "
                    "is a real one; rename it, or declare it with integer=True"
                )
            if name in self.reach and name not in self.whole and size.low < size.high:
                size = replace(size, high=max(size.high, self.reach[name]))
            ranges[name] = size
            value = self.pinned.get(name, wanted.get(name))
            return min(
                max(otherwise(name, size) if value is None else int(value), size.low), size.high
            )

        try:
            for name in self.whole:
                sizes[name] = choose(name, self.domains[name].whole_numbers(sizes))
            steps = steps_of(self.theorem, sizes)
            draw = Draw(sizes, {}, steps=steps, choose=choose)
            constants = self._middling_constants(sizes)
            self.theorem.build(family, draw, constants)
        except UnsuitableError:
            return None
        return Structure(family, draw.sizes, ranges, self.real, draw.knobs, steps)

    def _greatest_skew(self, known: Mapping[str, Array], steps: int) -> Array:
        """An event that a whole run meets more rarely than it may fail cannot break the claim."""
        allowed = 1 - self.theorem.holds.probability
        if allowed == 0 or reads_run(allowed, self.theorem):
            return _USUAL_SKEW
        each_step = np.maximum(Scope(known).value(allowed), 1e-12) / max(steps, 1)
        return np.maximum(_USUAL_SKEW, 0.95 / np.sqrt(each_step))

    def simplest_structure(self, wanted: Mapping[str, int]) -> Structure | None:
        """That of the first family which has one."""
        return next(filter(None, (self.structure(f, wanted) for f in self.families)), None)

    def examples(self, structure: Structure, cube: Array, seed: int) -> Example:
        units = structure.split(cube)
        whole = {name: structure.sizes[name] for name in self.whole}
        symbols, values = self._symbols(whole, units), {}
        for name, knob in structure.knobs.items():
            if knob.spacing == "skew":
                top = np.minimum(self._greatest_skew(whole | symbols, structure.steps), knob.high)
                values[name] = (top ** units[name])[()]
            else:
                values[name] = knob.from_unit(units[name])[()]
        return Example(
            family=structure.family,
            sizes=structure.sizes,
            symbols=symbols,
            values=values,
            seed=seed,
            batch=cube.shape[1:],
        )

    def example(self, point: Point) -> Example:
        return self.examples(point.structure, point.cube, point.seed)

    def located(self, point: Point, example: Example) -> Point:
        """The point of this space that has the symbols of an example from another."""
        cube, grid = point.cube.copy(), np.linspace(0, 1, 2001)
        scope = Scope({**example.sizes, **example.symbols})
        for index, name in enumerate(point.structure.symbols):
            values = np.broadcast_to(self.domains[name].from_unit(grid, scope), grid.shape)
            cube[index] = np.interp(example.symbols[name], values, grid)
        return replace(point, cube=cube)

    def _middling_constants(self, whole: Mapping[str, int]) -> dict[str, Array]:
        key = tuple(whole.values())
        if key not in self._constants:
            symbols = self._symbols(whole, {f"@{name}": 0.5 for name in self.real})
            self._constants[key] = constants_of(self.theorem, Scope({**whole, **symbols}))
        return self._constants[key]

    def _symbols(self, whole: Mapping[str, int], units: Mapping[str, Array]) -> dict[str, Array]:
        values: dict[str, Array] = {}
        for name in self.real:
            u = np.asarray(units[f"@{name}"])
            if name in self.pinned:
                values[name] = np.full(u.shape, self.pinned[name])[()]
            else:
                values[name] = self.domains[name].from_unit(u, Scope({**whole, **values}))[()]
        return values


def generic_examples(theorem: Theorem, count: int, horizon: int = 3) -> list[Example]:
    """Of each family in turn, with no number at a special value or an extreme."""
    space, rng = Space(theorem), np.random.default_rng(0)
    wanted = {"T": horizon, "d": 2}
    structures = [s for family in space.families if (s := space.structure(family, wanted))]
    return [
        space.examples(structure, rng.uniform(0.3, 0.7, len(structure.group)), 0)
        for structure in islice(cycle(structures), count)
    ]


def refuse_past_limits(theorem: Theorem) -> None:
    """Raise now what a search would raise on reaching its largest sizes."""
    for part in theorem.parts.values():
        space = Space(part)
        sizes: dict[str, int] = {}
        try:
            for name in space.whole:
                sizes[name] = space.domains[name].whole_numbers(sizes).high
            steps = steps_of(part, sizes)
            if "d" in sizes and steps * sizes["d"] > _MOST_COORDINATES:
                raise ClaimError(
                    f"{steps:,} steps in {sizes['d']:,} dimensions are over the limit of "
                    f"{_MOST_COORDINATES:,} coordinates in a run; lower T or d"
                )
            if any(size > _SURELY_SMALL for name, size in sizes.items() if name != "T"):
                draw = Draw(sizes, {}, steps=steps)
                part.build(space.families[0], draw, space._middling_constants(sizes))
        except ClaimError as error:
            raise ClaimError(f"{theorem.id}: {error}") from None
        except UnsuitableError:
            continue
