"""The replay command's job. It runs only code that the user names."""

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.pep.certificate import recheck
from tightbound.pep.checker import RejectedError
from tightbound.problems.first_order.interpolations import NAMED
from tightbound.proofs.checking.checker import check
from tightbound.proofs.checking.syntax import Step
from tightbound.proofs.comparison import compare
from tightbound.proofs.errors import InvalidProofError
from tightbound.proofs.writing.notation import Notation
from tightbound.reports.saved import read
from tightbound.results.certificate import Certificate, ProofFile
from tightbound.results.finding import Finding, Verdict, WhatIf, Witness
from tightbound.results.summary import explain
from tightbound.suite.catalogue import headings
from tightbound.suite.pool import pool_for
from tightbound.suite.sandbox import Breakdown
from tightbound.suite.selection import Selected
from tightbound.suite.tasks import Job, Replay
from tightbound.verification.replay import replay
from tightbound.verification.resources import Limits
from tightbound.verification.worst_case import mismatch

_MOST_SHOWN = 2**20  # bytes of what the code prints, which may be there for debugging


@dataclass(frozen=True)
class Named:
    """The code that the user has named beside a saved file, and the limits on it."""

    claim_file: str | None
    algorithm: str | None
    limits: Limits

    def selected(self, saved: Witness | Certificate | ProofFile, parts: Iterable[str]) -> Selected:
        what_if = saved.what_if
        if self.algorithm:
            what_if = replace(what_if or WhatIf(), algorithm=self.algorithm)
        return Selected(saved.id, tuple(filter(None, parts)), self.claim_file, what_if)

    def parts(self, saved: Certificate | ProofFile, names: Iterable[str]) -> Mapping[str, Theorem]:
        selected = self.selected(saved, names)
        with pool_for(selected.named_files, selected.what_if, self.limits):
            return selected.load().parts

    def lacks(self, saved: Certificate | ProofFile) -> str:
        """What is still to be done before the file can be compared with its code."""
        if not self.claim_file and saved.claim_file:
            return f"name {saved.claim_file!r} after the file"
        if not self.algorithm and saved.what_if and saved.what_if.algorithm:
            return f"name {saved.what_if.algorithm!r} with --algorithm"
        if not self.claim_file and saved.id not in headings():
            return "name the claim's file after this one"
        return ""


def replay_file(file: Path, named: Named) -> bool:
    """Print what a witness, a certificate or a proof shows now, and say if that is unchanged."""
    fields = _fields(file)
    if "proofs" in fields:
        saved: ProofFile | Certificate = read(file, ProofFile)
        kind, exactly = "proof", "in exact arithmetic"
    elif {"proof", "certified"} & fields:
        saved, kind, exactly = read(file, Certificate), "certificate", "in exact rationals"
    else:
        return _is_reproduced(read(file, Witness), named)
    try:
        lines = _proved(saved, named) if isinstance(saved, ProofFile) else _certified(saved, named)
    except (InvalidProofError, RejectedError) as error:
        print(f"{saved.id}: {kind} rejected: {error}")
        return False
    print(f"{saved.id}: {kind} accepted, {exactly}", *lines, sep="\n  ")
    return True


def _fields(file: Path) -> set[str]:
    try:
        return set(json.loads(file.read_bytes()).keys())
    except (OSError, ValueError, RecursionError, AttributeError):
        return set()  # reading it as a witness says what is wrong


def _is_reproduced(witness: Witness, named: Named) -> bool:
    finding = _rerun(witness, named)
    if finding.verdict is Verdict.INCONCLUSIVE:
        print(f"{witness.id}: not reproduced: {finding.reason}")
        return False
    print(explain(witness.id, finding))
    is_same = (finding.verdict is Verdict.ERROR) == (not witness.confirmed)
    print("reproduced" if is_same else "not reproduced: the outcome has changed")
    return is_same


def _rerun(witness: Witness, named: Named) -> Finding:
    """A user's code runs in a sandbox, as it did when the witness was made."""
    if witness.claim_file and not named.claim_file:
        raise ClaimError(
            f"this witness was made with the claim file {witness.claim_file!r}; "
            "name that file after the witness to run it"
        )
    if witness.what_if and witness.what_if.algorithm and not named.algorithm:
        raise ClaimError(
            f"this witness was made with the algorithm {witness.what_if.algorithm!r}; "
            "name it with --algorithm to run it"
        )
    selected, limits = named.selected(witness, [witness.part]), named.limits
    if not selected.files or "::" in (named.claim_file or ""):
        return replay(selected.load(), witness)
    with pool_for(selected.named_files, selected.what_if, limits) as pool, pool.borrow() as sandbox:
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


def _certified(certificate: Certificate, named: Named) -> list[str]:
    """What the certificate proves, and of which code. Raises `RejectedError`."""
    proved = recheck(certificate.proof, certificate.certified, NAMED)
    if lacking := named.lacks(certificate):
        return [proved, f"its coefficients were not compared with any code; to do so, {lacking}"]
    part, *others = named.parts(certificate, [certificate.part]).values()
    if others:
        raise RejectedError("the statement has several parts, and it names none")
    if difference := mismatch(part, certificate):
        raise RejectedError(difference)
    return [proved, "its class, measure and coefficients are those of the statement's code"]


def _proved(saved: ProofFile, named: Named) -> list[str]:
    """What the file proves, and of which code. Raises `InvalidProofError`."""
    if not saved.proofs or not all(saved.proofs.values()):
        raise InvalidProofError("it has no argument")
    lines = []
    for part, cases in saved.proofs.items():
        for case in cases:
            check(case)
            claim = Notation(case.theory).statement(case.theory.claim, {"k": Step(True, 0)})
            lines.append(f"{part}{': ' * bool(part)}{claim}")
    if lacking := named.lacks(saved):
        return [*lines, f"it was not compared with any code; to do so, {lacking}"]
    parts = named.parts(saved, saved.proofs)
    if parts.keys() != saved.proofs.keys():
        raise InvalidProofError("the statement has other parts than the proof")
    for name, cases in saved.proofs.items():
        compare(parts[name], cases)
    return [*lines, "it proves the statement as its class, its claim and its code now read"]
