import ast
from functools import cache
from pathlib import Path

import pytest

from tightbound import check
from tightbound.results.summary import explain
from tightbound.suite.claim_files import claims_in
from tightbound.verification.check import worst_case

EXAMPLES = Path(__file__).parents[2] / "examples"
PUBLIC = {"tightbound", "tightbound.problems", "tightbound.symbols", "tightbound.adapters"}
each_file = pytest.mark.parametrize("file", sorted(EXAMPLES.rglob("*.py")), ids=lambda f: f.stem)

COSTLY = {"local_sgd", "q_learning", "frank_wolfe", "loopless_svrg", "mirror_descent"}
# The least measured/bound that the search must reach.
NEARLY_MET = {
    "descent.short-steps": 0.999,
    "descent.any-stable-step": 0.999,
    "optimised-gradient.gap": 0.999,
    "subgradient.decaying-steps": 0.999,
    "proximal-gradient.distance": 0.999,
    "online-descent.regret": 0.999,
    "hedge.regret": 0.94,
    "value-iteration.stop.corrected": 0.99,
}


@cache
def claims(stem):
    return claims_in(str(EXAMPLES / f"{stem}.py"))


@pytest.mark.slow
@pytest.mark.parametrize("stem", sorted(file.stem for file in EXAMPLES.glob("*.py")))
def test_each_claim_gets_the_verdict_that_it_expects(stem):
    for theorem in claims(stem):
        result = check(theorem, effort="quick" if stem in COSTLY else "default")
        assert result.as_expected, explain(theorem.id, result)
        if theorem.id in NEARLY_MET:
            assert NEARLY_MET[theorem.id] <= result.ratio <= 1


@pytest.mark.slow
def test_a_ratio_that_turns_at_a_larger_size_is_believed():
    """Some weights are at the end of their range, but the ratio does not feel that."""
    assert check(claims("mirror_descent")[0], seed=3).verdict == "upheld"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stem", "at", "value"),
    [
        ("last_subgradient_iterate", {"T": 1}, 0.8839),
        ("last_subgradient_iterate", {"T": 10}, 0.5143),
        ("short_steps", {"T": 3, "h": 0.5}, 1 / 8),
        ("any_stable_step", {"T": 1, "h": 1.5}, 1 / 8),
        ("optimised_gradient", {"T": 1}, 0.125),
        ("optimised_gradient", {"T": 2}, 0.0618942),
        ("optimised_gradient", {"T": 5}, 0.0185881),
        ("optimised_gradient", {"T": 10}, 0.00628648),
        ("decaying_subgradient_steps", {"T": 8}, 1 / 3),
    ],
)
def test_the_exact_worst_case_is_the_known_one(stem, at, value):
    (case,) = worst_case(claims(stem)[0].replace(at=at)).worst_case
    assert (case.attained, case.certified) == pytest.approx((value, value), rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stem", "at", "value"),
    [
        ("proximal_gradient", {"T": 2, "L": 1, "R": 1, "mu": 0.1, "h": 1}, 0.6561),
        ("hedge", {"T": 10, "n": 2}, 1.6368),
        ("hedge", {"T": 100, "n": 2}, 5.5509),
    ],
)
def test_the_search_reaches_the_known_worst_case(stem, at, value):
    (part,) = check(claims(stem)[0].replace(at=at), effort="quick").parts
    assert part.closest.measured == pytest.approx(value, rel=1e-4)


@each_file
def test_it_uses_only_the_public_names(file):
    nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    ours = {module for module in modules if module.startswith("tightbound")}
    assert all(m.startswith("tightbound.algorithms.") for m in ours - PUBLIC)


@each_file
def test_the_table_lists_it(file):
    table = (EXAMPLES / "README.md").read_text(encoding="utf-8")
    assert f"({file.relative_to(EXAMPLES).as_posix()})" in table
