"""What the studies built on `hpsearch.sweep` share: where they run, and how they state uncertainty."""

import argparse
import re
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import hpsearch
from hpsearch import problems
from studies import common, varied

NOISE = 0.1
RATIOS = ["rmse", "seconds"]
SYNTHETIC = {
    "sine, 1 input": problems.sines(0.4),
    "Branin, 2": problems.branin(),
    "sines, 3": problems.sines([0.7, 1.0, 3.0]),
    "GP draw, 4": problems.gp_draw([0.3, 0.5, 1, 3], "matern52"),
    "Hartmann, 6": problems.hartmann6(),
    "borehole, 8": problems.borehole(),
    "wing weight, 10": problems.wing_weight(),
    "Friedman, 20": problems.friedman(20),
}


def options(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = common.options(name, description)
    parser.add_argument("--jobs", type=int, default=1, help="local processes; -1 for every core")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    parser.add_argument(
        "--storage",
        help="keeps and resumes the studies: a folder, which gets a small SQLite file for each sweep, or "
        "the URL of one database for them all (default: SQLite in memory)",
    )
    return parser


def sweep(args: argparse.Namespace, name: str, *declaration: Any, **more: Any) -> pd.DataFrame:
    """`hpsearch.sweep`, where the command line says. A study must not average over the fits that survive."""
    storage = args.storage
    if storage and "://" not in storage:
        Path(storage).mkdir(parents=True, exist_ok=True)
        storage = Path(storage) / (re.sub(r"\W+", "-", name.lower()) + ".db")
    runs = hpsearch.sweep(
        *declaration, name=name, storage=storage, n_jobs=args.jobs, scheduler=args.scheduler, **more
    )
    if len(failures := runs["failure"].dropna()):
        raise SystemExit(f"{len(failures)} fits of {name} failed: {failures.iloc[0]}")
    return runs.drop(columns=["failure", "study_name"])


def table(data: Path | None, problem: str, rows: int, seed: int) -> tuple[np.ndarray, ...]:
    """Training and test rows of one of `SYNTHETIC` or of a real table, which gives at most 80% of itself."""
    if problem in SYNTHETIC:
        return astuple(varied.synthetic_split(SYNTHETIC[problem], rows, NOISE, seed))
    assert data is not None
    settings = len(np.unique(common.real_table(data, problem)[0], axis=0))
    return astuple(varied.real_split(data, problem, min(rows, int(0.8 * settings)), seed))


def relative(runs: pd.DataFrame, task: list[str], baseline: dict[str, str]) -> pd.DataFrame:
    """Each method against the `baseline` on the same task and seed, then averaged over the seeds."""
    keys = [*task, "seed"]
    is_baseline = (runs[list(baseline)] == pd.Series(baseline)).all(axis="columns")
    base = runs[keys].merge(runs[is_baseline], on=keys, how="left")
    paired = runs.reset_index(drop=True)
    paired[RATIOS] /= base[RATIOS]
    paired["nlpd"] -= base["nlpd"]
    return averaged(paired, [*task, *baseline])


def averaged(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    how = dict.fromkeys(RATIOS, geometric_mean) | {"nlpd": "mean", "coverage": "mean"}
    return runs.groupby(by, sort=False).agg(how).reset_index()


def ratio(values: pd.Series) -> str:
    """The geometric mean of independent ratios, with its 95% interval from Student's t."""
    logs = np.log(values)
    reach = stats.t.ppf(0.975, len(logs) - 1) * logs.sem()
    middle, low, high = np.exp(logs.mean() + np.array([0, -reach, reach]))
    return f"{middle:.2f} ({low:.2f} to {high:.2f})"


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def rerun(args: argparse.Namespace) -> str:
    command = f"Rerun with `python -m studies.{args.name}{' --data DIR' * bool(args.data)}`."
    return " ".join([command, common.hardware(), *[common.CREDITS] * bool(args.data)])
