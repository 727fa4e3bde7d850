"""A counterexample or a proof as LaTeX for a paper that loads amsmath, amssymb and amsthm."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from tightbound.proofs.writing.textbook import Page, how, page_of
from tightbound.reports.instance import as_array, facts, measurement
from tightbound.reports.setting import parameter_name, terms_of
from tightbound.reports.wording import fraction, greek, sides, spaced
from tightbound.results.finding import Formula, Statement, Witness
from tightbound.results.proof import Argument

_MOST_ENTRIES = 100
_WIDEST_MATRIX = 10  # amsmath's limit
_TALLEST_MATRIX = 24
_LONGEST_ROW = 48  # characters of a matrix that fit across a page
_COMMANDS = dict(
    re.findall(
        r"(\S):(\w+)",
        "≤:le ≥:ge ≠:ne ≈:approx ·:cdot ×:times ±:pm ∞:infty ‖:Vert √:surd ∇:nabla ∂:partial "
        "∈:in ∉:notin ⊂:subset ⊆:subseteq ∪:cup ∩:cap →:to ←:leftarrow ↦:mapsto ⟨:langle "
        "⟩:rangle ⌊:lfloor ⌋:rfloor ⌈:lceil ⌉:rceil …:dots ∑:sum ∏:prod ∫:int ∘:circ ⊤:top "
        "∝:propto ∅:emptyset ℓ:ell ε:varepsilon φ:varphi λ:lambda Λ:Lambda ~:sim \\:backslash",
    )
)
_SPELT = {"−": "-", "′": "'", "½": r"\tfrac12", "ℝ": r"\mathbb{R}", "^": r"\hat{}", "*": r"{*}"}
_SPELT |= {"–": r"\text{--}", "ᵧ": "_y", "𝔼": r"\mathbb{E}"}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}
_SHORT_WORDS = "[Ii][fnts]|[Oo][fnr]|[Aa][tsn]|to|by|ln|be|no|so|up|we|a(?= [a-z]{3})"
_JOINED = re.compile(r"(?<=[a-z]{2})_(?=[a-z]{3})")
_WORD = re.compile(rf"((?:-|(?<![\w^]))(?:[A-Za-z]{{3,}}|{_SHORT_WORDS})(?:'s|-[a-z]+)*(?![\w^]))")
_TOKEN = re.compile(
    rf"(?P<words> ?(?:\b(?:[A-Za-z]{{3,}}|{_SHORT_WORDS})(?![A-Za-z]) ?)+)"
    r"|(?P<number>\d+(?:\.\d+)?e[-+]\d+)"
    r"|(?<=[^\W_])(?P<star>\*)(?![\w(])"
    r"|(?<=[\w)|‖])(?P<script>[_^](?:\([^()]*\)|\d+|[^\W_](?![A-Za-z])))"
    r"|(?P<raised>[⁰¹²³⁴-⁹⁺⁻ⁿᵀᵗᵏⁱʲ]+)|(?P<lowered>[₀-₉₊₋ₐ-ₜᵢⱼᵣ]+)"
    r"|(?P<accented>.[\u0302-\u0304])|.",
    re.DOTALL,
)


def counterexample(statement: Statement | None, witness: Witness) -> str:
    """The claim with its hypotheses, method and notation, and the instance: complete in itself."""
    digits, sampled = measurement(witness, 9)
    at = ", ".join(f"${_math(greek(name))} = {_value(v, 9)}$" for name, v in witness.at.items())
    items = [rf"\item {_fact(name, value)}" for name, value in facts(witness, statement).items()]
    names = sides(statement)
    measured, bound = _value(witness.measured, digits), _value(witness.bound, max(digits, 6))
    found = f"about ${measured}$ ({sampled})" if sampled else f"${measured}$"
    lines = [
        r"\begin{flushleft}",
        r"\textbf{Claim.}",
        *(_claim(statement) if statement else [_displayed(_math(witness.claim))]),
        r"\par\medskip\textbf{Counterexample.}",
        *([f"Take {at}{', and:' if items else '.'}"] if at else []),
        *([r"\begin{itemize}\setlength{\itemsep}{0pt}", *items, r"\end{itemize}"] if items else []),
        f"The {names[0]} is {found}, and the {names[1]} is ${bound}$.",
        r"\end{flushleft}",
    ]
    return "\n".join(lines)


def _claim(statement: Statement) -> Iterator[str]:
    yield from (_prose(greek(sentence)) for sentence in statement.assumptions)
    if statement.conditions:
        yield f"Assume {', '.join(f'${_written(each)}$' for each in statement.conditions)}."
    if statement.algorithm:
        params = [
            f"{_prose(parameter_name(name, value))} ${{}}= {_written(value)}$"
            for name, value in statement.params.items()
        ]
        steps = [f"number of steps ${{}}= {_written(statement.steps)}$"] if statement.steps else []
        update = f": {_prose(statement.update.rstrip('.'))}" if statement.update else ""
        yield f"Run {_prose(spaced(statement.algorithm))}{update}."
        if params or steps:
            yield f"Use {'; '.join(params + steps)}."
    if statement.probability:
        yield f"Then, with probability at least ${_written(statement.probability)}$,"
    elif statement.sense != "always":
        yield f"Then, {_prose(statement.sense)},"
    yield _displayed(_written(statement.claim))
    for formula, words in terms_of(statement):
        yield rf"${_written(formula)}$: {_prose(words)}.\par"


def proof_latex(cases: Iterable[Argument]) -> str:
    lines = (line for case in cases for line in _case(page_of(case)))
    return "\n".join([r"\begin{proof}\raggedright", *lines, r"\end{proof}"])


def _case(page: Page) -> Iterator[str]:
    if page.case:
        yield rf"\textbf{{Case}} {', '.join(f'${formula.latex}$' for formula in page.case)}."
    if page.terms:
        yield f"Here {'; '.join(f'${term.latex}$: {_prose(words)}' for term, words in page.terms)}."
    equations = [formula.latex for formula in page.definitions]
    equations += [rf"T = {page.horizon.latex} \text{{, for any }} k \ge 0"] if page.horizon else []
    if equations:
        yield _displayed(*equations)
    for section in page.sections:
        yield from ("", rf"\emph{{{section.title}.}}", _displayed(section.statement.latex))
        for total in section.sums:
            sentence = how(total).format(total.scale and f"${total.scale.latex}$")
            yield f"{_prose(total.heading)}{'. ' * bool(total.heading)}{sentence}"
            rows = [
                rf"\item ${row.weight.latex} \times [{row.fact.latex}]$\quad"
                f"({_prose(greek(row.name))})"
                for row in total.rows
            ]
            if rows:
                yield from (r"\begin{itemize}\everymath{\displaystyle}", *rows, r"\end{itemize}")


def _displayed(*formulas: str) -> str:
    r"""One to a line. Unlike \[ \], this breaks at a sign or a relation if one is too wide."""
    lines = " \\\\\n".join(rf"$\displaystyle {latex}$" for latex in formulas)
    return rf"\begin{{center}}{lines}\end{{center}}"


def _written(formula: Formula) -> str:
    return formula.latex or _math(formula.text)


def _fact(name: str, value: Any) -> str:
    sign = ":" if _WORD.search(name) else " ${}={}$"
    written = _prose(value) if isinstance(value, str) else f"${_value(value, 9)}$"
    return f"{{}}{_prose(name)}{sign} {written}"


def _prose(text: str) -> str:
    r"""Plain text with mathematics in it, for text mode, where lines can break.

    >>> print(_prose("f is μ-strongly convex, within R."))
    $f$ is $\mu$-strongly convex, within $R$.
    """
    pieces = _WORD.split(_JOINED.sub(" ", text))
    for index, between in enumerate(pieces[::2]):
        if formula := between.lstrip(" .,;:)").rstrip(" .,;:("):
            pieces[2 * index] = between.replace(formula, f"${_math(formula) or ' '}$", 1)
    return "".join(pieces)


def _value(value: Any, digits: int) -> str:
    if isinstance(value, dict):
        return r",\ \allowbreak ".join(
            f"{_math(k)} = {_value(v, digits)}" for k, v in value.items()
        )
    if isinstance(value, float):
        return fraction(value) or _number(f"{value + 0.0:.{digits}g}")
    if not isinstance(value, list):
        return _math(str(value))
    array = as_array(value)
    if (len(value) if array is None else array.size) > _MOST_ENTRIES:
        return r"\text{(see the witness file)}"
    if array is not None and array.ndim == 2 and array.shape[1] <= _WIDEST_MATRIX:
        rows = [" & ".join(_value(v, digits) for v in row) for row in value]
        if max(map(len, rows)) <= _LONGEST_ROW and len(rows) <= _TALLEST_MATRIX:
            return r"\begin{pmatrix} " + r" \\ ".join(rows) + r" \end{pmatrix}"
    entries = r",\allowbreak ".join(_value(entry, digits) for entry in value)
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
    apart = "{}" if re.search(r"([*′'⁰¹²³⁴-⁹⁺⁻ⁿᵀᵗᵏⁱʲ₀-₉ₐ-ₜᵢⱼᵣ]|[_^](\w+|\(.*\)))$", before) else ""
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
