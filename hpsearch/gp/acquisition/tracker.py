"""A GP that keeps up with a growing list of evaluations in the unit cube."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.acquisition.warping import excess, likeliest_warp, standardised
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import Categorical, Fixed, Kernel, Stationary
from hpsearch.gp.linalg.factor import Factor, mean_coefficients
from hpsearch.gp.mean import Mean
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import MAP
from hpsearch.gp.observations import Observations
from hpsearch.gp.optimiser.trust_region import descend
from hpsearch.gp.parameters import configured
from hpsearch.gp.problem import Array, Parameter
from hpsearch.gp.trace import Trace

# The cube fixes the units, so priors and bounds need no data and mean the same at every refit.
LENGTH_SCALE = Parameter("length_scale", start=1.0, low=0.01, high=20.0, spread=0.5)
MEDIAN_IN_DIAGONALS = 0.2
CATEGORY_SCALE = Parameter("length_scale", start=1.0, low=0.2, high=20.0, median=1.0, spread=0.6)
NOISE_RATIO = Parameter(
    "noise_ratio", start=1e-3, low=1e-8, high=10.0, median=1e-4, spread=3.0, role="noise_ratio"
)
JITTER = 1e-10

REFIT_GROWTH = 1.08  # parameters move little until the data has grown by a share
FRESH_START_GROWTH = 1.5  # a warm start alone can stay in an optimum that the data has outgrown
REFIT_TOLERANCE = 0.1
MAX_POINTS_TO_FIT = 300
MAX_POINTS = 1500


@dataclass(frozen=True)
class TrackerOptions:
    kernel: Stationary
    noise_ratio: float | None = None
    refit_every: int | None = None
    compress: bool = True


class Tracker:
    """Between refits, which start from the last, a new point only adds a row to the Cholesky factor."""

    def __init__(self, settings: TrackerOptions, categorical: NDArray[np.bool_]) -> None:
        self.settings, self.model = settings, _model(settings, categorical)
        self._values = self.model.values_of({})
        self._last: Posterior | None = None
        self._n_at_refit = self._n_at_fresh_start = 0

    def posterior(self, X: Array, losses: Array) -> Posterior:
        """Return the posterior of the warped losses, which may hold NaN and infinities."""
        n, y = len(X), excess(losses)
        kept = _thinned(y, MAX_POINTS)
        X, y = X[kept], y[kept]
        posterior = self._warped(self._factorised(X), y)
        if y.any() and self._refit_is_due(n):
            self._refit(posterior.observations, n)
            posterior = self._warped(Posterior(self.model, self._values, posterior.observations), y)
        self._last = posterior
        return posterior

    def _factorised(self, X: Array) -> Posterior:
        """Return a posterior with the factor for `X`, whatever its targets."""
        last = self._last
        if last is None or not np.array_equal(last.observations.X, X[: len(last.a)]):
            return Posterior(self.model, self._values, observed(X, np.zeros(len(X))))
        new = X[len(last.a) :]
        return last.extended(observed(new, np.zeros(len(new)))) if len(new) else last

    def _warped(self, posterior: Posterior, y: Array) -> Posterior:
        """The factor depends on neither the targets nor their scale, so both are renewed in O(n^2)."""
        X, L = posterior.observations.X, posterior.factor.L
        y = likeliest_warp(y, L) if self.settings.compress else standardised(y)
        factor = Factor(L, self.model.mean.targets(X, y))
        signal_variance = factor.solve(mean_coefficients(factor.moments))[1] / len(y) or 1.0
        return Posterior(
            posterior.model, self.model.with_scale(self._values, signal_variance), observed(X, y), factor
        )

    def _refit_is_due(self, n: int) -> bool:
        every = self.settings.refit_every
        return not self._n_at_refit or n >= (
            self._n_at_refit + every if every else REFIT_GROWTH * self._n_at_refit
        )

    def _refit(self, observations: Observations, n: int) -> None:
        loss = ExactLoss(self.model, MAP(), observations.take(_thinned(observations.y, MAX_POINTS_TO_FIT)))
        if loss.parameters:
            starts = [np.log(self._values[loss.searched])] if self._n_at_refit else []
            if n >= FRESH_START_GROWTH * self._n_at_fresh_start:
                starts.append(loss.start)
                self._n_at_fresh_start = n
            optima = [descend(loss, Trace(), theta, REFIT_TOLERANCE) for theta in starts]
            self._values = loss.values_at(min(optima, key=lambda optimum: optimum.value).theta)
        self._n_at_refit = n


def observed(X: Array, y: Array) -> Observations:
    return Observations(X, y, np.zeros(len(y)))


def _thinned(y: Array, limit: int) -> NDArray[np.intp]:
    """Return at most `limit` rows: half are the best, and half are spread evenly over the other ranks."""
    if len(y) <= limit:
        return np.arange(len(y))
    ranks = np.append(
        np.arange(limit // 2), np.linspace(limit // 2, len(y) - 1, limit - limit // 2).astype(int)
    )
    return np.sort(np.argsort(y, kind="stable")[ranks])


def _model(settings: TrackerOptions, categorical: NDArray[np.bool_]) -> Model:
    corners = np.repeat([[0.0], [1.0]], len(categorical), axis=1)
    inputs = Inputs.of(corners, np.zeros(2), categorical=categorical, normalize=False)
    kernel: Kernel = settings.kernel
    if categorical.any():
        kernel = Categorical() if categorical.all() else kernel * Categorical()
    parameters = (
        *_numeric_parameters(settings.kernel, inputs),
        *[CATEGORY_SCALE] * int(categorical.sum()),
        configured(
            NOISE_RATIO, None if settings.noise_ratio is None else Fixed(max(settings.noise_ratio, JITTER))
        ),
        Parameter("signal_variance", 1.0, 1.0, 1.0),
    )
    return Model(kernel.bind(inputs), Mean.of("constant", inputs), parameters, profiled=True, jitter=JITTER)


def _numeric_parameters(kernel: Stationary, inputs: Inputs) -> list[Parameter]:
    """Length scales take the cube's prior, unless the kernel came with its own."""
    if inputs.categorical.all():
        return []
    median = MEDIAN_IN_DIAGONALS * np.count_nonzero(~inputs.categorical) ** 0.5
    ours = replace(LENGTH_SCALE, start=median, median=median)
    return [
        ours if kernel.length_scale is None and p.role == "length_scale" else p
        for p in kernel.bind(inputs).parameters
    ]
