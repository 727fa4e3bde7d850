"""Gives a counterexample round numbers, so that a reader can check it by hand."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Knob
from tightbound.verification.search.searcher import Found, Searcher
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge

Test = Callable[[Example], bool]
_MOST_ENTRIES = 24  # of an array, to be simplified one by one
_TRIES = 128
_ANY = Knob("uniform", -math.inf, math.inf, (), 1)


def polish(
    judge: Judge, space: Space, found: Found, rng: np.random.Generator
) -> tuple[Example, Confirmation]:
    # Rounding spends margin, so first win some.
    searcher = Searcher(judge, space, rng, stops=False)
    searcher.successive_halving([found.point.structure], judge.budget / 10, [found.point])
    closest = searcher.tally.closest
    starts = [found.point]
    if closest is not None and np.isfinite(closest.evaluation.measured):
        starts.insert(0, closest.point)

    def clearly_fails(example: Example) -> bool:
        evaluation = judge.read(example)
        return bool(
            evaluation.score > 0
            and not abs(evaluation.measured - evaluation.bound) < 100 * evaluation.error
        )

    def is_confirmed(example: Example) -> bool:
        return judge.confirm(example) is not None

    # An existence claim is cheapest to meet where both sides all but vanish, which shows little.
    if judge.theorem.exists and not judge.is_random:
        starts.insert(0, _with_plain_knobs(judge, space, starts[0], rng))

    # Round numbers make ties, which a confirmation may not survive; then ask it at every move.
    for fails in (clearly_fails, is_confirmed):
        for start in starts:
            example = rounded(space, start, fails)
            if confirmation := judge.confirm(example):
                return example, confirmation
    return space.example(found.point), found.confirmation


def _with_plain_knobs(judge: Judge, space: Space, point: Point, rng: np.random.Generator) -> Point:
    """Reset each knob that can be, if the symbols and the knobs not yet reset are drawn afresh."""
    structure, group = point.structure, point.structure.group
    is_reset = np.zeros(len(group), bool)
    for knob in range(len(structure.symbols), len(structure.shapes)):
        wanted = is_reset | (group == knob)
        cube = rng.random((len(group), _TRIES))
        cube[:, 0] = point.cube
        cube[wanted] = structure.simplest[wanted, None]
        scores = judge.read(space.examples(structure, cube, point.seed)).score
        if scores.max() > 0:
            point, is_reset = replace(point, cube=cube[:, scores.argmax()]), wanted
    return point


def rounded(space: Space, point: Point, fails: Test) -> Example:
    """The point's example, with numbers as round as they can be while it still `fails`."""
    example, knobs = space.example(_plainest(space, point, fails)), point.structure.knobs
    return with_round_numbers(with_round_numbers(example, knobs, fails), knobs, fails)


def _plainest(space: Space, point: Point, fails: Test) -> Point:
    """Reset whole knobs in the cube, where a symbol takes along those that are relative to it."""
    structure = point.structure
    for group in [*range(len(structure.shapes))] * 2:
        cube = np.where(structure.group == group, structure.simplest, point.cube)
        if (cube != point.cube).any() and fails(space.example(replace(point, cube=cube))):
            point = replace(point, cube=cube)
    return point


def with_round_numbers(example: Example, knobs: dict[str, Knob], fails: Test) -> Example:
    def changed(name: str, value: Array, is_symbol: bool) -> Example:
        if is_symbol:
            return replace(example, symbols=example.symbols | {name: value})
        return replace(example, values=example.values | {name: value})

    targets = [(name, _ANY, True) for name in example.symbols]
    for name, knob, is_symbol in [*targets, *((name, k, False) for name, k in knobs.items())]:
        shape = knob.shape
        entries = list(np.ndindex(shape)) if 1 < math.prod(shape) <= _MOST_ENTRIES else []
        for where in [..., *entries]:
            present: Array = np.asarray((example.symbols if is_symbol else example.values)[name])
            for rounder in _rounder(present[where], knob):
                value = present.copy()
                value[where] = rounder
                if (value == present).all():
                    break
                if fails(changed(name, value[()], is_symbol)):
                    example = changed(name, value[()], is_symbol)
                    break
    return example


def _rounder(value: Array, knob: Knob) -> Iterator[Array]:
    """Simpler values in range, simplest first."""
    tried: list[Array] = []
    plain = [
        np.full(np.shape(value), float(number)) for number in (knob.simplest, 0, 1, -1, 2, -2, 0.5)
    ]
    shortened = (
        _to_digits(value, digits, direction)
        for digits in range(1, 9)
        for direction in (round, math.floor, math.ceil)
    )
    # A speck that breaks a tie reads like a rounding error.
    visible = (np.where(abs(value) < 1e-3, np.sign(value) * size, value) for size in (0.1, 0.01))
    for candidate in [*plain, *(v for v in visible if (v != value).any()), *shortened]:
        in_range = ((knob.low <= candidate) & (candidate <= knob.high)).all()
        if in_range and not any((candidate == other).all() for other in tried):
            tried.append(candidate)
            yield candidate


def _to_digits(value: Array, digits: int, direction: Callable[[float], int]) -> Array:
    def one(number: float) -> float:
        mantissa, exponent = f"{number:.12e}".split("e")
        whole = direction(round(float(mantissa) * 10 ** (digits - 1), 6))
        return float(f"{whole}e{int(exponent) - digits + 1}")

    return np.vectorize(one, otypes=[float])(value)
