import base64
import io
import re
import shutil
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from fontTools.ttLib import TTFont
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tightbound import catalogue, check, get
from tightbound.core.picture import Picture, Series
from tightbound.notation.describe import describe
from tightbound.proofs.prover import prove
from tightbound.reports import font, junit, latex, markdown, page
from tightbound.reports.axis import Axis
from tightbound.reports.curve import curve_picture
from tightbound.reports.instance import facts, shown
from tightbound.reports.mathml import math
from tightbound.reports.outline import outline
from tightbound.reports.plot import plot
from tightbound.reports.saved import to_json
from tightbound.reports.wording import reached
from tightbound.results.confidence import Estimate
from tightbound.results.course import Course, Entry, Section
from tightbound.results.finding import Curve, Formula, PartResult, Verdict, WhatIf
from tightbound.results.result import Result, Results
from tightbound.results.worst_case import WorstCase
from tightbound.verification.prove import PROOF_WORK
from tightbound.verification.search.curve import on_one_scale

MARKUP = '<img src=x> [a](b.html) *b* | `c` ``` & "d" \x00 www.example.org'


@pytest.fixture(scope="module")
def erratum():
    return check(get("gd.lipschitz.average-value.printed"), effort="quick")


def results_of(*results, **others):
    return Results(seed=7, results=list(results), **others)


def upheld(id, **others):
    return Result(id=id, verdict=Verdict.UPHELD, **others)


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def marked(html):
    return "".join(re.findall(r'class="changed"[^>]*>([^<]*)', html))


def test_a_course_orders_the_results_and_the_rest_go_by_source():
    entries = [Entry("Lemma 1", ["b", "absent"]), Entry("Lemma 2", ["a", "b"])]
    results = [upheld("a"), upheld("b"), upheld("c", source="Paper, Theorem 3"), upheld("d")]
    sections = outline(results_of(*results, course=Course("Notes", [Section("Week", entries)])))
    assert {k: [(row.label, row.result.id) for row in rows] for k, rows in sections.items()} == {
        "Week": [("Lemma 1", "b"), ("Lemma 2", "a")],
        "Paper": [("Theorem 3", "c")],
        "Other statements": [("", "d")],
    }


def test_an_erratum_is_shown_beside_a_parent_that_was_not_checked(erratum):
    html = page.render(results_of(erratum))
    printed, corrected = re.findall(r'<div class="side \w+">.*?</dl>', html, re.DOTALL)
    assert marked(printed) == "22T"  # R²/(B²T) against R/(B√T)
    assert '<msqrt class="changed">' in corrected
    assert "was not checked in this run" in html


@pytest.mark.parametrize("kind", ["typo", "unstated hypothesis", "transcription", "reading"])
def test_only_a_mistake_of_the_source_is_called_false_as_printed(erratum, kind):
    html = page.render(results_of(replace(erratum, erratum={"kind": kind, "text": ""})))
    assert ("False as printed" in html) == (kind == "typo")
    assert ("As printed in this copy" in html) == (kind in ("typo", "transcription"))


def test_the_picture_shows_the_run_that_broke_the_claim(erratum):
    (picture,) = erratum.parts[0].pictures
    outputs = next(series for series in picture.series if series.label == "outputs")
    assert len(outputs.y) == erratum.witness.at["T"]
    assert sum(outputs.y) / len(outputs.y) == pytest.approx(erratum.witness.measured, rel=1e-5)


def test_the_latex_names_the_parameters_and_both_sides(erratum):
    text = latex.counterexample(erratum.parts[0].statement, erratum.witness)
    assert r"\frac{R^{2}}{B^{2} T}" in text
    assert f"{erratum.witness.measured:.9g}" in text
    assert text.isascii()


@pytest.fixture(scope="module")
def momentum():
    return check(get("agd.smooth.nonconvex"), effort="quick")


def test_an_erratum_is_complete_on_the_page_and_in_its_latex(momentum):
    html = page.render(results_of(momentum)).partition('<article class="erratum"')[2]
    seen = words(html.partition("<details")[0])
    for wanted in ("λ₀ = 0", "counted from 1", "at first the start", "T−1"):
        assert wanted in seen
    text = latex.counterexample(momentum.parts[0].statement, momentum.witness)
    for wanted in ("need not be convex", "_{k-1}", "steps ${}= T - 1$", r"\nabla f(x)"):
        assert wanted in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_of_every_erratum_compiles_and_fits(erratum, assert_fits):
    wide = {"a": [1 / 3.1] * 60, "A": [[1 / 3.1] * 9] * 9, "a [b] & 50%": "x_1 # {"}
    witness = replace(erratum.witness, instance=replace(erratum.witness.instance, description=wide))
    parts = (part for theorem in catalogue() if theorem.erratum for part in theorem.parts.values())
    body = "\n".join(latex.counterexample(describe(part), witness) for part in parts)
    assert_fits(body)


def test_a_proof_brackets_a_weight_that_is_a_sum(assert_fits):
    text = latex.proof_latex(prove(get("gd.smooth"), PROOF_WORK["default"]))
    assert r"\item $\left(k + 2\right) \times [" in text
    assert_fits(text)


@pytest.mark.parametrize(("section", "is_shown"), [("Momentum", True), ("Polyak (1964)", False)])
def test_a_page_credits_a_source_that_its_section_does_not_name(section, is_shown):
    course = Course("Notes", [Section(section, [Entry("Theorem 9", "a")])])
    html = page.render(results_of(upheld("a", source="Polyak (1964), Theorem 9"), course=course))
    assert ("Source: Polyak (1964), Theorem 9" in html) == is_shown


def test_the_headline_is_that_of_the_counterexample(erratum):
    shown = float(reached(replace(erratum, ratio=353_281.0)).removesuffix("×"))
    assert shown == pytest.approx(erratum.witness.measured / erratum.witness.bound, rel=0.01)


def test_a_counterexample_that_the_curve_missed_is_drawn_above_the_bound(erratum):
    curve = Curve(at={}, horizons=[1, 2], measured=[1, 0.5], bound=[1, 0.5])
    witness = replace(erratum.witness, at={"T": 2}, measured=0.6, bound=0.5)
    worst, _, mark = curve_picture(replace(erratum.parts[0], curve=curve, witness=witness)).series
    assert (mark.x, mark.y, worst.y) == ([2], [0.6], [1, 0.6])


def test_a_plot_that_falls_short_of_the_headline_says_so():
    curve = Curve(at={}, horizons=[1, 2], measured=[0.5, 0.1], bound=[1, 0.5])
    short, same = (PartResult(verdict=Verdict.UPHELD, curve=curve, ratio=r) for r in (1, 0.5))
    assert "reach 50% of the bound. The 100% above" in curve_picture(short).caption
    assert "above" not in curve_picture(same).caption


def test_a_sampled_value_is_shown_as_sampled(erratum):
    sampled = {"measured": 105.673828, "bound": 101.95, "evidence": {"replications": 1024}}
    part = replace(erratum.parts[0], witness=replace(erratum.witness, **sampled))
    html = words(page.render(results_of(replace(erratum, parts=[part]))))
    assert "about 106, estimated from 1,024 runs" in html
    assert "105.67" not in html


def test_only_values_that_the_claim_cannot_read_are_left_out():
    (part,) = check(get("convex.first-order.printed"), effort="quick").parts
    assert {"y", "v", "θ"} & facts(part.witness, part.statement).keys() == {"y"}
    own = replace(part.statement, claim=Formula(text="my_quantity <= 0", latex=""))
    assert {"y", "v", "θ"} <= facts(part.witness, own).keys()


def test_chance_certificates_and_what_ifs_are_shown():
    part = PartResult(
        verdict=Verdict.UPHELD,
        estimate=Estimate(interval=(0.25, 0.5), replications=4000),
        curve=Curve(at={}, horizons=[1, 2], measured=[1, 2], bound=[3, 4], intervals=[(0, 2)] * 2),
        worst_case=[WorstCase(T=5, attained=0.04545453, certified=0.04545459, within_bound=True)],
    )
    result = upheld("a", parts=[part], worst_case=part.worst_case, what_if=WhatIf(bound="1/T"))
    html = page.render(results_of(result))
    for wanted in ("0.25 to 0.5", "certified at T = 5", "0.04545459", "--bound 1/T"):
        assert wanted in words(html).replace("\N{NO-BREAK SPACE}", " ")
    assert "<polygon" in html


def test_a_bound_that_reads_the_instance_is_drawn_on_one_scale():
    theorem = get("sgd.strongly-convex.weighted")  # 2ρ²/(μ(T + 1)), here with ρ² = 1 and then 10
    raw = Curve(at={"mu": 1}, horizons=[1, 3], measured=[0.5, 2], bound=[1, 5])
    curve = on_one_scale(theorem, raw)
    assert (curve.measured, curve.bound) == (pytest.approx([0.5, 0.2]), pytest.approx([1, 0.5]))
    assert "divided by ρ²" in curve_picture(PartResult(verdict=Verdict.UPHELD, curve=curve)).caption
    assert on_one_scale(get("gd.smooth"), raw) is raw


def test_a_sum_that_reads_the_instance_is_divided_out_only_if_it_jumps():
    theorem = get("experts.weighted-majority")
    steady = Curve(at={}, horizons=[1, 2, 3, 4], measured=[1, 1, 2, 2], bound=[2, 4, 5, 8])
    assert on_one_scale(theorem, steady) is steady
    curve = on_one_scale(theorem, replace(steady, bound=[2, 8, 4, 5]))
    assert (curve.measured, curve.bound) == ([0.5, 0.125, 0.5, 0.4], [1] * 4)


def test_rounding_is_not_drawn_as_an_excess():
    (part,) = check(get("mdp.policy-iteration").part("improves"), effort="quick").parts
    assert min(part.curve.measured) == 0
    assert curve_picture(part) is None


def test_a_sampled_curve_that_drops_at_its_end_says_why():
    def caption(last):
        measured = [1, 2, last]
        spans = [(value, value) for value in measured]
        curve = Curve(
            at={}, horizons=[1, 2, 4], measured=measured, bound=[2, 4, 8], intervals=spans
        )
        return curve_picture(PartResult(verdict=Verdict.UPHELD, curve=curve)).caption

    assert "less search" in caption(2)
    assert "less search" not in caption(4)


def test_a_row_gives_the_share_of_the_part_that_it_shows():
    parts = [PartResult(verdict=Verdict.UPHELD, ratio=ratio) for ratio in (0.25, 0.75)]
    html = page.render(results_of(upheld("a", parts=parts, ratio=0.75)))
    row = words(html.partition('<div class="row"')[2].partition("</section>")[0])
    assert "25%" in row
    assert "75%" not in row


def test_certificates_are_mentioned_only_beside_upheld():
    cases = [WorstCase(T=T, attained=1, certified=1, within_bound=True) for T in range(1, 7)]
    result = upheld("a", worst_case=cases)
    assert "certified at T = 1 to 6" in " ".join(words(page.render(results_of(result))).split())
    assert "certified at" not in page.render(results_of(replace(result, verdict=Verdict.REFUTED)))


def test_a_claim_about_a_probability_plots_the_chance_of_failure():
    curve = Curve(at={}, horizons=[1, 2], measured=[0.01, 0.02], bound=[0.1, 0.1])
    statement = describe(get("pac.thresholds").part("tightest"))
    picture = curve_picture(PartResult(verdict=Verdict.UPHELD, statement=statement, curve=curve))
    assert picture.y_label == "chance of failure"


def test_every_formula_of_the_catalogue_is_typeset_and_every_erratum_has_a_correction():
    for theorem in catalogue():
        assert theorem.original or not theorem.erratum, theorem
        for statement in map(describe, theorem.parts.values()):
            terms = (term for term, _ in statement.terms)
            for formula in (statement.claim, *statement.conditions, *terms):
                assert math(formula).startswith("<math"), (theorem, formula)


def test_a_run_of_nothing_still_has_a_page():
    assert "0 statements" in page.render(results_of())


def test_a_symbol_that_moved_into_a_subscript_is_marked():
    printed, right = (Formula(text="", latex=s) for s in (r"\lambda_t + 1", r"\lambda_{t + 1}"))
    assert marked(math(printed, right)) == "+1"


@pytest.mark.parametrize(
    "broken", [r"\frac{", r"x^", r"\left(", r"\unknown", "", r"\def\a{\a\a}\a", "{" * 2000]
)
def test_a_formula_that_cannot_be_typeset_is_shown_as_text(broken):
    assert math(Formula(text="a < b", latex=broken)) == "<code>a &lt; b</code>"


@pytest.mark.parametrize(
    "text", [r"\text{<b>}", r"\href{b.html}{x}", r"\style{color:red}{x}", r'\hspace{1" id="a}']
)
def test_latex_brings_no_markup_of_its_own(text):
    assert not re.search(r"<b>|href=|style=|id=\"", math(text))


def test_a_long_formula_breaks_only_outside_brackets():
    pieces = math(r"f(x - y) + \|x - y\|^2 \le -z").split("<wbr>")
    assert [words(piece) for piece in pieces] == ["f(x−y)", "+‖x−y‖2", "≤−z"]


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=4), st.booleans(), st.booleans())
def test_any_numbers_are_drawn_inside_the_frame(points, log_x, log_y):
    series = Series("s", [x for x, _ in points], [y for _, y in points], "path")
    picture = Picture(caption="", x_label="x", y_label="y", series=[series])
    svg = plot(replace(picture, log_x=log_x, log_y=log_y))
    for x, y in re.findall(r"([^\s\"]+),([^\s\"]+)", svg.partition("</svg>")[0]):
        assert 0 <= float(x) <= 420
        assert 0 <= float(y) <= 270


@pytest.mark.parametrize(
    ("values", "is_log", "labels"),
    [
        ([0, 0.5, 1], False, "0 0.2 0.4 0.6 0.8 1"),
        ([0, 1], False, "0 1"),
        ([1, 3], False, "1 2 3"),
        ([1, 100], True, "1 10 100"),
        ([1e-12, 1], True, "10⁻¹² 10⁻⁹ 10⁻⁶ 0.001 1"),
        ([-4e-7, 0], False, "−4×10⁻⁷ −3×10⁻⁷ −2×10⁻⁷ −10⁻⁷ 0"),
    ],
)
def test_ticks_are_round_numbers(values, is_log, labels):
    assert [label for _, label in Axis(values, is_log, 0, 100).ticks()] == labels.split()


def test_a_small_matrix_is_a_table_and_a_large_one_a_heat_map():
    cells = re.findall(r'"(\w\d)">([^<]+)', shown([[1.0, -0.5], [0.0, 2.0]]))
    assert cells == [("p2", "1"), ("n1", "−0.5"), ("p0", "0"), ("p4", "2")]
    assert "100 rows × 100 columns" in shown([[0.5] * 100] * 100)


@pytest.mark.parametrize(
    ("verdict", "ratio", "text"),
    [("upheld", 0.1244, "12.4%"), ("refuted", 1.00002, "1.00002×"), ("upheld", None, "")],
)
def test_the_share_of_the_bound(verdict, ratio, text):
    assert reached(Result(id="a", verdict=Verdict(verdict), ratio=ratio)) == text


def test_junit_fails_only_what_was_not_expected(erratum):
    surprise = Result(id="b", verdict=Verdict.INCONCLUSIVE, reason=MARKUP, source=MARKUP)
    crashed = Result(id="c", verdict=Verdict.ERROR)
    root = ElementTree.fromstring(junit.render(results_of(erratum, surprise, crashed)).encode())
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "<img src=x>" in root.find(".//testcase[@name='b']/failure").text


def test_markdown_keeps_text_as_text():
    result = Result(id="a_b_", verdict=Verdict.ERROR, title=MARKUP, reason=f"\n```\n{MARKUP}")
    summary = markdown.render(results_of(result, command=MARKUP))
    html = MarkdownIt().enable("table").render(summary)
    assert not re.search(r"<(img|a|em)\b", html)
    cells = [unescape(cell) for cell in re.findall(r"<td>(.*)</td>", html)]
    assert cells[:2] == ["a_b_", MARKUP.replace("\x00", "\ufffd")]


def test_report_rebuilds_what_verify_wrote(cli):
    cli("verify", "gd.smooth", "--effort", "quick", "--out", "first")
    assert cli("report", "first/results.json", "--out", "second").status == 0
    for name in ("index.html", "junit.xml", "summary.md"):
        assert Path("second", name).read_bytes() == Path("first", name).read_bytes()
    assert cli("report", "first/results.json").status == 0
    assert Path("first/results.json").exists()


def test_report_refuses_a_wrong_file_and_spares_a_page_that_is_not_its_own(cli, write):
    assert "cannot read absent.json" in cli("report", "absent.json").err
    Path("results.json").write_bytes(to_json(results_of(upheld("a"))))
    write("index.html", "mine")
    assert cli("report", "results.json").status == 2
    assert Path("index.html").read_text() == "mine"


def test_the_saved_cut_of_the_font_is_what_would_be_cut_now():
    """If not, write `font.cut()` to fonts/common.woff."""
    saved = base64.b64decode(font.math_font(frozenset("x")).partition(",")[2])
    old, new = (TTFont(io.BytesIO(woff)) for woff in (saved, font.cut()))
    # Later releases of fontTools add the mirror image of ∈.
    mirrors = old.getBestCmap().keys() - new.getBestCmap().keys()
    assert mirrors <= {ord("∋")}
    assert new.getBestCmap().items() <= old.getBestCmap().items()
    assert "MATH" in old
    assert mirrors or old.getGlyphOrder() == new.getGlyphOrder()
    assert font.math_font(frozenset("x⊗")) != font.math_font(frozenset("x"))
