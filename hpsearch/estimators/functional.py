"""The preset for scalars and curves (Betancourt, Bachoc and Klein 2020)."""

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from hpsearch.errors import InputError
from hpsearch.estimators.base import FilePath
from hpsearch.estimators.regressor import GPRegressor
from hpsearch.estimators.surrogate import Seed
from hpsearch.gp import kernels
from hpsearch.gp.kernels import Kernel, Stationary
from hpsearch.gp.maps import Curves
from hpsearch.gp.noise import Noise
from hpsearch.gp.objectives import Objective
from hpsearch.gp.warps import Warp

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

FUNGP_SETTINGS: dict[str, Any] = {
    "objective": "lml",
    "mean": "zero",
    "normalize": False,
    "nugget": 1e-8,
    "separable": True,
    "longest_scale": 2.0,
    "tol": 1e-8,
}


class FunctionalOptions(TypedDict, total=False):
    """These are the keywords of `FunctionalGPRegressor`, so that editors know them in `like_fungp`."""

    kernel: str | Kernel
    basis: str | Mapping[str, str]
    dimension: int | Mapping[str, int] | None
    distance: str | Mapping[str, str]
    derivative: int | Mapping[str, int]
    ignore: Sequence[str | int] | None
    separable: bool
    longest_scale: float | None
    objective: str | Objective
    sampler: "str | BaseSampler | None"
    noise: float | str | Noise
    signal_variance: float | str
    nugget: float | None
    mean: str
    normalize: bool
    target_transform: str | Warp | None
    outliers: str
    n_trials: int | None
    n_restarts: int | None
    timeout: float | None
    n_jobs: int | None
    tol: float | None
    start_from: Any
    storage: FilePath | None
    random_state: Seed


class FunctionalGPRegressor(GPRegressor):
    """This is an exact GP whose inputs are scalars, curves (spectra, time series) or both.

    It is `GPRegressor(input_map=hpsearch.maps.Curves(...))`.

    Parameters
    ----------
    curves : dict, optional
        For each curve's name, its columns in order: labels, positions, "FIRST:LAST" or a pattern such as
        "nm_*". Every other column is a scalar.
    kernel : str or Kernel, default "matern52"
        A kernel of distance alone, such as "matern32" or "rbf".
    basis, dimension, distance, derivative, ignore, longest_scale : optional
        As for `hpsearch.maps.Curves`.
    separable : bool, default False
        Whether to multiply one factor for each length scale, instead of taking one joint distance.
    objective, sampler, noise, signal_variance, nugget, mean, normalize, target_transform : optional
        As for `GPRegressor`.
    outliers, n_trials, n_restarts, timeout, n_jobs, tol, start_from, storage, random_state : optional
        As for `GPRegressor`.

    Attributes
    ----------
    curves_ : dict of str to list of str
        The columns of each curve.
    q2_, params_, length_scales_, notes_, study_
        These and the other fitted attributes are those of `GPRegressor`.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.bb3().sample(40, noise=0.05)
    >>> model = hpsearch.FunctionalGPRegressor({"f1": "f1_*", "f2": "f2_*"}).fit(X, y)
    >>> len(model.curves_["f1"])
    10
    """

    stored_as = "functional"
    curves: Mapping[str, Any] | None
    basis: str | Mapping[str, str]
    dimension: int | Mapping[str, int] | None
    distance: str | Mapping[str, str]
    derivative: int | Mapping[str, int]
    ignore: Sequence[str | int] | None
    separable: bool
    longest_scale: float | None

    def __init__(
        self,
        curves: Mapping[str, Any] | None = None,
        *,
        kernel: str | Kernel = "matern52",
        basis: str | Mapping[str, str] = "splines",
        dimension: int | Mapping[str, int] | None = None,
        distance: str | Mapping[str, str] = "by_group",
        derivative: int | Mapping[str, int] = 0,
        ignore: Sequence[str | int] | None = None,
        separable: bool = False,
        longest_scale: float | None = None,
        objective: str | Objective = "map",
        sampler: "str | BaseSampler | None" = "gradient",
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

    @classmethod
    def like_fungp(
        cls, curves: Mapping[str, Any] | None = None, **options: Unpack[FunctionalOptions]
    ) -> Self:
        """Make an estimator with the settings of the R package funGp, for a noise-free target.

        Parameters
        ----------
        curves : dict, optional
            As for the class.
        **options
            Any of the class's other options, which override funGp's.

        Returns
        -------
        FunctionalGPRegressor
            It is not yet fitted.

        Examples
        --------
        >>> import hpsearch
        >>> hpsearch.FunctionalGPRegressor.like_fungp({"f1": "f1_*"}).objective
        'lml'
        """
        settings: dict[str, Any] = {**FUNGP_SETTINGS, **options}
        return cls(curves, **settings)

    def _parts(self) -> dict[str, Any]:
        kernel = copy.copy(stationary(self.kernel))
        kernel.ard = True
        curves = Curves(
            self.curves,
            basis=self.basis,
            dimension=self.dimension,
            distance=self.distance,
            derivative=self.derivative,
            ignore=self.ignore,
            longest_scale=self.longest_scale,
        )
        return {"kernel": kernels.Separable(kernel) if self.separable else kernel, "input_map": curves}


def stationary(kernel: str | Kernel) -> Stationary:
    made = kernels.make(kernel)
    if not isinstance(made, Stationary) or made.columns is not None or made.weights is not None:
        raise InputError(
            f"Curves need one kernel of distance alone, such as 'matern52', 'matern32' or 'rbf'; "
            f"got {kernel!r}. To leave inputs out, use ignore=."
        )
    return made
