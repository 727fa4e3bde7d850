"""Examples as saved witnesses, and back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tightbound.core.errors import ClaimError, UnsuitableError, unknown
from tightbound.core.run import Run
from tightbound.results.finding import Instance, Witness
from tightbound.verification.search.domain import LARGEST_SIZE, domains
from tightbound.verification.trials.confirm import Confirmation, knobs_of
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(entry) for name, entry in value.items()}
    return value if isinstance(value, str) else np.asarray(value).tolist()


def _run(runner: Runner, example: Example, confirmation: Confirmation | None) -> Run:
    """The finished run, whose transcript is the one judged. Code that failed is not rerun."""
    if confirmation is None:
        return Run(runner.prepare(example))
    run: Run = runner.run(example).run
    return run


def to_witness(runner: Runner, example: Example, confirmation: Confirmation | None) -> Witness:
    theorem = runner.theorem
    whole = {name: size for name, size in example.sizes.items() if name in theorem.symbols}
    try:
        # An example read at an earlier horizon carries values for a longer run.
        draw = knobs_of(runner, example)
        values = {name: draw.values[name] for name in draw.knobs}
    except Exception:
        values = example.values
    try:
        run = _run(runner, example, confirmation)
        chosen = {each.key(): run.at[each.key()][: run.steps] for each in theorem.sequences}
        description = _plain({**theorem.given.describe(run), **chosen})
    except Exception:  # the family itself may be what failed
        description = {}
    return Witness(
        id=theorem.id,
        claim=str(theorem.claim),
        at=whole | {name: float(value) for name, value in example.symbols.items()},
        measured=confirmation.measured if confirmation else None,
        bound=confirmation.bound if confirmation else None,
        instance=Instance(
            family=example.family,
            sizes={name: size for name, size in example.sizes.items() if name not in whole},
            values=_plain(values),
            description=description,
        ),
        seed=example.seed,
        confirmed=confirmation.method if confirmation else "",
        evidence=dict(getattr(confirmation, "evidence", {})),
    )


def _check_sizes(runner: Runner, sizes: Mapping[str, float]) -> None:
    of_symbols = domains(runner.theorem, is_far=True)
    for name, size in sizes.items():
        limit = of_symbols[name].most if name in of_symbols else LARGEST_SIZE
        limit = runner.theorem.given.longest_horizon if name == "T" else limit
        if not abs(size) <= limit:
            raise ClaimError(f"the witness's {name} is over the limit of {limit:,}; make a new one")
        if size != int(size):
            raise ClaimError(f"the witness's {name} must be a whole number; make a new one")


def from_witness(runner: Runner, witness: Witness) -> Example:
    """The example, after checking that its numbers are ones that its family could have drawn."""
    theorem, instance = runner.theorem, witness.instance
    if instance.family not in (*theorem.given.families, *theorem.given.extra_families):
        raise unknown(f"family of {theorem.given!r}", instance.family, theorem.given.families)
    for name in theorem.symbols.keys() - witness.at.keys():
        raise ClaimError(f"the witness has no value for {name}; was it made for another claim?")
    if witness.seed < 0:
        raise ClaimError("the witness's seed is damaged (it is negative); make a new one")
    whole = {name: witness.at[name] for name, s in theorem.symbols.items() if s.is_integer}
    _check_sizes(runner, instance.sizes | whole)
    try:
        example = Example(
            family=instance.family,
            sizes=instance.sizes | {name: int(value) for name, value in whole.items()},
            symbols={n: np.float64(witness.at[n]) for n in theorem.symbols if n not in whole},
            values={name: np.asarray(value, float)[()] for name, value in instance.values.items()},
            seed=witness.seed,
        )
        draw = knobs_of(runner, example)
    except ClaimError:
        raise
    except (UnsuitableError, TypeError, ValueError, OverflowError) as error:
        raise ClaimError(f"the witness's instance is damaged ({error}); make a new one") from None
    for name in draw.sizes.keys() - example.sizes.keys():
        raise ClaimError(f"the witness's instance is damaged (it has no {name}); make a new one")
    for name, knob in draw.knobs.items():
        value = example.values.get(name, draw.values[name] if name in draw.optional else None)
        if value is None or (np.shape(value) != knob.shape and all(knob.shape)):
            raise ClaimError(
                f"the witness's instance is damaged ({name} should have the shape {knob.shape}); "
                "make a new one"
            )
        value = draw.values[name]
        if not np.all((knob.low <= value) & (value <= knob.high)):
            raise ClaimError(
                f"the witness's {name} is outside [{knob.low:g}, {knob.high:g}], "
                "so it is not an instance of the class; make a new one"
            )
    return replace(example, values=draw.values)
