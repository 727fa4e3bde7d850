"""A batch gives each instance the numbers of a single run, to the last bit, or gives none."""

import copy
import math
import os
import random
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest

from tightbound.vmap.boundary import vmap
from tightbound.vmap.lanes import Lanes, Unsupported, following

PROGRAMS = int(os.environ.get("TIGHTBOUND_PROGRAMS", 300))
WIDTH, STEPS = 6, 3

# <v> is a vector, <s> a number, <c> a condition, <m> a matrix, <i> an index and <V> a variable.
GRAMMAR = {
    "V": "x; y; z",
    "v": """x; y; z; g; f.grad(<v>); (<v> + <v>); (<v> - <s> * <v>); (<v> / (1 + abs(<s>))); -<v>
        (<v> ** 2); (abs(<v>) ** 0.5); (abs(<v>) ** 1.5)
        np.sqrt(abs(<v>)); np.exp(-abs(<v>))
        np.sign(<v>); np.tanh(<v>); np.maximum(<v>, <s>); np.clip(<v>, -1, <s>); <v>.clip(min=0)
        np.where(<v> > <s>, <v>, 0.0); np.cumsum(<v>); np.sort(<v>)[::-1]; <v>[np.argsort(<v>)]
        <v>.copy(); np.array(<v>); np.asarray(<v>, float); np.zeros(d); np.full(d, <s>); ramp
        np.ones_like(x); np.array([<s> for _ in x]); (<m> @ <v>); (<v> @ <m>); <m>.sum(axis=0)
        <m>.mean(axis=1); <m>.max(1); <m>[<i>]; <m>[:, <i>]; np.diag(<m>); <m>.dot(<v>)
        np.concatenate([<v>[1:], <v>[:1]]); np.mean([<v>, <v>], axis=0); <v>.reshape(-1, 1)[:, 0]
        <v>.ravel(); copy.deepcopy(<v>); np.append(<v>[1:], <s>); np.maximum.accumulate(<v>)
        np.linalg.solve(<m> + 9 * np.eye(d), <v>); (<v> > 0) * 1.0; np.nan_to_num(<v> / <v>)
        np.linalg.norm(<m>, axis=1); np.round(<v>); <v>.astype(float); np.hstack([<s>, <v>])[1:]
        np.average([<v>, <v>], axis=0, weights=[1, 3]); np.stack([<v>, <v>], 1).sum(-1)
        np.einsum("ij,j->i", <m>, <v>); <m>[np.arange(d), <m>.argmax(axis=1)]; helper(<v>)
        np.fft.fft(<v>).real; <v>.astype(np.float32).astype(float); np.array(<v>.tolist())""",
    "s": """a; step; 0.5; 2; k; f(<v>); np.linalg.norm(<v>); np.linalg.norm(<v>, 1); (<v> @ <v>)
        np.linalg.norm(<v>, np.inf); np.dot(<v>, <v>); <v>.sum(); np.mean(<v>); <v>.max(); <v>.std()
        np.min(<v>); <v>[<i>]; sum(<v>); max(<v>); (<s> * <s>); (<s> - <s>); (<s> / <s>); <s> ** 2
        abs(<s>) ** 0.3; min(1, <s>); max(<s>, <s>); float(<s>); math.sqrt(abs(<s>)); math.log(<s>)
        math.exp(-abs(<s>)); (<s> if <c> else <s>); np.sqrt(abs(<s>)); int(<s>); <m>.sum()
        np.linalg.norm(<m>); np.vdot(<v>, <v>); <v>[<v> > 0].sum(); (<v> > 0).sum(); np.prod(<v>)
        <v>[0].item(); np.where(<c>, <s>, <s>); (<c> + <c>); ramp[<i>]; math.floor(<s>); len(<v>)
        np.count_nonzero(<v> > 0); sorted(<v>)[0]; np.diff(<v>).sum(); np.median(<v>)""",
    "c": """(<s> > <s>); (<s> <= 0.3); (k % 2 == 0); (<v> > 0).any(); np.all(<v> < 1); (not <c>)
        (<c> and <c>); np.allclose(<v>, <v>, atol=0.5); isinstance(<s>, float); np.isscalar(<s>)
        isinstance(<v>, np.ndarray); math.isfinite(<s>); np.isfinite(<v>).all(); (<V> is <V>)
        hasattr(<s>, "__len__"); np.array_equal(<v>, <v>); (<V>.dtype == float)""",
    "m": "H; H; np.outer(<v>, <v>); np.diag(<v>); <m>.T; (<m> + <m>); (<v>[:, None] * <v>); H @ H",
    "i": "0; -1; k % d; np.argmax(<v>); <v>.argmin(); int(np.argmax(<v>))",
    "line": """<V> = <v>; <V> = <v>; <V> = <V>; a = <s>; <V> -= <s> * <v>; <V> *= 0.9; a += <s>
        <V>[<i>] = <s>; <V>[<i>] -= <s>; <V>[:] = <v>; <V>[1:] += <s>; <V>[<v> < 0] = 0; H = <m>
        H += <m>; H[<i>] = <v>; <V> = <V>[::-1]; <V> = H[<i>]; np.add(<v>, <v>, out=<V>)
        np.divide(<v>, g, out=<V>, where=g > 0); <V>, <V> = <V>, <V>; <V>.sort()
        if <c>: <V> = <v>; if <c>: <V> += <v>; if <c>: a = <s>; if <c> and k > 1: return
        if <v>[0] > 0: <V> -= <v>; if g[0] > x[-1]: <V> = <v>; if a < 0.5: a *= 2
        for j in range(d): <V>[j] += <s>""",
}
RULES = {name: [r.strip() for r in re.split(r"[;\n]", text)] for name, text in GRAMMAR.items()}
TEMPLATE = """
def helper(v):
    return v / max(1.0, math.sqrt(v @ v))

def method(f, x, step):
    d = len(x)
    y, z, a, H, ramp = x.copy(), np.zeros(d), step, np.eye(d), np.arange(d) / d
    for k in range(9):
        g = f.grad(x)
        {}
        yield {{"x": x, "y": y, "z": z, "a": a, "H": H}}
"""


def expanded(kind, rng, depth):
    rules = RULES[kind] if depth > 0 else [r for r in RULES[kind] if not re.search("<[a-z]>", r)]
    return re.sub(r"<(\w+)>", lambda m: expanded(m[1], rng, depth - 1), rng.choice(rules))


class Huber:
    """Entry by entry, so that it rounds alike with a batch's axis and without."""

    def __init__(self, c):
        self.c = c

    def grad(self, x):
        return np.minimum(np.maximum(self.c * x, -0.5), 0.5)

    def __call__(self, x):
        return (x * self.grad(x))[0].copy()


def outputs(method, c, x, step):
    run = islice(method(Huber(c), x.copy(), step), STEPS)
    return [[np.array(value, float) for value in state.values()] for state in run]


@np.errstate(all="ignore")
def outcome_of(seed):
    rng = random.Random(seed)
    lines = [expanded("line", rng, rng.choice([2, 2, 3])) for _ in range(rng.randint(1, 4))]
    source, names = (
        TEMPLATE.format("\n        ".join(lines)),
        {"np": np, "math": math, "copy": copy},
    )
    exec(source, names)
    numbers, d = np.random.default_rng(seed), rng.choice([1, 2, 3, WIDTH, 11, 40])
    instances = (numbers.random((d, WIDTH)), numbers.normal(size=(d, WIDTH)), numbers.random(WIDTH))
    lanes = Lanes(WIDTH)
    try:
        with following(lanes):
            together = outputs(vmap(names["method"]), *instances)
    except (Exception, Unsupported):
        return "fell back"
    if lanes.refusal:
        return "fell back"
    for lane in np.flatnonzero(lanes.kept):
        try:
            alone = outputs(names["method"], *(np.array(i[..., lane])[()] for i in instances))
        except Exception as error:
            pytest.fail(f"only the single run raised {error!r}:\n{source}")
        assert len(alone) == len(together), source
        for one, many in zip(alone, together, strict=True):
            for value, values in zip(one, many, strict=True):
                held = values[..., lane] if values.ndim else values
                assert np.array_equal(held, value, equal_nan=True), f"{seed}, d = {d}: {source}"
    return "whole" if lanes.kept.all() else "split"


@pytest.mark.parametrize("seed", [38676, 39453], ids=["an outer product", "an overlap"])
def test_a_program_whose_layout_in_memory_matters(seed):
    assert outcome_of(seed) == {38676: "whole", 39453: "fell back"}[seed]


def test_a_batch_gives_the_numbers_of_single_runs_or_none():
    outcomes = Counter(map(outcome_of, range(PROGRAMS)))
    print(outcomes)
    assert outcomes["whole"] > PROGRAMS / 3
    assert min(outcomes["split"], outcomes["fell back"]) > PROGRAMS / 20


@pytest.mark.parametrize(
    ("read", "is_batched"),
    [
        ("table[i].copy()", True),
        ("table[i][j] + 0", True),
        ("table[i]", False),
        ("table[i][:1]", False),
        ("table[i][j]", False),
        ("np.einsum('ij->ji', table[i])", False),
    ],
)
def test_a_table_may_change_once_no_row_of_it_is_in_use(read, is_batched):
    names = {"np": np}
    exec(f"def swap(table, i, j):\n old = {read}\n table[i] = 0.0\n return old.sum()", names)
    table, i, j = np.arange(24.0).reshape(2, 2, 2, 3), np.array([0, 1, 1]), np.array([1, 1, 0])
    alone = [names["swap"](table[..., k].copy(), i[k], j[k]) for k in range(3)]
    with following(lanes := Lanes(3)), suppress(Unsupported):
        assert vmap(names["swap"])(table, i, j).tolist() == alone
    assert is_batched == (not lanes.refusal)


@pytest.mark.parametrize("odd", [0.9, 0.3])
def test_a_power_in_a_wide_batch_has_the_bits_of_single_runs(odd):
    bases = np.where(np.arange(200) == 77, odd, 0.9)
    with following(Lanes(len(bases))):
        assert vmap(lambda beta: beta**37)(bases).tolist() == [beta**37 for beta in bases]
