import re

import numpy as np
import pytest

from tightbound import get
from tightbound.results.functions import plainly
from tightbound.verification.search.space import Space
from tightbound.verification.trials.runner import Runner


def value_of(text, x):
    """Read the cases as a person would."""
    for case in text.split(", else "):
        for written, meant in {"−": "-", "²": "**2", "≤": "<=", "|x|": "abs(x)", "·": "*"}.items():
            case = case.replace(written, meant)
        formula, _, condition = re.sub(r"(?<=\d)(?=[xa])", "*", case).partition(" for ")
        if eval(condition or "True", {"x": x}):
            return eval(formula, {"x": x})
    raise AssertionError(text)


@pytest.mark.parametrize(
    ("id", "family"),
    [
        ("gd.smooth", "quadratic"),
        ("gd.smooth", "huber"),
        ("gd.smooth", "asymmetric-huber"),
        ("gd.strongly-convex", "huber"),
        ("gd.lipschitz", "rounded-l1"),
        ("subgradient.lipschitz", "weighted-l1"),
        ("subgradient.lipschitz", "euclidean-norm"),
        ("sgd.strongly-convex", "weighted-l1"),
    ],
)
def test_the_written_function_is_the_one_that_ran(id, family):
    theorem, rng = get(id), np.random.default_rng(0)
    space, runner = Space(theorem), Runner(theorem)
    structure = space.structure(family, {"d": 1, "T": 1})
    for _ in range(5):
        cube = rng.uniform(0.2, 0.8, structure.simplest.shape)
        shape = runner.prepare(space.examples(structure, cube, 0)).instance.shape
        numbers = {name: np.asarray(value).tolist() for name, value in shape.numbers.items()}
        facts = plainly({"f(x)": "3 · φ(x/2)", "φ(u)": shape.formula, "x*": [0.0], **numbers})
        assert facts.keys() <= {"f(x)", "x*", "subgradient at 0"}
        for x in [*np.geomspace(1e-5, 5, 12), *-np.geomspace(1e-5, 5, 12)]:
            assert value_of(facts["f(x)"], x) == pytest.approx(3 * shape.value(np.array([x / 2])))
        if slope := facts.get("subgradient at 0"):
            assert value_of(slope, 0) == pytest.approx(3 / 2 * shape.grad(np.zeros(1))[0])


def test_a_template_in_several_dimensions_keeps_its_numbers():
    given = {"f(x)": "φ(x)", "φ(u)": "uᵀAu/2", "A": [[1, 0], [0, 2]], "x*": [0, 0]}
    assert plainly(given) == {"f(x)": "xᵀAx/2", "A": [[1, 0], [0, 2]], "x*": [0, 0]}


def test_a_shifted_function_is_left_alone():
    given = {"f(x)": "f* + φ(x − x*)", "φ(u)": "Σ cᵢuᵢ²/2", "c": [1.0], "x*": [3.0]}
    assert plainly(given) == given
