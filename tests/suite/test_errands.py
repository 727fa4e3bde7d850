"""Idle workers help a check, and change nothing in its result."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
from distributed import LocalCluster

from tightbound.suite.errands import Errands
from tightbound.suite.local import Workers
from tightbound.suite.selection import Selected
from tightbound.suite.tasks import Errand, Job

ERRAND = Errand(Job.without_search(Selected("gd.smooth")), "", print, ())
CLAIM = """
    import os
    from itertools import count

    from tightbound import Theorem
    from tightbound.problems import SmoothConvex, gap
    from tightbound.symbols import T

    def method(f, x):
        for k in count(1):
            x = x - {step} * f.grad(x)
            yield x

    claim = Theorem(
        "mine", given=SmoothConvex(1, 1), algorithm=method, measure=gap, bound={bound},
        searched={{T: (1, 6)}},
    )
"""
TOSSES = """
    import time
    import numpy as np
    from tightbound import Theorem, in_expectation
    from tightbound.problems import FiniteSum, SmoothConvex, gap

    def method(f, x):
        time.sleep(0.002)
        yield x - np.random.choice([0.5, 1]) * f.grad(x)

    claim = Theorem(
        "mine", given=FiniteSum(SmoothConvex(1, 1)), algorithm=method, measure=gap, bound=0.01,
        holds=in_expectation, at={"T": 1, "d": 1},
    )
"""


@pytest.fixture
def helper():
    with ThreadPoolExecutor(1) as threads:
        yield threads


def answered(helper, perform):
    errands = Errands(helper, perform, lambda: 1)
    number = errands.offer(ERRAND)
    helper.submit(int).result()
    return errands.collect(number)


def test_an_idle_worker_declares_the_statement_and_then_answers(helper):
    tasks = []
    assert answered(helper, lambda task: tasks.append(type(task).__name__) or 7) == 7
    assert tasks == ["Declare", "Errand"]


@pytest.mark.parametrize("perform", [lambda task: KeyError(), lambda task: {}[0]])
def test_an_errand_that_fails_is_left_to_the_check(helper, perform):
    assert answered(helper, perform) is None


@pytest.mark.parametrize("ends", [False, True])
def test_nobody_waits_for_a_busy_worker_or_works_for_a_check_that_has_gone_on(helper, ends):
    free, tasks = Event(), []
    helper.submit(free.wait)
    with closing(Errands(helper, tasks.append, lambda: 1)) as errands:
        number = errands.offer(ERRAND)
        assert ends or errands.collect(number) is None
    free.set()
    helper.submit(int).result()
    assert tasks == []


@pytest.fixture
def eager(monkeypatch):
    """Every errand is done elsewhere, however slow the helper. Lists the work that was."""
    done, collect, perform = [], Errands.collect, Workers.perform

    def patiently(errands, number):
        errands._outcomes[number].result()
        return collect(errands, number)

    def noting(workers, task):
        if isinstance(outcome := perform(workers, task), tuple):
            done.append(task.work.__name__)
        return outcome

    monkeypatch.setattr(Errands, "collect", patiently)
    monkeypatch.setattr(Workers, "perform", noting)
    return done


def result(cli, file, *options):
    return cli("verify", file, *options).results["mine"] | {"seconds": 0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "verdict", "errands"),
    [
        (CLAIM.format(step=1, bound="1 / (2 * T)"), "proved", {"_attempt", "usual_table"}),
        (CLAIM.format(step="(1 if k < 12 else -1)", bound=1), "refuted", {"_survey_afresh"}),
        (TOSSES, "refuted", {"_read"}),
    ],
    ids=["a proof", "an outpost", "a sample"],
)
def test_the_result_is_that_of_one_worker(cli, write, eager, with_proofs, text, verdict, errands):
    file = write("mine.py", text)
    alone = result(cli, file, "--jobs", 1)
    assert (alone["verdict"], eager) == (verdict, [])
    assert result(cli, file, "--jobs", 2) == alone
    assert errands <= {*eager}


@pytest.mark.slow
@pytest.mark.parametrize("effect", ["seen.append(k)", "print('far out')"])
def test_an_errand_that_leaves_a_trace_is_done_again_by_the_check(cli, write, eager, effect):
    text = CLAIM.format(step=f"(1 if k < 12 or {effect} else 0.5)", bound=1)
    file = write("mine.py", text.replace("def method", "seen = []\n    def method"))
    found = result(cli, file, "--jobs", 2)
    assert "usual_table" in eager
    assert "_survey_afresh" not in eager
    assert any("far out" in note for note in found["notes"]) == ("print" in effect)


@pytest.mark.slow
def test_a_cluster_is_sent_nothing_that_the_verdict_may_not_need(cli, write, monkeypatch):
    offered, offer = set(), Errands.offer

    def noting(errands, errand):
        offered.add(errand.work.__name__)
        return offer(errands, errand)

    monkeypatch.setattr(Errands, "offer", noting)
    file = write("mine.py", CLAIM.format(step=1, bound="1 / (2 * T)"))
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        found = result(cli, file, "--scheduler", cluster.scheduler_address)
    assert offered <= {"_read"}
    assert result(cli, file, "--jobs", 2) == found
    assert "usual_table" in offered


@pytest.mark.slow
def test_nothing_is_taken_from_a_worker_for_which_the_file_says_something_else(cli, write, eager):
    # The first worker has the file before this process, and any helper after it.
    counting = "print(end='.', file=open('loads', 'a'))\n    loads = os.path.getsize('loads')\n    "
    text = CLAIM.format(step=1, bound="loads / T").replace("claim =", counting + "claim =")
    found = result(cli, write("mine.py", text), "--jobs", 2, "--effort", "quick")
    assert "usual_table" in eager
    assert found["worst_case"][0]["bound"] == 1
