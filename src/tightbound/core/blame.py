"""Says where a user's code failed."""

import os
import sysconfig
import traceback
from collections.abc import Container, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from tightbound.core.errors import ClaimError, UnsuitableError, UnusableOutputError

USERS_MODULES = "tightbound.suite.user_modules."  # how the name of a claim file's module begins
_LIBRARIES = map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))
_INSTALLED = (str(Path(__file__).parents[1]) + os.sep, *_LIBRARIES, "<frozen")
_STEP = "_tightbound_step"
_LONGEST = 1000  # characters of an exception's own text
_MOST_NAMES = 16  # an object with more is mostly the engine's


def is_users_file(name: str) -> bool:
    return not name.startswith(_INSTALLED) and "site-packages" not in name


def is_users_module(name: str, libraries: Container[str]) -> bool:
    """A claim file is one, although its module is named as if it were ours."""
    return name.partition(".")[0] not in libraries or name.startswith(USERS_MODULES)


def cause_of(error: BaseException) -> str:
    """The error in one line, with the last line of the user's own that it passed through."""
    if isinstance(error, ClaimError | UnusableOutputError):
        return str(error)
    frames = ((f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__))
    own = [(file, line) for file, line in frames if is_users_file(file) and file[:1] != "<"]
    place = f" ({Path(own[-1][0]).name}, line {own[-1][1]})" if own else ""
    step = f" at step {vars(error)[_STEP]}" if _STEP in vars(error) else ""
    return f"{type(error).__name__}: {_printable(str(error))}{place}{step}{_instead(error)}"


def _instead(error: BaseException) -> str:
    """What an oracle or a run has, if it was asked for something else."""
    asked = error.obj if isinstance(error, AttributeError) else None
    module = type(asked).__module__
    if is_users_module(module, ("tightbound",)):
        return ""
    names = [name for name in dir(asked) if not name.startswith("_")]
    if len(names) > _MOST_NAMES:
        nearest = get_close_matches(str(getattr(error, "name", "")), names, n=2, cutoff=0.5)
        return f"; did you mean {' or '.join(nearest)}?" if nearest else ""
    return f"; it has: {', '.join(names)}" if names else ""


def note_step(error: Exception, step: int) -> None:
    """Tells `cause_of` in which step of a run the error was raised."""
    vars(error)[_STEP] = step


def _printable(text: str) -> str:
    """Short, and free of what a terminal would obey or a file could not hold."""
    shown = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text[:_LONGEST])
    return shown + "…" * (len(text) > _LONGEST)


def remedy_for(error: BaseException) -> str:
    """What to write instead, if Python's or NumPy's arithmetic met a symbol; else nothing."""
    text = str(error)
    if "truth value of Relational" in text:
        return "; on symbols use sympy.Max and sympy.Min, and a list such as [0 < h, h < 1]"
    if "Cannot convert expression to float" in text or "does not support argument 0" in text:
        return "; on symbols use sympy.sqrt, sympy.log and sympy.exp, not those of math or NumPy"
    return ""


@contextmanager
def in_family(name: str) -> Iterator[None]:
    """A family is part of the claim, so one that raises makes the claim malformed."""
    try:
        yield
    except UnsuitableError:
        raise
    except ClaimError as error:
        raise ClaimError(f"the family {name!r}: {error}") from None
    except Exception as error:
        raise ClaimError(
            f"the family {name!r} raised {cause_of(error)}; "
            "it must make an instance from any numbers that it draws"
        ) from error
