"""A result as a notebook shows it."""

from markupsafe import Markup

from tightbound.results.finding import Finding, PartResult
from tightbound.results.summary import estimate_line, witness_lines

_COLOURS = {"proved": "#007a5a", "upheld": "#0072b2", "refuted": "#c24a00"}
_HEAD = Markup(
    '<p><b>{}</b> <span style="background:{};color:#fff;border-radius:4px;padding:1px 6px">{}'
    "</span> {}</p>"
)


def as_html(id: str, title: str, result: Finding, parts: list[PartResult]) -> str:
    pieces = [_HEAD.format(id, _COLOURS.get(result.verdict, "#666"), result.verdict, title)]
    pieces += [piece for part in parts for piece in _part(part)]
    pieces += [Markup("<p>{}</p>").format(note) for note in result.notes]
    return f"<div>{''.join(pieces)}</div>"


def _part(part: PartResult) -> list[Markup]:
    facts = [f"{part.name}: {part.verdict}" if part.name else "", part.reason]
    if part.instances:
        facts.append(f"{part.instances:,} instances tried")
    if part.ratio is not None:
        facts.append(f"largest measured/bound {part.ratio:.4g}")
    if part.estimate:
        facts.append(estimate_line(part.estimate))
    pieces = [Markup(r"<p>\({}\)</p>").format(part.statement.claim.latex)] if part.statement else []
    pieces.append(Markup("<p>{}</p>").format("; ".join(filter(None, facts))))
    if part.witness:
        pieces.append(Markup("<pre>{}</pre>").format("\n".join(witness_lines(part.witness))))
    return pieces
