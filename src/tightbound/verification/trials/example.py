"""The numbers that determine an instance and its run."""

from dataclasses import dataclass, replace

import numpy as np

from tightbound.core.arithmetic import Array


@dataclass(frozen=True)
class Example:
    """One example, or a batch of them that shares a family and all whole numbers."""

    family: str
    sizes: dict[str, int]  # whole-number symbols, and the family's sizes and choices
    symbols: dict[str, Array]  # real symbols
    values: dict[str, Array]  # what the family draws
    seed: int = 0
    batch: tuple[int, ...] = ()

    def select(self, columns: Array) -> "Example":
        """One example of a batch by its index, or a smaller batch by an array of them."""
        symbols = {name: value[..., columns][()] for name, value in self.symbols.items()}
        values = {name: value[..., columns][()] for name, value in self.values.items()}
        return Example(self.family, self.sizes, symbols, values, self.seed, np.shape(columns))

    def at_horizon(self, horizon: int) -> "Example":
        return replace(self, sizes={**self.sizes, "T": horizon})
