"""Applies the command line's changes to a statement."""

from collections.abc import Iterable
from typing import Any

import sympy

from tightbound.core.errors import ClaimError, unknown
from tightbound.core.expressions import parse
from tightbound.core.formula_text import is_named_in, spelled
from tightbound.core.quantity import Quantity
from tightbound.core.ranges import is_empty
from tightbound.core.theorem import Theorem
from tightbound.results.finding import WhatIf
from tightbound.suite.claim_files import algorithm_in


def from_flags(
    bound: str | None,
    params: Iterable[str],
    algorithm: str | None,
    at: Iterable[str],
    fit: str | None = None,
) -> WhatIf | None:
    what_if = WhatIf(
        bound=bound,
        params=_assignments("--param", "NAME=EXPR", params),
        algorithm=algorithm,
        fit=fit,
        at=_assignments("--at", "NAME=VALUE or NAME=LO..HI", at),
    )
    return None if what_if == WhatIf() else what_if


def _assignments(flag: str, form: str, texts: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = (piece.strip() for piece in text.partition("="))
        name = name if name.isascii() else spelled(name)
        if not name.isidentifier() or not value:
            raise ClaimError(f"{flag} takes {form}, not {text!r}")
        if found.setdefault(name, value) != value:
            raise ClaimError(f"{flag} sets {name} twice; give it once")
    return found


def apply(theorem: Theorem, what_if: WhatIf | None) -> Theorem:
    """The statement as changed. Only confining its symbols leaves its expected verdict alone."""
    if what_if is None:
        return theorem
    parts = theorem.parts
    if (what_if.bound is not None or what_if.fit) and len(parts) > 1:
        names = ", ".join(f"{theorem.id}:{name}" for name in parts)
        raise ClaimError(f"--bound and --fit need one claim, and {theorem.id} has several: {names}")
    if (what_if.params or what_if.algorithm) and not any(p.algorithm for p in parts.values()):
        raise ClaimError(f"{theorem.id} has no algorithm, so --param and --algorithm do not apply")
    heading: dict[str, Any] = {"expected": theorem.expected, "erratum": theorem.erratum}
    if what_if.bound is not None or what_if.params or what_if.algorithm or what_if.fit:
        heading = {"expected": "upheld", "erratum": None, "notes": ()}
    changed = {name: p.replace(**heading, **_changes(p, what_if)) for name, p in parts.items()}
    return theorem.with_parts(changed, **heading)


def _changes(part: Theorem, what_if: WhatIf) -> dict[str, Any]:
    changes: dict[str, Any] = {"at": {}}
    if what_if.bound is not None:
        changes["bound"] = what_if.bound
    if part.algorithm and what_if.params:
        # The report prints the step as η.
        renamed = {"eta": "step"} if "step" in part.params and "eta" not in part.params else {}
        changes["params"] = {renamed.get(k, k): _parameter(v) for k, v in what_if.params.items()}
    if part.algorithm and what_if.algorithm:
        changes["algorithm"] = algorithm_in(what_if.algorithm)
    if what_if.fit:
        changes |= _freed(part, what_if.fit, what_if)
    for typed, text in what_if.at.items():
        name = next((own for own in part.symbols if spelled(own) == typed), typed)
        ends = text.split("..")
        if len(ends) > 2:
            raise ClaimError(f"--at takes NAME=VALUE or NAME=LO..HI, not {name}={text}")
        if name in _abbreviations(part):
            changes["at"] |= _solved(part, name, ends, what_if)
        elif name in settable(part, what_if):
            changes["at"][name] = tuple(ends) if len(ends) == 2 else text
    return changes


def _freed(part: Theorem, name: str, what_if: WhatIf) -> dict[str, Any]:
    """The changes that make `name` a constant to fit. If it is new, it multiplies the bound."""
    of_class = {str(s) for c in part.given.constants.values() for s in c.free_symbols}
    is_own = name in part.symbols and name not in of_class and not part.symbols[name].is_integer
    if not name.isidentifier() or (name in part.names and not is_own):
        raise ClaimError(f"--fit takes a constant's name, and {name!r} is not one; try --fit C")
    if is_own:
        return {}
    changes: dict[str, Any] = {"ranges": {name: (0, sympy.oo)}}
    if not _is_typed(name, what_if):
        bound = what_if.bound
        changes["bound"] = f"{name}*({bound})" if bound else sympy.Symbol(name) * part.claim.bound
    return changes


def _is_typed(name: str, what_if: WhatIf) -> bool:
    return is_named_in(name, " ".join([what_if.bound or "", *what_if.params.values()]))


def _parameter(text: str) -> object:
    return {"True": True, "False": False}.get(text, text)


def _abbreviations(part: Theorem) -> dict[str, sympy.Expr]:
    """Names such as kappa, which stand for a formula in the symbols."""
    formulas = {k: v for k, v in part.given.vocabulary.items() if isinstance(v, sympy.Expr)}
    return {k: v for k, v in formulas.items() if v.free_symbols and not v.has(Quantity)}


def _solved(
    part: Theorem, name: str, ends: list[str], what_if: WhatIf
) -> dict[str, tuple[sympy.Expr, ...]]:
    """A range of an abbreviation, as a range of the last symbol in it that is not set itself."""
    formula = _abbreviations(part)[name]
    inside = [s for s in part.symbols.values() if formula.has(s)]
    values = [parse(end, f"the range of {name}", part.names) for end in ends]
    free = [s for s in inside if s.name not in what_if.at]
    if not free:
        texts = {s: what_if.at[s.name] for s in inside if ".." not in what_if.at[s.name]}
        value = formula.subs(
            {s: parse(v, f"the range of {s}", part.names) for s, v in texts.items()}
        )
        if (value - values[0]).is_nonnegative and (values[-1] - value).is_nonnegative:
            return {}
        raise ClaimError(f"--at sets {name} = {formula} and every symbol in it; leave one out")
    symbol = free[-1]
    roots = [sympy.solve(formula - value, symbol) for value in values]
    if not all(len(found) == 1 for found in roots):
        raise ClaimError(f"{name} = {formula} cannot be {'..'.join(ends)}; set {symbol} instead")
    at_ones = dict.fromkeys(part.symbols.values(), 1)
    ordered = sorted((found[0] for found in roots), key=lambda root: root.subs(at_ones))
    return {symbol.name: (ordered[0], ordered[-1])}


def settable(part: Theorem, what_if: WhatIf) -> list[str]:
    """The names that `--at` may confine. The user's own formulas may bring new ones."""
    new = [
        n for n in what_if.at if n not in part.names and (_is_typed(n, what_if) or n == what_if.fit)
    ]
    sizes = (name for name in part.given.searched if name != "T")
    return list(dict.fromkeys([*part.symbols, *sizes, *_abbreviations(part), *new]))


def check_applies(changed: list[Theorem], what_if: WhatIf) -> None:
    """`--at` passes over a statement that lacks the symbol, but some statement must have it."""
    parts = [part for theorem in changed for part in theorem.parts.values()]
    valid = dict.fromkeys(name for part in parts for name in settable(part, what_if))
    for typed, text in what_if.at.items():
        name = next((own for own in valid if spelled(own) == typed), typed)
        if name not in valid and any(name in part.params for part in parts):
            raise ClaimError(f"{name} is a parameter, not a symbol; use --param {name}={text}")
        if name not in valid:
            raise unknown("symbol for --at", name, valid)
        having = [part for part in parts if name in part.symbols]
        if having and all(is_empty(name, part.hypotheses) for part in having):
            own = (c for c in having[0].hypotheses if c not in having[0].at)
            stated = ", ".join(str(c) for c in own if name in map(str, c.free_symbols))
            raise ClaimError(f"--at {name}={text} is outside the hypotheses: {stated}")
    broken = [_broken_by_fixing(part) for part in parts]
    if broken and all(broken):
        typed = " ".join(f"--at {name}={text}" for name, text in what_if.at.items())
        raise ClaimError(f"{typed} is outside the hypotheses: {broken[0]}")


def _broken_by_fixing(part: Theorem) -> str:
    """A hypothesis that ties symbols together, and is false at their fixed values."""
    fixed = {c.lhs: c.rhs for c in part.at if isinstance(c, sympy.Eq)}
    tying = (c for c in part.hypotheses if c not in part.at and len(c.free_symbols) > 1)
    return next((str(c) for c in tying if c.xreplace(fixed).xreplace(fixed) == sympy.false), "")
