"""What each method of a class's oracle is to a proof."""

from typing import Any

from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.composite import Composite
from tightbound.problems.first_order.sums import SumOf
from tightbound.problems.first_order.trajectory import ConvexOracle, RecordingOracle
from tightbound.problems.fixed_points import Nonexpansive
from tightbound.problems.operators import OperatorOracle

_VALUES = {"__call__": "value", "value": "value"}
_BY_ORACLE: dict[type, dict[str, Any]] = {
    RecordingOracle: {**_VALUES, "grad": "answer", "project": "identity"},
    ConvexOracle: {**_VALUES, "grad": "answer", "project": "identity", "prox": "implicit"},
    OperatorOracle: {"__call__": "answer", "resolvent": "implicit"},
    Nonexpansive.oracle: {"__call__": "complement"},
}


def calls_of(given: FunctionClass) -> dict[str, Any] | None:
    """In a sum a call comes with the number of its part. None if the oracle is not modelled."""
    if not given.is_modelled:
        return None
    if isinstance(given, Composite):
        return {**_VALUES, "penalty": "value", "grad": "answer", "prox": ("implicit", 1)}
    if not isinstance(given, SumOf):
        return _BY_ORACLE.get(given.oracle)
    if any(part.oracle is not ConvexOracle for part in given.parts.values()):
        return None  # an operator, a set, a kernel or a function that is subtracted
    return _VALUES | {
        name: {**_VALUES, "grad": ("answer", index), "prox": ("implicit", index)}
        for index, name in enumerate(given.parts)
    }
