import os
import uuid

import optuna
import pytest
from sqlalchemy import NullPool, create_engine

from hpsearch.search.storage.address import url_of


@pytest.fixture
def postgres():
    """The URL of an empty database of this test's own."""
    if not (server := os.environ.get("HPSEARCH_TEST_POSTGRES")):
        pytest.skip('needs PostgreSQL: export HPSEARCH_TEST_POSTGRES="$(.ci/postgres start)"')
    url, name = url_of(server), f"test_{uuid.uuid4().hex}"
    with create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:///{tmp_path / 'studies.db'}"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def stock():
    """Opens a URL with stock Optuna, and closes it after the test."""
    opened = {}

    def open_storage(url):
        if url not in opened:
            opened[url] = optuna.storages.RDBStorage(url)
        return opened[url]

    yield open_storage
    for storage in opened.values():
        storage.remove_session()
        storage.engine.dispose()
