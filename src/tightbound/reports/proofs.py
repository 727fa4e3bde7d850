"""The proofs in a result, as files and in the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from tightbound.core.errors import ClaimError
from tightbound.proofs.errors import InvalidProofError
from tightbound.proofs.writing.lean import lean_file
from tightbound.proofs.writing.textbook import Page, as_text, page_of
from tightbound.reports import latex
from tightbound.reports.saved import to_json
from tightbound.results.finding import PartResult
from tightbound.results.proof_file import ProofFile
from tightbound.results.result import Result


def proof_names(id: str) -> tuple[str, str]:
    return f"proofs/{id}.json", f"proofs/{id}.lean"


@contextmanager
def _from_saved() -> Iterator[None]:
    try:
        yield
    except (InvalidProofError, RecursionError) as error:
        raise ClaimError(f"a proof in the results is damaged ({error}); verify it again") from None


def proof_files(result: Result) -> dict[str, bytes]:
    proofs = {part.name: part.proof for part in result.parts if part.proof}
    if not proofs:
        return {}
    saved = ProofFile(
        id=result.id, proofs=proofs, claim_file=result.claim_file, what_if=result.what_if
    )
    with _from_saved():
        lean = lean_file(result.id, proofs, [part.name for part in result.parts if not part.proof])
    return dict(zip(proof_names(result.id), (to_json(saved), lean.encode()), strict=True))


def proof_pages(part: PartResult) -> list[Page]:
    with _from_saved():
        return list(map(page_of, part.proof))


def proof_latex(part: PartResult) -> str:
    return latex.proof(proof_pages(part))


def proof_lines(result: Result, *, as_source: bool) -> Iterator[str]:
    """Each part with its proof, or with why it has none."""
    for part in result.parts:
        name = ":".join(filter(None, [result.id, part.name]))
        yield f"{name}: {part.verdict}" + (f": {part.reason}" if part.reason else "")
        if part.statement:
            yield f"  {part.statement.claim.text}"
        if part.proof:
            lines = proof_latex(part).splitlines() if as_source else as_text(part.proof)
            yield from (f"  {line}".rstrip() for line in ["", *lines])
        else:
            yield from (f"  {note}" for note in part.notes if note.startswith("No proof"))
            yield ""
