"""Matches a saved file with its statement, running only code that the user names."""

import sys
from contextlib import closing
from dataclasses import replace

from tightbound.core.errors import ClaimError
from tightbound.pep.certificate import recheck
from tightbound.pep.checker import RejectedError
from tightbound.problems.first_order.interpolations import NAMED
from tightbound.proofs.checking.checker import check
from tightbound.proofs.checking.syntax import Step
from tightbound.proofs.comparison import compare
from tightbound.proofs.errors import InvalidProofError
from tightbound.proofs.writing.notation import Notation
from tightbound.results.certificate import Certificate
from tightbound.results.finding import Finding, Verdict, WhatIf, Witness
from tightbound.results.proof_file import ProofFile
from tightbound.suite.catalogue import headings
from tightbound.suite.pool import pool_for, try_loading
from tightbound.suite.sandbox import Breakdown, fresh_sandbox
from tightbound.suite.selection import Selected
from tightbound.suite.tasks import Job, Replay
from tightbound.verification.replay import replay
from tightbound.verification.resources import Limits
from tightbound.verification.worst_case import mismatch

_MOST_SHOWN = 2**20  # bytes of what the code prints, which may be there for debugging
_UNMATCHED = "its coefficients were not compared with any code"


def _selected(
    witness: Witness | Certificate, claim_file: str | None, algorithm: str | None
) -> Selected:
    if witness.claim_file and not claim_file:
        raise ClaimError(
            f"this witness was made with the claim file {witness.claim_file!r}; "
            "name that file after the witness to run it"
        )
    what_if = witness.what_if
    if what_if and what_if.algorithm and not algorithm:
        raise ClaimError(
            f"this witness was made with the algorithm {what_if.algorithm!r}; "
            "name it with --algorithm to run it"
        )
    if algorithm:
        what_if = replace(what_if or WhatIf(), algorithm=algorithm)
    return Selected(witness.id, (witness.part,) if witness.part else (), claim_file, what_if)


def rerun_witness(
    witness: Witness, claim_file: str | None, algorithm: str | None, limits: Limits
) -> Finding:
    """A user's code runs in a sandbox, as it did when the witness was made."""
    selected = _selected(witness, claim_file, algorithm)
    if not selected.files or "::" in (claim_file or ""):
        return replay(selected.load(), witness)
    with closing(fresh_sandbox()) as sandbox:
        try_loading(sandbox, selected.named_files, limits, selected.what_if)
        selected.load()
        try:
            finding: Finding = sandbox.call(Replay(Job.without_search(selected), witness), limits)
        except Breakdown as breakdown:
            return Finding(
                verdict=Verdict.ERROR,
                reason=breakdown.reason,
                witness=None if witness.confirmed else witness,
            )
        sys.stdout.write(sandbox.output(_MOST_SHOWN))
    return finding


def recheck_certificate(
    certificate: Certificate, claim_file: str | None, algorithm: str | None, limits: Limits
) -> list[str]:
    """What the certificate proves, and of which code. Raises `RejectedError`."""
    proved = recheck(certificate.proof, certificate.certified, NAMED)
    what_if = certificate.what_if or WhatIf()
    if not claim_file and certificate.claim_file:
        return [proved, f"{_UNMATCHED}; to do so, name {certificate.claim_file!r} after the file"]
    if not algorithm and what_if.algorithm:
        return [proved, f"{_UNMATCHED}; to do so, name {what_if.algorithm!r} with --algorithm"]
    if not claim_file and certificate.id not in headings():
        return [proved, f"{_UNMATCHED}; to do so, name the claim's file after this one"]
    selected = _selected(certificate, claim_file, algorithm)
    with pool_for(selected.named_files, selected.what_if, limits):
        (part, *others) = selected.load().parts.values()
    if others:
        raise RejectedError("the statement has several parts, and it names none")
    if difference := mismatch(part, certificate):
        raise RejectedError(difference)
    return [proved, "its class, measure and coefficients are those of the statement's code"]


def recheck_proof(
    saved: ProofFile, claim_file: str | None, algorithm: str | None, limits: Limits
) -> list[str]:
    """What the file proves, and of which code. Raises `InvalidProofError`."""
    if not saved.proofs or not all(saved.proofs.values()):
        raise InvalidProofError("it has no argument")
    lines = []
    for part, cases in saved.proofs.items():
        for case in cases:
            check(case)
            claim = Notation(case.theory).statement(case.theory.claim, {"k": Step(True, 0)})
            lines.append(f"{part}{': ' * bool(part)}{claim}")
    what_if, unmatched = saved.what_if or WhatIf(), "it was not compared with any code; to do so,"
    if not claim_file and saved.claim_file:
        return [*lines, f"{unmatched} name {saved.claim_file!r} after the file"]
    if not algorithm and what_if.algorithm:
        return [*lines, f"{unmatched} name {what_if.algorithm!r} with --algorithm"]
    if not claim_file and saved.id not in headings():
        return [*lines, f"{unmatched} name the claim's file after this one"]
    changes = replace(what_if, algorithm=algorithm) if algorithm else saved.what_if
    selected = Selected(saved.id, tuple(filter(None, saved.proofs)), claim_file, changes)
    with pool_for(selected.named_files, selected.what_if, limits):
        parts = selected.load().parts
    if parts.keys() != saved.proofs.keys():
        raise InvalidProofError("the statement has other parts than the proof")
    for name, cases in saved.proofs.items():
        compare(parts[name], cases)
    return [*lines, "it proves the statement as its class, its claim and its code now read"]
