from dataclasses import replace

from hpsearch.comparison.record import Record
from hpsearch.comparison.selection.leaderboard import cheapest_tied, leaderboard


def made_up(*, baselines=None, n_distinct=100, **samplers):
    """A record from each sampler's seconds and its errors by repeat; None stands for a run that failed."""
    runs = [
        {"method": name, "model": "rbf", "objective": "lml", "sampler": name, "repeat": repeat}
        | ({"failure": "broke"} if error is None else {"failure": None, "rmse": error, "seconds": seconds})
        for name, (seconds, errors) in samplers.items()
        for repeat, error in enumerate(errors)
    ]
    split = {"n_train": 80, "n_test": 20, "baselines": baselines or {"mean": 9.0, "linear model": 8.0}}
    splits = [split | {"held_out": repeat % n_distinct} for repeat in range(runs[-1]["repeat"] + 1)]
    sizes = {"n_rows": 100, "n_settings": 100, "n_folds": 5, "n_trials": 10}
    record = Record(target="y", grouped=False, random_state=0, splits=splits, runs=runs, **sizes)
    return replace(record, recommended=cheapest_tied(leaderboard(record)))
