"""Lean, from the PATH, on every proof of both courses. `tox -e lean` runs this."""

import re
import subprocess
from contextlib import suppress
from dataclasses import replace

import pytest

from tightbound import get
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.prover import prove
from tightbound.proofs.writing.lean import lean_file
from tightbound.reports import latex
from tightbound.suite.catalogue import headings
from tightbound.verification.prove import PROOF_WORK

SHARES = 4
STANDARD = {"propext", "Classical.choice", "Quot.sound"}


def lean(source, folder):
    """The axioms of each theorem, or None if Lean complains. It exits with 0 on `sorry`."""
    (file := folder / "proof.lean").write_text(source, encoding="utf-8")
    run = subprocess.run(["lean", "-j1", file], capture_output=True, encoding="utf-8", timeout=600)
    print(run.stdout[:3000], run.stderr)
    lists = re.findall(r"depends on axioms: \[(.*?)\]", run.stdout, re.DOTALL)
    return None if run.returncode else [set(re.findall(r"[\w.]+", names)) for names in lists]


@pytest.mark.parametrize("share", range(SHARES))
def test_every_proof_of_both_courses_passes_lean_and_latex(share, tmp_path, assert_fits):
    """Many statements go in one file, since Lean takes some seconds over each file's prelude."""
    proofs = {}
    for id in [id for id, each in headings().items() if each.expected == "upheld"][share::SHARES]:
        for name, part in get(id).parts.items():
            with suppress(NoProofError):
                proofs[f"{id}.{name}"] = prove(part, PROOF_WORK["default"])
    assert_fits("\n".join(map(latex.proof_latex, proofs.values())))
    axioms = lean(lean_file("courses", proofs), tmp_path)
    assert axioms is not None
    assert len(axioms) == sum(map(len, proofs.values())) >= 10
    assert all(used <= STANDARD for used in axioms)


def test_lean_accepts_a_file_as_it_is_saved_and_rejects_a_tampered_one(tmp_path):
    (case,) = prove(get("gd.smooth.tight"), PROOF_WORK["default"])
    assert lean(lean_file("gd.smooth.tight", {"": [case]}), tmp_path)[0] <= STANDARD
    potential, claim = case.lemmas
    heavier = replace(potential.step, facts=potential.step.facts | {"potential": "2"})
    better = claim.statement.replace("L*R**2/(2*", "L*R**2/(3*")
    assert better != claim.statement
    theory, lemmas = (
        replace(case.theory, claim=better),
        [potential, replace(claim, statement=better)],
    )
    for tampered in (
        replace(case, lemmas=[replace(potential, step=heavier), claim]),
        replace(case, theory=theory, lemmas=lemmas),
    ):
        assert lean(lean_file("tampered", {"": [tampered]}), tmp_path) is None
