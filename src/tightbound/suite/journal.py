"""Finished results, saved one by one, so that an interrupted run can go on."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from tightbound.reports.folder import PRIVATE
from tightbound.reports.saved import read, to_json
from tightbound.results.finding import Verdict
from tightbound.results.result import Result, Results
from tightbound.suite.claim_files import digest_of
from tightbound.suite.tasks import Job


class Journal:
    """A result is found again only for the same statement, code, seed, effort and versions."""

    def __init__(self, out: Path, versions: Mapping[str, str]) -> None:
        self._folder, self._versions = out / PRIVATE / "finished", dict(versions)

    def add(self, job: Job, result: Result, code: Mapping[str, str]) -> None:
        """`code` has the digests of the modules that were imported by the time it finished."""
        self._folder.mkdir(parents=True, exist_ok=True)
        saved = Results(seed=job.seed, effort=job.effort, versions=self._versions, results=[result])
        unfinished = self._folder.with_name(f"saving-{os.getpid()}")
        imported = json.dumps(code if job.shipments else {}).encode()
        for path, content in zip(self._paths(job), (imported, to_json(saved)), strict=True):
            unfinished.write_bytes(content)
            unfinished.replace(path)

    def find(self, job: Job) -> Result | None:
        imported, saved = self._paths(job)
        try:
            code, result = json.loads(imported.read_bytes()), read(saved, Results).results[0]
        except (OSError, ValueError):  # never written, or damaged
            return None
        if not all(digest and digest == digest_of(Path(file)) for file, digest in code.items()):
            return None
        # An error may have come of a limit that has since been raised.
        return None if result.verdict is Verdict.ERROR else result

    def forget(self, jobs: Iterable[Job]) -> None:
        for path in (path for job in jobs for path in self._paths(job)):
            path.unlink(missing_ok=True)

    def _paths(self, job: Job) -> list[Path]:
        code = [shipment.digest for shipment in job.shipments]
        asked = job.seed, job.effort, job.proof, job.explains, job.audits, job.comparisons
        key = repr((job.selected, asked, code, self._versions))
        digest = hashlib.sha256(key.encode()).hexdigest()[:16]
        return [
            self._folder / f"{job.selected.id}.{digest}.{kind}" for kind in ("json.code", "json")
        ]
