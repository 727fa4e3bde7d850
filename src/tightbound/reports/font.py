"""The part of STIX Two Math that a page needs, to embed in it.

MathML needs a font with a MATH table to stretch brackets and roots, and many machines have none.
"""

import base64
import io
import string
from functools import cache
from pathlib import Path

# Browsers swap a lone letter for its italic twin, so those never appear in the page's own text.
_ITALICS = (*range(0x1D434, 0x1D468), 0x210E, *range(0x1D6E2, 0x1D71C))
# With these, most pages need one and the same cut, which is kept beside the font.
_COMMON = frozenset(
    string.ascii_letters + string.digits + " !'()*+,-./:<=>[]^_{|}~" + "αβγδεζηθκλμνξπρστφψωℓ"
    "ΔΦ·×−∗≤≥≠∈∇∑∞‖⟨⟩′¯˜ˆ√‾→⟹⊤…\u00a0\u2006\u2061\u2062"
)
_COPYRIGHT_AND_LICENCE = [0, 13, 14]
_FONTS = Path(__file__).with_name("fonts")


def math_font(characters: frozenset[str]) -> str:
    """A data URL of the font, cut down to these characters and the commonest."""
    woff = cut(rare) if (rare := characters - _COMMON) else (_FONTS / "common.woff").read_bytes()
    return f"data:font/woff;base64,{base64.b64encode(woff).decode()}"


@cache
def cut(rare: frozenset[str] = frozenset()) -> bytes:
    """With no argument, what fonts/common.woff must hold."""
    from fontTools import subset

    options = subset.Options(
        flavor="woff",
        hinting=False,
        layout_features=["ssty", "dtls", "flac"],
        ignore_missing_unicodes=True,
    )
    options.name_IDs += _COPYRIGHT_AND_LICENCE
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=[*map(ord, rare | _COMMON), *_ITALICS])
    saved, path = io.BytesIO(), _FONTS / "STIXTwoMath-Regular.ttf"
    with subset.load_font(str(path), options, dontLoadGlyphNames=True) as font:
        cutter.subset(font)
        subset.save_font(font, saved, options)
    return saved.getvalue()
