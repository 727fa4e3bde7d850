"""PAC learning. T is the size of the sample, which the notes call m."""

from sympy import E, Expr, Max, log, sqrt

from tightbound import AtMost, Part, Theorem, with_probability
from tightbound.algorithms.classifiers import TightestBox, TightestThreshold, least_training_error
from tightbound.problems import (
    FiniteHypotheses,
    Realisable,
    excess_risk,
    intervals,
    rectangles,
    risk,
    thresholds,
    vc_dimension,
)
from tightbound.problems.laws import Risk
from tightbound.problems.learning import deviation, worst_consistent_risk
from tightbound.symbols import T, delta, epsilon, n


def _probably(measure: Risk, bound: Expr, **changes: object) -> Part:
    """measure ≤ bound with probability 1 − δ. Its ratio is the chance of failure over δ."""
    sense = {"holds": with_probability(1 - delta), "exact": measure.chance_within(bound)}
    return Part(AtMost(measure, bound), **sense, **changes)


def _in_quantile(measure: Risk, bound: Expr, **changes: object) -> Part:
    """The same claim, for a bound so loose that it hardly ever fails. Its ratio says how loose."""
    return Part(AtMost(measure.quantile(1 - delta), bound), **changes)


_printed_accuracy = sqrt(2 * log(2 * n / delta) / T)

finite_class = Theorem(
    "pac.finite-class",
    title="Finite classes are PAC learnable",
    source="Lectures 15-16, Theorem 4.1",
    given=FiniteHypotheses(n),
    ranges={delta: (0, 1)},
    claim={
        "uniform": _in_quantile(deviation, _printed_accuracy),
        "sharp": _probably(deviation, _printed_accuracy / 2),
        # One hypothesis leaves nothing to choose, and two or three come nearest to the bound.
        "erm": _probably(
            excess_risk, _printed_accuracy, algorithm=least_training_error, searched={n: (2, 1024)}
        ),
    },
    notes="The printed sample size, solved for ε. It is what ERM's excess error needs, and four "
    "times what the proof needs for the uniform deviation.",
)

threshold_functions = Theorem(
    "pac.thresholds",
    title="Thresholds are PAC learnable",
    source="Lectures 15-16, Lemma 5.1",
    given=Realisable(thresholds),
    ranges={delta: (0, 1)},
    claim={
        "any-erm": _probably(worst_consistent_risk, log(2 / delta) / T),
        "tightest": _probably(risk, log(2 / delta) / T, algorithm=TightestThreshold),
    },
    notes="The printed sample size ln(2/δ)/ε, solved for ε.",
)

_d = vc_dimension
_accuracy = 2 * (_d * log(2 * E * T / _d, 2) + log(2 / delta, 2)) / T
_enough = Max(4 * log(2 / delta, 2), 8 * _d * log(13 / epsilon, 2)) / epsilon

fundamental = Theorem(
    "pac.fundamental",
    title="A finite VC dimension lets every ERM rule learn",
    source="Lectures 15-16, Theorem 5.4 and its remark",
    given=Realisable(intervals),
    ranges={delta: (0, 1)},
    where=_d <= T,
    claim={
        "thresholds": _in_quantile(worst_consistent_risk, _accuracy, given=Realisable(thresholds)),
        "intervals": _in_quantile(worst_consistent_risk, _accuracy),
        "rectangles": _in_quantile(worst_consistent_risk, _accuracy, given=Realisable(rectangles)),
        "tightest-interval": _probably(risk, 2 * log(2 / delta) / T, algorithm=TightestBox),
        "tightest-rectangle": _probably(
            risk, 4 * log(4 / delta) / T, given=Realisable(rectangles), algorithm=TightestBox
        ),
        "sample-size": _in_quantile(
            worst_consistent_risk,
            epsilon,
            ranges={epsilon: (0, 1)},
            where=_enough <= T,
            searched={T: (100, 2000), epsilon: (0.05, 1)},
        ),
    },
    notes="The notes give only the order of the sample size. The constants are those of Blumer, "
    "Ehrenfeucht, Haussler and Warmuth (1989), as recalled and not compared with the paper. That "
    "size suffices when some hypothesis has no error. It is not necessary. For the tightest "
    "interval and rectangle, the proof of Lemma 5.1 gives a smaller one, face by face.",
)
