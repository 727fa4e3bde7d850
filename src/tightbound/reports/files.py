"""The files that a run's results become, by their names in the output folder."""

from collections.abc import Iterable

from tightbound.reports import junit, markdown
from tightbound.reports.certificates import certificate_files
from tightbound.reports.proofs import proof_files, proof_names
from tightbound.reports.saved import to_json
from tightbound.results.result import Results


def _page(results: Results) -> str:
    from tightbound.reports.page import render  # slow to import, and some commands write no page

    return render(results)


_RENDERERS = {"index.html": _page, "junit.xml": junit.render, "summary.md": markdown.render}


def witness_name(id: str) -> str:
    return f"witnesses/{id}.json"


def possible_names(ids: Iterable[str]) -> list[str]:
    return [
        "results.json",
        *_RENDERERS,
        *(n for id in ids for n in (witness_name(id), *proof_names(id))),
    ]


def data_files(results: Results) -> dict[str, bytes]:
    witnesses = {witness_name(r.id): to_json(r.witness) for r in results.results if r.witness}
    certificates = {k: v for r in results.results for k, v in certificate_files(r).items()}
    proofs = {k: v for r in results.results for k, v in proof_files(r).items()}
    return witnesses | certificates | proofs | {"results.json": to_json(results)}


def report_files(results: Results) -> dict[str, bytes]:
    return {name: render(results).encode() for name, render in _RENDERERS.items()}
