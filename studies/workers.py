"""How much faster are two workers than one, and how many could the one process that writes keep busy?"""

import tempfile
import time
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

import hpsearch
from hpsearch.comparison.execution.executor import Executor
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Outcome, Task
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.search.options import SearchOptions
from hpsearch.search.run import search
from studies import common
from studies.local_cluster import local_cluster

N_TRIALS = 50


def measure(table: tuple, n_repeats: int, file: Path, **where: object) -> dict:
    """One whole call of `compare`, with its start-up, pilots and final fit."""
    methods = {
        "objectives": ["lml", "clml", "loo", "map"][:n_repeats],
        "samplers": ["gradient", "random", "tpe"],
    }
    started, own = time.perf_counter(), time.process_time()
    result = hpsearch.compare(
        *table, **methods, n_trials=N_TRIALS, n_repeats=n_repeats, storage=file, **where
    )
    seconds = time.perf_counter() - started
    return {
        "studies": len(result.runs),
        "seconds": seconds,
        "studies a second": len(result.runs) / seconds,
        "mean cost reported (ms)": 1000 * result.runs["seconds"].mean(),
        "coordinator's processor (s)": time.process_time() - own,
    }


def seconds_to_coordinate(n_studies: int, file: Path, **where: object) -> float:
    """Per study, when workers do nothing but send back the trials of a search that is already finished."""
    sent: list = []
    options = SearchOptions("random", N_TRIALS, checkpointer=Checkpointer(send=sent.append))
    search(hpsearch.GPObjective(*hpsearch.problems.example()), options)

    def echo(progress: object, checkpointer: Checkpointer) -> Outcome:
        checkpointer.send(progress)
        return Outcome({"rmse": 1.0})

    tasks = [Task(str(number), echo, f"study {number}") for number in range(n_studies + 4)]
    with Store(file) as store, Executor(store, sent[-1], progress=False, **where) as executor:
        executor.run(tasks[:4])  # starts the workers
        return common.seconds(lambda: executor.run(tasks[4:])) / n_studies


def main() -> None:
    parser = common.options("workers", __doc__)
    parser.add_argument("--repeats", type=int, default=25, help="of 12 studies each")
    args = parser.parse_args()
    n_rows, n_repeats, n_echoes = (30, 1, 4) if args.quick else (500, args.repeats, 200)
    table = hpsearch.problems.example(n_rows)
    hpsearch.compare(*hpsearch.problems.example(20), samplers="tpe", n_trials=2, n_repeats=1)  # imports
    kinds = ["local", "Dask"] if find_spec("distributed") and not args.quick else ["local"]

    rows, costs = [], []
    for kind in kinds:
        for n_workers in (1, 2):
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                with local_cluster(n_workers, folder) if kind == "Dask" else nullcontext() as address:
                    where = {"n_jobs": n_workers, "scheduler": address}
                    rows.append(
                        {
                            "where": kind,
                            "workers": n_workers,
                            **measure(table, n_repeats, folder / "a.db", **where),
                        }
                    )
                    if n_workers == 2:
                        costs.append(seconds_to_coordinate(n_echoes, folder / "b.db", **where))

    speed = pd.DataFrame(rows)
    speed.insert(4, "against one", speed.groupby("where")["seconds"].transform("first") / speed["seconds"])
    per_study, costs = speed["seconds"][0] / speed["studies"][0], pd.Series(costs)
    capacity = {"where": kinds, "ms a study": 1000 * costs}
    capacity |= {f"workers fed at {s:.2g} s a study": (s / costs).astype(int) for s in (per_study, 10)}
    common.write_page(
        common.out_folder(args) / "README.md",
        "# Two workers against one",
        f"`python -m studies.workers --repeats {n_repeats}` times whole calls of `hpsearch.compare` "
        f"on {n_rows} rows of the built-in example, with {N_TRIALS} trials a study, into SQLite. The "
        "workers' imports, the pilots and the final fit are included. One local worker is the calling "
        f"process itself; Dask's scheduler shares the cores with its workers. {common.hardware()}",
        speed,
        "## What the coordinator costs",
        f"Wall-clock time per study over {n_echoes} studies of {N_TRIALS} trials whose work takes no time: "
        "handing out, receiving, and committing to the disk. The number of workers it could feed is a "
        "study's duration divided by that; it is an estimate, as no more than two were run.",
        pd.DataFrame(capacity),
    )


if __name__ == "__main__":
    main()
