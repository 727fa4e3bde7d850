"""Two-player zero-sum games: x minimises f(x, y), and y maximises it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
