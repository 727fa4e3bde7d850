import json

import pytest
from playwright.sync_api import expect

from tightbound.cli import main


def ids_shown(page):
    return page.locator(".row:visible code").all_inner_texts()


def test_the_search_and_the_filters_narrow_the_list(visit, folder):
    page = visit(folder / "index.html")
    assert len(ids_shown(page)) == 8
    page.get_by_label("Search").fill("Gradient PROJECTED")
    assert ids_shown(page) == ["pgd.lipschitz"]
    assert page.locator(".group h2:visible").all_inner_texts() == ["Week 1: Gradient descent"]
    page.get_by_label("Search").fill("")
    page.get_by_label("Verdict").select_option("refuted")
    assert len(ids_shown(page)) == 3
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
    other = visit(folder / "index.html")
    other.goto(address)
    assert ids_shown(other) == before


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
    page.go_back()
    expect(link).to_be_focused()


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 700)])
def test_no_formula_or_table_is_cut_off(visit, report, media, width):
    page = visit(report, "page:all", width=width)
    page.emulate_media(media=media)
    too_wide = """(boxes) => boxes.filter((box) => box.offsetWidth
        && box.scrollWidth > box.clientWidth + 2).map((box) => box.textContent)"""
    assert (
        page.locator(".claim, dd, div.scrolls:has(.figures, .weights)").evaluate_all(too_wide) == []
    )


def test_a_filtered_row_leads_to_its_erratum_and_back(visit, report):
    page = visit(report)
    page.get_by_label("Search").fill("gd.strongly-convex.restated")
    page.get_by_role("link", name="erratum", exact=True).click()
    erratum = page.locator(":target")
    expect(erratum.locator("h3").first).to_be_in_viewport()
    expect(erratum.locator(".printed")).to_contain_text("As printed in this copy")
    expect(erratum.locator(".corrected .changed").first).to_be_visible()
    expect(page.get_by_label("Search")).to_be_hidden()
    page.go_back()
    assert ids_shown(page) == ["gd.strongly-convex.restated"]


def test_the_latex_can_be_copied(visit, folder):
    allowed = ["clipboard-read", "clipboard-write"]
    page = visit(folder / "index.html", "erratum:agd.smooth.nonconvex", permissions=allowed)
    page.locator(":target summary").click()
    page.locator(":target button").click()
    expect(page.locator(":target button")).to_have_text("Copied")
    assert r"\frac{2 L R^{2}}{T^{2}}" in page.evaluate("navigator.clipboard.readText()")


def test_the_rates_are_drawn_and_lead_to_their_statements(visit, folder):
    page = visit(folder / "index.html")
    expect(page.get_by_role("link", name="Cost", exact=True)).to_have_count(0)
    page.get_by_role("link", name="Rates", exact=True).click()
    expect(page.locator(".comparison .legend span")).to_have_text(["smooth", "Lipschitz"])
    expect(page.locator(".contender .kind").first).to_have_text("tight")
    expect(page.locator(".contender").last).to_contain_text("Not measured")
    page.get_by_role("link", name="smooth", exact=True).click()
    expect(page.locator(".page:visible")).to_have_id("gd.smooth")


def test_nothing_scrolls_sideways_on_a_phone(visit, report):
    page = visit(report, "page:all", width=390, color_scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
    assert page.locator(".page:visible").count() == page.locator(".page").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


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


def test_it_reads_without_scripts(visit, folder):
    page = visit(folder / "index.html", java_script_enabled=False)
    page.get_by_role("link", name="A method that raises").first.click()
    expect(page.locator(".page:visible")).to_contain_text("ValueError: no step size was set")


@pytest.mark.parametrize(("media", "is_light"), [("screen", False), ("print", True)])
def test_dark_mode_is_for_the_screen_only(visit, folder, media, is_light):
    page = visit(folder / "index.html", color_scheme="dark")
    page.emulate_media(media=media)
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (background == "rgb(255, 255, 255)") == is_light


def test_any_text_in_the_results_stays_text(visit, folder, tmp_path):
    markup = '"></textarea></pre></title></svg><blink id="planted">' + "long" * 40

    def with_markup(value, key=""):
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
    assert page.evaluate("document.documentElement.scrollWidth") == 390
