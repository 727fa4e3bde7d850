"""The precautions for a problem class or family that a user wrote."""

import math
from collections import Counter
from itertools import takewhile

from tightbound.core.problem import ProblemClass

_FIRST = 16  # instances of each family are all audited
_EVERY = 32
_MAKERS = {"families", "shape", "build", "run", "oracle"}


def _layers(given: ProblemClass) -> list[ProblemClass]:
    """The class and those that it is built on."""
    inner = (value for value in vars(given).values() if isinstance(value, ProblemClass))
    return [given, *(layer for value in inner for layer in _layers(value))]


def _own_families(given: ProblemClass) -> set[str]:
    """Those that a user wrote, or whose instances a class of theirs may change."""
    layers = _layers(given)
    if not all(layer.is_built_in for layer in layers):
        return set(given.families)
    return {name for layer in layers for name in layer.own_families}


def is_own(given: ProblemClass) -> bool:
    return bool(_own_families(given))


def takes_batches(given: ProblemClass) -> bool:
    """A subclass keeps its parent's word, unless it makes or runs instances in its own way."""
    return given.batched and all(map(_keeps_batches, _layers(given)))


def _keeps_batches(layer: ProblemClass) -> bool:
    own = [vars(kind) for kind in takewhile(_is_a_users, type(layer).__mro__)]
    if any("batched" in members for members in own):
        return layer.batched
    return not (layer.own_families or any(members.keys() & _MAKERS for members in own))


def _is_a_users(kind: type) -> bool:
    return not vars(kind).get("is_built_in")


class AuditSchedule:
    """Which instances to audit while nothing is refuted. An audit costs several runs.

    These are a family's first ones, a steady share of the rest, and each that comes nearer to the
    bound than any before it, which is where a climb would exploit a fault.
    """

    def __init__(self, given: ProblemClass) -> None:
        self.families = _own_families(given)
        self.has_failed = False  # then all are audited, so that the failure can be made small
        self._seen: Counter[str] = Counter()
        self._best: dict[str, float] = {}

    def is_due(self, family: str, score: float) -> bool:
        self._seen[family] += 1
        seen, best = self._seen[family], self._best.get(family, -math.inf)
        self._best[family] = max(score, best)
        return self.has_failed or seen <= _FIRST or seen % _EVERY == 0 or score > best
