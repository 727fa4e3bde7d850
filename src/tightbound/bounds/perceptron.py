"""The perceptron."""

from tightbound import AtMost, Erratum, Part, Theorem, in_expectation
from tightbound.algorithms.classifiers import Perceptron
from tightbound.problems import (
    SeparableDistribution,
    SeparableStream,
    average_risk,
    margin_errors,
    misclassified,
)
from tightbound.problems.learning import expected_average_risk, inverse_squared_margin
from tightbound.symbols import T, d, gamma

mistake_bound = Theorem(
    "perceptron.mistake-bound",
    title="The perceptron's mistakes on a separable sequence",
    source="Lectures 15-16, Theorem 1.1",
    given=SeparableStream(d, gamma),
    algorithm=Perceptron,
    measure=misclassified,
    bound=1 / gamma**2,
)

margin_count = mistake_bound.replace(
    id="perceptron.margin-count",
    title="The examples that the perceptron does not get strictly right",
    source="Lectures 15-16, display (12)",
    params={"at_zero": 0},
    measure=margin_errors,
)

margin_count_sign_zero = margin_count.replace(
    id="perceptron.margin-count.sign-zero",
    title="The perceptron's rounds without a margin, when sign(0) is +1",
    params={"at_zero": 1},
    expected="refuted",
    erratum=Erratum(
        "reading",
        "That section never defines sign(0), and the count is true with sign(0) = 0. We chose "
        "sign(0) = +1: a positive example on the hyperplane is then counted each time that it "
        "comes, and never corrected.",
    ),
)

online_to_batch = Theorem(
    "perceptron.online-to-batch",
    title="The true error of a random iterate of the perceptron",
    source="Lectures 15-16, Theorem 2.1",
    given=SeparableDistribution(d, gamma),
    algorithm=Perceptron,
    params={"at_zero": 0},
    holds=in_expectation,
    claim={
        "sample-margin": Part(
            AtMost(average_risk, inverse_squared_margin / T),
            given=SeparableDistribution(d, gamma, enumerable=True),
            exact=expected_average_risk,
        ),
        "margin": AtMost(average_risk, 1 / (T * gamma**2)),
    },
    notes="The notes do not say which w is chosen, and write its error on the sample. The proof "
    "bounds the true error of the iterate held before an example chosen uniformly at random.",
)
