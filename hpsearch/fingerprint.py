"""Fingerprints that are equal only when the same work would be done, so that stored results never mix."""

import dis
import hashlib
import secrets
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pandas as pd
from joblib.hashing import NumpyHasher

from hpsearch import version


def fingerprint(*parts: object) -> str:
    """Return a key that is the same in every process for equal tables, values, objects and version.

    A class or function of the user's own counts by its code and all that it reads, and an installed one by
    its file: editing either does not reuse its old results. What cannot be looked into, such as an open
    file, is equal to nothing.
    """
    try:
        return _Hasher(hash_name="sha1").hash((version.__version__, *parts))
    except Exception:
        return secrets.token_hex(20)


class _Hasher(NumpyHasher):
    def reducer_override(self, value: object) -> Any:
        essence = _essence(value)
        # As the items of a list, which pickle fills in last, so that a method may refer to its own class.
        return NotImplemented if essence is None else (list, (), None, iter(essence))


def _essence(value: object) -> list[Any] | None:
    """Return what stands for a value whose pickle would be unstable, impossible, or only a name."""
    if isinstance(value, pd.DataFrame | pd.Series):
        table = pd.DataFrame(value)
        rows = pd.util.hash_pandas_object(table, index=False).to_numpy()
        return [[str(name) for name in table.columns], [str(dtype) for dtype in table.dtypes], rows]
    if isinstance(value, frozenset):
        return sorted(map(fingerprint, value))
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, FunctionType | type):
        return _definition(value)
    if callable(value) and hasattr(value, "__wrapped__"):  # cached or compiled
        return [value.__wrapped__]
    return None


def _definition(value: FunctionType | type) -> list[Any] | None:
    name = str(value.__module__)
    package, is_local = name.partition(".")[0], "<" in value.__qualname__
    if not is_local and (package == "hpsearch" or _is_standard(package)):
        return None
    file = getattr(sys.modules.get(name), "__file__", None)
    if not is_local and name != "__main__" and not _is_editable(name, file):
        return [name, value.__qualname__, file and _digest(file)]
    if isinstance(value, FunctionType):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, _read_by(value)]
    members = {name: _function_behind(member) for name, member in vars(value).items()}
    own = {
        n: m for n, m in members.items() if isinstance(m, FunctionType) or not n.startswith(("__", "_abc"))
    }
    return [value.__qualname__, value.__bases__, own]


def _read_by(function: FunctionType) -> dict[str, Any]:
    """Return the globals that it loads, what it takes from the user's modules, and what it imports."""
    steps = list(_instructions(function.__code__))
    names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    attributes = [step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")]
    read = {name: function.__globals__.get(name) for name in names}
    unopened, opened = list(read.values()), set()
    while unopened:
        module = unopened.pop()
        if isinstance(module, ModuleType) and module not in opened and _is_users_module(module):
            opened.add(module)
            taken = {f"{module.__name__}.{n}": vars(module)[n] for n in attributes if n in vars(module)}
            read |= taken
            unopened += taken.values()
    for name in (step.argval for step in steps if step.opname == "IMPORT_NAME" and step.argval):
        spec = None if _is_standard(name) or not find_spec(name.partition(".")[0]) else find_spec(name)
        if spec and spec.has_location and _is_editable(name, spec.origin):
            read[f"import {name}"] = Path(str(spec.origin)).read_bytes()
    return read


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _function_behind(member: object) -> object:
    """Return the function of a property, or of a class or static method. Any other member is itself."""
    if isinstance(member, property):
        return member.fget
    if isinstance(member, cached_property):
        return member.func
    return member.__func__ if isinstance(member, classmethod | staticmethod) else member


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def _is_users_module(module: ModuleType) -> bool:
    name, file = module.__name__, getattr(module, "__file__", None)
    return not _is_standard(name) and (file is None or _is_editable(name, file))


@cache
def _is_editable(module: str, file: str | None) -> bool:
    """A file is the user's own source if no installer put it there, whichever folder it is in."""
    if file is None or module.partition(".")[0] == "hpsearch":
        return False
    path = Path(file)
    if {"site-packages", "dist-packages"} & set(path.parts):
        return False
    root = path.parents[module.count(".") + (path.stem == "__init__")]
    entry = f"\n{path.relative_to(root).as_posix()},"
    return not any(entry in "\n" + record.read_text("utf-8") for record in root.glob("*.dist-info/RECORD"))


@cache
def _digest(file: str) -> str:
    return hashlib.sha1(Path(file).read_bytes()).hexdigest()
