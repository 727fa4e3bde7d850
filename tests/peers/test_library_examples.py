from pathlib import Path

import pytest

from tightbound import check
from tightbound.results.summary import explain
from tightbound.suite.claim_files import claims_in

FILES = sorted((Path(__file__).parents[2] / "examples" / "libraries").glob("*.py"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_each_claim_gets_the_verdict_that_it_expects(file):
    for theorem in claims_in(str(file)):
        result = check(theorem)
        assert result.as_expected, explain(theorem.id, result)
