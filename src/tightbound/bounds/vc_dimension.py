"""The VC dimension of some classes."""

from fractions import Fraction

from sympy import Eq, Rational, log

from tightbound import AtLeast, AtMost, Equal, Erratum, Part, Theorem
from tightbound.bounds.classes.shattering import (
    FiniteClasses,
    Halfspaces,
    Orderings,
    shattered,
    span_dimension,
)
from tightbound.bounds.classes.sine_labels import SineLabels, mislabelled
from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in
from tightbound.problems import intervals, rectangles, thresholds
from tightbound.problems.learning import Concepts
from tightbound.symbols import d, n


def _has_dimension(concepts: Concepts, size: int) -> dict[str, Part]:
    """Some set of that size is shattered, and no set of one point more."""
    # An existence claim is met strictly, so it is stated half a point short.
    reached = AtLeast(shattered, size - Rational(1, 2))
    return {
        f"{concepts}-at-least": Part(reached, given=Orderings(concepts, size), exists=True),
        f"{concepts}-at-most": Part(AtMost(shattered, size), given=Orderings(concepts, size + 1)),
    }


examples = Theorem(
    "vc.examples",
    title="Thresholds, intervals and rectangles have VC dimensions 1, 2 and 4",
    source="Lectures 15-16, Section 5.1",
    claim=_has_dimension(thresholds, 1)
    | _has_dimension(intervals, 2)
    | _has_dimension(rectangles, 4),
)

finite_class = Theorem(
    "vc.finite-class",
    title="The VC dimension of a finite class",
    source="Lectures 15-16, Section 5.1",
    given=FiniteClasses(n, d),
    measure=shattered,
    bound=log(n, 2),
    notes="The notes say 'infinite class' for 'finite class'. The logarithm must be to base 2.",
)

halfspaces = Theorem(
    "vc.halfspaces",
    title="Halfspaces through the origin in dimension d have VC dimension d",
    source="Lectures 15-16, Theorem 5.2",
    claim={
        "at-least": Part(
            AtLeast(shattered, d), given=Halfspaces(d, d), where=Eq(span_dimension, d)
        ),
        "at-most": Part(AtMost(shattered, d), given=Halfspaces(d, d + 1)),
    },
    notes="The printed theorem has no conclusion; this is the one that its proof reaches.",
)

# Each recipe returns θ/π, exactly.


@built_in
def labels_before_the_point(labels: Array) -> Array:
    """θ = π (1/2 + Σⱼ (1 − yⱼ) 2ʲ)"""
    return Fraction(1, 2) + sum((1 - y) * 2**j for j, y in enumerate(labels, 1))


@built_in
def labels_after_the_point(labels: Array) -> Array:
    """θ = π · 0.y₁y₂…1 in binary, with one digit for each label"""
    return sum(y * Fraction(1, 2**j) for j, y in enumerate([*labels, 1], 1))


sine = Theorem(
    "vc.sine",
    title="The signs of sines shatter sets of every size",
    source="Lectures 15-16, Theorem 5.3",
    given=SineLabels(d),
    algorithm=labels_before_the_point,
    steps=1,
    claim=Equal(mislabelled, 0),
)

sine_printed = sine.replace(
    id="vc.sine.printed",
    title="Sines, with our guess at the proof's frequency",
    source="Lectures 15-16, proof of Theorem 5.3",
    algorithm=labels_after_the_point,
    expected="refuted",
    erratum=Erratum(
        "reading",
        "The proof names the binary number 0.y₁y₂…1 but no θ, and the theorem is true. Our guess, "
        "π times that number, labels every point 1/2ʲ with 1. The labels, flipped, belong before "
        "the binary point.",
    ),
)
