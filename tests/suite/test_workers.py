"""Faults outside an algorithm's own steps, and what a worker leaves behind."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tightbound.suite import process_tree, sandbox
from tightbound.verification import check as checking

PRELUDE = """
    import ctypes, os, re, subprocess, sys, threading
    import numpy as np
    import tightbound
    from tightbound import Quantity, Theorem, in_expectation
    from tightbound.problems import Function, Functions, StochasticBandit, gap, regret
    from tightbound.symbols import K, L, T

    _base = tightbound.get("gd.smooth").replace(at={"T": 2})

    def spin(*arguments):
        while True:
            pass

    def crash(*arguments):
        ctypes.string_at(0)

    def throw(error):
        raise error

    def descent(fault):
        def steps(f, x, step):
            while True:
                fault()
                x = x - step * f.grad(x)
                yield x
        return steps
"""
ELSEWHERE = """
    class Unpicklable(Exception):
        def __init__(self, first, second):
            super().__init__(first)
            self.lock = threading.Lock()

    class Undecided:
        def choose(self):
            spin()

        def observe(self, arm, reward):
            pass

    def on_family(id, made=int, value=np.sum):
        def family(draw, L):
            made()
            start = draw.signed("start", 10, 1, simplest=1)
            return Function(value=value, grad=value, minimiser=np.zeros(1), start=start)

        given = Functions("Own", L=L, families=[family], assumptions={"Any.": lambda f: (0, 1)})
        run = {"algorithm": descent(int), "params": {"step": 1 / L}, "at": {"T": 2}}
        return Theorem(id, given=given, measure=gap, bound=1, **run)

    def raising(id, error):
        return _base.replace(id=id, algorithm=descent(lambda: throw(error)))

    claims = [
        raising("unpicklable", Unpicklable("one", "two")),
        raising("unprintable", ValueError("\\udc80\\x1b[2J" + "x" * 10**6)),
        raising("interrupts", KeyboardInterrupt()),
        _base.replace(id="quantity", measure=Quantity("q", spin)),
        on_family("family", made=spin),
        on_family("function", value=crash),
        Theorem(
            "policy",
            given=StochasticBandit(K),
            algorithm=Undecided,
            measure=regret,
            bound=T / 2,
            holds=in_expectation,
        ),
    ]
"""
QUICK = ("--effort", "quick", "--jobs", "1")


def ends(pid, within=60):
    deadline = time.monotonic() + within
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    return False


@pytest.mark.slow
def test_a_fault_in_any_of_a_users_code_is_that_statements_error(cli, write):
    run = cli("verify", write("claims.py", PRELUDE + ELSEWHERE), "--time-limit", 2, *QUICK)
    reasons = {
        "unpicklable": "Unpicklable: one",
        "unprintable": r"\udc80\x1b[2J",
        "interrupts": "KeyboardInterrupt",
        "quantity": "over 2 s",
        "family": "over 2 s",
        "function": "Segmentation fault",
        "policy": "over 2 s",
    }
    assert (run.status, list(run.results)) == (1, list(reasons))
    assert len(run.out) < 20_000
    for name, words in reasons.items():
        assert run.results[name]["verdict"] == "error"
        assert words in run.results[name]["reason"]


@pytest.mark.slow
def test_a_wait_in_compiled_code_that_holds_the_gil_is_stopped(cli, write, monkeypatch):
    waiting = """
    def wait(*arguments):
        ctypes.PyDLL(None).sleep(1000)

    claims = [
        _base.replace(id="run", algorithm=descent(wait)),
        _base.replace(id="quantity", measure=Quantity("q", wait)),
    ]
    """
    monkeypatch.setattr(sandbox, "_PATIENCE", 3)
    run = cli("verify", write("claims.py", PRELUDE + waiting), "--time-limit", 1, *QUICK)
    assert ["over 1 s" in result["reason"] for result in run.results.values()] == [True, True]
    assert run.results["run"]["witness"]["at"]["T"] == 2


def test_an_exception_in_a_built_in_statement_spares_the_others(cli, monkeypatch):
    def check(theorem, real=checking.check, **options):
        return {}["missing"] if theorem.id == "gd.smooth" else real(theorem, **options)

    monkeypatch.setattr(checking, "check", check)
    run = cli("verify", "gd.smooth", "convex.first-order.printed", *QUICK)
    assert [result["verdict"] for result in run.results.values()] == ["error", "refuted"]
    assert "KeyError" in run.results["gd.smooth"]["reason"]


@pytest.mark.slow
def test_an_exit_is_replayed_and_its_helper_process_ends(cli, write):
    leaving = """
    def leave():
        helper = subprocess.Popen(["sleep", "1000"])
        with open("helpers", "a") as file:
            print(helper.pid, file=file)
        os._exit(0)

    steps = descent(leave)
    """
    algorithm = ("--algorithm", write("mine.py", PRELUDE + leaving) + ":steps")
    assert cli("verify", "gd.smooth", *algorithm, *QUICK).status == 1
    replay = ("replay", "tightbound-report/witnesses/gd.smooth.json", *algorithm)
    run = cli(*replay)
    assert (run.status, run.out.splitlines()[-1]) == (0, "reproduced")
    assert "exit status 0" in run.out
    assert [ends(int(pid)) for pid in Path("helpers").read_text().split()] == [True, True]

    write("mine.py", PRELUDE + "\n    steps = descent(lambda: print('mended'))")
    run = cli(*replay)
    assert run.status == 1
    assert "mended" in run.out


@pytest.mark.slow
def test_a_worker_stuck_in_compiled_code_does_not_outlive_a_killed_run(cli, write, tmp_path):
    backtracking = """
    def stick(run):
        with open("next", "w") as file:
            file.write(str(os.getpid()))
        os.rename("next", "stuck")
        re.match("(a+)+b", "a" * 99)

    claim = _base.replace(id="stuck", measure=Quantity("q", stick))
    """
    arguments = ["verify", write("claims.py", PRELUDE + backtracking), "--time-limit", "1"]
    command = [sys.executable, "-m", "tightbound", *arguments]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        while not Path("stuck").exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    assert ends(int(Path("stuck").read_text()))


@pytest.mark.slow
def test_the_memory_limit_counts_and_ends_a_child_process(cli, write):
    delegating = """
    def delegate():
        hoard = "import sys; kept = b'x' * 2**29; sys.stdin.read()"
        helper = subprocess.Popen(
            [sys.executable, "-c", hoard], stdin=subprocess.PIPE, start_new_session=True
        )
        with open("helper", "w") as file:
            print(helper.pid, file=file)
        helper.wait()

    claim = _base.replace(id="delegates", algorithm=descent(delegate))
    """
    run = cli("verify", write("claims.py", PRELUDE + delegating), "--memory-limit", 0.5, *QUICK)
    assert "over 0.5 GB of memory" in run.results["delegates"]["reason"]
    assert ends(int(Path("helper").read_text()))


def test_memory_that_forks_share_counts_once(monkeypatch):
    forking = """if True:
        import os, sys
        kept = b"x" * 2**27
        if all(os.fork() for _ in range(4)):
            print(flush=True)
        sys.stdin.read()
    """
    monkeypatch.setattr(process_tree, "_CENSUS", -1)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", forking], **pipes) as process:
        process.stdout.readline()
        assert 1 / 8 < process_tree.ProcessTree(process.pid).gigabytes() < 1 / 4


@pytest.mark.slow
def test_a_worker_is_kept_until_it_leaks(cli, write):
    leaking = """
    def holding(id, size):
        def hold():
            if not hasattr(sys, id):
                setattr(sys, id, b"x" * size)
                print(os.getpid())

        return _base.replace(id=id, algorithm=descent(hold), budget=0.1)

    claims = [holding("before", 0), holding("leaks", 2**29), holding("after", 0)]
    """
    run = cli("verify", write("claims.py", PRELUDE + leaking), "--memory-limit", 1, *QUICK)
    before, leaks, after = (int(r["notes"][-1].split()[-1]) for r in run.results.values())
    assert run.status == 0
    assert before == leaks != after


@pytest.mark.slow
def test_worst_case_survives_a_crash_that_describing_the_instance_repeats(cli, write):
    fragile = """
    given = tightbound.problems.SmoothConvex(L, tightbound.symbols.R)
    given.describe = crash
    claim = _base.replace(id="fragile", given=given, algorithm=descent(crash))
    """
    run = cli("worst-case", write("claims.py", PRELUDE + fragile))
    assert run.status == 1
    assert "Segmentation fault" in run.out


def test_a_report_built_into_another_runs_folder_leaves_none_of_its_witnesses(cli):
    cli("verify", "gd.smooth", "--bound", "L*R^2/100", "--at", "T=1", *QUICK)
    cli("verify", "gd.smooth", "--at", "T=1", "--out", "other", *QUICK)
    Path("tightbound-report/.tightbound/staging-killed").mkdir()
    run = cli("report", "other/results.json", "--out", "tightbound-report")
    assert (run.status, run.results["gd.smooth"]["verdict"]) == (0, "upheld")
    assert not Path("tightbound-report/witnesses").exists()
    assert not list(Path("tightbound-report/.tightbound").glob("staging-*"))


def test_an_id_in_saved_results_cannot_name_a_file_outside_the_folder(cli):
    cli("verify", "convex.first-order.printed", *QUICK)
    saved = json.loads(Path("tightbound-report/results.json").read_bytes())
    saved["results"][0]["id"] = "../../outside"
    Path("sent.json").write_text(json.dumps(saved))
    assert cli("report", "sent.json", "--out", "new").status == 2
    assert not Path("outside.json").exists()


def test_a_file_where_the_witnesses_go_is_noticed_before_any_work(cli, write, monkeypatch):
    monkeypatch.setattr(checking, "check", pytest.fail)
    run = cli("verify", "gd.smooth", "--out", Path(write("witnesses", "mine")).parent)
    assert (run.status, Path("witnesses").read_text()) == (2, "mine")
