"""The precautions for a problem class or family that a user wrote."""

import math
from collections import Counter

from tightbound.core.blame import is_foreign
from tightbound.core.problem import ProblemClass

_FIRST = 16  # instances of each family are all audited
_EVERY = 32


def _layers(given: ProblemClass) -> list[ProblemClass]:
    """The class and those that it is built on."""
    inner = (value for value in vars(given).values() if isinstance(value, ProblemClass))
    return [given, *(layer for value in inner for layer in _layers(value))]


def is_own(given: ProblemClass) -> bool:
    """Whether a user wrote the class, one that it is built on, or one of its families."""
    return any(map(is_foreign, [*map(type, _layers(given)), *given.families.values()]))


def takes_batches(given: ProblemClass) -> bool:
    """A user's family sees one instance at a time, unless their own class promises more."""
    if not given.batched:
        return False
    own_types = [t for layer in _layers(given) for t in type(layer).__mro__[:-1] if is_foreign(t)]
    if any(vars(own).get("batched") for own in own_types):
        return all(layer.batched for layer in _layers(given))
    return not own_types and not any(map(is_foreign, given.families.values()))


class AuditSchedule:
    """Which instances to audit while nothing is refuted. An audit costs several runs.

    These are a family's first ones, a steady share of the rest, and each that comes nearer to the
    bound than any before it, which is where a climb would exploit a fault.
    """

    def __init__(self, given: ProblemClass) -> None:
        is_own_class = any(is_foreign(type(layer)) for layer in _layers(given))
        self.families = {
            n for n, make in given.families.items() if is_own_class or is_foreign(make)
        }
        self.has_failed = False  # then all are audited, so that the failure can be made small
        self._seen: Counter[str] = Counter()
        self._best: dict[str, float] = {}

    def is_due(self, family: str, score: float) -> bool:
        self._seen[family] += 1
        seen, best = self._seen[family], self._best.get(family, -math.inf)
        self._best[family] = max(score, best)
        return self.has_failed or seen <= _FIRST or seen % _EVERY == 0 or score > best
