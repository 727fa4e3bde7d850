"""Facial reduction: the constraints that no proof can use, and the vectors that nothing bounds.

A solver gives such a constraint a tiny multiplier, and such a vector a tiny square, where a proof
needs an exact zero (Borwein and Wolkowicz, "Regularizing the abstract convex program", 1981).
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from tightbound.core.estimation import NoWorstCaseError, UnboundedError
from tightbound.pep.coefficients import Coefficients
from tightbound.pep.forms import ONE, Linear, Program, combination
from tightbound.pep.interior_point import Triangle
from tightbound.pep.solver import solve

_ROUNDS = 3


def faces(program: Program) -> Iterator[tuple[Program, set[str]]]:
    """Ever smaller programs with the same proofs, each with its free vectors."""
    program, free = _by_signs(program, set())
    yield program, free
    with suppress(NoWorstCaseError):
        for _ in range(_ROUNDS):
            smaller, more = _by_signs(*_by_recession(program, free))
            if (len(smaller.constraints), more) == (len(program.constraints), free):
                return
            yield (program := smaller), (free := more)


def _by_signs(program: Program, free: set[str]) -> tuple[Program, set[str]]:
    """Nothing can cancel a scalar that has one sign throughout."""
    rows = Coefficients(program)
    cone, kept = Triangle(len(rows.vectors)), np.ones(1 + len(rows.names), bool)
    signs = np.sign(np.c_[rows.of_products, rows.of_scalars]).astype(np.int8)
    signs[0] *= -1
    is_two_sided = np.append(False, rows.is_equality)[:, None] & (signs != 0)
    is_square, named = cone.rows == cone.columns, np.array(rows.vectors)
    plain = np.ones(len(rows.scalars), bool)
    while True:
        above, below = (((signs == sign) | is_two_sided)[kept].any(axis=0) for sign in (1, -1))
        is_free = ~above[np.flatnonzero(is_square)] | np.isin(named, [*free])
        lopsided = (above != below) & np.append(is_free[cone.rows] | is_free[cone.columns], plain)
        if signs[0, lopsided & np.append(is_square, plain)].any():
            raise UnboundedError
        unusable = kept[1:] & signs[1:, lopsided].any(axis=1)
        if not unusable.any():
            return _only(program, kept[1:]), set(named[is_free].tolist())
        kept[1:] &= ~unusable


def _only(program: Program, kept: Collection[bool]) -> Program:
    pairs = zip(program.constraints.items(), kept, strict=True)
    return program if all(kept) else replace(program, constraints=dict(c for c, k in pairs if k))


def _by_recession(program: Program, free: set[str]) -> tuple[Program, set[str]]:
    """Finds the directions in which samples can grow without limit, and makes them unknowns."""
    vectors = [name for name in program.vectors() if name not in free]
    trace = Linear(((name, name), 1) for name in vectors)
    cone = {name: form - form[ONE] for name, form in program.constraints.items()}
    gain = program.objective - program.objective[ONE]
    limited = cone | {"gain": -gain, "trace": trace - 1}
    ray = solve(replace(program, objective=trace, constraints=limited, distant=frozenset()), free)
    program = _only(program, ray.binds[:-2])
    if ray.value < 0.5:
        return program, free
    at = ray.coordinates(1e-5)
    span = np.array([at[name] for name in vectors])

    from scipy import linalg

    pivots = np.sort(linalg.qr(span.T, mode="r", pivoting=True)[1][: span.shape[1]])
    shares = span @ np.linalg.inv(span[pivots])
    leaders = [vectors[k] for k in pivots]
    changed = {
        name: Linear.of(name)
        + Linear(zip(leaders, (Fraction(s).limit_denominator(12) for s in row), strict=True))
        for name, row in zip(vectors, shares, strict=True)
        if name not in leaders
    }
    points = {
        name: combination(
            (weight, changed.get(v) or Linear.of(v)) for v, weight in program.point(name)
        )
        for name in (*program.points, *changed)
    }
    return replace(program, points=points), free | {*leaders}
