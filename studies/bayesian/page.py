"""The study's page, from the tables that its parts have saved."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from studies import common
from studies.bayesian.contenders import OPTUNA_GP, OURS
from studies.bayesian.functions import DRAW_LENGTH_SCALE, N_INITIAL

Blocks = Iterator[str | pd.DataFrame]


def blocks(folder: Path) -> Blocks:
    yield "# Bayesian samplers: regret and cost"
    yield (
        "Written by `python -m studies.ucb --data FOLDER`. `--parts cost` (or `regret`, `paper`, `pools`) "
        "renews one section. Optuna's `GPSampler` takes part if torch is installed. Figures after ± are "
        "standard errors over seeds."
    )
    for part, section in {"cost": _cost, "regret": _regret, "paper": _paper, "pools": _pools}.items():
        if (path := folder / f"{part}.csv").exists():
            yield from section(pd.read_csv(path))


def _cost(runs: pd.DataFrame) -> Blocks:
    yield "## Cost of a trial"
    yield (
        "Mean wall-clock milliseconds to ask for and tell one trial of five parameters (Styblinski-Tang), "
        "refits included, in a window of trials around each size. The trials before the window are random. "
        f"Optuna's `GPSampler` is not run at 1,000. {runs.hardware[0]}"
    )
    means = runs.pivot_table("mean_ms", "sampler", "trials", sort=False)
    table = means.add_prefix("ms at ")
    table[f"slowest at {runs.trials.max()}"] = (
        runs[runs.trials == runs.trials.max()].groupby("sampler").slowest_ms.max()
    )
    if OPTUNA_GP in means.index:
        savings = (means.loc[OPTUNA_GP] / means.loc[list(OURS)]).dropna(axis=1)
        table = table.join(savings.add_prefix("times cheaper at "))
    yield table.reset_index()


def _regret(runs: pd.DataFrame) -> Blocks:
    yield "## Regret with default settings"
    yield (
        f"Regret is the best value found minus the minimum, after {runs.trials[0]} trials, over "
        f"{runs.seed.nunique()} seeds. All samplers start from the same {N_INITIAL} random points. GP draws "
        f"are 3-D, with an RBF kernel of length scale {DRAW_LENGTH_SCALE}. The tuning problems are "
        "`GPObjective`s on 60 noisy rows (lml: Friedman; clml: sines; loo: OTL circuit), whose minimum is "
        "taken from a gradient search with 10 restarts. The samplers' defaults were chosen on these "
        "functions, with other seeds."
    )
    yield _with_errors(runs, "regret")
    yield "![Regret curves](regret.png)"
    if OPTUNA_GP in set(runs.sampler):
        means = runs.pivot_table("regret", "problem", "sampler")
        behind = ", ".join(means.index[means["gp"] > means[OPTUNA_GP]]) or "none of them"
        yield f"`gp` has a higher mean regret than Optuna's `GPSampler` on {behind}. Seed by seed:"
        yield _paired(runs)


def _paired(runs: pd.DataFrame) -> pd.DataFrame:
    final = runs.pivot_table("regret", ["problem", "seed"], "sampler", sort=False)
    ours, theirs = final["gp"], final[OPTUNA_GP]
    differences = (ours - theirs).groupby("problem", sort=False)
    columns = {
        "mean difference": differences.agg(_mean_and_error),
        "median, gp": ours.groupby("problem").median(),
        "median, GPSampler": theirs.groupby("problem").median(),
        "seeds where gp is lower": (ours < theirs).groupby("problem").sum(),
    }
    return pd.DataFrame(columns).loc[runs.problem.unique()].reset_index()


def _paper(runs: pd.DataFrame) -> Blocks:
    yield "## The three UCB rules in the paper's set-up"
    yield (
        "After Takeno, Inatsu and Karasuyama (JAIR 2025): an RBF kernel, uncompressed values, a refit every "
        "5 trials, and the true length scales for the GP draws. Unlike the paper, the noise is 1e-4 of a "
        "learned signal variance, length scales have a weak prior, each drawn function gets one initial "
        f"design, and that design is the {N_INITIAL} points above, so the two tables compare."
    )
    yield _with_errors(runs, "regret")
    yield "![Regret curves in the paper's set-up](paper.png)"


def _pools(runs: pd.DataFrame) -> Blocks:
    yield "## Pools of materials"
    yield (
        "Experiments until the best candidate is measured, two random ones included, with default settings. "
        "Replicates are averaged. TPE and Optuna's `GPSampler` take no pool, so the untried candidate "
        "nearest to their proposal is measured. Random order needs (N + 1) / 2 in expectation."
    )
    expected = (runs.groupby("problem", sort=False).trials.first() + 1) / 2
    overall = runs.groupby(["sampler", "seed"], sort=False).trials_to_best.mean().reset_index()
    table = _with_errors(pd.concat([runs, overall.assign(problem="Mean")]), "trials_to_best")
    yield table.assign(**{"random, expected": [*expected, expected.mean()]})
    share = overall[overall.sampler == "irgp-ucb"].trials_to_best.mean() / expected.mean()
    yield f"`irgp-ucb` needs {share:.0%} of the experiments that random order is expected to."
    yield "![Regret curves on the pools](pools.png)"
    yield common.CREDITS


def _with_errors(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    return runs.pivot_table(column, "problem", "sampler", aggfunc=_mean_and_error, sort=False).reset_index()


def _mean_and_error(values: pd.Series) -> str:
    return f"{values.mean():.3g} ± {values.sem():.2g}"
