"""Results and witnesses as JSON. Reading one never executes anything in it."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from tightbound.core.errors import ClaimError
from tightbound.core.saved import FORMAT, Saved

_S = TypeVar("_S", bound=Saved)
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)  # one takes 25 ms to build


def prepare(*kinds: type[Saved]) -> None:
    """Do now what `to_json` would do first."""
    for kind in kinds:
        _adapter(kind)


def to_json(saved: Saved) -> bytes:
    return _adapter(type(saved)).dump_json(saved, indent=1) + b"\n"


def read(path: Path, kind: type[_S]) -> _S:
    name = f"a tightbound {kind.__name__.lower()} file"
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise ClaimError(f"cannot read {path}: {error.strerror}; name {name}") from None
    except (ValueError, RecursionError) as error:
        raise ClaimError(f"{path} is damaged or is not JSON ({error}); name {name}") from None
    version = content.get("format") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ClaimError(f"{path} has no format number; name {name}")
    if version > FORMAT:
        raise ClaimError(f"{path} has format {version}, newer than {FORMAT}; upgrade tightbound")
    try:
        return cast("_S", _adapter(kind).validate_python(content))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise ClaimError(f"{path} is damaged or is not {name} ({where}: {first['msg']})") from None
