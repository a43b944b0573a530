"""The study's page, from the fits kept in its folder."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from studies.common import write_page
from studies.many_inputs.cells import MAIN, MAX_ROWS_WITH_TAYLOR_POINTS, N_TEST, NOISE, REVIEWED
from studies.many_inputs.figures import FAMILIES, draw_families, draw_overview
from studies.many_inputs.published import METHODS, published

SIZE = ["function", "d", "n"]
Blocks = Iterator[str | pd.DataFrame]


def write(folder: Path, *, every_figure: bool) -> None:
    cells = pd.read_csv(folder / "cells.csv")
    groups = cells.groupby([*SIZE, "method"], sort=False)
    means = groups[["rmse", "mae", "seconds"]].mean()
    means["rmse_se"] = groups["rmse_se"].mean() / groups.size() ** 0.5
    means = means.reset_index()
    draw_overview(means, folder)
    if every_figure:
        draw_families(means, folder)
    write_page(
        folder / "README.md",
        *_method(cells),
        *_verdict(means),
        *_table_1(means),
        *_beyond(means),
        *_figures(),
    )


def _method(cells: pd.DataFrame) -> Blocks:
    counts = (cells.groupby("d")["seed"].max() + 1).reset_index().groupby("seed")["d"]
    replications = "; ".join(f"{count} at d = {', '.join(map(str, ds))}" for count, ds in counts)
    yield "# Hundreds of inputs"
    yield (
        "Table 1 and Figures 2 to 7 of the review by Jiang, Pedrielli and Ng (2022), rerun with every cell "
        "filled. Written by `python -m studies.high_dimensional`; every fit is in [cells.csv](cells.csv). "
        "Wall-clock times, with SMT's beside ours, are in [timings.md](timings.md)."
    )
    yield (
        f"- Replications: {replications}. The review has 50.\n"
        f"- Rows are uniform and free of noise, and errors are over {N_TEST:,} new points. The review states "
        "no domains: [-10, 10], [-4, 4] and [0, pi] are those on which predicting the mean gives its SGPMA "
        "errors.\n"
        "- Models have their defaults, with outliers kept. GE-KPLS has analytic gradients and no extra "
        "points. SGPMA has the review's 0.5 d subsets, PCA and eta = 5; the tuned one chooses its own "
        "settings.\n"
        "- GPMCMC takes 500 steps. Past 500 rows or 50 inputs its chain sees only that many, and its "
        "partitions are fitted on all. Unlike the review's, its prior charges for each merge.\n"
        f"- Seconds are processor time for the fit, on one thread; {cells['seconds'].sum() / 60:.0f} minutes "
        "in all. Published times are from a cluster, and compare only in their order of magnitude."
    )


def _verdict(means: pd.DataFrame) -> Blocks:
    ours, theirs = _best(means[means["method"].isin(MAIN[2:])]), _best(published())
    both = ours.join(theirs.add_suffix("_published"), how="inner")
    both["lower"] = both["rmse_published"] / both["rmse"]
    behind = both["rmse"] - 2 * both["rmse_se"] > both["rmse_published"]
    least = both.loc["Styblinski-Tang", "lower"].min()
    yield "## Our best against the best published"
    yield (
        f"Of {len(both)} cells, our best RMSE is lower in {(both['lower'] > 1).sum()}, and higher by more "
        f"than two standard errors of the test sample in {behind.sum()}. On Styblinski-Tang it is at least "
        f"{least:,.0f} times lower. Each side's best is picked by its test error, ours among the scalable "
        "models."
    )
    mean = _best(means[means["method"] == "Mean"])["rmse"].reindex(both.index)
    unlearned = (both["rmse"] + 2 * both["rmse_se"] > mean).groupby("function").sum()
    listed = ", ".join(f"{count} of {function}" for function, count in unlearned.items() if count) or "none"
    yield (
        "A small margin is no win. Cells in which our best is within two standard errors of predicting the "
        f"mean: {listed}."
    )
    names = {
        "method": "our best",
        "rmse": "RMSE",
        "rmse_se": "standard error",
        "method_published": "best published",
        "rmse_published": "its RMSE",
        "lower": "times lower",
    }
    yield both[list(names)].rename(columns=names).reset_index()


def _best(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[table.groupby(SIZE)["rmse"].idxmin()].set_index(SIZE)


def _table_1(means: pd.DataFrame) -> Blocks:
    yield "## Table 1"
    yield "Published values are in brackets; a star marks a cell that the review could not run."
    yield (
        "The review's GE-KPLS errors on Griewank are not reproduced in most cells. SMT's own GE-KPLS, run on "
        "the same rows in [timings.md](timings.md), does not reach them either."
    )
    for measure, title in (("rmse", "RMSE"), ("mae", "MAE"), ("seconds", "Seconds")):
        ours = _by_method(means[means["function"].isin(REVIEWED)], measure).map(_short)
        theirs = _by_method(published(), measure).reindex(ours.index).map(_short)
        for method in METHODS:
            ours[method] += " (" + theirs[method] + ")"
        yield f"### {title}"
        yield ours.reset_index()


def _by_method(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    return table.pivot_table(measure, SIZE, "method").reindex(columns=MAIN)


def _short(value: float) -> str:
    return "\\*" if pd.isna(value) else f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


def _beyond(means: pd.DataFrame) -> Blocks:
    yield "## Noise and interactions"
    yield (
        "The review's functions are additive, or nearly so, which favours GPMCMC. Here they get noise of "
        f"{NOISE:.0%} of their standard deviation (the gradients stay exact), and two others are added: a "
        "sum over blocks of 3, 3, 2 and 2 interacting inputs for every ten, and a draw from a GP in which "
        "all inputs interact, each less relevant than the one before. RMSE against the noise-free function:"
    )
    yield _by_method(means[~means["function"].isin(REVIEWED)], "rmse").reset_index()
    yield "The planted blocks as `hpsearch.plots.interactions` shows them, from 100 noisy rows:"
    yield "![Probability that two inputs share a block](interactions.png)"


def _figures() -> Blocks:
    yield "## Figures"
    yield "![RMSE of every method](all_rmse.png)"
    for number, (family, methods) in enumerate(FAMILIES.items(), start=1):
        yield f"### {methods[0]} (Figures {2 * number} and {2 * number + 1})"
        if family == "ge-kpls":
            yield f"Extra points are run up to {MAX_ROWS_WITH_TAYLOR_POINTS:,} rows in all."
        yield f"![RMSE of {methods[0]}]({family}_rmse.png)\n![Time of {methods[0]}]({family}_seconds.png)"
