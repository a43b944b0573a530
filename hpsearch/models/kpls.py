"""Kriging with partial least squares: a few length scales for many inputs."""

import os
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hpsearch.checks import require_count, require_number
from hpsearch.errors import InputError
from hpsearch.gp import objectives
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.loss import Loss
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.pls import gradient_directions, pls_rotations
from hpsearch.gp.posterior import Posterior
from hpsearch.gp.problem import Array, Parameter
from hpsearch.gp.staging import Continued, per_input_params, settle
from hpsearch.gp.taylor import TaylorPosterior, with_taylor_points
from hpsearch.models.exact import ExactGP
from hpsearch.models.fitted import Learned
from hpsearch.models.limits import require_exact_size
from hpsearch.models.options import stationary_kernel
from hpsearch.models.stages import groundwork, on_half_time, trying_start, variant
from hpsearch.models.training import Training
from hpsearch.search.journal import Journal

# Of the prior. Components are too few to overfit, and a later one is often noise that is best switched off.
COMPONENT_SPREAD = 3.0


class KPLSRegressor(ExactGP):
    """An exact GP whose length scales are mixed from `n_components` directions (Bouhlel et al. 2016).

    The directions come from partial least squares, or with `fit(X, y, gradients=...)` from the gradients
    (GE-KPLS). Categories keep a length scale each. Other options are as in `GPRegressor`.

    kernel: "rbf", "matern12", "matern32" or "matern52".
    refine: go on to search one length scale per input from there (KPLSK).
    n_extra: with gradients, the Taylor points to add to each row, along its most influential inputs.
        They take the row's value as exact, and multiply the cost by `(1 + n_extra)^3`.
    extra_step: how far away they lie, as a share of the input's range.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        kernel: str = "rbf",
        refine: bool = False,
        n_extra: int = 0,
        extra_step: float = 1e-4,
        objective: str | objectives.Objective = "map",
        sampler: Any = "gradient",
        noise: float | str = "learn",
        mean: str = "constant",
        target_transform: str | None = None,
        outliers: str = "auto",
        n_trials: int | None = None,
        n_restarts: int | None = None,
        timeout: float | None = None,
        n_jobs: int | None = None,
        tol: float | None = None,
        start_from: Any = None,
        storage: str | os.PathLike[str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.refine = refine
        self.n_extra = n_extra
        self.extra_step = extra_step
        self.objective = objective
        self.sampler = sampler
        self.noise = noise
        self.mean = mean
        self.target_transform = target_transform
        self.outliers = outliers
        self.n_trials = n_trials
        self.n_restarts = n_restarts
        self.timeout = timeout
        self.n_jobs = n_jobs
        self.tol = tol
        self.start_from = start_from
        self.storage = storage
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        noise_variance: Any = None,
        *,
        gradients: Any = None,
        journal: Journal | None = None,
    ) -> Self:
        """`gradients` has the shape of `X`: the slope of `y` in each input, or 0 for a category."""
        require_count("n_components", self.n_components, 1)
        require_count("n_extra", self.n_extra, 0)
        require_number("extra_step", self.extra_step, 1e-6, 0.1)
        if np.ndim(noise_variance) == 2 and np.ndim(y) == 1:
            raise InputError("noise_variance takes one value per row. Pass gradients by name: gradients=...")
        if self.n_extra and gradients is None:
            raise InputError(
                "n_extra makes points from gradients: pass fit(X, y, gradients=...), or n_extra=0."
            )
        if self.n_extra and not objectives.make(self.objective).is_likelihood:
            raise InputError(
                "A row's Taylor points give its value away, so an objective that holds rows out cannot judge "
                "the fit. With n_extra use objective 'map' or 'lml'."
            )
        return self._fit(X, y, noise_variance, gradients, journal)

    def _screens_outliers(self) -> bool:
        return super()._screens_outliers() and not self.n_extra

    def _kernel(self, inputs: Inputs, data: Training) -> Kernel:
        kind, numeric = stationary_kernel(self.kernel), inputs.positions(None)
        varying = inputs.varying(numeric)
        if self.refine or not varying:
            return kind()
        if data.gradients is None:
            standard = (inputs.X - inputs.centre)[:, varying] / inputs.deviation[varying]
            directions = pls_rotations(standard, inputs.y, min(self.n_components, len(varying)))
        else:
            directions = gradient_directions((data.gradients * inputs.extent)[:, varying], self.n_components)
        weights = np.zeros((len(inputs.names), directions.shape[1]))
        weights[varying] = (directions / inputs.deviation[varying, None]) ** 2
        return kind(weights=weights[numeric])

    def _model(self, data: Training, observations: Observations) -> Model:
        model = super()._model(data, observations)
        vague = (replace(p, spread=COMPONENT_SPREAD) if _is_component(p) else p for p in model.parameters)
        return replace(model, parameters=tuple(vague))

    def _observe(self, data: Training) -> tuple[Observations, NDArray[np.intp]]:
        real, setting = super()._observe(data)
        if not self.n_extra:
            return real, setting
        if real.noise.any():
            raise InputError(
                "Taylor points take each value as exact, but these have noise (a fixed or known variance, or "
                "replicates that differ). Use n_extra=0: the gradients then still choose the directions."
            )
        columns = data.columns
        steps = self.extra_step * np.where(
            columns.categorical | columns.constant, 0.0, np.ptp(data.X, axis=0)
        )
        if self.n_extra > (most := np.count_nonzero(steps)):
            raise InputError(f"n_extra can be at most {most}, the number of numeric inputs that vary.")
        require_exact_size(len(real) * (1 + self.n_extra))
        assert data.gradients is not None
        return with_taylor_points(real, _by_setting(data.gradients, setting), steps, self.n_extra), setting

    def _learn(self, data: Training, journal: Journal | None) -> Learned:
        if not self.refine or self.start_from is not None:
            return super()._learn(data, journal)
        with groundwork(self) as work:
            stage = on_half_time(self)
            loss, setting = self._loss(data)
            coarse = settle(variant(self, refine=False)._loss(data)[0], stage.timeout)
        loss = Continued(loss, per_input_params(coarse, data.columns.names))
        return work.charged_to(trying_start(stage, loss)._tuned(loss, setting, data, journal))

    def _tuned(
        self, loss: Loss, setting: NDArray[np.intp], data: Training, journal: Journal | None
    ) -> Learned:
        learned = super()._tuned(loss, setting, data, journal)
        found = sum(map(_is_component, loss.model.parameters))
        if 0 < found < self.n_components:
            learned.notes.append(
                f"The data has only {found} of the {self.n_components} components asked for."
            )
        if not self.n_extra:
            return learned
        assert isinstance(learned.posterior, Posterior)
        learned.notes.append(
            f"Each row has {self.n_extra} more points, from its gradient; all are taken as exact."
        )
        return replace(learned, posterior=TaylorPosterior(learned.posterior, int(setting.max()) + 1))


def _is_component(parameter: Parameter) -> bool:
    return parameter.name.startswith("length_scale[component ")


def _by_setting(gradients: Array, setting: NDArray[np.intp]) -> Array:
    totals = np.zeros((setting.max() + 1, gradients.shape[1]))
    np.add.at(totals, setting, gradients)
    return totals / np.bincount(setting)[:, None]
