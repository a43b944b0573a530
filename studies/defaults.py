"""Are the default kernel and prior the right ones, and do the intervals cover what they claim?"""

import argparse
import warnings
from itertools import islice

import numpy as np
import pandas as pd

from hpsearch import GPRegressor, HpsearchWarning
from studies import common
from studies.varied import real_split, tasks

VARIANTS = {
    "default": {},
    "no prior (lml)": {"objective": "lml"},
    "rbf": {"kernel": "rbf"},
    "matern32": {"kernel": "matern32"},
    "rational_quadratic": {"kernel": "rational_quadratic"},
    "one length scale": {"ard": False},
}
RATIOS = ["rmse", "seconds"]
SEEDS = range(300, 320)  # not those on which the defaults were chosen


def scores(split: common.Split, **options: object) -> dict[str, float]:
    model = GPRegressor(**options).fit(split.X, split.y)
    found = model.predict_table(split.X_test).to_numpy().T
    return {
        "rmse": common.rmse(found[0], split.y_test),
        "nlpd": -model.log_density(split.X_test, split.y_test).mean(),
        "seconds": model.search_.seconds,
        "coverage": np.mean((found[2] <= split.y_test) & (split.y_test <= found[3])),
    }


def variants(args: argparse.Namespace) -> pd.DataFrame:
    named = list(islice(tasks(args.data, SEEDS[0]), 2 if args.quick else None))
    kinds = [
        ("noise-free" if name.endswith(" 0.0") else "noisy" if "noise" in name else "real")
        for name, _ in named
    ]
    groups = list(zip(kinds, (split for _, split in named), strict=True))
    for name in (*common.UCI, *common.MATERIALS) if args.data else ():
        groups += [("real, 25 rows", real_split(args.data, name, 25, seed)) for seed in SEEDS[:3]]
    rows = []
    for kind, split in groups:
        found = pd.DataFrame({name: scores(split, **options) for name, options in VARIANTS.items()}).T
        found[RATIOS] = np.log(found[RATIOS])
        found[[*RATIOS, "nlpd"]] -= found.loc["default", [*RATIOS, "nlpd"]]
        rows.append(found.rename_axis("variant").reset_index().assign(tables=kind))
    table = pd.concat(rows).groupby(["tables", "variant"], sort=False).mean().reset_index()
    table[RATIOS] = np.exp(table[RATIOS])
    names = {"rmse": "RMSE / default's", "nlpd": "NLPD - default's", "seconds": "time / default's"}
    return table.round(3).rename(columns=names)


def coverage(args: argparse.Namespace) -> pd.DataFrame:
    rows = {}
    for name in (*common.UCI, *common.MATERIALS):
        most = 1000 if name in ("power", "protein", "wine-red") else None
        rows[name] = {
            label: 100 * np.mean([scores(real_split(args.data, name, n, seed))["coverage"] for seed in seeds])
            for label, n, seeds in (
                ("10 rows", 10, SEEDS),
                ("25 rows", 25, SEEDS),
                ("80%, up to 1,000", most, SEEDS[:5]),
            )
        }
    table = pd.DataFrame(rows).T
    table.loc["**mean**"] = table.mean()
    return table.rename_axis("table").reset_index()


def main() -> None:
    args = common.options("defaults", __doc__).parse_args()
    with warnings.catch_warnings(action="ignore", category=HpsearchWarning):
        blocks = [
            "## Kernel and prior",
            "The default is ARD Matern 5/2 with `map`. Each row changes one option, and is a mean "
            "(geometric for ratios) over [the tasks](../../studies/varied.py) of that kind. Most of the "
            "synthetic functions are infinitely smooth, which favours RBF and the rational quadratic. The "
            "default is chosen for real tables, for its coverage and for its time; on a simulator that you "
            "know to be smooth, try those two.",
            variants(args),
        ]
        if args.data:
            blocks += [
                "## Held-out rows inside the 95% interval, in percent",
                "By the number of distinct settings trained on: 20 random splits for 10 and 25, "
                "and 5 for the rest.",
                coverage(args),
            ]
    rerun = "Rerun with `python -m studies.defaults --data DIR`."
    common.write_page(common.out_folder(args) / "README.md", f"# {__doc__}", *blocks, rerun, common.CREDITS)


if __name__ == "__main__":
    main()
