"""Vectors and numbers of a run as SymPy expressions, and their text in a saved proof."""

from fractions import Fraction
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np
import sympy

from tightbound.proofs.errors import NoProofError
from tightbound.proofs.signs import tight

k, j = sympy.symbols("k j", integer=True, nonnegative=True)  # steps already taken


class Label(sympy.Symbol):  # type: ignore[misc]
    """The name inside an atom."""


class Atom(sympy.Function):  # type: ignore[misc]
    """Atom(label) is a constant. A second argument is its step, or the point that it is at."""

    is_real = True

    @property
    def label(self) -> str:
        return str(self.args[0].name)

    def at(self, step: Any) -> Any:
        return self.xreplace({k: sympy.sympify(step)})

    def _sympystr(self, printer: Any) -> str:
        if len(self.args) == 1:
            return self.label
        inside = printer.doprint(self.args[1])
        is_call = isinstance(self.args[1], VectorAtom)
        return f"{self.label}({inside})" if is_call else f"{self.label}[{inside.replace(' ', '')}]"


class ScalarAtom(Atom):
    """A term of a sequence that is known before the run."""


class VectorAtom(Atom):
    pass


class NumberAtom(Atom):
    """A real that depends on the run."""


class Size(NumberAtom):
    is_nonnegative = True


class Dot(NumberAtom):
    def _sympystr(self, printer: Any) -> str:
        return f"dot({written(self.args[0])}, {written(self.args[1])})"


class Norm2(Size):
    def _sympystr(self, printer: Any) -> str:
        return f"norm2({written(self.args[0])})"


def exact(number: Any) -> sympy.Expr:
    """A float is the decimal that it shows."""
    if isinstance(number, sympy.Expr):
        return number.xreplace({x: exact(float(x)) for x in number.atoms(sympy.Float)})
    if type(number) in (int, Fraction, np.int64):
        return sympy.Rational(int(number.numerator), int(number.denominator))
    if type(number) in (float, np.float64) and np.isfinite(number):
        return sympy.Rational(repr(float(number)))
    raise NoProofError(f"the code computes with {number!r:.40}, which is not modelled")


def is_scalar(expression: sympy.Basic) -> bool:
    return not expression.has(VectorAtom, NumberAtom)


def linear(expression: sympy.Expr) -> dict[sympy.Expr, sympy.Expr]:
    """The scalar that multiplies each vector or number, and under 1 the rest."""
    if isinstance(expression, VectorAtom | NumberAtom):
        return {expression: sympy.S.One}
    if is_scalar(expression):
        return {sympy.S.One: expression} if expression != 0 else {}
    if expression.is_Add:
        total: dict[sympy.Expr, sympy.Expr] = {}
        for atom, c in (item for term in expression.args for item in linear(term).items()):
            total[atom] = total.get(atom, 0) + c
        return {atom: c for atom, c in total.items() if c != 0}
    unknown = [factor for factor in sympy.Mul.make_args(expression) if not is_scalar(factor)]
    if not expression.is_Mul or len(unknown) > 1:
        raise NoProofError(f"{expression!s:.80} is not linear in values and inner products")
    scale = sympy.Mul(*filter(is_scalar, expression.args))
    return {atom: scale * c for atom, c in linear(unknown[0]).items()}


def _combined(expression: sympy.Expr) -> sympy.Expr:
    return sympy.Add(*(c * atom for atom, c in linear(expression).items()))


class Vector:
    """It stands where an array does, and refuses all that is not linear."""

    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, expression: Any) -> None:
        self.expression = sympy.sympify(expression)

    def __add__(self, other: Any) -> "Vector":
        return Vector(self.expression + as_vector(other).expression)

    __radd__ = __add__

    def __neg__(self) -> "Vector":
        return Vector(-self.expression)

    def __sub__(self, other: Any) -> "Vector":
        return self + -as_vector(other)

    def __rsub__(self, other: Any) -> "Vector":
        return as_vector(other) + -self

    def __mul__(self, other: Any) -> "Vector":
        if isinstance(other, Vector):
            raise NoProofError("vectors are multiplied entry by entry, which is not modelled")
        if not is_scalar(scale := exact(other)):
            raise NoProofError("a step's length depends on the run, which is not modelled")
        return Vector(scale * self.expression)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Vector":
        return self * (other if isinstance(other, Vector) else 1 / exact(other))

    def __matmul__(self, other: Any) -> sympy.Expr:
        u, v = _combined(self.expression), _combined(as_vector(other).expression)
        if u == 0 or v == 0:
            return sympy.S.Zero
        (a, u), (b, v) = _factored(u), _factored(v)
        return a * b * (Norm2(u) if u == v else Dot(u, v))

    def __bool__(self) -> NoReturn:
        raise NoProofError("the code branches on a vector, which is not modelled")

    def __eq__(self, other: object) -> NoReturn:
        raise NoProofError("the code compares vectors, which is not modelled")

    def at(self, step: Any) -> "Vector":
        return Vector(self.expression.xreplace({k: sympy.sympify(step)}))


def _factored(vector: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    (atom, scale), *others = linear(vector).items()
    return (sympy.S.One, vector) if others else (scale, atom)


def as_vector(value: Any) -> Vector:
    if isinstance(value, Vector):
        return value
    if exact(value) == 0:
        return Vector(0)
    raise NoProofError("a number stands where a vector should, which is not modelled")


def norm(value: Any) -> sympy.Expr:
    vector = as_vector(value)
    return sympy.sqrt(vector @ vector)


@lru_cache(maxsize=4096)
def _signed(scalar: sympy.Expr) -> tuple[int, str, str]:
    """Its sign as written, its numerator and its denominator."""
    is_plain = not scalar.has(sympy.Add)
    number, rest = (scalar if is_plain else sympy.factor(scalar)).as_coeff_Mul()
    sign, sides = int(sympy.sign(number)), [[str(n)] * (n != 1) for n in (abs(number.p), number.q)]
    for factor in sorted(
        sympy.Mul.make_args(rest), key=lambda f: (f.as_base_exp()[0].is_Add, str(f))
    ):
        base, power = factor.as_base_exp()
        terms = sorted(base.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
        if len(terms) == 2 and terms[1] == -1 and not terms[0].has(k) and sign * (-1) ** power < 0:
            sign, terms = sign * int((-1) ** power), [sympy.S.One, -terms[0]]  # 1 − h, not −(h − 1)
        text = tight(" + ".join(map(str, terms)).replace("+ -", "- "), "+-/")
        if base != 1:
            sides[int(bool(power < 0))].append(text if abs(power) == 1 else f"{text}**{abs(power)}")
    return int(sign), "*".join(sides[0]), "*".join(sides[1])


@lru_cache(maxsize=4096)
def written(expression: sympy.Expr) -> str:
    """A vector or a real, with the atoms that have one weight gathered."""
    groups: dict[tuple[str, str, bool], list[tuple[int, str]]] = {}
    for atom, c in linear(sympy.sympify(expression)).items():
        sign, top, bottom = _signed(c)
        if sign:
            groups.setdefault((top, bottom, atom == 1), []).append((sign, str(atom)))
    terms = []
    for (top, bottom, is_constant), atoms in groups.items():
        if not (top or bottom):
            terms += atoms
            continue
        sign = max(sign for sign, _ in atoms)
        inside = tight(_joined([(sign * s, atom) for s, atom in atoms]), "+-")
        text = "*".join(filter(None, [top, "" if is_constant and top else inside]))
        terms.append((sign, f"{text}/{tight(bottom, '*')}" if bottom else text))
    return _joined(terms)


def _joined(terms: list[tuple[int, str]]) -> str:
    terms = sorted(terms, key=lambda term: (-term[0], "[" not in term[1], len(term[1]), term[1]))
    text = "".join(f" {'-' if sign < 0 else '+'} {term}" for sign, term in terms)
    return ("-" + text[3:] if text.startswith(" -") else text[3:]) or "0"
