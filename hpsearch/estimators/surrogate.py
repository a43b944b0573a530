"""What a fitted model predicts and tells, in the user's own units. It needs no scikit-learn."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hpsearch.analysis.effects import main_effects
from hpsearch.analysis.importance import relevance
from hpsearch.checks import MAX_CELLS, require_count, require_level
from hpsearch.errors import InputError
from hpsearch.estimators.fitted_attributes import FittedAttributes
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.problem import Array
from hpsearch.models.result import FitResult
from hpsearch.models.targets import match_targets
from hpsearch.models.training import per_row, require_aligned
from hpsearch.search.options import seed_of

Table: TypeAlias = ArrayLike | pd.DataFrame
Seed = int | np.random.Generator | np.random.RandomState | None


class Surrogate(FittedAttributes):
    """Results for several targets are stacked along a last axis."""

    @overload
    def predict(
        self,
        X: Table,
        return_std: Literal[False] = ...,
        return_cov: Literal[False] = ...,
        *,
        latent: bool = ...,
    ) -> Array: ...
    @overload
    def predict(
        self, X: Table, return_std: bool = ..., return_cov: bool = ..., *, latent: bool = ...
    ) -> tuple[Array, Array]: ...
    def predict(
        self, X: Table, return_std: bool = False, return_cov: bool = False, *, latent: bool = False
    ) -> Any:
        """Predict new measurements.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The rows. The columns of a data frame are matched by name.
        return_std, return_cov : bool, default False
            Whether to return the standard deviations, or the covariance, as well.
        latent : bool, default False
            Whether to leave out the noise, which gives the uncertainty of the underlying function.

        Returns
        -------
        mean : ndarray of shape (n_rows,)
            The prediction.
        std or cov : ndarray of shape (n_rows,) or (n_rows, n_rows)
            Only if asked for.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> mean, std = hpsearch.GPRegressor().fit(X, y).predict(X[:2], return_std=True)
        >>> mean.shape, std.shape
        ((2,), (2,))
        """
        if return_std and return_cov:
            raise InputError("Ask for return_std or return_cov, not both.")

        def predict(fit: FitResult, X: Array) -> Any:
            if not (return_std or return_cov):
                return fit.mean(X)
            forecast = fit.forecast(X, latent)
            return forecast.mean, fit.covariance(forecast, latent) if return_cov else fit.reported(
                forecast
            ).std

        return self._for_each_target(predict, X)

    def predict_interval(self, X: Table, level: float = 0.95, *, latent: bool = False) -> tuple[Array, Array]:
        """Give limits for new measurements, calibrated on the leave-one-setting-out residuals.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The rows.
        level : float, default 0.95
            The share of measurements that the limits should hold.
        latent : bool, default False
            Whether the limits are for the underlying function, without the noise.

        Returns
        -------
        lower, upper : ndarray of shape (n_rows,)
            The limits.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> lower, upper = hpsearch.GPRegressor().fit(X, y).predict_interval(X, level=0.9)
        >>> bool((lower < upper).all())
        True
        """
        return self._for_each_target(lambda fit, X: fit.interval(fit.forecast(X, latent), level), X)

    def predict_quantiles(
        self, X: Table, levels: ArrayLike = (0.025, 0.5, 0.975), *, latent: bool = False
    ) -> Array:
        """Give the whole distribution of new measurements, calibrated as `predict_interval` is.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The rows.
        levels : array of shape (n_levels,), default (0.025, 0.5, 0.975)
            Probabilities between 0 and 1.
        latent : bool, default False
            Whether the quantiles are of the underlying function, without the noise.

        Returns
        -------
        ndarray of shape (n_rows, n_levels) or (n_rows, n_levels, n_targets)
            The value that a measurement stays below with each probability.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> hpsearch.GPRegressor().fit(X, y).predict_quantiles(X[:2], [0.1, 0.5, 0.9]).shape
        (2, 3)
        """
        given = np.ravel(levels).tolist()
        for level in given:
            require_level(level)
        return self._for_each_target(
            lambda fit, X: fit.quantiles(fit.forecast(X, latent), np.array(given)), X
        )

    def predict_table(self, X: Table, level: float = 0.95) -> pd.DataFrame:
        """Tabulate the mean, the standard deviation and the limits, for the price of one prediction.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The rows, whose index is kept.
        level : float, default 0.95
            The share of measurements that the limits should hold.

        Returns
        -------
        DataFrame
            Four columns for each target.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> list(hpsearch.GPRegressor().fit(X, y).predict_table(X))
        ['yield_mean', 'yield_std', 'yield_lower', 'yield_upper']
        """
        encoded = self._queries(X)
        found: dict[str, Array] = {}
        for fit in self.fits_:
            with threads_for(len(fit.data.y)):
                figures = fit.summarise(fit.forecast(encoded), level)
            found |= {f"{fit.data.target}_{name}": column for name, column in figures.items()}
        return pd.DataFrame(found, index=X.index if isinstance(X, pd.DataFrame) else None)

    def sample_y(
        self, X: Table, n_samples: int = 1, random_state: Seed = 0, *, latent: bool = False
    ) -> Array:
        """Draw new measurements at all the rows jointly.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The rows.
        n_samples : int, default 1
            The number of draws.
        random_state : int, Generator or None, default 0
            The seed.
        latent : bool, default False
            Whether to draw the underlying function, without the noise.

        Returns
        -------
        ndarray of shape (n_rows, n_samples) or (n_rows, n_targets, n_samples)
            The draws.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> hpsearch.GPRegressor().fit(X, y).sample_y(X[:4], n_samples=10).shape
        (4, 10)
        """
        rng = np.random.default_rng(seed_of(random_state))

        def sample(fit: FitResult, X: Array) -> Array:
            require_count("n_samples", n_samples, 0, MAX_CELLS // len(X))
            forecast = fit.forecast(X, latent)
            eigenvalues, vectors = np.linalg.eigh(joint := fit.joint(forecast.X, latent))
            draws = (vectors * np.sqrt(eigenvalues.clip(0.0))) @ rng.standard_normal((len(X), n_samples))
            return fit.reported(forecast).at(draws / np.sqrt(joint.diagonal().clip(1e-300))[:, None])

        samples = self._for_each_target(sample, X)
        return samples if samples.ndim == 2 else samples.swapaxes(1, 2)

    def log_density(self, X: Table, y: Table) -> Array:
        """Give the log density of each measurement, in its own units. Minus their mean is the NLPD.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The rows.
        y : array of shape (n_rows,) or (n_rows, n_targets)
            What was measured there.

        Returns
        -------
        ndarray in the shape of `y`
            The log densities.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=40)
        >>> hpsearch.GPRegressor().fit(X[:30], y[:30]).log_density(X[30:], y[30:]).shape
        (10,)
        """
        measured = iter(match_targets(y, self.target_names_))

        def density(fit: FitResult, encoded: Array) -> Array:
            require_aligned(X, values := next(measured))
            return fit.reported(fit.forecast(encoded)).log_density(per_row(values, len(encoded), "y"))

        return self._for_each_target(density, X)

    def outside_range(self, X: Table) -> pd.DataFrame:
        """Tell which cells lie outside the training range, or hold a category that training did not have.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The rows.

        Returns
        -------
        DataFrame of bool
            One column for each input.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> outside = hpsearch.GPRegressor().fit(X, y).outside_range(X.assign(time=1e4))
        >>> list(outside.columns[outside.any()])
        ['time']
        """
        encoded, seen = self.columns_.encode(X), self.fits_[0].data.X
        outside = self.columns_.outside(encoded)
        for j in np.flatnonzero(self.columns_.categorical):  # `update` can delete a whole category
            outside[:, j] = ~np.isin(encoded[:, j], seen[:, j]) & ~np.isnan(encoded[:, j])
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(outside, index=index, columns=self.input_names_)

    def relevance(self, *, n_samples: int | None = None, random_state: int | None = 0) -> pd.DataFrame:
        """Tell how much each input matters, the most relevant first. A curve is one input.

        Importance is Sobol's total effect over the training rows. A correlated input takes only values that
        fit the rest of its row, and gets its main effect where that is larger. With several targets it is the
        mean over them, and `importance[name]`, `effect[name]` and `length_scale[name]` give each one.

        Parameters
        ----------
        n_samples : int, optional
            The pairs of rows behind each estimate. By default, as many as a fixed amount of work allows.
        random_state : int or None, default 0
            The seed.

        Returns
        -------
        DataFrame
            By input: `length_scale`, in its units; `importance`, the share of the target's variance that
            involves it; `importance_std`; `effect`, the same as a typical change of the prediction; and
            `group`, a number shared by collinear inputs.

        Examples
        --------
        >>> import hpsearch
        >>> hpsearch.GPRegressor().fit(*hpsearch.problems.example()).relevance().index[0]
        'temperature'
        """
        return relevance(self.fits_, n_samples, random_state)

    def main_effects(
        self,
        inputs: Sequence[str] | str | None = None,
        *,
        n_points: int = 30,
        level: float = 0.95,
        random_state: int | None = 0,
    ) -> pd.DataFrame:
        """Tell how the prediction changes along each input, on average over the training rows.

        Parameters
        ----------
        inputs : str or list of str, optional
            By default the 12 most important, in that order. A curve has no main effect.
        n_points : int, default 30
            The values of each input. A category gets its commonest levels.
        level : float, default 0.95
            That of the band, which is the model's uncertainty about the average, and not the scatter of
            single measurements.
        random_state : int or None, default 0
            The seed.

        Returns
        -------
        DataFrame
            The columns input, target, value, mean, lower and upper.

        Examples
        --------
        >>> import hpsearch
        >>> model = hpsearch.GPRegressor().fit(*hpsearch.problems.example(n=30))
        >>> model.main_effects("time", n_points=5).shape
        (5, 6)
        """
        return main_effects(self.fits_, inputs, n_points, level, random_state)

    def _queries(self, X: Any) -> Array:
        encoded = self.columns_.encode(X, type(self).__name__)
        if not len(encoded):
            raise InputError("X has no rows to predict.")
        return encoded

    def _for_each_target(self, compute: Callable[[FitResult, Array], Any], X: Any) -> Any:
        encoded = self._queries(X)
        with threads_for(len(self.fits_[0].data.y)):
            results = [compute(fit, encoded) for fit in self.fits_]
        if len(results) == 1:
            return results[0]
        if isinstance(results[0], tuple):
            return tuple(np.stack(parts, axis=-1) for parts in zip(*results, strict=True))
        return np.stack(results, axis=-1)
