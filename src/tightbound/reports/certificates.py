"""The certificates in a result, as files."""

from tightbound.reports.saved import to_json
from tightbound.results.certificate import Certificate
from tightbound.results.result import Result


def certificate_name(id: str, part: str, horizon: int) -> str:
    return f"certificates/{id}/{part}{'.' * bool(part)}T{horizon}.json"


def certificate_files(result: Result) -> dict[str, bytes]:
    return {
        certificate_name(result.id, part.name, case.T): to_json(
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
