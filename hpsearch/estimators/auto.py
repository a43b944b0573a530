"""The estimator that chooses its own form."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.utils import Tags

from hpsearch.estimators.base import BaseRegressor, FilePath
from hpsearch.estimators.fitted_attributes import PerTarget
from hpsearch.estimators.surrogate import Seed
from hpsearch.gp.warps import Warp
from hpsearch.models.auto.selection import Stacking
from hpsearch.models.auto.stack import StackedFit
from hpsearch.models.result import FitResult


def _members(fit: FitResult) -> pd.DataFrame:
    rows = [("constant", 1.0)]
    if isinstance(fit, StackedFit):
        rows = [
            (
                one.words
                + (f"; from {len(one.rows):,} of the rows" if len(one.rows) < len(fit.kept) else ""),
                one.weight,
            )
            for one in fit.gp.members
        ]
    return pd.DataFrame(rows, columns=["member", "weight"])


class AutoGPRegressor(BaseRegressor):
    """The most accurate model that we know how to make of a table, with no choice left to you.

    It finds the scale of each input and of the target, tries kernels of many structures and noises of
    several kinds, and averages the few of those GPs that earn a weight by their leave-one-out errors.
    Inputs may have gaps. It has the methods of `GPRegressor`, and its standard deviation is calibrated.

    Parameters
    ----------
    target_range : pair of float or None, optional
        Nothing is predicted outside it, as in `(0, 100)` or `(0, None)`. A floor or a ceiling at which the
        targets pile up is found without being declared.
    curves : dict, optional
        The columns that make up each spectrum or time series, as for `hpsearch.maps.Curves`. By default,
        any run of 20 columns that each nearly repeat the one before is taken for a curve.
    target_transform : "auto", None, str or Warp, default "auto"
        Anything but "auto" is then the target's scale in every member.
    outliers : {"auto", "keep"}, default "auto"
        Whether to set gross outliers aside, and name them.
    timeout : float, optional
        No further form is tried after this many seconds.
    start_from, storage, random_state : optional
        As for `GPRegressor`.

    Attributes
    ----------
    members_ : DataFrame
        Each member in words, and its weight.
    study_ : optuna.Study
        One trial for each form that was tried, whose value is its leave-one-out RMSE, charged for its tuning.
    q2_, loo_q2_, length_scales_, outliers_, notes_
        These and the other fitted attributes are those of `GPRegressor`.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.AutoGPRegressor().fit(*hpsearch.problems.example())
    >>> model.q2_ > 0.9, list(model.members_)
    (True, ['member', 'weight'])
    """

    stored_as = "auto"
    allows_gaps = True
    metric = "leave-one-out RMSE, charged for tuning"
    curves: Mapping[str, Any] | None

    members_: PerTarget[pd.DataFrame] = PerTarget(
        _members, "The model averages these members, the heaviest first."
    )

    def __init__(
        self,
        target_range: tuple[float | None, float | None] | None = None,
        *,
        curves: Mapping[str, Any] | None = None,
        target_transform: str | Warp | None = "auto",
        outliers: str = "auto",
        timeout: float | None = None,
        start_from: Any = None,
        storage: FilePath | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._store(locals())

    def _parts(self) -> dict[str, Any]:
        return {"selection": Stacking(self.curves)}

    def _details(self, fit: FitResult) -> dict[str, str]:
        return {f"{weight:4.0%}  {words}": "" for words, weight in _members(fit).itertuples(index=False)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
