"""tightbound replay"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from tightbound.cli import options
from tightbound.verification.resources import Limits


def replay(
    file: Annotated[Path, Argument(metavar="WITNESS.json | CERTIFICATE.json | PROOF.json")],
    claim_file: Annotated[
        str | None, Argument(metavar="[FILE.py]", help="The claim file that it was made with.")
    ] = None,
    algorithm: options.Algorithm = None,
    time_limit: options.TimeLimit = Limits.seconds,
    memory_limit: options.MemoryLimit = Limits.gigabytes,
) -> int:
    """Run a witness again, or recheck a certificate or a proof.

    The exit status is 0 if it still shows what it showed.
    """
    fields = _fields(file)
    is_certificate = {"proof", "certified"} & fields
    repeat = _recheck_proof if "proofs" in fields else _recheck if is_certificate else _rerun
    return repeat(file, claim_file, algorithm, Limits(time_limit, memory_limit))


def _fields(file: Path) -> set[str]:
    try:
        return set(json.loads(file.read_bytes()).keys())
    except (OSError, ValueError, RecursionError, AttributeError):
        return set()  # reading it as a witness says what is wrong


def _recheck(file: Path, claim_file: str | None, algorithm: str | None, limits: Limits) -> int:
    from tightbound.pep.checker import RejectedError
    from tightbound.reports.saved import read
    from tightbound.results.certificate import Certificate
    from tightbound.suite.replaying import recheck_certificate

    certificate = read(file, Certificate)
    try:
        lines = recheck_certificate(certificate, claim_file, algorithm, limits)
    except RejectedError as error:
        print(f"{certificate.id}: certificate rejected: {error}")
        return 1
    print(f"{certificate.id}: certificate accepted, in exact rationals", *lines, sep="\n  ")
    return 0


def _recheck_proof(
    file: Path, claim_file: str | None, algorithm: str | None, limits: Limits
) -> int:
    from tightbound.proofs.errors import InvalidProofError
    from tightbound.reports.saved import read
    from tightbound.results.proof_file import ProofFile
    from tightbound.suite.replaying import recheck_proof

    saved = read(file, ProofFile)
    try:
        lines = recheck_proof(saved, claim_file, algorithm, limits)
    except InvalidProofError as error:
        print(f"{saved.id}: proof rejected: {error}")
        return 1
    print(f"{saved.id}: proof accepted, in exact arithmetic", *lines, sep="\n  ")
    return 0


def _rerun(file: Path, claim_file: str | None, algorithm: str | None, limits: Limits) -> int:
    from tightbound.reports.saved import read
    from tightbound.results.finding import Verdict, Witness
    from tightbound.results.summary import explain
    from tightbound.suite.replaying import rerun_witness

    witness = read(file, Witness)
    finding = rerun_witness(witness, claim_file, algorithm, limits)
    if finding.verdict is Verdict.INCONCLUSIVE:
        print(f"{witness.id}: not reproduced: {finding.reason}")
        return 1
    print(explain(witness.id, finding))
    is_same = (finding.verdict is Verdict.ERROR) == (not witness.confirmed)
    print("reproduced" if is_same else "not reproduced: the outcome has changed")
    return 0 if is_same else 1
