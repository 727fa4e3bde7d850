"""Every statement gets its expected verdict. Choose some with -k, as in -k gd.smooth."""

import json
from pathlib import Path

import pytest

from tightbound import assert_refuted, assert_upheld, bounds, catalogue, get
from tightbound.bounds.course import course
from tightbound.reports.saved import read, to_json
from tightbound.results.finding import Witness
from tightbound.suite.catalogue import index_of
from tightbound.verification.replay import replay


@pytest.mark.parametrize("theorem", catalogue(), ids=lambda theorem: theorem.id)
def test_statement(theorem, tmp_path, assert_sound_page, request):
    if theorem.id == "sgd.strongly-convex":
        # Its ratio still rises where the search ends, so on some seeds only the proof settles it.
        request.getfixturevalue("with_proofs")
    result = (assert_refuted if theorem.expected == "refuted" else assert_upheld)(theorem)
    assert_sound_page(result)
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
