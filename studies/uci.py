"""How good is the best of the compared models, beside the best published exact GP?"""

import warnings

import pandas as pd
from sklearn.base import clone

from hpsearch import GPRegressor, HpsearchWarning, compare, problems
from studies import common
from studies.varied import synthetic_split

PUBLISHED = {"yacht": 0.337, "energy": 0.253, "concrete": 3.67}
MODELS = {
    "matern52": GPRegressor(),
    "matern52-iso": GPRegressor(ard=False),
    "separable": GPRegressor("separable"),
    "additive+full": GPRegressor("additive+full"),
    "multiscale": GPRegressor("multiscale", n_restarts=3),
}


def chosen_on_training_rows(split: common.Split, models: dict, jobs: int) -> dict[str, object]:
    options = {"objectives": ["map"], "samplers": ["gradient"], "n_trials": None, "n_jobs": jobs}
    best = compare(split.X, split.y, models=models, **options).runs.groupby("model")["rmse"].mean().idxmin()
    chosen = clone(models[best]).set_params(target_transform="auto").fit(split.X, split.y)
    return {
        "default": common.rmse(GPRegressor().fit(split.X, split.y).predict(split.X_test), split.y_test),
        "chosen": common.rmse(chosen.predict(split.X_test), split.y_test),
        "model": best + " (log)" * bool(chosen.target_transform_),
    }


def main() -> None:
    parser = common.options("uci", __doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    if args.quick:
        models, jobs = dict(list(MODELS.items())[:2]), 1
        tables = {"Branin": [synthetic_split(problems.branin(), 30, 0.1, 0)]}
    elif args.data:
        models, jobs = MODELS, args.jobs
        tables = {name: common.standard_splits(args.data, name) for name in PUBLISHED}
    else:
        parser.error("this study needs --data")
    with warnings.catch_warnings(action="ignore", category=HpsearchWarning):
        runs = pd.DataFrame(
            {"table": name, "split": index} | chosen_on_training_rows(split, models, jobs)
            for name, splits in tables.items()
            for index, split in enumerate(splits)
        )
    by_table = runs.groupby("table", sort=False)[["default", "chosen"]]
    summary = by_table.agg(lambda errors: f"{errors.mean():.3f} ± {errors.sem():.3f}")
    common.write_page(
        common.out_folder(args) / "README.md",
        f"# {__doc__}",
        "Held-out RMSE on the first 5 standard 90/10 splits, as mean ± standard error. On each split, "
        f"`compare` ranks {', '.join(models)} by 5-fold error on the training rows alone, and the first is "
        "refitted on them. The published figures are the neural kernel network's (Sun et al. 2018), on "
        "other splits.",
        summary.assign(published=pd.Series(PUBLISHED)).reset_index(),
        runs,
        "Rerun with `python -m studies.uci --data DIR`.",
        common.CREDITS,
    )


if __name__ == "__main__":
    main()
