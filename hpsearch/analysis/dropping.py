"""Does leaving out the inputs that look irrelevant lose accuracy?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from hpsearch.analysis.importance import total_effects
from hpsearch.analysis.probe import Probe
from hpsearch.checks import require_count
from hpsearch.errors import InputError
from hpsearch.gp.problem import Array
from hpsearch.gp.trace import clock
from hpsearch.models.evaluate import HeldOutScores, evaluate
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.search.options import SearchOptions
from hpsearch.tables.splits import Split, Splits, corrected_error

TOLERANCE = 0.05
"""A change in error below this is too small to matter."""
MIN_SETTINGS = 10
MAX_TESTED = 400


@dataclass(frozen=True)
class DropCheck:
    """This is the result of a model's `drop_check`. It prints as plain sentences.

    Attributes
    ----------
    kept, dropped : list of str
        The inputs, as chosen on all rows. Each fold made its own choice.
    loses_accuracy : bool or None
        Whether leaving the inputs out raises the error. It is None when the folds cannot tell.
    change : float
        The change in held-out error, as a share of it: 0.1 is 10% worse.
    interval : pair of float
        The 95% confidence interval of `change`.
    folds : DataFrame
        For each fold, n_train, n_test, dropped, rmse_all and rmse_kept. It is empty if nothing was
        tested.
    remark : str
        How the check was made, or why it was not.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.friedman(6).sample(80, noise=0.5)
    >>> print(hpsearch.GPRegressor().fit(X, y).drop_check())
    Leaving out 1 of the 6 inputs (x5) ...
    """

    kept: list[str]
    dropped: list[str]
    folds: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    change: float = np.nan
    interval: tuple[float, float] = (np.nan, np.nan)
    remark: str = ""

    @property
    def loses_accuracy(self) -> bool | None:
        """This is None when the folds cannot tell, or there were none."""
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
        names = ", ".join(self.dropped[:8]) + (", ..." if len(self.dropped) > 8 else "")
        return (
            f"Leaving out {len(self.dropped)} of the {len(self.dropped + self.kept)} inputs ({names}) "
            f"{finding}: the held-out error changes by {self.change:+z.0%} "
            f"(95% confidence: {low:+z.0%} to {high:+z.0%}). {self.remark}"
        )


def drop_check(
    spec: Spec,
    options: SearchOptions,
    fits: list[FitResult],
    threshold: float,
    groups: ArrayLike | None,
    max_settings: int,
    timeout: float | None,
    random_state: int,
) -> DropCheck:
    """Cross-validate the procedure: fit, drop the inputs whose importance is under `threshold`, and refit."""
    require_count("max_settings", max_settings, MIN_SETTINGS)
    if not 0 < threshold < 1:
        raise InputError(f"threshold is a share of the variance, between 0 and 1; got {threshold!r}.")
    rng = np.random.default_rng(random_state)
    X = pd.DataFrame(fits[0].data.X)
    if groups is not None and np.shape(groups) != (len(X),):
        raise InputError(f"groups must hold one label for each of the model's {len(X)} rows.")
    dropped = _irrelevant(fits, threshold, rng)
    untested = DropCheck([name for name in fits[0].inputs if name not in dropped], dropped)
    if not dropped:
        return replace(untested, remark="Every input matters, so there is none to leave out.")
    if len(X.drop_duplicates()) < MIN_SETTINGS:
        return replace(untested, remark="There are too few rows to test leaving inputs out.")
    splits = Splits(X, groups, random_state)
    deadline = np.inf if timeout is None else clock() + timeout
    folds = _run_folds(spec, options, fits, _sampled(fits, splits, max_settings), threshold, deadline, rng)
    if len(folds) < 2:
        return replace(untested, remark="There was not enough time to test leaving inputs out.")
    sampled = splits.n_settings * (1 - 1 / splits.n_folds) > max_settings
    return _with_verdict(untested, folds, splits.n_folds, sampled)


def _irrelevant(fits: list[FitResult], threshold: float, rng: np.random.Generator) -> list[str]:
    """Many small effects add up, so together the dropped inputs may carry five thresholds' worth at most."""
    shares = np.max([total_effects(Probe(fit), rng)[0] for fit in fits], axis=0)
    order = np.argsort(shares, kind="stable")
    small = (shares[order] < threshold) & (np.cumsum(shares[order]) < 5 * threshold)
    names = list(fits[0].inputs)
    return [names[i] for i in np.sort(order[small])]


def _sampled(fits: list[FitResult], splits: Splits, max_settings: int) -> Iterator[Split]:
    """Leave the outliers out: the miss on one would be the same either way, and drown the difference."""
    outliers = [row for fit in fits for row in fit.outliers]
    for fold in range(splits.n_folds):
        train, test = (np.setdiff1d(rows, outliers) for rows in (splits[fold].train, splits[fold].test))
        if len(test):
            yield Split(splits.sample(train, max_settings), splits.sample(test, MAX_TESTED))


def _run_folds(
    spec: Spec,
    options: SearchOptions,
    fits: list[FitResult],
    splits: Iterable[Split],
    threshold: float,
    deadline: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Each fold's models have no memory of the other rows, and are tuned by the cheapest search."""
    is_fixed = options.sampler is None and not options.start
    options = SearchOptions(
        None if is_fixed else "gradient", None, 0, options.timeout, options.tol, seed=options.seed
    )

    def without(inputs: list[str], split: Split) -> list[HeldOutScores]:
        # Models ignore a constant column, and options that name or count the columns stay valid.
        X = fits[0].data.X
        held = np.isin(range(X.shape[1]), [j for name in inputs for j in fits[0].inputs[name]])
        X = np.where(held, X[0], X)
        return [
            evaluate(replace(spec, warps=(fit.warp,)), replace(fit.data, X=X), split, options) for fit in fits
        ]

    def error(scores: list[HeldOutScores]) -> float:
        """Several targets have no common unit, so each is then measured by its own spread."""
        units = [1.0 if len(fits) == 1 else fit.data.y.std(ddof=1) or 1.0 for fit in fits]
        return float(np.sqrt(np.mean(np.divide([one.rmse for one in scores], units) ** 2)))

    folds = []
    for split in splits:
        started = clock()
        full = without([], split)
        dropped = _irrelevant([one.fit for one in full], threshold, rng)
        errors = {"rmse_all": error(full), "rmse_kept": error(without(dropped, split) if dropped else full)}
        folds.append({"n_train": len(split.train), "n_test": len(split.test), "dropped": dropped, **errors})
        if 2 * clock() - started > deadline:
            break
    return pd.DataFrame(folds)


def _with_verdict(untested: DropCheck, folds: pd.DataFrame, n_folds: int, sampled: bool) -> DropCheck:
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
