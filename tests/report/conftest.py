"""Made-up comparison results, so that the report is tested without running searches."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from hpsearch.comparison.result import Comparison


def made_up_content(
    models=("matern52",), objectives=("lml", "loo"), samplers=("gradient", "tpe"), repeats=3, **changes
):
    rng = np.random.default_rng(0)
    runs, curves = [], []
    for model, objective, sampler in product(models, objectives, samplers):
        method = " · ".join([model, objective, sampler][len(models) == 1 :])
        error, seconds = (
            2 + rng.exponential(0.5),
            0.02 * 1.7 ** samplers.index(sampler) * rng.lognormal(0, 0.4),
        )
        for repeat in range(repeats):
            run = {
                "method": method,
                "repeat": repeat,
                "rmse": error * rng.lognormal(0, 0.05),
                "seconds": seconds,
            }
            runs.append({**run, "model": model, "objective": objective, "sampler": sampler})
            curves += [
                {
                    **run,
                    "n_evaluations": n,
                    "seconds": seconds * n / 50,
                    "rmse": run["rmse"] * (1 + 4 / n - 4 / 50),
                }
                for n in (1, *np.sort(rng.choice(np.arange(2, 50), 4, replace=False)), 50)
            ]
    runs = pd.DataFrame(runs)
    board = _leaderboard(runs)
    measured = rng.normal(50, 10, 90)
    mean = measured + rng.normal(0, 2, 90)
    held_out = {"repeat": 0, "row": range(90), "measured": measured, "mean": mean}
    parts = {
        "target": "yield (%)",
        "verdict": "Use the cheapest of the tied methods. It beats both baselines.",
        "headline": "Use the cheapest of the tied methods.",
        "recommended": board[board["tied_with_best"]].sort_values("seconds")["method"].iloc[0],
        "leaderboard": board,
        "runs": runs,
        "baselines": pd.DataFrame(
            {"baseline": ["linear model", "mean"], "rmse": [4.0, 10.0], "rmse_std": 0.4}
        ),
        "anytime": pd.DataFrame(curves),
        "held_out": pd.DataFrame({**held_out, "lower": mean - 4, "upper": mean + 4}),
        "failures": None,
        "length_scales": None,
        "command": "hpsearch compare table.csv --target 'yield (%)'",
    }
    return Comparison(**{**parts, **changes})


def _leaderboard(runs):
    by_method = runs.groupby(["method", "model", "objective", "sampler"], as_index=False)
    board = by_method.agg(
        rmse=("rmse", "mean"), rmse_std=("rmse", "std"), seconds=("seconds", "mean"), n_runs=("rmse", "size")
    ).sort_values("rmse", ignore_index=True)
    return board.assign(
        mae=0.8 * board["rmse"],
        nlpd=1.4 + np.log(board["rmse"]),
        coverage=0.94,
        objective_seconds=0.7 * board["seconds"],
        sampler_seconds=0.3 * board["seconds"],
        n_evaluations=50,
        n_gradients=0,
        n_failed=0,
        pareto=board["seconds"] == board["seconds"].cummin(),
        tied_with_best=board["rmse"] < 1.05 * board["rmse"].min(),
    )


@pytest.fixture(scope="session")
def make_content():
    return made_up_content
