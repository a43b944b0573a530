"""The estimators whose posterior is an exact GP. They differ only in the kernel they build."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp import objectives
from hpsearch.gp.loss import Loss
from hpsearch.gp.posterior import Posterior
from hpsearch.models.fitted import Learned
from hpsearch.models.limits import require_exact_size
from hpsearch.models.readings import reading
from hpsearch.models.row_change import RowChange
from hpsearch.models.training import Training
from hpsearch.models.tuned import TunedGP, log_marginal_likelihood
from hpsearch.models.tuning import tune
from hpsearch.search.journal import Journal


class ExactGP(TunedGP):
    """A subclass gives `_kernel`."""

    log_marginal_likelihood_ = reading(log_marginal_likelihood, "Of the target in its own units.", np.array)

    def _loss(self, data: Training) -> tuple[Loss, NDArray[np.intp]]:
        """The problem to search, and the setting of each row."""
        observations, setting = self._observe(data)
        require_exact_size(len(observations))
        model = self._searched_model(data, observations)
        return Loss(model, objectives.make(self.objective), observations), setting

    def _learn(self, data: Training, journal: Journal | None) -> Learned:
        return self._tuned(*self._loss(data), data, journal)

    def _tuned(
        self, loss: Loss, setting: NDArray[np.intp], data: Training, journal: Journal | None
    ) -> Learned:
        search = tune(self, loss, data, journal)
        posterior = Posterior.at(loss, search.best_theta, search.trace.latest)
        search.trace.release()
        notes = self._notes(search, len(setting), len(loss.observations), posterior.jitter)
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
            "length_scale" stands for every "length_scale[...]" that the kernel did not fix.
        """
        from hpsearch.models.updating import updated

        return updated(self, RowChange(X, y, noise_variance, delete, replace), params or {}, reestimate)
