"""Clocks and threads behave on Windows and macOS, whose system calls are mocked here."""

import itertools
import time
from functools import cache
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hpsearch.gp import trace
from hpsearch.gp.linalg import threads


@pytest.mark.parametrize(("platform", "cost"), [("win32", 0.001), ("linux", 0.0), ("darwin", 0.0)])
def test_only_windows_counts_elapsed_time_as_cost(monkeypatch, platform, cost):
    ticks = itertools.count(step=0.001)
    monkeypatch.setattr(trace, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(
        trace, "time", SimpleNamespace(perf_counter=lambda: next(ticks), monotonic=time.monotonic)
    )
    token = trace.timer.set(lambda: 0.015625)  # a processor clock between two of its ticks
    try:
        started = trace.clock()
        assert trace.clock() - started == cost
    finally:
        trace.timer.reset(token)


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.mark.skipif(not blas_threads(), reason="needs a BLAS that threadpoolctl knows")
def test_small_matrices_get_one_thread_and_large_ones_all():
    with threadpool_limits(2):
        with threads.threads_for(threads.PARALLEL_FROM_ROWS - 1):
            assert blas_threads() == {1}
        with threads.threads_for(threads.PARALLEL_FROM_ROWS):
            assert blas_threads() == {2}


@pytest.fixture
def accelerate(monkeypatch):
    """Return the library that a Mac would load, with no functions yet."""
    library = SimpleNamespace()
    monkeypatch.setattr(threads, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(threads, "ctypes", SimpleNamespace(CDLL=lambda path: library))
    monkeypatch.setattr(threads, "_libraries", cache(threads._libraries.__wrapped__))
    return library


@pytest.mark.parametrize("before", [0, 1], ids=["multi-threaded", "single-threaded"])
def test_accelerate_is_held_to_one_thread_and_restored(accelerate, before):
    modes = [before]
    accelerate.BLASGetThreading, accelerate.BLASSetThreading = lambda: modes[-1], modes.append
    with threads.threads_for(10):
        assert modes[-1] == 1
    assert modes[-1] == before


def test_a_mac_without_the_threading_functions_still_limits_the_other_libraries(accelerate):
    with threadpool_limits(2), threads.threads_for(10):
        assert blas_threads() <= {1}
