"""What the check of one claim found, with its witness."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tightbound.core.picture import Picture
from tightbound.core.saved import FORMAT, Saved
from tightbound.results.audit import Audit
from tightbound.results.confidence import Estimate
from tightbound.results.proof import Argument
from tightbound.results.worst_case import WorstCase


class Verdict(StrEnum):
    PROVED = "proved"
    UPHELD = "upheld"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    ERROR = "error"


@dataclass(frozen=True, kw_only=True)
class WhatIf(Saved):
    """The changes that the command line made to a statement, as typed."""

    bound: str | None = None
    params: dict[str, str] = field(default_factory=dict)
    algorithm: str | None = None
    at: dict[str, str] = field(default_factory=dict)
    fit: str | None = None  # the constant that was fitted


@dataclass(frozen=True, kw_only=True)
class Instance(Saved):
    family: str
    sizes: dict[str, int]
    values: dict[str, Any]  # the numbers that the family drew; replay rebuilds from these
    description: dict[str, Any] = field(default_factory=dict)  # the same instance, for a reader


@dataclass(kw_only=True)
class Witness(Saved):
    """One instance: a counterexample, a proof of existence, or the one on which code failed."""

    format: int = FORMAT
    id: str
    part: str = ""
    claim: str = ""
    at: dict[str, int | float]
    measured: float | None
    bound: float | None
    instance: Instance
    seed: int = 0
    confirmed: str = ""  # how it was confirmed
    evidence: dict[str, Any] = field(default_factory=dict)  # a cycle, a transcript, a sample
    claim_file: str | None = None
    what_if: WhatIf | None = None


@dataclass(frozen=True, kw_only=True)
class Formula(Saved):
    text: str
    latex: str


@dataclass(frozen=True, kw_only=True)
class Statement(Saved):
    """One claim, written out."""

    claim: Formula
    measure: Formula
    bound: Formula
    relation: str = "<="
    sense: str = "always"  # or "in expectation", "with probability ...", and so on
    problem: str = ""
    assumptions: list[str] = field(default_factory=list)
    conditions: list[Formula] = field(default_factory=list)
    terms: list[tuple[Formula, str]] = field(default_factory=list)  # each with its meaning
    algorithm: str | None = None
    update: str = ""  # the algorithm's own one-line summary
    params: dict[str, Formula] = field(default_factory=dict)
    steps: Formula | None = None
    probability: Formula | None = None  # with which the claim holds, where that is its sense


@dataclass(frozen=True, kw_only=True)
class Curve(Saved):
    """The worst value found at each horizon, with the other symbols fixed."""

    at: dict[str, int | float]
    horizons: list[int]
    measured: list[float]
    bound: list[float]
    intervals: list[tuple[float, float]] | None = None  # around `measured`, where it is sampled
    per: Formula | None = None  # what the values are divided by, where instances differ in it
    sample: Witness | None = None  # the worst instance at a horizon that makes a clear picture


@dataclass(kw_only=True)
class Finding(Saved):
    """What a check found."""

    verdict: Verdict
    reason: str = ""  # why it is proved, inconclusive or an error
    ratio: float | None = None  # the largest measured/bound, inverted for a lower bound
    instances: int = 0  # those that met the hypotheses and could have broken the claim
    witness: Witness | None = None
    notes: list[str] = field(default_factory=list)
    estimate: Estimate | None = None
    worst_case: list[WorstCase] = field(default_factory=list)


@dataclass(kw_only=True)
class PartResult(Finding):
    name: str = ""
    statement: Statement | None = None
    covered: dict[str, tuple[float, float]] = field(default_factory=dict)  # ranges tried
    families: list[str] = field(default_factory=list)
    calls_per_step: float | None = None  # gradients that the method asked for, where it has any
    closest: Witness | None = None  # the instance that came nearest to the bound
    curve: Curve | None = None
    trace: list[str] = field(default_factory=list)  # preformatted lines, from --explain
    pictures: list[Picture] = field(default_factory=list)  # of the witness, or else the closest
    steps_needed: Formula | None = None  # the horizon from which the bound is at most ε
    corrected: Statement | None = None  # for an erratum, the true statement that it departs from
    proof: list[Argument] = field(default_factory=list)  # one for each case, if it is so proved
    audit: Audit | None = None  # from `tightbound audit`, where the part is upheld
