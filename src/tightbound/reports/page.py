"""The HTML report: one file that needs nothing else, made from results alone."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from html import unescape
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tightbound.proofs.writing.textbook import how, page_of
from tightbound.reports import audit, cost, errata, instance, rates, setting, wording
from tightbound.reports.curve import curve_picture
from tightbound.reports.font import math_font
from tightbound.reports.latex import counterexample, proof_latex
from tightbound.reports.mathml import math
from tightbound.reports.outline import leading_part, outline
from tightbound.reports.plot import plot
from tightbound.results.result import Results
from tightbound.results.summary import estimate_line
from tightbound.results.worst_case import certified_at


@dataclass(frozen=True)
class Tab:
    """A page of the report, drawn by templates/NAME.html and linked to as #page:NAME."""

    name: str
    title: str
    # The template's own variables. Where there are none, the report has no such page.
    content: Callable[[Results], Mapping[str, object] | None]


def _overview(results: Results) -> Mapping[str, object]:
    return {
        "counts": Counter(result.verdict for result in results.results),
        "surprises": [result for result in results.results if not result.as_expected],
    }


def _coverage(results: Results) -> Mapping[str, object] | None:
    return {"course": results.course} if results.course else None


def _audit(results: Results) -> Mapping[str, object] | None:
    rows = audit.audited(row.result for rows in outline(results).values() for row in rows)
    if not rows:
        return None
    return {"rows": rows, "names": audit.fault_names(rows), "uncaught": audit.uncaught(rows)}


TABS = (
    Tab("overview", "Overview", _overview),
    Tab("errata", "Errata", errata.content),
    Tab("audit", "Audit", _audit),
    Tab("rates", "Rates", rates.content),
    Tab("cost", "Cost", cost.content),
    Tab("coverage", "Coverage", _coverage),
)


def render(results: Results) -> str:
    template = _environment().get_template
    sections = outline(results)
    shared = {
        "results": results,
        "title": results.course.title if results.course else "Verification report",
        "sections": sections,
        "places": {row.result.id: row.place for rows in sections.values() for row in rows},
        "by_id": {result.id: result for result in results.results},
    }
    pages = [
        (tab, Markup(template(f"{tab.name}.html").render(**shared, **content)))
        for tab in TABS
        if (content := tab.content(results)) is not None
    ]
    body = wording.writable(template("body.html").render(**shared, pages=pages))
    in_formulas = unescape("".join(re.findall(r">([^<>]+)</m(?:i|n|o|text)>", body)))
    script = _asset("report.js")
    return template("page.html").render(
        title=wording.writable(str(shared["title"])),
        body=Markup(body),
        font=math_font(frozenset(in_formulas)),
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def prepare() -> None:
    """Do now what no result bears on."""
    for name in _environment().list_templates(["html"]):
        _environment().get_template(name)


def _asset(name: str) -> str:
    return files("tightbound.reports").joinpath("templates", name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tightbound.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (
        *(math, plot, curve_picture, counterexample, leading_part),
        errata.group_of,
        *(page_of, proof_latex, how),
        *(instance.fact_lines, instance.shown, instance.measurement),
        *(setting.setting, setting.shared_setting, setting.shared_terms, setting.terms_of),
        *(setting.sense, setting.claim),
        *(audit.audited, audit.totals, audit.warnings, audit.worth),
        *(wording.sides, wording.spaced, certified_at, estimate_line),
        *(wording.greek, wording.number, wording.reached, wording.flags),
    )
    environment.globals |= {helper.__name__: helper for helper in helpers}
    return environment
