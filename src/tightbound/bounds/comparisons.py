"""The rates that the lectures invite a reader to compare."""

from tightbound import Comparison, Contender

comparisons = [
    Comparison(
        "Subgradient, gradient and accelerated descent",
        [
            Contender("subgradient descent", "subgradient.lipschitz"),
            Contender("gradient descent", "gd.smooth", effort=0.4),
            Contender("accelerated descent", "agd.smooth", effort=0.4),
        ],
        [16, 32, 64, 128, 256],
        y_label="gap",
        about="Convex functions: Lipschitz for the first method, and smooth for the other two.",
    ),
    Comparison(
        "The condition number",
        [
            Contender("gradient descent", "gd.strongly-convex", effort=0.5),
            Contender("accelerated descent", "agd.strongly-convex.distance", effort=0.5),
        ],
        [8, 16, 32, 64, 128],
        over="L",
        at={"mu": 1},
        reach=1e-3,
        x_label="condition number κ = L/μ",
        y_label="steps to ‖x − x*‖² ≤ 0.001",
        about="Smooth, strongly convex functions. With μ = 1, L is the condition number κ.",
    ),
    Comparison(
        "Stochastic gradient descent",
        [
            Contender("convex", "sgd.convex"),
            Contender(
                "strongly convex, plain mean",
                "sgd.strongly-convex",
                measure="measure/rho**2",
                bound="bound/rho**2",
            ),
            Contender(
                "strongly convex, weighted mean",
                "sgd.strongly-convex.weighted",
                measure="measure/rho**2",
                bound="bound/rho**2",
            ),
        ],
        [50, 70, 100, 140, 200, 280],
        y_label="expected gap",
        about="Each statement has its own step sizes and its own average of the iterates. "
        "For strongly convex functions ρ belongs to the instance, so both sides are divided by ρ².",
    ),
    Comparison(
        "Learning from experts",
        [
            Contender(
                "weighted majority",
                "experts.weighted-majority",
                measure="measure - best_loss",
                bound="(1 + 2*epsilon)*T + 2*log(n)/epsilon",
            ),
            Contender("randomised weighted majority", "experts.tuned-regret"),
            Contender("Hedge", "experts.hedge"),
        ],
        [32, 64, 128, 256, 512],
        at={"n": 4, "epsilon": 0.5},
        y_label="regret",
        about="Weighted majority's bound is on its mistakes. It is drawn as a bound on regret, "
        "since the best expert errs at most T times.",
    ),
    Comparison(
        "Bandits",
        [
            Contender("explore first", "bandit.explore-first"),
            Contender("ε-greedy", "bandit.epsilon-greedy"),
            Contender("elimination", "bandit.elimination"),
            Contender("UCB", "bandit.ucb"),
            Contender("Exp3", "bandit.exp3:tuned", effort=3),
        ],
        [200, 400, 800, 1600, 3200],
        at={"K": 2},
        y_label="expected regret",
        about="Exp3 faces rewards that an adversary fixed beforehand, and the others random ones. "
        "On any one bandit UCB's regret grows like log T, but the worst bandit changes with T.",
    ),
    Comparison(
        "Descent-ascent, with and without optimism",
        [
            Contender(
                "descent-ascent",
                "gda.diverges:at-most",
                measure="measure/joint_start_norm**2",
                bound="bound/joint_start_norm**2",
            ),
            Contender(
                "optimistic descent-ascent",
                "ogda.bilinear-rate:display",
                measure="(measure/joint_start_norm)**2",
                bound="(bound/joint_start_norm)**2",
            ),
        ],
        [10, 20, 40, 60, 80, 100],
        at={"L": 1, "h": 0.25, "n": 1},
        geometric=True,
        y_label="squared distance, over that at the start",
        about="Both have the step η = 1/4, on the game f(x, y) = xy, whose equilibrium is 0.",
    ),
    Comparison(
        "Value and policy iteration",
        [
            Contender("value iteration", "mdp.value-iteration", effort=0.4),
            Contender("policy iteration", "mdp.policy-iteration:contracts", bound="gamma**(T - 1)"),
        ],
        [2, 3, 4, 5, 6, 7, 8],
        at={"gamma": 0.8, "S": 6, "A": 2},
        geometric=True,
        y_label="largest error in value",
        about="The error is that of the values for one, and of the policy for the other. Policy "
        "iteration's bound is its contraction, repeated from a loss of at most 1.",
    ),
    Comparison(
        "Sample complexity",
        [
            Contender("finite class, noisy labels", "pac.finite-class:uniform", effort=0.4),
            Contender("thresholds, true labels", "pac.fundamental:thresholds", effort=0.4),
            Contender("rectangles, true labels", "pac.fundamental:rectangles", effort=0.4),
        ],
        [50, 100, 200, 400],
        at={"n": 16, "delta": 0.05},
        x_label="samples T",
        y_label="error, with probability 1 − δ",
        about="An exponent of −1/2 means that an error of ε takes about 1/ε² samples, and one of "
        "−1 about 1/ε. For the finite class the error is the largest gap between training and "
        "true risk; for the others it is the risk of the worst consistent hypothesis.",
    ),
]
