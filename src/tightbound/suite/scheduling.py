"""Decides where the statements are checked: in this process, in sandboxes or on a cluster."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack
from contextvars import copy_context
from typing import NamedTuple

from tightbound.core.errors import ClaimError
from tightbound.results.result import Result
from tightbound.suite.cluster import Cluster
from tightbound.suite.local import Workers
from tightbound.suite.pool import Pool
from tightbound.suite.progress import ReportingHost
from tightbound.suite.sandbox import unforeseen
from tightbound.suite.tasks import Check, Job
from tightbound.verification.resources import Limits
from tightbound.verification.trials.watch import host

_USUAL_SIZE = 100


class Machines(NamedTuple):
    pool: Pool
    jobs: int | None = None  # None means all cores
    scheduler: str | None = None
    limits: Limits = Limits()


def _is_small(job: Job, limits: Limits) -> bool:
    """A built-in statement at about its own sizes is quick, and far within the usual limits."""
    if job.shipments or limits.gigabytes < Limits.gigabytes:
        return False
    parts = job.selected.load().parts.values() if job.selected.what_if else ()
    sizes = (limit.rhs for part in parts for limit in part.at if limit.lhs.is_integer)
    return all(size.is_number and abs(size) <= _USUAL_SIZE for size in sizes)


def _check_here(job: Job, pool: Pool, limits: Limits) -> Result:
    check, context = Check(job), copy_context()
    context.run(host.set, ReportingHost(check.theorem, limits.seconds, pool.hear))
    try:
        return context.run(check)
    except ClaimError:
        raise
    except Exception as error:
        return job.failure(unforeseen(error).reason)


def check_all(
    work: Sequence[Job], machines: Machines, meanwhile: Callable[[], None]
) -> Generator[tuple[Job, Result], None, None]:
    """The results as they finish. `meanwhile` is work for this process, if it would only wait."""
    pool, jobs, scheduler, limits = machines
    if not scheduler and 1 in (jobs, len(work)) and all(_is_small(job, limits) for job in work):
        yield from ((job, _check_here(job, pool, limits)) for job in work)
        return
    with ExitStack() as stack:
        workers = (
            Cluster(scheduler, limits, pool, stack)
            if scheduler
            else Workers(jobs, limits, pool, stack)
        )
        checks = [Check(job, shares=workers.count > 1) for job in work]
        started = dict(zip(workers.start(checks), work, strict=True))
        meanwhile()
        for future in as_completed(started):
            yield started[future], future.result()
