"""Section 4.2: a length scale for each of two or four inputs."""

from pathlib import Path

import pandas as pd

from hpsearch import plots
from hpsearch.report.style import save_png
from studies import common
from studies.reproduction import protocol, published
from studies.reproduction.protocol import OBJECTIVES, Experiments

VARIED = {"4.3": None, "4.4": "feature_scale", "4.5": "noise", "4.6": "signal_variance", "4.7": "n_restarts"}
ENOUGH_ROWS = 15


def by_input(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and input, with the inputs numbered from 1 as in the thesis."""
    scales = runs.filter(like="length_scale[")
    numbered = runs.rename(columns={column: index for index, column in enumerate(scales, 1)})
    return numbered.melt(runs.columns.drop(scales.columns), var_name="input", value_name="length scale")


def _plot(runs: pd.DataFrame, path: Path) -> None:
    options = {"line": "input", "panel": "objective", "centre": "mean", "log": "y"}
    save_png(plots.facets(runs, "rows", "length scale", **options), path, dpi=110)


def _table(experiments: Experiments, number: str, out: Path) -> pd.DataFrame:
    """The published and the measured mean of each entry."""
    theirs, setting = published.two_inputs(number), VARIED[number]
    if setting is None:
        theirs = theirs.drop(columns="level")
    else:
        theirs = theirs.astype({"level": int if setting == "n_restarts" else float})
    keys = ["rows", setting] if setting else ["rows"]
    theirs = theirs.rename(columns={"level": setting}).set_index(keys)
    over = {key: theirs.index.unique(key).tolist() for key in keys}
    runs = by_input(experiments.run(f"table {number}", protocol.two_sines, **over))
    if setting is None:
        _plot(runs, out / "figure-4.8.png")
    runs["entry"] = runs["objective"] + " " + runs["input"].astype(str)
    ours = runs.groupby([*keys, "entry"])["length scale"].mean()
    return pd.DataFrame({"published": theirs.rename_axis(columns="entry").stack(), "ours": ours}).dropna()


def _side_by_side(entries: pd.DataFrame) -> pd.DataFrame:
    cells = entries["published"].map("{:.2f}".format) + " / " + entries["ours"].map("{:.2f}".format)
    return cells.unstack("entry")[[f"{name} {i}" for name in OBJECTIVES for i in (1, 2)]].reset_index()


def _agreement(number: str, entries: pd.DataFrame) -> dict[str, object]:
    entries = entries.reset_index()
    gap = (entries["ours"] / entries["published"] - 1).abs()
    sizes = (entries["rows"] >= ENOUGH_ROWS).map({False: "fewer rows", True: f"{ENOUGH_ROWS}+ rows"})
    medians = gap.groupby([entries["entry"].str[:-2], sizes], sort=False).median()
    return {"table": number} | {", ".join(key): f"{value:.1%}" for key, value in medians.items()}


def section(experiments: Experiments, out: Path) -> list[str | pd.DataFrame]:
    tables = {number: _table(experiments, number, out) for number in VARIED}
    _plot(
        by_input(experiments.run("figure 4.9", protocol.four_sines, rows=[2, 5, 10, 20, 40])),
        out / "figure-4.9.png",
    )
    blocks: list[str | pd.DataFrame] = []
    for number, entries in tables.items():
        blocks += [f"## Table {number}", _side_by_side(entries)]
    common.write_page(
        out / "tables.md",
        "# Tables 4.3 to 4.7",
        "Mean learned length scales of inputs 1 and 2, as published / ours. [The method](README.md).",
        *blocks,
        published.CREDIT,
    )
    return [
        "## Tables 4.3 to 4.7: two inputs",
        "[Every entry, published beside ours](tables.md). The thesis does not state its function: "
        "`(sin(x1) + sin(x2 / feature_scale)) / sqrt(2)` is our inference. With few rows, one seed that "
        "switches an input off, at the upper bound of 100, adds 10 to a mean, so those entries turn on which "
        "local optimum is found. So do LOO's at every size: they are not reproduced. The median difference "
        "from the published values:",
        pd.DataFrame([_agreement(*table) for table in tables.items()]),
        "## Figure 4.8: two inputs that matter equally",
        "Published: the values of Table 4.3, as bars.",
        "![Two length scales against the rows](figure-4.8.png)",
        "## Figure 4.9: four inputs",
        "Published: erratic at 2 and 5 points, with the fourth input least relevant at 20. The function is "
        "not stated; ours is the sum of four sines with feature scales 0.5, 1, 2 and 3.",
        "![Four length scales against the rows](figure-4.9.png)",
    ]
