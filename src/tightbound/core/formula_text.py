"""Splits a formula into tokens, as people type it or paste it from a paper."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from tightbound.core.errors import ClaimError

_SUPERSCRIPT = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᐟⁿᵀᵗᵏᵈ]+")
_SIGNS = str.maketrans(
    dict.fromkeys("−–—‐‑‒﹣", "-")
    | dict.fromkeys("×·⋅∙•∗", "*")
    | dict.fromkeys("÷∕⁄ᐟ", "/")
    | dict.fromkeys("[{", "(")
    | dict.fromkeys("]}", ")")
    | {"∣": "|", "∥": "‖", "ˆ": "^"}
)
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in map(chr, range(ord("α"), ord("ω") + 1))
}
_TOKEN = re.compile(
    r"""(?P<space>\s*)(?:
        (?P<number>(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | \.of\(\s*(?P<pick>[\w.]+)\s*\)
      | (?P<name>[^\W\d]\w*)
      | (?P<sign>\*\*|\S))""",
    re.VERBOSE,
)
_ADVICE = {
    "\\$": "it looks like LaTeX; write it plainly, as in 2*L*R^2/T",
    "<>=≤≥≠": "it is a comparison; give one side only",
    "%": "write a percentage as a decimal, such as 0.05",
    "∞": "it is infinite; use a large number",
}


class Token(NamedTuple):
    kind: Literal["number", "name", "pick", "sign", "end"]
    text: str
    is_spaced: bool  # whether white space comes before it


def spelled(name: str) -> str:
    """One spelling for μ and mu, and for x₀, x_0 and x0."""
    letters = (_GREEK.get(letter, letter) for letter in unicodedata.normalize("NFKC", name))
    return re.sub(r"_(?=\d)", "", "".join(letters))


def is_named_in(name: str, text: str) -> bool:
    """Whether the text has this name, as in `C*L` and `2C`."""
    words = re.findall(r"[^\W\d]\w*", _SUPERSCRIPT.sub(" ", text))
    return spelled(name) in map(spelled, words)


def tokens(text: str, names: Collection[str]) -> list[Token]:
    """A run of letters such as `LR` becomes the `names` in it, which must be `spelled`."""
    found = []
    for match in _TOKEN.finditer(_plain(text)):
        kind, is_spaced = match.lastgroup, bool(match["space"])
        assert kind in ("number", "name", "pick", "sign")
        word = match[kind]
        if kind == "name":
            first, *others = _names_in(spelled(word), names, match.string[match.end() :]) or [word]
            found += [Token("name", first, is_spaced), *(Token("name", n, False) for n in others)]
            continue
        if kind == "sign" and word not in ("**", *"+-*/^(),|‖√"):
            advice = next((_ADVICE[signs] for signs in _ADVICE if word in signs), None)
            raise ClaimError(advice or f"it has the character {word!r}, which is not arithmetic")
        found.append(Token(kind, "^" if word == "**" else word, is_spaced))  # type: ignore[arg-type]
    return [*found, Token("end", "", False)]


def _plain(text: str) -> str:
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")  # these have no width
    if re.search("[0-9][¼-¾⅐-⅞]", text):
        raise ClaimError("it has a mixed number; write 1½ as 3/2")
    text = re.sub("[¼-¾⅐-⅞]", r"(\g<0>)", _SUPERSCRIPT.sub(r"^(\g<0>) ", text))
    text = unicodedata.normalize("NFKC", text.translate(_SIGNS)).translate(_SIGNS)
    return re.sub(r"\|\|([^|]+)\|\|", r"‖\1‖", text)


def _names_in(word: str, names: Collection[str], following: str) -> list[str] | None:
    if word in names:
        return [word]
    if word in _GREEK.values() or len(word) > 24:
        return None
    # Most words have an e in them, so it is Euler's number only as the base of a power.
    is_base = following.startswith(("^", "**"))
    readings = [r for r in _readings(word, names) if "e" not in r[: -1 if is_base else None]]
    if len(readings) > 1:
        ways = " or ".join("*".join(reading) for reading in readings[:2])
        raise ClaimError(f"{word} may be {ways}; write the * that you mean")
    return readings[0] if readings else None


def _readings(word: str, names: Collection[str]) -> Iterator[list[str]]:
    if not word:
        yield []
    for name in (name for name in names if word.startswith(name)):
        yield from ([name, *rest] for rest in _readings(word[len(name) :], names))
