"""This module copies sampler objects. `copy.deepcopy` fails on the lock in Optuna's genetic samplers."""

import copy
import gc
import threading
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from optuna.samplers import BaseSampler
from optuna.search_space import IntersectionSearchSpace, _GroupDecomposedSearchSpace

from hpsearch.errors import InputError

_LOCK, _REENTRANT_LOCK = type(threading.Lock()), type(threading.RLock())


class CopyableLock:
    """This lock can be copied and pickled, and each copy is a new lock that nobody holds."""

    def __init__(self, reentrant: bool = False) -> None:
        self._lock = threading.RLock() if reentrant else threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (isinstance(self._lock, _REENTRANT_LOCK),)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._lock, name)

    def __enter__(self) -> bool:
        return self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()


def copy_sampler(sampler: BaseSampler) -> BaseSampler:
    """Return a deep copy that has its own locks and is tied to no study."""
    replacements: dict[int, Any] = {}
    for part in _parts_of(sampler):
        if isinstance(part, _LOCK | _REENTRANT_LOCK):
            replacements[id(part)] = CopyableLock(isinstance(part, _REENTRANT_LOCK))
        elif isinstance(part, IntersectionSearchSpace | _GroupDecomposedSearchSpace):
            # These caches belong to the first study that they see, and raise in any other.
            replacements[id(part)] = type(part)(part._include_pruned)
    try:
        return copy.deepcopy(sampler, replacements)
    except TypeError as error:
        raise InputError(
            f"A sampler runs as a copy, and this {type(sampler).__name__} cannot be copied: {error}. "
            "Give its class a __deepcopy__ method, or keep that attribute outside the sampler."
        ) from error


def _parts_of(whole: object) -> Iterator[object]:
    """Yield every object that `whole` holds, but not the code, which a deep copy shares."""
    seen, waiting = {id(whole)}, [whole]
    while waiting:
        for part in gc.get_referents(waiting.pop()):
            if id(part) not in seen and not isinstance(part, type | ModuleType | FunctionType):
                seen.add(id(part))
                waiting.append(part)
                yield part
