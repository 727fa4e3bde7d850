"""The files that a run's results become, by their names in the output folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tightbound.core.errors import ClaimError
from tightbound.proofs.errors import InvalidProofError
from tightbound.proofs.writing.lean import lean_file
from tightbound.reports import junit, markdown
from tightbound.reports.saved import to_json
from tightbound.results.certificate import Certificate, ProofFile
from tightbound.results.result import Result, Results


def _page(results: Results) -> str:
    from tightbound.reports.page import render  # slow to import, and some commands write no page

    with _from_saved_proofs():
        return render(results)


_RENDERERS = {"index.html": _page, "junit.xml": junit.render, "summary.md": markdown.render}


def witness_name(id: str) -> str:
    return f"witnesses/{id}.json"


def proof_names(id: str) -> tuple[str, str]:
    return f"proofs/{id}.json", f"proofs/{id}.lean"


def possible_names(ids: Iterable[str]) -> list[str]:
    own = (name for id in ids for name in (witness_name(id), *proof_names(id)))
    return ["results.json", *_RENDERERS, *own]


def certificate_files(result: Result) -> dict[str, bytes]:
    return {
        f"certificates/{result.id}/{part.name}{'.' * bool(part.name)}T{case.T}.json": to_json(
            Certificate(
                id=result.id,
                part=part.name,
                at=case.at,
                certified=case.certified,
                proof=case.proof,
                claim_file=result.claim_file,
                what_if=result.what_if,
            )
        )
        for part in result.parts
        for case in part.worst_case
        if case.proof is not None and case.certified is not None
    }


def _proof_files(result: Result) -> dict[str, bytes]:
    proofs = {part.name: part.proof for part in result.parts if part.proof}
    if not proofs:
        return {}
    saved = ProofFile(
        id=result.id, proofs=proofs, claim_file=result.claim_file, what_if=result.what_if
    )
    with _from_saved_proofs():
        lean = lean_file(result.id, proofs, [part.name for part in result.parts if not part.proof])
    return dict(zip(proof_names(result.id), (to_json(saved), lean.encode()), strict=True))


@contextmanager
def _from_saved_proofs() -> Iterator[None]:
    try:
        yield
    except (InvalidProofError, RecursionError) as error:
        raise ClaimError(f"a proof in the results is damaged ({error}); verify it again") from None


def data_files(results: Results) -> dict[str, bytes]:
    files = {witness_name(r.id): to_json(r.witness) for r in results.results if r.witness}
    for result in results.results:
        files |= certificate_files(result) | _proof_files(result)
    return files | {"results.json": to_json(results)}


def report_files(results: Results) -> dict[str, bytes]:
    return {name: render(results).encode() for name, render in _RENDERERS.items()}
