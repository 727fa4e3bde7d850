"""Reads a quantity that a user wrote: checks what it gives, and works out its rounding."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from contextvars import copy_context
from dataclasses import is_dataclass, replace
from functools import reduce
from numbers import Number
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.blame import cause_of
from tightbound.core.blur import Blur, is_blurring
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.quantity import Quantity
from tightbound.core.run import Run
from tightbound.vmap.lanes import current

BLURS = 3
_BLURS_FOR_A_TIE = 32  # each leaves a tie as it was with a chance of a half
_GRIDS = (0.3, 0.7, 1.9)  # of a blur's share
_WIDER = 1e6
# A line on which rounding is erratic. It is short and starts far out, so that a corner looks flat.
_LINE = 1.37e-10 * np.arange(1000, 1024)
_SPECK = 1e-6
_DEPTH = 4  # of nested lists, dicts and records in which numbers are looked for


def read_own(quantity: Quantity, run: Run) -> Array:
    try:
        value = quantity.compute(run)
    except (ClaimError, UnusableOutputError):
        raise
    except Exception as error:
        remedy = "it must give a number on every run"
        if isinstance(error, KeyError):
            remedy = f"run.at has: {', '.join(run.at)}"
        raise UnusableOutputError(
            f"the quantity {quantity.name} raised {cause_of(error)}; {remedy}"
        ) from error
    array = np.asarray(value)
    is_exact = array.dtype.kind == "O" and all(isinstance(v, Number) for v in array.flat)
    if array.dtype.kind not in "fiub" and not is_exact:
        raise UnusableOutputError(
            f"the quantity {quantity.name} gave {value!r:.60}; return a number or an array of "
            'them, and read a symbol as run.at["L"]'
        )
    if run.setup.batch and np.isnan(array).any():  # only a single run can say whose fault it is
        current.get().keep(~np.isnan(array).reshape(-1, *run.setup.batch).any(axis=0))
    return value


class Rounding(NamedTuple):
    error: Array
    is_tied: bool = False  # whether it is a count that rounding decides


def rounding_of(quantity: Quantity, run: Run, value: Array, scrutiny: int, blurs: int) -> Rounding:
    """How far the quantity moves when the run's numbers move by their rounding.

    This finds the terms that cancel in a plain function, which cannot be read off its result.
    A first look tries a few `blurs`. With `scrutiny`, the least number of tries, it also finds
    jumps: their error is infinite.
    """
    # A uniform move is often far short of its limit, so the limit is twice the allowance.
    share = 2 * run.allowance
    blur = Blur(share, batch=run.setup.batch)
    is_sized = quantity.size is not None or np.asarray(value).dtype.kind in "biu"
    unseen = 0.0 if is_sized or run.blurs_all else share / 2 * _likely_size(run)
    if not (scrutiny and quantity.is_own):
        is_measured = run.blurs_all and not is_sized
        return Rounding(_moves(quantity, run, value, blur, blurs) if is_measured else unseen)
    moves = _moves(quantity, run, value, blur, scrutiny)
    if not np.any(moves):
        moves = _moves(quantity, run, value, blur, _BLURS_FOR_A_TIE)
    if _jumps(quantity, run, value, blur, moves):
        sparing = replace(blur, spares_whole=True)
        if np.any(_moves(quantity, run, value, sparing, _BLURS_FOR_A_TIE)):
            return Rounding(np.inf, _is_whole(value) and _is_whole(moves))
        moves = 0.0
    if is_sized:
        return Rounding(0.0)
    return Rounding(np.maximum(np.maximum(moves, unseen), _noise(quantity, run, value)))


def _noise(quantity: Quantity, run: Run, value: Array) -> Array:
    """The rounding of terms that are the function's own, and may dwarf the run's numbers.

    Along a short line, third differences leave nothing else, but for three at a kink.
    """
    line: list[Array] = []
    blurring = copy_context()
    blurring.run(is_blurring.set, True)
    with suppress(Exception):
        for share in _LINE:
            blur = Blur(share, least_size=1)
            moved = run.blurred(blur)
            if not run.blurs_all:
                moved.instance = _moved_instance(run.instance, blur)
            line.append(as_float(blurring.run(quantity.compute, moved)))
        rough = np.nan_to_num(abs(np.diff(line, 3, axis=0)), posinf=0)
        # Rounding that shows on few instances may miss the whole line, and leave the value a speck.
        apart = abs(np.array(line) - as_float(value)).max(axis=0)
        slope = np.median(abs(np.diff(line, axis=0)), axis=0)
        is_speck = (1e4 * slope < apart) & (apart < _SPECK)
        return 4 * np.maximum(np.sort(rough, axis=0)[-4], np.where(is_speck, apart, 0.0))
    return 0.0


def _moved_instance(instance: object, blur: Blur) -> object:
    if not (is_dataclass(instance) and hasattr(instance, "__dict__")):
        return blur.within(instance)
    record = copy.copy(instance)
    vars(record).update(blur.within(vars(instance)))
    return record


def _moves(quantity: Quantity, run: Run, value: Array, blur: Blur, tries: int) -> Array:
    most: Array = 0.0
    blurring = copy_context()
    blurring.run(is_blurring.set, True)
    # Among many near ties, noise always breaks one the wrong way, and so may change nothing.
    snapping = [replace(blur, share=blur.share * k, snaps=True) for k in _GRIDS if tries > BLURS]
    for each in [blur] * tries + snapping:
        with suppress(Exception):  # a blurred point may lie outside the quantity's domain
            moved = abs(
                as_float(blurring.run(quantity.compute, run.blurred(each))) - as_float(value)
            )
            most = np.maximum(most, np.where(np.isfinite(moved), moved, 0.0))
    return most


def _jumps(quantity: Quantity, run: Run, value: Array, blur: Blur, moves: Array) -> bool:
    """A continuous quantity moves much further under a much wider blur, and a jump does not."""
    if not np.any(moves):
        return False
    if _is_whole(value) and _is_whole(moves) and np.max(moves) < 2**40:
        return True
    wider = min(_WIDER, 0.1 / blur.share)
    far = _moves(quantity, run, value, replace(blur, share=wider * blur.share), BLURS)
    return wider > 100 and bool(0 < np.max(far) < wider**0.25 * np.max(moves))


def _is_whole(values: Array) -> bool:
    return bool(np.all(as_float(values) % 1 == 0))


def _likely_size(run: Run) -> Array:
    """Where the instance cannot be moved: any number may cancel, or a square of the instance's.

    Its own numbers are not squared, or a run that diverges would excuse itself.
    """
    shared = vars(run.setup)  # by every horizon of the run
    if "likely_size" not in shared:
        held = [v for k, v in vars(run).items() if k not in ("setup", "at") and k[0] != "_"]
        given, own = (_largest(numbers, run.setup.batch) for numbers in (run.instance, held))
        shared["likely_size"] = np.maximum(np.maximum(given, given * given), own)
    return shared["likely_size"]


def _largest(value: object, batch: tuple[int, ...], depth: int = _DEPTH) -> Array:
    if isinstance(value, float | np.floating | np.ndarray):
        array = np.asarray(value)
        axes = tuple(range(array.ndim - bool(batch and array.shape[-1:] == batch)))
        is_real = array.dtype.kind == "f"
        return np.max(abs(array), axes, initial=0, where=np.isfinite(array)) if is_real else 0.0
    if is_dataclass(value) or depth == _DEPTH:
        value = getattr(value, "__dict__", value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if depth and isinstance(value, list | tuple):
        return reduce(np.maximum, (_largest(entry, batch, depth - 1) for entry in value), 0.0)
    return 0.0
