"""Fingerprints that are equal only when the same work would be done, so that stored results never mix."""

import secrets
import sys
import sysconfig
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pandas as pd
from joblib.hashing import NumpyHasher

import hpsearch

_INSTALLED = (
    *(sysconfig.get_path(place) for place in ("stdlib", "purelib", "platlib")),
    str(Path(hpsearch.__file__).parent),
)


def fingerprint(*parts: object) -> str:
    """The same in every process for equal tables, values and objects, and this version of hpsearch.

    A class or function of the user's own counts by its code and the globals it reads: editing it does not
    reuse its old results. What cannot be looked into, such as an open file, is equal to nothing.
    """
    try:
        return _Hasher(hash_name="sha1").hash((hpsearch.__version__, *parts))
    except Exception:
        return secrets.token_hex(20)


class _Hasher(NumpyHasher):
    def reducer_override(self, value: object) -> Any:
        essence = _essence(value)
        # As the items of a list, which pickle fills in last, so that a method may refer to its own class.
        return NotImplemented if essence is None else (list, (), None, iter(essence))


def _essence(value: object) -> list[Any] | None:
    """What stands for a value whose pickle would be unstable, impossible, or only a name."""
    if isinstance(value, pd.DataFrame | pd.Series):
        table = pd.DataFrame(value)
        rows = pd.util.hash_pandas_object(table, index=False).to_numpy()
        return [[str(name) for name in table.columns], [str(dtype) for dtype in table.dtypes], rows]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, FunctionType) and _is_users(value):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        read = {name: value.__globals__.get(name) for name in _names_in(value.__code__)}
        return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, read]
    if isinstance(value, type) and _is_users(value):
        members = {name: _function_behind(member) for name, member in vars(value).items()}
        own = {
            n: m
            for n, m in members.items()
            if isinstance(m, FunctionType) or not n.startswith(("__", "_abc"))
        }
        return [value.__qualname__, value.__bases__, own]
    return None


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _function_behind(member: object) -> object:
    """Of a property, or a class or static method; any other member is itself."""
    if isinstance(member, property):
        return member.fget
    if isinstance(member, cached_property):
        return member.func
    return member.__func__ if isinstance(member, classmethod | staticmethod) else member


def _is_users(definition: type | FunctionType) -> bool:
    if "<" in definition.__qualname__ or definition.__module__ == "__main__":
        return True
    file = getattr(sys.modules.get(definition.__module__), "__file__", None)
    return file is not None and not file.startswith(_INSTALLED)
