"""From the ids, patterns and files that a user names to the statements to check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain

from tightbound.core.binding import left_free
from tightbound.core.errors import ClaimError, unknown
from tightbound.core.theorem import Theorem
from tightbound.results.course import Course
from tightbound.results.finding import WhatIf
from tightbound.suite import what_if as changes
from tightbound.suite.catalogue import (
    LECTURES,
    course_of,
    courses,
    foreign_files,
    get,
    headings,
    headings_in,
)
from tightbound.suite.claim_files import claims_in, course_in
from tightbound.verification.search.space import refuse_past_limits


@dataclass(frozen=True)
class Selected:
    """A statement by reference, which another process can load for itself."""

    id: str
    parts: tuple[str, ...] = ()  # none means all
    claim_file: str | None = None
    what_if: WhatIf | None = None

    @property
    def files(self) -> list[str]:
        """The user's code that it runs."""
        return [*self.named_files, *([] if self.claim_file else foreign_files(self.id))]

    @property
    def named_files(self) -> list[str]:
        algorithm = self.what_if and self.what_if.algorithm
        return [file for file in (self.claim_file, (algorithm or "").rpartition(":")[0]) if file]

    def load(self) -> Theorem:
        if "::" in (self.claim_file or ""):
            from tightbound.suite.asserted import theorem_in_test

            declared = [theorem_in_test(str(self.claim_file), self.id)]
        elif self.claim_file:
            declared = _declared(self.claim_file, self.what_if)
        else:
            declared = [get(self.id)]
        known = {theorem.id: theorem for theorem in declared}
        if self.id not in known:
            raise unknown(f"statement in {self.claim_file}", self.id, known)
        theorem = known[self.id]
        if self.parts:
            theorem = theorem.with_parts({name: theorem.part(name) for name in self.parts})
        return changes.apply(theorem, self.what_if)


def files_named(targets: Sequence[str], what_if: WhatIf | None = None) -> list[str]:
    """The user's files that a command will load."""
    named = [*targets, (what_if.algorithm if what_if else None) or ""]
    return [file for file, _ in map(_file_and_pattern, named) if file]


def select(targets: Sequence[str], what_if: WhatIf | None = None) -> list[Selected]:
    """Nothing named means the lectures. Every mistake is raised here, before any work."""
    chosen: dict[str, Selected] = {}
    for found in (found for target in targets or [LECTURES] for found in _matches(target, what_if)):
        before = chosen.setdefault(found.id, found)
        if before.claim_file != found.claim_file:
            homes = " and ".join(s.claim_file or "the catalogue" for s in (before, found))
            raise ClaimError(f"the id {found.id} is in both {homes}; give one a new id")
        both = (*before.parts, *found.parts) if before.parts and found.parts else ()
        chosen[found.id] = replace(found, parts=tuple(dict.fromkeys(both)), what_if=what_if)
    # A whole built-in statement as it stands cannot be wrong, and its worker will load it.
    theorems = [s.load() for s in chosen.values() if s != Selected(s.id)]
    if what_if is not None:
        changes.check_applies(theorems, what_if)
    for theorem in theorems:
        refuse_past_limits(theorem)
    return list(chosen.values())


def course_for(selection: Sequence[Selected]) -> Course | None:
    """The first course in a claim file, or else that of the first statement that has one."""
    files = dict.fromkeys(selected.claim_file for selected in selection)
    own = (course_in(file) for file in files if file)
    installed = (course_of(selected.id) for selected in selection if not selected.claim_file)
    return next(filter(None, chain(own, installed)), None)


def _declared(file: str, what_if: WhatIf | None) -> list[Theorem]:
    with left_free(what_if.fit if what_if else None):
        return claims_in(file)


def _file_and_pattern(target: str) -> tuple[str | None, str]:
    file, is_file, inside = target.partition(".py:")
    return f"{file}.py" if is_file else target if target.endswith(".py") else None, inside


def _matches(target: str, what_if: WhatIf | None) -> Iterator[Selected]:
    file, inside = _file_and_pattern(target)
    if file:
        ids = [theorem.id for theorem in _declared(file, what_if)]
        for id in ids:
            if ids.count(id) > 1:
                raise ClaimError(f"{file} has two claims with the id {id}; give one a new id")
        return _among(ids, inside or "*", file)
    if target in courses():
        return (Selected(heading.id) for heading in headings_in(target))
    return _among(list(headings()), target, None)


def _among(ids: list[str], target: str, file: str | None) -> Iterator[Selected]:
    pattern, _, part = target.partition(":")
    matching = [id for id in ids if fnmatchcase(id, pattern)]
    if not matching:
        raise unknown("statement", pattern, ids)
    return (Selected(id, (part,) if part else (), file) for id in matching)
