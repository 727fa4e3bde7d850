"""What the pytest plugin tells the assertions. Every test run imports this, so it stays light."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tightbound.core.theorem import Theorem
    from tightbound.results.result import Result


@dataclass
class CurrentTest:
    name: str = ""  # as pytest takes it on the command line
    folder: Path | None = None  # of its saved witnesses
    seed: int = 0
    effort: str = "default"
    is_fresh: bool = False  # whether to search with `seed` and leave saved witnesses aside
    results: "list[Result]" = field(default_factory=list)
    meets: "Callable[[Theorem], object]" = lambda theorem: None


running: list[CurrentTest] = []


def current_test() -> CurrentTest | None:
    return running[-1] if running else None
