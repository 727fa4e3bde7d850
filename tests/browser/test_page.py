import json

import pytest
from playwright.sync_api import expect

from tightbound.cli import main


def ids_shown(page):
    return page.locator(".row:visible code").all_inner_texts()


def test_the_search_and_the_filters_narrow_the_list(visit, folder):
    page = visit(folder / "index.html")
    assert len(ids_shown(page)) == 11
    page.get_by_label("Search").fill("Gradient PROJECTED")
    assert ids_shown(page) == ["pgd.lipschitz"]
    assert page.locator(".group h2:visible").all_inner_texts() == ["Week 1: Gradient descent"]
    page.get_by_label("Search").fill("")
    page.get_by_label("Verdict").select_option("refuted")
    assert len(ids_shown(page)) == 4
    page.get_by_label("Section").select_option(label="Week 2: Decisions")
    assert ids_shown(page) == ["mdp.contraction.printed"]
    page.get_by_label("Verdict").select_option("loose")
    expect(page.locator("output")).to_have_text("No statement matches.")


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        ("gradient descent for smooth convex functions", ["gd.smooth", "agd.smooth.nonconvex"]),
        ("misprints", ["gd.strongly-convex.restated", "mdp.contraction.printed"]),
        ("Lecture 7", ["gd.strongly-convex.restated", "agd.smooth.nonconvex"]),
        ("Nesterov", ["pgd.lipschitz", "agd.smooth.nonconvex"]),
        ("Lecture 14", ["mdp.contraction.printed"]),
        ("Lecture 4", []),
    ],
)
def test_the_search_takes_a_students_words(visit, folder, words, ids):
    page = visit(folder / "index.html")
    page.get_by_label("Search").fill(words)
    assert [id for id in ids_shown(page) if not id.startswith("my.")] == ids


def test_filters_survive_a_reload_and_can_be_linked_to(visit, folder):
    page = visit(folder / "index.html")
    page.get_by_label("Search").fill("gradient")
    page.get_by_label("Verdict").select_option("refuted")
    before, address = ids_shown(page), page.url
    assert len(before) == 2
    page.reload()
    assert ids_shown(page) == before
    visit(folder / "index.html").goto(address)
    assert ids_shown(page) == before


def test_a_mistyped_link_says_so(visit, report):
    page = visit(report, "gd.smoth")
    expect(page.get_by_role("alert")).to_contain_text("no page called gd.smoth")
    page.get_by_role("link", name="Errata", exact=True).click()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_back_keeps_the_keyboards_place(visit, report):
    page = visit(report)
    link = page.locator(".row .name a").nth(3)
    link.press("Enter")
    expect(link).to_be_hidden()
    page.evaluate("history.back()")  # in Firefox, go_back waits for a load that never comes
    expect(link).to_be_focused()


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 700)])
def test_no_formula_or_table_is_cut_off(visit, report, media, width):
    page = visit(report, "page:all", width=width, media=media)
    page.evaluate("document.fonts.ready.then(() => {})")
    too_wide = """(boxes) => boxes.filter((box) => box.offsetWidth
        && box.scrollWidth > box.clientWidth + 2).map((box) => box.textContent)"""
    boxes = page.locator(".claim, dd, .lemma, .weights div, .cost, div.scrolls:has(.figures)")
    assert boxes.evaluate_all(too_wide) == []


def test_a_filtered_row_leads_to_its_erratum_and_back(visit, report):
    page = visit(report)
    page.get_by_label("Search").fill("gd.strongly-convex.restated")
    page.get_by_role("link", name="erratum", exact=True).click()
    erratum = page.locator(":target")
    expect(erratum.locator("h3").first).to_be_in_viewport()
    expect(erratum.locator(".printed")).to_contain_text("As printed in this copy")
    expect(erratum.locator(".corrected .changed").first).to_be_visible()
    expect(page.get_by_label("Search")).to_be_hidden()
    page.evaluate("history.back()")
    expect(page.get_by_label("Search")).to_be_visible()
    assert ids_shown(page) == ["gd.strongly-convex.restated"]


def test_a_printed_erratum_has_all_that_it_takes_to_recompute_it(visit, folder):
    page = visit(folder / "index.html", "page:errata", width=700, media="print")
    printed = page.locator('[id="erratum:agd.smooth.nonconvex"]').inner_text()
    for wanted in ("need not be convex", "y′ = x − η ∇f(x)", "Steps", "λ₀ = 0", "start = "):
        assert wanted in printed
    assert "x²/2" in page.locator('[id="erratum:gd.strongly-convex.restated"]').inner_text()
    expect(page.get_by_role("navigation")).to_have_count(0)


def test_a_reading_is_not_laid_at_the_sources_door(visit, folder):
    page = visit(folder / "index.html")
    page.get_by_role("link", name="our reading").click()
    expect(page.locator(":target .printed")).to_contain_text("not the source’s claim")
    heading = page.locator(":target").locator("xpath=preceding-sibling::h2[1]")
    expect(heading).to_contain_text("Our readings")


def test_the_overview_shows_the_part_that_the_title_is_about(visit, folder):
    row = visit(folder / "index.html").locator(".row", has_text="steepest.l2")
    expect(row.locator(".claim")).to_contain_text("⟨g,v⟩≥")
    expect(row).to_contain_text("1 of 3 parts")


def test_a_proof_names_its_inequalities_and_its_statement_its_source(visit, folder):
    page = visit(folder / "index.html", "gd.smooth")
    expect(page.locator(":target .lemma").first).to_contain_text("Potential")
    assert "the induction hypothesis" in page.locator(":target .weights small").all_inner_texts()
    expect(page.locator(":target .proof code")).to_have_count(0)
    expect(page.locator(":target")).to_contain_text("Source: Lecture")


def test_the_coverage_gives_titles_or_reasons(visit, folder):
    page = visit(folder / "index.html", "page:coverage")
    expect(page.locator(".coverage td").first).to_have_text("A definition.")
    page.get_by_role("link", name="Accelerated descent without convexity").click()
    expect(page.locator(".page:visible")).to_have_id("agd.smooth.nonconvex")


def test_the_latex_can_be_copied(visit, folder):
    page = visit(folder / "index.html", "erratum:agd.smooth.nonconvex")
    page.locator(":target summary").click()
    page.locator(":target button").click()
    expect(page.locator(":target button")).to_have_text("Copied")
    page.get_by_role("link", name="Overview").click()
    page.get_by_label("Search").press("ControlOrMeta+v")
    assert r"\frac{2 L R^{2}}{T^{2}}" in page.get_by_label("Search").input_value()


def test_the_rates_are_drawn_and_lead_to_their_statements(visit, folder):
    page = visit(folder / "index.html")
    expect(page.get_by_role("link", name="Cost", exact=True)).to_have_count(0)
    page.get_by_role("link", name="Rates", exact=True).click()
    expect(page.locator(".comparison .legend span")).to_have_text(["smooth", "Lipschitz"])
    expect(page.locator(".answer")).to_contain_text("smooth (exponent −0.9")
    expect(page.locator(".contender .kind").first).to_have_text("tight")
    expect(page.locator(".contender").last).to_contain_text("Not measured")
    page.get_by_role("link", name="smooth", exact=True).click()
    expect(page.locator(".page:visible")).to_have_id("gd.smooth")


def test_nothing_scrolls_sideways_on_a_phone(visit, report):
    page = visit(report, "page:all", width=390, scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
    assert page.locator(".page:visible").count() == page.locator(".page").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_every_link_leads_to_one_place(visit, report):
    page = visit(report)
    links = page.evaluate("[...document.links].map((link) => link.getAttribute('href'))")
    places = page.evaluate("[...document.querySelectorAll('[id]')].map((place) => '#' + place.id)")
    assert len(set(places)) == len(places)
    assert set(links) <= set(places)


def test_every_formula_is_typeset_in_the_embedded_font(visit, report):
    page = visit(report)
    assert page.evaluate("document.fonts.ready.then((f) => [...f][0].status)") == "loaded"
    assert page.locator(".claim code").count() == 0
    counts = (
        "(tags) => [...new Set([...document.querySelectorAll(tags)].map((e) => e.children.length))]"
    )
    assert page.evaluate(counts, "msub, msup, mfrac, mover, munder, mroot") == [2]


def test_it_reads_without_scripts(visit, folder, tmp_path):
    html = (folder / "index.html").read_text(encoding="utf-8")
    (tmp_path / "index.html").write_text(html.partition("<script>")[0], encoding="utf-8")
    page = visit(tmp_path / "index.html")
    expect(page.get_by_label("Search")).to_be_hidden()
    page.get_by_role("link", name="A method that raises").first.click()
    expect(page.locator(".page:visible")).to_contain_text("ValueError: no step size was set")


@pytest.mark.parametrize(("media", "is_light"), [("screen", False), ("print", True)])
def test_dark_mode_is_for_the_screen_only(visit, folder, media, is_light):
    page = visit(folder / "index.html", scheme="dark", media=media)
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == is_light


def test_any_text_in_the_results_stays_text(visit, folder, tmp_path):
    markup = '"></textarea></pre></title></svg><blink id="planted">' + "long" * 40

    def with_markup(value, key=""):
        if key == "proof":  # its terms are parsed, and only its words are free
            return json.loads(
                json.dumps(value).replace('"words": "', f'"words": {json.dumps(markup)[:-1]}')
            )
        if isinstance(value, dict):
            is_named = key in ("at", "params", "description", "covered", "versions")
            return {k + markup * is_named: with_markup(v, k) for k, v in value.items()}
        if isinstance(value, list):
            return [with_markup(entry, key) for entry in value]
        is_fixed = key in ("verdict", "expected", "style", "of", "id", "statements")
        is_fixed |= key == "statement"
        return value + markup if isinstance(value, str) and not is_fixed else value

    saved = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    (tmp_path / "results.json").write_text(json.dumps(with_markup(saved)), encoding="utf-8")
    assert main(["report", str(tmp_path / "results.json")]) == 0
    page = visit(tmp_path / "index.html", "page:all", width=390)
    assert page.locator("blink, #planted").count() == 0
    expect(page.locator("h1").first).to_have_text(f"Methods of descent{markup}")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
