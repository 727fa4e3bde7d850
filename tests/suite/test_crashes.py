"""Faulty code, interruptions and other people's files cost nothing but themselves."""

import errno
import os
import re
import signal
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import psutil
import pytest
import sympy

import tightbound
from tightbound.core.expressions import parse
from tightbound.suite.progress import Board
from tightbound.verification import check as checking
from tightbound.verification.trials.watch import Host, host

FAULTS = """
    import ctypes, os, sys, time
    import numpy as np
    import tightbound

    def faulty(name, fault):
        def descent(f, x, step):
            while True:
                fault()
                x = x - step * f.grad(x)
                yield x
        return tightbound.get("gd.smooth").replace(id=name, algorithm=descent, at={"T": 2})

    def spin():
        while True:
            try:
                sum(range(1000))
            except Exception:
                pass

    def flood():
        while True:
            print("x" * 10**6)

    def hoard(kept=[]):
        while True:
            kept.append(np.ones(10**7))
            time.sleep(0.01)

    claims = [
        faulty("raises", lambda: 1 / 0),
        faulty("exits", sys.exit),
        faulty("asks", input),
        faulty("vanishes", lambda: os._exit(0)),
        faulty("crashes", lambda: ctypes.string_at(0)),
        faulty("spins", spin),
        faulty("sleeps", lambda: time.sleep(1000)),
        faulty("floods", flood),
        faulty("hoards", hoard),
        faulty("sound", lambda: print("a step")),
    ]
"""
TOO_TIGHT = ("verify", "gd.smooth", "--bound", "L*R^2/100", "--at", "T=1", "--effort", "quick")
SOUND = ("verify", "gd.smooth", "--at", "T=1", "--effort", "quick")
FOLDER = Path("tightbound-report")


def visible_files():
    files = (path for path in FOLDER.rglob("*") if ".tightbound" not in path.parts)
    return {path: path.read_bytes() for path in files if path.is_file()}


@pytest.mark.slow
def test_each_fault_costs_only_its_own_statement(cli, write):
    limits = ("--time-limit", 3, "--memory-limit", 0.5)
    run = cli("verify", write("faults.py", FAULTS), "--effort", "quick", *limits)
    results = run.results
    assert run.status == 1
    assert len(run.out) < 20_000
    assert results.pop("sound")["verdict"] == "upheld"
    reasons = {
        "raises": "ZeroDivisionError",
        "exits": "SystemExit",
        "asks": "EOFError",
        "vanishes": "exit status 0",
        "crashes": "Segmentation fault",
        "spins": "over 3 s",
        "sleeps": "over 3 s",
        "floods": "printed over",
        "hoards": "memory",
    }
    for name, words in reasons.items():
        assert results[name]["verdict"] == "error"
        assert words in results[name]["reason"]
        assert results[name]["witness"]["at"]["T"] == 2


def test_a_hang_is_an_error_outside_the_command_line_too():
    def stuck(f, x):
        while True:
            f(x)
        yield x

    token = host.set(Host(time_limit=0.3))
    result = tightbound.check(tightbound.get("gd.smooth").replace(algorithm=stuck))
    host.reset(token)
    assert (result.verdict, result.witness is None) == ("error", False)


def test_no_stale_witness_is_left_and_no_other_file_is_touched(cli):
    cli(*TOO_TIGHT)
    assert (FOLDER / "witnesses/gd.smooth.json").exists()
    mine = [FOLDER / "notes.txt", FOLDER / "witnesses/mine.json"]
    for path in mine:
        path.write_text("mine")
    assert cli(*SOUND).status == 0
    assert not (FOLDER / "witnesses/gd.smooth.json").exists()
    assert [path.read_text() for path in mine] == ["mine", "mine"]


@pytest.mark.parametrize("name", ["index.html", "results.json", "witnesses/gd.smooth.json"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_file_that_is_not_ours_is_never_replaced(cli, name, after_a_run):
    if after_a_run:
        cli(*TOO_TIGHT)
    (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
    (FOLDER / name).write_text("mine")
    before = visible_files()
    run = cli(*SOUND)
    assert (run.status, visible_files()) == (2, before)
    assert name in run.err


def test_a_file_cannot_be_the_folder(cli, write):
    run = cli(*SOUND, "--out", write("taken", "mine"))
    assert (run.status, Path("taken").read_text()) == (2, "mine")


def test_a_full_disk_leaves_the_earlier_report_and_the_finished_results(cli, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    cli(*TOO_TIGHT)
    before = visible_files()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        run = cli(*SOUND)
    assert (run.status, visible_files()) == (2, before)
    assert "No space left" in run.err
    assert "1 of 1" in cli(*SOUND, "--resume").err
    assert visible_files() != before


GATED = """
    import os, time
    import tightbound

    def descent(f, x, step):
        while True:
            x = x - step * f.grad(x)
            yield x

    def gated(f, x, step):
        while not os.path.exists("open"):
            open("waiting", "w").close()
            time.sleep(0.05)
        yield from descent(f, x, step)

    first = tightbound.get("gd.smooth").replace(id="first", algorithm=descent, at={"T": 1, "d": 1})
    second = first.replace(id="second", algorithm=gated)
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_an_interrupted_run_resumes(cli, write, stop):
    cli(*TOO_TIGHT)
    before = visible_files()
    arguments = ["verify", write("claims.py", GATED), "--jobs", "1", "--effort", "quick"]
    process = subprocess.Popen(
        [sys.executable, "-m", "tightbound", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        # A test runner in the background may have had Ctrl-C turned off.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: Path("waiting").exists() and list(FOLDER.glob(".tightbound/finished/*")))
    workers = psutil.Process(process.pid).children()
    process.send_signal(stop)
    said = process.communicate(timeout=60)[1]
    assert stop == signal.SIGKILL or said.splitlines() == [
        "tightbound: stopped; 1 of 2 results are saved; add --resume to go on"
    ]
    wait_for(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    assert visible_files() == before

    Path("open").touch()
    resumed = cli(*arguments, "--resume")
    assert (resumed.status, list(resumed.results)) == (0, ["first", "second"])
    assert "1 of 2" in resumed.err


@pytest.mark.slow
def test_resume_does_not_reuse_a_result_of_other_code_or_another_seed(cli, write, monkeypatch):
    arguments = ["verify", write("claims.py", GATED) + ":first", "--effort", "quick"]
    stopped_before_the_report(cli, monkeypatch, *arguments)
    assert "0 of 1" in cli(*arguments, "--resume", "--seed", 1).err
    assert "0 of 1" in cli("prove", *arguments[1:], "--resume").err
    write("claims.py", GATED.replace("x - step", "x + 3 * step"))
    assert cli(*arguments, "--resume").results["first"]["verdict"] == "refuted"


@pytest.mark.slow
def test_resume_sees_a_change_in_a_module_that_is_imported_late(cli, write, monkeypatch):
    late = GATED.replace("x - step", "x - __import__('late_factor').FACTOR * step")
    write("late_factor.py", "FACTOR = 1")
    arguments = ["verify", write("late.py", late) + ":first", "--effort", "quick", "--resume"]
    for _ in range(2):
        stopped = stopped_before_the_report(cli, monkeypatch, *arguments)
    assert "with 1 of 1" in stopped.err
    write("late_factor.py", "FACTOR = -3")
    assert cli(*arguments).results["first"]["verdict"] == "refuted"


@pytest.mark.slow
def test_ctrl_c_shows_how_close_a_statement_had_come(cli, monkeypatch):
    def interrupt(board, progress):
        board.running[progress.id] = progress
        if (progress.ratio or 0) > 0.4:
            raise KeyboardInterrupt

    monkeypatch.setattr(Board, "update", interrupt)
    for limit in (4, 3):  # in this process, and in a sandbox
        run = cli("verify", "gd.smooth", "--bound", "L*R^2/(2*T+1)", "--memory-limit", limit)
        assert run.status == 130
        assert re.match(r"gd.smooth: [\d,]+ instances, ratio 0\.[45]\d* at T = \d+, L = ", run.err)


@pytest.mark.slow
def test_the_memory_limit_holds_for_a_built_in_statement(cli):
    large = ("--at", "d=10000", "--at", "T=900", "--memory-limit", 0.25)
    result = cli("verify", "gd.smooth", *large).results["gd.smooth"]
    assert (result["verdict"], "0.25 GB of memory" in result["reason"]) == ("error", True)


def stopped_before_the_report(cli, monkeypatch, *arguments):
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: os.close(-1))
        run = cli(*arguments)
    assert (run.status, "1 of 1 results are saved" in run.err) == (2, True)
    return run


def test_resume_checks_an_error_again(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checking, "check", lambda *arguments, **options: 1 / 0)
        stopped_before_the_report(cli, patch, *SOUND)
    run = cli(*SOUND, "--resume")
    assert (run.status, run.results["gd.smooth"]["verdict"]) == (0, "upheld")
    assert "0 of 1" in run.err


def test_a_resumed_audit_keeps_its_own_results_and_not_those_of_verify(cli, monkeypatch):
    audit = ("audit", *SOUND[1:], "--resume")
    stopped_before_the_report(cli, monkeypatch, *SOUND)
    stopped_before_the_report(cli, monkeypatch, *audit)
    monkeypatch.setattr(checking, "check", pytest.fail)
    run = cli(*audit)
    assert (run.status, "1 of 1" in run.err) == (0, True)
    assert run.results["gd.smooth"]["parts"][0]["audit"]["tightened"]["outcome"] == "caught"
    assert "tightened bounds: 1 of 1 caught" in run.out


@pytest.mark.parametrize(
    "option",
    [
        "--bound=harmonic(999999)",
        "--bound=floor(exp(999999))",
        "--bound=floor(pi**99999)",
        "--bound=exp(exp(exp(99)))",
        "--at=L=1e400",
        "--at=L=10**400",
        "--bound=1e-999999999",
        "--bound=0E999999999999999999999",
        "--bound=L*1e-900*1e-900*1e-900*1e-900*1e-900",
    ],
)
def test_a_number_past_the_limits_is_refused(cli, option):
    run = cli("verify", "gd.smooth", option)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert "over the limit" in run.err


def test_a_symbol_that_floats_would_take_for_zero_is_refused(cli):
    run = cli("verify", "gd.smooth", "--at=L=1e-400")
    assert (run.status, "1e-308" in run.err) == (2, True)


@pytest.mark.parametrize("decimal", ["1e-400", "0.100000000000000000001", "1_0.5E+1", ".5", "2."])
def test_a_decimal_is_read_as_typed(decimal):
    assert parse(f"η × {decimal}", "it", {"η": sympy.S.One}) == Fraction(decimal)


def test_a_bound_below_all_floats_is_recorded_as_it_is(cli):
    run = cli("verify", "gd.smooth", "--bound", "1e-400", "--at", "T=1", "--effort", "quick")
    assert run.results["gd.smooth"]["witness"]["claim"] == f"gap <= 1/{10**400}"


@pytest.mark.parametrize("tower", ["exp(-exp(T))", "exp(-exp(exp(T)))", "1/T^T^T^T"])
def test_a_true_bound_with_a_tower_of_exponents_is_upheld(cli, tower):
    bound = f"L*R^2*(1 + {tower})"
    assert cli("verify", "gd.smooth", "--bound", bound, "--effort", "quick").status == 0


@pytest.mark.parametrize("bound", ["1/T^T^T", "1/T^T^T^T^T", "exp(-exp(exp(exp(T))))"])
def test_a_power_too_long_for_rationals_is_confirmed_in_many_digits(cli, bound):
    run = cli("verify", "gd.smooth", "--bound", bound, "--at", "T=9", "--effort", "quick")
    assert run.results["gd.smooth"]["verdict"] == "refuted"
    assert "digits" in run.results["gd.smooth"]["witness"]["confirmed"]
