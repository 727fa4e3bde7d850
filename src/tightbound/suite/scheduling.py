"""Decides where the statements are checked: in this process, in sandboxes or on a cluster."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import NamedTuple

from tightbound.core.errors import ClaimError
from tightbound.results.result import Result
from tightbound.suite.cluster import Cluster
from tightbound.suite.local import Workers
from tightbound.suite.pool import Pool
from tightbound.suite.sandbox import unforeseen
from tightbound.suite.tasks import Check, Job
from tightbound.verification.resources import Limits


class Machines(NamedTuple):
    pool: Pool
    jobs: int | None = None  # None means all cores
    scheduler: str | None = None
    limits: Limits = Limits()


def _check_here(job: Job) -> Result:
    try:
        return Check(job)()
    except ClaimError:
        raise
    except Exception as error:
        return job.failure(unforeseen(error).reason)


def check_all(work: Sequence[Job], machines: Machines) -> Generator[tuple[Job, Result], None, None]:
    """The results as they finish."""
    pool, jobs, scheduler, limits = machines
    if not scheduler and 1 in (jobs, len(work)) and not any(job.shipments for job in work):
        yield from ((job, _check_here(job)) for job in work)
        return
    with ExitStack() as stack:
        workers = (
            Cluster(scheduler, limits, pool, stack)
            if scheduler
            else Workers(jobs, limits, pool, stack)
        )
        drivers = ThreadPoolExecutor(workers.count)
        stack.callback(drivers.shutdown, wait=False, cancel_futures=True)
        shares = len(work) < workers.count
        started = {drivers.submit(workers.result, Check(job, shares)): job for job in work}
        for future in as_completed(started):
            yield started[future], future.result()
