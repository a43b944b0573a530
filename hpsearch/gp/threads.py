"""How many threads the linear algebra gets."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import LibController, ThreadpoolController

PARALLEL_FROM_ROWS = 400  # below this, waking a second thread costs more than it saves


@cache
def _libraries() -> list[LibController]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def threads_for(n_rows: int) -> Iterator[None]:
    """Hold BLAS to one thread while working on a small matrix; leave it alone for a large one."""
    found = [(lib, lib.num_threads) for lib in _libraries()] if n_rows < PARALLEL_FROM_ROWS else []
    busy = [(library, count) for library, count in found if count != 1]
    for library, _ in busy:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in busy:
            library.set_num_threads(count)
