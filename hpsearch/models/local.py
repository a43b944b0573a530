"""The estimator for many rows and fine detail."""

import os
from typing import Any

from hpsearch.checks import require_count, require_number
from hpsearch.errors import InputError
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.local.approximation import Local
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.models.approximate import ApproximateGP

MOST_NEIGHBOURS = 1000
MOST_TUNING_CELLS = 50_000_000  # of all the neighbourhoods' matrices, which an evaluation holds at once


class LocalGPRegressor(ApproximateGP):
    """Exact GPs on nearby rows, with one set of parameters. Its cost hardly grows with the table.

    n_neighbours: the rows that each point is predicted from, nearest in units of the length scales.
    n_neighbourhoods, neighbourhood_size: the objective is summed over at most this many groups of this many
        neighbouring rows.

    The other options are those of `GPRegressor`, with every objective and sampler.
    """

    def __init__(
        self,
        kernel: str | Kernel = "matern52",
        *,
        n_neighbours: int = 128,
        n_neighbourhoods: int = 30,
        neighbourhood_size: int = 300,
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
        self.kernel = kernel
        self.n_neighbours = n_neighbours
        self.n_neighbourhoods = n_neighbourhoods
        self.neighbourhood_size = neighbourhood_size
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

    def _approximation(self, model: Model, observations: Observations, seed: int) -> Local:
        fewest = model.mean.slopes.shape[1] + 2  # to determine the mean, and leave a residual
        size, count = self.neighbourhood_size, self.n_neighbourhoods
        require_count("n_neighbours", self.n_neighbours, fewest)
        require_number("n_neighbours", self.n_neighbours, fewest, MOST_NEIGHBOURS)
        require_count("neighbourhood_size", size, fewest + 8)
        require_count("n_neighbourhoods", count, 1)
        local = Local(model, observations, seed, n_neighbours=self.n_neighbours, size=size, count=count)
        if local.count * min(size, len(observations)) ** 2 > MOST_TUNING_CELLS:
            raise InputError(
                f"n_neighbourhoods * neighbourhood_size**2 is limited to {MOST_TUNING_CELLS:,}, "
                f"for the sake of memory; got {count:,} and {size:,}. Lower either."
            )
        return local
