"""Finds the statement that a test asserts, so that its witness can be replayed."""

import contextlib
import io
from collections.abc import Iterator

import pytest

from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.suite.current_test import running


def theorem_in_test(test: str, id: str) -> Theorem:
    """Run a test up to the assertion about this statement, and take the statement from it."""
    found: list[Theorem] = []

    def take(theorem: Theorem) -> None:
        if theorem.id == id:
            found.append(theorem)
            pytest.skip()

    class Taker:
        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_runtest_call(self) -> Iterator[None]:
            running[-1].meets = take
            yield

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        pytest.main([test, "-o", "addopts=", "-p", "no:cacheprovider"], plugins=[Taker()])
    if not found:
        raise ClaimError(f"the test {test} reaches no assertion about {id}; run it with pytest")
    return found[0]
