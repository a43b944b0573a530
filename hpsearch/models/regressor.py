"""The estimator most users need."""

import os
import warnings
from typing import Any

from hpsearch.errors import HpsearchWarning
from hpsearch.gp import kernels
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.objectives import Objective
from hpsearch.models.exact import ExactGP
from hpsearch.models.fitted import Learned
from hpsearch.models.training import Training
from hpsearch.models.tuned import learned_or_fixed
from hpsearch.models.tuning import start_params
from hpsearch.search.journal import Journal


class GPRegressor(ExactGP):
    """Exact Gaussian-process regression. Everything passed or read is in the data's own units.

    kernel: a name, or an object from `hpsearch.kernels`.
    objective: "map", "lml", "clml", "loo", "loo_density", "kfold", or one from `hpsearch.objectives`.
    sampler: a name, any Optuna sampler, or None to keep the values given in `kernel` and `start_from`.
    ard: whether a kernel given by name has one length scale per input.
    noise, signal_variance: "learn", or a fixed variance (of the logarithm, under that transform).
    nugget: fixes the noise as this ratio of the signal variance, instead of learning it. A fixed
        `noise` is added to it.
    mean: "constant", "zero" or "linear".
    normalize: centre the target, and measure a shared length scale in standard deviations.
    target_transform: None, "log", or "auto" to choose by leave-one-out density.
    outliers: "auto" sets gross outliers aside when the noise is learned, and names them; or "keep".
    n_trials, timeout: the most evaluations and seconds for a search.
    n_restarts, tol, n_jobs: for gradient searches, the starts beyond the default one, the gain in nats
        that is too small to pursue, and the processes that share the restarts.
    start_from: a fitted model, a model file, a study, a database or a dict of trial parameters.
    storage: an SQLite path or a database URL, in which the study is kept, reused and resumed.
    """

    def __init__(
        self,
        kernel: str | Kernel = "matern52",
        *,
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

    def _kernel(self, inputs: Inputs, data: Training) -> Kernel:
        return kernels.make(self.kernel, ard=self.ard)

    def _learn(self, data: Training, journal: Journal | None) -> Learned:
        learned = super()._learn(data, journal)
        if self.sampler is None and self.start_from is not None:
            learned.notes += _notes_on_unused(start_params(self.start_from), learned.params)
        return learned

    def _learn_constant(self, data: Training, journal: Journal | None) -> Learned:
        """Variances that the user fixed hold whatever the target, as for a design not yet measured."""
        if learned_or_fixed("signal_variance", self.signal_variance) is not None:
            return self._learn(data, journal)
        learned = super()._learn_constant(data, journal)
        learned.posterior.noise_variance = self._fixed_noise() or 0.0
        return learned


def _notes_on_unused(given: dict[str, float], taken: dict[str, float]) -> list[str]:
    """With names left over on both sides, the values were surely meant for another kernel."""
    usable = {*taken, "signal_variance", "noise_ratio"}
    unused = [name for name in given if name not in usable]
    if not unused:
        return []
    note = f"Not used, being no free parameter of this model: {', '.join(unused[:10])}."
    if missing := [name for name in taken if name not in given and name != "signal_variance"]:
        note += f" Left at their default starts: {', '.join(missing[:10])}."
        remedy = "Give the model the kernel and columns that start_from had."
        warnings.warn(f"{note} {remedy}", HpsearchWarning, stacklevel=2)
    return [note]
