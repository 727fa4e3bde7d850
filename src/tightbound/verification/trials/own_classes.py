"""The precautions for a problem class or family that a user wrote."""

from itertools import takewhile

from tightbound.core.problem import ProblemClass

_MAKERS = {"families", "shape", "build", "run", "oracle"}


def _layers(given: ProblemClass) -> list[ProblemClass]:
    """The class and those that it is built on."""
    inner = (value for value in vars(given).values() if isinstance(value, ProblemClass))
    return [given, *(layer for value in inner for layer in _layers(value))]


def own_families(given: ProblemClass) -> set[str]:
    """Those that a user wrote, or whose instances a class of theirs may change."""
    layers = _layers(given)
    if not all(layer.is_built_in for layer in layers):
        return set(given.families)
    return {name for layer in layers for name in layer.own_families}


def is_own(given: ProblemClass) -> bool:
    return bool(own_families(given))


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
