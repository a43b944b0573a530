"""What can be read off a fitted estimator. With several targets, each attribute has one entry a target."""

import copy
import html
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpsearch.analysis.accuracy import leave_one_out
from hpsearch.gp import warps
from hpsearch.gp.problem import Array
from hpsearch.models.accuracy import Accuracy
from hpsearch.models.columns import Columns
from hpsearch.models.result import FitResult
from hpsearch.search.result import Search
from hpsearch.text.wording import counted

if TYPE_CHECKING:
    import optuna

MAX_PARAMS_SHOWN = 24

T = TypeVar("T")


class PerTarget(property, Generic[T]):
    """This fitted attribute is read off each target's fit. `gather` joins the values of several."""

    def __init__(
        self, read: Callable[[FitResult], T], doc: str, gather: Callable[[list], Any] = list
    ) -> None:
        def get(model: "FittedAttributes") -> Any:
            values = [read(fit) for fit in model.fits_]
            return values[0] if len(values) == 1 else gather(values)

        super().__init__(get)
        self.__doc__ = doc

    if TYPE_CHECKING:

        @overload
        def __get__(self, model: None, kind: type, /) -> Self: ...
        @overload
        def __get__(self, model: object, kind: type | None = None, /) -> T: ...
        def __get__(self, model: object, kind: type | None = None, /) -> Any: ...


def _search(fit: FitResult) -> Search:
    if fit.search is None:
        raise AttributeError(
            "This model has no study: it was loaded from a file, updated without a search, or has a "
            "constant target. Fit with storage= to keep a study."
        )
    return fit.search


def _inducing_points(fit: FitResult) -> pd.DataFrame:
    """The points are training rows, which the GP knows only by their features."""
    if not hasattr(fit.gp, "inducing_points") and fit.gp.signal_variance:
        raise AttributeError("Only a sparse GP has inducing points.")
    X = fit.data.X[fit.kept]
    if not hasattr(fit.gp, "inducing_points"):
        return fit.data.columns.decode(X[:0])
    from scipy.spatial import KDTree

    points = fit.gp.inducing_points
    return fit.data.columns.decode(
        points if fit.input_map.is_identity else X[KDTree(fit.input_map.apply(X)).query(points)[1]]
    )


def _curves(fit: FitResult) -> dict[str, list[str]]:
    return {name: [fit.data.columns.names[j] for j in group] for name, group in fit.input_map.groups.items()}


class FittedAttributes:
    _fits: list[FitResult]

    length_scales_: PerTarget[Array] = PerTarget(
        lambda fit: fit.length_scales.copy(),
        "Each column's length scale is in its units, or inf if it is ignored.",
        np.array,
    )
    signal_variance_ = PerTarget(
        lambda fit: fit.gp.signal_variance,
        "The function has this prior variance, on the modelled scale.",
        np.array,
    )
    noise_variance_ = PerTarget(
        lambda fit: fit.gp.noise_variance,
        "A typical new measurement has this variance, on the modelled scale.",
        np.array,
    )
    jitter_ = PerTarget(
        lambda fit: fit.gp.jitter,
        "This variance was added to the noise, so that the covariance factorises.",
        np.array,
    )
    objective_value_ = PerTarget(
        lambda fit: fit.objective_value, "The search minimised the objective to this value.", np.array
    )
    log_marginal_likelihood_ = PerTarget(
        lambda fit: fit.log_marginal_likelihood,
        "The target has this log density in its own units. A sparse GP gives a lower bound.",
        np.array,
    )
    params_ = PerTarget(lambda fit: fit.params, "The best trial had these parameters.")
    search_ = PerTarget(_search, "The search behind the model knows its trials and what they cost.")
    study_: "PerTarget[optuna.Study]" = PerTarget(
        lambda fit: _search(fit).study, "This Optuna study has one trial for each evaluation."
    )
    target_transform_ = PerTarget(
        lambda fit: warps.name_of(fit.warp), "The target is modelled through this transform, or None."
    )
    outliers_: PerTarget[NDArray[np.int_]] = PerTarget(
        lambda fit: np.array(fit.outliers, dtype=int), "The rows at these positions were set aside."
    )
    loo_q2_ = PerTarget(
        lambda fit: leave_one_out(fit).q2,
        "Leave-one-out predictions explain this share of the target's variance. The tuning flatters it.",
        np.array,
    )
    inducing_points_ = PerTarget(
        _inducing_points, "A sparse GP has these inducing points, in the inputs' own units."
    )

    @property
    def fits_(self) -> list[FitResult]:
        """Each target has one of these, which the package's own functions work on."""
        if "_fits" not in vars(self):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._fits

    @property
    def q2_(self) -> Any:
        """Predictions of new settings explain about this share of the target's variance.

        It allows for the tuning, and for rows that nearly repeat.
        """
        shares = [accuracy.q2 for accuracy in self.accuracies_]
        return shares[0] if len(shares) == 1 else np.array(shares)

    @property
    def accuracies_(self) -> list[Accuracy]:
        """Each target has this `q2`, the `rmse` that goes with it, and the `method` that found them."""
        for fit in self.fits_:
            fit.accuracy = fit.accuracy or self._accuracy_of(fit)
        return [fit.accuracy for fit in self.fits_ if fit.accuracy]

    @property
    def columns_(self) -> Columns:
        """The inputs have these names, kinds, categories, units and ranges."""
        return self.fits_[0].data.columns

    @property
    def input_names_(self) -> list[str]:
        """The inputs have these names, which are x0, x1, ... for an array."""
        return list(self.columns_.names)

    @property
    def n_features_in_(self) -> int:
        """The model takes this many columns."""
        return len(self.columns_.names)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The columns have these names, if the model was fitted on a data frame."""
        if not self.columns_.named:
            raise AttributeError("The model was fitted on an array, whose columns have no names.")
        return np.array(self.columns_.names, dtype=object)

    @property
    def curves_(self) -> dict[str, list[str]]:
        """Each curve is made of these columns."""
        return _curves(self.fits_[0])

    @property
    def target_names_(self) -> list[str]:
        """The targets have these names."""
        return [fit.data.target for fit in self.fits_]

    @property
    def target_name_(self) -> str:
        """The target has this name. Those of several are joined by commas."""
        return ", ".join(self.target_names_)

    @property
    def estimators_(self) -> list[Self]:
        """Each of these models predicts one of the targets."""
        return [with_fits(copy.copy(self), [fit]) for fit in self.fits_]

    @property
    def notes_(self) -> list[str]:
        """These sentences say what a careful user should know about the fit."""
        columns, notes = self.columns_, []
        # A column that `update` left constant keeps its length scale, and so its effect.
        ignored = columns.constant & np.isinf([fit.length_scales for fit in self.fits_]).all(axis=0)
        if constant := [columns.names[j] for j in np.flatnonzero(ignored)]:
            notes.append(f"Ignored, being constant in training: {', '.join(constant)}.")
        for fit in self.fits_:
            own = outlier_notes(fit) + fit.notes
            if not fit.warp.is_identity:
                own.insert(
                    0, f"The {fit.warp.words} of the target is modelled; predictions are in its own units."
                )
            notes += own if len(self.fits_) == 1 else [f"{fit.data.target}: {note}" for note in own]
        return notes

    def training_data(self) -> tuple[pd.DataFrame, Any]:
        """Return the rows that the model was fitted on, outliers included.

        Returns
        -------
        X : DataFrame
            The inputs.
        y : Series or DataFrame
            The target, or a column for each of several.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.GPRegressor().fit(*hpsearch.problems.example(n=30)).training_data()
        >>> len(X), y.name
        (30, 'yield')
        """
        targets = [pd.Series(fit.data.y, name=fit.data.target) for fit in self.fits_]
        inputs = self.columns_.decode(self.fits_[0].data.with_gaps)
        return inputs, targets[0] if len(targets) == 1 else pd.concat(targets, axis=1)

    def loo(self, level: float = 0.95) -> pd.DataFrame:
        """Predict each training row without its setting.

        Parameters
        ----------
        level : float, default 0.95
            The share of measurements that the limits should hold.

        Returns
        -------
        DataFrame
            The columns measured, mean, std, lower, upper and z, under each of several targets' names.

        Examples
        --------
        >>> import hpsearch
        >>> list(hpsearch.GPRegressor().fit(*hpsearch.problems.example(n=30)).loo())
        ['measured', 'mean', 'std', 'lower', 'upper', 'z']
        """
        tables = [
            pd.DataFrame(
                {
                    "measured": fit.data.y,
                    **fit.summarise(fit.left_out_forecast, level),
                    "z": fit.standardised_residuals,
                }
            )
            for fit in self.fits_
        ]
        return tables[0] if len(tables) == 1 else pd.concat(tables, axis=1, keys=self.target_names_)

    def summary(self) -> str:
        """Describe the fit in a few lines.

        Returns
        -------
        str
            Its accuracy, its hyperparameters and its notes.

        Examples
        --------
        >>> import hpsearch
        >>> print(hpsearch.GPRegressor().fit(*hpsearch.problems.example(n=30)).summary())
        GPRegressor for yield: 30 rows, ...
        """
        parts = []
        for single in self.estimators_:
            title, figures, params = single._overview()
            width = max(map(len, params), default=0)
            lines = [*figures, *(f"{name:<{width}}  {value}".rstrip() for name, value in params.items())]
            parts.append("\n".join([title, *(f"  {line}" for line in lines), *single.notes_]))
        return "\n\n".join(parts)

    def _html(self) -> str:
        """Lay the summary out for a notebook, in whose own colours it is shown."""
        style = "text-align:{};padding:0.15em 0.6em;border-bottom:1px solid #8884"
        parts, cell = [], f'<td style="{style}">{{}}</td>'
        for single in self.estimators_:
            title, figures, params = single._overview()
            rows = (
                cell.format("left", html.escape(k)) + cell.format("right", html.escape(v))
                for k, v in params.items()
            )
            parts += [
                f"<p><strong>{html.escape(title)}</strong><br>{'<br>'.join(map(html.escape, figures))}</p>",
                '<table style="border-collapse:collapse;font-size:inherit;margin-left:0">',
                *(f"<tr>{row}</tr>" for row in rows),
                "</table>",
                f"<ul>{''.join(f'<li>{html.escape(note)}</li>' for note in single.notes_)}</ul>",
            ]
        # Without these classes Jupyter would read text between dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _overview(self) -> tuple[str, list[str], dict[str, str]]:
        """Return one target's title, main figures and parameters, as text."""
        (fit,), (accuracy,) = self.fits_, self.accuracies_
        scale = "" if fit.warp.is_identity else f" (of the {fit.warp.words})"
        signal = f"signal sd {fit.gp.signal_variance**0.5:.4g}, " if fit.is_one_gp else ""
        figures = [
            f"Q2 {accuracy.q2:.4f}, RMSE {accuracy.rmse:.4g} ({accuracy.method})",
            f"{signal}noise sd {fit.gp.noise_variance**0.5:.4g}{scale}",
        ]
        size = f"{len(fit.kept):,} rows, {counted(self.n_features_in_, 'input')}"
        return f"{type(self).__name__} for {fit.data.target}: {size}", figures, self._details(fit)

    def _details(self, fit: FitResult) -> dict[str, str]:
        """Return the rows of the summary's table."""
        shown = list(fit.params.items())[:MAX_PARAMS_SHOWN]
        params = {name: value if isinstance(value, str) else _rounded(value) for name, value in shown}
        if len(fit.params) > len(shown):
            params[f"and {len(fit.params) - len(shown)} more in params_"] = ""
        return params

    def _accuracy_of(self, fit: FitResult) -> Accuracy:
        raise NotImplementedError


def _rounded(value: float) -> str:
    """Write four digits, with no exponent for a number that is easier to read without."""
    return f"{float(f'{value:.4g}'):,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}"


Estimator = TypeVar("Estimator", bound=FittedAttributes)


def with_fits(estimator: Estimator, fits: list[FitResult]) -> Estimator:
    """Make the estimator the face of fits that were made for it."""
    estimator._fits = fits
    return estimator


def outlier_notes(fit: FitResult) -> list[str]:
    if not fit.outliers:
        return []
    measured, expected = fit.data.y, fit.left_out_forecast.at(np.zeros(1))[:, 0]
    names = fit.outlier_names or [f"row {row} (counting from 0)" for row in fit.outliers]
    return [
        f"Set aside as an outlier: {name} has {measured[row]:.6g} where the other rows predict "
        f"{expected[row]:.6g}, a leave-one-out residual of {measured[row] - expected[row]:.6g}. "
        "If it is right, fit with outliers='keep' (--outliers keep)."
        for row, name in zip(fit.outliers, names, strict=True)
    ]
