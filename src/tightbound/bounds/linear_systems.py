"""Linear dynamical systems, and the algebra of quadratic forms."""

from sympy import Min, Sum, Symbol, binomial, oo

from tightbound import AtLeast, AtMost, Equal, Erratum, Eventually, Part, Theorem
from tightbound.algorithms.linear import linear_iteration
from tightbound.problems import LinearSystem
from tightbound.problems.dynamics import (
    current_state,
    departure,
    form,
    form_gradient,
    growing_part,
    image,
    lasting_part,
    least_growth,
    operator_norm,
    power_of_start,
    spectral_radius,
    stable_radius,
    start_norm,
    state_norm,
    symmetrised_form,
)
from tightbound.symbols import T, d

k = Symbol("k", integer=True, nonnegative=True)

power = Theorem(
    "lds.power",
    title="A linear system applies the powers of its matrix",
    source="Lecture 8, Remark 2.2",
    given=LinearSystem(),
    algorithm=linear_iteration,
    claim=Equal(current_state, power_of_start),
)

contraction = Theorem(
    "lds.contraction",
    title="A symmetric matrix of norm below 1 contracts to zero",
    source="Lecture 8, Lemma 2.1",
    given=LinearSystem(symmetric=True),
    algorithm=linear_iteration,
    where=operator_norm < 1,
    measure=state_norm,
    bound=operator_norm**T * start_norm,
    notes="This copy prints the limit as t → 0, for t → ∞.",
)

_schur_term = binomial(T, k) * spectral_radius ** (T - k) * departure**k

nonsymmetric = Theorem(
    "lds.nonsymmetric",
    title="Contraction without symmetry",
    source="Lecture 8, Remark 2.3",
    given=LinearSystem(),
    algorithm=linear_iteration,
    claim={
        "norm": AtMost(state_norm, operator_norm**T * start_norm, where=operator_norm < 1),
        "spectral-radius": Part(
            AtMost(state_norm, start_norm * Sum(_schur_term, (k, 0, Min(d - 1, T)))),
            where=spectral_radius < 1,
            ranges={d: (1, oo)},
        ),
        "transient": Part(AtLeast(state_norm, start_norm), where=spectral_radius < 1, exists=[T]),
    },
    notes="A spectral radius below 1 gives convergence, but the norm may grow first.",
)

stable_subspace = Theorem(
    "lds.stable-subspace",
    title="A start in the stable subspace tends to zero",
    source="Lecture 8, Lemma 2.2",
    given=LinearSystem(symmetric=True, stable_start=True),
    algorithm=linear_iteration,
    measure=state_norm,
    bound=stable_radius**T * start_norm,
)

divergence = Theorem(
    "lds.divergence",
    title="Outside the stable subspace a run stays away from zero, and grows along any |λ| > 1",
    source="Lecture 8, remark after Lemma 2.2",
    given=LinearSystem(symmetric=True),
    algorithm=linear_iteration,
    claim={
        "stays-away": AtLeast(state_norm, lasting_part, where=lasting_part > 0),
        "grows": AtLeast(state_norm, least_growth**T * growing_part, where=growing_part > 0),
        "grows-only-then": AtMost(state_norm, start_norm + operator_norm**T * growing_part),
    },
)

divergence_printed = divergence.replace(
    id="lds.divergence.printed",
    title="Every start outside the stable subspace diverges",
    claim=Eventually(AtMost(1 / state_norm, 0, where=lasting_part > 0)),
    expected="refuted",
    erratum=Erratum(
        "unstated hypothesis",
        "Divergence needs a component with |λ| > 1. One with λ = 1 stays where it is.",
    ),
)

symmetrise = Theorem(
    "quadratic.symmetrise",
    title="A quadratic form sees only the symmetric part of its matrix",
    source="Lecture 8, Remark 2.5",
    given=LinearSystem(),
    claim=Equal(form, symmetrised_form),
)

gradient = Theorem(
    "quadratic.gradient",
    title="The gradient of a symmetric quadratic form",
    source="Lecture 8, after Remark 2.5",
    given=LinearSystem(symmetric=True),
    claim=Equal(form_gradient, 2 * image),
)

gradient_printed = gradient.replace(
    id="quadratic.gradient.printed",
    title="The gradient of a quadratic form, as printed",
    bound=image,
    expected="refuted",
    erratum=Erratum("formula", "A factor 2 is missing: Ax is the gradient of xᵀAx/2."),
)
