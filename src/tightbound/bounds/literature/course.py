"""The methods, by the kind of problem that they solve."""

from tightbound import Comparison, Contender, Course, Entry, Section

_HORIZONS: list[int | float] = [16, 32, 64, 128]
_NAMES = {
    "Gradient methods": {
        "Gradient descent": ["gradient-descent"],
        "Nesterov's method": ["nesterov", "nesterov.strongly-convex"],
        "Optimised gradient methods": ["optimised-gradient", "optimised-gradient.gradient"],
        "The subgradient method": ["subgradient"],
        "Linear minimisation": ["frank-wolfe"],
        "Quadratic growth": ["quadratic-growth.decreasing-steps", "quadratic-growth.heavy-ball"],
    },
    "Proximal methods": {
        "The proximal point method": ["proximal-point"],
        "The proximal gradient method": ["proximal-gradient"],
        "FISTA": ["fista", "fista.simple"],
    },
    "Fixed points": {
        "Averaging": ["krasnoselskii-mann"],
        "Anchoring": ["halpern", "halpern.contraction"],
    },
    "Monotone operators": {
        "Resolvent steps": ["monotone.proximal-point"],
        "With acceleration": ["monotone.accelerated", "monotone.strongly"],
    },
}

course = Course(
    "The first-order literature",
    [
        Section(title, [Entry(label, [f"lit.{id}" for id in ids]) for label, ids in rows.items()])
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
        ),
        Comparison(
            "Fixed points",
            [
                Contender("Krasnoselskii-Mann", "lit.krasnoselskii-mann"),
                Contender("Halpern", "lit.halpern"),
            ],
            _HORIZONS,
            at={"h": 0.5},
        ),
    ],
)
