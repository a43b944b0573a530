from hpsearch.comparison.selection.summary import summarise


def made_up(*, baselines=None, n_distinct=100, curves=(), **samplers):
    """Make a comparison from each sampler's seconds and its errors by repeat; None is a failed run."""
    runs = [
        {"method": name, "model": "rbf", "objective": "lml", "sampler": name, "repeat": repeat}
        | ({"failure": "broke"} if error is None else {"failure": None, "rmse": error, "seconds": seconds})
        for name, (seconds, errors) in samplers.items()
        for repeat, error in enumerate(errors)
    ]
    for run, curve in zip(runs, curves, strict=False):
        run["curve"] = curve
    split = {"target_transform": None, "outliers": []}
    split |= {"n_train": 80, "n_test": 20, "baselines": baselines or {"mean": 9.0, "linear model": 8.0}}
    splits = [split | {"held_out": repeat % n_distinct} for repeat in range(runs[-1]["repeat"] + 1)]
    return summarise(runs, splits, target="y", n_settings=100, n_folds=5, grouped=False, n_trials=10)
