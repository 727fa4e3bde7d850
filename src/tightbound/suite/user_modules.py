"""Executes a user's file as a module, under a name from which any process can import it again.

A process pool that spawns its workers looks a function up by the name of its module. The file's
own name will not do, since it may be numpy.py, so the name spells out the path.
"""

import os
import sys
import traceback
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from tightbound.core.blame import USERS_MODULES, remedy_for
from tightbound.core.errors import ClaimError

__path__: list[str] = []  # which lets this module have submodules


@cache
def executed(path: Path, source: bytes) -> ModuleType:
    module = ModuleType(USERS_MODULES + bytes(path).hex())
    sys.modules[module.__name__] = module
    _execute(module, path, source)
    return module


def _execute(module: ModuleType, path: Path, source: bytes) -> None:
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise ClaimError(f"{path.name}, line {error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        cause = error if isinstance(error, ClaimError) else f"{type(error).__name__}: {error}"
        cause = f"{cause}{remedy_for(error)}"
        raise ClaimError(f"{path.name}, line {lines[-1] if lines else 1}: {cause}") from error
    finally:
        # Left in front, a user's statistics.py would shadow what is imported later.
        sys.path.remove(str(path.parent))
        sys.path.append(str(path.parent))


class _Importer:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.startswith(USERS_MODULES) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = Path(os.fsdecode(bytes.fromhex(module.__name__.removeprefix(USERS_MODULES))))
        _execute(module, path, path.read_bytes())


sys.meta_path.append(_Importer())
