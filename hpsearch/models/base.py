"""What every estimator shares: columns, units, several targets, intervals and saving."""

import copy
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hpsearch.checks import MAX_CELLS, require_count
from hpsearch.data.frames import as_pandas
from hpsearch.errors import HpsearchWarning, InputError, unknown_name
from hpsearch.gp import kernels, objectives
from hpsearch.gp.predictive import Flat
from hpsearch.gp.problem import Array
from hpsearch.gp.threads import threads_for
from hpsearch.models.fitted import LARGEST_EXPONENT, Fitted, Learned
from hpsearch.models.limits import require_joint_size
from hpsearch.models.preparation import fit_prepared
from hpsearch.models.readings import Readings
from hpsearch.models.targets import match_errors, match_targets, split_targets
from hpsearch.models.training import Training, per_row, require_aligned
from hpsearch.models.tuning import seed_of
from hpsearch.passwords import discreet
from hpsearch.search.journal import Journal
from hpsearch.search.samplers import copy_of


class Surrogate(Readings, RegressorMixin, BaseEstimator, ABC):
    """A subclass gives `_learn`. It may take `target_transform` among its parameters."""

    target_transform: str | None = None

    @abstractmethod
    def _learn(self, data: Training, journal: Journal | None) -> Learned:
        """From rows that are encoded, finite and already transformed, with a target that varies.

        It may be called several times in one fit, so it leaves `self` as it is.
        """

    def _learn_constant(self, data: Training, journal: Journal | None) -> Learned:
        note = "The target is constant, so the model predicts that constant."
        return Learned(Flat(float(data.y[0]), len(data.y)), notes=[note])

    def _screens_outliers(self) -> bool:
        return False

    def fit(self, X: Any, y: Any, noise_variance: Any = None, *, journal: Journal | None = None) -> Self:
        """`noise_variance` is a known error for each row, added to the model's own noise.

        A 2-D `y` gives each column a model of its own. `journal` stores and resumes the search.
        """
        return self._fit(X, y, noise_variance, None, journal)

    def _fit(self, X: Any, y: Any, noise_variance: Any, gradients: Any, journal: Journal | None) -> Self:
        if self.target_transform not in (None, "log", "auto"):
            raise unknown_name("target_transform", self.target_transform, (None, "log", "auto"))
        X, targets = as_pandas(X), split_targets(y)
        if len(targets) > 1 and (journal is not None or gradients is not None):
            raise InputError(
                f"This fit takes one target, but y has {len(targets)} columns: fit each in turn."
            )
        pairs = zip(targets.values(), match_errors(noise_variance, list(targets)), strict=True)
        tables = [Training.of(X, *pair, gradients) for pair in pairs]
        fits = [self._fitted(data, journal) for data in tables]
        self._adopt(fits, list(targets))
        for fit in fits:
            if isinstance(X, pd.DataFrame) and not X.index.equals(pd.RangeIndex(len(X))):
                fit.outlier_names = [f"{X.index.name or 'row'} {label}" for label in X.index[fit.outliers]]
            for note in self._outlier_notes(fit):
                warnings.warn(note, HpsearchWarning, stacklevel=3)
        return self

    def _fitted(self, data: Training, journal: Journal | None = None) -> Fitted:
        def learn(rows: Training) -> Learned:
            return (self._learn_constant if rows.is_flat else self._learn)(rows, journal)

        with threads_for(len(data.y)):
            return fit_prepared(learn, data, self.target_transform, self._screens_outliers())

    def predict(
        self, X: Any, return_std: bool = False, return_cov: bool = False, *, latent: bool = False
    ) -> Any:
        """The mean, and if asked the standard deviation or covariance of new measurements.

        `latent=True` leaves out the noise, giving the uncertainty of the underlying function.
        """
        if return_std and return_cov:
            raise InputError("Ask for return_std or return_cov, not both.")

        def predict(fit: Fitted, X: Array) -> Any:
            if not (return_std or return_cov or fit.logged):
                return fit.posterior.mean(X)
            if return_cov:
                joint = _joint(fit, X, latent)
            mean, std = fit.mean_and_std(*_moments(fit, X, latent), fit.posterior.noise_variance * latent)
            if return_cov and fit.logged:
                return mean, np.outer(mean, mean) * np.expm1(joint.clip(max=LARGEST_EXPONENT))
            if return_cov:
                return mean, joint
            return (mean, std) if return_std else mean

        return self._for_each_target(predict, X)

    def predict_interval(self, X: Any, level: float = 0.95, *, latent: bool = False) -> tuple[Array, Array]:
        """Lower and upper limits for new measurements, calibrated on leave-one-setting-out residuals."""
        return self._for_each_target(lambda fit, X: fit.interval(*_moments(fit, X, latent), level), X)

    def predict_table(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """The columns <target>_mean, _std, _lower and _upper, for the price of one prediction."""
        encoded = self._queries(X)
        found: dict[str, Array] = {}
        for name, fit in zip(self.target_names_, self.fits_, strict=True):
            with threads_for(len(fit.data.y)):
                moments = _moments(fit, encoded, latent=False)
                values = (*fit.mean_and_std(*moments, 0.0), *fit.interval(*moments, level))
            found |= zip(
                (f"{name}_{part}" for part in ("mean", "std", "lower", "upper")), values, strict=True
            )
        return pd.DataFrame(found, index=X.index if isinstance(X, pd.DataFrame) else None)

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0, *, latent: bool = False) -> Array:
        """Joint draws of new measurements, or of the function if `latent`; the last axis is the draw."""
        require_count("n_samples", n_samples, 0, MAX_CELLS // len(self._queries(X)))
        rng = np.random.default_rng(seed_of(random_state))

        def sample(fit: Fitted, X: Array) -> Array:
            eigenvalues, vectors = np.linalg.eigh(_joint(fit, X, latent))
            draws = (vectors * np.sqrt(eigenvalues.clip(0.0))) @ rng.standard_normal((len(X), n_samples))
            return fit.in_target_units(fit.posterior.mean(X)[:, None] + draws)

        samples = self._for_each_target(sample, X)
        return samples if samples.ndim == 2 else samples.swapaxes(1, 2)

    def log_density(self, X: Any, y: Any) -> Array:
        """Of each measurement in `y`, in its own units. Minus the mean is the NLPD."""
        check_is_fitted(self)
        measured = iter(match_targets(y, self.target_names_))

        def density(fit: Fitted, encoded: Array) -> Array:
            require_aligned(X, values := next(measured))
            return fit.log_density(per_row(values, len(encoded), "y"), *_moments(fit, encoded, False))

        return self._for_each_target(density, X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2, averaged over the targets, which a table gives by name."""
        check_is_fitted(self)
        return super().score(X, np.column_stack(match_targets(y, self.target_names_)), sample_weight)

    def outside_range(self, X: Any) -> pd.DataFrame:
        """For each cell of `X`: whether it lies outside the training range, or is an unseen category."""
        encoded, seen = self.columns_.encode(X), self.fits_[0].data.X
        outside = self.columns_.outside(encoded)
        for j in np.flatnonzero(self.columns_.categorical):  # `update` can delete a whole category
            outside[:, j] = ~np.isin(encoded[:, j], seen[:, j])
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(outside, index=index, columns=self.input_names_)

    def _queries(self, X: Any) -> Array:
        encoded = self.columns_.encode(X, type(self).__name__)
        if not len(encoded):
            raise InputError("X has no rows to predict.")
        return encoded

    def _for_each_target(self, compute: Callable[[Fitted, Array], Any], X: Any) -> Any:
        """Results for several targets are stacked along a last axis."""
        encoded = self._queries(X)
        with threads_for(len(self.fits_[0].data.y)):
            results = [compute(fit, encoded) for fit in self.fits_]
        if len(results) == 1:
            return results[0]
        if isinstance(results[0], tuple):
            return tuple(np.stack(parts, axis=-1) for parts in zip(*results, strict=True))
        return np.stack(results, axis=-1)

    def relevance(self, **options: Any) -> pd.DataFrame:
        """Each input's length scale and its effect on the prediction, most relevant first."""
        from hpsearch.models.relevance import relevance

        return relevance(self, **options)

    def main_effects(self, **options: Any) -> Any:
        """How the prediction changes along each input, on average over the others."""
        from hpsearch.models.relevance import main_effects

        return main_effects(self, **options)

    def drop_check(self, **options: Any) -> Any:
        """Whether leaving out the irrelevant inputs loses accuracy."""
        from hpsearch.models.relevance import drop_check

        return drop_check(self, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `hpsearch.load` reads. It holds the training rows, and no code."""
        from hpsearch.models.saving import save

        save(self, path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options by name. scikit-learn prints these, so a URL among them hides its password."""
        return {name: discreet(value) for name, value in super().get_params(deep).items()}

    def set_params(self, **params: Any) -> Self:
        """Change options. `kernel__length_scale` and the like also reach a part that was given by name."""
        ard = params.get("ard", getattr(self, "ard", True))
        makers: dict[str, Callable[[Any], Any]] = {
            "kernel": partial(kernels.make, ard=ard),
            "objective": objectives.make,
        }
        for name in {key.partition("__")[0] for key in params if "__" in key} & makers.keys():
            params[name] = copy.copy(makers[name](params.get(name, getattr(self, name))))
        return super().set_params(**params)

    def __sklearn_clone__(self) -> Self:
        """A start is shared, since cloning would empty a fitted model. So is a sampler: fits copy it."""
        shared = {name: vars(self)[name] for name in ("start_from", "sampler") if name in vars(self)}
        bare = copy.copy(self).set_params(**dict.fromkeys(shared))
        return BaseEstimator.__sklearn_clone__(bare).set_params(**shared)

    def __getstate__(self) -> dict[str, Any]:
        return {name: copy_of(value) for name, value in super().__getstate__().items()}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _moments(fit: Fitted, X: Array, latent: bool) -> tuple[Array, Array]:
    mean, variance = fit.posterior.moments(X)
    return mean, variance if latent else variance + fit.posterior.noise_variance


def _joint(fit: Fitted, X: Array, latent: bool) -> Array:
    require_joint_size(len(X))
    joint = fit.posterior.covariance(X)
    np.fill_diagonal(joint, joint.diagonal().clip(0.0) + (0.0 if latent else fit.posterior.noise_variance))
    return joint
