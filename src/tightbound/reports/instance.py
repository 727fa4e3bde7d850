"""The numbers of one instance, as text, shaded tables and heat maps."""

import re
from collections import defaultdict
from itertools import groupby
from typing import Any

import numpy as np
from markupsafe import Markup, escape

from tightbound.reports.wording import digits_to_tell, fraction, number
from tightbound.results.finding import Statement, Witness
from tightbound.results.functions import plainly

_MOST_ENTRIES = 30
_LARGEST_TABLE = (24, 8)
_LARGEST_MAP = (24, 48)
_MOST_LAYERS = 4
_SHADES = 4
_SHORT_NAME = 12
_TOLD_IN_CONFIRMATION = ("replications", "level")
_PAIR = Markup('<span class="pair">{} = {}</span>')
# A lemma's instance always has these, each with its name in a claim.
_SPARE = {"y": "y", "v": "v", "θ": "theta"}
# Terms that are known to read none of those, unless it is written as their argument.
_TRANSPARENT = {"x", "f", "grad", "subgradient", "has_subgradient", "project", "g", "direction"}
_TRANSPARENT |= {"dot", "norm", "Abs", *_SPARE.values()}


def facts(witness: Witness, statement: Statement | None) -> dict[str, Any]:
    """What defines the instance, and what was seen on it, by name."""
    instance, unused = witness.instance, _unused(witness, statement)
    seen = {k: v for k, v in witness.evidence.items() if k not in _TOLD_IN_CONFIRMATION}
    described = {k: v for k, v in plainly(instance.description).items() if k not in unused}
    return (described or instance.sizes | instance.values) | seen


def _unused(witness: Witness, statement: Statement | None) -> set[str]:
    if statement is None:
        return set()
    written = " ".join(formula.text for formula in (statement.claim, *statement.conditions))
    names = set(re.findall(r"[A-Za-z_]\w*", written)) - witness.at.keys()
    may_read_any = names - _TRANSPARENT or (statement.algorithm and "direction" not in names)
    if may_read_any or not names:
        return set()
    spare = {key for key, name in _SPARE.items() if name not in names}
    return spare | {"Π(y)"} if "y" in spare else spare


def measurement(witness: Witness, least: int) -> tuple[int, str]:
    """The digits that the two sides deserve, and how the measured one was sampled, if it was."""
    runs = witness.evidence.get("replications")
    if isinstance(runs, int):
        return digits_to_tell(witness.measured, witness.bound, 3), f"estimated from {runs:,} runs"
    return digits_to_tell(witness.measured, witness.bound, least) if witness.confirmed else 6, ""


def fact_lines(witness: Witness, statement: Statement | None) -> list[tuple[str, Any]]:
    """The facts, with each run of lone numbers gathered on one line that has no name."""

    def is_number(fact: tuple[str, Any]) -> bool:
        name, value = fact
        return len(name) <= _SHORT_NAME and isinstance(_unwrapped(value), int | float)

    runs = groupby(facts(witness, statement).items(), is_number)
    return [line for short, run in runs for line in ([("", dict(run))] if short else run)]


def shown(value: Any, digits: int = 6) -> Markup:
    """Anything that a class's `describe` may give. What is long is cut, and says so."""
    value = _unwrapped(value)
    if isinstance(value, dict):
        pairs = (_PAIR.format(name, shown(entry, digits)) for name, entry in value.items())
        return Markup(" ").join(pairs)
    if not isinstance(value, list):
        return escape(_entry(value, digits) if isinstance(value, int | float) else value)
    array = as_array(value)
    if array is not None and array.ndim == 2:
        return _matrix(array, digits)
    if array is not None and array.ndim > 2:
        layers = Markup().join(shown(layer, digits) for layer in value[:_MOST_LAYERS])
        more = f"… ({len(value)} in all)" if len(value) > _MOST_LAYERS else ""
        return Markup('<div class="layers">{}{}</div>').format(layers, more)
    entries = Markup(", ").join(shown(entry, digits) for entry in value[:_MOST_ENTRIES])
    more = f", … {len(value):,} in all" if len(value) > _MOST_ENTRIES else ""
    return Markup("({}{})").format(entries, more)


def _entry(value: float, digits: int) -> str:
    return fraction(value).replace("-", "−") or number(value, digits)


def _unwrapped(value: Any) -> Any:
    """In one dimension, a vector or a matrix is just a number."""
    return _unwrapped(value[0]) if isinstance(value, list) and len(value) == 1 else value


def as_array(value: list[Any]) -> np.ndarray | None:
    """The list as an array of floats, if it is a full block of numbers."""
    try:
        array = np.array(value)
    except ValueError:
        return None
    return array.astype(float) if array.size and array.dtype.kind in "biuf" else None


def _shades(matrix: np.ndarray) -> list[list[str]]:
    """A class for each entry: its sign, and its size against the largest."""
    finite = np.where(np.isfinite(matrix), matrix, 0)
    levels = np.rint(_SHADES * (finite / (abs(finite).max() or 1))).astype(int)
    return [[f"{'n' if k < 0 else 'p'}{abs(k)}" for k in row] for row in levels]


def _matrix(matrix: np.ndarray, digits: int) -> Markup:
    if not np.less_equal(matrix.shape, _LARGEST_TABLE).all():
        return _heat_map(matrix)
    rows = (
        "".join(f'<td class="{s}">{_entry(v, digits)}' for v, s in zip(row, shades, strict=True))
        for row, shades in zip(matrix.tolist(), _shades(matrix), strict=True)
    )
    return Markup(f'<table class="matrix"><tr>{"<tr>".join(rows)}</table>')


def _heat_map(matrix: np.ndarray) -> Markup:
    corner = matrix[: _LARGEST_MAP[0], : _LARGEST_MAP[1]]
    cells: dict[str, str] = defaultdict(str)
    for i, row in enumerate(_shades(corner)):
        for j, shade in enumerate(row):
            cells[shade] += f"M{j} {i}.5h1"
    paths = "".join(f'<path class="{s}" d="{d}"/>' for s, d in cells.items() if s != "p0")
    height, width = corner.shape
    size = "{} rows × {} columns".format(*matrix.shape)
    size += "" if corner.shape == matrix.shape else f", of which the first {height} × {width}"
    low, high = number(float(corner.min()), 3), number(float(corner.max()), 3)
    signs = "; orange is negative" if corner.min() < 0 else ""
    return Markup(
        f'<figure class="heat"><svg viewBox="0 0 {width} {height}" width="{8 * width}" role="img" '
        f'aria-label="heat map">{paths}</svg><figcaption>{size}, from {low} to {high}. '
        f"Stronger colour is further from 0{signs}.</figcaption></figure>"
    )
