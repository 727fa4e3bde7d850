"""Reads a statement, finds a proof of each of its cases, and has each checked."""

import re
from dataclasses import replace

from tightbound.core.theorem import Theorem
from tightbound.proofs.checking.checker import check
from tightbound.proofs.errors import InvalidProofError, NoProofError, PoleError
from tightbound.proofs.finding.program import Budget
from tightbound.proofs.finding.search import find
from tightbound.proofs.finding.window import names_in
from tightbound.proofs.reading.cases import Problem
from tightbound.proofs.reading.statement import closed_end, read
from tightbound.results.proof import Argument, Lemma, Theory

_MOST_REMEMBERED = 256
# By all that the search depends on.
_found: dict[tuple[str, float], list[Lemma] | NoProofError] = {}


def prove(theorem: Theorem, work: float, *, thorough: bool = False) -> list[Argument]:
    """One checked argument for each case. Raises `NoProofError`, with the reason."""
    try:
        return _arguments(read(theorem), work, thorough, closed_end(theorem) is not None)
    except PoleError:
        return _arguments(read(theorem, end_apart=True), work, thorough, False)


def _arguments(
    problems: list[Problem], work: float, thorough: bool, may_split: bool
) -> list[Argument]:
    arguments = []
    for problem in problems:
        key = (f"{problem.theory} {problem.hint} {thorough} {may_split}", work)
        if key not in _found:
            if len(_found) >= _MOST_REMEMBERED:
                _found.clear()
            try:
                _found[key] = find(problem, Budget(work, may_split), thorough=thorough)
            except NoProofError as error:
                _found[key] = error.with_traceback(None)
        if isinstance(lemmas := _found[key], NoProofError):
            raise type(lemmas)(*lemmas.args)
        argument = _trimmed(problem.theory, lemmas)
        try:
            check(argument)
        except InvalidProofError as error:
            raise NoProofError(f"the checker rejected the proof that was found: {error}") from None
        arguments.append(argument)
    return arguments


def _names(*texts: str) -> set[str]:
    return set().union(*map(names_in, texts))


def _trimmed(theory: Theory, lemmas: list[Lemma]) -> Argument:
    """Without the hypotheses, lemmas and definitions that the claim does not rest on."""
    used = {lemmas[-1].name}
    kept: list[Lemma] = []
    for lemma in reversed(lemmas):
        if lemma.name in used:
            kept.insert(0, lemma)
            for each in filter(None, (lemma.start, lemma.step)):
                texts = [*each.given, *each.facts, *each.facts.values(), *each.signs]
                used |= _names(lemma.statement, *texts, *each.squares, *each.squares.values())
    hypotheses = {name: h for name, h in theory.hypotheses.items() if name in used}
    premises = {name: h for name, h in theory.premises.items() if name in used}
    used |= _names(*(h.statement for h in (*hypotheses.values(), *premises.values())))
    heads = {d: re.split(r"\W", d)[0] for d in theory.definitions}
    for _ in heads:
        used |= _names(*(d for d, head in heads.items() if head in used))
    definitions = [d for d, head in heads.items() if head in used]
    names = {label: name for label, name in theory.names.items() if label in used}
    fewer = replace(
        theory, names=names, definitions=definitions, hypotheses=hypotheses, premises=premises
    )
    return Argument(theory=fewer, lemmas=kept)
