import random
from fractions import Fraction
from itertools import product

import sympy

from tightbound.proofs.signs import Domain, Range, field_of


def test_a_sign_that_is_shown_is_true_and_its_form_is_the_same_function():
    """On 0 ≤ p ≤ 1, p/2 ≤ q < 2 and 0 ≤ k, against a grid that has the closed ends."""
    symbols = sympy.symbols("p q k")
    field, rng, shown = field_of(symbols), random.Random(0), 0
    p, q, k = field.gens
    ranges = [(p, False), (1 - p, False), (2 * q - p, False), (2 - q, True), (k, False)]
    domain = Domain(field, [Range(e, strict, "fact") for e, strict in ranges], [], 2)
    shares = [Fraction(n, 4) for n in range(5)]
    grid = [
        {"p": x, "q": x / 2 + y * (Fraction(1999, 1000) - x / 2), "k": Fraction(z)}
        for x, y, z in product(shares, shares, (0, Fraction(1, 2), 1, 3, 10**6))
    ]
    for _ in range(150):
        terms = (rng.randint(-2, 3) * p ** rng.randint(1, 2) * rng.choice([1, q, k]) for _ in "123")
        e = sum(terms, field(rng.randint(0, 3))) + rng.randint(-1, 1) * q
        if found := domain.nonnegative(e):
            shown += 1
            for text, form in [(str(e), found.text), *(need for need in found.needs if need[1])]:
                assert field.from_expr(sympy.sympify(text)) == field.from_expr(sympy.sympify(form))
            code = compile(str(e), "", "eval")
            least = min(eval(code, dict(point)) for point in grid)
            assert least > 0 if found.is_strict else least >= 0
    assert shown > 30
