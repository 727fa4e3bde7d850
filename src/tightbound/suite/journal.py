"""Finished results, saved one by one, so that an interrupted run can go on."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from tightbound.core.errors import ClaimError
from tightbound.reports.folder import PRIVATE
from tightbound.reports.saved import read, to_json
from tightbound.results.finding import Verdict
from tightbound.results.result import Result, Results
from tightbound.suite.tasks import Job


class Journal:
    """A result is found again only for the same statement, code, seed, effort and versions."""

    def __init__(self, out: Path, versions: Mapping[str, str]) -> None:
        self._folder, self._versions = out / PRIVATE / "finished", dict(versions)

    def add(self, job: Job, result: Result) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        saved = Results(seed=job.seed, effort=job.effort, versions=self._versions, results=[result])
        unfinished = self._folder.with_name(f"saving-{os.getpid()}")
        unfinished.write_bytes(to_json(saved))
        unfinished.replace(self._path(job))

    def find(self, job: Job) -> Result | None:
        try:
            result = read(self._path(job), Results).results[0]
        except ClaimError:  # never written, or damaged
            return None
        # An error may have come of a limit that has since been raised.
        return None if result.verdict is Verdict.ERROR else result

    def forget(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._path(job).unlink(missing_ok=True)

    def _path(self, job: Job) -> Path:
        code = [shipment.digest for shipment in job.shipments]
        asked = job.seed, job.effort, job.explains, job.audits, job.comparisons
        key = repr((job.selected, asked, code, self._versions))
        digest = hashlib.sha256(key.encode()).hexdigest()[:16]
        return self._folder / f"{job.selected.id}.{digest}.json"
