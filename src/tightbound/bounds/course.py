"""The lectures that the catalogue checks, result by result."""

from tightbound import Course, Entry, Section
from tightbound.bounds.comparisons import comparisons

_DEFINITION = "A definition."
_ALGORITHM = "It defines the algorithm."
_SETTING = "It describes the setting."

_handout = Section(
    "Handout: Gradient descent",
    [
        Entry("Local and global minima", reason=_DEFINITION),
        Entry("Lipschitz functions, convex sets and subgradients", reason=_DEFINITION),
        Entry("Three forms of convexity", ["convex.equivalences"]),
        Entry("Example (reverse-mode differentiation)", ["autodiff.reverse"]),
        Entry("Example (subgradients of |x|)", ["subgradient.abs"]),
        Entry("Steepest descent in the Euclidean norm", ["steepest.l2", "steepest.l2.printed"]),
        Entry("Steepest descent in the ℓ1 norm", ["steepest.l1"]),
        Entry(
            "The slope along the negative gradient",
            ["gd.descent-direction", "gd.descent-direction.printed"],
        ),
        Entry("Vanilla analysis", ["gd.vanilla"]),
        Entry("Remark (the last iterate need not be the best)", ["gd.last-not-best"]),
        Entry("Lipschitz means bounded gradients", ["lipschitz.gradient-bound"]),
        Entry(
            "Lipschitz rate", ["gd.lipschitz.average-value", "gd.lipschitz.average-value.printed"]
        ),
        Entry("Example (Newton's method)", ["newton.quadratic"]),
        Entry("Example (linear regression)", ["regression.gradient"]),
        Entry("Example 1 (a gradient with noise)", ["sgd.unbiased.noise"]),
        Entry("Example 2 (a random coordinate)", ["sgd.unbiased.coordinate"]),
        Entry("First box (a random coordinate)", ["sgd.unbiased.coordinate.unscaled"]),
        Entry("Convexity in expectation", ["sgd.expected-convexity"]),
        Entry("Claim (bounded stochastic gradients)", ["sgd.convex.average-value"]),
    ],
)

_lectures_1_2 = Section(
    "Lectures 1-2: Convex optimisation and gradient descent",
    [
        Entry("Definition 5.1 (convex combination)", reason=_DEFINITION),
        Entry("Definition 5.2 (convex set)", reason=_DEFINITION),
        Entry("Definition 5.3 (convex function)", reason=_DEFINITION),
        Entry(
            "Definition 5.4 (concave, strictly convex)",
            reason="A definition. Strictness needs x ≠ y and 0 < θ < 1.",
        ),
        Entry(
            "Lemma 6.1 (first-order condition)",
            ["convex.first-order", "convex.first-order.printed"],
        ),
        Entry("Lemma 6.2 (second-order condition)", ["convex.second-order"]),
        Entry(
            "Definition 6.1 (Hessian)",
            reason="A definition. The matrix is n × n and holds second derivatives.",
        ),
        Entry(
            "Definition 6.2 (Lipschitz function)",
            reason="A definition. Its “for all L” must read “for some L”, or f is constant.",
        ),
        Entry("Definition 6.3 (smoothness)", reason=_DEFINITION),
        Entry("Definition 6.4 (strong convexity)", reason=_DEFINITION),
        Entry("Lemma 7.1 (zero gradient)", ["convex.stationary"]),
        Entry("Definition 8.1 (gradient descent)", reason=_ALGORITHM),
        Entry("Remarks 8.1 (limits and fixed points)", ["gd.fixed-point"]),
        Entry("Theorem 9.1 (Lipschitz rate)", ["gd.lipschitz"]),
        Entry(
            "Remarks 9.1 (the last iterate)",
            ["gd.last-not-best"],
            reason="The rates quoted are those of Theorems 9.1, 10.1 and 11.1 and of Lecture 7.",
        ),
        Entry("Theorem 10.1 (smooth rate)", ["gd.smooth", "gd.smooth.tight"]),
        Entry("Claim 10.2 (quadratic upper bound)", ["smooth.quadratic-bound"]),
        Entry("Claim 10.3 (descent lemma)", ["smooth.descent"]),
        Entry("Exercise 4 (the distance never grows)", ["gd.distance-monotone"]),
        Entry("Theorem 11.1 (strongly convex rate)", ["gd.strongly-convex"]),
        Entry("Exercise 2 (quadratic lower bound)", ["strongly-convex.first-order"]),
        Entry("Definition 12.1 (projected gradient descent)", reason=_ALGORITHM),
        Entry("Theorem 12.1 (projected, Lipschitz rate)", ["pgd.lipschitz"]),
        Entry("Claim 12.2 (obtuse angle)", ["projection.obtuse", "projection.obtuse.outside"]),
        Entry("Corollary 12.3 (law of cosines)", ["projection.pythagoras"]),
        Entry(
            "Remark after Corollary 12.3 (the other rates)", ["pgd.smooth", "pgd.strongly-convex"]
        ),
    ],
)

_lecture_3 = Section(
    "Lecture 3: Subgradients and stochastic gradient descent",
    [
        Entry("Definition (subgradient)", reason=_DEFINITION),
        Entry("Example (subgradients of |x|)", ["subgradient.abs"]),
        Entry("Remark (the gradient is the subgradient)", ["subgradient.gradient"]),
        Entry("Lemma 1.1 (subgradients imply convexity)", ["subgradient.implies-convex"]),
        Entry("Converse of Lemma 1.1", ["subgradient.existence", "subgradient.existence.printed"]),
        Entry("Lemma 1.2 (local minima are global)", ["convex.local-global"]),
        Entry("Definition (subgradient descent)", reason=_ALGORITHM),
        Entry(
            "Remarks (the same guarantees)",
            reason="Only the Lipschitz rate carries over, and that is Theorem 2.1.",
        ),
        Entry("Theorem 2.1 (Lipschitz rate)", ["subgradient.lipschitz"]),
        Entry(
            "Exercise 3 (subgradients are bounded)",
            ["subgradient.norm-bound", "subgradient.norm-bound.boundary"],
        ),
        Entry("Definition (stochastic gradient descent)", reason=_ALGORITHM),
        Entry("Remarks on the step size", reason="Rules of thumb, with no claim to test."),
        Entry(
            "Theorem 4.1 (strongly convex rate)",
            ["sgd.strongly-convex", "sgd.strongly-convex.average-value"],
        ),
        Entry("Remark on Theorem 4.1 (steps needed)", ["sgd.strongly-convex.complexity"]),
        Entry(
            "Remark on Theorem 4.1 (no logarithm)",
            ["sgd.strongly-convex.weighted"],
        ),
        Entry(
            "Remark on Theorem 4.1 (last iterate)",
            ["sgd.strongly-convex.last", "sgd.strongly-convex.last.printed"],
        ),
        Entry("Theorem 5.1 (convex rate) and its remarks", ["sgd.convex"]),
        Entry("Definition (coordinate descent)", reason=_ALGORITHM),
        Entry(
            "Remarks on coordinate descent",
            ["sgd.coordinate"],
            reason="That it works when each coordinate is “taken often” is a rule of thumb.",
        ),
    ],
)

_lecture_4 = Section(
    "Lecture 4: Examples of stochastic gradient descent",
    [
        Entry("Definition (risk)", reason=_DEFINITION),
        Entry(
            "Remark (the cost of the empirical risk)",
            reason="A comparison of costs, with no claim to test.",
        ),
        Entry(
            "Section 2.1, step 3 (step sizes)",
            ["sgd.strongly-convex.unit-step", "sgd.convex.varying-step"],
        ),
        Entry("Section 2.1, Claim (finite sums)", ["sgd.finite-sum"]),
        Entry("Definition (Gaussian likelihood)", ["mle.gaussian.risk"]),
        Entry(
            "Remarks on maximum likelihood",
            reason="Consistency is claimed “under assumptions” that are not given.",
        ),
        Entry("Section 2.2 (the iterate is the sample mean)", ["mle.gaussian.sgd-mean"]),
        Entry("Section 2.2 (rate)", ["mle.gaussian.rate", "mle.gaussian.rate.other-steps"]),
        Entry("Section 2.2 (Chernoff bound)", ["mle.gaussian.concentration"]),
        Entry("Section 2.3 (a coin: gradient)", ["mle.coin.gradient"]),
        Entry(
            "Section 2.3 (a coin: curvature)",
            [
                "mle.coin.hessian",
                "mle.coin.hessian.printed",
                "mle.coin.strong-convexity",
                "mle.coin.strong-convexity.tight",
            ],
        ),
        Entry("Section 2.3 (a coin: rate)", ["mle.coin.sgd"]),
        Entry(
            "Section 2.3 (a coin: standard deviation)",
            ["mle.coin.stddev", "mle.coin.stddev.printed"],
        ),
        Entry(
            "Section 2.4 (a mixture: objective)",
            ["mle.mixture.objective", "mle.mixture.objective.printed"],
        ),
        Entry("Section 2.4 (a mixture: two minimisers)", ["mle.mixture.landscape"]),
        Entry("Section 2.4 (a mixture: convergence)", ["mle.mixture.sgd"]),
    ],
)

_lecture_5 = Section(
    "Lecture 5: Online learning",
    [
        Entry("Example 1.1 (the experts game)", reason=_SETTING),
        Entry("Algorithm 1 (weighted majority)", reason=_ALGORITHM),
        Entry(
            "Theorem 1.2 (weighted majority)",
            ["experts.weighted-majority", "experts.weighted-majority.printed"],
        ),
        Entry("Definition 2.1 (the randomised game)", reason=_DEFINITION),
        Entry(
            "Algorithm 2 (randomised weighted majority)",
            ["experts.randomized-weighted-majority.printed"],
        ),
        Entry(
            "Theorem 2.1 (randomised weighted majority)",
            [
                "experts.randomized-weighted-majority",
                "experts.randomized-weighted-majority.large-step",
            ],
        ),
        Entry("Definition 3.1 (online learning, regret)", reason=_DEFINITION),
        Entry("Definition 3.2 (one loss throughout)", ["online.jensen"]),
        Entry("Section 3 (regret with a tuned step)", ["experts.tuned-regret"]),
        Entry("Section 3 (no learner does better)", ["experts.lower-bound"]),
        Entry(
            "Beyond the notes (two standard learners)", ["experts.hedge", "online.gradient-descent"]
        ),
    ],
)

_lecture_7 = Section(
    "Lecture 7: Accelerated methods",
    [
        Entry("Equation (1) (smooth rate, recalled)", ["gd.smooth"]),
        Entry("Equation (2) (strongly convex rate, recalled)", ["gd.strongly-convex.restated"]),
        Entry("Algorithm 1 (accelerated gradient descent)", reason=_ALGORITHM),
        Entry(
            "Theorem 3.1 (Nesterov's method, strongly convex rate)",
            [
                "agd.strongly-convex",
                "agd.strongly-convex.distance",
                "agd.strongly-convex.distance.printed",
            ],
        ),
        Entry("Claim 3.2 (estimate sequence, from above)", ["agd.estimate-upper"]),
        Entry("Claim 3.3 (estimate sequence, from below)", ["agd.estimate-lower"]),
        Entry(
            "Theorem 3.4 (Nesterov's method, smooth rate)",
            ["agd.smooth", "agd.smooth.printed", "agd.smooth.nonconvex"],
        ),
    ],
)

_lecture_8 = Section(
    "Lecture 8: Non-convex optimisation and saddle points",
    [
        Entry("Definition 2.1 (linear dynamical system)", reason=_DEFINITION),
        Entry("Remark 2.2 (powers of the matrix)", ["lds.power"]),
        Entry("Lemma 2.1 (contraction)", ["lds.contraction"]),
        Entry("Remark 2.3 (without symmetry)", ["lds.nonsymmetric"]),
        Entry("Lemma 2.2 (stable subspace)", ["lds.stable-subspace"]),
        Entry("Remark after Lemma 2.2 (divergence)", ["lds.divergence", "lds.divergence.printed"]),
        Entry("Definition 2.4 (quadratic function)", reason=_DEFINITION),
        Entry("Remark 2.5 (a symmetric matrix suffices)", ["quadratic.symmetrise"]),
        Entry(
            "Text after Remark 2.5 (the gradient)",
            ["quadratic.gradient", "quadratic.gradient.printed"],
        ),
        Entry("Lemma 2.3 (a strict minimum attracts)", ["gd.quadratic.minimum"]),
        Entry("Definition 3.1 (critical point)", reason=_DEFINITION),
        Entry(
            "Definition 3.2 (saddle point)",
            reason="A definition. It needs < for ≤, or every critical point is a saddle.",
        ),
        Entry(
            "Definition 3.3 (strict saddle)", reason="A definition. It takes in local maxima too."
        ),
        Entry("Lemma 3.1 (the stable set of a saddle)", ["gd.quadratic.stable-set"]),
        Entry("Lemma 3.2 (a quadratic's saddle is avoided)", ["gd.quadratic.avoids-saddle"]),
        Entry("Theorem 3.3 (a nearly stationary point)", ["gd.stationary"]),
        Entry("Theorem 3.4 (strict saddles are avoided)", ["gd.avoids-saddle"]),
    ],
)

_lecture_10 = Section(
    "Lecture 10: Min-max optimisation",
    [
        Entry("Lemma 1.1 (the optimal discriminator)", ["gan.optimal-discriminator"]),
        Entry("Theorem 1.2 (the optimal generator)", ["gan.global-optimum"]),
        Entry("Section 2, example (sin(x + y))", ["minimax.sin-gap"]),
        Entry("Lemma 2.1 (min-max inequality)", ["minimax.weak-duality"]),
        Entry("Definition 2.1 (convex-concave)", reason=_DEFINITION),
        Entry("Theorem 2.2 (minimax theorem)", ["minimax.von-neumann"]),
        Entry("Equations (15)-(17) (no-regret play)", ["minimax.no-regret-gap"]),
    ],
)

_lecture_11 = Section(
    "Lecture 11: Last iterates and local Nash equilibria",
    [
        Entry("Lemma 1.1 (continuous descent-ascent)", ["gda.continuous-conservation"]),
        Entry("Section 1.1 (descent-ascent diverges)", ["gda.diverges"]),
        Entry(
            "Theorem 1.2 (optimistic descent-ascent)",
            ["ogda.bilinear-rate", "ogda.bilinear-rate.printed"],
        ),
        Entry(
            "Remark after Theorem 1.2 (beyond bilinear)",
            reason="It says that extensions exist, and states none.",
        ),
        Entry("Section 2 (the average converges)", ["minimax.no-regret-gap"]),
        Entry(
            "Theorem 2.1 (optimistic multiplicative weights)",
            ["omwu.last-iterate", "omwu.last-iterate.printed"],
        ),
        Entry("Definition 3.1 (local Nash equilibrium)", reason=_DEFINITION),
        Entry("Theorem 3.1 (local Nash points are stable)", ["localnash.inclusions"]),
        Entry("Remark after Theorem 3.1 (strict inclusions)", ["localnash.strict-and-absent"]),
        Entry("Lemma 3.2 (stable, yet not Nash)", ["localnash.stable-not-nash"]),
    ],
)

_lectures_12_13 = Section(
    "Lectures 12-13: Multi-armed bandits",
    [
        Entry("Section 1 (bandits and regret)", reason=_SETTING),
        Entry("Equation (1) (confidence radius)", ["bandit.hoeffding-radius"]),
        Entry("Theorem 2.1 (explore first)", ["bandit.explore-first"]),
        Entry("Equation (9) (ε-greedy, with constant 1)", ["bandit.epsilon-greedy.printed"]),
        Entry("Theorem 2.2 (ε-greedy)", ["bandit.epsilon-greedy"]),
        Entry("Section 2.3.1 (confidence bounds)", ["bandit.elimination-two-arm.printed"]),
        Entry("Theorem 2.3 (elimination, two arms)", ["bandit.elimination-two-arm"]),
        Entry("Theorem 2.4 (elimination)", ["bandit.elimination"]),
        Entry("Theorem 2.5 (UCB)", ["bandit.ucb"]),
        Entry("Theorem 2.6 (UCB, by the gaps)", ["bandit.ucb-gap"]),
        Entry("Section 3.1 (unbiased costs)", ["bandit.exp3-unbiased"]),
        Entry("Theorem 3.1 (Exp3)", ["bandit.exp3"]),
    ],
)

_lecture_14 = Section(
    "Lecture 14: Markov decision processes",
    [
        Entry("Section 2.1 (finite MDPs and values)", reason=_SETTING),
        Entry("Example 2.1 (navigation)", ["mdp.navigation"]),
        Entry("Definition 3.1 (Q-function)", reason=_DEFINITION),
        Entry("Equations (4)-(10) (policy evaluation)", ["mdp.policy-evaluation"]),
        Entry("Lemma 4.1 (Bellman equations)", ["mdp.bellman-optimality"]),
        Entry(
            "Definition 4.1 (Bellman operator)",
            reason="A definition. The maximum must span both terms.",
        ),
        Entry("Claim 4.2 (the only fixed point)", ["mdp.fixed-point"]),
        Entry("Proof of Claim 4.2 (contraction)", ["mdp.contraction", "mdp.contraction.printed"]),
        Entry("Claim 5.1 (value iteration)", ["mdp.value-iteration"]),
        Entry(
            "Section 6 (policy iteration)", ["mdp.policy-iteration", "mdp.policy-iteration.printed"]
        ),
    ],
)

_lectures_15_16 = Section(
    "Lectures 15-16: Statistical learning theory",
    [
        Entry("Theorem 1.1 (perceptron)", ["perceptron.mistake-bound"]),
        Entry(
            "Equation (12) (rounds without a margin)",
            ["perceptron.margin-count", "perceptron.margin-count.sign-zero"],
        ),
        Entry("Theorem 2.1 (independent examples)", ["perceptron.online-to-batch"]),
        Entry("Definition 3.1 (PAC learnable)", reason=_DEFINITION),
        Entry(
            "Examples (rectangles, half-spaces)",
            reason="They define two classes, whose dimensions Section 5 gives.",
        ),
        Entry("Theorem 4.1 (finite classes)", ["pac.finite-class"]),
        Entry("Lemma 5.1 (thresholds) and its remarks", ["pac.thresholds"]),
        Entry("Definition 5.1 (restriction)", reason=_DEFINITION),
        Entry(
            "Definition 5.2 (shattering)",
            reason="A definition. It is the restriction, not the class, that has 2^|C| members.",
        ),
        Entry("Definition 5.3 (VC dimension)", reason=_DEFINITION),
        Entry("Examples (thresholds, intervals, rectangles)", ["vc.examples"]),
        Entry("Example (the dimension of a finite class)", ["vc.finite-class"]),
        Entry("Theorem 5.2 (half-spaces)", ["vc.halfspaces"]),
        Entry("Theorem 5.3 (sines)", ["vc.sine", "vc.sine.printed"]),
        Entry(
            "Theorem 5.4 (fundamental theorem)",
            reason="The equivalence is about all classes and learners, so has no finite test.",
        ),
        Entry("Remark on Theorem 5.4 (samples needed)", ["pac.fundamental"]),
    ],
)

_lecture_17 = Section(
    "Lecture 17: Multi-agent reinforcement learning",
    [
        Entry("Definitions (Markov game, value, Nash policy)", reason=_DEFINITION),
        Entry("Equations (19)-(20) (policy gradient)", reason=_ALGORITHM),
        Entry(
            "Theorem 2.1 (one agent)", ["pg.single-agent", "pg.ascent", "pg.gradient-domination"]
        ),
        Entry(
            "Theorem 2.1 (zero-sum games, more players)",
            reason="It names no algorithm for two players, and makes no precise claim for more.",
        ),
        Entry("Definition (Markov potential game)", reason=_DEFINITION),
        Entry("Theorem 2.2 (a deterministic Nash policy)", ["mpg.deterministic-nash"]),
        Entry("Theorem 2.3 (independent policy gradient)", ["mpg.pga", "mpg.ascent"]),
    ],
)

course = Course(
    "CS295 Optimization for Machine Learning",
    [
        _handout,
        _lectures_1_2,
        _lecture_3,
        _lecture_4,
        _lecture_5,
        _lecture_7,
        _lecture_8,
        _lecture_10,
        _lecture_11,
        _lectures_12_13,
        _lecture_14,
        _lectures_15_16,
        _lecture_17,
    ],
    about="Lectures by Ioannis Panageas, in notes scribed by students, with a handwritten handout "
    "on gradient descent. The statements are restated here, with explicit constants. They were "
    "read from a machine transcription, which has no Lecture 6 or 9. A fault is as printed in "
    "this copy: it may be the transcription's or a scribe's, and not the lecturer's.",
    comparisons=comparisons,
)
