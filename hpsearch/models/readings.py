"""What can be read off a fitted estimator. With several targets, each reading has one entry per target."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from hpsearch.errors import InputError
from hpsearch.models.columns import Columns
from hpsearch.models.fitted import Fitted
from hpsearch.search.result import Search


def reading(read: Callable[[Fitted], Any], doc: str, gather: Callable[[list[Any]], Any] = list) -> Any:
    """A fitted attribute; `gather` joins the values of several targets."""

    def get(model: "Readings") -> Any:
        values = [read(fit) for fit in model.fits_]
        return values[0] if len(values) == 1 else gather(values)

    return property(get, doc=doc)


def _search(fit: Fitted) -> Search:
    if fit.learned.search is None:
        raise AttributeError(
            "This model has no study: it was loaded from a file, updated without a search, or has a "
            "constant target. Fit with storage= to keep a study."
        )
    return fit.learned.search


def _length_scales(fit: Fitted) -> Any:
    found = fit.posterior.length_scales()
    return np.array([found.get(j, np.inf) for j in range(fit.data.X.shape[1])])


def _q2(fit: Fitted) -> float:
    errors = (fit.data.y - fit.mean_and_std(*fit.left_out, 0.0)[0])[fit.kept]
    scored = np.isfinite(errors)
    variance = fit.data.y[fit.kept][scored].var()
    return float(1 - np.mean(errors[scored] ** 2) / variance) if variance else 1.0


class Readings:
    _fits: list[Fitted]
    target_names_: list[str]

    length_scales_ = reading(_length_scales, "One per input, in its units; inf if it is ignored.", np.array)
    signal_variance_ = reading(lambda fit: fit.posterior.signal_variance, "On the modelled scale.", np.array)
    noise_variance_ = reading(lambda fit: fit.posterior.noise_variance, "Of one new measurement.", np.array)
    objective_value_ = reading(lambda fit: fit.learned.objective_value, "As minimised.", np.array)
    params_ = reading(lambda fit: fit.learned.params, "The best trial's parameters.")
    search_ = reading(_search, "The search behind the model, with its cost.")
    study_ = reading(lambda fit: _search(fit).study, "An Optuna study with one trial per evaluation.")
    target_transform_ = reading(lambda fit: "log" if fit.logged else None, "The transform in use.")
    outliers_ = reading(lambda fit: np.array(fit.outliers, dtype=int), "Positions of the rows set aside.")
    q2_ = reading(_q2, "The share of the target's variance that leave-one-out predictions explain.", np.array)

    def _adopt(self, fits: list[Fitted], target_names: list[str]) -> None:
        columns = fits[0].data.columns
        self._fits, self.target_names_, self.n_features_in_ = fits, target_names, len(columns.names)

    @property
    def fits_(self) -> list[Fitted]:
        """One for each target."""
        if "_fits" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._fits

    @property
    def columns_(self) -> Columns:
        return self.fits_[0].data.columns

    @property
    def input_names_(self) -> list[str]:
        return list(self.columns_.names)

    @property
    def feature_names_in_(self) -> Any:
        if not self.columns_.named:
            raise AttributeError("The model was fitted on an array, whose columns have no names.")
        return np.array(self.columns_.names, dtype=object)

    @property
    def target_name_(self) -> str:
        return ", ".join(self.target_names_)

    @property
    def estimators_(self) -> list[Self]:
        """A model of each target on its own."""
        singles = [copy.copy(self) for _ in self.fits_]
        for single, fit, name in zip(singles, self.fits_, self.target_names_, strict=True):
            single._adopt([fit], [name])
        return singles

    @property
    def notes_(self) -> list[str]:
        """What a careful user should know about this fit, in sentences."""
        columns, notes = self.columns_, []
        # A column that `update` left constant keeps its length scale, and so its effect.
        used = {j for fit in self.fits_ for j in fit.posterior.length_scales()}
        if constant := [columns.names[j] for j in np.flatnonzero(columns.constant) if j not in used]:
            notes.append(f"Ignored, being constant in training: {', '.join(constant)}.")
        for name, fit in zip(self.target_names_, self.fits_, strict=True):
            own = ["The logarithm of the target is modelled; predictions are in its own units."] * fit.logged
            own += self._outlier_notes(fit) + fit.learned.notes
            notes += own if len(self.fits_) == 1 else [f"{name}: {note}" for note in own]
        return notes

    @staticmethod
    def _outlier_notes(fit: Fitted) -> list[str]:
        if not fit.outliers:
            return []
        measured, expected = fit.data.y, fit.in_target_units(fit.left_out[0])
        names = fit.outlier_names or [f"row {row} (counting from 0)" for row in fit.outliers]
        return [
            f"Set aside as an outlier: {name} has {measured[row]:.6g} where the other rows predict "
            f"{expected[row]:.6g}, a leave-one-out residual of {measured[row] - expected[row]:.6g}. "
            "If it is right, fit with outliers='keep' (--outliers keep)."
            for row, name in zip(fit.outliers, names, strict=True)
        ]

    def training_data(self) -> tuple[pd.DataFrame, Any]:
        """The inputs and the target (a DataFrame for several), outliers included."""
        targets = [pd.Series(f.data.y, name=n) for n, f in zip(self.target_names_, self.fits_, strict=True)]
        inputs = self.columns_.decode(self.fits_[0].data.X)
        return inputs, targets[0] if len(targets) == 1 else pd.concat(targets, axis=1)

    def learned_from(self, X: pd.DataFrame, y: pd.Series) -> bool:
        """Whether the table has the model's columns and holds all its training rows, perhaps among others."""
        if (list(map(str, X.columns)), [str(y.name)]) != (self.input_names_, self.target_names_):
            return False
        try:
            table = np.column_stack([self.columns_.encode(X), y])
        except InputError:
            return False
        data = self.fits_[0].data
        return set(map(tuple, np.column_stack([data.X, data.y]).tolist())) <= set(map(tuple, table.tolist()))

    def loo(self, level: float = 0.95) -> pd.DataFrame:
        """Each training row, predicted without its setting: measured, mean, std, lower, upper and z."""
        tables = {}
        for name, fit in zip(self.target_names_, self.fits_, strict=True):
            values = (*fit.mean_and_std(*fit.left_out, 0.0), *fit.interval(*fit.left_out, level))
            table = np.column_stack([fit.data.y, *values, fit.standardised_residuals])
            tables[name] = pd.DataFrame(table, columns=["measured", "mean", "std", "lower", "upper", "z"])
        return tables[name] if len(tables) == 1 else pd.concat(tables, axis=1)

    def summary(self) -> str:
        """The fit in a few lines of text."""
        return "\n\n".join(single._summary() for single in self.estimators_)

    def _summary(self) -> str:
        fit = self.fits_[0]
        loo = self.loo().iloc[fit.kept]
        error = ((loo["measured"] - loo["mean"]) ** 2).mean() ** 0.5
        scale = " (of the logarithm)" * fit.logged
        size = f"{len(fit.kept):,} rows, {self.n_features_in_} inputs"
        lines = [
            f"{type(self).__name__} for {self.target_name_}: {size}",
            f"  leave-one-out Q2 {self.q2_:.4f}, RMSE {error:.4g}",
            f"  signal sd {self.signal_variance_**0.5:.4g}, noise sd {self.noise_variance_**0.5:.4g}{scale}",
        ]
        shown = list(self.params_.items())[:24]
        width = max((len(name) for name, _ in shown), default=0)
        lines += [f"  {name:<{width}}  {value:.4g}" for name, value in shown]
        lines += [f"  and {len(self.params_) - len(shown)} more in params_"] * (
            len(self.params_) > len(shown)
        )
        return "\n".join(lines + self.notes_)
