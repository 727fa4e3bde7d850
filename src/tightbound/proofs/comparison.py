"""Holds a saved proof to the statement and the code as they now are. It uses no solver."""

from dataclasses import replace

from tightbound.core.theorem import Theorem
from tightbound.proofs.checking.checker import check
from tightbound.proofs.errors import InvalidProofError, NoProofError
from tightbound.proofs.reading.statement import read
from tightbound.results.proof import Argument


def compare(theorem: Theorem, arguments: list[Argument]) -> None:
    """Raises `InvalidProofError` unless the lemmas also prove the statement as it now reads."""
    try:
        problems = read(theorem, end_apart=any(case.theory.case for case in arguments))
    except NoProofError as error:
        raise InvalidProofError(f"the statement can no longer be read: {error}") from None
    if len(problems) != len(arguments):
        raise InvalidProofError("the statement has other cases than the proof")
    for problem, argument in zip(problems, arguments, strict=True):
        *earlier, last = argument.lemmas
        lemmas = [*earlier, replace(last, statement=problem.theory.claim)]
        try:
            check(Argument(theory=problem.theory, lemmas=lemmas))
        except InvalidProofError as error:
            raise InvalidProofError(f"it does not fit the statement's code: {error}") from None
