"""The estimator for many rows and a smooth function."""

import os
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.checks import require_count
from hpsearch.errors import InputError
from hpsearch.gp import objectives
from hpsearch.gp.kernels import Kernel, White
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import LML, Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.sparse.approximation import Sparse
from hpsearch.models.approximate import ApproximateGP
from hpsearch.models.fitted import Fitted
from hpsearch.models.readings import reading
from hpsearch.models.tuned import log_marginal_likelihood

MOST_INDUCING = 5000


def _inducing_points(fit: Fitted) -> pd.DataFrame:
    return fit.data.columns.decode(getattr(fit.posterior, "inducing_points", fit.data.X[:0]))


class SparseGPRegressor(ApproximateGP):
    """A GP through inducing points, tuned by the collapsed variational bound of Titsias (2009).

    n_inducing: how many rows become inducing points. With as many as there are rows, the GP is exact.
    n_tuning_rows: the search scores a random sample of this size, or every row if None. The model then
        learns from every row.
    objective: "map" or "lml", with the bound in place of the likelihood.

    The other options are those of `GPRegressor`, with every sampler.
    """

    log_marginal_likelihood_ = reading(log_marginal_likelihood, "Its lower bound, on all rows.", np.array)
    inducing_points_ = reading(_inducing_points, "A table in the inputs' own units.")

    def __init__(
        self,
        n_inducing: int = 512,
        *,
        kernel: str | Kernel = "matern52",
        n_tuning_rows: int | None = 8000,
        objective: str | Objective = "map",
        sampler: Any = "gradient",
        ard: bool = True,
        noise: float | str = "learn",
        signal_variance: float | str = "learn",
        nugget: float | None = None,
        mean: str = "constant",
        normalize: bool = True,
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
        self.n_inducing = n_inducing
        self.kernel = kernel
        self.n_tuning_rows = n_tuning_rows
        self.objective = objective
        self.sampler = sampler
        self.ard = ard
        self.noise = noise
        self.signal_variance = signal_variance
        self.nugget = nugget
        self.mean = mean
        self.normalize = normalize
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

    def _approximation(self, model: Model, observations: Observations, seed: int) -> Sparse:
        if not isinstance(objective := objectives.make(self.objective), LML):
            raise InputError(
                "A sparse GP bounds the marginal likelihood, so its objective must be 'map' or 'lml', not "
                f"{objective.name!r}. LocalGPRegressor (the model 'local') takes every objective."
            )
        if any(isinstance(leaf, White) for leaf in model.kernel.leaves()):
            raise InputError(
                "Inducing points cannot carry a White kernel. Leave it out, as the noise is learned anyway, "
                "or use LocalGPRegressor."
            )
        require_count("n_inducing", self.n_inducing, 1)
        if min(self.n_inducing, len(observations)) > MOST_INDUCING:
            raise InputError(
                f"n_inducing is limited to {MOST_INDUCING:,}, since time grows with its square; got "
                f"{self.n_inducing:,}. For finer detail, use LocalGPRegressor."
            )
        if self.n_tuning_rows is not None:
            require_count("n_tuning_rows", self.n_tuning_rows, 10)
        n_rows = self.n_tuning_rows or len(observations)
        return Sparse(model, observations, seed, n_inducing=self.n_inducing, n_tuning_rows=n_rows)
