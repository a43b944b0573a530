"""The estimators whose posterior is an exact GP. They differ only in the kernel they build."""

import math
from abc import abstractmethod
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp import objectives
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.loss import Loss
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations, observe
from hpsearch.gp.posterior import Posterior
from hpsearch.models.base import Surrogate
from hpsearch.models.fitted import Fitted, Learned
from hpsearch.models.limits import require_exact_size
from hpsearch.models.readings import reading
from hpsearch.models.training import Training
from hpsearch.models.tuning import notes_on_bounds, start_params, tune
from hpsearch.search.journal import Journal


def _log_marginal_likelihood(fit: Fitted) -> float:
    jacobian = fit.modelled.y[fit.kept].sum() if fit.logged else 0.0
    return getattr(fit.posterior, "log_marginal_likelihood", math.inf) - jacobian


class ExactGP(Surrogate):
    """A subclass gives `_kernel`, and takes among its parameters whichever of these it offers."""

    objective: str | objectives.Objective = "map"
    sampler: Any = "gradient"
    noise: float | str = "learn"
    signal_variance: float | str = "learn"
    nugget: float | None = None
    mean: str = "constant"
    normalize: bool = True
    outliers: str = "auto"
    start_from: Any = None

    log_marginal_likelihood_ = reading(_log_marginal_likelihood, "Of the target in its own units.", np.array)
    jitter_ = reading(lambda fit: getattr(fit.posterior, "jitter", 0.0), "Added to the noise.", np.array)

    @abstractmethod
    def _kernel(self, inputs: Inputs, data: Training) -> Kernel:
        """The unbound kernel for these distinct settings, which come from the rows of `data`."""

    def _screens_outliers(self) -> bool:
        if self.outliers not in ("auto", "keep"):
            raise unknown_name("outliers option", self.outliers, ("auto", "keep"))
        return self.outliers == "auto" and self._fixed_noise() is None and self.sampler is not None

    def _fixed_noise(self) -> float | None:
        fixed = learned_or_fixed("noise", self.noise)
        return 0.0 if fixed is None and self.nugget is not None else fixed

    def _observe(self, data: Training) -> tuple[Observations, NDArray[np.intp]]:
        X = np.where(data.columns.constant, data.X[0], data.X)  # rounding there must not split a setting
        return observe(X, data.y, data.known, self._fixed_noise())

    def _model(self, data: Training, observations: Observations) -> Model:
        if len(observations) < 2:
            raise InputError(
                "Every row has the same inputs, so there is nothing to learn: vary at least one."
            )
        columns = data.columns
        inputs = Inputs.of(observations.X, observations.y, columns.names, columns.categorical, self.normalize)
        signal_variance = learned_or_fixed("signal_variance", self.signal_variance)
        if signal_variance == 0:
            raise InputError("signal_variance must be positive, or 'learn'.")
        nugget = learned_or_fixed("nugget", self.nugget or 0.0)
        return Model.of(
            self._kernel(inputs, data),
            inputs,
            observations,
            mean=self.mean,
            noise_ratio=None if self._fixed_noise() is None else nugget,
            signal_variance=signal_variance,
        )

    def _loss(self, data: Training) -> tuple[Loss, NDArray[np.intp]]:
        """The problem to search, and the setting of each row."""
        observations, setting = self._observe(data)
        require_exact_size(len(observations))
        model = self._model(data, observations)
        if self.sampler is None and self.start_from is not None:
            model = _widened(model, start_params(self.start_from))
        return Loss(model, objectives.make(self.objective), observations), setting

    def _learn(self, data: Training, journal: Journal | None) -> Learned:
        return self._tuned(*self._loss(data), data, journal)

    def _tuned(
        self, loss: Loss, setting: NDArray[np.intp], data: Training, journal: Journal | None
    ) -> Learned:
        search = tune(self, loss, data, journal)
        posterior = Posterior.at(loss, search.best_theta, search.trace.latest)
        search.trace.release()
        notes = list(search.notes)
        if len(loss.observations) < len(setting):
            notes.append(f"The {len(setting):,} rows are {len(loss.observations):,} distinct settings.")
        if self.sampler is not None:
            notes += notes_on_bounds(loss, search.best_theta)
        if posterior.jitter:
            notes.append(
                f"A jitter of {posterior.jitter:.2g} was added to the noise variance, for stability."
            )
        value = loss.objective.reported(search.best_value)
        return Learned(posterior, setting, search, search.best_params, value, notes)

    def update(
        self,
        X: Any = None,
        y: Any = None,
        noise_variance: Any = None,
        *,
        delete: Any = None,
        replace: Any = None,
        params: dict[str, float] | None = None,
        reestimate: bool | str | list[str] = False,
    ) -> Self:
        """A new model, with hyperparameters unchanged unless `params` or `reestimate` names them.

        X, y: rows to add, at a cost of O(n^2), or with `replace` the new X, y or both of those rows.
        delete, replace: positions of rows in `training_data()`.
        params: values by name, as in `params_`, or for "signal_variance" and "noise_variance".
        reestimate: True for a new search that starts here, or the names to search alone;
            "length_scale" stands for every "length_scale[...]".
        """
        from hpsearch.models.updating import RowChange, updated

        return updated(self, RowChange(X, y, noise_variance, delete, replace), params or {}, reestimate)


def learned_or_fixed(name: str, setting: object) -> float | None:
    """None for "learn", else the variance given."""
    if isinstance(setting, str) and setting == "learn":
        return None
    if isinstance(setting, bool) or not isinstance(setting, Real) or not 0 <= float(setting) < math.inf:
        raise InputError(
            f"{name} must be 'learn' or a variance of at least 0, but got {setting!r}. "
            "An error for each row goes to fit(X, y, noise_variance=...)."
        )
    return float(setting)


def _widened(model: Model, params: dict[str, float]) -> Model:
    """Values that are to be kept as given must not be clipped to this table's box."""
    given = [(p, params.get(p.name, 0.0)) for p in model.parameters]
    wider = (
        p if p.fixed or not 0 < v < math.inf else replace(p, low=min(p.low, v), high=max(p.high, v))
        for p, v in given
    )
    return replace(model, parameters=tuple(wider))
