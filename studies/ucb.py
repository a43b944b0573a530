"""Do the GP samplers find better points than Optuna's, and what does a trial cost them?

Each part saves its table, and the page is written from all the tables in the folder.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import optuna
import pandas as pd

from hpsearch import kernels, problems
from hpsearch.report.style import save_png
from studies import common
from studies.bayesian import contenders, cost, functions, page, pools
from studies.bayesian.figures import regret_curves

Run = tuple[str, str, int, np.ndarray]
"""A problem, a sampler, a seed, and the regret after each trial."""

N_SEEDS, N_TRIALS = 10, 60
AS_IN_PAPER = {"kernel": "rbf", "noise_ratio": 1e-4, "compress": False}


def defaults(args: argparse.Namespace) -> Iterator[Run]:
    n_trials = 12 if args.quick else N_TRIALS
    for (title, make), seed in product(functions.FUNCTIONS.items(), _seeds(args)):
        problem = make(seed)
        key = contenders.fingerprint(problem), n_trials, seed
        for name in contenders.names(args.quick):
            run = partial(functions.regrets, problem, contenders.make(name, seed), n_trials, seed)
            yield title, name, seed, contenders.cached(args.cache, name, key, run)


def paper(args: argparse.Namespace) -> Iterator[Run]:
    n_trials = 12 if args.quick else N_TRIALS
    for (title, make), seed in product(functions.PAPER.items(), _seeds(args)):
        problem, options = make(seed), {**AS_IN_PAPER, "refit_every": 5}
        if problem.length_scales is not None:
            options["kernel"] = kernels.RBF([kernels.Fixed(scale) for scale in problem.length_scales])
        for name in contenders.UCB:
            sampler = contenders.make(name, seed, **options)
            yield title, name, seed, functions.regrets(problem, sampler, n_trials, seed)


def materials(args: argparse.Namespace) -> Iterator[Run]:
    if args.quick:
        tables = {"Branin": problems.branin().sample(15)}
    else:
        tables = {name: pools.materials(args.data, name) for name in common.MATERIALS if args.data}
    for (title, (X, y)), name, seed in product(tables.items(), contenders.names(args.quick), _seeds(args)):
        order = contenders.cached(
            args.cache, name, (title, seed), partial(pools.order_tried, X, y, name, seed)
        )
        regrets = np.minimum.accumulate(y[order]) - y.min()
        yield title, name, seed, np.pad(regrets, (0, len(y) - len(regrets)))


def save_runs(runs: list[Run], part: str, folder: Path) -> None:
    rows = [
        (*run, len(regrets), regrets[-1], np.count_nonzero(regrets) + 1 if part == "pools" else np.nan)
        for *run, regrets in runs
    ]
    table = pd.DataFrame(rows, columns=["problem", "sampler", "seed", "trials", "regret", "trials_to_best"])
    table.dropna(axis=1).to_csv(folder / f"{part}.csv", index=False, float_format="%.5g")
    curves = pd.concat(
        pd.DataFrame(
            {"problem": problem, "sampler": name, "trial": np.arange(len(found)) + 1, "regret": found}
        )
        for problem, name, _, found in runs
    )
    means = curves.groupby(["problem", "sampler", "trial"], sort=False).regret.agg(["mean", "sem"])
    figure = regret_curves(means.reset_index(), "linear" if part == "pools" else "log")
    save_png(figure, folder / f"{part}.png", dpi=110)


def save_costs(args: argparse.Namespace, folder: Path) -> None:
    """Samplers take turns, so that a slow spell of the machine falls on all of them."""
    sizes = [(14, 2, 1)] if args.quick else [(50, 20, 5), (200, 20, 3), (1000, 90, 1)]
    rows = [
        (name, n_trials, times.mean(), times.max(), common.hardware())
        for n_trials, window, n_seeds in sizes
        for seed, name in product(range(n_seeds), contenders.names(args.quick))
        if n_trials < 1000 or name != contenders.OPTUNA_GP
        for times in [cost.milliseconds(name, n_trials, window, seed)]
    ]
    table = pd.DataFrame(rows, columns=["sampler", "trials", "mean_ms", "slowest_ms", "hardware"])
    table.to_csv(folder / "cost.csv", index=False, float_format="%.4g")


def _seeds(args: argparse.Namespace) -> range:
    return range(2 if args.quick else N_SEEDS)


EXPERIMENTS = {"regret": defaults, "paper": paper, "pools": materials}


def main() -> None:
    parser = common.options("ucb", __doc__)
    parts = [*EXPERIMENTS, "cost"]
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts, help="pools needs --data")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the runs of Optuna's GPSampler")
    args = parser.parse_args()
    folder = common.out_folder(args)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for part in args.parts:
        if part == "cost":
            save_costs(args, folder)
        elif runs := list(EXPERIMENTS[part](args)):
            save_runs(runs, part, folder)
    common.write_page(folder / "README.md", *page.blocks(folder))


if __name__ == "__main__":
    main()
