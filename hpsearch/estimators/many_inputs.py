"""The presets for tables of many inputs."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hpsearch.checks import require_count
from hpsearch.estimators.base import FilePath
from hpsearch.estimators.fitted_attributes import PerTarget
from hpsearch.estimators.regressor import GPRegressor
from hpsearch.estimators.surrogate import Seed
from hpsearch.gp import kernels
from hpsearch.gp.averaging import Partitions, Subspaces
from hpsearch.gp.averaging.partitions.averaging import PartitionMixture
from hpsearch.gp.averaging.partitions.kernel import Partition, canonical, singletons
from hpsearch.gp.inference import Exact, TaylorPoints
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.maps import PLS
from hpsearch.gp.noise import Noise
from hpsearch.gp.objectives import Objective
from hpsearch.gp.warps import Warp
from hpsearch.models.result import FitResult

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler


class KPLSRegressor(GPRegressor):
    """Kriging with partial least squares has a few length scales for many inputs (Bouhlel et al. 2016).

    It is `GPRegressor(input_map=hpsearch.maps.PLS(...))`. With `fit(X, y, gradients=...)` the directions
    come from the gradients (GE-KPLS).

    Parameters
    ----------
    n_components : int, default 2
        The number of directions, each of which has one length scale.
    kernel : str or Kernel, default "rbf"
        One with a length scale for each input, such as "matern52".
    refine : bool, default False
        Whether to go on from there to search one length scale for each input (KPLSK).
    n_extra : int, default 0
        With gradients, the Taylor points to add to each row, along its most influential inputs. They take
        the row's value as exact, and multiply the cost by `(1 + n_extra)^3`.
    extra_step : float, default 1e-4
        How far away those lie, as a share of the input's range.
    objective, sampler, noise, mean, target_transform, outliers, n_trials, n_restarts : optional
        As for `GPRegressor`.
    timeout, n_jobs, tol, start_from, storage, random_state : optional
        As for `GPRegressor`.

    Attributes
    ----------
    q2_, params_, length_scales_, notes_, study_
        These and the other fitted attributes are those of `GPRegressor`.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.styblinski_tang(20).sample(60)
    >>> list(hpsearch.KPLSRegressor(n_components=1).fit(X, y).params_)
    ['length_scale[component 1]', 'noise_ratio']
    """

    stored_as = "kpls"
    n_components: int
    refine: bool
    n_extra: int
    extra_step: float

    def __init__(
        self,
        n_components: int = 2,
        *,
        kernel: str | Kernel = "rbf",
        refine: bool = False,
        n_extra: int = 0,
        extra_step: float = 1e-4,
        objective: str | Objective = "map",
        sampler: "str | BaseSampler | None" = "gradient",
        noise: float | str | Noise = "learn",
        mean: str = "constant",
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
        require_count("n_extra", self.n_extra, 0)
        points = TaylorPoints(self.n_extra or 1, self.extra_step)  # which checks the step, used or not
        inference = points if self.n_extra else Exact()
        return {"input_map": PLS(self.n_components, refine=self.refine), "inference": inference}


def _weighted_partitions(fit: FitResult) -> list[tuple[Partition, float]]:
    """List the likeliest first. A column that the model ignores is a block of its own."""
    mixture, columns = fit.gp, set(range(fit.data.X.shape[1]))
    if not isinstance(mixture, PartitionMixture):
        return [(singletons(columns), 1.0)]
    ignored = singletons(columns.difference(*mixture.partitions[0]))
    return [
        (canonical(p + ignored), w) for p, w in zip(mixture.partitions, mixture.weights.tolist(), strict=True)
    ]


def _partitions(fit: FitResult) -> list[tuple[list[list[Any]], float]]:
    columns = fit.data.columns
    labels = columns.names if columns.named else range(len(columns.names))
    return [([[labels[j] for j in block] for block in p], weight) for p, weight in _weighted_partitions(fit)]


def _interactions(fit: FitResult) -> pd.DataFrame:
    names = fit.data.columns.names
    together = np.zeros((len(names), len(names)))
    for partition, weight in _weighted_partitions(fit):
        for block in partition:
            together[np.ix_(block, block)] += weight
    return pd.DataFrame(together.clip(max=1.0), index=names, columns=names)


class AdditiveGPRegressor(GPRegressor):
    """This model sums GPs over blocks of inputs, and finds the blocks by MCMC (Gardner et al. 2017).

    The chain compares partitions by marginal likelihood, with one length scale for all inputs. `objective`
    and `sampler` then tune the best partition, and the others drawn are averaged with it at those values.

    Parameters
    ----------
    n_steps : int, default 500
        The length of the chain, of which the first half is burn-in. 0 keeps the `start`.
    n_models : int, default 20
        The draws to average, each distinct one by its posterior probability.
    kernel : {"rbf", "matern12", "matern32", "matern52"}, default "rbf"
        That of each block.
    start : {"singletons", "one_block"}, default "singletons"
        The chain's first partition.
    merge_cost : float, optional
        The prior's charge in nats for joining two blocks. By default it is the log of the number of pairs
        of inputs, so that chance alone joins none. 0 makes all partitions equally likely.
    ard : bool, optional
        Whether each input ends with its own length scale. By default it does if there are at most 50.
    chain_rows : int, default 500
        The most rows that the chain sees. It moves a tenth as many inputs.
    objective, sampler, noise, mean, target_transform, outliers, n_trials, n_restarts : optional
        As for `GPRegressor`.
    timeout, n_jobs, tol, start_from, storage, random_state : optional
        As for `GPRegressor`.

    Attributes
    ----------
    partition_ : list of lists
        The best blocks, by column name or position.
    partitions_ : list of (partition, float)
        Each partition that is averaged and its weight, the likeliest first.
    interactions_ : DataFrame
        For each pair of inputs, the weight of the models that join them.
    q2_, params_, length_scales_, notes_, study_
        These and the other fitted attributes are those of `GPRegressor`.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.planted_partition([2, 2]).sample(100, noise=0.05)
    >>> hpsearch.AdditiveGPRegressor(n_steps=100).fit(X, y).partition_
    [[0, 1], [2, 3]]
    """

    stored_as = "additive"
    n_steps: int
    n_models: int
    start: str
    merge_cost: float | None
    chain_rows: int

    partition_ = PerTarget(lambda fit: _partitions(fit)[0][0], "The best partition has these blocks.")
    partitions_ = PerTarget(_partitions, "These partitions are averaged, with these weights.")
    interactions_ = PerTarget(_interactions, "The models that join each pair of inputs have this weight.")

    def __init__(
        self,
        n_steps: int = 500,
        n_models: int = 20,
        *,
        kernel: str = "rbf",
        start: str = "singletons",
        merge_cost: float | None = None,
        ard: bool | None = None,
        chain_rows: int = 500,
        objective: str | Objective = "map",
        sampler: "str | BaseSampler | None" = "gradient",
        noise: float | str | Noise = "learn",
        mean: str = "constant",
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
        averaging = Partitions(
            self.n_steps, self.n_models, self.start, self.merge_cost, self.ard, self.chain_rows
        )
        return {"kernel": kernels.shape_named(self.kernel), "averaging": averaging}


class SubspaceGPRegressor(GPRegressor):
    """This model averages GPs in subspaces of the inputs (SGPMA; Xuereb et al. 2020).

    The rows are shuffled into disjoint subsets, each is projected and given a GP, and the GPs are averaged
    with weights `n_i^2 d_i^eta`. Each of the first four options that is None is chosen by a study, which
    minimises the average's leave-one-out error.

    Parameters
    ----------
    n_subsets : int, optional
        The number of subsets. A study tries sizes from 500 rows down.
    n_dimensions : int, optional
        The most that a subset keeps. The others keep from that many down to half.
    projection : {"pca", "random"} or None, default "pca"
        Each subset's principal components, or some of the inputs.
    eta : float or None, default 5
        How strongly subsets with more dimensions are preferred.
    kernel : {"matern52", "matern32", "matern12", "rbf"}, default "matern52"
        That of each subset.
    objective : str or Objective, default "map"
        What each subset's GP is tuned on, by gradient.
    sampler : str or optuna.samplers.BaseSampler, default "tpe"
        That of the study. Settings have no gradient, so "gradient" and "lbfgs" leave it to TPE.
    target_transform, n_trials, timeout, start_from, storage, random_state : optional
        As for `GPRegressor`.

    Attributes
    ----------
    settings_ : dict
        The first four options, as given or chosen.
    q2_, params_, length_scales_, notes_, study_
        These and the other fitted attributes are those of `GPRegressor`.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.styblinski_tang(6).sample(60)
    >>> hpsearch.SubspaceGPRegressor(3, n_dimensions=4).fit(X, y).settings_
    {'n_subsets': 3, 'n_dimensions': 4, 'projection': 'pca', 'eta': 5}
    """

    stored_as = "subspace"
    n_subsets: int | None
    n_dimensions: int | None
    projection: str | None
    eta: float | None

    settings_: PerTarget[dict[str, Any]] = PerTarget(
        lambda fit: getattr(fit.gp, "settings", {}), "The average has these settings, given or chosen."
    )

    def __init__(
        self,
        n_subsets: int | None = None,
        *,
        n_dimensions: int | None = None,
        projection: str | None = "pca",
        eta: float | None = 5,
        kernel: str = "matern52",
        objective: str | Objective = "map",
        sampler: "str | BaseSampler | None" = "tpe",
        target_transform: str | Warp | None = None,
        n_trials: int | None = None,
        timeout: float | None = None,
        start_from: Any = None,
        storage: FilePath | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._store(locals())

    def _parts(self) -> dict[str, Any]:
        averaging = Subspaces(self.n_subsets, self.n_dimensions, self.projection, self.eta)
        return {"kernel": kernels.shape_named(self.kernel), "averaging": averaging}
