"""The projection onto a closed convex set."""

from tightbound import Erratum, Theorem
from tightbound.problems.lemmas import ConvexSets, project, x, y
from tightbound.symbols import dot, norm

obtuse = Theorem(
    "projection.obtuse",
    title="A point and the set make an obtuse angle at the projection",
    source="Lectures 1-2, Claim 12.2",
    given=ConvexSets(),
    measure=dot(project(y) - x, project(y) - y),
    bound=0,
)

obtuse_outside = obtuse.replace(
    id="projection.obtuse.outside",
    title="The obtuse angle, for an x that need not be in the set",
    given=ConvexSets(x_inside=False),
    expected="refuted",
    erratum=Erratum(
        "reading",
        "The claim's words do not say that x is in the set, but the figure under it, which this "
        "copy dropped, draws x inside. We let x be anywhere.",
    ),
)

pythagoras = Theorem(
    "projection.pythagoras",
    title="Projecting brings a point nearer to every point of the set",
    source="Lectures 1-2, Corollary 12.3",
    given=ConvexSets(),
    measure=norm(project(y) - y) ** 2 + norm(project(y) - x) ** 2,
    bound=norm(y - x) ** 2,
    notes="Here too x must be in the set. On an affine set the two sides are equal.",
)
