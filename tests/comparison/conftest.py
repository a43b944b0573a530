import pytest


@pytest.fixture(scope="session")
def scheduler(tmp_path_factory):
    """The address of a real `dask scheduler` with two worker processes."""
    pytest.importorskip("distributed", reason="needs Dask: pip install 'hpsearch[dask]'")
    from studies.local_cluster import local_cluster

    with local_cluster(2, tmp_path_factory.mktemp("dask")) as address:
        yield address
