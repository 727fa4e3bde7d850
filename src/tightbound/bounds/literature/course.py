"""The methods, by the kind of problem that they solve."""

from tightbound import Comparison, Contender, Course, Entry, Section

_HORIZONS: list[int | float] = [16, 32, 64, 128]
_NAMES = {
    "Gradient methods": {
        "Gradient descent": "gradient-descent .contraction .non-convex",
        "Nesterov's method": "nesterov .sequence .strongly-convex",
        "Optimised gradient methods": "optimised-gradient .gradient",
        "Momentum": "heavy-ball triple-momentum information-theoretic-exact",
        "Long steps": "silver-steps .strongly-convex",
        "Subgradients": "subgradient epsilon-subgradient",
        "Linear minimisation": "frank-wolfe",
        "Quadratic growth": "quadratic-growth.decreasing-steps quadratic-growth.heavy-ball",
        "Beyond convexity": "polyak-lojasiewicz restricted-secant difference-of-convex",
    },
    "Searches and errors": {
        "Line search": "line-search .inexact",
        "Span search": "span-search .quadratic-growth",
        "Polyak's steps": "polyak-steps",
        "Inexact gradients": "inexact-gradient",
    },
    "Potentials": {
        "For gradient descent": "potential.gradient-descent .gradient",
        "With momentum": "potential.accelerated potential.robust-momentum",
        "In continuous time": "flow .strongly-convex .accelerated .accelerated.strongly-convex",
    },
    "Proximal methods": {
        "The proximal point method": "proximal-point .accelerated .inexact",
        "The proximal gradient method": "proximal-gradient",
        "FISTA": "fista .simple",
        "Splitting": "douglas-rachford davis-yin",
        "Two sets": "projections.alternating projections.averaged",
    },
    "Bregman methods": {
        "Implicit steps": "bregman.proximal-point",
        "Relative smoothness": "bregman.gradient .move",
        "Without convexity": "bregman.non-convex .backward",
        "With acceleration": "bregman.accelerated",
    },
    "Fixed points": {"Averaging": "krasnoselskii-mann", "Anchoring": "halpern .contraction"},
    "Monotone operators": {
        "Resolvent steps": "monotone.proximal-point",
        "With acceleration": "monotone.accelerated monotone.strongly",
    },
    "Random steps": {
        "Stochastic gradients": "sgd .interpolating",
        "Variance reduction": "saga point-saga",
        "Coordinates": "coordinate .strongly-convex",
    },
    "Online learning": {
        "Regret": "online.gradient-descent online.regularised-leader online.frank-wolfe"
    },
}


def _ids(names: str) -> list[str]:
    """A name that begins with a dot continues the first."""
    first = names.split()[0]
    return [f"lit.{first * name.startswith('.')}{name}" for name in names.split()]


course = Course(
    "The first-order literature",
    [
        Section(title, [Entry(label, _ids(ids)) for label, ids in rows.items()])
        for title, rows in _NAMES.items()
    ],
    about="Published worst cases of first-order methods, restated with explicit constants.",
    comparisons=[
        Comparison(
            "Smooth convex functions",
            [
                Contender("Gradient descent", "lit.gradient-descent"),
                Contender("Nesterov", "lit.nesterov"),
                Contender("Optimised", "lit.optimised-gradient"),
            ],
            _HORIZONS,
            y_label="gap",
        ),
        Comparison(
            "Fixed points",
            [
                Contender("Krasnoselskii-Mann", "lit.krasnoselskii-mann"),
                Contender("Halpern", "lit.halpern"),
            ],
            _HORIZONS,
            at={"h": 0.5},
            y_label="squared residual",
        ),
    ],
)
