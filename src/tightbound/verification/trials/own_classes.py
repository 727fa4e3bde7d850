"""The precautions for a problem class or family that a user wrote."""

import math
from collections import Counter
from itertools import takewhile

from tightbound.core.arithmetic import Array
from tightbound.core.problem import ProblemClass

_FIRST = 16  # instances of each family are all audited
_EVERY, _EVERY_BATCH = 32, 8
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


def takes_batches(given: ProblemClass, *, by_vmap: bool = False) -> bool:
    """A subclass keeps its parent's word, unless it makes or runs instances in its own way."""
    layers = _layers(given)
    is_plain = any(layer.own_families for layer in layers)
    return given.batched and all(map(_keeps_batches, layers)) and (by_vmap or not is_plain)


def _keeps_batches(layer: ProblemClass) -> bool:
    own = [vars(kind) for kind in takewhile(_is_a_users, type(layer).__mro__)]
    if any("batched" in members for members in own):
        return layer.batched
    return not any(members.keys() & _MAKERS for members in own)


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

    def due(self, family: str, scores: Array) -> int | None:
        """Which instance of a reading to audit, if any."""
        self._seen[family] += 1
        seen, best = self._seen[family], self._best.get(family, -math.inf)
        self._best[family] = max(scores.max(), best)
        if self.has_failed or scores.max() > best:
            return int(scores.argmax())
        is_due = seen <= _FIRST or seen % (_EVERY_BATCH if scores.ndim else _EVERY) == 0
        return seen % int(scores.size) if is_due else None
