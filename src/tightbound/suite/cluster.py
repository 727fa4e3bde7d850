"""Checks statements in sandboxes on the workers of a Dask cluster."""

import atexit
import sys
import threading
import uuid
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from tightbound.core.errors import ClaimError
from tightbound.suite.cores import usable_cores
from tightbound.suite.local import Workers
from tightbound.suite.pool import Pool
from tightbound.suite.tasks import Check, Task
from tightbound.verification.resources import Limits

_on_this_worker = Pool()
atexit.register(_on_this_worker.close)


def _perform_on_cluster(task: Task, limits: Limits, run: str) -> Any:
    return _on_this_worker.perform(task, limits, run=run)


class Cluster(Workers):
    """A built-in statement goes to the cluster whole. A user's is steered from here."""

    def __init__(self, address: str, limits: Limits, pool: Pool, stack: ExitStack) -> None:
        try:
            from distributed import Client
            from distributed.comm import resolve_address
        except ImportError:
            raise ClaimError("--scheduler needs Dask; pip install distributed") from None
        try:
            resolve_address(address)  # a client that fails on its address hangs at exit
            self._client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise ClaimError(
                f"no Dask scheduler answers at {address} ({error}); "
                "start one, and give its address as tcp://HOST:PORT"
            ) from None
        super().__init__(max(sum(self._client.nthreads().values()), 2), limits, pool, stack)
        self._address, self._run = address, uuid.uuid4().hex
        if not self._client.nthreads():
            print(f"waiting for a worker to join {address}", file=sys.stderr)
        self._steering, self._helpers = threading.Semaphore(usable_cores()), self._threads()

    def perform(self, task: Task) -> Any:
        try:
            given = task, self.limits, self._run
            return self._client.submit(_perform_on_cluster, *given, pure=False).result()
        except Exception as error:
            raise ClaimError(
                f"the cluster at {self._address} failed ({type(error).__name__}: {error}); "
                "see that it is up, with this version of tightbound on each worker, "
                "and add --resume to go on"
            ) from None

    def _outcome(self, check: Check) -> Any:
        if not check.job.shipments:
            return self.perform(replace(check, shares=False))
        with self._steering:
            # What waits in the cluster's queue cannot be taken back, and would hold up the rest.
            return super()._outcome(replace(check, works_ahead=False))

    def _idle(self) -> int:
        return self.count
