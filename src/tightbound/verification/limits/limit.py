"""Judges `Eventually(claim)`: floats find a run that settles, and an invariant set proves it."""

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
import sympy

from tightbound.core.arithmetic import FLOAT, Array
from tightbound.core.errors import ClaimError
from tightbound.core.eventually import Autonomous
from tightbound.core.quantity import is_read_from_run, terms_of
from tightbound.core.scope import Scope
from tightbound.core.symbols import T
from tightbound.core.theorem import Theorem
from tightbound.results.finding import PartResult, Verdict
from tightbound.verification.limits.affine_form import AffineForm
from tightbound.verification.limits.invariant_set import InvariantSet, find_invariant_set
from tightbound.verification.limits.memory import UnreadableError
from tightbound.verification.limits.settling import Settling
from tightbound.verification.limits.stalling import Stall, stall
from tightbound.verification.limits.steering import STALL, LimitRunner, excess_of, kind_of
from tightbound.verification.search.space import Space, generic_examples
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.surroundings import Surroundings
from tightbound.verification.witness import to_witness

_SHORTEST = 12  # steps, to see anything settle
_FOLLOWED, _SLOW = (
    3,
    0.99,
)  # typical and slow runs that are followed far; the share left of a slow one
_LONGER = 50  # times the horizon, to tell a run that escapes from one that overshoots


@dataclass(frozen=True)
class _Invariant(Confirmation):
    evidence: dict[str, Array] = field(default_factory=dict)


class LimitJudge(Judge):
    """Every run lasts for the longest horizon that the statement's range of T allows."""

    runner: LimitRunner
    runner_type = LimitRunner
    unconfirmed_is_doubt = False  # an alarm that fails is only slow progress

    def __init__(self, theorem: Theorem) -> None:
        _refuse_what_cannot_fail(theorem)
        horizons = Space(theorem).horizons
        self.horizon = 0 if horizons is None else horizons.high
        if self.horizon < _SHORTEST:
            raise ClaimError(f"{theorem.id}: a limit needs T of at least {_SHORTEST}; raise T")
        super().__init__(theorem.replace(at={"T": self.horizon}))
        self.is_random = False
        self._shares: list[Array] = []
        self._furthest: tuple[float, Example] | None = None
        self._slowest: dict[str, tuple[float, Example]] = {}  # by family
        self._unreadable = ""

    @property
    def restarts(self) -> int:  # type: ignore[override]
        """Cycles hide among long transients, which hold on to any one population."""
        return 2 if self.runner.batched else 6

    def read(self, examples: Example) -> Evaluation:
        evaluation = self.runner.read(examples)
        shares = np.ravel(evaluation.ratio)
        if examples.batch and not np.isnan(shares).all():
            self._shares.append(shares[~np.isnan(shares)])
            # Slow, but not so slow that rounding would hide whether it gains.
            slow = np.where(shares < _SLOW, shares, 0)
            if slow.max() > self._slowest.get(examples.family, (0,))[0]:
                self._slowest[examples.family] = slow.max(), examples.select(slow.argmax())
            column = np.nanargmax(shares)
            if shares[column] > (self._furthest[0] if self._furthest else 1):
                self._furthest = shares[column], examples.select(column)
        return evaluation._replace(ratio=np.nan * evaluation.ratio)

    def confirm(self, example: Example) -> Confirmation | None:
        self.detector.inspect(example)
        if self.runner.read(example).status != Status.EVIDENCE:
            return None
        scope = self.runner.run(example)
        _, seen, is_clear = self.runner.inspect(scope)
        if not is_clear:
            return None
        self.runner.audit(example, scope.run)
        confirmation = self._verified(example, seen)
        if confirmation is None:
            self.runner.failures[int(kind_of(seen))] += 1
            return None
        self.runner.failures.clear()
        points = cast(Autonomous, self.theorem.given).orbit(scope.run)[-seen.period :]
        shown = {"cycle" if seen.period > 1 else "fixed point": points.tolist()}
        return replace(confirmation, evidence=shown) if seen.is_settled else confirmation

    def review(self, result: PartResult) -> PartResult:
        result = self._with_tolerance(result) if result.verdict is Verdict.UPHELD else result
        return self._without_stalls(result) if result.verdict is Verdict.UPHELD else result

    def _without_stalls(self, upheld: PartResult) -> PartResult:
        """A method with a counter has no invariant set, yet it may never arrive."""
        generic = generic_examples(self.theorem, _FOLLOWED, self.horizon)
        slow = [example for _, example in sorted(self._slowest.values(), key=lambda pair: -pair[0])]
        stalls: list[Stall] = []
        for example in [*generic, *slow[:_FOLLOWED]]:
            if self.runner.read(example).status != Status.EVIDENCE:
                continue
            found = stall(self.theorem, self.runner.claim, example)
            if found and found.is_clear(stalls):
                reason = (
                    f"after {found.steps:,} steps a run of the family {example.family!r} has all "
                    f"but stopped, {found.excess:.3g} beyond the bound; see that the method moves "
                    "and that its steps do not shrink too fast, or state a bound in T"
                )
                return self._in_doubt(upheld, reason, example)
            stalls += filter(None, [found])
        return upheld

    def _in_doubt(self, upheld: PartResult, reason: str, example: Example) -> PartResult:
        end = self.runner.read(example)
        sides = Confirmation(float(end.measured), float(end.bound), "")
        closest = to_witness(self.runner, example, sides)
        return replace(upheld, verdict=Verdict.INCONCLUSIVE, reason=reason, closest=closest)

    def _with_tolerance(self, upheld: PartResult) -> PartResult:
        if self._unreadable:
            return replace(upheld, verdict=Verdict.INCONCLUSIVE, reason=self._unreadable)
        if not self._shares:
            return upheld
        shares = np.concatenate(self._shares)
        least, median, most = np.quantile(shares, [0.1, 0.5, 1], method="higher")
        note = (
            f"Tolerance reached at T = {self.horizon}, as a share of the excess at the start: "
            f"{least:.2g} on a tenth of the instances, {median:.2g} on half, {most:.2g} on all. "
            "Here 0 means within rounding. The search favours slow instances, which refute nothing."
        )
        result = replace(upheld, notes=[*upheld.notes, note])
        if self._furthest is None:
            return result
        return self._with_furthest(result, *self._furthest, is_typical=shares.min() > 1)

    def _verified(self, example: Example, seen: Settling) -> _Invariant | None:
        period, kind = int(seen.period), kind_of(seen)
        shape = f"a cycle of period {period}" if period > 1 else "a fixed point"
        # A run that never moved has nothing to wait for.
        watched = example.at_horizon(_SHORTEST) if kind == STALL else example
        try:
            if doubt := Surroundings(self.theorem.algorithm).doubt:
                raise UnreadableError(f"it {doubt}")
            found, how = find_invariant_set(self.runner, watched, period), "in rigorous arithmetic"
        except UnreadableError as error:
            # Rounding can stall a run, but it cannot keep up steps that dwarf it.
            found = None if doubt else self._cycle_in_floats(example, period)
            how = "in its own floats"
            if not found and kind != STALL and seen.is_exact:
                self._unreadable = (
                    f"a run seems to end in {shape} beyond the bound, but the algorithm cannot "
                    f"be followed: {error}; write it as `while True:` over NumPy arrays"
                )
        sides = found and self._beyond_the_bound(*found)
        if not found or not sides:
            return None
        invariant = found[0]
        method = (
            f"{shape}: {how}, the algorithm's state at step {invariant.entered} {invariant.method}"
        )
        return _Invariant(*sides, f"{method} at step {invariant.entered + invariant.length}")

    def _cycle_in_floats(self, example: Example, period: int) -> tuple[InvariantSet, Scope] | None:
        try:
            return find_invariant_set(self.runner, example, period, FLOAT) if period > 1 else None
        except UnreadableError:
            return None

    def _beyond_the_bound(
        self, invariant: InvariantSet, scope: Scope
    ) -> tuple[float, float] | None:
        """The two sides at the cycle's last step, if the claim fails there for the whole set."""
        claim = self.runner.claim
        try:
            left, right = scope.evaluate(claim.measure), scope.evaluate(claim.bound)
            pairs = np.broadcast(np.asarray(left.value), np.asarray(right.value))
            for measured, bound in pairs:
                excess = excess_of(claim, measured, bound)
                margin = excess.radius if isinstance(excess, AffineForm) else 0
                if float(excess) > margin + np.max(left.error + right.error):
                    return float(measured), float(bound)
        except ArithmeticError:
            pass
        return None

    def _with_furthest(
        self, upheld: PartResult, share: float, example: Example, *, is_typical: bool
    ) -> PartResult:
        """A run that moves away has no invariant set, but it is no support for the claim."""
        longer = min(_LONGER * self.horizon, self.theorem.given.longest_horizon)
        runner = LimitRunner(self.theorem.replace(at={"T": longer}))
        later = runner.read(example.at_horizon(longer))
        overflows = share == np.inf or (later.ratio == 0 and later.measured > 1e100)
        escapes = overflows or later.ratio > 1e6 * share
        if not escapes and not later.ratio > share:
            return upheld
        if not escapes and not is_typical:
            note = (
                f"One run moved away: its excess was {share:.3g} times that at the start at "
                f"T = {self.horizon}, and {later.ratio:.3g} times at T = {longer}. "
                "It may yet come back; a bound at finite T would decide."
            )
            return replace(upheld, notes=[*upheld.notes, note])
        seen = (
            f"a run of the family {example.family!r} seems to grow without limit"
            if escapes
            else "every run ended further from the bound than it began"
        )
        remedy = "state a bound at finite T, which divergence refutes"
        reason = f"{seen}, and no cycle or fixed point was verified; {remedy}"
        return self._in_doubt(upheld, reason, example)


def _refuse_what_cannot_fail(theorem: Theorem) -> None:
    given, claim = theorem.given, theorem.claim

    def refuse(reason: str) -> None:
        raise ClaimError(f"{theorem.id}: Eventually {reason}")

    if theorem.algorithm is None or theorem.exists or theorem.holds.sense != "always":
        refuse("needs an algorithm, and takes neither exists= nor holds=; state a bound in T")
    if not isinstance(given, Autonomous) or given.random or not given.precise:
        refuse(f"cannot be judged on {given!r}, whose runs need not repeat; state a bound in T")
    formulas = [value for value in theorem.params.values() if isinstance(value, sympy.Basic)]
    terms = terms_of(claim.measure, claim.bound)
    if "T" in theorem.keywords or T in terms | terms_of(*formulas, *given.constants.values()):
        refuse("has no horizon, so T may enter neither the claim nor the algorithm; remove it")
    if claim.bound.has(sympy.oo, -sympy.oo):
        refuse("needs a finite bound; for growth without limit, write AtMost(1/measure, 0)")
    momentary = cast(Autonomous, given).momentary
    for term in sorted(terms, key=str):
        if is_read_from_run(term) and term not in momentary:
            names = ", ".join(map(str, momentary))
            refuse(f"needs quantities of the last output, which {term} is not; use one of: {names}")
