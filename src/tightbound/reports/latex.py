"""A counterexample as LaTeX to paste into a paper. It needs amsmath and amssymb."""

import re
import unicodedata
from typing import Any

from tightbound.reports.instance import as_array, facts
from tightbound.reports.wording import digits_to_tell, fraction, greek, sides, spaced
from tightbound.results.finding import Formula, Statement, Witness

_MOST_ENTRIES = 100
_WIDEST_MATRIX = 10  # amsmath's limit
_COMMANDS = dict(
    re.findall(
        r"(\S):(\w+)",
        "≤:le ≥:ge ≠:ne ≈:approx ·:cdot ×:times ±:pm ∞:infty ‖:Vert √:surd ∇:nabla ∂:partial "
        "∈:in ∉:notin ⊂:subset ⊆:subseteq ∪:cup ∩:cap →:to ←:leftarrow ↦:mapsto ⟨:langle "
        "⟩:rangle ⌊:lfloor ⌋:rfloor ⌈:lceil ⌉:rceil …:dots ∑:sum ∏:prod ∫:int ∘:circ ⊤:top "
        "ℓ:ell ε:varepsilon φ:varphi λ:lambda Λ:Lambda ~:sim \\:backslash",
    )
)
_SPELT = {"−": "-", "′": "'", "½": r"\tfrac12", "ℝ": r"\mathbb{R}", "^": r"\hat{}", "*": r"{*}"}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}
_SHORT_WORDS = "if|of|is|in|on|at|to|or|by|as|ln|an|it|a(?= [a-z]{3})"
_JOINED = re.compile(r"(?<=[a-z]{2})_(?=[a-z]{3})")
_TOKEN = re.compile(
    rf"(?P<words> ?(?:\b(?:[A-Za-z]{{3,}}|{_SHORT_WORDS})(?![A-Za-z]) ?)+)"
    r"|(?P<number>\d+(?:\.\d+)?e[-+]\d+)"
    r"|(?<=[^\W_])(?P<star>\*)(?![\w(])"
    r"|(?<=[\w)|‖])(?P<script>[_^](?:\([^()]*\)|\d+|[^\W_](?![A-Za-z])))"
    r"|(?P<raised>[⁰¹²³⁴-⁹⁺⁻ⁿᵀᵗᵏ]+)|(?P<lowered>[₀-₉₊₋ₐ-ₜᵢⱼᵣ]+)"
    r"|(?P<accented>.[\u0302-\u0304])|.",
    re.DOTALL,
)


def counterexample(statement: Statement | None, witness: Witness) -> str:
    digits = digits_to_tell(witness.measured, witness.bound, 9)
    stated = statement and statement.claim.latex
    at = ", ".join(f"${_math(greek(name))} = {_value(v, 9)}$" for name, v in witness.at.items())
    lines = [rf"  {_math(name)} &= {_value(value, 9)}" for name, value in facts(witness).items()]
    names = sides(statement)
    measured, bound = (_value(side, digits) for side in (witness.measured, witness.bound))
    return "\n".join(
        [
            f"The claim{_circumstances(statement) if statement else ''} that",
            rf"\[ {stated or _math(witness.claim)} \]",
            f"fails{f' at {at}' if at else ''}{' for' if lines else '.'}",
            *([r"\begin{align*}", " \\\\\n".join(lines), r"\end{align*}"] if lines else []),
            f"The {names[0]} is ${measured}$, and the {names[1]} is ${bound}$.",
        ]
    )


def _circumstances(statement: Statement) -> str:
    def written(formula: Formula) -> str:
        return formula.latex or _math(formula.text)

    said = []
    if statement.algorithm:
        params = (f"${_math(greek(k))} = {written(v)}$" for k, v in statement.params.items())
        name = _math(spaced(statement.algorithm))
        said.append(" with ".join(filter(None, [f"for ${name}$", " and ".join(params)])))
    if statement.probability:
        said.append(f"with probability at least ${written(statement.probability)}$")
    elif statement.sense == "in expectation":
        said.append(statement.sense)
    return f", {', '.join(said)}," if said else ""


def _value(value: Any, digits: int) -> str:
    if isinstance(value, dict):
        return r",\ ".join(f"{_math(k)} = {_value(v, digits)}" for k, v in value.items())
    if isinstance(value, float):
        return fraction(value) or _number(f"{value + 0.0:.{digits}g}")
    if not isinstance(value, list):
        return _math(str(value))
    array = as_array(value)
    if (len(value) if array is None else array.size) > _MOST_ENTRIES:
        return r"\text{(see the witness file)}"
    if array is not None and array.ndim == 2 and array.shape[1] <= _WIDEST_MATRIX:
        rows = r" \\ ".join(" & ".join(_value(v, digits) for v in row) for row in value)
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    entries = ", ".join(_value(entry, digits) for entry in value)
    return entries if len(value) == 1 else f"({entries})"


def _number(text: str) -> str:
    lead, _, power = text.partition("e")
    if power:
        return rf"{lead} \cdot 10^{{{int(power)}}}".removeprefix(r"1 \cdot ")
    return lead.replace("inf", r"\infty").replace("nan", r"\text{undefined}")


def _math(text: str) -> str:
    r"""Plain text with mathematics in it, for math mode.

    >>> print(_math("x* if ‖u‖² ≤ τ"))
    x^{*}\text{ if }\Vert u\Vert^{2} \le \tau
    """
    latex = "".join(map(_token, _TOKEN.finditer(_JOINED.sub(" ", text))))
    return re.sub(r"(?<= ) +| +(?=[)^_,])", "", latex).strip()


def _token(found: re.Match[str]) -> str:
    text = found[0]
    # TeX refuses a second script on one letter, so one that may follow another gets its own base.
    before = found.string[: found.start()]
    apart = "{}" if re.search(r"([*′'⁰¹²³⁴-⁹ⁿᵀᵗᵏ₀-₉ₐ-ₜᵢⱼᵣ]|[_^](\w+|\(.*\)))$", before) else ""
    match found.lastgroup:
        case "words":
            return rf"\text{{{text}}}"
        case "number":
            return _number(text)
        case "star":
            return f"{apart}^{{*}}"
        case "script":
            return f"{apart}{text[0]}{{{_math(text[1:].strip('()'))}}}"
        case "raised" | "lowered":
            plain = _math(unicodedata.normalize("NFKC", text))
            return f"{apart}{'^' if found.lastgroup == 'raised' else '_'}{{{plain}}}"
        case "accented":
            return rf"\{_ACCENTS[text[1]]}{{{_character(text[0])}}}"
    return _character(text)


def _character(character: str) -> str:
    if character in _COMMANDS:
        return f"\\{_COMMANDS[character]} "
    if character in "#$%&_{}":
        return f"\\{character}"
    words = unicodedata.name(character, "").split()
    if words[:1] == ["GREEK"] and len(words) == 4:
        return f"\\{words[3].lower() if words[1] == 'SMALL' else words[3].title()} "
    return _SPELT.get(character, " " if character.isspace() else character)
