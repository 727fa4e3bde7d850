"""The mean at each horizon, with the other symbols held still."""

from collections.abc import Sequence

from tightbound.results.finding import Curve
from tightbound.verification.chance.sample import Replications
from tightbound.verification.chance.survey import Finalist, NoisySearcher
from tightbound.verification.search.curve import clearest, symbols_of
from tightbound.verification.search.horizons import horizon_grid
from tightbound.verification.search.space import Space
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.witness import to_witness

_MOST_RUNS = 512  # at one horizon


def sampled_curve(
    searcher: NoisySearcher, reference: Example, finalists: Sequence[Finalist], budget: float
) -> Curve | None:
    """Each horizon's best finalist, measured with the reference's symbols."""
    judge, horizons = searcher.judge, searcher.space.horizons
    if horizons is None or not finalists:
        return None
    pinned = symbols_of(judge.theorem, reference)
    space, grid = Space(judge.theorem, pinned), horizon_grid(horizons)
    samples: dict[int, Replications] = {}
    examples: dict[int, Example] = {}
    for horizon in grid:
        best = min(finalists, key=lambda f: abs((f.point.structure.horizon or 0) - horizon))
        old = best.point.structure
        structure = space.structure(old.family, old.sizes | {"T": horizon})
        if structure is None:
            continue
        example = examples[horizon] = space.example(best.point.moved_to(structure))
        runs = min(judge.affordable(example, budget / len(grid)), _MOST_RUNS)
        if structure.key == old.key and not reference.symbols:
            samples[horizon] = best.sample
        elif judge.price(example, runs) <= budget:
            samples[horizon] = judge.sample(example, runs)
    shown = {h: s for h, s in samples.items() if judge.summary(s).status == Status.EVIDENCE}
    if len(shown) < 2:
        return None
    entries = [sample.worst_entry() for sample in shown.values()]
    return Curve(
        at=dict(pinned),
        horizons=list(shown),
        measured=[float(entry.measured.mean()) for entry in entries],
        bound=[float(entry.bound.mean()) for entry in entries],
        intervals=[judge.interval(sample) for sample in shown.values()],
        sample=to_witness(judge.runner, examples[clearest(shown)], None),
    )
