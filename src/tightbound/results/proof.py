"""A proof for every horizon, as it is saved. docs/proofs.md gives the language of its terms."""

from dataclasses import dataclass, field
from typing import Literal

from tightbound.core.saved import Saved

Kind = Literal["scalar", "number", "point", "vector"]


@dataclass(frozen=True, kw_only=True)
class Name(Saved):
    """A constant, a sequence (`of` a step) or a function (`of` a point).

    Scalars and numbers are both reals: a scalar is known before the run, and so may be a weight.
    Points and vectors are both vectors: a point moves with the origin.
    """

    kind: Kind
    of: Literal["", "step", "point"] = ""
    text: str = ""  # for a reader, with @ for the step or the point
    latex: str = ""
    shift: int = 0  # added to the step that is shown
    words: str = ""


@dataclass(frozen=True, kw_only=True)
class Hypothesis(Saved):
    statement: str
    over: list[str] = field(default_factory=list)  # steps k and j, and points a and b
    words: str = ""


@dataclass(frozen=True, kw_only=True)
class Theory(Saved):
    """What was read from a statement and its code: for every k, the premises give the claim."""

    names: dict[str, Name]
    definitions: list[str]
    hypotheses: dict[str, Hypothesis]
    premises: dict[str, Hypothesis] = field(default_factory=dict)  # only at the claim's own k
    claim: str
    horizon: str = ""  # T, as a term
    case: str = ""  # for a reader, where one of the statement's symbols has been replaced


@dataclass(frozen=True, kw_only=True)
class Identity(Saved):
    """scale · (right − left) = Σ weight · (right − left of a fact) + Σ weight · ‖v‖² + rest"""

    base: int = 0  # definitions are unfolded down to the step k + base
    given: list[str] = field(default_factory=list)  # facts about scalars
    signs: dict[str, str] = field(default_factory=dict)  # factors, each in a form that shows it ≥ 0
    scale: str = "1"
    facts: dict[str, str] = field(default_factory=dict)  # each with its weight
    squares: dict[str, str] = field(default_factory=dict)  # likewise
    rest: str = "0"


@dataclass(frozen=True, kw_only=True)
class Lemma(Saved):
    """A statement for every k. With a `start`, at k = 0, the `step` shows it at k + 1."""

    name: str
    statement: str
    start: Identity | None = None
    step: Identity


@dataclass(frozen=True, kw_only=True)
class Argument(Saved):
    """The proof of one case of a claim. The last lemma is the claim itself."""

    theory: Theory
    lemmas: list[Lemma]
