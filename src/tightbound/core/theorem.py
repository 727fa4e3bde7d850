"""A theorem, as data."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tightbound.core import signature
from tightbound.core.binding import Binding, by_name
from tightbound.core.claims import AtMost, Claim, Holds, Part, always
from tightbound.core.errors import ClaimError, unknown
from tightbound.core.past import GivenThePast
from tightbound.core.precision import FLOAT_TYPES, Precision
from tightbound.core.problem import Numbers, ProblemClass
from tightbound.core.signature import Algorithm
from tightbound.core.symbols import T

_ID = re.compile(r"\w[\w.+-]{0,119}")  # it becomes a file's name
_HEADING = ("id", "title", "source", "expected", "erratum", "notes")
_OF_THE_RUN = ("algorithm", "params", "given", "steps")
_MERGED = ("params", "ranges", "searched", "at")


@dataclass(frozen=True)
class Erratum:
    """What is wrong with a variant of a true statement.

    Two kinds lay no fault on the author: a "reading" is a claim that the source suggests and does
    not make, and a "transcription" is a slip that probably came in with the copying.
    """

    kind: Literal[
        "typo",
        "unstated hypothesis",
        "formula",
        "constant",
        "listing",
        "proof step",
        "reading",
        "transcription",
    ]
    text: str


class Theorem(Binding):
    """A claim about an algorithm on a problem class, or a lemma about the class alone.

    Args:
        id: its name in commands and files.
        given: the problem class; none for a claim about symbols alone.
        algorithm: the method under test; none for a lemma.
        params: the algorithm's parameters. One that mentions `t` arrives as a function of t.
        ranges: hypotheses on symbols. Pairs are open for reals and closed for integers.
        where: further hypotheses, on symbols or quantities.
        searched: where to look by default, by symbol. Not a hypothesis: `at` overrides it.
        at: symbols fixed or confined to a closed range, as by `--at`.
        measure, bound: short for `claim=AtMost(measure, bound)`.
        claim: a claim, or a dict of named parts.
        steps: how many steps the algorithm takes.
        holds: always, `in_expectation`, `in_conditional_expectation` or `with_probability(p)`.
        exact: a formula for the measure's expectation, or for the probability that the claim
            holds. A change of algorithm, parameters or class drops it.
        exists: for each value of the symbols, some instance meets the claim strictly. A list
            names the symbols that are chosen along with the instance.
        potential: a formula in quantities and T that never rises, as a hint for a proof.
        precision: the coarsest type of float that the code computes in, where it does not show.
        budget: a factor on the search's work at every effort; 0.1 suits code ten times too slow.
        expected: the verdict that counts as success.
        erratum: for a refuted variant, what is wrong with it.
        notes: remarks for the reader.
    """

    def __init__(
        self,
        id: str,
        *,
        title: str = "",
        source: str = "",
        given: ProblemClass | None = None,
        algorithm: Algorithm | None = None,
        params: Mapping[str, object] | None = None,
        ranges: Mapping[Any, object] | None = None,
        where: object = (),
        searched: Mapping[Any, tuple[float, float]] | None = None,
        at: Mapping[Any, object] | None = None,
        measure: object = None,
        bound: object = None,
        claim: "Claim | Mapping[str, Claim | Part | Theorem] | None" = None,
        steps: object = T,
        holds: Holds = always,
        exact: object = None,
        exists: bool | Sequence[Any] = False,
        potential: object = None,
        precision: Precision = "float64",
        budget: float = 1,
        expected: Literal["upheld", "refuted"] = "upheld",
        erratum: Erratum | None = None,
        notes: str | Sequence[str] = (),
    ) -> None:
        self._arguments = {
            k: v for k, v in locals().items() if k not in ("self", "measure", "bound")
        }
        if not isinstance(id, str) or not _ID.fullmatch(id):
            raise ClaimError(f"the id {id!r} must be letters, digits, '.', '_' and '-', up to 120")
        self.id, self.title, self.source = id, str(title), str(source)
        self.expected, self.erratum, self.holds = expected, erratum, holds
        self.exists, self.precision = exists is not False, precision
        self.notes = (notes,) if isinstance(notes, str) else tuple(notes)
        self.given = Numbers() if given is None else given
        self.algorithm, self.budget = algorithm, budget
        self.parent: str | None = None
        self.original: Theorem | None = None  # the statement that `parent` names
        try:
            self._check_arguments()
            if holds.is_given_the_past and not isinstance(self.given, GivenThePast):
                self.given = GivenThePast(self.given)
            claim = self._arguments["claim"] = _one_claim(claim, measure, bound)
            if isinstance(claim, Claim):
                self.parts = {"": self}
                self._resolve(claim, self._arguments)
                self.chosen = self._chosen(exists)
                self.potential = None if potential is None else self._read(potential, "potential")
            else:
                self.parts = {name: self._part(name, part) for name, part in claim.items()}
        except ClaimError as error:
            raise ClaimError(f"{id}: {str(error).removeprefix(f'{id}: ')}") from None

    def replace(self, **changes: Any) -> "Theorem":
        """A variant. Parameters and ranges merge, and `expected` goes back to upheld."""
        for name in changes.keys() - {*self._arguments, "measure", "bound"}:
            raise unknown("argument", name, [*self._arguments, "measure", "bound"])
        arguments = {**self._arguments, "expected": "upheld", "erratum": None}
        if changes.keys() & {*_OF_THE_RUN, "measure", "claim"}:
            arguments["exact"] = None
        if getattr(changes.get("holds", self.holds), "sense", None) != self.holds.sense:
            arguments["exact"] = None
        if "bound" in changes and self.holds.sense == "with probability":
            arguments["exact"] = None
        if changes.keys() & {"measure", "bound"} and "claim" not in changes:
            if len(self.parts) > 1:
                parts = ", ".join(f"{self.id}:{name}" for name in self.parts)
                raise ClaimError(f"{self.id} has several claims; name one of: {parts}")
            if "" not in self.parts:
                return next(iter(self.parts.values())).replace(**changes)
            changes["claim"] = self.claim.with_sides(
                changes.pop("measure", self.claim.measure), changes.pop("bound", self.claim.bound)
            )
        elif "measure" in changes or "bound" in changes:
            arguments["claim"] = None
        if "" not in self.parts and "claim" not in changes:
            changes["claim"] = self._changed_parts(changes)
        variant = Theorem(**_merge(arguments, changes))
        variant.parent = self.parent if variant.id == self.id else self.id
        variant.original = self.original if variant.id == self.id else self
        return variant

    def part(self, name: str) -> "Theorem":
        """One part, as a theorem of its own."""
        if name not in self.parts:
            raise unknown(f"part of {self.id}", name, filter(None, self.parts))
        return self.parts[name]

    def only(self, name: str) -> "Theorem":
        """The theorem cut down to one part, which keeps its name in results and witnesses."""
        return self.with_parts({name: self.part(name)})

    def with_parts(self, parts: Mapping[str, "Theorem"], **heading: Any) -> "Theorem":
        """The same heading over other parts."""
        if "" in parts:
            return parts[""]
        changed = Theorem(**{**self._arguments, **heading, "claim": dict(parts)})
        changed.parent, changed.original = self.parent, self.original
        return changed

    def __repr__(self) -> str:
        return f"Theorem({self.id!r})"

    def _check_arguments(self) -> None:
        if not isinstance(self.given, ProblemClass):
            raise ClaimError(f"given must be like SmoothConvex(L, R), not {self.given!r}")
        self.given.check_stands_alone()
        if self.expected not in ("upheld", "refuted"):
            raise unknown("expected verdict", self.expected, ("upheld", "refuted"))
        if not isinstance(self._arguments["exists"], bool | list | tuple):
            raise ClaimError("exists must be True, or a list of the symbols that may be chosen")
        if not isinstance(self.precision, str) or self.precision not in FLOAT_TYPES:
            raise unknown("precision", self.precision, FLOAT_TYPES)
        if not isinstance(self.holds, Holds):
            raise ClaimError(
                "holds must be in_expectation, in_conditional_expectation or with_probability(p)"
            )
        if not isinstance(self.budget, int | float) or not 0 < self.budget < math.inf:
            raise ClaimError(f"budget must be a number above 0, such as 0.1, not {self.budget!r}")
        for name in _MERGED:
            if not isinstance(self._arguments[name] or {}, Mapping):
                raise ClaimError(f"{name} must be a dict, not {self._arguments[name]!r}")

    def _chosen(self, exists: bool | Sequence[Any]) -> tuple[str, ...]:
        """The symbols that an existence claim picks. Without a class they are all it can pick."""
        if not isinstance(exists, bool):
            for name in (n for n in exists if isinstance(n, str) and n not in self.symbols):
                raise unknown("symbol in exists", name, self.symbols)
            return tuple(name for name in map(str, exists) if name in self.symbols)
        is_about_symbols = exists and isinstance(self.given, Numbers)
        return tuple(name for name, s in self.symbols.items() if is_about_symbols and s != T)

    def _changed_parts(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """A change reaches every part, even one that has its own algorithm, or an `exact`."""
        written = dict(self._arguments["claim"])
        shared = {key: value for key, value in changes.items() if key not in _HEADING}
        some_run = any(part.algorithm for part in self.parts.values())
        for name, part in self.parts.items():
            if isinstance(written[name], Theorem) or shared.keys() & {*_OF_THE_RUN, "holds"}:
                skipped = ("algorithm", "params") if some_run and not part.algorithm else ()
                own = {key: value for key, value in shared.items() if key not in skipped}
                if "where" in own:
                    own["where"] = [part._arguments["where"], own["where"]]
                written[name] = part.replace(**own)
        return written

    def _part(self, name: str, part: "Claim | Part | Theorem") -> "Theorem":
        if not isinstance(name, str) or not _ID.fullmatch(name):
            raise ClaimError(f"the part name {name!r} must be letters, digits, '.', '_' and '-'")
        if isinstance(part, Theorem):
            return part
        if not isinstance(part, Part):
            part = Part(part)
        changes = {**part.changes, "claim": part.claim}
        changes["where"] = [self._arguments["where"], changes.get("where", ())]
        return Theorem(**_merge(self._arguments, changes))


def _one_claim(claim: Any, measure: object, bound: object) -> Any:
    if claim is None and measure is not None and bound is not None:
        return AtMost(measure, bound)
    if claim is None or measure is not None or bound is not None:
        raise ClaimError("give either measure= and bound=, or claim=")
    parts = claim.values() if isinstance(claim, Mapping) else [claim]
    kinds = (Claim, Part, Theorem) if isinstance(claim, Mapping) else (Claim,)
    if not parts or not all(isinstance(part, kinds) for part in parts):
        raise ClaimError(
            "claim must be AtMost(a, b), AtLeast(a, b) or Equal(a, b), or a dict of them by name"
        )
    return claim


def _merge(arguments: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**arguments, **changes}
    for key in _MERGED:
        old, new = dict(arguments[key] or {}), changes.get(key) or {}
        if key == "params" and "algorithm" in changes:
            algorithm, inputs = changes["algorithm"], (merged["given"] or Numbers).inputs
            old = {
                k: v for k, v in old.items() if algorithm and signature.takes(algorithm, inputs, k)
            }
        replaced = by_name(new)
        merged[key] = {k: v for k, v in old.items() if str(k) not in replaced} | dict(new)
    return merged
