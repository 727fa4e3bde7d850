import pytest


@pytest.fixture(autouse=True)
def _seek_proofs(with_proofs):
    pass
