"""Fits a constant: the smallest value that survives the check, and whether it grows."""

import numpy as np

from tightbound.core.theorem import Theorem
from tightbound.results.finding import Verdict
from tightbound.results.result import Result
from tightbound.verification.check import check
from tightbound.verification.constant import fit_constant
from tightbound.verification.search.effort import effort_named
from tightbound.verification.trials.isolation import isolated


def fit(theorem: Theorem, name: str, *, seed: int, effort: str) -> Result:
    """The ordinary check at the fitted value, with the fit in its notes. It has one part."""
    ((key, part),) = theorem.parts.items()

    def check_at(value: float, follows: bool) -> Result:
        at: dict[str, object] = {name: value}
        if not follows and (horizons := found.fitter.space.horizons):
            at["T"] = (horizons.low, max(min([horizons.high, *[*found.needs][-1:]]), horizons.low))
        return check(
            theorem.with_parts({key: part.replace(at=at)}), seed=seed, effort=effort, proof="none"
        )

    with isolated():
        found = fit_constant(part, name, effort_named(effort), np.random.default_rng(seed))
        if found.value is None:
            result = check(theorem, seed=seed, effort=effort, proof="none")
            span = f"from {found.fitter.low:.3g} to {found.fitter.high:.3g}"
            result.notes.append(f"No fit: no instance tells the values of {name} {span} apart.")
            return result
        result, value = found.checked(check_at)
    if value is None:
        result.notes.append(f"No fit: every value tried for {name} was refuted.")
    else:
        result.fitted = {name: value}
        extreme = "smallest" if found.fitter.sign > 0 else "largest"
        within = f" up to {found.growth.where}" if found.growth else ""
        result.notes.append(f"The {extreme} {name} that survives the search{within} is {value:g}.")
    result.notes += found.notes(name)
    if found.growth and result.verdict is not Verdict.ERROR:
        for finding in (result, *result.parts):
            finding.verdict, finding.reason = Verdict.INCONCLUSIVE, found.doubt(name)
            finding.witness = None
    return result
