"""The options of a GP with one kernel and one search, whether its posterior is exact or not."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpsearch.checks import finite
from hpsearch.errors import InputError, unknown_name
from hpsearch.gp import objectives
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations, observe
from hpsearch.models.base import Surrogate
from hpsearch.models.fitted import Fitted
from hpsearch.models.readings import reading
from hpsearch.models.training import Training
from hpsearch.models.tuning import notes_on_bounds, start_params
from hpsearch.search.result import Search


class TunedGP(Surrogate):
    """A subclass gives `_kernel` and `_learn`, and takes whichever of these parameters it offers."""

    objective: str | objectives.Objective = "map"
    sampler: Any = "gradient"
    noise: float | str = "learn"
    signal_variance: float | str = "learn"
    nugget: float | None = None
    mean: str = "constant"
    normalize: bool = True
    outliers: str = "auto"
    start_from: Any = None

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

    def _searched_model(self, data: Training, observations: Observations) -> Model:
        model = self._model(data, observations)
        if self.sampler is None and self.start_from is not None:
            return _keeping(model, start_params(self.start_from))
        return model

    def _notes(self, search: Search | None, n_rows: int, n_settings: int, jitter: float) -> list[str]:
        notes = list(search.notes) if search else []
        if n_settings < n_rows:
            notes.append(f"The {n_rows:,} rows are {n_settings:,} distinct settings.")
        if search and self.sampler is not None:
            notes += notes_on_bounds(search.space, search.best_theta)
        if jitter:
            notes.append(f"A jitter of {jitter:.2g} was added to the noise variance, for stability.")
        return notes


def log_marginal_likelihood(fit: Fitted) -> float:
    """Of the settings' means, unless a fixed noise gives each replicate a density of its own."""
    value = getattr(fit.posterior, "log_marginal_likelihood", math.inf)
    if not fit.logged:
        return value
    settings = getattr(fit.posterior, "observations", None)
    logarithms = fit.modelled.y[fit.kept] if settings is None or settings.replicate_loss else settings.y
    return value - float(logarithms.sum())


def learned_or_fixed(name: str, setting: Any) -> float | None:
    """None for "learn", else the variance given."""
    if isinstance(setting, str) and setting == "learn":
        return None
    if not finite(0).admits(setting):
        raise InputError(
            f"{name} must be 'learn' or a variance of at least 0, but got {setting!r}. "
            "An error for each row goes to fit(X, y, noise_variance=...)."
        )
    return float(setting)


def _keeping(model: Model, params: dict[str, float]) -> Model:
    """Values that are to be kept as given must not be clipped to this table's box, nor be profiled out."""
    if "noise_variance" in params:
        raise InputError("start_from takes 'noise_ratio', not 'noise_variance': give a variance as noise=.")
    if model.profiled and 0 < (variance := params.get("signal_variance", 0.0)) < math.inf:
        *others, signal = model.parameters
        model = replace(model, parameters=(*others, signal.fixed_at(variance)), profiled=False)
    given = [(p, params.get(p.name, 0.0)) for p in model.parameters]
    wider = (
        p if p.fixed or not 0 < v < math.inf else replace(p, low=min(p.low, v), high=max(p.high, v))
        for p, v in given
    )
    return replace(model, parameters=tuple(wider))
