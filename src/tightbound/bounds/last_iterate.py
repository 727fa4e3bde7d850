"""The last iterate in games: descent-ascent, optimism and local Nash equilibria."""

from collections.abc import Iterator

from sympy import Abs, Interval, Max, Rational, Symbol, sin, sqrt

from tightbound import AtLeast, AtMost, Equal, Erratum, Eventually, Part, Theorem
from tightbound.algorithms.minimax import (
    GameOracle,
    Pair,
    continuous_descent_ascent,
    descent_ascent,
    optimistic_descent_ascent,
    optimistic_multiplicative_weights,
    reweighted,
)
from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in
from tightbound.problems import (
    BilinearGame,
    MatrixGame,
    PlanarGame,
    QuadraticGame,
    equilibrium_distance,
    joint_norm,
    joint_start_norm,
)
from tightbound.problems.games import (
    abscissa,
    divergence,
    field_norm,
    field_radius,
    gda_radius,
    gradient_length,
    infeasibility,
    least_singular_value,
    ogda_radius,
    own_curvature,
    start_distance,
    start_divergence,
)
from tightbound.symbols import L, T, previous, step

h = Symbol("h", positive=True)
eta = Symbol("eta", positive=True)
x, y = Symbol("x", real=True), Symbol("y", real=True)

_inverse_kappa = (least_singular_value / L) ** 2

conservation = Theorem(
    "gda.continuous-conservation",
    title="Continuous descent-ascent circles a bilinear game's equilibrium",
    source="Lecture 11, Lemma 1.1",
    given=BilinearGame(L, square=False),
    algorithm=continuous_descent_ascent,
    params={"step": h / L},
    ranges={h: (0, 1)},
    searched={T: (1, 10)},
    claim=Equal(joint_norm**2, joint_start_norm**2),
    notes="So it never converges, unless it starts at an equilibrium.",
)

diverges = Theorem(
    "gda.diverges",
    title="Descent-ascent spirals outwards on a bilinear game",
    source="Lecture 11, Section 1.1",
    given=BilinearGame(L),
    algorithm=descent_ascent,
    params={"step": h / L},
    ranges={h: (0, 2)},
    searched={T: (1, 40)},
    claim={
        "at-least": AtLeast(joint_norm**2, (1 + h**2 * _inverse_kappa) ** T * joint_start_norm**2),
        "step": Part(
            Equal(joint_norm**2, previous(joint_norm**2 + (h / L * gradient_length) ** 2)),
            given=BilinearGame(L, square=False),
        ),
        "at-most": AtMost(joint_norm**2, (1 + h**2) ** T * joint_start_norm**2),
    },
)

_display_rate = 4 / sqrt(15) * (1 - _inverse_kappa / 64) ** (T / 2)
_proof_rate = 2 / sqrt(3) * (1 - _inverse_kappa / 16) ** (T / 2)

bilinear_rate = Theorem(
    "ogda.bilinear-rate",
    title="Optimistic descent-ascent converges linearly on a bilinear game",
    source="Lecture 11, Theorem 1.2",
    given=BilinearGame(L),
    algorithm=optimistic_descent_ascent,
    params={"step": 1 / (4 * L)},
    claim={
        "display": AtMost(joint_norm, _display_rate * joint_start_norm),
        "proof": Part(
            AtMost(joint_norm, _proof_rate * joint_start_norm), params={"step": 1 / (2 * L)}
        ),
        "not-square": Part(
            AtMost(equilibrium_distance, _display_rate * start_distance),
            given=BilinearGame(L, square=False),
        ),
    },
    notes="The notes give only the order of the number of steps, so the constants are ours. The "
    "proof's matrix takes steps twice as long as the displayed update. Both converge.",
)

bilinear_rate_printed = bilinear_rate.replace(
    id="ogda.bilinear-rate.printed",
    title="Optimistic descent-ascent tends to 0 for any matrix of full rank",
    given=BilinearGame(L, square=False),
    params={"step": 1 / (2 * L)},
    searched={T: (1, 600)},
    claim=Eventually(AtMost(joint_norm, 0)),
    notes="The notes' display and proof differ in the step. We take the proof's; both end alike.",
    expected="refuted",
    erratum=Erratum(
        "unstated hypothesis",
        "A must be square. Otherwise the start's component in its kernel never moves.",
    ),
)

_converges_in_the_simplices = {
    "limit": Part(Eventually(AtMost(equilibrium_distance, 0)), searched={T: (1, 250)}),
    "simplex": Part(AtMost(infeasibility, 0), searched={T: (1, 10)}),
}

last_iterate = Theorem(
    "omwu.last-iterate",
    title="Optimistic multiplicative weights converges to a unique equilibrium",
    source="Lecture 11, Theorem 2.1",
    given=MatrixGame(-1, 1, unique=True),
    algorithm=optimistic_multiplicative_weights,
    params={"step": eta},
    ranges={eta: Interval.Lopen(0, Rational(1, 8))},
    searched={eta: (0.01, 0.125)},
    claim={
        **_converges_in_the_simplices,
        "stays-near": AtMost(divergence - start_divergence, eta**2 + 6 * eta**3),
    },
    notes=(
        "The notes multiply each weight by a linear factor, 1 + u. This runs the exponential form, "
        "exp(u), which agrees with it to first order in η. The notes ask only that η be small "
        "enough, so the limit 1/8 is not theirs.",
        "No rate holds for all games. The part stays-near fails without optimism. It follows from "
        "the usual potential for optimistic mirror descent, whose auxiliary point never gets "
        "further from z* than the start, and from Hoeffding's lemma for the step beyond that "
        "point.",
    ),
)


@built_in
def optimistic_weights_as_printed(
    f: GameOracle, x: Array, y: Array, step: Schedule
) -> Iterator[Pair]:
    """xᵢ ∝ xᵢ (1 + 2η (Ay)ᵢ − η (Ay⁻)ᵢ); yⱼ ← yⱼ (1 − 2η (Aᵀx)ⱼ + η (Aᵀx⁻)ⱼ), divided by
    Σ yⱼ (1 − 2η (Aᵀx)ⱼ − η (Aᵀx⁻)ⱼ). Here x⁻ and y⁻ are the pair before, at first the start.
    """
    losses, gains = old_losses, old_gains = f.grad(x, y)
    for eta in schedule(step):
        x = reweighted(x, 1 + eta * (2 * losses - old_losses))
        total = (y * (1 - eta * (2 * gains + old_gains))).sum(axis=0)
        y = y * (1 - eta * (2 * gains - old_gains)) / total
        yield x, y
        old_losses, old_gains, (losses, gains) = losses, gains, f.grad(x, y)


last_iterate_printed = last_iterate.replace(
    id="omwu.last-iterate.printed",
    title="Optimistic multiplicative weights, with the signs as printed",
    algorithm=optimistic_weights_as_printed,
    claim=_converges_in_the_simplices,
    notes=(),
    expected="refuted",
    erratum=Erratum(
        "listing",
        "As printed, x ascends and y descends, though x minimises. A further sign in y's "
        "denominator takes y out of the simplex, however small η is. The correction also has "
        "exp(s) where the notes print its first-order form 1 + s.",
    ),
)

_nash_rate = 1 - h * (2 - h) * (own_curvature / field_norm) ** 2

inclusions = Theorem(
    "localnash.inclusions",
    title="A local Nash equilibrium is stable under descent-ascent, and then under optimism",
    source="Lecture 11, Theorem 3.1",
    given=QuadraticGame(local_nash=True),
    claim={
        "nash-spectrum": AtMost(abscissa, 0),
        "nash-attracts": Part(
            AtMost(joint_norm**2, _nash_rate**T * joint_start_norm**2, where=own_curvature > 0),
            algorithm=descent_ascent,
            params={"step": h * own_curvature / field_norm**2},
            ranges={h: (0, 2)},
        ),
        "gda-to-ogda": Part(
            AtMost(ogda_radius, 1, where=[gda_radius < 1, step * field_radius <= 1]),
            given=QuadraticGame(),
            ranges={step: (0, 4)},
        ),
    },
    notes="The mild assumptions are that M has no eigenvalue on the imaginary axis, which f = xy "
    "has, and that the step is small. The notes name neither. Descent-ascent is run only at "
    "strict equilibria; at the others only the eigenvalues are checked.",
)

_xy = {"given": PlanarGame(xy=1), "ranges": {step: (0, 1)}}
_sine = sin(x + y)

strict_and_absent = Theorem(
    "localnash.strict-and-absent",
    title="Optimism is stable in more places, and a local Nash equilibrium need not exist",
    source="Lecture 11, after Theorem 3.1",
    claim={
        "gda-unstable": Part(Equal(gda_radius**2, 1 + step**2), **_xy),
        "ogda-stable": Part(AtMost(ogda_radius**2, 1 - step**2 / 4), **_xy),
        "absent": Equal(_sine.diff(x, 2) * _sine.diff(y, 2), 1 - _sine.diff(x) ** 2),
    },
    notes="At every critical point of sin(x + y) the two second derivatives have the product 1, "
    "whereas a local Nash equilibrium needs opposite signs.",
)

_radius = Max(Abs(1 - eta / 5), Abs(1 - 11 * eta / 20))

stable_not_nash = Theorem(
    "localnash.stable-not-nash",
    title="Descent-ascent can converge to a point that is not a local Nash equilibrium",
    source="Lecture 11, Lemma 3.2",
    given=PlanarGame(xx=Rational(-1, 8), xy=Rational(3, 5), yy=Rational(-1, 2)),
    claim={
        "stable": Part(
            AtMost(joint_norm, 7 * _radius**T * joint_start_norm),
            algorithm=descent_ascent,
            params={"step": eta},
            ranges={eta: (0, Rational(40, 11))},
        ),
        "not-nash": Part(AtMost(own_curvature, 0), exists=True),
    },
    notes="It is stable exactly for η < 40/11; the notes' 1.34 is only sufficient. The map is not "
    "a contraction in the Euclidean norm for any η.",
)
