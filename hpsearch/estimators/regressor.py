"""The estimator that takes every part."""

from typing import TYPE_CHECKING, Any

from hpsearch.estimators.base import BaseRegressor, FilePath
from hpsearch.estimators.surrogate import Seed
from hpsearch.gp.inference import Inference
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.maps import InputMap
from hpsearch.gp.noise import Noise
from hpsearch.gp.objectives import Objective
from hpsearch.gp.warps import Warp

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler


class GPRegressor(BaseRegressor):
    """This is Gaussian-process regression. Everything that is passed or read is in the data's own units.

    Every option that takes a name also takes an object, and the parts combine freely.

    Parameters
    ----------
    kernel : str or Kernel, default "matern52"
        The covariance function: a name, or an object from `hpsearch.kernels`.
    inference : {"exact", "sparse", "local"} or Inference, default "exact"
        How the GP is conditioned on its rows. The objects in `hpsearch.inference` have options.
    input_map : InputMap, optional
        How the model sees its inputs, such as `hpsearch.maps.Curves` or `hpsearch.maps.PLS`.
    objective : {"map", "lml", "clml", "loo", "loo_density", "kfold"} or Objective, default "map"
        What the search minimises.
    sampler : str, optuna.samplers.BaseSampler or None, default "gradient"
        What searches. None keeps the values that `kernel` and `start_from` give.
    ard : bool, default True
        Whether a kernel that is given by name has one length scale for each input.
    noise : {"learn", "varying"}, float or Noise, default "learn"
        One learned variance, one that changes with the inputs, or a fixed one on the modelled scale.
    signal_variance : "learn" or float, default "learn"
        The prior variance of the function, on the modelled scale.
    nugget : float, optional
        Fixes the noise as this ratio of the signal variance. A fixed `noise` is added to it.
    mean : {"constant", "zero", "linear"}, default "constant"
        The trend, whose coefficients have a closed form.
    normalize : bool, default True
        Whether to centre the target, and to measure a shared length scale in standard deviations.
    target_transform : {"log", "sqrt", "auto"} or Warp, optional
        The scale on which the target is modelled. "auto" takes the logarithm if that predicts better.
    target_range : pair of float or None, optional
        Nothing is predicted outside it, as in `(0, 100)` or `(0, None)`.
    outliers : {"auto", "keep"}, default "auto"
        Whether to set gross outliers aside, and name them, when the noise is learned.
    n_trials : int, optional
        The most evaluations for a search.
    n_restarts : int, optional
        The starts of a gradient search beyond the default one.
    timeout : float, optional
        The most seconds for a search.
    n_jobs : int, optional
        The processes that share the restarts, or -1 for every core.
    tol : float, optional
        The gain in nats that is too small for a gradient search to pursue.
    start_from : estimator, optuna.Study, dict, str or path, optional
        Where the search begins: a fitted model, a study, trial parameters, a model file or a database.
    storage : str or path, optional
        An SQLite file or a database URL, in which the study is kept, reused and resumed.
    random_state : int, Generator or None, default 0
        The seed.

    Attributes
    ----------
    q2_ : float
        About the share of the target's variance that predictions of new settings explain. It allows for the
        tuning, and for rows that nearly repeat.
    loo_q2_ : float
        The plain leave-one-out figure, which both of those flatter.
    params_ : dict
        The parameters of the best trial.
    length_scales_ : ndarray of shape (n_inputs,)
        One for each column, in its units; inf if it is ignored.
    signal_variance_, noise_variance_, jitter_ : float
        The variances of the function, of a typical measurement, and of what stability added.
    objective_value_, log_marginal_likelihood_ : float
        The value that was minimised, and the log density of the target in its own units.
    target_transform_ : str, Warp or None
        The transform in use.
    outliers_ : ndarray of int
        The positions of the rows that were set aside.
    notes_ : list of str
        What a careful user should know about the fit.
    study_ : optuna.Study
        One trial for each evaluation. `search_` has their cost.
    input_names_, target_names_ : list of str
        The names of the columns.
    estimators_ : list
        A model for each target. With several targets, each attribute above has one entry for each.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example()
    >>> model = hpsearch.GPRegressor().fit(X, y)
    >>> model.q2_ > 0.9
    True
    >>> lower, upper = model.predict_interval(X[:3])
    """

    stored_as = "gp"

    def __init__(
        self,
        kernel: str | Kernel = "matern52",
        inference: str | Inference = "exact",
        input_map: InputMap | None = None,
        *,
        objective: str | Objective = "map",
        sampler: "str | BaseSampler | None" = "gradient",
        ard: bool = True,
        noise: float | str | Noise = "learn",
        signal_variance: float | str = "learn",
        nugget: float | None = None,
        mean: str = "constant",
        normalize: bool = True,
        target_transform: str | Warp | None = None,
        target_range: tuple[float | None, float | None] | None = None,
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
