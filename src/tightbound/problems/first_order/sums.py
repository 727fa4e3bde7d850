"""A sum of functions, each from its own class and with its own oracle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

import sympy

from tightbound.core.arithmetic import Array, dot, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.pep.conditions import Interpolation, Summand
from tightbound.problems.first_order import proximable
from tightbound.problems.first_order.classes import (
    FunctionClass,
    SmoothConvex,
    SmoothStronglyConvex,
)
from tightbound.problems.first_order.convex import Convex
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape, draw_start
from tightbound.problems.first_order.table import suffix_of
from tightbound.problems.first_order.trajectory import (
    ProximalOracle,
    RecordingOracle,
    Trajectory,
)

_LIMIT = 1e9


@dataclass(frozen=True)
class Sum(Objective):
    """Each part is a function with its minimum at x*, plus a tilt. The tilts add up to 0."""

    parts: Mapping[str, Objective]
    untilted: Sequence[Objective]
    tilts: Sequence[Array]

    @classmethod
    def of(cls, shapes: Mapping[str, Shape], tilts: Sequence[Array], like: Objective) -> "Sum":
        """`tilts` are those of all parts but the first."""
        tilts, each = [-sum(tilts), *tilts], list(shapes.values())
        whole = Shape(
            value=lambda u: sum(shape.value(u) for shape in each),
            grad=lambda u: sum(shape.grad(u) for shape in each),
            start=like.shape.start,
            formula=" + ".join(f"φ_{name}(u)" for name in shapes),
            slope=sum(shape.slope + norm(p) for shape, p in zip(each, tilts, strict=True)),
        )
        share = replace(like, minimum=like.minimum / len(each))
        tilted = (replace(share, shape=s) for s in map(_tilted, each, tilts))
        return cls(
            *(whole, like.minimiser, like.minimum, like.radius, like.height, True),
            parts=dict(zip(shapes, tilted, strict=True)),
            untilted=[replace(share, shape=shape) for shape in each],
            tilts=tilts,
        )

    @property
    def summands(self) -> Sequence[Objective]:
        return self.untilted

    def describe(self) -> Mapping[str, object]:
        shown = dict(super().describe())
        for name, f, tilt in zip(self.parts, self.untilted, self.tilts, strict=True):
            shown[f"φ_{name}(u)"] = f"p·u + {f.shape.formula}"
            shown |= {f"{k} of {name}": v for k, v in {"p": tilt, **f.shape.numbers}.items()}
        return shown


def _tilted(shape: Shape, p: Array) -> Shape:
    prox = shape.prox
    assert prox is not None
    return replace(
        shape,
        value=lambda u: shape.value(u) + dot(p, u),
        grad=lambda u: shape.grad(u) + p,
        prox=lambda u, t: prox(u - t * p, t),
        slope=shape.slope + norm(p),
    )


def table_tilts(draw: Draw, shapes: Sequence[Shape]) -> list[Array]:
    d = len(shapes[0].start)
    return [draw.uniform(f"tilt{suffix_of(k)}", -_LIMIT, _LIMIT, d) for k in range(1, len(shapes))]


class SumOracle(RecordingOracle):
    """It has the oracle of each part as an attribute."""

    def __init__(self, run: Trajectory) -> None:
        super().__init__(run)
        assert isinstance(run.f, Sum)
        vars(self).update({name: ProximalOracle(run, f) for name, f in run.f.parts.items()})


class SumOf(FunctionClass, built_in=True):
    """A sum of named parts, as in `SumOf(R, f=SmoothConvex(L), g=Convex())`.

    An algorithm is `method(problem, x, ...)`, and may use `problem.f(x)`, `problem.f.grad(x)` and
    `problem.f.prox(x, step)` of each part. `gap` and `distance` are about the sum.

    Ryu and Yin, "Large-scale convex optimization", 2022, section 2.7.

    Args:
        R: the greatest distance from the start to a minimiser of the sum.
        parts: two or more of `Convex`, `SmoothConvex` and `SmoothStronglyConvex`, without an R.

    >>> print(*SumOf(1, f=SmoothConvex(L=2), g=Convex()).assumptions()[:2])
    f is convex, and its gradient is 2-Lipschitz. g is closed and convex.
    """

    families = MappingProxyType(proximable.FAMILIES)
    oracle = SumOracle
    takes_families = False
    is_outermost = True

    def __init__(self, R: object, **parts: FunctionClass) -> None:
        for name, part in parts.items():
            if type(part) not in (Convex, SmoothConvex, SmoothStronglyConvex):
                raise ClaimError(
                    f"the part {name} of SumOf is {part!r}; "
                    "use Convex(), SmoothConvex(L) or SmoothStronglyConvex(L, mu)"
                )
            if "R" in part.constants:
                raise ClaimError(f"the part {name} has an R; only the sum has one, so leave it out")
            if hasattr(SumOracle, name) or name.startswith("_"):
                raise ClaimError(f"the oracle already has a {name}; give that part another name")
        if len(parts) < 2:
            raise ClaimError("SumOf needs two parts or more, as in f=SmoothConvex(L), g=Convex()")
        self.parts = parts
        each = {f"{n}.{k}": v for n, part in parts.items() for k, v in part.constants.items()}
        super().__init__(**each, R=R)
        self.calls = {"__call__": "value", "value": "value"} | {
            name: {"__call__": "value", "value": "value"}
            | {"grad": ("answer", index), "prox": ("implicit", index)}
            for index, name in enumerate(parts)
        }

    @property
    def interpolation(self) -> Interpolation:
        return self.summands[0].interpolation

    @property
    def summands(self) -> Sequence[Summand]:
        return [Summand(part.interpolation, f"{name}.") for name, part in self.parts.items()]

    def promises(self) -> Sequence[str]:
        return [name + s[1:] for name, part in self.parts.items() for s in part.promises()]

    def assumptions(self) -> Sequence[str]:
        whole, R = " + ".join(self.parts), self.constants["R"]
        return (*self.promises(), f"The start is within {R} of a minimiser x* of {whole}.")

    def conditions(self) -> Sequence[sympy.Basic]:
        of_parts = (c for part in self.parts.values() for c in part.conditions())
        return list(dict.fromkeys([*super().conditions(), *of_parts]))

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        start, shapes = draw_start(draw, draw.size("d", 1, 3)), {}
        own = [summand.constants(constants) for summand in self.summands]
        unit = next((c["L"] for c in own if "L" in c), None)
        unit = draw.scale("steepness", 1e-5, 1e5) if unit is None else unit * draw.constant(1)
        for name, given in zip(self.parts, own, strict=True):
            m = given.get("mu", 0) / unit
            is_smooth = "L" in given
            k = given["L"] / unit if is_smooth else m + draw.scale(f"weight of {name}", 1e-4, 1e4)
            make = proximable.huber if is_smooth else self.families[family]
            shapes[name] = make(draw, start, m, k, f" of {name}")
        tilts = [draw.signed(f"tilt of {name}", 100, len(start)) for name in [*shapes][1:]]
        like = self.placed(next(iter(shapes.values())), draw, constants["R"], unit)
        return Sum.of(shapes, tilts, like)

    def from_tables(self, shapes: Sequence[Shape], draw: Draw, like: Objective) -> Objective:
        return Sum.of(dict(zip(self.parts, shapes, strict=True)), table_tilts(draw, shapes), like)

    def __repr__(self) -> str:
        parts = (f"{name}={part!r}" for name, part in self.parts.items())
        return f"SumOf({self.constants.get('R')}, {', '.join(parts)})"
