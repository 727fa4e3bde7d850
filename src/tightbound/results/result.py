"""The result of a whole statement, and of a whole run."""

from dataclasses import dataclass, field

from tightbound.core.saved import FORMAT, Saved
from tightbound.results.comparison import Rate
from tightbound.results.course import Course
from tightbound.results.finding import Finding, PartResult, Verdict, WhatIf
from tightbound.results.notebook import as_html
from tightbound.results.timings import Timings


@dataclass(kw_only=True)
class Result(Finding):
    id: str
    expected: Verdict = Verdict.UPHELD
    title: str = ""
    source: str = ""
    parent: str | None = None
    erratum: dict[str, str] | None = None  # its kind and text
    seconds: float = 0.0
    fitted: dict[str, float] = field(default_factory=dict)  # what --fit found
    parts: list[PartResult] = field(default_factory=list)
    rates: list[Rate] = field(default_factory=list)  # for the comparisons that name it
    claim_file: str | None = None
    what_if: WhatIf | None = None

    def _repr_html_(self) -> str:
        return as_html(self.id, self.title, self, self.parts)

    @property
    def as_expected(self) -> bool:
        survived = self.verdict in (Verdict.UPHELD, Verdict.PROVED)
        if self.expected is Verdict.UPHELD:
            return survived
        if self.expected is Verdict.ERROR:
            return self.verdict is Verdict.ERROR
        # A misprint may stay hidden where the user has confined the search.
        confined = self.what_if is not None and bool(self.what_if.at)
        return self.verdict is Verdict.REFUTED or (survived and confined)


@dataclass(kw_only=True)
class Results(Saved):
    """The content of results.json."""

    format: int = FORMAT
    seed: int
    effort: str = "default"
    command: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    course: Course | None = None
    timings: Timings | None = None
    results: list[Result]
