"""torch.optim.SGD keeps the tight bound of gradient descent, but not with momentum.

tightbound worst-case examples/libraries/torch_sgd.py --at T=5
"""

import torch

import tightbound
from tightbound.adapters import from_torch
from tightbound.symbols import T

plain = tightbound.get("gd.smooth.tight").replace(
    id="torch.sgd",
    algorithm=from_torch(torch.optim.SGD, dtype="float32"),  # the statement's step is lr
    at={T: (1, 10)},
    budget=0.3,
    expected="upheld",
)
with_momentum = plain.replace(
    id="torch.sgd.momentum",
    algorithm=from_torch(torch.optim.SGD, momentum=0.9),
    expected="refuted",
)
