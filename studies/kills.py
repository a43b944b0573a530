"""Does a comparison that is killed again and again end in the same runs as one left alone?"""

import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import hpsearch
from studies import common

TIMINGS = ["seconds", "objective_seconds", "sampler_seconds"]
COUNT = "SELECT count(*) FROM trials JOIN studies USING (study_id) WHERE study_name LIKE '%| repeat %'"
TRIALS = """
    SELECT study_name, number, state, value, param_name, param_value
    FROM studies JOIN trials USING (study_id) JOIN trial_params USING (trial_id)
    LEFT JOIN trial_values USING (trial_id)
    WHERE study_name NOT LIKE '%SUMMARY%' ORDER BY study_name, number, param_name
"""


def query(folder: Path, sql: str) -> list[tuple]:
    with closing(sqlite3.connect(folder / "studies.db", timeout=60)) as connection:
        return connection.execute(sql).fetchall()


def count_trials(folder: Path) -> int:
    """Of the runs; -1 until the command has made its database."""
    if not (folder / "studies.db").exists():
        return -1
    try:
        return query(folder, COUNT)[0][0]
    except sqlite3.OperationalError:  # no tables yet
        return 0


def kill_once(
    command: list[str], folder: Path, after_trials: float, delay: float, how: signal.Signals
) -> dict:
    """Start the command, and send it a signal `delay` seconds after the database has that many trials."""
    with subprocess.Popen(
        [*command, "--jobs=2", f"--out={folder}"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and (seen := count_trials(folder)) < after_trials:
            time.sleep(0.01)
        time.sleep(delay)
        process.send_signal(how)
        _, errors = process.communicate(timeout=60)  # workers hold stderr too, so an orphan would time out
    return {
        "signal": how.name,
        "stopped it": process.returncode in (-how, 128 + how),
        "trials kept": count_trials(folder),
        "trials lost": max(seen - count_trials(folder), 0),
        "integrity check": query(folder, "PRAGMA integrity_check")[0][0],
        "traceback": b"Traceback" in errors,
    }


def finish(command: list[str], folder: Path, jobs: int) -> pd.DataFrame:
    """The runs of the command left alone, without their timings."""
    ended = subprocess.run([*command, f"--jobs={jobs}", f"--out={folder}"], capture_output=True, text=True)
    if ended.returncode:
        sys.exit(ended.stderr)
    return pd.read_csv(folder / "runs.csv").drop(columns=TIMINGS)


def kill_often(
    command: list[str], folder: Path, n_trials: int, signals: list[signal.Signals]
) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    moments = np.sort(rng.uniform(0, 0.9 * n_trials, len(signals)))
    if len(signals) > 2:
        moments[[0, -1]] = 0, n_trials  # while the database is being made, and during the final fit
    kills = []
    for moment, how in zip(moments, rng.permutation(signals), strict=True):
        at_work = min(count_trials(folder) + 1, n_trials)
        kills.append(
            kill_once(command, folder, max(moment, at_work), rng.uniform(0, 0.3), signal.Signals(how))
        )
    return pd.DataFrame(kills)


def main() -> None:
    args = common.options("kills", __doc__).parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's children would ignore it
    n_rows, n_kills, n_interrupts, jobs = (40, 1, 0, 1) if args.quick else (400, 20, 3, 2)
    size = (
        "--objectives=lml --trials=120 --repeats=3"
        if args.quick
        else "--objectives=lml,loo --trials=300 --repeats=10"
    )
    options = f"--samplers=gradient,tpe,cmaes {size}"

    with tempfile.TemporaryDirectory() as temporary:
        table, alone, killed = (Path(temporary, name) for name in ("table.csv", "alone", "killed"))
        pd.concat(hpsearch.problems.example(n_rows), axis=1).to_csv(table, index=False)
        command = [sys.executable, "-m", "hpsearch", "compare", str(table), *options.split()]
        runs, total = finish(command, alone, jobs), count_trials(alone)
        kills = kill_often(
            command, killed, total, [signal.SIGKILL] * n_kills + [signal.SIGINT] * n_interrupts
        )
        checks = {
            "Every signal stopped a running command": kills["stopped it"].all(),
            "SQLite's integrity check passed after each": (kills["integrity check"] == "ok").all(),
            "No stored trial was lost": not kills["trials lost"].any(),
            "No traceback was printed": not kills["traceback"].any(),
            "The same runs and held-out scores, to the last digit": finish(command, killed, jobs).equals(
                runs
            ),
            "The same trials, none duplicated": query(alone, TRIALS) == query(killed, TRIALS),
        }

    common.write_page(
        common.out_folder(args) / "README.md",
        "# Killed and resumed",
        f"`python -m studies.kills` runs `hpsearch compare {options}` on {n_rows} rows of the built-in "
        f"example: {len(runs)} studies and {total:,} trials. It then starts again in a new folder with two "
        f"workers, and sends {n_kills} `kill -9` and {n_interrupts} Ctrl-C at random moments, repeating the "
        f"command after each. {common.hardware()}",
        pd.DataFrame({"check": checks.keys(), "result": ["yes" if ok else "NO" for ok in checks.values()]}),
        kills[["signal", "trials kept", "integrity check"]],
    )
    if not all(checks.values()):
        sys.exit(1)


if __name__ == "__main__":
    main()
