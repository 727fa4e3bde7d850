import re

import pytest

from tightbound import ClaimError, catalogue, get
from tightbound.bounds.course import course
from tightbound.reports.saved import read, to_json
from tightbound.results.course import Course, Entry, Section
from tightbound.results.result import Results

OWN_COURSE = """
from tightbound import Theorem, get
from tightbound.results.course import Course, Entry, Section
from tightbound.symbols import L

square = Theorem("my.square", title="A [bold]square[/]\\nis positive", measure=0, bound=L**2)
notes = Course(
    "My notes",
    [
        Section("Week 1", [Entry("Theorem 1", "gd.smooth"), Entry("Remark 2", reason="An aside.")]),
        Section("Week 2", [Entry("Lemma 3", [square])]),
    ],
)
"""
ENTRY = Entry("Theorem 1", "gd.smooth")
SECTION = Section("Week 1", [ENTRY])


def test_every_statement_of_the_catalogue_is_in_the_course():
    assert {theorem.id for theorem in catalogue()} - set(course.ids) == set()


def test_a_statement_is_listed_under_the_lecture_that_it_cites():
    lectures = {}
    for section in course.sections:
        for id in (id for entry in section.entries for id in entry.statements):
            lectures.setdefault(id, []).append(section.title.partition(":")[0])
    for theorem in catalogue():
        assert any(lecture in theorem.source for lecture in lectures[theorem.id]), theorem.source


def test_what_the_notes_do_not_claim_is_not_laid_at_their_door():
    def of_kind(kind):
        return {t.id for t in catalogue() if t.erratum and t.erratum.kind == kind}

    assert of_kind("reading") == {
        "sgd.convex.varying-step",
        "sgd.strongly-convex.unit-step",
        "sgd.strongly-convex.last.printed",
        "projection.obtuse.outside",
        "perceptron.margin-count.sign-zero",
        "vc.sine.printed",
    }
    assert of_kind("transcription") == {
        "gd.lipschitz.average-value.printed",
        "gd.descent-direction.printed",
    }


def test_an_entry_takes_theorems_or_ids_and_keeps_ids():
    smooth = get("gd.smooth")
    entry = Entry("Theorem 1", (smooth, "agd.smooth", "gd.smooth"))
    assert entry.statements == ["gd.smooth", "agd.smooth"]
    assert Course("Notes", [Section("Week 1", [entry])]).theorems == [smooth]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Entry("Theorem 1"), "say why in reason="),
        (lambda: Entry("Remark 2", "Only an aside."), "is it a reason="),
        (lambda: Entry("Theorem 1", [3]), "theorems or ids, but one is 3"),
        (lambda: Entry(3.4, "gd.smooth"), "label must be some text"),
        (lambda: Entry("Remark 2", reason=True), "must be some text"),
        (lambda: Section("Week 1", ["gd.smooth"]), "must be Entry objects"),
        (lambda: Section("Week 1", ENTRY), "must be a list"),
        (lambda: Section("Week 1", [ENTRY, ENTRY]), "two entries called 'Theorem 1'"),
        (lambda: Course("Notes", []), "has no sections"),
        (lambda: Course("Notes", [ENTRY]), "must be Section objects"),
        (lambda: Course("Notes", [SECTION, SECTION]), "two sections called 'Week 1'"),
        (lambda: Course(" ", [SECTION]), "title must be some text"),
    ],
)
def test_a_malformed_course_says_what_is_wrong(make, words):
    with pytest.raises(ClaimError, match=words):
        make()


def test_the_course_survives_being_saved(tmp_path):
    path = tmp_path / "results.json"
    path.write_bytes(to_json(Results(seed=0, course=course, results=[])))
    assert read(path, Results).course == course


def test_piped_every_statement_and_every_result_has_one_line(cli):
    statements, coverage = (
        [line.split("\t") for line in block.splitlines()] for block in cli("list").out.split("\n\n")
    )
    assert sorted(statements) == sorted([t.id, t.expected, t.source, t.title] for t in catalogue())
    assert [row[1] for row in coverage] == [entry.label for entry in course.entries]
    lecture = "Lecture 14: Markov decision processes"
    assert [lecture, "Definition 3.1 (Q-function)", "", "A definition."] in coverage


@pytest.mark.parametrize("columns", [60, 80, 140])
def test_in_a_terminal_it_fits_and_no_id_is_cut(cli, monkeypatch, columns):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", str(columns))
    text = re.sub(r"\x1b\[[\d;]*m", "", cli("list").out)
    statements, coverage = text.split("Coverage of ")
    assert max(map(len, text.splitlines())) <= columns
    assert {theorem.id for theorem in catalogue()} <= set(statements.split())
    assert set(course.ids) <= set(coverage.split())


def test_naming_statements_narrows_the_table_to_their_results(cli):
    lines = cli("list", "mdp.contraction*", "--no-statements").out.splitlines()
    assert [line.split("\t")[1] for line in lines] == ["Proof of Claim 4.2 (contraction)"]


def test_a_file_lists_its_own_course_in_its_own_order(cli, write):
    assert cli("list", write("notes.py", OWN_COURSE)).out.splitlines() == [
        "\t".join(["gd.smooth", "upheld", get("gd.smooth").source, get("gd.smooth").title]),
        "my.square\tupheld\t\tA [bold]square[/] is positive",
        "",
        "Week 1\tTheorem 1\tgd.smooth\t",
        "Week 1\tRemark 2\t\tAn aside.",
        "Week 2\tLemma 3\tmy.square\t",
    ]


def test_a_course_that_names_no_such_statement_is_a_wrong_call(cli, write):
    outcome = cli("list", write("notes.py", OWN_COURSE.replace("gd.smooth", "gd.smoth")))
    assert outcome.status == 2
    assert "'gd.smoth'" in outcome.err


def test_asking_for_nothing_is_a_wrong_call(cli, write):
    claims = write("claims.py", OWN_COURSE.partition("notes =")[0])
    assert "nothing to list" in cli("list", "--no-statements", "--no-coverage").err
    assert "no coverage table" in cli("list", claims, "--no-statements").err
