"""How do time, memory and error change as the rows grow tenfold at a time?"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import hpsearch
from hpsearch.report import style
from studies import common

MODELS = {"local": "LocalGPRegressor", "sparse": "SparseGPRegressor", "exact": "GPRegressor"}
MAX_EXACT_ROWS = 1000
NOISE = 1.0
PUBLISHED = pd.DataFrame({"model": ["deep GP", "sparse GP, 100 points"], "RMSE": [4.17, 4.40]})


def friedman(n_rows: int, n_test: int) -> common.Split:
    problem = hpsearch.problems.friedman(10)
    return common.Split(*problem.sample(n_rows, NOISE, seed=0), *problem.sample(n_test, NOISE, seed=1))


def protein(data: Path) -> common.Split:
    return next(common.standard_splits(data, "protein"))


def measure(name: str, load: Callable[[], common.Split], truth: Callable | None) -> dict[str, object]:
    """With every option at its default. The error is against `truth`, if that is known."""
    split, model = load(), getattr(hpsearch, MODELS[name])()
    started = time.perf_counter()
    model.fit(split.X, split.y)
    fitted = time.perf_counter()
    predicted = model.predict_table(split.X_test)
    ended = time.perf_counter()
    inside = (predicted["y_lower"] <= split.y_test) & (split.y_test <= predicted["y_upper"])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "model": name,
        "rows": len(split.y),
        "fit (s)": fitted - started,
        "predict (s)": ended - fitted,
        "memory (MB)": peak / 1e6,
        "RMSE": common.rmse(predicted["y_mean"].to_numpy(), truth(split.X_test) if truth else split.y_test),
        "coverage (%)": 100 * inside.mean(),
    }


def noise_free(X: np.ndarray) -> np.ndarray:
    return hpsearch.problems.friedman(10)(X)


def measured_apart(cases: list[tuple]) -> pd.DataFrame:
    """One after another, each in a new process, so that the peak of memory is its own."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["__main__", "hpsearch.estimators.many_rows"])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        return pd.DataFrame([pool.submit(measure, *case).result() for case in cases])


@style.styled
def plot(growth: pd.DataFrame) -> Figure:
    growth = growth.assign(seconds=growth["fit (s)"] + growth["predict (s)"])
    titles = {"seconds": "Seconds to fit and predict", "memory (MB)": "Peak memory (MB)", "RMSE": "RMSE"}
    figure, panels = style.panels(3, height=2.6)
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        for marker, (name, own) in zip(style.MARKERS, growth.groupby("model", sort=False), strict=False):
            axes.loglog(own["rows"], own[column], marker=marker, label=name)
        axes.set(title=title, xlabel="Training rows")
        style.log_ticks(axes.yaxis)
    panels[0].legend()
    return figure


def main() -> None:
    args = common.options("many_rows", __doc__).parse_args()
    out = common.out_folder(args)
    sizes, n_test = ([400], 200) if args.quick else ([10**3, 10**4, 10**5, 10**6], 10_000)
    growth = measured_apart(
        [
            (name, partial(friedman, n, n_test), noise_free)
            for name in MODELS
            for n in sizes
            if name != "exact" or n <= MAX_EXACT_ROWS
        ]
    )
    growth.to_csv(out / "growth.csv", index=False, float_format="%.4g")
    style.save_png(plot(growth), out / "growth.png")
    blocks: list[str | pd.DataFrame] = [
        "# Many rows",
        "Written by `python -m studies.many_rows --data DIR`. Every model has its default options. Each line "
        "is one run in a process of its own: times are wall-clock, and memory is that process's peak, with "
        f"Python and the table. Coverage is that of the 95% intervals. {common.hardware()}",
        "## Tenfold at a time",
        f"Friedman's function of 10 inputs, 5 of them idle, with noise of standard deviation {NOISE:g}. Each "
        f"model gives {n_test:,} predictions with intervals. RMSE is against the noise-free function.",
        "![Time, memory and error against the number of rows](growth.png)",
        growth.assign(rows=growth["rows"].map("{:,}".format)),
    ]
    if args.data and not args.quick:
        real = measured_apart([(name, partial(protein, args.data), None) for name in ("local", "sparse")])
        real.to_csv(out / "protein.csv", index=False, float_format="%.4g")
        blocks += [
            "## UCI protein",
            "The first standard 90/10 split: 9 inputs, scored on the 4,573 rows held out.",
            real.assign(rows=real["rows"].map("{:,}".format)),
            "For scale, Salimbeni's `bayesian_benchmarks` reports these on other splits of the table:",
            PUBLISHED,
            "Table: the UCI Machine Learning Repository. Split: Hernandez-Lobato and Gal.",
        ]
    common.write_page(out / "README.md", *blocks)


if __name__ == "__main__":
    main()
