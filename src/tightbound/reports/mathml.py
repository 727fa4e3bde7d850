"""LaTeX as MathML, which a browser lays out itself with no script."""

import html
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from tightbound.results.finding import Formula

# LaTeX may come from a user. Whatever is not listed here, such as a link or a style, is dropped.
_TOKENS = {"mi", "mn", "mo", "mtext"}
_SCRIPTED = {"msub", "msup", "msubsup", "munder", "mover", "munderover"}
_TAGS = _TOKENS | _SCRIPTED | {"mrow", "mfrac", "msqrt", "mroot", "mspace", "mtable", "mtr", "mtd"}
_ATTRIBUTES = {"accent", "class", "form", "linethickness", "lspace", "mathvariant", "rspace"}
_ATTRIBUTES |= {"stretchy", "width"}
_VALUE = re.compile(r"[a-z]+|-?\d?(\.\d+)?(em)?")
_MACRO = re.compile(r"\\(def|let|(re)?new(command|environment)|DeclareMathOperator)(?![a-zA-Z])")
_LONGEST = 4000
_WIDTHS = (12, 15, 18, 22, 26, 32, 40)  # all but the first have a class in report.css

_RELATIONS = set("=<>≤≥≠⟹∈")
_OPENING, _CLOSING = set("([{⟨"), set(")]}⟩")
_UNSPACED = set("|‖/∗")
_WIDELY_SPACED = {"⟹": ".6em", "∼": ".28em"}
_ORDINARY = set("∇∂∞⊤")
_RESPELT = {"*": "∗", "~": "∼", "¯": "\N{OVERLINE}"}  # a macron is too faint to see
_FUNCTIONS = {"ln", "log", "exp", "sin", "cos", "tan", "tanh", "cosh", "sinh", "det", "dim"}


def math(formula: Formula | str, unlike: Formula | None = None) -> Markup:
    """A formula, or bare LaTeX, with whatever it does not share with `unlike` marked.

    One that cannot be typeset is shown as text.
    """
    if isinstance(formula, str):
        formula = Formula(text=formula, latex=formula)
    typeset = _typeset(formula.latex, unlike.latex if unlike else None)
    if typeset is None:
        is_changed = unlike is not None and unlike != formula
        template = "<mark><code>{}</code></mark>" if is_changed else "<code>{}</code>"
        return Markup(template).format(formula.text)
    return Markup(typeset)


@lru_cache(maxsize=4096)
def _typeset(latex: str, other: str | None) -> str | None:
    row = _parse(latex)
    if row is None:
        return None
    if other is not None:
        _mark(row, _parse(other))
    # Chromium does not break a formula over lines, so each piece is a formula of its own.
    return "<wbr>".join(
        f"<math{_size_class(piece)}>{''.join(map(_write, piece))}</math>" for piece in _pieces(row)
    )


def _size_class(piece: list[Element]) -> str:
    """A wide piece says how many ems it needs, so that the style sheet can shrink it to fit."""
    width = sum(map(_width, piece))
    fitting = next((ems for ems in _WIDTHS if width <= ems), _WIDTHS[-1])
    return f' class="wide w{fitting}"' if fitting > _WIDTHS[0] else ""


def _width(node: Element) -> float:
    """In ems, and seldom too little."""
    if node.tag in _TOKENS:
        is_spaced = node.text in _RELATIONS | {"+", "−"} and "lspace" not in node.attrib
        return 1.3 if is_spaced else 0.55 * len(node.text or "")
    widths = [_width(child) for child in node]
    if node.tag in _SCRIPTED and widths:
        return widths[0] + 0.75 * max(widths[1:], default=0)
    if node.tag in ("mfrac", "mtable"):
        return 0.3 + max(widths, default=0)
    return sum(widths) + (1 if node.tag == "msqrt" else 0.3 if node.tag == "mspace" else 0)


def _parse(latex: str) -> Element | None:
    if not latex.strip() or len(latex) > _LONGEST or _MACRO.search(latex):
        return None
    try:
        row = convert_to_element(latex)[0]
        for node in row.iter():
            node.attrib.pop("class", None)
            node.text = html.unescape(node.text or "")
            if node.text.startswith("\\") and len(node.text) > 1:
                return None  # a command that the converter does not know
        _space(row, is_script=False)
    except Exception:  # the converter's errors share no base class
        return None
    return row


def _space(parent: Element, *, is_script: bool) -> None:
    """Give operators TeX's spacing, which browsers do not infer."""
    children = list(parent)
    for index, node in enumerate(children):
        before = children[index - 1].text if index and parent.tag == "mrow" else None
        is_small = is_script or (parent.tag in _SCRIPTED and index > 0)
        text = node.text = _RESPELT.get(node.text or "", node.text or "")
        if node.tag == "mo" and text in _ORDINARY:
            node.tag, node.attrib = "mi", {"mathvariant": "normal"}
        elif (node.tag == "mo" and text.isalpha()) or (node.tag == "mi" and text in _FUNCTIONS):
            after = children[index + 1] if index + 1 < len(children) else None
            touches = after is not None and "".join(after.itertext())[:1] in "([&"
            is_apart = index > 0 and children[index - 1].tag != "mo"
            node.tag = "mo"
            node.set("lspace", ".17em" if is_apart else "0")
            node.set("rspace", "0" if touches and parent.tag == "mrow" else ".17em")
        elif text in _UNSPACED or (node.tag == "mo" and is_small):
            node.tag = "mo"
            node.attrib |= {"lspace": "0", "rspace": "0"}
        elif text == "−" and before in _RELATIONS | _OPENING | {","}:
            node.set("form", "prefix")
        elif node.tag == "mi" and len(text) == 1 and "Α" <= text <= "Ω":
            node.set("mathvariant", "normal")
        elif text in _WIDELY_SPACED:
            node.tag = "mo"
            node.attrib |= dict.fromkeys(("lspace", "rspace"), _WIDELY_SPACED[text])
            node.set("stretchy", "false")
        if node.get("fence") == "true" and not any(map(_is_tall, parent.iter())):
            node.set("stretchy", "false")  # a stretched bracket is padded even at its least
        _space(node, is_script=is_small)


def _is_tall(node: Element) -> bool:
    return node.tag in ("mfrac", "mtable", "msqrt") or node.text in ("∑", "∏", "∫")


def _leaves(node: Element, place: str = "") -> Iterator[tuple[tuple[str, str], Element]]:
    """Each symbol with its place, so that the 1 in λₜ + 1 differs from that in λₜ₊₁."""
    if node.tag in _TOKENS:
        yield (node.text or "", place), node
    for index, child in enumerate(node):
        is_moved = node.tag in ("mfrac", "msqrt") or (node.tag in _SCRIPTED and index > 0)
        yield from _leaves(child, f"{place}/{node.tag}{index}" if is_moved else place)


def _mark(row: Element, other: Element | None) -> None:
    mine = list(_leaves(row))
    theirs = [] if other is None else [key for key, _ in _leaves(other)]
    matcher = SequenceMatcher(None, [key for key, _ in mine], theirs, autojunk=False)
    for change, start, end, _, _ in matcher.get_opcodes():
        for _, node in mine[start:end] if change != "equal" else ():
            node.set("class", "changed")
    # A root or a fraction that is new throughout is marked whole, with its rule.
    for node in row.iter():
        leaves = [leaf for _, leaf in _leaves(node)]
        if node.tag in ("mfrac", "msqrt") and all(leaf.get("class") for leaf in leaves):
            node.set("class", "changed")


def _opened(row: Element) -> Iterator[Element]:
    """The row's nodes, with each wide group taken apart. Its scripts go to its last node."""
    for node in row:
        group = node[0] if node.tag in ("msub", "msup", "msubsup") and len(node) else node
        if group.tag != "mrow" or len(group) == 0 or _width(node) <= _WIDTHS[2]:
            yield node
            continue
        *inside, last = _opened(group)
        if group is not node:
            node[0], last = last, node
        yield from (*inside, last)


def _pieces(row: Element) -> Iterator[list[Element]]:
    """The row, cut before relations and signs outside all brackets, and where a piece is long."""
    piece: list[Element] = []
    depth, is_within_bars = 0, False
    for node in _opened(row):
        text = node.text if node.tag == "mo" else ""
        is_sign = text in _RELATIONS | {"+", "−"} and "form" not in node.attrib
        is_free = depth == 0 and not is_within_bars
        width = sum(map(_width, piece))
        is_full = node.tag in ("mrow", "mfrac") and width + _width(node) > _WIDTHS[3]
        if piece and (is_full or (is_sign and (is_free or width > _WIDTHS[2]))):
            yield piece
            piece = []
            node.attrib |= {"form": "infix"} if is_sign else {}
        piece.append(node)
        edge = node[0].text if node.tag in _SCRIPTED and len(node) else text
        depth += (edge in _OPENING) - (edge in _CLOSING)
        is_within_bars ^= edge in ("|", "‖")
    yield piece


def _write(node: Element) -> str:
    tag = node.tag if node.tag in _TAGS else "mrow"
    if tag == "mrow" and len(node) == 1:
        return _write(node[0])
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in node.attrib.items()
        if name in _ATTRIBUTES and _VALUE.fullmatch(value)
    )
    content = escape(node.text or "") if tag in _TOKENS else "".join(map(_write, node))
    return f"<{tag}{attributes}>{content}</{tag}>"
