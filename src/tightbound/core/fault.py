"""Ordinary mistakes, made from outside an algorithm so that they fit anybody's code."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tightbound.core.run import batched, built_in, is_batched, is_built_in
from tightbound.core.signature import Algorithm

Around = Callable[..., Any]  # called as wrapper(algorithm, *inputs, **keywords)


@dataclass(frozen=True)
class Fault:
    """
    >>> backwards = Fault("wrong sign", "the answer is negated", lambda solve, x: -solve(x))
    >>> backwards.inject(abs)(3)
    -3
    """

    name: str
    how: str
    wrapper: Around
    needs: str | None = None  # a keyword that the algorithm must receive
    # Whether outputs may become illegal. The class then checks them, as it does a user's.
    is_unsafe: bool = False

    def inject(self, algorithm: Algorithm) -> Algorithm:
        return wrapped(algorithm, self.wrapper, keeps_trust=not self.is_unsafe)


def wrapped(algorithm: Algorithm, wrapper: Around, *, keeps_trust: bool = True) -> Algorithm:
    """The algorithm inside the wrapper, with its own name and signature."""

    @functools.wraps(algorithm, updated=())
    def changed(*inputs: Any, **keywords: Any) -> Any:
        return wrapper(algorithm, *inputs, **keywords)

    if not (keeps_trust and is_batched(algorithm)):
        return changed
    return built_in(changed) if is_built_in(algorithm) else batched(changed)


def of_parameter(name: str, how: str, keyword: str, change: Callable[[Any], Any]) -> Fault:
    """The algorithm gets a changed parameter, while the claim keeps the stated one."""

    def wrapper(algorithm: Algorithm, /, *inputs: Any, **keywords: Any) -> Any:
        stated = keywords[keyword]
        wrong = (lambda t: change(stated(t))) if callable(stated) else change(stated)
        return algorithm(*inputs, **keywords | {keyword: wrong})

    return Fault(name, how, wrapper, needs=keyword)


WRONG_STEPS = (
    of_parameter("long step", "the step is multiplied by 4", "step", lambda step: step * 4),
    of_parameter("short step", "the step is divided by 4", "step", lambda step: step / 4),
)
OF_PARAMETERS = (
    of_parameter("wrong sign", "the step is negated", "step", lambda step: -step),
    *WRONG_STEPS,
    of_parameter("no momentum", "the momentum is 0", "momentum", lambda momentum: 0 * momentum),
)
