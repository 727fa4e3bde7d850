"""Every statement gets its expected verdict. Choose some with -k, as in -k gd.smooth."""

import json
from pathlib import Path

import pytest

from tightbound import assert_refuted, assert_upheld, bounds, catalogue, get
from tightbound.bounds.course import course
from tightbound.reports.curve import curve_picture
from tightbound.reports.saved import read, to_json
from tightbound.reports.wording import reached
from tightbound.results.finding import Witness
from tightbound.suite.catalogue import index_of
from tightbound.verification.replay import replay


def assert_one_story(part):
    """A page's headline, plot and counterexample agree, or its caption says why not."""
    picture, witness = curve_picture(part), part.witness
    if part.verdict == "refuted":
        if (headline := reached(part)).endswith("×") and headline[0] != ">":
            low, high = sorted([witness.measured, witness.bound])
            assert float(headline[:-1].replace(",", "")) == pytest.approx(high / low, rel=0.01)
        if picture and "not among these" not in picture.caption:
            _, bound, mark = picture.series
            excess = mark.y[0] - bound.y[bound.x.index(witness.at["T"])]
            assert excess * (witness.measured - witness.bound) >= 0
    elif picture and part.ratio and "comes from the search over all values" not in picture.caption:
        worst, bound = (series.y for series in picture.series)
        pairs = zip(*[worst, bound][:: -1 if part.statement.relation == ">=" else 1], strict=True)
        assert max(a / b for a, b in pairs if a > 0 < b) == pytest.approx(part.ratio, rel=0.06)


@pytest.mark.parametrize("theorem", catalogue(), ids=lambda theorem: theorem.id)
def test_statement(theorem, tmp_path):
    result = (assert_refuted if theorem.expected == "refuted" else assert_upheld)(theorem)
    for part in result.parts:
        assert_one_story(part)
    if result.witness:
        (tmp_path / "witness.json").write_bytes(to_json(result.witness))
        again = replay(theorem, read(tmp_path / "witness.json", Witness))
        assert again.verdict == ("refuted" if theorem.expected == "refuted" else "proved")


def test_the_ids_that_others_rely_on_keep_their_verdicts():
    rows = Path(__file__).with_name("lecture_verdicts.tsv").read_text().splitlines()
    fixed = dict(row.split("\t") for row in rows)
    assert {id: get(id).expected for id in fixed} == fixed
    assert set(course.ids) == {theorem.id for theorem in catalogue()}


def test_the_saved_index_is_current():
    saved = json.loads(Path(bounds.__file__).with_name("_index.json").read_bytes())
    assert saved == json.loads(index_of(bounds.__name__)), "run: python -m tightbound.bounds"
