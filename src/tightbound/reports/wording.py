"""Numbers and plain-text mathematics, as the reports write them."""

import math
import re
from fractions import Fraction

from tightbound.results.finding import Finding, Statement, Verdict, WhatIf

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_NAMES = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu rho sigma tau"
_GREEK = dict(zip(_NAMES.split(), "αβγδεηθκλμνρστ", strict=True))
_GREEK_NAME = re.compile(rf"(?<![\w.`\\])({'|'.join(_GREEK)})(?![a-zA-Z]| (?:distrib|function))")
# XML and UTF-8 cannot carry these at all.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

EVIDENCE = "Upheld is evidence and not proof: the search found no counterexample."


def superscript(power: int) -> str:
    return str(power).translate(_RAISED)


def greek(text: str) -> str:
    """A sentence that was built from SymPy's names.

    >>> greek("f is mu-strongly convex, within R**2")
    'f is μ-strongly convex, within R²'
    >>> greek("lambda_{k} = sqrt(4*lambda_{k-1}**2 + 1)")
    'λₖ = √(4λₖ₋₁² + 1)'
    """
    for index, lowered in (("0", "₀"), ("k", "ₖ"), ("k-1", "ₖ₋₁")):  # of a recurrence
        text = text.replace(f"_{{{index}}}", lowered)
    text = _GREEK_NAME.sub(lambda found: _GREEK[found[1]], text).replace("sqrt(", "√(")
    text = re.sub(r"(?<= )\d(\.\d+)?e-\d+\b", lambda found: number(float(found[0]), 15), text)
    text = re.sub(r"(?<= )\(([α-ωA-Z])\)²", r"\1²", text)
    text = re.sub(r"(?<![\w*])(\d+)\*(?=[α-ω])", r"\1", text)
    return re.sub(
        r"(?<=[\w)])\*\*(\d+)(?![\d.]\d)", lambda found: found[1].translate(_RAISED), text
    )


def number(value: float | None, digits: int = 6) -> str:
    """
    >>> number(-2.5e-7), number(12000), number(float("inf"))
    ('−2.5×10⁻⁷', '12000', '∞')
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "undefined"
    if isinstance(value, int):
        return str(value).replace("-", "−")
    lead, _, power = f"{value + 0.0:.{digits}g}".replace("inf", "∞").partition("e")
    lead = lead.replace("-", "−")
    return f"{lead}×10{superscript(int(power))}".removeprefix("1×") if power else lead


def fraction(value: float) -> str:
    """The value as a simple fraction, if it is one that has no short decimal.

    >>> fraction(4 / 9), fraction(0.25), fraction(0.333)
    ('4/9', '', '')
    """
    if not abs(value) < 1000:
        return ""
    nearest = Fraction(value).limit_denominator(100)
    is_same = math.isclose(nearest, value, rel_tol=1e-14)
    return str(nearest) if is_same and 10**6 % nearest.denominator else ""


def digits_to_tell(a: float | None, b: float | None, least: int = 6) -> int:
    """Enough significant digits for two different numbers to look different."""
    return next((n for n in range(least, 18) if number(a, n) != number(b, n)), least)


def reached(finding: Finding) -> str:
    """How much of the bound was reached: a percentage, or the counterexample's multiple of it."""
    ratio, witness = finding.ratio, finding.witness
    if ratio is not None and finding.verdict is Verdict.REFUTED and witness:
        low, high = sorted([witness.measured or 0, witness.bound or 0])
        ratio = high / low if low > 0 else None
    return share(ratio, is_broken=finding.verdict is Verdict.REFUTED)


def share(ratio: float | None, *, is_broken: bool = False) -> str:
    if ratio is None or math.isnan(ratio):
        return ""
    if is_broken and ratio > 1:
        if ratio >= 1e6:
            return ">10⁶×"
        return (
            f"{ratio:,.0f}×" if ratio > 100 else f"{number(ratio, digits_to_tell(ratio, 1.0, 3))}×"
        )
    return "<0.01%" if 0 < ratio < 1e-4 else f"{number(100 * ratio, 3)}%"


def sides(statement: Statement | None) -> tuple[str, str]:
    """What a witness's or a curve's `measured` and `bound` are."""
    if statement and statement.probability:
        return "chance of failure", "chance allowed"
    if statement and statement.relation == "=":
        return "left side", "right side"
    is_mean = statement and statement.sense == "in expectation"
    return "expected value" if is_mean else "measured value", "bound"


def spaced(name: str) -> str:
    """An algorithm's name in words.

    >>> spaced("gradient_descent"), spaced("ExploreFirst"), spaced("UCB")
    ('gradient descent', 'Explore first', 'UCB')
    """
    name = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda found: f" {found[0].lower()}", name)
    return name.replace("_", " ").strip()


def flags(what_if: WhatIf) -> list[str]:
    """A what-if, as it was typed."""
    return [
        *([f"--bound {what_if.bound}"] if what_if.bound else []),
        *(f"--param {name}={value}" for name, value in what_if.params.items()),
        *([f"--algorithm {what_if.algorithm}"] if what_if.algorithm else []),
        *(f"--at {name}={value}" for name, value in what_if.at.items()),
        *([f"--fit {what_if.fit}"] if what_if.fit else []),
    ]


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", text)
