"""Results as JUnit XML: a test for each statement, which passes if it got its expected verdict."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tightbound.reports.outline import outline
from tightbound.reports.wording import writable
from tightbound.results.finding import Verdict
from tightbound.results.result import Result, Results
from tightbound.results.summary import explain


def render(results: Results) -> str:
    root = Element("testsuites", _totals(results.results), name="tightbound")
    for title, rows in outline(results).items():
        suite = SubElement(root, "testsuite", _totals([row.result for row in rows]), name=title)
        properties = SubElement(suite, "properties")
        for name, value in {"seed": results.seed, "effort": results.effort}.items():
            SubElement(properties, "property", name=name, value=str(value))
        for result in (row.result for row in rows):
            case = SubElement(
                suite, "testcase", classname=title, name=result.id, time=f"{result.seconds:.3f}"
            )
            outcome = SubElement(case, _outcome(result))
            outcome.text = explain(result.id, result)
            if not result.as_expected:
                outcome.set("message", f"{result.verdict}, but expected {result.expected}")
    indent(root)
    return writable(f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n')


def _outcome(result: Result) -> str:
    if result.as_expected:
        return "system-out"
    return "error" if result.verdict is Verdict.ERROR else "failure"


def _totals(results: list[Result]) -> dict[str, str]:
    outcomes = [_outcome(result) for result in results]
    return {
        "tests": str(len(results)),
        "failures": str(outcomes.count("failure")),
        "errors": str(outcomes.count("error")),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
