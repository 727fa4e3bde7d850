"""The order in which a report shows its results."""

from collections import defaultdict
from dataclasses import dataclass

from tightbound.results.finding import PartResult, Verdict
from tightbound.results.result import Result, Results


@dataclass(frozen=True)
class Row:
    section: str
    label: str  # what the source calls it
    result: Result

    @property
    def place(self) -> str:
        """Where a reader finds it in the source."""
        return " · ".join(filter(None, [self.section, self.label]))


def outline(results: Results) -> dict[str, list[Row]]:
    """Every result once, under the title of its section.

    The course decides where there is one. The rest go by their source, up to its first comma.
    """
    waiting = {result.id: result for result in results.results}
    sections: dict[str, list[Row]] = defaultdict(list)
    for section in results.course.sections if results.course else ():
        for entry in section.entries:
            for id in entry.statements:
                if result := waiting.pop(id.partition(":")[0], None):
                    sections[section.title].append(Row(section.title, entry.label, result))
    rest = (
        "Other statements" if sections or any(r.source for r in waiting.values()) else "Statements"
    )
    for result in waiting.values():
        title, _, label = result.source.partition(",")
        sections[title.strip() or rest].append(Row(title.strip(), label.strip(), result))
    return dict(sections)


def leading_part(result: Result) -> PartResult | None:
    """The part that stands for a result: its first, unless another is why it does not hold."""
    if result.verdict is Verdict.UPHELD and result.parts:
        return result.parts[0]
    deciding = (part for part in result.parts if part.verdict is result.verdict)
    return next(deciding, result.parts[0] if result.parts else None)
