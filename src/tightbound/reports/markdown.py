"""Results as a summary in GitHub's Markdown, for a CI job or a pull request."""

import re
from collections.abc import Iterable

from tightbound.reports.outline import outline
from tightbound.reports.terminal import closing_line
from tightbound.reports.wording import EVIDENCE, reached, writable
from tightbound.results.result import Result, Results
from tightbound.results.summary import explain

# GitHub finds mentions and issue numbers after it has undone the escapes, so these are split.
_REFERENCE = re.compile(r"@(?=\w)|#(?=\d)|\bGH(?=-\d)", re.IGNORECASE)
# Markup, and what GitHub turns into links, emoji and formulas.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|&#~$!@]|:(?=\S)|(?<=www)\.")


def render(results: Results) -> str:
    title = _text(results.course.title) if results.course else "tightbound"
    blocks = [f"# {title}", f"**{closing_line(results.results)}.** {EVIDENCE}"]
    if surprises := [result for result in results.results if not result.as_expected]:
        blocks.append("## Not as expected")
        blocks += [_code(explain(result.id, result)) for result in surprises]
    for heading, rows in outline(results).items():
        blocks += [f"## {_text(heading)}", _table(row.result for row in rows)]
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    blocks += ["## This run", _text(f"Seed {results.seed}, {results.effort} effort. {versions}")]
    if results.command:
        blocks.append(_code(results.command))
    return writable("\n\n".join(blocks) + "\n")


def _table(results: Iterable[Result]) -> str:
    lines = ["| Statement | Title | Verdict | Bound reached |", "|---|---|---|--:|"]
    for result in results:
        surprise = "" if result.as_expected else f" (**expected {result.expected}**)"
        cells = (_text(result.id), _text(result.title), result.verdict + surprise)
        lines.append(f"| {' | '.join(cells)} | {_text(reached(result))} |")
    return "\n".join(lines)


def _text(text: str) -> str:
    escaped = _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
    return _REFERENCE.sub(r"\g<0>&#8203;", escaped)


def _code(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
