"""The classifiers of scikit-learn that have `partial_fit`."""

from typing import Any

import numpy as np

from tightbound.adapters.factory import Factory, seed_from
from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.core.signature import Algorithm, takes

_LABELS = np.array([-1, 1])


class _Classifier:
    def __init__(self, model: Any) -> None:
        self._model, self._is_fitted = model, False

    def predict(self, x: Array) -> Any:
        return self._model.predict(x[None]) if self._is_fitted else -1

    def observe(self, x: Array, y: int) -> None:
        first = {} if self._is_fitted else {"classes": _LABELS}
        self._model.partial_fit(x[None], np.array([y]), **first)
        self._is_fitted = True


class _Scoring(_Classifier):
    def activation(self, x: Array) -> Any:
        return self._model.decision_function(x[None]) if self._is_fitted else 0


def from_sklearn(classifier: Any, /) -> Algorithm:
    """An online classifier, from scikit-learn's: `from_sklearn(Perceptron(fit_intercept=False))`.

    Each run trains a clone with a seed of its own, by one `partial_fit` for each example. Before
    the first it predicts −1, as a linear model does on a score of 0. `decision_function` is the
    activation that `margin_errors` reads.

    Args:
        classifier: a classifier, or a function that builds one from the statement's parameters and
            symbols, such as `lambda step: Perceptron(eta0=step)`.
    """
    if isinstance(classifier, type) or not (
        callable(classifier) or hasattr(classifier, "partial_fit")
    ):
        raise ClaimError(
            "from_sklearn takes a built classifier that has partial_fit, such as Perceptron(), "
            f"not {classifier!r:.60}"
        )
    factory = Factory(classifier if callable(classifier) else lambda: classifier, 0, {})

    def start(*, rng: np.random.Generator, **params: Any) -> _Classifier:
        """scikit-learn's"""
        from sklearn.base import clone

        model = clone(factory(**params))
        if not takes(model.partial_fit, 2, "classes"):
            raise ClaimError(f"{model!r:.60} takes no classes in partial_fit; use a classifier")
        if hasattr(model, "random_state"):
            model.set_params(random_state=seed_from(rng))
        return _Scoring(model) if hasattr(model, "decision_function") else _Classifier(model)

    return factory.dress(start, "" if callable(classifier) else type(classifier).__name__)
