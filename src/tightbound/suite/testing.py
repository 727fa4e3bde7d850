"""Assertions for test suites. All of them fail on `inconclusive`."""

import hashlib
import re
import shlex
import warnings
from pathlib import Path

from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.reports.saved import read, to_json
from tightbound.results.finding import PartResult, Verdict, Witness
from tightbound.results.result import Result
from tightbound.results.summary import explain
from tightbound.suite.catalogue import is_in_catalogue
from tightbound.suite.current_test import CurrentTest, current_test
from tightbound.verification.check import check
from tightbound.verification.findings import YIELDS_NAN
from tightbound.verification.lost import result_of
from tightbound.verification.replay import replay


def assert_upheld(
    theorem: Theorem, *, seed: int | None = None, effort: str | None = None
) -> Result:
    """Fail unless the theorem is upheld or proved.

    Under pytest a failure's witness is saved, and is tried first from then on. The seed is 0 and
    the effort is the default one, unless they are given here or on pytest's command line.
    """
    __tracebackhide__ = True
    return _expect(theorem, seed, effort, Verdict.UPHELD)


def assert_refuted(
    theorem: Theorem, *, seed: int | None = None, effort: str | None = None
) -> Result:
    """Fail unless a counterexample is confirmed, or the algorithm yields NaN on some instance."""
    __tracebackhide__ = True
    return _expect(theorem, seed, effort, Verdict.REFUTED)


def assert_error(
    theorem: Theorem, match: str, *, seed: int | None = None, effort: str | None = None
) -> Result:
    """Fail unless the verdict is `error`, with the regular expression `match` in its reason."""
    __tracebackhide__ = True
    result = _expect(theorem, seed, effort, Verdict.ERROR)
    if not re.search(match, result.reason):
        raise AssertionError(f"expected {match!r}, but got\n{explain(result.id, result)}")
    return result


def _expect(theorem: Theorem, seed: int | None, effort: str | None, expected: Verdict) -> Result:
    __tracebackhide__ = True
    if not isinstance(theorem, Theorem):
        raise ClaimError(f"a Theorem is needed, not {theorem!r}; use tightbound.get(id)")
    test = current_test() or CurrentTest()
    test.meets(theorem)
    seed = test.seed if seed is None or test.is_fresh else seed
    result = None if test.is_fresh else _replayed(theorem, test)
    result = result or check(theorem, seed=seed, effort=effort or test.effort)
    gave_nan = result.verdict is Verdict.ERROR and YIELDS_NAN in result.reason
    result.expected = Verdict.ERROR if gave_nan and expected is Verdict.REFUTED else expected
    test.results.append(result)
    if result.as_expected:
        return result
    lines = [f"expected {expected}, but got", explain(result.id, result)]
    if result.witness and test.folder:
        result.witness.claim_file = None if is_in_catalogue(theorem) else test.name
        path = _save(result.witness, test.folder)
        command = ["tightbound", "replay", str(path), *filter(None, [result.witness.claim_file])]
        lines.append(f"  replay: {shlex.join(command)}")
    if test.is_fresh:
        lines.append(f"  search again: pytest --tightbound-seed {seed} {shlex.quote(test.name)}")
    raise AssertionError("\n".join(lines))


def _replayed(theorem: Theorem, test: CurrentTest) -> Result | None:
    """The first saved witness that still breaks the theorem."""
    for path in sorted(test.folder.glob("*.json")) if test.folder else ():
        try:
            witness = read(path, Witness)
            finding = replay(theorem, witness) if witness.id == theorem.id else None
        except ClaimError as error:
            warnings.warn(f"{path} no longer fits its test, so delete it: {error}", stacklevel=4)
            continue
        if isinstance(finding, PartResult) and finding.verdict in (Verdict.REFUTED, Verdict.ERROR):
            finding.notes.append(f"This is the saved witness {path.name}; no search was needed.")
            return result_of(theorem, witness.part, finding)
    return None


def _save(witness: Witness, folder: Path) -> Path:
    instance = repr((witness.part, witness.at, witness.instance.values, witness.seed))
    path = folder / f"{witness.id}.{hashlib.sha256(instance.encode()).hexdigest()[:8]}.json"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(to_json(witness))
    return path
