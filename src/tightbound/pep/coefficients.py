"""A program in floats: a row for the objective, and then one for each constraint."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.forms import ONE, Key, Program, is_product
from tightbound.pep.interior_point import Triangle

_ROUNDING = 1e-13


class Coefficients:
    """Row i is Σₚ weights[i, p] · ⟨left[p]·V, right[p]·V⟩ + of_scalars[i] · f + constants[i].

    The unknown vectors V and scalars f are in units of their `sizes`.
    """

    def __init__(self, program: Program, sizes: Mapping[str, float] = MappingProxyType({})) -> None:
        from scipy import sparse

        self.names = list(program.constraints)
        forms = [program.objective, *program.constraints.values()]
        columns: dict[Key, int] = {ONE: 0}
        indices = [columns.setdefault(key, len(columns)) for form in forms for key in form.terms]
        pairs = [key for key in columns if is_product(key)]
        self.scalars = [key for key in columns if isinstance(key, str)]
        points = {name: program.point(name) for pair in pairs for name in pair}
        self.vectors = program.vectors()
        try:
            entries = [float(weight) for form in forms for weight in form.terms.values()]
            at = {
                name: [float(v[vector]) * sizes.get(vector, 1) for vector in self.vectors]
                for name, v in points.items()
            }
        except OverflowError:
            raise NoWorstCaseError("the coefficients overflow") from None
        starts = np.cumsum([0, *(len(form.terms) for form in forms)])
        table = sparse.csr_matrix((entries, indices, starts), shape=(len(forms), len(columns)))
        self.weights = table[:, [columns[pair] for pair in pairs]]
        self.left, self.right = (
            np.reshape([at[pair[side]] for pair in pairs], (len(pairs), len(self.vectors)))
            for side in (0, 1)
        )
        units = [sizes.get(name, 1) for name in self.scalars]
        self.of_scalars = table[:, [columns[name] for name in self.scalars]].toarray() * units
        self.constants = table[:, 0].toarray()[:, 0]
        self.is_equality = np.array([name in program.equalities for name in self.names], bool)

    @cached_property
    def of_products(self) -> Array:
        """Each row's weights on the inner products of the unknown vectors, as a packed triangle."""
        triangle = Triangle(len(self.vectors))
        found = triangle.sums_of_products(self.weights, self.left, self.right)
        most = triangle.sums_of_products(abs(self.weights), abs(self.left), abs(self.right))
        if not np.isfinite(most).all():
            raise NoWorstCaseError("the coefficients overflow")
        return np.where(abs(found) > _ROUNDING * most, found, 0)

    def norms(self) -> Array:
        """About each row's largest weight."""
        lengths = abs(self.left).max(axis=1, initial=0) * abs(self.right).max(axis=1, initial=0)
        others = np.c_[self.of_scalars, self.constants]
        largest = np.maximum(abs(self.weights) @ lengths, abs(others).max(axis=1))
        if not np.isfinite(largest).all():
            raise NoWorstCaseError("the coefficients overflow")
        return np.where(largest > 0, largest, 1)

    def at(self, factor: Array, scalars: Array) -> Array:
        """Every row's value, where the vectors are the rows of `factor`."""
        products = ((self.left @ factor) * (self.right @ factor)).sum(axis=1)
        return self.weights @ products + self.of_scalars @ scalars + self.constants
