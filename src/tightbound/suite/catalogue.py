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
from typing import TYPE_CHECKING, NamedTuple

from tightbound.core.errors import ClaimError, unknown
from tightbound.results.course import Course

if TYPE_CHECKING:
    from tightbound.core.theorem import Theorem

GROUP = "tightbound.courses"
_INDEX = "_index.json"


class Heading(NamedTuple):
    id: str
    module: str
    expected: str
    source: str
    title: str


def catalogue() -> "list[Theorem]":
    """Every statement of the installed courses, each in its own order."""
    return list(map(get, headings()))


def get(id: str) -> "Theorem":
    """The catalogue's statement with this id, or with `ID:PART` one part of it."""
    name, _, part = id.partition(":")
    if name not in headings():
        raise unknown("statement", name, headings())
    theorem = _declared(headings()[name].module)[name]
    return theorem.only(part) if part else theorem


def is_in_catalogue(theorem: "Theorem") -> bool:
    return theorem.id in headings() and get(theorem.id) is theorem


@cache
def headings() -> dict[str, Heading]:
    found: dict[str, Heading] = {}
    for heading in (heading for home in _homes() for heading in _headings_of(home)):
        if (first := found.setdefault(heading.id, heading)) is not heading:
            homes = f"{first.module} and {heading.module}"
            raise ClaimError(f"the id {heading.id} is in both {homes}; uninstall or rename one")
    return found


def course_of(id: str) -> Course | None:
    """The table of the course that has this statement."""
    homes = (home for home in _homes() if any(each.id == id for each in _headings_of(home)))
    return next(map(_table, homes), None)


def save_index(package: str) -> None:
    """Until this is done again, a changed course is merely slower to list."""
    (_folder(package) / _INDEX).write_text(index_of(package), encoding="utf-8")


def index_of(package: str) -> str:
    rows = ",\n".join(json.dumps(heading, ensure_ascii=False) for heading in _gathered(package))
    return f'{{"digest": "{_digest(package)}", "headings": [\n{rows}\n]}}\n'


@cache
def _homes() -> list[str]:
    return list(dict.fromkeys(e.module for e in sorted(entry_points(group=GROUP), key=str)))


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

    public = [v for name, v in vars(import_module(module)).items() if not name.startswith("_")]
    listed = (theorem for v in public if isinstance(v, Course) for theorem in v.theorems)
    return {v.id: v for v in (*public, *listed) if isinstance(v, Theorem)}


def _table(home: str) -> Course | None:
    is_apart = any(path.stem == "course" for path in _sources(home))
    return getattr(import_module(f"{home}.course" if is_apart else home), "course", None)


def _folder(home: str) -> Path:
    return Path(str(import_module(home).__file__)).parent


def _sources(home: str) -> list[Path]:
    is_package = hasattr(import_module(home), "__path__")
    return sorted(_folder(home).glob("[!_]*.py")) if is_package else []


def _digest(home: str) -> str:
    sources = "".join(path.read_text(encoding="utf-8") for path in _sources(home))
    return hashlib.sha256(sources.encode()).hexdigest()
