"""optuna-dashboard serves a database for this machine alone: it has no login, and it can delete studies."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import optuna_dashboard
from optuna.storages import RDBStorage

from hpsearch.comparison.loading import list_comparisons
from hpsearch.errors import InputError
from hpsearch.search.storage.address import Storage, url_of

HOST = "127.0.0.1"
LOCAL_NAMES = (HOST, "localhost")


@contextmanager
def dashboard_server(storage: Storage, port: int) -> Iterator[tuple[WSGIServer, dict[str, int]]]:
    """Yield a server that is listening but not yet serving, and the id of each summary study by its name."""
    summaries = list(list_comparisons(storage)["name"])  # which also refuses what is not our kind of database
    studies = RDBStorage(url_of(storage).render_as_string(hide_password=False), skip_table_creation=True)
    try:
        ids = {s.study_name: s._study_id for s in studies.get_all_studies() if s.study_name in summaries}
        with _listening(port, _for_local_names(optuna_dashboard.wsgi(studies))) as server:
            yield server, ids
    finally:
        studies.engine.dispose()


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *arguments: Any) -> None:
        """The page asks for news every few seconds."""


def _listening(port: int, application: Callable[..., Any]) -> WSGIServer:
    try:
        return make_server(HOST, port, application, _Server, _QuietHandler)
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None


def _for_local_names(application: Callable[..., Any]) -> Callable[..., Any]:
    """A web page could otherwise reach the dashboard by pointing its own domain name at 127.0.0.1."""

    def guarded(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        if environ.get("HTTP_HOST", HOST).partition(":")[0].lower() in LOCAL_NAMES:
            return application(environ, start_response)
        start_response("403 Forbidden", [("Content-Type", "text/plain")])
        return [b"Open the dashboard at 127.0.0.1 or localhost."]

    return guarded
