"""The model of each class. A model then refuses any subclass that it does not know."""

import pkgutil

from tightbound.core.problem import Numbers, ProblemClass
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.symbolic.subclasses import is_a, stock_class
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.model import Model

# By name, so that a proof loads only the model that it needs.
_EXACTLY = {
    "CoinBias": "chance:CoinModel",
    **dict.fromkeys(("OnlineConvex", "OnlineStronglyConvex"), "online:OnlineModel"),
    "BilinearGame": "linear:BilinearModel",
    **dict.fromkeys(("LinearSystem", "QuadraticForm"), "linear:SpectralModel"),
    **dict.fromkeys(("ConvexSets", "Vectors", "Directions"), "lemmas:VectorModel"),
}


def model_of(given: ProblemClass) -> type[Model]:
    kind = type(given)
    if kind is Numbers:
        return Model
    if isinstance(given, FunctionClass):
        name = "chance:NoisyModel" if is_a(given, "RandomOracle") else "functions:FunctionModel"
    elif kind.__name__ in _EXACTLY and kind is stock_class(given):
        name = _EXACTLY[kind.__name__]
    else:
        raise NoProofError(f"the class {given!r} is not modelled")
    model: type[Model] = pkgutil.resolve_name(f"{__package__}.{name}")
    return model
