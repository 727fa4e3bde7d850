"""A recurrence's rule is called once, on symbols."""

from functools import cache

import pytest
import sympy
from sympy import Eq, Max, Piecewise, sqrt

from tightbound import ClaimError, recurrence
from tightbound.core.scope import Scope
from tightbound.suite.claim_files import load


def is_late(k):
    return k // 1000 != 0


@pytest.mark.parametrize(
    "rule",
    [
        lambda a, k: 5 if k == 2 else a,
        lambda a, k: a + 1 if k % 2 else a,
        lambda a, k: a + (k in (3, 7)),
        lambda a, k: {100: 0}.get(k, a),
        lambda a, k: (a - 1) or 5,
        lambda a, k: 1 if 0 == a else 1 / a,  # noqa: SIM300
        lambda a, k: a * is_late(k),
        lambda a, k: 0 if k > 5 else a,
        lambda a, k: max(a, k),
        lambda a, k: 0 if k in {500, 750} else a,
        lambda a, k: 100 if k.is_even else a,
        lambda a, k: -a if a.is_negative else a,
        lambda a, k: 0 if k.equals(2) else a,
    ],
)
def test_a_python_test_of_the_arguments_is_refused(rule):
    members = dict(vars(sympy.Expr))
    with pytest.raises(ClaimError, match="Piecewise"):
        recurrence("a", start=1, rule=rule)
    assert dict(vars(sympy.Expr)) == members


def test_a_rule_in_a_claim_file_is_refused_too(tmp_path):
    file = tmp_path / "claim.py"
    file.write_text(
        "from tightbound import recurrence\n"
        "a = recurrence('a', start=1, rule=lambda a, k: 0 if k == 900 else a)\n"
    )
    with pytest.raises(ClaimError, match="Piecewise"):
        load(str(file))


def test_a_rule_may_substitute_and_cache():
    @cache
    def square(k):
        return k**2

    a = recurrence("a", start=0, rule=lambda a, k: a + square(k) - square(k).subs({k: k - 1}))
    assert Scope({}).value(a(5)) == 25


@pytest.mark.parametrize("doubles", [False, True])
def test_cases_in_sympy_and_tests_of_other_things_are_evaluated(doubles):
    def rule(a, k):
        grown = 2 * a if doubles else Max(a, sqrt(k))
        return Piecewise((5, Eq(k, 2)), (grown, True))

    a = recurrence("a", start=1, rule=rule)
    assert [Scope({}).value(a(k)) for k in (1, 2, 3)] == ([2, 5, 10] if doubles else [1, 5, 5])
