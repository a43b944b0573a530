"""How does the default fit compare with other libraries', in time and in held-out error?"""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from hpsearch import problems
from studies import common
from studies.common import Split
from studies.timing.peer_fits import FITS
from studies.varied import real_split, synthetic_split

OURS = "hpsearch"
REAL = {"energy": 691, "concrete": 890, "wine-red": 1220, "power": 2000, "protein": 2000}
SYNTHETIC = {
    "piston": (problems.piston(), 500, 0.05),
    "Friedman 8": (problems.friedman(8), 1000, 0.2),
    "GP draw 4": (problems.gp_draw([0.2, 0.4, 0.8, 1.6], seed=7), 2000, 0.1),
    "Hartmann-6": (problems.hartmann6(), 5000, 0.1),
}
SMALL = {
    "Branin": (problems.branin(), 25, 0.05),
    "Friedman 5": (problems.friedman(5), 50, 0.1),
    "GP draw 4": (SYNTHETIC["GP draw 4"][0], 100, 0.1),
    "borehole": (problems.borehole(), 100, 0.02),
}
KEY = ["table", "rows", "threads", "seed", "tool"]


def tables(args: argparse.Namespace, seed: int) -> Iterator[tuple[str, int, Split]]:
    for name, (problem, n, noise) in [*SMALL.items(), *SYNTHETIC.items()]:
        yield name, n, synthetic_split(problem, n, noise, seed)
    for name, n in REAL.items() if args.data else ():
        yield name, n, real_split(args.data, name, n, seed)


def measure(tool: str, split: Split) -> dict[str, object]:
    """Every tool gets standardised data; errors are in standard deviations of the target."""
    X, X_test = ((X - split.X.mean(axis=0)) / split.X.std(axis=0) for X in (split.X, split.X_test))
    y, y_test = ((y - split.y.mean()) / split.y.std() for y in (split.y, split.y_test))
    try:
        times = []
        while len(times) < 5 and sum(times) < 0.5:  # short fits are repeated, and the best counts
            started = time.perf_counter()
            predict = FITS[tool](X, y)
            times.append(time.perf_counter() - started)
        mean, variance = predict(X_test)
    except Exception as error:  # a peer's failure is a result
        return {"failure": f"{type(error).__name__}: {error}"[:120]}
    nlpd = np.mean((y_test - mean) ** 2 / variance + np.log(2 * np.pi * variance)) / 2
    return {"seconds": min(times), "rmse": common.rmse(mean, y_test), "nlpd": nlpd}


def run(args: argparse.Namespace, path: Path) -> None:
    """Ours is timed beside the peers in every run. A run replaces the rows it measures again."""
    tools = [OURS, *args.tools.split(",")]
    for tool in tools:
        measure(tool, synthetic_split(problems.branin(), 20, 0.1, 0))  # imports and warm-up are not timed
    for threads in args.threads:
        for seed in args.seeds:
            for name, n, split in tables(args, seed):
                if args.rows[0] <= n <= args.rows[1]:
                    with threadpool_limits(threads):
                        found = {tool: measure(tool, split) for tool in tools}
                    rows = pd.DataFrame(found.values()).reindex(
                        columns=["seconds", "rmse", "nlpd", "failure"]
                    )
                    rows[KEY] = [[name, n, threads, seed, tool] for tool in tools]
                    rows["ratio"] = rows["seconds"] / rows["seconds"][0]
                    stored = [pd.read_csv(path)] if path.exists() else []
                    merged = pd.concat([*stored, rows]).drop_duplicates(KEY, keep="last")
                    merged.to_csv(path, index=False, float_format="%.5g")


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values.astype(float)).mean()))


def time_table(runs: pd.DataFrame) -> pd.DataFrame:
    index = ["threads", "rows", "table"]
    ratios = runs[runs["tool"] != OURS].pivot_table("ratio", index, "tool", geometric_mean)
    ratios.insert(0, "our seconds", runs[runs["tool"] == OURS].groupby(index)["seconds"].median())
    means = ratios.drop(columns="our seconds").groupby("threads").agg(geometric_mean).reset_index()
    table = pd.concat([ratios.reset_index(), means.assign(rows="", table="**geometric mean**")])
    return table.sort_values("threads", kind="stable")


def error_table(runs: pd.DataFrame, score: str) -> pd.DataFrame:
    """Each peer's score less ours on the same splits, beside our own spread between splits."""
    scores = runs.groupby(["rows", "table", "seed", "tool"])[score].mean().unstack()
    ours = scores[OURS].groupby(["rows", "table"]).agg(["mean", "std", "count"])
    behind = scores.drop(columns=OURS).sub(scores[OURS], axis=0).groupby(["rows", "table"]).mean()
    return ours.set_axis(["ours", "sd between splits", "splits"], axis=1).join(behind).reset_index()


def main() -> None:
    parser = common.options("peers", __doc__)
    parser.add_argument("--tools", default=",".join(tool for tool in FITS if tool != OURS))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seeds", type=int, nargs="*", default=[200, 201, 202])
    parser.add_argument("--rows", type=int, nargs=2, default=[0, 5000], metavar=("FEWEST", "MOST"))
    args = parser.parse_args()
    if args.quick:
        args.tools, args.threads, args.seeds, args.rows = "scikit-learn", [1], [0], [0, 50]
    folder = common.out_folder(args)
    with warnings.catch_warnings(action="ignore"):
        run(args, folder / "runs.csv")
    runs = pd.read_csv(folder / "runs.csv")
    large, small, failed = runs[runs["rows"] > 100], runs[runs["rows"] <= 100], runs.dropna(subset="failure")
    common.write_page(
        folder / "README.md",
        f"# {__doc__}",
        "Every tool gets the same standardised rows, an ARD Matern 5/2 kernel and learned noise, and is "
        "otherwise left at its defaults ([the calls](../../studies/timing/peer_fits.py)). Exact duplicates "
        "are removed before splitting. A ratio is a peer's wall-clock time over ours, taken side by side, so "
        "above 1 we are faster. An empty cell was not run, or failed. A peer may have been run on fewer "
        "splits than we were; its means cover only what it ran.",
        *(["## Time, from 500 rows", time_table(large)] if len(large) else []),
        "## Time, up to 100 rows",
        time_table(small),
        "## Held-out RMSE, in standard deviations of the target",
        "A peer's column is its score less ours on the same splits, so above 0 we are better.",
        error_table(runs, "rmse"),
        "## Held-out NLPD",
        error_table(runs, "nlpd"),
        *(["## Failures", failed[[*KEY, "failure"]]] if len(failed) else []),
        f"{common.hardware()} Rerun with `pip install '.[bench]'` and `python -m studies.peers --data DIR`; "
        "[runs.csv](runs.csv) has every fit.",
        common.CREDITS,
    )


if __name__ == "__main__":
    main()
