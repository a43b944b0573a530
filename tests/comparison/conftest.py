import pytest

import hpsearch
from tests.search.conftest import postgres, sqlite, stock, url  # noqa: F401


@pytest.fixture(scope="session")
def scheduler(tmp_path_factory):
    """Yield the address of a real `dask scheduler` with two worker processes."""
    pytest.importorskip("distributed", reason="needs Dask: pip install 'hpsearch[dask]'")
    from studies.local_cluster import local_cluster

    with local_cluster(2, tmp_path_factory.mktemp("dask")) as address:
        yield address


@pytest.fixture(scope="session")
def table():
    X, y = hpsearch.problems.example(n=40)
    return X[["temperature", "time", "catalyst"]], y


@pytest.fixture(scope="session")
def compare(table):
    """Return a function that runs a small comparison of `table`, or of the table given."""

    def compare(*data, **options):
        small = {"objectives": ["lml"], "samplers": ["gradient", "random"], "n_trials": 8, "n_repeats": 2}
        return hpsearch.compare(*(data or table), **small | options)

    return compare


def without_timings(result):
    return result.runs.drop(columns=["seconds", "objective_seconds", "sampler_seconds"])
