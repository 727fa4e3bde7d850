"""Code and classes that are not modelled in full get no proof."""

import functools
import importlib.util
import math
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from sympy import Interval, Symbol

from tightbound import (
    AtMost,
    Condition,
    Interpolation,
    Quantity,
    Theorem,
    get,
    in_conditional_expectation,
    in_expectation,
    problems,
)
from tightbound.core.blame import USERS_MODULES
from tightbound.problems import (
    Constrained,
    FunctionClass,
    LipschitzConvex,
    Noisy,
    OnlineConvex,
    SmoothConvex,
    SmoothStronglyConvex,
    distance,
    gap,
    lemmas,
    online_regret,
)
from tightbound.problems.first_order.interpolations import smooth_convex
from tightbound.problems.first_order.trajectory import RecordingOracle
from tightbound.problems.symbolic import models, oracles
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.prover import prove
from tightbound.proofs.reading.interpreter import Interpreter
from tightbound.proofs.reading.statement import read
from tightbound.proofs.terms import Vector
from tightbound.symbols import D, G, L, R, T, previous

MILLION = 1_000_000
WORK = 400_000
sigma = Symbol("sigma", positive=True)
steps_so_far = count()
history = []


def rate(algorithm, **changes):
    stated = {"given": SmoothConvex(L, R), "measure": gap, "bound": 2 * L * R**2 / T}
    return Theorem("rate", algorithm=algorithm, **stated | changes)


def restarts(f, x, L):
    start = x
    for k in count(1):
        x = start if k % MILLION == 0 else x - f.grad(x) / L
        yield x


def switches(f, x, L):
    for k in count(1):
        x = x - (1 if k < MILLION else 3) * f.grad(x) / L
        yield x


def ends(f, x, L):
    for _ in range(MILLION):
        x = x - f.grad(x) / L
        yield x


def ends_by_zip(f, x, L):
    for _, _ in zip(count(), range(MILLION), strict=False):
        x = x - f.grad(x) / L
        yield x


def ends_one_step_early(f, x, L, T):
    for _ in range(T - 1):
        x = x - f.grad(x) / L
        yield x


def breaks(f, x, L):
    taken = 0
    while True:
        x, taken = x - f.grad(x) / L, taken + 1
        yield x
        if taken == MILLION:
            break


def caps_its_counter(f, x, L):
    for k in count(1):
        x = x - max(1, k - MILLION) * f.grad(x) / L
        yield x


def divides_by_zero_late(f, x, L):
    for k in count(1):
        x = x - (k - MILLION) / (k - MILLION) * f.grad(x) / L
        yield x


def takes_a_root_late(f, x, L):
    for k in count(1):
        x = x - (1 + 0 * math.sqrt(MILLION - k)) * f.grad(x) / L
        yield x


def sets_a_flag(f, x, L):
    is_first = True
    while True:
        x = x - (1 if is_first else 3) * f.grad(x) / L
        is_first = False
        yield x


def changes_an_alias(f, x, L):
    start = x
    while True:
        x -= f.grad(start) / L
        yield x


def aliases_in_the_loop(f, x, L):
    y = x.copy()
    while True:
        x -= f.grad(y) / L
        y = x
        yield x


def changes_its_argument(f, x, L):
    def move(point):
        point -= f.grad(point) / L

    while True:
        move(x)
        yield x


def shares_a_counter(f, x, L):
    for k in steps_so_far:
        x = x - f.grad(x) / (L + 0 * k)
        yield x


def uses_one_counter_twice(f, x, L):
    steps = count()
    for a, b in zip(steps, steps, strict=True):
        x = x - (1 + b - a) * f.grad(x) / L
        yield x


def keeps_a_history(f, x, L):
    while True:
        history.append(x := x - f.grad(x) / L)
        yield x


def yields_twice(f, x, L):
    while True:
        x = x - f.grad(x) / L
        yield x
        yield x


def rounds(f, x, L):
    while True:
        x = (x - f.grad(x) / L).astype(np.float32)
        yield x


def normalises(f, x, L):
    while True:
        g = f.grad(x)
        x = x - g / (L * np.linalg.norm(g))
        yield x


def plain(f, x, L):
    while True:
        x = x - f.grad(x) / L
        yield x


@functools.wraps(plain)
def disguised(f, x, L):
    return plain(f, x, L / 3)


def drops_a_number(f, x, L):
    warm = 1.0
    for k in count():
        scale, warm = 1 if warm is not None else 1 / (1 + k / 10**12), None
        x = x - scale * f.grad(x) / L
        yield x


def makes_a_number_callable(f, x, L):
    late = 1.0
    for k in count():
        scale, late = 1 / (1 + k / 10**12) if callable(late) else 1, abs
        x = x - scale * f.grad(x) / L
        yield x


def aliases_two_steps_later(f, x, L):
    shift, buffer, spare = 0 * x, 0 * x, 0 * x
    while True:
        g = f.grad(x)
        x = x - g / L + shift
        buffer -= g / 10**12
        buffer, spare = spare, shift
        yield x


def _shifted(f, x, L, buffer, shift):
    while True:
        g = f.grad(x)
        x = x - g / L + shift()
        buffer -= g / 10**12
        yield x


def _indirect(function):
    return lambda: function()


def aliases_behind_two_closures(f, x, L):
    zero = 0 * x
    yield from _shifted(f, x, L, zero, _indirect(lambda: zero))


@pytest.mark.parametrize(
    "algorithm",
    [
        *(drops_a_number, makes_a_number_callable),
        *(aliases_two_steps_later, aliases_behind_two_closures),
        *(restarts, switches, ends, ends_by_zip, ends_one_step_early, breaks, caps_its_counter),
        *(divides_by_zero_late, takes_a_root_late, sets_a_flag, changes_an_alias),
        *(aliases_in_the_loop, changes_its_argument, shares_a_counter, uses_one_counter_twice),
        *(keeps_a_history, yields_twice, rounds, normalises),
    ],
)
def test_code_that_is_not_modelled_is_refused(algorithm):
    with pytest.raises(NoProofError):
        read(rate(algorithm))


def test_a_wrapper_is_read_and_not_what_it_claims_to_wrap():
    assert "3*grad_f" in read(rate(disguised))[0].theory.definitions[-1]


def in_place(f, x, L):
    while True:
        x -= f.grad(x) / L
        yield x


def for_the_horizon(f, x, L, T):
    for _ in range(T):
        x = x - 1.0 / L * f.grad(x)
        yield {"x": x, "value": f(x)}


def through_helpers(f, x, L, *, scale=0.5):
    def step(point, length):
        return point - length * f.grad(point)

    length = lambda: 2 * scale / L  # noqa: E731
    while True:
        x = step(x, length())
        yield x


def delegates(f, x, **named):
    yield from plain(f, x, **named)


@pytest.mark.parametrize("algorithm", [in_place, for_the_horizon, through_helpers, delegates])
def test_one_method_reads_the_same_however_it_is_written(algorithm):
    params = {"L": L} if algorithm is delegates else {}
    (found,), (wanted,) = read(rate(algorithm, params=params)), read(rate(plain))
    assert found.theory.definitions == wanted.theory.definitions


def test_a_source_file_that_has_changed_is_not_believed(tmp_path):
    file = tmp_path / "method.py"
    text = "def method(f, x, L):\n  while True:\n    x = x - 3 * f.grad(x) / L\n    yield x\n"
    file.write_text(text)
    spec = importlib.util.spec_from_file_location("method", file)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    file.write_text(text.replace("3 *", "1 *"))
    with pytest.raises(NoProofError, match="not that of the code that is loaded"):
        read(rate(module.method))


def test_a_misreading_is_caught_by_running_the_code(monkeypatch):
    operate = Interpreter._operate
    monkeypatch.setattr(Interpreter, "_operate", lambda *arguments: 2 * operate(*arguments))
    with pytest.raises(NoProofError, match="does not follow the recurrence"):
        read(rate(plain))


@pytest.mark.parametrize("root", [math.sqrt, np.sqrt], ids=["raises", "gives NaN"])
def test_a_misreading_is_caught_in_code_that_needs_large_constants(root, monkeypatch):
    def descent(f, x, L):
        while True:
            x = x - f.grad(x) / (L + root(L - 5))
            yield x

    theorem = rate(descent).replace(ranges={L: Interval(6, 9)})
    assert read(theorem)
    operate = Interpreter._operate

    def doubled(*arguments):
        return 2 * value if isinstance(value := operate(*arguments), Vector) else value

    monkeypatch.setattr(Interpreter, "_operate", doubled)
    with pytest.raises(NoProofError, match="does not follow the recurrence"):
        read(theorem)


def test_code_that_cannot_be_rehearsed_gets_no_proof():
    def descent(f, x, L):
        while True:
            x = x - f.grad(x) / (L + math.sqrt(L - 10**9))
            yield x

    with pytest.raises(NoProofError, match="could not be run on sample constants"):
        read(rate(descent).replace(ranges={L: Interval(10**9, 10**10)}))


class Tripled(RecordingOracle):
    def grad(self, x):
        return 3 * super().grad(x)


class OtherOracle(SmoothConvex):
    oracle = Tripled


class OtherRun(SmoothConvex):
    interpolation = SmoothConvex.interpolation

    def run(self, setup):
        return super().run(setup)


class OtherPromise(SmoothConvex):
    def promises(self):
        return ["f is smooth."]


class OtherSet(Constrained):
    pass


@pytest.mark.parametrize(
    "given",
    [OtherOracle(L, R), OtherRun(L, R), OtherPromise(L, R), OtherSet(SmoothConvex(L, R))],
    ids=lambda given: type(given).__name__,
)
def test_a_subclass_that_changes_its_meaning_is_refused(given):
    with pytest.raises(NoProofError, match="not modelled"):
        read(rate(plain, given=given))


def test_a_subclass_in_a_claim_file_is_not_taken_for_a_built_in_class():
    members = {"__module__": f"{USERS_MODULES}claims", "promises": OtherPromise.promises}
    with pytest.raises(NoProofError, match="has its own promises"):
        read(rate(plain, given=type("Wider", (SmoothConvex,), members)(L, R)))


class Flattening(FunctionClass):
    """1 − cos x is one, and from 2.8 the gap of its mean iterate exceeds the average gap."""

    interpolation = Interpolation("flattening", [Condition("", smooth_convex, at_solution=True)])
    families = SmoothConvex.families


class Hypoconvex(SmoothStronglyConvex):
    def conditions(self):
        return [L > 0, R > 0, self.constants["mu"] < L]


class FlatteningOnceMade(SmoothConvex):
    def __init__(self, L, R):
        super().__init__(L, R)
        self.interpolation = Flattening.interpolation


@pytest.mark.parametrize(
    "given",
    [Flattening(L=L, R=R), FlatteningOnceMade(L, R), Hypoconvex(L, Symbol("m", real=True), R)],
)
def test_an_inequality_of_ours_does_not_make_a_users_class_convex(given):
    jensen = {"measure": gap.of(problems.mean), "bound": gap.of(problems.average)}
    assert prove(rate(plain, **jensen), WORK)
    with pytest.raises(NoProofError):
        prove(rate(plain, given=given, **jensen), WORK)


def test_a_resolvent_does_not_settle_what_a_set_valued_operator_answers():
    """With sign(x − 1) + 1, a resolvent lands on the kink, where A may answer up to 2."""

    class SetValued(problems.Monotone):
        interpolation = replace(problems.Monotone(R).interpolation, is_single_valued=False)

    def proximal_point(A, x):
        while True:
            x = A.resolvent(x, 1)
            yield x

    claim = {"measure": problems.residual**2, "bound": R**2 / T}
    assert prove(rate(proximal_point, given=problems.Monotone(R), **claim), WORK)
    with pytest.raises(NoProofError, match="several answers"):
        read(rate(proximal_point, given=SetValued(R), **claim))


def test_the_classes_that_the_models_know_by_name_exist():
    names = {*models._EXACTLY, *oracles._KINDS, *(n for names in oracles._LAYERS for n in names)}
    assert names <= {*problems.__all__, *lemmas.__all__}


class StarCocoercive(FunctionClass):
    interpolation = Interpolation(
        "star-cocoercive",
        [
            Condition(
                "‖∇f(x)‖² ≤ {L} ∇f(x)·(x − x*).",
                lambda a, b, L: (a.answer @ a.answer, L * (a.answer @ (a.x - b.x))),
                at_solution=True,
            )
        ],
    )


def test_a_users_class_gets_proofs_from_its_own_conditions():
    given = StarCocoercive(L=L, R=R)
    (argument,) = prove(rate(plain, given=given, measure=distance, bound=R), WORK)
    assert any("∇f(x)·(x − x*)" in h.words for h in argument.theory.hypotheses.values())
    with pytest.raises(NoProofError):
        prove(rate(plain, given=given, measure=distance, bound=R / T), WORK)


def inwards(a, minimiser, L):
    x, answer, _ = a
    away = x - minimiser.x
    return answer @ answer, L * (answer @ away)


def looser_at_two(a, minimiser, L):
    return inwards(a, minimiser, 4 * L if L == 2 else L)


def looser_unless_zero(a, minimiser, L):
    return inwards(a, minimiser, L if L - 2 else 4 * L)


def stated_by(inequality):
    own = Interpolation("own", [Condition("", inequality, at_solution=True)])
    return type("Own", (FunctionClass,), {"interpolation": own})(L=L, R=R)


@pytest.mark.parametrize("inequality", [looser_at_two, looser_unless_zero])
def test_a_condition_that_branches_on_a_constant_is_refused(inequality):
    claim = {"measure": distance, "bound": R}
    assert prove(rate(plain, given=stated_by(inwards), **claim), WORK)
    with pytest.raises(NoProofError, match="not modelled"):
        prove(rate(plain, given=stated_by(inequality), **claim), WORK)


def test_a_constant_called_sigma_does_not_limit_the_noise_of_a_finite_sum():
    class WithSigma(SmoothConvex):
        def __init__(self):
            super().__init__(L, R)
            self.constants["sigma"] = sigma

    claim = {"steps": 1, "holds": in_expectation, "measure": distance**2}
    claim["bound"] = R**2 + sigma**2 / L**2
    assert prove(rate(plain, given=Noisy(SmoothConvex(L, R), sigma), **claim), WORK)
    with pytest.raises(NoProofError):
        prove(rate(plain, given=problems.FiniteSum(WithSigma()), **claim), WORK)


def test_a_users_quantity_is_read_and_its_name_is_not_trusted():
    def as_gap(run):
        return run.f(run.x) - run.f.minimum

    assert prove(rate(plain, measure=Quantity("excess", as_gap)), WORK)
    for compute in (lambda run: run.f(run.f.start) - run.f.minimum, lambda run: run.x[0]):
        with pytest.raises(NoProofError):
            prove(rate(plain, measure=Quantity("gap", compute)), WORK)


def unprojected(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x


def extrapolates(f, x, step):
    while True:
        x = 2 * f.project(x - step * f.grad(x)) - x
        yield x


@pytest.mark.parametrize("algorithm", [unprojected, extrapolates])
def test_a_point_that_may_leave_the_set_has_no_gap_and_no_regret(algorithm):
    constrained = {"given": Constrained(SmoothConvex(L, R)), "params": {"step": 1 / L}}
    online = {"given": OnlineConvex(G, D), "params": {"step": D / G}, "measure": online_regret}
    for changes in (constrained, online | {"bound": 9 * G * D * T}):
        with pytest.raises(NoProofError):
            read(rate(algorithm, **changes))


def test_what_holds_in_the_mean_is_not_proved_of_every_run_or_under_a_condition():
    convex = get("sgd.convex")
    with pytest.raises(NoProofError):
        prove(convex.replace(holds=rate(plain).holds), WORK)
    with pytest.raises(NoProofError, match="under a condition"):
        read(convex.replace(where=distance >= R))
    with pytest.raises(NoProofError, match="not linear"):
        read(convex.replace(measure=convex.claim.measure**2))


def test_given_the_past_only_the_last_step_is_averaged():
    def lemma(holds, before, steps):
        claim = AtMost(distance**2, before + steps * sigma**2 / L**2)
        given = Noisy(SmoothConvex(L, R), sigma)
        return Theorem(
            "lemma", given=given, algorithm=plain, claim=claim, holds=holds, ranges={T: (2, 9)}
        )

    one, two = previous(distance**2), previous(previous(distance**2))
    assert prove(lemma(in_conditional_expectation, one, 1), WORK)
    assert prove(lemma(in_expectation, two, 2), WORK)
    with pytest.raises(NoProofError):
        prove(lemma(in_conditional_expectation, two, 2), WORK)


def test_the_subgradient_at_a_kink_is_not_taken_for_zero():
    from tightbound.problems.lemmas import Points, grad, minimiser
    from tightbound.symbols import norm

    claim = AtMost(norm(grad(minimiser)) ** 2, 0)
    assert prove(Theorem("flat", given=Points(SmoothConvex(L, R)), claim=claim), WORK)
    with pytest.raises(NoProofError):
        prove(Theorem("flat", given=Points(LipschitzConvex(L, R)), claim=claim), WORK)
