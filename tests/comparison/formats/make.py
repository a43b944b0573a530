"""`python -m tests.comparison.formats.make` dumps a small database in the current format.

The dump of a format that has been released must never change: users have databases like it.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import hpsearch
from hpsearch.comparison.execution.store import FORMAT

SAMPLERS = ("gradient", "random")

if __name__ == "__main__":
    X = pd.DataFrame({"x": np.linspace(0, 6, 15)})
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "studies.db")
        settings = {"objectives": "map", "samplers": SAMPLERS, "n_trials": 4, "n_repeats": 2}
        settings |= {"direction": "maximize"}
        hpsearch.compare(X, np.sin(X["x"]).rename("y"), **settings, storage=file, command="hpsearch compare")
        with closing(sqlite3.connect(file)) as connection:
            dump = "".join(f"{statement}\n" for statement in connection.iterdump())
    Path(__file__).with_name(f"{FORMAT}.sql").write_text(dump, encoding="utf-8")
