"""Tells a reader which step broke a lemma about one step, and how."""

import numpy as np
import sympy

from tightbound.core.operators import previous
from tightbound.core.quantity import Quantity
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.results.finding import Witness
from tightbound.results.summary import assignments, numbers
from tightbound.verification.trials.runner import Runner
from tightbound.verification.witness import from_witness


def failing_step(theorem: Theorem, witness: Witness) -> list[str]:
    """Nothing unless the claim compares a step with the one before. `theorem` has one part."""
    claim, holds = theorem.claim, theorem.holds
    sides = sympy.Tuple(claim.measure, claim.bound)
    is_one_step = holds.is_given_the_past or (holds.sense == "always" and sides.has(previous))
    if not is_one_step or witness.measured is None:
        return []
    runner = Runner(theorem)
    scope = runner.run(from_witness(runner, witness))
    step, relation = scope.run.steps, claim.relation
    mean = "the mean of " * holds.is_given_the_past
    lines = [
        f"Step {step} breaks it: {mean}the left side is {numbers(witness.measured)}, "
        f"which is not {relation} the right side, {numbers(witness.bound)}."
    ]
    if before := _values(
        scope.earlier(1), sympy.Tuple(*(p.args[0] for p in sides.atoms(previous)))
    ):
        lines.append(f"Before step {step}: {before}.")
    if not holds.is_given_the_past and (after := _values(scope, sides)):
        lines.append(f"After it: {after}.")
    return lines


def _values(scope: Scope, formulas: sympy.Basic) -> str:
    """What the method had yielded, and the quantities that the formulas read at that step."""
    present = formulas.xreplace({p: sympy.Dummy() for p in formulas.atoms(previous)})
    run = scope.run
    values = {"x": run.x, **run.state} if hasattr(run, "state") else {}
    values |= {q.name: scope.value(q) for q in sorted(present.atoms(Quantity), key=str)}
    shown = {
        n: v for n, v in values.items() if isinstance(v, float | int | np.ndarray | np.generic)
    }
    return assignments({name: np.asarray(value).tolist() for name, value in shown.items()})
