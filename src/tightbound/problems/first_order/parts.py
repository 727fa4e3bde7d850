"""The classes that make sense only as parts of a `SumOf`."""

from collections.abc import Sequence

import sympy

from tightbound.core.errors import ClaimError
from tightbound.pep.conditions import Interpolation, Summand
from tightbound.problems.first_order import interpolations
from tightbound.problems.first_order.classes import FunctionClass


class _Part(FunctionClass, built_in=True):
    is_proximable = True

    def check_stands_alone(self) -> None:
        raise ClaimError(f"{self!r} is only a part; use it as in SumOf(R, f=Convex(), g={self!r})")


class ConvexSet(_Part, built_in=True):
    """A closed convex set that holds the solution. Outside it the gap is infinite.

    Args:
        D: a limit on its diameter, which `lmo` needs.
        holds_start: whether the start lies in it.

    >>> print(*ConvexSet(D=2).promises())
    X is closed and convex. X has a diameter of at most 2.
    """

    def __init__(self, D: object = None, *, holds_start: bool = False) -> None:
        super().__init__(**({} if D is None else {"D": D}))
        self.holds_start = holds_start

    @property
    def interpolation(self) -> Interpolation:
        return interpolations.convex_set(bounded="D" in self.constants)

    @property
    def summands(self) -> Sequence[Summand]:
        return [Summand(self.interpolation, is_set=True, holds_start=self.holds_start)]

    def promises(self) -> Sequence[str]:
        return [*super().promises(), *["X holds the start."] * self.holds_start]


class Kernel(_Part, built_in=True):
    """The differentiable convex function h that measures distances in a mirror step.

    It is not counted in the sum. `run.f.h.divergence(x, y)` is its Bregman divergence.

    Args:
        mu: h − μ‖x‖²/2 is convex.

    >>> print(*Kernel(mu=2).promises())
    f is differentiable and 2-strongly convex.
    """

    def __init__(self, mu: object = 0) -> None:
        super().__init__(**({"mu": mu} if mu != 0 else {}))

    @property
    def interpolation(self) -> Interpolation:
        return interpolations.differentiable_convex(strongly="mu" in self.constants)

    @property
    def summands(self) -> Sequence[Summand]:
        return [Summand(self.interpolation, weight=0)]


class RelativelySmooth(_Part, built_in=True):
    """A differentiable f for which Lh − f is convex, where h is the sum's `Kernel()`.

    Bauschke, Bolte and Teboulle, "A descent lemma beyond Lipschitz gradient continuity", 2017.

    Args:
        L: the constant of relative smoothness.
        convex: whether f is convex, or else only Lh + f.

    >>> print(*RelativelySmooth(L=2).promises())
    f is convex, and 2-smooth relative to the kernel.
    """

    interpolation = interpolations.differentiable_convex()

    def __init__(self, L: object, *, convex: bool = True) -> None:
        super().__init__(L=L)
        self.convex = convex

    @property
    def summands(self) -> Sequence[Summand]:
        """It and the kernel are made of two convex functions that are free of each other."""
        return [Summand(self.interpolation, weight=1 if self.convex else 0.5)]

    def promises(self) -> Sequence[str]:
        kind = "is convex, and" if self.convex else "need not be convex, and is"
        return [f"f {kind} {self.constants['L']}-smooth relative to the kernel."]


class Minus(_Part, built_in=True):
    """A function that is subtracted, as in a difference of convex functions.

    Its oracle is that of the function itself, and x* is then only a stationary point of the sum.

    Args:
        functions: a class such as SmoothConvex(L).

    >>> from tightbound.problems import SmoothConvex
    >>> Minus(SmoothConvex(L=2)).summands[0].weight
    -1
    """

    def __init__(self, functions: FunctionClass) -> None:
        is_part = isinstance(functions, FunctionClass) and functions.may_be_a_part
        if not is_part or isinstance(functions, _Part) or "gap" not in functions.vocabulary:
            raise ClaimError(f"Minus takes a class such as SmoothConvex(L), not {functions!r}")
        super().__init__(**functions.constants)
        self.functions, self.is_smooth = functions, functions.is_smooth

    @property
    def interpolation(self) -> Interpolation:
        return self.functions.interpolation

    @property
    def summands(self) -> Sequence[Summand]:
        return [Summand(self.interpolation, weight=-1)]

    def conditions(self) -> Sequence[sympy.Basic]:
        return self.functions.conditions()

    def __repr__(self) -> str:
        return f"Minus({self.functions!r})"
