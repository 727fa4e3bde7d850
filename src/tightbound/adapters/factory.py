"""Turns the arguments of a library's constructor into the parameters of an algorithm."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from tightbound.core.errors import ClaimError, unknown
from tightbound.core.signature import Algorithm, keywords_of, name_of

DType: TypeAlias = Literal["float32", "float64"]

_Parameter = inspect.Parameter


class Factory:
    """A library's class or function, with some of its arguments fixed.

    Args:
        make: the class or function.
        inputs: how many positional arguments the adapter passes to it.
        options: the fixed arguments. The others are left to the statement.
        step: the library's name for the step size, which statements call `step`.
    """

    def __init__(
        self, make: Callable[..., Any], inputs: int, options: Mapping[str, Any], step: str = "step"
    ) -> None:
        if not callable(make):
            raise ClaimError(
                f"a {type(make).__name__} that is already built cannot be started afresh; "
                "pass the class or function that builds it, then its arguments by keyword"
            )
        keywords = keywords_of(make, inputs)
        named = {k: p for k, p in keywords.items() if p.kind is not _Parameter.VAR_KEYWORD}
        for name in options.keys() - named.keys() if named == keywords else ():
            raise unknown(f"argument of {name_of(make)}", name, named)
        self.make, self.options = make, options
        # A constructor that hands its keywords on takes the step size, though it does not name it.
        hands_on = step != "step" and named != keywords and step not in options
        self._step = step if step in named or (hands_on and "step" not in named) else "step"
        self._open = [
            p.replace(name="step" if k == self._step else k, kind=_Parameter.KEYWORD_ONLY)
            for k, p in named.items()
            if k not in options
        ] + [_Parameter("_others", _Parameter.VAR_KEYWORD)] * hands_on

    def arguments(self, params: Mapping[str, Any], t: int = 1) -> dict[str, Any]:
        """The statement's parameters at step t, as Python numbers and by the library's names."""
        now = {k: v(t) if callable(v) else v for k, v in params.items()}
        return {
            self._step if k == "step" else k: v.item() if isinstance(v, np.generic) else v
            for k, v in now.items()
        }

    def __call__(self, *inputs: Any, **params: Any) -> Any:
        return self.make(*inputs, **self.options, **self.arguments(params))

    def dress(self, algorithm: Algorithm, name: str = "", supplied: str = "") -> Algorithm:
        """Give `algorithm(..., **params)` the library's name, and its open arguments for params."""
        *own, _ = inspect.signature(algorithm).parameters.values()
        taken = {supplied, *(p.name for p in own)}
        parameters = [*own, *(p for p in self._open if p.name not in taken)]
        algorithm.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        algorithm.__name__ = name or name_of(self.make)
        fixed = ", ".join(f"{k}={v!r}" for k, v in self.options.items())
        algorithm.__doc__ = f"{algorithm.__doc__} {algorithm.__name__}" + f"({fixed})" * bool(fixed)
        return algorithm

    def takes(self, name: str) -> bool:
        return any(p.name == name for p in self._open)


def checked(dtype: DType) -> DType:
    if dtype not in ("float32", "float64"):
        raise unknown("dtype", dtype, ("'float32'", "'float64'"))
    return dtype


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def global_seed() -> int:
    """From NumPy's global generator, which is seeded for each run.

    A method that took `rng` would count as random, and so get no exact worst case.
    """
    return int(np.random.randint(2**31 - 1))
