"""The interior-point method, against optima that are known."""

import numpy as np
import pytest

from tightbound.core.estimation import UnboundedError
from tightbound.pep.certifier import certify
from tightbound.pep.forms import Linear, Program, combination, inner, square
from tightbound.pep.solver import solve


@pytest.mark.parametrize("size", [1, 3, 8])
def test_the_largest_eigenvalue_is_found_and_certified(size):
    matrix = np.random.default_rng(size).integers(-5, 6, (size, size))
    v = [Linear.of(f"v{k}") for k in range(size)]
    form = combination((int(w), inner(v[i], v[j])) for (i, j), w in np.ndenumerate(matrix))
    program = Program(form, {"unit": sum(map(square, v)) - 1}, equalities=frozenset({"unit"}))
    truth = np.linalg.eigvalsh(matrix + matrix.T)[-1] / 2
    assert solve(program).value == pytest.approx(truth, rel=1e-8)
    assert truth <= certify(program)[0] <= truth + 2e-6 * max(abs(truth), 0.1)


def test_constraints_that_were_left_out_are_added_where_they_bind():
    """The sum of n unit vectors at obtuse angles is at most √n long."""
    n = 24
    v = [Linear.of(f"v{k}") for k in range(n)]
    angles = {f"{i},{j}": inner(v[i], v[j]) for i in range(n) for j in range(i)}
    lengths = {f"{k}": square(v[k]) - 1 for k in range(n)}
    far = frozenset(f"{i},{j}" for i in range(n) for j in range(i - 1))
    solution = solve(Program(square(sum(v)), angles | lengths, distant=far))
    assert solution.value == pytest.approx(n, rel=1e-7)
    inside = solution.inside()
    assert max(map(inside.evaluate, (angles | lengths).values())) < 0


def test_a_direction_that_nothing_limits_is_found():
    x, y = Linear.of("x"), Linear.of("y")
    near = {"near": square(x - y) - 1}
    assert certify(Program(square(2 * x - 2 * y), near))[0] == pytest.approx(4, rel=1e-5)
    with pytest.raises(UnboundedError):
        solve(Program(square(x), near))
