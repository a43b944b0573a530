"""What does a start from a similar table save, and what does a misleading one cost?"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from hpsearch import GPObjective, GPRegressor, problems
from studies import common

ROWS, NOISE, TRIALS = 150, 0.1, 100
CLOSE_ENOUGH = 0.1  # nats
COUNTS = ("to reach", "in all")
SAMPLERS = ("gradient", "lbfgs", "tpe", "cmaes", "random", "grid")
FAMILIES: dict[str, tuple[np.ndarray, Callable[[np.ndarray, int], Any]]] = {
    "GP draw, 4 inputs": (
        np.geomspace(0.3, 2, 4),
        lambda scales, seed: problems.gp_draw(scales, "matern52", seed),
    ),
    "sines, 3 inputs": (np.geomspace(0.3, 2, 3), lambda scales, seed: problems.sines(scales)),
}


def evaluations_to_reach(model: GPRegressor, value: float) -> float:
    trials = model.study_.trials
    return next((t.number + 1 for t in trials if t.value is not None and t.value <= value), math.inf)


def runs(family: str, seed: int, n_trials: int) -> Iterator[dict[str, Any]]:
    """Cold, warm and misled searches of one table by each sampler."""
    scales, draw = FAMILIES[family]
    changed = scales * np.random.default_rng(seed).choice([0.7, 1.3], len(scales))
    similar = GPRegressor(outliers="keep").fit(*draw(scales, seed).sample(ROWS, NOISE, seed))
    X, y = draw(changed, seed).sample(ROWS, NOISE, seed + 1000)
    misleading = {p.name: 2 * p.low for p in GPObjective(X, y).parameters}
    optimum = GPRegressor(outliers="keep", n_restarts=10).fit(X, y).objective_value_
    for sampler in SAMPLERS:
        budget = None if sampler in ("gradient", "lbfgs") else n_trials
        options = {"sampler": sampler, "n_trials": budget, "outliers": "keep", "random_state": seed}
        cold, warm, misled = (
            GPRegressor(start_from=start, **options).fit(X, y) for start in (None, similar, misleading)
        )
        goal = cold.objective_value_ + CLOSE_ENOUGH
        yield {
            "tables": family,
            "sampler": sampler,
            "cold, to reach": evaluations_to_reach(cold, goal),
            "warm, to reach": evaluations_to_reach(warm, goal),
            "cold, in all": cold.search_.n_evaluations,
            "warm, in all": warm.search_.n_evaluations,
            "cold gap": cold.objective_value_ - optimum,
            "warm gap": warm.objective_value_ - optimum,
            "misled gap": misled.objective_value_ - optimum,
        }


def main() -> None:
    args = common.options("warm_start", __doc__).parse_args()
    seeds, n_trials = (1, 12) if args.quick else (20, TRIALS)
    rows = [row for family in FAMILIES for seed in range(seeds) for row in runs(family, 100 + seed, n_trials)]
    medians = pd.DataFrame(rows).groupby(["tables", "sampler"], sort=False).median().reset_index()
    for count in COUNTS:
        medians[f"saving, {count}"] = medians[f"cold, {count}"] / medians[f"warm, {count}"]
    medians["misled - cold"] = medians["misled gap"] - medians["cold gap"]
    medians = medians.round(2).replace(-0.0, 0.0)
    keys = ["tables", "sampler"]
    common.write_page(
        common.out_folder(args) / "README.md",
        f"# {__doc__}",
        f"Each table has {ROWS} rows and noise {NOISE} on a signal of about 1. The similar table has other "
        "rows, and each of its length scales differs by 30%, up or down. Models are `GPRegressor` with its "
        f"default kernel and objective; black-box samplers get {n_trials} trials. Figures are medians over "
        f"{seeds} seeds. Rerun with `python -m studies.warm_start`.",
        "## A start from a similar table",
        f"Evaluations until a search is within {CLOSE_ENOUGH} nat of where the cold search of the same table "
        "ends, and evaluations until it stops. Each saving is the ratio of the two medians before it. Where "
        "a warm search needs 1, its start alone is as good as anything the cold search finds.",
        medians[keys + [f"{kind}, {count}" for count in COUNTS for kind in ("cold", "warm", "saving")]],
        "## Where the searches end",
        "Nats above the optimum, taken as the best of a gradient search with 10 restarts. The misleading "
        "start has every parameter at twice its lower bound. A misled black-box search can end better than "
        "a cold one, because a warm search also tries the default start and a cold one does not.",
        medians[[*keys, "cold gap", "warm gap", "misled gap", "misled - cold"]],
    )


if __name__ == "__main__":
    main()
