"""Loads a user's Python file, for its claims or for one algorithm."""

import hashlib
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from tightbound.core.blame import is_users_file
from tightbound.core.errors import ClaimError, unknown
from tightbound.core.signature import Algorithm
from tightbound.core.theorem import Theorem
from tightbound.results.course import Course
from tightbound.suite.catalogue import get, is_in_catalogue
from tightbound.suite.user_modules import executed

_arrived: dict[str, Path] = {}  # where shipped files are, by the name that the user gave


@dataclass(frozen=True)
class Shipment:
    """A user's file, and the modules beside it that it imported, for another process to load."""

    file: str
    path: Path
    sources: Mapping[str, bytes]  # by path from the file's folder

    @classmethod
    def of(cls, file: str) -> "Shipment":
        path = Path(str(load(file).__file__))
        own = sorted(module for module in users_modules() if module.is_relative_to(path.parent))
        return cls(file, path, {p.relative_to(path.parent).as_posix(): p.read_bytes() for p in own})

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.sources).encode()).hexdigest()

    @property
    def arrived_files(self) -> list[str]:
        """Where `unpack` has put the sources."""
        return [str(_arrived[self.file].parent / name) for name in self.sources]

    def unpack(self, scratch: Path) -> None:
        # The originals come first where they can be reached, since data may lie beside them.
        folder, sources = self.path.parent, self.sources.items()
        if not all((folder / n).is_file() and (folder / n).read_bytes() == s for n, s in sources):
            folder = scratch / self.digest
            for name, source in sources:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(source)
        _arrived[self.file] = folder / self.path.name


def users_modules() -> set[Path]:
    """The files of those that this process has imported."""
    files = (getattr(m, "__dict__", {}).get("__file__") for m in list(sys.modules.values()))
    sources = (file for file in files if isinstance(file, str) and file.endswith(".py"))
    return {Path(file) for file in sources if is_users_file(file)}


def digest_of(path: Path, *, unless_after: float = math.inf) -> str:
    with suppress(OSError):
        if path.stat().st_mtime <= unless_after:
            return hashlib.sha256(path.read_bytes()).hexdigest()
    return ""


def load(file: str) -> ModuleType:
    path = _arrived.get(file) or Path(file).resolve()
    if not path.is_file():
        raise ClaimError(f"there is no file {file}; name a Python file that exists")
    return executed(path, path.read_bytes())


def claims_in(file: str) -> list[Theorem]:
    """The theorems that the file's public names hold, alone or in a list or dict."""
    found = [theorem for value in _public(file) for theorem in _theorems(value)]
    # A catalogue entry fetched to make a variant of is not one of the file's claims.
    found = [theorem for theorem in found if not is_in_catalogue(theorem)] or found
    if course := course_in(file):
        found += course.theorems
        known = {theorem.id for theorem in found}
        found += [get(id) for id in course.ids if id not in known]
    if not found:
        raise ClaimError(f"{file} has no claims; assign one, as in my_claim = Theorem(...)")
    return list(dict.fromkeys(found))


def course_in(file: str) -> Course | None:
    courses = [value for value in _public(file) if isinstance(value, Course)]
    if len(courses) > 1:
        raise ClaimError(f"{file} has {len(courses)} courses; a report follows one, so keep one")
    return courses[0] if courses else None


def _public(file: str) -> list[object]:
    return [value for name, value in vars(load(file)).items() if not name.startswith("_")]


def _theorems(value: object) -> Iterator[Theorem]:
    entries = value.values() if isinstance(value, Mapping) else value
    if isinstance(value, Theorem):
        yield value
    elif isinstance(value, list | tuple | dict):
        yield from (entry for entry in entries if isinstance(entry, Theorem))  # type: ignore[attr-defined]


def algorithm_in(reference: str) -> Algorithm:
    """The function or class that `FILE.py:NAME` names."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name:
        raise ClaimError(f"--algorithm takes FILE.py:NAME, not {reference!r}")
    callables = {
        k: v for k, v in vars(load(file)).items() if callable(v) and not k.startswith("__")
    }
    if name not in callables:
        raise unknown(f"algorithm in {file}", name, callables)
    algorithm: Algorithm = callables[name]
    return algorithm
