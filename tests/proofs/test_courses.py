"""What the general machinery proves of the two courses."""

import pytest

from tightbound import get
from tightbound.proofs.prover import prove
from tightbound.verification.prove import PROOF_WORK

EACH_KIND = [
    *("gd.smooth.tight", "pgd.smooth", "subgradient.lipschitz", "agd.smooth", "sgd.convex"),
    *("agd.strongly-convex", "online.gradient-descent"),
]


@pytest.mark.parametrize("id", EACH_KIND)
def test_it_has_a_short_proof(id):
    (argument,) = prove(get(id), PROOF_WORK["default"])
    steps = [lemma.step for lemma in argument.lemmas]
    assert 1 <= max(len(step.facts) + len(step.squares) for step in steps) <= 8
