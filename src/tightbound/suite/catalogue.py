"""The statements of the installed courses, which are found through an entry point.

A course is a module, or a package of them. Its statements are its public theorems, and `course`
in it is their table. Declaring many takes a second, so a package may save an index of them.
"""

import hashlib
import json
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from tightbound.core.blame import cause_of
from tightbound.core.errors import ClaimError, unknown
from tightbound.results.course import Course

if TYPE_CHECKING:
    from tightbound.core.theorem import Theorem

GROUP = "tightbound.courses"
LECTURES = "cs295"  # the course that is meant when none is named
_INDEX = "_index.json"


class Heading(NamedTuple):
    id: str
    module: str
    expected: str
    source: str
    title: str


def catalogue(course: str = LECTURES) -> "list[Theorem]":
    """Every statement of an installed course, in its order."""
    return [get(heading.id) for heading in headings_in(course)]


def headings_in(course: str) -> list[Heading]:
    if course not in courses():
        raise unknown("course", course, courses())
    return _headings_of(courses()[course])


def get(id: str) -> "Theorem":
    """The catalogue's statement with this id, or with `ID:PART` one part of it."""
    name, _, part = id.partition(":")
    # A course may build on the lectures while it is being imported.
    known = {heading.id: heading for heading in headings_in(LECTURES)}
    if name not in known and name not in (known := headings()):
        raise unknown("statement", name, known)
    theorem = _declared(known[name].module)[name]
    return theorem.only(part) if part else theorem


def is_in_catalogue(theorem: "Theorem") -> bool:
    return theorem.id in headings() and get(theorem.id) is theorem


@cache
def headings() -> dict[str, Heading]:
    found: dict[str, Heading] = {}
    for heading in (heading for home in courses().values() for heading in _headings_of(home)):
        if (first := found.setdefault(heading.id, heading)) is not heading:
            homes = f"{first.module} and {heading.module}"
            raise ClaimError(f"the id {heading.id} is in both {homes}; uninstall or rename one")
    return found


def course_of(id: str) -> Course | None:
    """The table of the course that has this statement."""
    return _table(home) if (home := _home_of(id)) else None


def _home_of(id: str) -> str | None:
    homes = (home for home in courses().values() if any(h.id == id for h in _headings_of(home)))
    return next(homes, None)


def foreign_files(id: str) -> list[str]:
    """The source of a statement's course, if someone else wrote it. It is run as users' code is."""
    home = _home_of(id)
    if home is None or home.startswith("tightbound."):
        return []
    return [*map(str, _sources(home)), str(_imported(home).__file__)]


def save_index(package: str) -> None:
    """Until this is done again, a changed course is merely slower to list."""
    (_folder(package) / _INDEX).write_text(index_of(package), encoding="utf-8")


def index_of(package: str) -> str:
    rows = ",\n".join(json.dumps(heading, ensure_ascii=False) for heading in _gathered(package))
    return f'{{"digest": "{_digest(package)}", "headings": [\n{rows}\n]}}\n'


@cache
def courses() -> dict[str, str]:
    """The module of each, by name."""
    return dict(sorted((entry.name, entry.module) for entry in entry_points(group=GROUP)))


@cache
def _headings_of(home: str) -> list[Heading]:
    if _sources(home) and (index := _folder(home) / _INDEX).exists():
        saved = json.loads(index.read_bytes())
        if saved["digest"] == _digest(home):
            return [Heading(*row) for row in saved["headings"]]
    return _gathered(home)


def _gathered(home: str) -> list[Heading]:
    found = {
        id: Heading(id, module, theorem.expected, theorem.source, theorem.title)
        for module in (home, *(f"{home}.{path.stem}" for path in _sources(home)))
        for id, theorem in _declared(module).items()
    }
    order = table.ids if (table := _table(home)) else []
    return list(({id: found[id] for id in order if id in found} | found).values())


@cache
def _declared(module: str) -> "dict[str, Theorem]":
    from tightbound.core.theorem import Theorem

    public = [v for name, v in vars(_imported(module)).items() if not name.startswith("_")]
    listed = (theorem for v in public if isinstance(v, Course) for theorem in v.theorems)
    found: dict[str, Theorem] = {}
    for theorem in (v for v in (*public, *listed) if isinstance(v, Theorem)):
        if found.setdefault(theorem.id, theorem) is not theorem:
            raise ClaimError(f"{module} has two claims with the id {theorem.id}; rename one")
    return found


def _imported(module: str) -> ModuleType:
    try:
        return import_module(module)
    except Exception as error:
        raise ClaimError(
            f"the installed course {module} raised {cause_of(error)}; mend or uninstall it"
        ) from error


def _table(home: str) -> Course | None:
    is_apart = any(path.stem == "course" for path in _sources(home))
    return getattr(_imported(f"{home}.course" if is_apart else home), "course", None)


def _folder(home: str) -> Path:
    return Path(str(_imported(home).__file__)).parent


def _sources(home: str) -> list[Path]:
    is_package = hasattr(_imported(home), "__path__")
    return sorted(_folder(home).glob("[!_]*.py")) if is_package else []


def _digest(home: str) -> str:
    sources = "".join(path.read_text(encoding="utf-8") for path in _sources(home))
    return hashlib.sha256(sources.encode()).hexdigest()
