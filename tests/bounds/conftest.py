import pytest

from tightbound.reports.curve import curve_picture
from tightbound.reports.latex import counterexample
from tightbound.reports.wording import reached


@pytest.fixture
def assert_sound_page(assert_fits):
    def assert_sound_page(result):
        for part in result.parts:
            _assert_one_story(part)
            if part.verdict == "refuted":
                assert_fits(counterexample(part.statement, part.witness))

    return assert_sound_page


def _assert_one_story(part):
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
