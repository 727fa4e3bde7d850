"""Runs one implementation in its class's own loop, and lists what it put out at each step."""

import copy
import random
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.core.eventually import Autonomous
from tightbound.core.problem import ProblemClass
from tightbound.core.proxies import Altered, Intercepted
from tightbound.core.run import Run, Setup, yields_steps
from tightbound.core.signature import name_of
from tightbound.problems.bandits.play import BanditRun
from tightbound.problems.comparison.jitter import Jitter
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.learning.stream import StreamRun
from tightbound.problems.markov.run import MDPRun
from tightbound.problems.online.experts_run import ExpertsRun


@dataclass(frozen=True)
class Outputs:
    """One kind of output, with a row for each step."""

    rows: Array
    size: float = 1  # of the terms that cancel in it, unless it grows larger itself
    is_choice: bool = False  # whether it jumps, as an arm or a label does


def follow(
    given: ProblemClass, setup: Setup, jitter: Jitter | None = None
) -> tuple[Run, dict[str, Outputs]]:
    """Every call with one setup meets the same chance, in the class and in the algorithm."""
    algorithm, arms = setup.algorithm, list[int]()
    assert algorithm is not None

    def start(*inputs: Any, **arguments: Any) -> Any:
        started = algorithm(*(map(jitter.input, inputs) if jitter else inputs), **arguments)
        if yields_steps(started):
            return jitter.steps(iter(started)) if jitter else started
        if jitter:
            started = Intercepted(started, jitter.observation)

        def choose() -> int:
            arms.append(copy.copy(started.choose()))
            return arms[-1]

        return Altered(started, choose=choose) if hasattr(started, "choose") else started

    start.__name__ = name_of(algorithm)
    random.seed(setup.seed)
    np.random.seed(setup.seed)
    arguments = {k: copy.deepcopy(v) if k == "rng" else v for k, v in setup.arguments.items()}
    instance = jitter.instance(setup.instance) if jitter else setup.instance
    run = given.run(replace(setup, instance=instance, algorithm=start, arguments=arguments))
    return run, _outputs(given, run, arms)


def _outputs(given: ProblemClass, run: Run, arms: list[int]) -> dict[str, Outputs]:
    if isinstance(run, BanditRun):
        return {"arm": Outputs(np.array(arms), is_choice=True)}
    if isinstance(run, StreamRun):
        return {"prediction": Outputs(run.predictions, is_choice=True)}
    if isinstance(run, ExpertsRun):
        return {"shares of the weight": Outputs(run.shares)}
    if isinstance(run, MDPRun):
        return _of_solver(run)
    if isinstance(run, Trajectory):
        # A projection cancels a point that may be far larger than any output.
        points = [run.outputs[0], *(x for _, x in run.projected[:1])]
        return {"x": Outputs(run.iterates[1:], float(np.abs(points).max()))}
    if isinstance(given, Autonomous):
        orbit = np.asarray(given.orbit(run), float)
        return {"point": Outputs(orbit[1:], float(abs(orbit[0]).max()))}
    raise ClaimError(
        f"the outputs of a run on {given!r} cannot be compared; use a class of functions, games, "
        "online losses, bandits, experts or MDPs, or SeparableStream"
    )


def _of_solver(run: MDPRun) -> dict[str, Outputs]:
    each = [run.outputs[run.upto(step).last] for step in range(1, run.steps + 1)]
    mdp, outputs = run.instance, {}
    if all("values" in output for output in each):
        values = np.array([output["values"] for output in each])
        outputs["values"] = Outputs(values, float(mdp.weight / (1 - mdp.gamma) ** 2))
    if all("policy" in output for output in each):
        tables = np.array([output["policy"] for output in each])
        outputs["policy"] = Outputs(tables, is_choice=bool(np.isin(tables, (0, 1)).all()))
    return outputs
