"""Reverse-mode automatic differentiation."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tightbound.core import arithmetic
from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in


class Variable:
    """A value that notes on a tape what it was computed from, with the slope in each."""

    __array_ufunc__ = None  # so that NumPy leaves `array * variable` to us

    def __init__(self, tape: list["Variable"], value: Array, *sources: tuple[Any, Array]) -> None:
        self.tape, self.value = tape, value
        self.sources = [(s, slope) for s, slope in sources if isinstance(s, Variable)]
        self.adjoint = 0 * value
        tape.append(self)

    def __add__(self, other: Any) -> "Variable":
        return Variable(self.tape, self.value + _value(other), (self, 1), (other, 1))

    def __sub__(self, other: Any) -> "Variable":
        return Variable(self.tape, self.value - _value(other), (self, 1), (other, -1))

    def __mul__(self, other: Any) -> "Variable":
        a, b = self.value, _value(other)
        return Variable(self.tape, a * b, (self, b), (other, a))

    def __truediv__(self, other: Any) -> "Variable":
        a, b = self.value, _value(other) + 0 * self.value  # 1/int would leave the rationals
        return Variable(self.tape, a / b, (self, 1 / b), (other, -a / b**2))

    def __pow__(self, n: int) -> "Variable":
        slope = n * self.value ** (n - 1) if n else 0
        return Variable(self.tape, self.value**n, (self, slope))

    def __neg__(self) -> "Variable":
        return self * -1

    def __rsub__(self, other: Any) -> "Variable":
        return (-self).__add__(other)

    def __rtruediv__(self, other: Any) -> "Variable":
        return (self**-1).__mul__(other)

    __radd__, __rmul__ = __add__, __mul__

    def sin(self) -> "Variable":
        return Variable(self.tape, arithmetic.sin(self.value), (self, arithmetic.cos(self.value)))

    def cos(self) -> "Variable":
        return Variable(self.tape, arithmetic.cos(self.value), (self, -arithmetic.sin(self.value)))

    def exp(self) -> "Variable":
        value = arithmetic.exp(self.value)
        return Variable(self.tape, value, (self, value))

    def log(self) -> "Variable":
        return Variable(self.tape, arithmetic.log(self.value), (self, 1 / self.value))


def _value(number: Any) -> Array:
    return number.value if isinstance(number, Variable) else number


@built_in
def reverse_mode(f: Callable[[Sequence[Variable]], Variable], x: Array) -> Array:
    """Record f's operations, then go back through them, adding adjoint × slope to each source

    >>> reverse_mode(lambda v: v[0] ** 2 * v[1] + v[1] + 2, np.array([3.0, 4.0]))
    array([24., 10.])
    """
    tape: list[Variable] = []
    inputs = [Variable(tape, entry) for entry in x]
    output = f(inputs)
    output.adjoint = output.adjoint + 1
    for variable in reversed(tape):
        for source, slope in variable.sources:
            source.adjoint = source.adjoint + variable.adjoint * slope
    return np.array([variable.adjoint for variable in inputs])
