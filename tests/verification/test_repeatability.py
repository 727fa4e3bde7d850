"""One seed gives one result, wherever and however it is computed."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import LocalCluster

from tightbound.suite import claim_files
from tightbound.suite.claim_files import Shipment, claims_in
from tightbound.suite.cluster import Cluster
from tightbound.suite.pool import Pool
from tightbound.suite.selection import Selected
from tightbound.suite.tasks import Check, Job
from tightbound.verification.resources import Limits

METHODS = """
    import os, time

    def descent(f, x, step):
        # It notes which worker it ran under, and is slow until one of them has been killed.
        open(os.path.join({folder!r}, f"under-{{os.getppid()}}"), "w").close()
        if os.path.exists(os.path.join({folder!r}, "slow")):
            time.sleep(0.11)
        while True:
            x = x - step * f.grad(x)
            yield x
"""
CLAIMS = """
    import tightbound
    from {module} import descent

    slow = tightbound.get("gd.smooth").replace(
        id="slow", algorithm=descent, bound="0.999*L*R**2/(4*T+2)", at={{"T": 3, "d": 1}}
    )
"""
LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
SETTINGS = ("--effort", "quick", "--seed", "3")
BUILT_IN = ("gd.smooth.tight", "agd.smooth.nonconvex", *SETTINGS)


def timeless(run):
    assert run.status in (0, 1), run.err
    return [{**result, "seconds": 0} for result in run.results.values()]


@pytest.fixture
def claims(tmp_path, write):
    module = f"methods_{tmp_path.name}"
    write(f"{module}.py", METHODS.format(folder=str(tmp_path)))
    return write("claims.py", CLAIMS.format(module=module))


@pytest.mark.slow
def test_jobs_and_ci_change_nothing(cli):
    alone = cli("verify", *BUILT_IN, "--jobs", 1)
    expected = timeless(alone)
    for change in ({"CI": "true", "PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"}):
        environment = {k: v for k, v in os.environ.items() if k != "CI"} | change
        command = [sys.executable, "-m", "tightbound", "verify", *BUILT_IN, "--jobs", "2"]
        subprocess.run(command, env=environment, check=True, capture_output=True)
        assert timeless(alone) == expected


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_results(cli, claims):
    # The built-in statement is brief, so both workers are soon free for the claim's pieces.
    arguments = ("verify", claims, "convex.first-order.printed", *SETTINGS)
    expected = timeless(cli(*arguments, "--jobs", 1))
    Path("slow").touch()
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        pids = [worker.pid for worker in cluster.workers.values()]
        killed = []

        def kill_one_once_both_work():
            while cluster.status.name == "running" and not killed:
                if all(Path(f"under-{pid}").exists() for pid in pids):
                    os.kill(pids[0], signal.SIGKILL)
                    killed.append(pids[0])
                    Path("slow").unlink()
                time.sleep(0.02)

        threading.Thread(target=kill_one_once_both_work, daemon=True).start()
        run = cli(*arguments, "--scheduler", cluster.scheduler_address)
    assert killed
    assert timeless(run) == expected


@pytest.mark.slow
def test_a_cluster_runs_the_code_as_it_is_now_and_survives_its_faults(cli, write):
    write("edited_claims.py", CLAIMS.format(module="edited"))
    reasons = []
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **LOOPBACK) as cluster:
        for fault in ("raise KeyError('first')", "raise KeyError('second')", "os._exit(3)"):
            write("edited.py", f"import os\ndef descent(f, x, step):\n    {fault}\n    yield x\n")
            job = Job(
                Selected("slow", (), "edited_claims.py"),
                0,
                "quick",
                (Shipment.of("edited_claims.py"),),
            )
            with ExitStack() as stack:
                workers = Cluster(cluster.scheduler_address, Limits(), Pool(), stack)
                outcome = workers.perform(Check(job))
            reasons.append(outcome.reason)
    assert "first" in reasons[0]
    assert "second" in reasons[1]
    assert "exit status 3" in reasons[2]


def test_a_cluster_that_goes_down_gets_one_line_with_the_way_on(cli):
    with LocalCluster(n_workers=0, processes=False, **LOOPBACK) as cluster:
        address = cluster.scheduler_address

        def close_once_it_has_work():
            while cluster.status.name == "running" and not cluster.scheduler.tasks:
                time.sleep(0.02)
            cluster.close()

        closer = threading.Thread(target=close_once_it_has_work, daemon=True)
        closer.start()
        run = cli("verify", "gd.smooth", "--scheduler", address)
        closer.join()
    (message,) = (line for line in run.err.splitlines() if line.startswith("tightbound:"))
    assert run.status == 2
    assert f"the cluster at {address} failed" in message
    assert "--resume" in message


def test_a_shipment_loads_where_the_files_are_not(cli, claims, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(claim_files, "_arrived", {})
    shipment = Shipment.of(claims)
    for name in shipment.sources:
        Path(name).unlink()
        sys.modules.pop(Path(name).stem, None)
    shipment.unpack(tmp_path_factory.mktemp("elsewhere"))
    assert [theorem.id for theorem in claims_in(claims)] == ["slow"]


def test_a_scheduler_address_that_is_none_gets_one_line(cli):
    run = cli("verify", "gd.smooth", "--scheduler", "nonsense://")
    assert (run.status, run.err.count("\n")) == (2, 1)
