"""The model of each class. A model then refuses any subclass that it does not know."""

from tightbound.core.problem import Numbers, ProblemClass
from tightbound.problems.dynamics.linear import LinearSystem, QuadraticForm
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.games.bilinear import BilinearGame
from tightbound.problems.lemmas.convex_sets import ConvexSets
from tightbound.problems.lemmas.vectors import Directions, Vectors
from tightbound.problems.likelihood.classes import CoinBias
from tightbound.problems.online.convex import OnlineConvex, OnlineStronglyConvex
from tightbound.problems.stochastic.classes import RandomOracle
from tightbound.problems.symbolic.chance import CoinModel, NoisyModel
from tightbound.problems.symbolic.functions import FunctionModel
from tightbound.problems.symbolic.lemmas import VectorModel
from tightbound.problems.symbolic.linear import BilinearModel, SpectralModel
from tightbound.problems.symbolic.online import OnlineModel
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.model import Model

_EXACTLY: dict[type, type[Model]] = {
    Numbers: Model,
    CoinBias: CoinModel,
    **dict.fromkeys((OnlineConvex, OnlineStronglyConvex), OnlineModel),
    BilinearGame: BilinearModel,
    **dict.fromkeys((LinearSystem, QuadraticForm), SpectralModel),
    **dict.fromkeys((ConvexSets, Vectors, Directions), VectorModel),
}


def model_of(given: ProblemClass) -> type[Model]:
    if isinstance(given, FunctionClass):
        return NoisyModel if isinstance(given, RandomOracle) else FunctionModel
    if type(given) not in _EXACTLY:
        raise NoProofError(f"the class {given!r} is not modelled")
    return _EXACTLY[type(given)]
