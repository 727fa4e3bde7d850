"""How statements are arranged for a reader: a source's results, in the source's order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from tightbound.core.errors import ClaimError, unknown
from tightbound.core.saved import Saved
from tightbound.results.comparison import Comparison

if TYPE_CHECKING:
    from tightbound.core.theorem import Theorem


@runtime_checkable
class Listed(Protocol):
    """A theorem's heading. A course is read without SymPy, so that listing it is quick."""

    @property
    def id(self) -> str: ...
    @property
    def expected(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def title(self) -> str: ...


@dataclass(frozen=True, init=False)
class Entry(Saved):
    """One result of the source, with its statements or the reason that it has none.

    Args:
        label: what the source calls it, such as "Theorem 3.4".
        statements: the theorems that check it, or their ids. They are kept as ids.
        reason: why there is nothing to check, or which part the statements leave out.
    """

    label: str
    statements: list[str] = field(default_factory=list)
    reason: str = ""

    def __init__(
        self, label: str, statements: Listed | str | Sequence[Listed | str] = (), reason: str = ""
    ) -> None:
        _check_text(label, "an entry's label")
        given = [statements] if isinstance(statements, Listed | str) else statements
        given = _listed(given, (Listed, str), f"the statements of {label!r}", "theorems or ids")
        ids = [item.id if isinstance(item, Listed) else item for item in given]
        for id in ids:
            if id.split() != [id]:
                raise ClaimError(f"{label!r} lists {id!r}, which is no id; is it a reason=?")
        if not ids and not reason:
            raise ClaimError(f"{label!r} has no statements; list some, or say why in reason=")
        if reason:
            _check_text(reason, f"the reason of {label!r}")
        theorems = [item for item in given if isinstance(item, Listed)]
        vars(self).update(
            label=label, statements=list(dict.fromkeys(ids)), reason=reason, _theorems=theorems
        )


@dataclass(frozen=True)
class Section(Saved):
    """A lecture or a chapter, with its results in order."""

    title: str
    entries: list[Entry]

    def __post_init__(self) -> None:
        _check_text(self.title, "a section's title")
        entries = _listed(self.entries, (Entry,), f"the entries of {self.title!r}", "Entry objects")
        _check_distinct([entry.label for entry in entries], "entries", self.title)
        object.__setattr__(self, "entries", entries)


@dataclass(frozen=True)
class Course(Saved):
    """A table of a source's results. The report and `tightbound list` follow its order.

    Assign one to a public name in a claims file. It may list the file's own theorems and those
    of the catalogue.

    Args:
        title: the name of the lectures, book or paper.
        sections: its parts, in order.
        about: a few sentences of credit or warning, shown with the table.
        comparisons: rates to measure and draw side by side, for statements that it lists.

    >>> rates = Section(
    ...     "Week 1",
    ...     [Entry("Definition 1", reason="A definition."), Entry("Theorem 2", ["gd.smooth"])],
    ... )
    >>> Course("Convex optimisation", [rates]).ids
    ['gd.smooth']
    """

    title: str
    sections: list[Section]
    about: str = ""
    comparisons: list[Comparison] = field(default_factory=list)

    def __post_init__(self) -> None:
        _check_text(self.title, "a course's title")
        if self.about:
            _check_text(self.about, f"the about of {self.title!r}")
        what = f"the sections of {self.title!r}"
        sections = _listed(self.sections, (Section,), what, "Section objects")
        _check_distinct([section.title for section in sections], "sections", self.title)
        object.__setattr__(self, "sections", sections)
        what = f"the comparisons of {self.title!r}"
        comparisons = _listed(self.comparisons, (Comparison,), what, "Comparison objects")
        if comparisons:
            _check_distinct([each.title for each in comparisons], "comparisons", self.title)
        listed = [id.partition(":")[0] for id in self.ids]
        for contender in (c for each in comparisons for c in each.contenders if c.id not in listed):
            raise unknown(f"statement in the sections of {self.title!r}", contender.id, listed)
        object.__setattr__(self, "comparisons", comparisons)

    @property
    def entries(self) -> list[Entry]:
        """The entries of every section."""
        return [entry for section in self.sections for entry in section.entries]

    @property
    def ids(self) -> list[str]:
        """The id of each statement, in the order in which they first appear."""
        return list(dict.fromkeys(id for entry in self.entries for id in entry.statements))

    @property
    def theorems(self) -> "list[Theorem]":
        """The statements that were listed as objects. A course read from JSON has none."""
        return [theorem for entry in self.entries for theorem in vars(entry).get("_theorems", ())]

    def comparisons_of(self, id: str) -> tuple[Comparison, ...]:
        """Those in which the statement takes part."""
        return tuple(c for c in self.comparisons if any(each.id == id for each in c.contenders))


def _check_text(value: object, what: str) -> None:
    if not isinstance(value, str) or not value.strip():
        raise ClaimError(f"{what} must be some text, not {value!r:.60}")


def _listed(items: object, kinds: tuple[type, ...], what: str, wanted: str) -> list[Any]:
    if not isinstance(items, list | tuple):
        raise ClaimError(f"{what} must be a list of {wanted}, not {items!r:.60}")
    for item in items:
        if not isinstance(item, kinds):
            raise ClaimError(f"{what} must be {wanted}, but one is {item!r:.60}")
    return list(items)


def _check_distinct(names: list[str], kind: str, owner: str) -> None:
    if not names:
        raise ClaimError(f"{owner!r} has no {kind}; give it at least one")
    for name in names:
        if names.count(name) > 1:
            raise ClaimError(f"{owner!r} has two {kind} called {name!r}; merge or rename them")
