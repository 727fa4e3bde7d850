"""The errata, grouped by whose fault each one is."""

from collections.abc import Mapping
from dataclasses import dataclass

from tightbound.reports.outline import outline
from tightbound.results.result import Result, Results


@dataclass(frozen=True)
class Group:
    heading: str
    about: str
    name: str = "erratum"  # of one entry
    false_side: str = "As printed in this copy"
    true_side: str = "Corrected"
    keywords: str = "erratum errata misprint mistake"  # by which the search finds it


_FALSE = Group(
    "False as printed",
    "A sign, a constant, a formula, a listing or a step of a proof is wrong. The result that was "
    "meant may well be true.",
)
_BY_KIND = {
    "unstated hypothesis": Group(
        "Needs a hypothesis that is left unstated",
        "These are not mistakes of the same kind: they fail only without an assumption that the "
        "source may take for granted.",
        false_side="Without the hypothesis",
        true_side="With it",
        keywords="erratum errata",
    ),
    "transcription": Group(
        "Probably a slip of the transcription",
        "These are false in this copy, and were probably right as the author wrote them.",
    ),
    "reading": Group(
        "Our readings, which the source does not claim",
        "These are no fault of the source. Each is a way in which a reader might take it, and "
        "shows why that way is wrong.",
        name="our reading",
        false_side="Our reading, not the source’s claim",
        true_side="What holds",
        keywords="",
    ),
}


def group_of(result: Result) -> Group:
    """`result` has an erratum."""
    return _BY_KIND.get((result.erratum or {}).get("kind", ""), _FALSE)


def content(results: Results) -> Mapping[str, object] | None:
    rows = (row for rows in outline(results).values() for row in rows)
    errata = [row.result for row in rows if row.result.erratum]
    groups = [
        (group, members)
        for group in (_FALSE, *_BY_KIND.values())
        if (members := [result for result in errata if group_of(result) is group])
    ]
    return {"groups": groups, "total": len(errata)} if errata else None
