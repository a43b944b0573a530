"""A GP's tuning objective, for use in any Optuna study."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hpsearch.errors import InputError
from hpsearch.estimators.base import spec_of
from hpsearch.estimators.regressor import GPRegressor
from hpsearch.estimators.surrogate import Table
from hpsearch.gp.inference.base import Setup
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.loss import LossAt
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.maps import InputMap
from hpsearch.gp.noise import Noise
from hpsearch.gp.objectives import Objective
from hpsearch.gp.problem import Array
from hpsearch.gp.warps import Warp
from hpsearch.models.fit import inputs_of, model_of, observations_of
from hpsearch.models.targets import one_target
from hpsearch.models.training import Training

if TYPE_CHECKING:
    from optuna.trial import BaseTrial


class GPObjective(ExactLoss):
    """This is an exact GP's tuning objective, to minimise in any Optuna study. Call it with a trial.

    Trial parameters are named after the columns, and are in their units. `value` and `value_and_grad` take
    their logarithms, as in `start`. For "loo" the value is the logarithm of the error.

    Parameters
    ----------
    X, y, noise_variance : array-like
        The rows, as for `GPRegressor.fit`, with one target. All are kept: no outliers are sought.
    objective, kernel, input_map, ard, noise, signal_variance, nugget, mean, normalize : optional
        As for `GPRegressor`.
    target_transform : str or Warp, optional
        As for `GPRegressor`, but not "auto", since one study scores one target.

    Attributes
    ----------
    parameters : tuple
        The parameters that are searched, each with its `name`, `low` and `high`.
    start, lower, upper : ndarray
        The default start and the box, as logarithms.

    Examples
    --------
    >>> import optuna
    >>> import hpsearch
    >>> study = optuna.create_study()
    >>> study.optimize(hpsearch.GPObjective(*hpsearch.problems.example(n=30)), n_trials=5)
    >>> "length_scale[time]" in study.best_params
    True
    """

    def __init__(
        self,
        X: Table,
        y: Table,
        objective: str | Objective = "map",
        kernel: str | Kernel = "matern52",
        *,
        noise_variance: ArrayLike | None = None,
        input_map: InputMap | None = None,
        ard: bool = True,
        noise: float | str | Noise = "learn",
        signal_variance: float | str = "learn",
        nugget: float | None = None,
        mean: str = "constant",
        normalize: bool = True,
        target_transform: str | Warp | None = None,
    ) -> None:
        estimator = GPRegressor(
            kernel,
            input_map=input_map,
            objective=objective,
            ard=ard,
            noise=noise,
            signal_variance=signal_variance,
            nugget=nugget,
            mean=mean,
            normalize=normalize,
            target_transform=target_transform,
        )
        spec, data = spec_of(estimator), Training.of(X, one_target(y, "One study"), noise_variance)
        if len(spec.warps) > 1:
            raise InputError("One study scores one target: set target_transform to None or 'log'.")
        if data.is_flat:
            raise InputError("The target is constant, so there is nothing to tune.")
        rows = data.warped(spec.warps[0])
        observations, _ = observations_of(spec, rows)
        inputs = inputs_of(spec, rows, observations)
        bound = spec.input_map.bind(inputs)
        features = bound.features(inputs)
        observations = replace(observations, X=features.X)
        model = model_of(spec, bound, features, observations, Setup(spec.objective), spec.kernel)
        super().__init__(model, spec.objective, observations)

    def __call__(self, trial: "BaseTrial") -> float:
        from hpsearch.search.trials import suggest_theta

        return self.value(suggest_theta(trial, self))

    def evaluate(self, theta: Array) -> LossAt:
        theta = np.asarray(theta, dtype=float)
        if theta.shape != self.start.shape:
            raise InputError(f"theta must hold the logarithms of {[p.name for p in self.parameters]}.")
        with threads_for(self.n_rows):
            return super().evaluate(theta)

    def value_and_grad(self, theta: Array) -> tuple[float, Array]:
        """Evaluate the objective and its gradient, as `scipy.optimize.minimize(jac=True)` asks for them.

        Parameters
        ----------
        theta : ndarray of shape (n_parameters,)
            The logarithms of the parameters, as in `start`.

        Returns
        -------
        value : float
            The loss, which is infinite where the covariance cannot be factorised.
        gradient : ndarray of shape (n_parameters,)
            Its derivatives in `theta`.

        Examples
        --------
        >>> import hpsearch
        >>> objective = hpsearch.GPObjective(*hpsearch.problems.example(n=30))
        >>> value, gradient = objective.value_and_grad(objective.start)
        >>> gradient.shape
        (6,)
        """
        with threads_for(self.n_rows):
            return super().value_and_grad(theta)
