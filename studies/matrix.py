"""Which objective and sampler give the best accuracy for the cost?"""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from hpsearch import GPRegressor, plots
from hpsearch.report import style
from hpsearch.text.wording import counted
from studies import common, sweeping
from studies.sweeping import geometric_mean, ratio

OBJECTIVES = ["map", "lml", "clml", "loo", "loo_density", "kfold"]
DESCENTS = ["gradient", "lbfgs"]
SAMPLERS = [
    *DESCENTS,
    "grid",
    "random",
    "sobol",
    "tpe",
    "cmaes",
    "gp",
    "gp-ucb",
    "rgp-ucb",
    "irgp-ucb",
    "ants",
]
ROWS, TRIALS, DESCENT_SPLITS = 100, 50, 5
METHOD = ["objective", "sampler"]


def model(sampler: str = "gradient") -> GPRegressor:
    return GPRegressor(sampler=sampler, n_trials=None if sampler in DESCENTS else TRIALS)


def measure(args: argparse.Namespace, splits: int, **over: list) -> pd.DataFrame:
    """A row for each problem and method, relative to the first method on the same splits."""
    names, rows = [*sweeping.SYNTHETIC, *(common.UCI + common.MATERIALS if args.data else ())], ROWS
    if args.quick:
        names, rows, splits, over = names[:2], 15, 1, {key: values[:3] for key, values in over.items()}
    data = partial(sweeping.table, args.data)
    runs = pd.concat(
        sweeping.sweep(
            args, f"matrix, {name}", data, {"problem": name, "rows": rows} | over, model, seeds=splits
        )
        for name in names
    )
    return sweeping.relative(runs, ["problem"], {key: values[0] for key, values in over.items()})


@style.styled
def trade_off(runs: pd.DataFrame) -> Figure:
    means = runs.groupby(METHOD, sort=False)[["seconds", "rmse"]].agg(geometric_mean)
    colours = dict(zip(OBJECTIVES, style.COLOURS, strict=False))
    markers = dict(zip(SAMPLERS, style.MARKERS, strict=False))
    figure = style.new_figure(4.2)
    axes = figure.subplots()
    for (objective, sampler), point in means.iterrows():
        axes.plot(*point, markers[sampler], color=colours[objective], markersize=6.5, alpha=0.85, mew=0)
    axes.set(xscale="log", xlabel="Processor time / the default's", ylabel="Held-out RMSE / the default's")
    style.log_ticks(axes.xaxis)
    keys = [(axes.plot([], [], color=colour, linewidth=5)[0], name) for name, colour in colours.items()]
    keys += [(axes.plot([], [], marker, color=style.GREY)[0], name) for name, marker in markers.items()]
    style.legend(figure, keys, loc="outside right center")
    return figure


def ranked(runs: pd.DataFrame, part: str, picture: Path) -> list[str | pd.DataFrame]:
    """The objectives or the samplers, each averaged over the other part, with problems as the replicates."""
    means = sweeping.averaged(runs, [part, "problem"])
    errors = means.pivot_table("rmse", "problem", part, sort=False)
    ranks, difference, p_value = plots.ranking(errors)
    style.save_png(plots.critical_difference(errors), picture)
    behind = [f"`{name}`" for name in ranks.index[ranks - ranks.iloc[0] > difference]]
    table = means.groupby(part).agg(
        **{
            "RMSE / default's": ("rmse", ratio),
            "time / default's": ("seconds", ratio),
            "NLPD - default's, median": ("nlpd", "median"),
            "NLPD - default's, worst": ("nlpd", "max"),
            "coverage of 95% intervals": ("coverage", "mean"),
        }
    )
    return [
        f"`{ranks.index[0]}` has the best mean rank by RMSE, {ranks.iloc[0]:.1f}. The critical difference is "
        f"{difference:.1f} (Friedman's p = {p_value:.2g}); further behind than that: "
        f"{', '.join(behind) or 'none'}.",
        f"![Mean ranks of the {part}s]({picture.name})",
        ranks.to_frame("mean rank").join(table).round(3).replace(-0.0, 0.0).reset_index(),
    ]


def cells(runs: pd.DataFrame) -> pd.DataFrame:
    means = runs.groupby(METHOD, sort=False)[["rmse", "seconds"]].agg(geometric_mean)
    means["rank"] = plots.ranking(runs.pivot_table("rmse", "problem", METHOD)).mean_ranks
    texts = means.apply(
        lambda cell: "{rmse:.2f} at {seconds:.1f}x, rank {rank:.0f}".format(**cell), axis="columns"
    )
    return texts.unstack("objective", sort=False).reset_index()


def headline(runs: pd.DataFrame) -> str:
    by_method = runs.groupby(METHOD, sort=False)
    means = by_method[["rmse", "seconds"]].agg(geometric_mean)

    def described(method: tuple[str, str]) -> str:
        own = by_method.get_group(method)
        return (
            f"`{method[0]}` with `{method[1]}`, at {ratio(own['rmse'])} times the default's RMSE and "
            f"{ratio(own['seconds'])} times its time"
        )

    others = means.drop(("map", "gradient"))
    return (
        f"Of the {len(others)} alternatives to the default, `map` with `gradient`, "
        f"{(others['seconds'] < 1).sum()} are cheaper and {(others['rmse'] < 1).sum()} have a lower mean "
        f"error. The most accurate is {described(others['rmse'].idxmin())}. The best with a black-box "
        f"sampler is {described(means['rmse'].drop(DESCENTS, level='sampler').idxmin())}."
    )


def main() -> None:
    parser = sweeping.options("matrix", __doc__)
    parser.add_argument("--splits", type=int, default=1, help="of each problem, for the whole matrix")
    args = parser.parse_args()
    out = common.out_folder(args)
    runs = measure(args, args.splits, objective=OBJECTIVES, sampler=SAMPLERS)
    descents = measure(args, DESCENT_SPLITS, objective=OBJECTIVES)
    restarts = measure(args, DESCENT_SPLITS, objective=OBJECTIVES[:2], n_restarts=[1, 0, 8])
    runs.to_csv(out / "relative.csv", index=False, float_format="%.4g")
    style.save_png(trade_off(runs), out / "trade-off.png")
    by_problem = descents.pivot_table("rmse", "problem", "objective", sort=False).drop(columns="map")
    common.write_page(
        out / "README.md",
        f"# {__doc__}",
        headline(runs),
        "![Error against cost, for each objective and sampler](trade-off.png)",
        f"Each method tunes an ARD Matern 5/2 GP on {counted(args.splits, 'random split')} of each of "
        f"{runs['problem'].nunique()} problems: synthetic ones of 1 to 20 inputs, with noise of "
        f"{sweeping.NOISE:.0%} of their standard deviation{', and real tables' * bool(args.data)}. "
        f"**Training is capped at {ROWS} distinct rows**, and at 80% of a table; see [other "
        "sizes](../rows/README.md). Gradient searches run until they converge. Black-box samplers get "
        f"{TRIALS} trials, which is few for 20 inputs. Ratios are "
        "geometric means over problems, with 95% intervals across them. [Each problem's "
        "figures](relative.csv).",
        "## The matrix",
        "RMSE and processor time relative to the default, and mean rank by RMSE among all the methods.",
        cells(runs),
        "## Samplers, under `map`",
        *ranked(runs[runs["objective"] == "map"], "sampler", out / "samplers.png"),
        "## Samplers, averaged over the objectives",
        *ranked(runs, "sampler", out / "samplers-overall.png"),
        f"## Objectives, under `gradient`, on {DESCENT_SPLITS} splits of each problem",
        *ranked(descents, "objective", out / "objectives.png"),
        "Their RMSE on each problem, relative to that of `map`:",
        by_problem.round(2).reset_index(),
        "## Restarts",
        "`map` makes 1 restart by default and the other objectives 8, which is part of its lead in time.",
        restarts.groupby(["objective", "n_restarts"])[sweeping.RATIOS]
        .agg(ratio)
        .add_suffix(" / default's")
        .reset_index(),
        sweeping.rerun(args),
    )


if __name__ == "__main__":
    main()
