"""This module decides how many threads the linear algebra gets."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import LibController, ThreadpoolController

PARALLEL_FROM_ROWS = 400  # below this, waking a second thread costs more than it saves


def threads_for(n_rows: int) -> AbstractContextManager[None]:
    """Hold BLAS to one thread while working on a small matrix; leave it alone for a large one."""
    return one_thread("blas") if n_rows < PARALLEL_FROM_ROWS else nullcontext()


@contextmanager
def one_thread(*apis: str) -> Iterator[None]:
    """Hold the libraries of these kinds, "blas" or "openmp", to one thread, and restore them afterwards."""
    threaded = [(library, count) for library in _libraries(apis) if (count := library.num_threads) != 1]
    for library, _ in threaded:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in threaded:
            library.set_num_threads(count)


class _Accelerate:
    """This controls Apple's BLAS, which threadpoolctl does not know, in the manner of a `LibController`.

    Accelerate has no count of threads. It either uses one or decides for itself, which is a count of 0 here.
    """

    PATH = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
    MULTI_THREADED, SINGLE_THREADED = 0, 1  # BLAS_THREADING in vecLib's thread_api.h

    def __init__(self) -> None:
        library = ctypes.CDLL(self.PATH)
        self._get, self._set = library.BLASGetThreading, library.BLASSetThreading

    @property
    def num_threads(self) -> int:
        return 1 if self._get() == self.SINGLE_THREADED else 0

    def set_num_threads(self, count: int) -> None:
        self._set(self.SINGLE_THREADED if count == 1 else self.MULTI_THREADED)


@cache
def _libraries(apis: tuple[str, ...]) -> list[LibController | _Accelerate]:
    libraries = list(ThreadpoolController().select(user_api=list(apis)).lib_controllers)
    if sys.platform == "darwin" and "blas" in apis:
        with suppress(OSError, AttributeError):  # the two functions came with macOS 15
            libraries.append(_Accelerate())
    return libraries
