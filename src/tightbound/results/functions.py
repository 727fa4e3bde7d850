"""An instance's function as a person would write it, in place of its family's template."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple


class _Segment(NamedTuple):
    """square·x² + linear·x + constant, from the end of the piece before."""

    end: float
    square: float = 0
    linear: float = 0
    constant: float = 0


def _rounded(a: float, b: float, width: float) -> list[_Segment]:
    """u²/(2·width), continued by its tangents of slopes −a and b."""
    return [
        _Segment(-a * width, 0, -a, -a * a * width / 2),
        _Segment(b * width, 1 / (2 * width)),
        _Segment(math.inf, 0, b, -b * b * width / 2),
    ]


# The templates that are piecewise quadratic on a line, each with the numbers that it names.
_ON_A_LINE: dict[str, tuple[str, Callable[..., list[_Segment]]]] = {
    "‖u‖²/2": ("", lambda: [_Segment(math.inf, 1 / 2)]),
    "Σ cᵢuᵢ²/2": ("c", lambda c: [_Segment(math.inf, c / 2)]),
    "uᵀAu/2": ("A", lambda a: [_Segment(math.inf, a / 2)]),
    "s‖u‖": ("s", lambda s: [_Segment(0, 0, -s), _Segment(math.inf, 0, s)]),
    "Σ (uᵢ²/2 for |uᵢ| ≤ δᵢ, else δᵢ|uᵢ| − δᵢ²/2)": ("δ", lambda delta: _rounded(delta, delta, 1)),
    "Σ (uᵢ²/2 for −aᵢ ≤ uᵢ ≤ bᵢ, continued by its tangents)": (
        "ab",
        lambda a, b: _rounded(a, b, 1),
    ),
    "Σ (uᵢ²/(2δ) while its slope is in [−aᵢ, bᵢ], continued by its tangents)": ("abδ", _rounded),
    "Σ max(−aᵢuᵢ, bᵢuᵢ), with slope s at the kinks": (
        "ab",
        lambda a, b: [_Segment(0, 0, -a), _Segment(math.inf, 0, b)],
    ),
}
# Those that add a parabola to another: their number, and from it the curvature and the weight.
_WITH_A_PARABOLA: dict[str, tuple[str, Callable[[float], tuple[float, float]]]] = {
    "m‖u‖²/2 + (1 − m) · ": ("m", lambda m: (m, 1 - m)),
    "‖u‖²/2 + w · ": ("w", lambda w: (1, w)),
}
_NUMBER = r"\d[\d.e+-]*"
_SCALED = re.compile(rf"(?:(?P<height>{_NUMBER}) · )?φ\(x(?:/(?P<radius>{_NUMBER}))?\)")
_U = re.compile(r"(?<![a-z])u(?![a-z])")


def plainly(description: Mapping[str, Any]) -> dict[str, Any]:
    """The same instance with its function written out. What is not recognised is left as it is.

    >>> plainly({"f(x)": "4 · φ(x/2)", "φ(u)": "Σ cᵢuᵢ²/2", "c": [1.0], "x*": [0.0]})
    {'f(x)': 'x²/2', 'x*': [0.0]}
    """
    facts = {
        name: value.removeprefix("1 · ") if isinstance(value, str) else value
        for name, value in description.items()
    }
    outer, template = facts.get("f(x)"), facts.get("φ(u)")
    if isinstance(outer, str) and (found := re.fullmatch(r"\((.*)\)( on \[0, 1\])", outer)):
        return _on_the_interval(facts, *found.groups())
    if not (isinstance(outer, str) and isinstance(template, str)):
        return facts
    is_on_a_line = _lone(facts.get("x*")) is not None
    if is_on_a_line and (scaled := _SCALED.fullmatch(outer)):
        height, radius = (float(scaled[name] or 1) for name in ("height", "radius"))
        if written := _written_out(facts, template, height, radius):
            return written
    if outer != "φ(x)":
        return facts
    if is_on_a_line and template.startswith("Σ ") and "ᵢ₊" not in template:
        template = template.removeprefix("Σ ").replace("ᵢ", "")
    return _without(facts, "φ(u)") | {"f(x)": _U.sub("x", template)}


def _on_the_interval(facts: dict[str, Any], formula: str, domain: str) -> dict[str, Any]:
    if formula == "max(a(x − c), b(x − c))" and facts.get("a") == facts.get("b") == 0:
        formula, facts = "0", _without(facts, *"abc")
    elif formula.startswith("ax ") and facts.get("a") == 0:
        formula, facts = formula[3:].removeprefix("+ ").replace("− ", "−", 1), _without(facts, "a")
    texts = {name: value for name, value in facts.items() if isinstance(value, str)}
    texts = {
        name: re.sub(r"\binf\b", "∞", text).replace("-∞", "−∞") for name, text in texts.items()
    }
    return facts | texts | {"f(x)": formula + domain}


def _written_out(
    facts: dict[str, Any], template: str, height: float, radius: float
) -> dict[str, Any] | None:
    used, curvature, weight = ["φ(u)"], 0.0, 1.0
    for prefix, (name, mix) in _WITH_A_PARABOLA.items():
        if template.startswith(prefix) and (value := _lone(facts.get(name))) is not None:
            template, (curvature, weight) = template.removeprefix(prefix), mix(value)
            used.append(name)
            break
    if template not in _ON_A_LINE:
        return None
    names, shape = _ON_A_LINE[template]
    values = [_lone(facts.get(name)) for name in names]
    if None in values or facts.get("δ") == 0 or radius == 0:
        return None
    pieces = [
        _Segment(
            end * radius,
            height * (curvature / 2 + weight * square) / radius**2,
            height * weight * linear / radius,
            height * weight * constant,
        )
        for end, square, linear, constant in shape(*values)
    ]
    written = {"f(x)": _cases(pieces)}
    if template.endswith("kinks") and (slope := _lone(facts.get("s"))) is not None:
        written["subgradient at 0"] = _number(height * weight * slope / radius)
        used.append("s")
    return written | _without(facts, "f(x)", *used, *names)


def _cases(pieces: list[_Segment]) -> str:
    starts = [-math.inf, *(piece.end for piece in pieces)]
    wide = [piece for start, piece in zip(starts, pieces, strict=False) if start < piece.end]
    *bounded, last = pieces = [[*same][-1] for _, same in groupby(wide, lambda piece: piece[1:])]
    if not bounded:
        return _polynomial(last)
    first, middle = pieces[0], pieces[-2]
    if first == last._replace(end=-middle.end, linear=-last.linear):
        outside = _polynomial(last, "|x|")
        inside = f"{_polynomial(middle)} for |x| ≤ {_number(middle.end)}, else "
        return outside if first is middle else inside + outside
    cases = (f"{_polynomial(piece)} for x ≤ {_number(piece.end)}" for piece in bounded)
    return ", else ".join([*cases, _polynomial(last)])


def _polynomial(piece: _Segment, x: str = "x") -> str:
    terms = []
    for factor, power in zip(piece[1:], ("x²", x, ""), strict=True):
        size = _number(abs(factor))
        if power and size in ("1", "0.5"):
            term = power if size == "1" else f"{power}/2"
        else:
            term = f"{size}·{power}" if power and "e" in size else size + power
        terms += [f"{'−' if factor < 0 else '+'} {term}"] if factor else []
    return re.sub("^− ", "−", " ".join(terms).removeprefix("+ ")) or "0"


def _number(value: float) -> str:
    text = f"{value + 0.0:.9g}"
    return re.sub("^-", "−", f"{Decimal(text):f}" if 1e-7 < abs(value) < 1 else text)


def _lone(value: Any) -> float | None:
    """The number, if that is all that a vector or a matrix holds."""
    if isinstance(value, list):
        return _lone(value[0]) if len(value) == 1 else None
    return value if isinstance(value, int | float) else None


def _without(facts: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in facts.items() if name not in names}
