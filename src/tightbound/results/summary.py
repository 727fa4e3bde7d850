"""Findings in plain words, for the terminal and for a failing test."""

import math
from typing import Any

from tightbound.results.confidence import Estimate
from tightbound.results.finding import Finding, PartResult, Witness
from tightbound.results.functions import plainly

_MOST_ENTRIES = 12


def numbers(value: Any) -> str:
    """A number, a nested list or text, briefly."""
    if isinstance(value, list):
        more = f", … ({len(value)} in all)" if len(value) > _MOST_ENTRIES else ""
        return f"[{', '.join(map(numbers, value[:_MOST_ENTRIES]))}{more}]"
    if isinstance(value, dict):
        return assignments(value)
    return f"{value + 0.0:.9g}" if isinstance(value, float) else str(value)


def assignments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {numbers(value)}" for name, value in values.items())


def witness_lines(witness: Witness) -> list[str]:
    instance = witness.instance
    lines = [f"claim: {witness.claim}" + (f" (part {witness.part})" if witness.part else "")]
    if witness.at:
        lines.append(f"at {assignments(witness.at)}")
    if instance.family:
        lines.append(f"family: {instance.family}")
    shown = plainly(instance.description) or instance.sizes | instance.values
    lines += [f"{name}: {numbers(value)}" for name, value in shown.items()]
    if witness.measured is not None:
        lines.append(f"measured {numbers(witness.measured)}, bound {numbers(witness.bound)}")
    if witness.confirmed:
        lines.append(f"confirmed: {witness.confirmed}")
    return lines


def estimate_line(estimate: Estimate) -> str:
    low, high = estimate.interval
    if not estimate.replications:
        return f"{estimate.of}: {numbers(low)}, computed exactly"
    line = (
        f"{estimate.of}: {low:.4g} to {high:.4g} with {estimate.confidence:.0%} confidence, "
        f"from {estimate.replications:,} runs"
    )
    excess = estimate.detectable
    if excess is None or math.isinf(excess):
        return f"{line}; no smallest excess can be promised to show"
    amount = f"{100 * excess:.2g}% of" if excess < 0.995 else f"{excess:,.1f} times"
    return f"{line}; an excess of {amount} the bound would show"


def grounds(part: PartResult) -> list[str]:
    """The horizons, the other sizes and the calls that its search covered."""
    at = part.closest.at if part.closest else {}
    names = dict.fromkeys(["T", "d", *(name for name in at if isinstance(at[name], int))])
    spans = ((name, *part.covered[name]) for name in names if name in part.covered)
    words = [f"{n} = {low:,.0f}" + f" to {high:,.0f}" * (high > low) for n, low, high in spans]
    if calls := part.calls_per_step:
        words.append(f"{calls:.3g} oracle call{'s' * (calls != 1)} a step")
    return words


def label(id: str, part: str) -> str:
    return f"{id}:{part}" if part else id


def headline(name: str, finding: Finding) -> str:
    return f"{name}: {finding.verdict}" + (f": {finding.reason}" if finding.reason else "")


def explain(name: str, finding: Finding) -> str:
    details = witness_lines(finding.witness) if finding.witness else []
    details += [estimate_line(finding.estimate)] if finding.estimate else []
    return "\n  ".join([headline(name, finding), *details, *dict.fromkeys(finding.notes)])
