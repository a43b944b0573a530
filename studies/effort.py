"""How much training effort do ARD and a start from similar data save?"""

from functools import cache

import numpy as np
import pandas as pd

from hpsearch import GPRegressor, plots, problems
from hpsearch.report.style import save_png
from studies import common, sweeping, varied, warm_start
from studies.sweeping import ratio

ROWS, SEEDS = [10, 20, 40, 80, 160], 10
ISOTROPIC, ARD, WARM, BORROWED = METHODS = ["one length scale", "ARD", "ARD, warm start", "ARD, no search"]
FAMILIES = warm_start.FAMILIES | {
    "GP draw, 3 of 12 inputs": (
        np.array([0.4, 0.7, 1.0, *[np.inf] * 9]),
        lambda scales, seed: problems.gp_draw(scales, "matern52", seed),
    )
}


@cache
def similar_params(family: str, seed: int) -> dict[str, float]:
    scales, draw = FAMILIES[family]
    table = draw(scales, seed).sample(warm_start.ROWS, warm_start.NOISE, seed)
    return GPRegressor(outliers="keep").fit(*table).params_


def data(family: str, rows: int, seed: int) -> tuple:
    scales, draw = FAMILIES[family]
    changed = scales * np.random.default_rng(seed).choice([0.7, 1.3], len(scales))
    X, y = draw(changed, seed).sample(rows + varied.N_TEST, warm_start.NOISE, seed + 1000)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def model(method: str, family: str, seed: int) -> GPRegressor:
    if method in (ISOTROPIC, ARD):
        return GPRegressor(ard=method == ARD)
    return GPRegressor(
        start_from=similar_params(family, seed), sampler="gradient" if method == WARM else None
    )


def rows_saved(errors: pd.DataFrame, method: str, rival: str, rows: int) -> pd.Series:
    """For each seed, `rows` over the rows at which `method` matches what `rival` does with that many.

    Learning curves are interpolated in logarithms, and never extended beyond the sizes measured.
    """

    def factor(curves: pd.DataFrame) -> float:
        curves = curves.droplevel("seed")
        falling = np.log(curves[method].cummin())
        return rows / np.exp(np.interp(-np.log(curves.loc[rows, rival]), -falling, np.log(curves.index)))

    return errors.groupby("seed").apply(factor)


def savings(runs: pd.DataFrame, few: int, many: int) -> dict[str, str]:
    errors, evaluations, seconds = (
        runs.pivot_table(column, ["seed", "rows"], "method")
        for column in ("rmse", "n_evaluations", "seconds")
    )

    def at(rows: int, table: pd.DataFrame, method: str, rival: str) -> str:
        return ratio((table[method] / table[rival]).xs(rows, level="rows"))

    return {
        f"ARD: times fewer rows to match one length scale at {many}": ratio(
            rows_saved(errors, ARD, ISOTROPIC, many)
        ),
        f"ARD: time / one length scale's, {many} rows": at(many, seconds, ARD, ISOTROPIC),
        f"Warm start: times fewer evaluations, {many} rows": at(many, evaluations, ARD, WARM),
        f"Warm start: RMSE / cold start's, {many} rows": at(many, errors, WARM, ARD),
        f"No search: RMSE / cold start's, {few} rows": at(few, errors, BORROWED, ARD),
        f"No search: RMSE / cold start's, {many} rows": at(many, errors, BORROWED, ARD),
    }


def main() -> None:
    args = sweeping.options("effort", __doc__).parse_args()
    families, rows, seeds = (list(FAMILIES)[1:2], ROWS[:3], 2) if args.quick else (FAMILIES, ROWS, SEEDS)
    runs = pd.concat(
        sweeping.sweep(
            args,
            f"effort, {name}",
            data,
            {"family": name, "method": METHODS, "rows": rows},
            model,
            seeds=seeds,
        )
        for name in families
    )
    out, few, many = common.out_folder(args), rows[1], rows[-1]
    figure = plots.facets(runs, "rows", "rmse", line="method", panel="family", log="xy")
    save_png(figure, out / "effort.png")
    table = pd.DataFrame(
        {name: savings(part, few, many) for name, part in runs.groupby("family", sort=False)}
    )
    table["all"] = savings(runs.assign(seed=runs.groupby(["family", "seed"]).ngroup()), few, many)
    fewer_rows, time, evaluations, warm_error, few_error, many_error = table["all"]
    common.write_page(
        out / "README.md",
        f"# {__doc__}",
        f"ARD matches the error that one length scale has at {many} rows with {fewer_rows} times fewer rows, "
        f"and its search takes {time} times as long. A start from a similar table takes {evaluations} times "
        f"fewer evaluations, for {warm_error} times the error. Taking that table's hyperparameters with no "
        f"search gives {few_error} times the error of a search at {few} rows, and {many_error} at {many}.",
        "![Held-out error against the rows](effort.png)",
        "The tables are those of [the warm-start study](../warm_start/README.md), which counts evaluations "
        "for each sampler, and one family with nine irrelevant inputs. In all of them the inputs differ in "
        f"relevance, which is what ARD needs. The similar table has {warm_start.ROWS} other rows, and length "
        f"scales 30% off. Figures are geometric means over {seeds} seeds, with 95% intervals.",
        table.rename_axis("").reset_index(),
        sweeping.rerun(args),
    )


if __name__ == "__main__":
    main()
