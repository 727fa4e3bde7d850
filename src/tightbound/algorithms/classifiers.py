"""Classifiers that learn one example at a time. Labels are −1 and +1."""

import numpy as np

from tightbound.core.arithmetic import Array, dot
from tightbound.core.run import built_in


@built_in
class Perceptron:
    """Predict sign(w · x), and after a mistake w ← w + y x, from w = 0. The parameter at zero is
    sign(0).

    `at_zero` is the prediction where w · x = 0. A prediction of 0 is always a mistake.

    Novikoff, "On convergence proofs on perceptrons", 1962.

    >>> learner = Perceptron()
    >>> learner.observe(np.array([1.0, 2.0]), -1)
    >>> learner.w
    array([-1., -2.])
    """

    def __init__(self, at_zero: int = 1) -> None:
        self.w: Array = 0
        self.at_zero = at_zero

    def activation(self, x: Array) -> Array:
        return dot(self.w, x)

    def predict(self, x: Array) -> Array:
        activation = self.activation(x)
        return np.where(activation > 0, 1, np.where(activation < 0, -1, self.at_zero))

    def observe(self, x: Array, y: Array) -> None:
        self.w = self.w + (self.predict(x) != y) * y * x


@built_in
class TightestThreshold:
    """ERM for thresholds: predict +1 up to the largest positive example

    Shalev-Shwartz and Ben-David, "Understanding machine learning", 2014, section 6.1.

    >>> learner = TightestThreshold()
    >>> learner.observe(np.array([0.5]), 1)
    >>> [int(learner.predict(np.array([x]))) for x in (0.4, 0.6)]
    [1, -1]
    """

    def __init__(self) -> None:
        self.high: Array = -np.inf

    def predict(self, x: Array) -> Array:
        return np.where((x <= self.high).all(axis=0), 1, -1)

    def observe(self, x: Array, y: Array) -> None:
        self.high = np.maximum(self.high, np.where(y > 0, x, -np.inf))


@built_in
class TightestBox:
    """ERM for intervals and rectangles: predict +1 in the least box around the positive examples

    Shalev-Shwartz and Ben-David, "Understanding machine learning", 2014, exercise 2.3.

    >>> learner = TightestBox()
    >>> learner.observe(np.array([0.5]), 1)
    >>> [int(learner.predict(np.array([x]))) for x in (0.4, 0.5)]
    [-1, 1]
    """

    def __init__(self) -> None:
        self.low: Array = np.inf
        self.high: Array = -np.inf

    def predict(self, x: Array) -> Array:
        return np.where(((self.low <= x) & (x <= self.high)).all(axis=0), 1, -1)

    def observe(self, x: Array, y: Array) -> None:
        self.low = np.minimum(self.low, np.where(y > 0, x, np.inf))
        self.high = np.maximum(self.high, np.where(y > 0, x, -np.inf))


@built_in
def least_training_error(training_errors: Array) -> Array:
    """ERM for a finite class: the first hypothesis with the least error on the sample

    Shalev-Shwartz and Ben-David, "Understanding machine learning", 2014, section 2.2.

    >>> int(least_training_error(np.array([0.3, 0.1, 0.1])))
    1
    """
    return training_errors.argmin(axis=0)
