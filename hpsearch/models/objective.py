"""A GP's tuning objective, for use in any Optuna study."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.loss import Loss, LossAt
from hpsearch.gp.objectives import Objective
from hpsearch.gp.problem import Array
from hpsearch.gp.threads import threads_for
from hpsearch.models.regressor import GPRegressor
from hpsearch.models.targets import split_targets
from hpsearch.models.training import Training

if TYPE_CHECKING:
    from optuna.trial import BaseTrial

MODEL_OPTIONS = ("ard", "noise", "signal_variance", "nugget", "mean", "normalize", "target_transform")


class GPObjective(Loss):
    """Call it with a trial, and minimise. It takes `GPRegressor`'s model options.

    Trial parameters are named after the columns and are in their units. `value` and `value_and_grad`
    take their logarithms, as in `start`. For "loo" the value is the logarithm of the error.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        objective: str | Objective = "map",
        kernel: str | Kernel = "matern52",
        *,
        noise_variance: Any = None,
        **options: Any,
    ) -> None:
        for name in options.keys() - MODEL_OPTIONS:
            raise unknown_name("model option", name, MODEL_OPTIONS)
        targets = list(split_targets(y).values())
        if len(targets) > 1:
            raise InputError(f"One study scores one target, but y has {len(targets)} columns: pick one.")
        estimator = GPRegressor(kernel, objective=objective, **options)
        data = Training.of(X, targets[0], noise_variance)
        if estimator.target_transform not in (None, "log"):
            raise InputError("One study scores one target: set target_transform to None or 'log'.")
        if data.is_flat:
            raise InputError("The target is constant, so there is nothing to tune.")
        loss, _ = estimator._loss(data.logged() if estimator.target_transform else data)
        super().__init__(loss.model, loss.objective, loss.observations)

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
        with threads_for(self.n_rows):
            return super().value_and_grad(theta)
