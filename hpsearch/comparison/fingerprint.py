"""Fingerprints that are equal only when the same work would be done, so that stored results never mix."""

import inspect
import sys
import sysconfig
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

    A class or function of the user's own counts by its code: editing it does not reuse its old results.
    """
    return _Hasher(hash_name="sha1").hash((hpsearch.__version__, *parts))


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
        uses = inspect.getclosurevars(value)
        constants = {
            name: v for name, v in uses.globals.items() if isinstance(v, int | float | str | FunctionType)
        }
        return [value.__code__, value.__defaults__, value.__kwdefaults__, uses.nonlocals, constants]
    if isinstance(value, type) and _is_users(value):
        members = {name: getattr(m, "fget", getattr(m, "__func__", m)) for name, m in vars(value).items()}
        own = {
            name: m for name, m in members.items() if not name.startswith("_") or isinstance(m, FunctionType)
        }
        return [value.__qualname__, value.__bases__, {n: m for n, m in own.items() if _is_plain(m)}]
    return None


def _is_plain(member: object) -> bool:
    return isinstance(member, int | float | str | tuple | FunctionType)


def _is_users(definition: type | FunctionType) -> bool:
    if "<" in definition.__qualname__ or definition.__module__ == "__main__":
        return True
    file = getattr(sys.modules.get(definition.__module__), "__file__", None)
    return file is not None and not file.startswith(_INSTALLED)
