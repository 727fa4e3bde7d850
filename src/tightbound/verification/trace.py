"""Three steps of a run with their indices, so that a miscounted horizon is plain to see."""

import numpy as np

from tightbound.core.errors import ClaimError, UnsuitableError
from tightbound.core.theorem import Theorem
from tightbound.results.finding import Witness
from tightbound.results.summary import assignments, numbers
from tightbound.verification.search.space import Space
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import RunError, Runner, steps_of
from tightbound.verification.witness import from_witness

_STEPS = 3


def trace(theorem: Theorem, witness: Witness | None) -> list[str]:
    """On the witness's instance, or else on the simplest one. `theorem` has one part."""
    if theorem.algorithm is None or "T" not in theorem.symbols:
        return ["There is no run to trace."]
    # The trace looks at the first horizons even where the search is confined to later ones.
    runner = Runner(theorem.replace(at={"T": (0, theorem.given.longest_horizon)}))
    with isolated():
        example = from_witness(runner, witness) if witness else _simplest(theorem)
        horizons = [
            h for h in range(_STEPS + 3) if _steps(theorem, example, h) in range(_STEPS + 1)
        ]
        if example is None or not horizons:
            return [f"There is no run of {_STEPS} steps to trace."]
        try:
            return [
                *_steps_taken(runner, example.at_horizon(horizons[-1])),
                *_evaluations(runner, example, horizons),
            ]
        except (Exception, SystemExit) as error:  # the verdict reports it in full
            return [f"The run fails within {_STEPS} steps: {error}"]


def _simplest(theorem: Theorem) -> Example | None:
    space = Space(theorem)
    structure = space.simplest_structure({})
    return space.examples(structure, structure.simplest, 0) if structure else None


def _steps(theorem: Theorem, example: Example | None, horizon: int) -> int | None:
    try:
        return steps_of(theorem, example.at_horizon(horizon).sizes) if example else None
    except UnsuitableError:
        return None


def _steps_taken(runner: Runner, example: Example) -> list[str]:
    theorem, run = runner.theorem, runner.run(example).run
    at = {name: _plain(run.at[name]) for name in theorem.symbols}
    lines = [f"The run at {assignments(at)}, where steps = {theorem.steps} = {run.steps}:"]
    events = run.trace()
    for k in range(run.steps + 1):
        params = {
            name: run.at[name](k) if callable(run.at[name]) else run.at[name]
            for name, value in theorem.params.items()
            if k and hasattr(value, "free_symbols")
        }
        shown = {
            name: _plain(v) for name, v in (params | dict(events[k] if events else {})).items()
        }
        if shown:
            label = f"step {k} (t = {k})" if k else "start"
            lines.append(f"  {label}: {'; '.join(f'{n} = {numbers(v)}' for n, v in shown.items())}")
    return lines


def _evaluations(runner: Runner, example: Example, horizons: list[int]) -> list[str]:
    claim = runner.theorem.claim
    lines = [f"What {claim} compares on that instance:"]
    for horizon in horizons:
        shorter = example.at_horizon(horizon)
        try:
            evaluation = runner.read(shorter)
        except (ClaimError, RunError):
            continue
        if evaluation.status == Status.EXCLUDED or not np.isfinite(evaluation.bound):
            continue
        steps = steps_of(runner.theorem, shorter.sizes)
        sides = f"measured {evaluation.measured:.6g}, bound {evaluation.bound:.6g}"
        fails = "  <- fails" * bool(evaluation.score > 0 and runner.theorem.holds.sense == "always")
        lines.append(f"  T = {horizon}, after {steps} step{'s' * (steps != 1)}: {sides}{fails}")
    return lines


def _plain(value: object) -> object:
    return np.asarray(value).tolist()
