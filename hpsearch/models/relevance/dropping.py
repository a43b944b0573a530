"""Does leaving out the inputs that look irrelevant lose accuracy?"""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.base import clone

from hpsearch.checks import require_count
from hpsearch.data.splits import Rows, Split, Splits, corrected_error
from hpsearch.errors import HpsearchWarning, InputError
from hpsearch.gp.problem import Array
from hpsearch.gp.trace import clock
from hpsearch.models.relevance.importance import total_effects
from hpsearch.models.relevance.probe import Probe, inputs_of

if TYPE_CHECKING:
    from hpsearch.models.base import Surrogate

TOLERANCE = 0.05
"""A change in error that is too small to matter."""
FEWEST_SETTINGS = 10
MOST_TESTED = 400


@dataclass(frozen=True)
class DropCheck:
    """The result of `drop_check`; as text, its finding in plain sentences."""

    kept: list[str]
    dropped: list[str]
    """As chosen on all rows. Each fold made its own choice."""
    folds: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """One row per fold: n_train, n_test, dropped, rmse_all, rmse_kept. Empty if nothing was tested."""
    change: float = np.nan
    """Of the held-out error, as a share of it: 0.1 is 10% worse."""
    interval: tuple[float, float] = (np.nan, np.nan)
    """95% confidence in `change`."""
    remark: str = ""

    @property
    def loses_accuracy(self) -> bool | None:
        """None when the folds cannot tell, or there were none."""
        if not self.dropped or self.interval[1] <= TOLERANCE:
            return False
        return True if self.interval[0] > 0 else None

    def __str__(self) -> str:
        if self.folds.empty:
            return self.remark
        finding = {
            False: "loses no accuracy that matters",
            True: "loses accuracy",
            None: "may or may not lose accuracy",
        }[self.loses_accuracy]
        low, high = self.interval
        if high < -TOLERANCE:
            finding = "improves accuracy"
        names = ", ".join(self.dropped[:8]) + ", ..." * (len(self.dropped) > 8)
        return (
            f"Leaving out {len(self.dropped)} of the {len(self.dropped + self.kept)} inputs ({names}) "
            f"{finding}: the held-out error changes by {self.change:+z.0%} "
            f"(95% confidence: {low:+z.0%} to {high:+z.0%}). {self.remark}"
        )


def drop_check(
    model: "Surrogate",
    *,
    threshold: float = 0.01,
    groups: ArrayLike | None = None,
    max_settings: int = 400,
    timeout: float | None = None,
    random_state: int = 0,
) -> DropCheck:
    """Cross-validate the procedure: fit, drop the inputs whose importance is under `threshold`, and refit.

    Inputs chosen on all rows would look better than they are on those same rows. So each fold fits from
    scratch, and chooses, on at most `max_settings` of its own training settings. Rows with identical inputs
    stay in one fold, as do rows of one of the `groups`. No fold is begun that would end after `timeout`
    seconds of processor time.
    """
    require_count("max_settings", max_settings, FEWEST_SETTINGS)
    if not 0 < threshold < 1:
        raise InputError(f"threshold is a share of the variance, between 0 and 1; got {threshold!r}.")
    rng = np.random.default_rng(random_state)
    X, _ = model.training_data()
    if groups is not None and np.shape(groups) != (len(X),):
        raise InputError(f"groups must hold one label for each of the model's {len(X)} rows.")
    dropped = _irrelevant(model, threshold, rng)
    untested = DropCheck([name for name in inputs_of(model.fits_[0]) if name not in dropped], dropped)
    if not dropped:
        return replace(untested, remark="Every input matters, so there is none to leave out.")
    if len(X.drop_duplicates()) < FEWEST_SETTINGS:
        return replace(untested, remark="There are too few rows to test leaving inputs out.")
    splits = Splits(X, groups, random_state)
    deadline = np.inf if timeout is None else clock() + timeout
    folds = _run_folds(model, _sampled(model, splits, max_settings), threshold, deadline, rng)
    if len(folds) < 2:
        return replace(untested, remark="There was not enough time to test leaving inputs out.")
    sampled = splits.n_settings * (1 - 1 / splits.n_folds) > max_settings
    return _concluded(untested, folds, splits.n_folds, sampled)


def _irrelevant(model: "Surrogate", threshold: float, rng: np.random.Generator) -> list[str]:
    """Many small effects add up, so together the dropped inputs may carry five thresholds' worth at most."""
    shares = np.max([total_effects(Probe(fit), rng)[0] for fit in model.fits_], axis=0)
    order = np.argsort(shares, kind="stable")
    small = (shares[order] < threshold) & (np.cumsum(shares[order]) < 5 * threshold)
    names = list(inputs_of(model.fits_[0]))
    return [names[i] for i in np.sort(order[small])]


def _sampled(model: "Surrogate", splits: Splits, max_settings: int) -> Iterator[Split]:
    """Without the outliers: the miss on one would be the same either way, and drown the difference."""
    outliers = [row for fit in model.fits_ for row in fit.outliers]
    for fold in range(splits.n_folds):
        train, test = (np.setdiff1d(rows, outliers) for rows in (splits[fold].train, splits[fold].test))
        if len(test):
            yield Split(splits.sample(train, max_settings), splits.sample(test, MOST_TESTED))


def _run_folds(
    model: "Surrogate", splits: Iterable[Split], threshold: float, deadline: float, rng: np.random.Generator
) -> pd.DataFrame:
    folds = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", HpsearchWarning)  # they would be about models the user never sees
        for split in splits:
            started = clock()
            full = _refitted(model, split.train, without=[])
            dropped = _irrelevant(full, threshold, rng)
            reduced = _refitted(model, split.train, without=dropped) if dropped else full
            errors = {
                "rmse_all": _error(full, model, split.test),
                "rmse_kept": _error(reduced, model, split.test),
            }
            folds.append(
                {"n_train": len(split.train), "n_test": len(split.test), "dropped": dropped, **errors}
            )
            if 2 * clock() - started > deadline:
                break
    return pd.DataFrame(folds)


def _refitted(model: "Surrogate", rows: Rows, without: list[str]) -> "Surrogate":
    """The same kind of model with no memory of the other rows, tuned by the cheapest search."""
    given = model.get_params(deep=False)
    options: dict[str, Any] = {
        "start_from": None,
        "storage": None,
        "n_trials": None,
        "n_restarts": 0,
        "n_jobs": None,
    }
    if given.get("sampler") is not None or given.get("start_from") is not None:
        options["sampler"] = "gradient"
    if len(model.fits_) == 1:
        options["target_transform"] = model.target_transform_
    fresh = clone(model).set_params(**{name: value for name, value in options.items() if name in given})
    data = model.fits_[0].data.take(rows)
    # Models ignore a constant column, and options that name or count the columns stay valid.
    inputs = inputs_of(model.fits_[0])
    held = np.isin(range(model.n_features_in_), [j for name in without for j in inputs[name]])
    X = data.columns.decode(np.where(held, data.X[0], data.X))
    extras = {} if data.gradients is None else {"gradients": data.gradients}
    if data.known is not None:
        extras["noise_variance"] = np.array([fit.data.take(rows).known for fit in model.fits_]).T
    return fresh.fit(X, model.training_data()[1].iloc[rows].reset_index(drop=True), **extras)


def _error(refitted: "Surrogate", model: "Surrogate", rows: Rows) -> float:
    """The RMSE. Several targets have no common unit, so each is then measured by its own spread."""
    X, y = model.training_data()
    misses = refitted.predict(X.iloc[rows]) - y.to_numpy()[rows]
    unit = 1.0 if y.ndim == 1 else y.std().replace(0, 1).to_numpy()
    return float(np.sqrt(np.mean((misses / unit) ** 2)))


def _concluded(untested: DropCheck, folds: pd.DataFrame, n_folds: int, sampled: bool) -> DropCheck:
    rises: Array = (folds["rmse_kept"] - folds["rmse_all"]).to_numpy() / (folds["rmse_all"].mean() or 1.0)
    change = float(rises.mean())
    reach = stdtrit(len(rises) - 1, 0.975) * corrected_error(rises, 1 / (n_folds - 1))
    remark = f"Each of {len(folds)} folds chose its inputs anew, without the rows it was tested on."
    if sampled:
        size = folds["n_train"].mean()
        remark += f" To save time each saw a sample of about {size:,.0f} rows, which favours fewer inputs."
    return replace(
        untested,
        folds=folds,
        change=change,
        interval=(max(change - reach, -1), change + reach),
        remark=remark,
    )
