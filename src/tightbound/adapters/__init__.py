"""Other libraries' algorithms, made fit for a theorem. Each library is imported when it is run."""

from tightbound.adapters.mdptoolbox import from_mdptoolbox
from tightbound.adapters.optax import from_optax
from tightbound.adapters.river import from_river
from tightbound.adapters.scipy import from_scipy
from tightbound.adapters.sklearn import from_sklearn
from tightbound.adapters.torch import from_torch

__all__ = [
    "from_mdptoolbox",
    "from_optax",
    "from_river",
    "from_scipy",
    "from_sklearn",
    "from_torch",
]
