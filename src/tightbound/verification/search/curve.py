"""The worst value at each horizon, with the other symbols held still."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import sympy

from tightbound.core.quantity import depends_on_run
from tightbound.core.symbols import T
from tightbound.core.theorem import Theorem
from tightbound.notation.horizon import at_horizon, instance_factor
from tightbound.notation.typeset import typeset
from tightbound.results.finding import Curve
from tightbound.verification.search.horizons import by_cost, horizon_grid
from tightbound.verification.search.searcher import Searcher, distinct
from tightbound.verification.search.space import Point, Space
from tightbound.verification.search.tally import Record
from tightbound.verification.trials.evaluation import Evaluation
from tightbound.verification.trials.example import Example
from tightbound.verification.witness import to_witness

CURVE_SHARE = 0.2  # of the search's budget
_SAME, _ROUNDING = 1e-3, 1e-9  # by which two scores may differ: as a share, and outright


def typical_symbols(searcher: Searcher, point: Point) -> Example:
    """The point with scales at 1 and relative symbols at a tenth, if the hypotheses allow."""
    space, cube = searcher.space, point.cube.copy()
    for index, name in enumerate(space.real):
        cube[index] = 0.2 if space.domains[name].is_relative else 0.5
    typical = space.examples(point.structure, cube, point.seed)
    return typical if searcher.judge.runner.admits(typical) else space.example(point)


def symbols_of(theorem: Theorem, example: Example) -> dict[str, float]:
    """Their values, but for the horizon's."""
    whole = {k: v for k, v in example.sizes.items() if k in theorem.symbols and k != "T"}
    return whole | {name: float(value) for name, value in example.symbols.items()}


def clearest(horizons: Iterable[int]) -> int:
    """The one whose run makes the best picture."""
    return min(horizons, key=lambda horizon: abs(horizon - 10))


def sweep(searched: Searcher, reference: Example, budget: float, *, stops: bool) -> Curve | None:
    """Climb again at each horizon with the reference's symbols, from the search's best points."""
    judge, horizons = searched.judge, searched.space.horizons
    if horizons is None or horizons.low == horizons.high:
        return None
    pinned = symbols_of(judge.theorem, reference)
    space = Space(judge.theorem, pinned)
    searcher = Searcher(judge, space, searched.rng, stops=False)
    grid = sorted({*horizon_grid(horizons), *([] if stops else [reference.sizes["T"]])})
    best_by_horizon = searched.tally.best_by_horizon
    for horizon, share in by_cost(judge, grid, budget).items():
        # A finished search had far more budget, so climb only where its symbols mattered.
        if (
            stops
            and horizon in best_by_horizon
            and _carries_over(searcher, best_by_horizon[horizon])
        ):
            continue
        nearest = sorted(best_by_horizon, key=lambda other: abs((other or 0) - horizon))[:2]
        starts = [best_by_horizon[other].point for other in nearest]
        starts += [record.point for record in searcher.tally.best_by_horizon.values()][-1:]
        structures = (
            space.structure(start.structure.family, start.structure.sizes | {"T": horizon})
            for start in starts
        )
        searcher.successive_halving(distinct(structures), share, starts)
    records = [(horizon, searcher.tally.best_by_horizon.get(horizon)) for horizon in grid]
    # An excess that nobody has confirmed must not be drawn beside an upheld verdict.
    drawn = {h: r for h, r in records if r and not (stops and r.evaluation.score > 0)}
    shown = [(horizon, record.evaluation) for horizon, record in drawn.items()]
    if len(shown) < 2:
        return None
    return Curve(
        at=dict(pinned),
        horizons=[horizon for horizon, _ in shown],
        measured=[_without_rounding(evaluation) for _, evaluation in shown],
        bound=[float(evaluation.bound) for _, evaluation in shown],
        sample=to_witness(judge.runner, drawn[clearest(drawn)].example, None) if stops else None,
    )


def _carries_over(searcher: Searcher, champion: Record) -> bool:
    """Whether it comes as near to the bound with the searcher's symbols as with its own."""
    point, score = champion.point, champion.evaluation.score
    structure = searcher.space.structure(point.structure.family, point.structure.sizes)
    if structure is None:
        return False
    (pinned,) = searcher.score(structure, point.moved_to(structure).cube[:, None])
    return bool(abs(pinned - score) <= _SAME * min(abs(score), abs(1 + score)) + _ROUNDING)


def _without_rounding(evaluation: Evaluation) -> float:
    """An axis would magnify a difference that rounding made, until it looked like an excess."""
    measured, bound = float(evaluation.measured), float(evaluation.bound)
    is_lost = abs(measured - bound) <= evaluation.error and np.isfinite(evaluation.error)
    return bound if is_lost else measured


def on_one_scale(theorem: Theorem, curve: Curve) -> Curve:
    """Divide out what the bound reads from the instance, or it would jump between horizons."""
    bound = theorem.claim.bound
    if not depends_on_run(bound) or theorem.holds.sense == "with probability":
        return curve
    scale, rest = instance_factor(bound)
    is_known = {s.name for s in rest.free_symbols - {T}} <= curve.at.keys()
    if not (rest.has(T) and is_known) or rest.has(sympy.Sum):
        if len(curve.bound) > 3 and abs(np.sign(np.diff(curve.bound)).mean()) == 1:
            return curve  # a bound that rises or falls all the way says more than a share of it
        scale, rest = bound, sympy.S.One
    # In floats, since SymPy would work out a harmonic number exactly.
    symbols = {s: sympy.Float(curve.at[s.name]) for s in rest.free_symbols - {T}}
    values = (at_horizon(rest, horizon, symbols).evalf() for horizon in curve.horizons)
    common = np.array([float(v) if v.is_Number and v.is_real else np.nan for v in values])
    with np.errstate(all="ignore"):
        units = curve.bound / common
        if not (np.isfinite(units) & (units > 0)).all() or np.allclose(units, units[0], atol=0):
            return curve
        spans = (np.array(curve.intervals) / units[:, None]).tolist() if curve.intervals else []
        return replace(
            curve,
            measured=(curve.measured / units).tolist(),
            bound=common.tolist(),
            intervals=[(low, high) for low, high in spans] or None,
            per=typeset(scale),
        )
