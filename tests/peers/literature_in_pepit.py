"""The literature's methods, run unchanged on PEPit's objects, with L = 2 and R = 3."""

from itertools import islice
from types import SimpleNamespace

from PEPit import PEP, functions, operators
from PEPit.primitive_steps import linear_optimization_step, proximal_step

from tightbound import get

L, R = 2, 3
SETTINGS = {
    "lit.fista.simple": {"L": L},
    "lit.frank-wolfe": {"L": L},
    "lit.halpern": {},
    "lit.monotone.accelerated": {"h": 0.7},
    "lit.proximal-point": {"h": 0.7},
    "lit.quadratic-growth.heavy-ball": {"L": L},
}


def statement(id, steps):
    return get(id).replace(at={**SETTINGS[id], "R": R, "T": steps})


def _prox(f):
    return lambda x, step: proximal_step(x, f, step)[0]


def problem_of(id, steps):
    problem = PEP()
    declare, x = problem.declare_function, problem.set_initial_point()

    def last(oracle, *arguments):
        return [*islice(get(id).algorithm(oracle, x, *arguments), steps)][-1]

    if id == "lit.halpern":
        A = declare(operators.LipschitzOperator, L=1)
        solution, y = A.fixed_point()[0], last(A.gradient, 1)
        measure = (y - A.gradient(y)) ** 2
    elif id == "lit.monotone.accelerated":
        A, implied = declare(operators.MonotoneOperator), []

        def resolvent(x, step):
            y, answer, _ = proximal_step(x, A, step)
            implied.append(answer)
            return y

        solution, _ = A.stationary_point(), last(SimpleNamespace(resolvent=resolvent), 0.7)
        measure = implied[-1] ** 2
    else:
        if id == "lit.proximal-point":
            whole = declare(functions.ConvexFunction)
            y = last(SimpleNamespace(prox=_prox(whole)), 0.7)
        elif id == "lit.quadratic-growth.heavy-ball":
            whole = declare(functions.ConvexQGFunction, L=L)
            y = last(SimpleNamespace(grad=whole.gradient), L)
        elif id == "lit.frank-wolfe":
            f = declare(functions.SmoothConvexFunction, L=L)
            g = declare(functions.ConvexIndicatorFunction, D=1)
            g(x)  # the start is feasible
            lmo = SimpleNamespace(grad=f.gradient, lmo=lambda d: linear_optimization_step(d, g)[0])
            whole, y = f + g, last(lmo)
        else:
            f, g = declare(functions.SmoothConvexFunction, L=L), declare(functions.ConvexFunction)
            parts = {"f": SimpleNamespace(grad=f.gradient), "g": SimpleNamespace(prox=_prox(g))}
            whole, y = f + g, last(SimpleNamespace(**parts), 1 / L, lambda t: (t - 1) / (t + 2))
        solution = whole.stationary_point()
        measure = whole(y) - whole(solution)
    if id != "lit.frank-wolfe":
        problem.set_initial_condition((x - solution) ** 2 <= R**2)
    problem.set_performance_metric(measure)
    return problem
