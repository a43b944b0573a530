"""How does the number of rows change the value of tuning, and the best objective?"""

import argparse
from functools import partial

import pandas as pd

from hpsearch import GPRegressor, plots
from hpsearch.report.style import save_png
from studies import common, sweeping

ROWS, SPLITS = [10, 20, 50, 120, 300], 3
METHODS = ["untuned", "map", "lml", "clml", "loo"]


def model(method: str) -> GPRegressor:
    return GPRegressor(sampler=None) if method == "untuned" else GPRegressor(objective=method)


def measure(args: argparse.Namespace) -> pd.DataFrame:
    names, rows, splits = [*sweeping.SYNTHETIC, *(common.UCI if args.data else ())], ROWS, SPLITS
    if args.quick:
        names, rows, splits = names[:2], rows[:2], 1
    data, over = partial(sweeping.table, args.data), {"rows": rows, "method": METHODS}
    return pd.concat(
        sweeping.sweep(args, f"rows, {name}", data, {"problem": name} | over, model, seeds=splits)
        for name in names
    )


def verdict(runs: pd.DataFrame) -> pd.Series:
    """Of the objectives at one number of rows."""
    ranks, difference, p_value = plots.ranking(runs.pivot_table("rmse", "problem", "method"))
    return pd.Series(
        {
            "best mean rank": ranks.index[0],
            "Friedman's p": p_value,
            "significantly behind it": ", ".join(ranks.index[ranks - ranks.iloc[0] > difference]) or "none",
        }
    )


def main() -> None:
    args = sweeping.options("rows", __doc__).parse_args()
    out, runs = common.out_folder(args), measure(args)
    gains, against_map = (
        sweeping.relative(runs, ["problem", "rows"], {"method": name}) for name in ("untuned", "map")
    )
    gains, against_map = gains[gains["method"] != "untuned"], against_map[against_map["method"] != "untuned"]
    shown = gains.rename(columns={"rmse": "RMSE / untuned"})
    figure = plots.facets(shown, "rows", "RMSE / untuned", panel="method", log="xy", reference=1)
    save_png(figure, out / "rows.png")

    def table(runs: pd.DataFrame, column: str, how: object) -> pd.DataFrame:
        return runs.pivot_table(column, "rows", "method", how, sort=False)

    gain = table(gains, "rmse", sweeping.ratio)
    verdicts = pd.DataFrame({rows: verdict(part) for rows, part in against_map.groupby("rows")}).T
    rivals = against_map[against_map["method"] != "map"]
    fewest, most = gain.index.min(), gain.index.max()
    told_apart = [str(rows) for rows, p_value in verdicts["Friedman's p"].items() if p_value < 0.05]
    common.write_page(
        out / "README.md",
        f"# {__doc__}",
        f"Tuning by `map` leaves {gain.loc[fewest, 'map']} times the untuned model's error at {fewest} rows, "
        f"and {gain.loc[most, 'map']} times at {most}. By `lml` it leaves {gain.loc[fewest, 'lml']} and "
        f"{gain.loc[most, 'lml']}. The best mean rank goes to "
        + ", ".join(f"`{name}` at {rows}" for rows, name in verdicts["best mean rank"].items())
        + f" rows. Sizes where the objectives differ at the 5% level: {', '.join(told_apart) or 'none'}.",
        "![Error relative to the untuned model, against the rows](rows.png)",
        "The untuned model has the default start for its length scales and noise, and only its mean and "
        f"signal variance fitted. There are {runs['problem'].nunique()} problems, those of "
        f"[the matrix](../matrix/README.md) that are large enough, with {runs['seed'].nunique()} splits "
        "each. A table gives at most 80% of its rows, which is 246 for yacht. Ratios are geometric means "
        "over problems, with 95% intervals across them; the figure's band is the spread over problems.",
        "## RMSE relative to the untuned model",
        gain.reset_index(),
        "## RMSE relative to `map`, and ranks",
        table(rivals, "rmse", sweeping.ratio).join(verdicts).reset_index(),
        "## Held-out NLPD minus that of `map`: the median problem",
        table(rivals, "nlpd", "median").round(3).replace(-0.0, 0.0).reset_index(),
        "## Held-out rows inside the 95% interval",
        table(gains, "coverage", "mean").reset_index(),
        sweeping.rerun(args),
    )


if __name__ == "__main__":
    main()
