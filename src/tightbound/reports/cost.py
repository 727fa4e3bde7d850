"""The page of timings, and how they are read from pytest-benchmark's JSON."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter

from tightbound.core.errors import ClaimError
from tightbound.reports.wording import number
from tightbound.results.result import Results
from tightbound.results.timings import Timing, Timings

_UNITS = {"years": 31_557_600, "days": 86400, "h": 3600, "min": 60, "s": 1, "ms": 1e-3, "µs": 1e-6}


def read_timings(path: Path) -> Timings:
    """The benchmarks whose `extra_info` has a "timing", with the fields of a `Timing`."""
    remedy = "make one with: pytest benchmarks/test_cost.py --benchmark-json FILE.json"
    try:
        saved = json.loads(path.read_bytes())
        runs = [
            TypeAdapter(Timing).validate_python({**timing, "seconds": each["stats"]["median"]})
            for each in saved["benchmarks"]
            if (timing := each["extra_info"].get("timing"))
        ]
        machine = _machine(saved["machine_info"])
    except OSError as error:
        raise ClaimError(f"cannot read {path}: {error.strerror}; {remedy}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ClaimError(f"{path} is damaged or is not from pytest-benchmark; {remedy}") from None
    if not runs or not all(run.steps > 0 for run in runs):
        raise ClaimError(f"{path} has no timing of an algorithm's steps; {remedy}")
    return Timings(machine=machine, runs=runs)


def _machine(info: Mapping[str, Mapping[str, str]]) -> str:
    """Its kind, but not its host name, since reports are handed round."""
    processor = info.get("cpu", {}).get("brand_raw") or "an unknown processor"
    python = f"{info['python_implementation']} {info['python_version']}"
    return f"{processor} ({info['system']} {info['machine']}, {python})"


def duration(seconds: float) -> str:
    """
    >>> duration(1.234e-5), duration(0.25), duration(5400)
    ('12 µs', '250 ms', '1.5 h')
    """
    unit = next((name for name, size in _UNITS.items() if seconds >= 1.5 * size), "µs")
    return f"{number(float(f'{seconds / _UNITS[unit]:.2g}'))} {unit}"


def content(results: Results) -> Mapping[str, object] | None:
    if results.timings is None:
        return None
    groups: dict[str, list[Timing]] = {}
    for run in results.timings.runs:
        groups.setdefault(run.group, []).append(run)
    return {"timings": results.timings, "groups": groups, "duration": duration}
