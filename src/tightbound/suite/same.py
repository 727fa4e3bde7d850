"""The claim that two implementations are the same, as an ordinary theorem."""

import re
from typing import Any

from tightbound.core.claims import AtMost, always
from tightbound.core.errors import ClaimError, unknown
from tightbound.core.problem import ProblemClass
from tightbound.core.signature import Algorithm
from tightbound.core.theorem import Theorem
from tightbound.problems.comparison.compared import Compared, Twins, difference, rounding
from tightbound.results.result import Result
from tightbound.suite.catalogue import get
from tightbound.suite.testing import assert_upheld

_HEADING = ("id", "title", "expected")
_SETTINGS = (
    *_HEADING,
    "params",
    "ranges",
    "where",
    "searched",
    "at",
    "steps",
    "budget",
    "precision",
)


def same_outputs(
    a: Algorithm,
    b: Algorithm | None = None,
    *,
    like: Theorem | str | None = None,
    given: ProblemClass | None = None,
    **settings: Any,
) -> Theorem:
    """The theorem that `a` and `b` put out the same at every step, up to rounding.

    Each gets the parameters that it takes, and both get the same random numbers. Where rounding
    decides a tie or an unstable run amplifies it, what follows is not held against them.

    Args:
        a, b: the implementations. Without `b`, it is the algorithm of `like`.
        like: a theorem, `ID` or `ID:PART`, to borrow the class, parameters and hypotheses from.
        given: the problem class.
        settings: `id`, `title`, `params`, `ranges`, `where`, `searched`, `at`, `steps`, `budget`,
            `precision` and `expected`, as for a `Theorem`.

    >>> from tightbound import check
    >>> def late(f, x, step):
    ...     while True:
    ...         yield x
    ...         x = x - step * f.grad(x)
    >>> result = check(same_outputs(late, like="gd.smooth"), effort="quick")
    >>> result.witness.instance.description["they part at step"]
    1
    """
    for name in settings.keys() - _SETTINGS:
        raise unknown("argument", name, ("like", "given", *_SETTINGS))
    model = None if like is None else _one_part(like)
    if model is not None:
        given, b = given or model.given, b or model.algorithm
    if not isinstance(given, ProblemClass):
        raise ClaimError('say where to compare: given=SmoothConvex(L, R), or like="gd.smooth"')
    if b is None:
        raise ClaimError("there is nothing to compare with; pass a second implementation")
    pair = Twins(a, b, given.inputs)
    arguments = {
        "id": ".".join(["same", *(re.sub(r"\W+", "", name)[:50] for name in pair.names)]),
        "title": f"{pair.__name__} are the same",
        "given": Compared(given),
        "algorithm": pair,
        "claim": AtMost(difference, rounding),
        **settings,
    }
    if model is None:
        theorem = Theorem(**arguments)
    else:
        arguments["where"] = [model.where, settings.get("where", ())]
        theorem = model.replace(**arguments, holds=always, exists=False, source="", notes=())
        theorem.parent = theorem.original = None
    pair.check(theorem.params, [*theorem.symbols, *given.constants, "T"])
    return theorem


def assert_same(
    a: Algorithm,
    b: Algorithm | None = None,
    *,
    seed: int | None = None,
    effort: str | None = None,
    **settings: Any,
) -> Result:
    """Fail on an instance where `a` and `b` part. The arguments are those of `same_outputs`."""
    __tracebackhide__ = True
    return assert_upheld(same_outputs(a, b, **settings), seed=seed, effort=effort)


def _one_part(like: Theorem | str) -> Theorem:
    if isinstance(like, str):
        id, _, part = like.partition(":")
        like = get(id).part(part) if part else get(id)
    if not isinstance(like, Theorem):
        raise ClaimError(f"like takes a theorem or an id, not {like!r}; a class goes in given=")
    if len(like.parts) > 1:
        parts = ", ".join(f"{like.id}:{name}" for name in like.parts)
        raise ClaimError(f"{like.id} has several parts; name one of: {parts}")
    return next(iter(like.parts.values()))
