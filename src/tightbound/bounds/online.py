"""Online convex optimisation."""

from sympy import sqrt

from tightbound import Theorem
from tightbound.algorithms.online import online_gradient_descent
from tightbound.bounds.classes.repeated_loss import RepeatedLoss
from tightbound.problems import OnlineConvex, online_regret
from tightbound.problems.online import gap_at_mean_play
from tightbound.symbols import D, G, T

jensen = Theorem(
    "online.jensen",
    title="Against one fixed loss, the mean play is within the average regret of the minimum",
    source="Lecture 5, after Definition 3.2",
    given=RepeatedLoss(G, D),
    measure=gap_at_mean_play,
    bound=online_regret / T,
)

gradient_descent = Theorem(
    "online.gradient-descent",
    title="The regret of online gradient descent",
    source="Beyond the notes; the setting of Lecture 5, Definition 3.1",
    given=OnlineConvex(G, D, adaptive=True),
    algorithm=online_gradient_descent,
    params={"step": D / (G * sqrt(T))},
    searched={T: (1, 100)},
    measure=online_regret,
    bound=G * D * sqrt(T),
)
