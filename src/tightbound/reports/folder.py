"""The output folder. It holds one run, and tightbound touches only files that it wrote itself."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile

from filelock import FileLock

from tightbound.core.errors import ClaimError

PRIVATE = ".tightbound"
_STAGING = "staging-"


class Folder:
    """A manifest lists the files that were written here, each with the digests it may have."""

    def __init__(self, path: Path) -> None:
        self.path, self._manifest = path, path / PRIVATE / "written.json"

    def reserve(self, names: Iterable[str]) -> None:
        """Make sure, before any work is done, that these files can be written."""
        with self._locked():
            self._check(list(names))

    def write(self, files: Mapping[str, bytes], *, keep_others: bool = False) -> None:
        """Nothing is replaced until everything is on the disk."""
        with self._locked():
            self._check(list(files))
            self._replace(files, keep_others)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Runs that share the folder take turns, so that it always holds the whole of one."""
        with ExitStack() as stack:
            try:
                self._manifest.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self._manifest.with_name("lock")))
            except OSError as error:
                raise _unwritable(self.path, error) from None
            yield

    def _check(self, names: list[str]) -> None:
        written = self._written()
        for name in names:
            if not _is_inside(name):
                raise ClaimError(f"{name} would lie outside {self.path}; the results are damaged")
            if os.path.lexists(self.path / name) and not self._is_ours(name, written):
                raise ClaimError(
                    f"{self.path / name} is not as tightbound wrote it, so it will not be "
                    "replaced; move it, or choose another folder with --out"
                )
        for folder in {self._manifest.parent, *((self.path / name).parent for name in names)}:
            try:
                if os.path.lexists(folder):
                    TemporaryFile(dir=folder).close()
            except OSError as error:
                raise _unwritable(folder, error) from None

    def _replace(self, files: Mapping[str, bytes], keep_others: bool) -> None:
        before = self._written()
        after = {name: [_digest(content)] for name, content in files.items()}
        # Whenever we are stopped, each file is then known as ours in its old form or its new.
        either = {name: before.get(name, []) + after.get(name, []) for name in before | after}
        manifests = [either, before | after if keep_others else after]
        contents = [*files.values(), *(json.dumps(m, indent=1).encode() for m in manifests)]
        for abandoned in self._manifest.parent.glob(f"{_STAGING}*"):  # by a run that was killed
            shutil.rmtree(abandoned, ignore_errors=True)
        with TemporaryDirectory(prefix=_STAGING, dir=self._manifest.parent) as staging:
            *staged, interim, final = (
                _store(Path(staging, str(index)), content) for index, content in enumerate(contents)
            )
            for name in files:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            interim.replace(self._manifest)
            for name in before.keys() - after.keys():
                if not keep_others and self._is_ours(name, before):
                    (self.path / name).unlink()
                    self._prune(name, files)
            for name, file in zip(files, staged, strict=True):
                file.replace(self.path / name)
            final.replace(self._manifest)

    def _prune(self, removed: str, wanted: Iterable[str]) -> None:
        """Remove the folders that held nothing but this file."""
        for folder in PurePosixPath(removed).parents[:-1]:
            if not any(name.startswith(f"{folder}/") for name in wanted):
                with suppress(OSError):
                    (self.path / folder).rmdir()

    def _written(self) -> dict[str, list[str]]:
        try:
            listed = json.loads(self._manifest.read_bytes()).items()
        except (OSError, ValueError, AttributeError):
            return {}
        # A folder may have come from someone else, so its manifest must not reach outside it.
        return {
            name: digests
            for name, digests in listed
            if _is_inside(name) and isinstance(digests, list)
        }

    def _is_ours(self, name: str, written: Mapping[str, list[str]]) -> bool:
        file = self.path / name
        is_plain = file.is_file() and not file.is_symlink()
        return is_plain and _digest(file.read_bytes()) in written.get(name, [])


def _unwritable(folder: Path, error: OSError) -> ClaimError:
    return ClaimError(
        f"cannot write to {folder} ({error.strerror}); choose another folder with --out"
    )


def _is_inside(name: str) -> bool:
    return not PurePosixPath(name).is_absolute() and ".." not in PurePosixPath(name).parts


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _store(path: Path, content: bytes) -> Path:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return path
