"""The `dashboard` command."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Option

from hpsearch.cli.output import note
from hpsearch.cli.results import FolderArgument, StorageOption, database_in


def dashboard(
    folder: FolderArgument = Path("results"),
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = 8080,
    storage: StorageOption = None,
) -> None:
    """Browse the studies in optuna-dashboard, on 127.0.0.1. It can watch a comparison that is running."""
    database = storage or database_in(folder)

    from hpsearch.comparison.storage.dashboard import dashboard_server

    with dashboard_server(database, port) as (server, summaries), contextlib.suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{server.server_port}"
        note(f"The dashboard is at {address}/dashboard  (Ctrl-C stops it)")
        note(*(f"{address}/dashboard/studies/{number}  {name}" for name, number in summaries.items()))
        server.serve_forever()
