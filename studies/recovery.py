"""Which objective recovers length scales that are known, and does CLML's fraction matter?"""

import numpy as np
import pandas as pd

from hpsearch import objectives, plots, problems
from hpsearch.report.style import save_png
from studies import common, sweeping, varied
from studies.sweeping import ratio

TRUTH, NOISE = np.array([0.2, 0.5]), 0.1
ROWS, SEEDS = [25, 100], 20
FRACTIONS = (0.2, 0.35, 0.5, 0.65, 0.8, 0.9)
OBJECTIVES = {name: name for name in ("lml", "map", "loo")} | {
    f"clml {fraction}": objectives.CLML(fraction) for fraction in FRACTIONS
}
# The kernel that is drawn from, and the one that is fitted.
CASES = {
    "right kernel": ("matern52", "matern52"),
    "too smooth a kernel": ("matern32", "rbf"),
    "too rough a kernel": ("rbf", "matern32"),
}


def data(case: str, rows: int, seed: int) -> tuple:
    X, y = problems.gp_draw(TRUTH, CASES[case][0], seed).sample(rows + varied.N_TEST, NOISE, seed)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def model(case: str) -> str:
    return CASES[case][1]


def against_truth(runs: pd.DataFrame) -> pd.DataFrame:
    logs = np.log(runs.filter(like="length_scale[") / TRUTH)
    tasks = runs.groupby(["case", "rows", "seed"])
    figures = {
        "learned / true": np.exp(logs.mean(axis="columns")),
        "off by a factor": np.exp(logs.abs().mean(axis="columns")),
        "RMSE / lml's": runs["rmse"] / tasks["rmse"].transform("first"),
    }
    return runs[["case", "rows", "objective"]].assign(**figures)


def main() -> None:
    args = sweeping.options("recovery", __doc__).parse_args()
    rows, seeds = ([8], 2) if args.quick else (ROWS, SEEDS)
    over = {"rows": rows, "objective": OBJECTIVES}
    sweeps = (
        sweeping.sweep(args, f"recovery, {case}", data, {"case": case} | over, model, seeds=seeds)
        for case in CASES
    )
    out, found = common.out_folder(args), against_truth(pd.concat(sweeps, ignore_index=True))
    figure = plots.facets(
        found, "objective", "learned / true", line="rows", panel="case", log="y", reference=1
    )
    save_png(figure, out / "recovery.png")
    table = found.groupby(["case", "rows", "objective"], sort=False).agg(ratio)
    right, smooth, rough = (table.xs((case, rows[-1]), level=["case", "rows"]) for case in CASES)
    off, error = right["off by a factor"], "RMSE / lml's"
    low, high = f"clml {FRACTIONS[0]}", f"clml {FRACTIONS[-1]}"
    common.write_page(
        out / "README.md",
        f"# {__doc__}",
        f"With the right kernel and {rows[-1]} rows, a learned length scale is off by a factor of "
        f"{off['lml']} under `lml`, {off['map']} under `map` and {off['loo']} under `loo`. Under `clml` it "
        f"is {off[low]} at a fraction of {FRACTIONS[0]}, and {off[high]} at {FRACTIONS[-1]}.",
        f"With a wrong kernel, `lml` finds {smooth['learned / true']['lml']} times the true scale if the "
        f"kernel is too smooth, and {rough['learned / true']['lml']} times if it is too rough. With the one "
        f"that is too smooth, CLML's held-out error is {smooth[error][low]} times that of `lml` at "
        f"{FRACTIONS[0]}, and {smooth[error][high]} times at {FRACTIONS[-1]}.",
        "![Learned over true length scale](recovery.png)",
        f"Each of {seeds} functions is drawn from a GP on the unit square with length scales {TRUTH[0]} and "
        f"{TRUTH[1]} and unit variance, and measured with noise {NOISE}. The noise and signal variances are "
        "learned. Drawn from, then fitted: "
        + "; ".join(f"{case}, `{drawn}` then `{fitted}`" for case, (drawn, fitted) in CASES.items())
        + ". Figures are geometric means over the inputs and functions, with 95% intervals across functions.",
        table.reset_index(),
        sweeping.rerun(args),
    )


if __name__ == "__main__":
    main()
