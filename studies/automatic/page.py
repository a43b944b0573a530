"""The page of the accuracy study, from whichever sections have been measured."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from studies import uci
from studies.automatic import measure, protocol
from studies.automatic.protocol import KEY, THIRDS
from studies.automatic.tools import AUTO, PEERS, RESCALED, SINGLE

Blocks = Iterator[str | pd.DataFrame]
BEST = "best peer"
# GP+ and TabPFN 2.5, at each of `measure.SHAPES`: Johnson et al. 2026, Table 1.
PUBLISHED = {
    "Ackley": [(0.301, 0.378), (0.213, 0.210), (0.316, 0.385)],
    "Rosenbrock": [(0.459, 0.379), (0.337, 0.105), (0.490, 0.468)],
    "Griewank": [(0.011, 0.512), (0.007, 0.100), (0.139, 0.515)],
    "Dixon-Price": [(0.442, 0.427), (0.279, 0.162), (0.474, 0.469)],
}
TECATOR_PUBLISHED = 0.36


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def fixed(value: float, places: int = 3) -> str:
    return "" if np.isnan(value) else f"{value:.{places}f}"


def suite_scores(ours: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """Our scores, and those of the peers that were measured on the same rows."""
    if len(peers):
        ours = pd.concat([ours, peers[peers["digest"].isin(ours["digest"])]], ignore_index=True)
    return ours.reindex(columns=ours.columns.union(["version", "failure"]))


def ratios(scores: pd.DataFrame, score: str) -> pd.DataFrame:
    """The automatic model's score over each other tool's, by size and table, on the splits both have."""
    wide = scores.pivot(index=KEY, columns="tool", values=score)
    if wide[AUTO].isna().any():
        raise ValueError(f"{AUTO} has no {score} on some split, and leaving that out would flatter it.")
    others = wide[[tool for tool in (SINGLE, RESCALED, *PEERS) if tool in wide]]
    by_table = others.rdiv(wide[AUTO], axis=0).groupby(["size", "table"]).agg(geometric_mean)
    if len(by_table.columns) > 2:
        by_table.insert(2, BEST, by_table.drop(columns=[SINGLE, RESCALED]).max(axis=1))
    return by_table


def against_each(rmse: pd.DataFrame, crps: pd.DataFrame) -> Iterator[dict]:
    for size in rmse.index.unique("size"):
        for tool, column in rmse.loc[size].dropna(axis=1, how="all").items():
            yield {
                "settings": size,
                "against": tool,
                "RMSE ratio": fixed(geometric_mean(column)),
                "CRPS ratio": fixed(geometric_mean(crps.loc[size, tool])),
                "median table": f"{column.median():.2f}",
                "tables won": f"{(column < 1).sum()} of {column.count()}",
                "worst table": f"{column.max():.2f} ({column.idxmax()})",
            }


def each_table(rmse: pd.DataFrame) -> pd.DataFrame:
    columns, peers = {}, rmse.drop(columns=[SINGLE, RESCALED, BEST], errors="ignore").dropna(how="all")
    for size in rmse.index.unique("size"):
        columns[f"one GP, {size}"] = rmse.loc[size, SINGLE].map("{:.2f}".format)
        if size in peers.index:
            own = peers.loc[size]
            columns[f"{BEST}, {size}"] = own.max(axis=1).map("{:.2f} (".format) + own.idxmax(axis=1) + ")"
    return pd.DataFrame(columns).reset_index()


def real_tables(scores: pd.DataFrame) -> Blocks:
    rmse, crps = ratios(scores, "rmse"), ratios(scores, "crps")
    yield (
        "A ratio is the automatic model's score over the other's, so below 1 it is ahead. Ratios are "
        f"geometric means, over a table's splits and then over the {scores['table'].nunique()} tables. The "
        "best peer is picked in hindsight for each table, size and score. The median, the wins and the "
        "worst table go by RMSE. Tools that predict no distribution have no CRPS."
    )
    yield pd.DataFrame(against_each(rmse, crps))
    yield (
        f'"{RESCALED}" has `target_transform="auto"` and `outliers="auto"`, so it may model the logarithm of '
        "the target and set rows aside."
    )
    yield (
        f"A setting is a distinct row of inputs. Each table is split at random {protocol.N_SPLITS} times for "
        "each size, with the replicates of a setting on one side. Training takes that many settings, or "
        f"three quarters of a table that has too few, and up to {protocol.MOST_TEST_SETTINGS} others are "
        f"tested. CRPS is computed from {len(protocol.CRPS_LEVELS)} evenly spaced quantiles."
    )
    yield "### RMSE ratio by table"
    yield each_table(rmse)
    yield "### The peers"
    yield (
        "Each runs at its defaults, except that hetGPy has its Matern 5/2 kernel. They get text as "
        "indicators, inputs on the unit cube and a standardised target ([the "
        "calls](../studies/automatic/tools.py)). Our models get the table as it is. The slowest peers run "
        "on the first split only, and a ratio uses just the splits on which both sides have a score."
    )
    peers = scores[scores["tool"].isin(PEERS)]
    if len(peers):
        yield (
            peers.groupby("tool", sort=False)
            .agg(
                version=("version", lambda versions: ", ".join(versions.unique())),
                fits=("digest", "count"),
                failed=("failure", "count"),
            )
            .reindex([tool for tool in PEERS if tool in set(peers["tool"])])
            .reset_index()
        )
    absent = [tool for tool in PEERS if tool not in set(peers["tool"])]
    yield f"Not run: {', '.join([*absent, 'TabPFN', 'GP+', 'RobustGaSP'])} and scaled Vecchia."


def intervals(scores: pd.DataFrame) -> Blocks:
    yield (
        "The percentage of test rows inside the central 95% interval, on the splits above, each of which "
        "counts equally. Within a split, the test rows are also cut into thirds by the predicted value, and "
        "by the interval's width."
    )
    rows, covered = [], scores.dropna(subset="coverage")
    for tool, own in covered.groupby("tool", sort=False):
        for size, part in [("all", own), *(own.groupby("size") if tool == AUTO else [])]:
            shares = (100 * part[["coverage", *THIRDS]].mean()).map("{:.1f}".format)
            by_table = 100 * part.groupby("table")["coverage"].mean()
            lowest = f"{by_table.min():.0f} ({by_table.idxmin()})"
            rows.append({"model": tool, "settings": size, **shares, "lowest table": lowest})
    yield pd.DataFrame(rows)


def timing(runs: pd.DataFrame) -> Blocks:
    (rival,) = set(runs["tool"]) - {AUTO}
    busy = runs["processor_seconds"].sum() < 0.95 * runs["seconds"].sum()
    yield (
        f"Wall-clock time of a whole automatic fit over that of one {rival} fit, on the first split of each "
        "table. The two run back to back in one process, on one thread, and take turns to go first. The "
        "ratio is a geometric mean over the tables."
        + " **Other work shared the processor during this run, so these times are rough.**"
        * bool(busy)
    )
    seconds = runs.pivot(index=["size", "table"], columns="tool", values="seconds")
    rows = []
    for size, part in seconds.groupby("size"):
        ratio = (part[AUTO] / part[rival]).droplevel("size")
        rows.append(
            {
                "settings": size,
                "time ratio": fixed(geometric_mean(ratio), 2),
                "highest": f"{ratio.max():.2f} ({ratio.idxmax()})",
                "our median seconds": part[AUTO].median(),
                f"{rival}'s": part[rival].median(),
                "ratio of total times": fixed(part[AUTO].sum() / part[rival].sum(), 2),
            }
        )
    yield pd.DataFrame(rows)
    yield runs["hardware"][0]


def functions(runs: pd.DataFrame) -> Blocks:
    table = runs.groupby(["function", "inputs", "rows"], sort=False)[[AUTO, SINGLE]].median()
    table[["GP+", "TabPFN"]] = [PUBLISHED[name][measure.SHAPES.index((d, n))] for name, d, n in table.index]
    table["ratio"] = table[AUTO] / table[["GP+", "TabPFN"]].min(axis=1)
    domains = ", ".join(f"{name} on [{low}, {high}]" for name, (_, low, high) in measure.FUNCTIONS.items())
    yield (
        f"RMSE in standard deviations of the test rows, for {domains}. The points are a scrambled Sobol "
        f"sequence, and every value has noise of {measure.FUNCTION_NOISE} standard deviations. Ours are "
        f"medians over {runs['seed'].nunique()} designs, each with {measure.FUNCTION_TEST_ROWS:,} test rows. "
        "The GP+ and TabPFN 2.5 columns were not run here: they are the medians of 20 that Johnson et al. "
        "(2026, arXiv:2606.01427) published, on their own designs. The ratio is over the better of those "
        "two."
    )
    yield table.map(fixed).reset_index()
    yield (
        f"The geometric mean of the ratios is **{geometric_mean(table['ratio']):.2f}**, and the highest is "
        f"{table['ratio'].max():.2f}."
    )


def standard_splits(runs: pd.DataFrame) -> Blocks:
    yield (
        f"RMSE on the first {runs['split'].nunique()} standard 90/10 splits, as mean ± standard error. The "
        "published figures are the neural kernel network's (Sun et al. 2018), on other splits. These splits "
        "go by row, so a test row may have a replicate among the training rows."
    )
    by_table = runs.groupby("table", sort=False)[[AUTO, SINGLE]]
    summary = by_table.agg(lambda errors: f"{errors.mean():.3f} ± {errors.sem():.3f}")
    yield summary.assign(published=pd.Series(uci.PUBLISHED)).reset_index()


def tecator(runs: pd.DataFrame) -> Blocks:
    yield (
        "The percentage of fat in meat, from a spectrum of 100 absorbances. Rows 1 to 172 train, and rows "
        "173 to 215 test. The published figure is from the header of the data file."
    )
    rows = zip(runs["model"], runs["RMSE"].map(fixed), strict=True)
    published = ("Bayesian neural network, published", TECATOR_PUBLISHED)
    yield pd.DataFrame([*rows, published], columns=["model", "RMSE"])


def rerunning() -> Blocks:
    yield "## Running it again"
    yield (
        "```sh\n"
        "pip install '.[bench]'\n"
        "python -m studies.accuracy --data DIR                        # every section\n"
        "python -m studies.accuracy --data DIR --only suite timing    # these; the rest as last measured\n"
        "```"
    )
    yield (
        "Either command rewrites this page. The sections are `peers`, `suite`, `functions`, `uci`, "
        "`tecator` and `timing`; run the last on an idle machine. Scores are kept in "
        "`~/.cache/hpsearch/accuracy`, or in `--cache`. A peer that is not installed is skipped, and one "
        "that is stored runs again only when its version or the rows change. After editing a peer's call, "
        "delete `peers.csv` there."
    )
    yield "## The data"
    yield (
        "The tables keep their own licences, so you supply them. [The index of studies]"
        "(../dashboards/README.md#real-tables) gives the files and the credits for the UCI splits and for "
        "Tecator (Tecator AB; Borggaard and Thodberg 1992). Each of the others is `DIR/suite/NAME.csv`, with "
        "a header, the inputs, and one target in the last column. Splits depend on the order of the rows."
    )
    yield pd.DataFrame(
        {
            "From (GitHub)": repository,
            "NAME (target)": ", ".join(f"`{name}` ({target})" for name, target in tables.items()),
        }
        for repository, tables in protocol.SOURCES.items()
    )
    yield (
        "`uci_datasets` holds centred copies of tables from the UCI Machine Learning Repository (concrete: "
        "Yeh 1998; energy: Tsanas and Xifara 2012). `jura_cd` (Atteia et al. 1994; Goovaerts 1997) has the "
        "inputs Xloc, Yloc, Landuse, Rock, Ni and Zn. The other repositories name the authors of their "
        "tables."
    )


def blocks(results: dict[str, pd.DataFrame]) -> Blocks:
    yield (
        f"This page measures `{AUTO}()` with no option set. `{SINGLE}()` is the single GP, with a Matern 5/2 "
        "kernel. Every score is on rows that the fit did not see. The automatic model was developed with "
        "these same tables and functions in view, so its lead may be smaller on others."
    )
    suite = results["suite"]
    scores = suite_scores(suite, results["peers"]) if len(suite) else suite
    for title, section, rows in [
        ("Real tables", real_tables, scores),
        ("Intervals", intervals, scores),
        ("Time", timing, results["timing"]),
        ("Test functions", functions, results["functions"]),
        ("Standard UCI splits", standard_splits, results["uci"]),
        ("Tecator", tecator, results["tecator"]),
    ]:
        yield f"## {title}"
        yield from section(rows) if len(rows) else ["Not measured."]
    yield from rerunning()
