"""The presets for tables of many rows."""

from typing import TYPE_CHECKING, Any

from hpsearch.estimators.base import FilePath
from hpsearch.estimators.regressor import GPRegressor
from hpsearch.estimators.surrogate import Seed
from hpsearch.gp.inference import Local, Sparse
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.noise import Noise
from hpsearch.gp.objectives import Objective
from hpsearch.gp.warps import Warp

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler


class SparseGPRegressor(GPRegressor):
    """This GP learns through inducing points, and suits many rows and a smooth function.

    It is `GPRegressor(inference=hpsearch.inference.Sparse(...))`, so its objective is "map" or "lml".

    Parameters
    ----------
    n_inducing : int, default 512
        How many rows become inducing points, up to 5,000. With as many as there are rows, the GP is exact.
    n_tuning_rows : int or None, default 8000
        The search scores a random sample of this size, or every row if None. The model learns from all.
    kernel, objective, sampler, ard, noise, signal_variance, nugget, mean, normalize : optional
        As for `GPRegressor`.
    target_transform, outliers, n_trials, n_restarts, timeout, n_jobs, tol, start_from : optional
        As for `GPRegressor`.
    storage, random_state : optional
        As for `GPRegressor`.

    Attributes
    ----------
    inducing_points_ : DataFrame
        The inducing points, in the inputs' own units.
    log_marginal_likelihood_ : float
        Its lower bound, on all rows.
    q2_, params_, length_scales_, notes_, study_
        These and the other fitted attributes are those of `GPRegressor`.

    Examples
    --------
    >>> import hpsearch
    >>> len(hpsearch.SparseGPRegressor(20).fit(*hpsearch.problems.example()).inducing_points_)
    20
    """

    stored_as = "sparse"
    n_inducing: int
    n_tuning_rows: int | None

    def __init__(
        self,
        n_inducing: int = 512,
        *,
        kernel: str | Kernel = "matern52",
        n_tuning_rows: int | None = 8000,
        objective: str | Objective = "map",
        sampler: "str | BaseSampler | None" = "gradient",
        ard: bool = True,
        noise: float | str | Noise = "learn",
        signal_variance: float | str = "learn",
        nugget: float | None = None,
        mean: str = "constant",
        normalize: bool = True,
        target_transform: str | Warp | None = None,
        outliers: str = "auto",
        n_trials: int | None = None,
        n_restarts: int | None = None,
        timeout: float | None = None,
        n_jobs: int | None = None,
        tol: float | None = None,
        start_from: Any = None,
        storage: FilePath | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._store(locals())

    def _parts(self) -> dict[str, Any]:
        return {"inference": Sparse(self.n_inducing, n_tuning_rows=self.n_tuning_rows)}


class LocalGPRegressor(GPRegressor):
    """This model predicts from nearby rows, and suits many rows and fine detail at a cost that hardly grows.

    It is `GPRegressor(inference=hpsearch.inference.Local(...))`.

    Parameters
    ----------
    n_neighbours : int, default 128
        The rows that each point is predicted from, nearest in units of the length scales.
    n_neighbourhoods : int, default 30
        The objective is summed over at most this many groups of neighbouring rows.
    neighbourhood_size : int, default 300
        The rows in each of those groups.
    kernel, objective, sampler, ard, noise, signal_variance, nugget, mean, normalize : optional
        As for `GPRegressor`.
    target_transform, outliers, n_trials, n_restarts, timeout, n_jobs, tol, start_from : optional
        As for `GPRegressor`.
    storage, random_state : optional
        As for `GPRegressor`.

    Attributes
    ----------
    q2_, params_, length_scales_, notes_, study_
        These and the other fitted attributes are those of `GPRegressor`.

    Examples
    --------
    >>> import hpsearch
    >>> hpsearch.LocalGPRegressor(n_neighbours=64).fit(*hpsearch.problems.example()).q2_ > 0.9
    True
    """

    stored_as = "local"
    n_neighbours: int
    n_neighbourhoods: int
    neighbourhood_size: int

    def __init__(
        self,
        kernel: str | Kernel = "matern52",
        *,
        n_neighbours: int = 128,
        n_neighbourhoods: int = 30,
        neighbourhood_size: int = 300,
        objective: str | Objective = "map",
        sampler: "str | BaseSampler | None" = "gradient",
        ard: bool = True,
        noise: float | str | Noise = "learn",
        signal_variance: float | str = "learn",
        nugget: float | None = None,
        mean: str = "constant",
        normalize: bool = True,
        target_transform: str | Warp | None = None,
        outliers: str = "auto",
        n_trials: int | None = None,
        n_restarts: int | None = None,
        timeout: float | None = None,
        n_jobs: int | None = None,
        tol: float | None = None,
        start_from: Any = None,
        storage: FilePath | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._store(locals())

    def _parts(self) -> dict[str, Any]:
        count, size = self.n_neighbourhoods, self.neighbourhood_size
        return {"inference": Local(self.n_neighbours, n_neighbourhoods=count, neighbourhood_size=size)}
