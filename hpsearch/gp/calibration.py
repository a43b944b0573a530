"""How wide an interval must be at each point, judged by the leave-one-out residuals."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtrit

from hpsearch.gp.forecast import Forecast
from hpsearch.gp.parameters import Array

TAIL_POINTS_FOR_HALF_TRUST = 3.0
MIN_POINTS_FOR_LOCAL = 15
MAX_INPUTS = 24
PENALTIES = (np.inf, 300.0, 100.0, 30.0, 10.0, 3.0)
MIN_SIZE = 0.02  # of the mean size of a residual: one of exactly 0 must not count without limit
NATS_FOR_LOCAL = 1.0
KNOTS = np.linspace(0.0, 4.0, 41)


class Calibration:
    """Standardised residuals are taken as a local scale times one symmetric shape.

    The log of the scale is a ridge regression on the ranks of the inputs, of the prediction and of its
    width, with their squares. Its penalty is chosen by leave-one-out, so on most tables it stays near 1.
    The shape is Student's t, which allows for few points. The residuals' own quantile takes over as more of
    them lie beyond it, which allows for tails of any kind.
    """

    def __init__(
        self, left_out: Forecast, z: Array, n_points: int, categorical: NDArray[np.bool_], optimism: float
    ):
        """The residuals `z` are too small by the factor `optimism`, as the model was tuned on them."""
        scored = np.isfinite(z)
        self.optimism, self.n = optimism, max(min(n_points, int(scored.sum())), 1)
        sizes, self._codes = np.abs(z[scored]), _common_codes(left_out.X[scored], categorical)
        self._numeric = np.flatnonzero(~categorical)
        self._coefficients: Array | None = None
        if self.n >= MIN_POINTS_FOR_LOCAL and sizes.any():
            self._sorted = np.sort(self._covariates(left_out)[scored], axis=0)
            basis = self._basis(left_out)[scored]
            self._kept = _strongest(basis, sizes)
            self._coefficients, scales = _regression(
                basis[:, self._kept], sizes / sizes.mean(), self.n / len(sizes)
            )
            sizes = sizes / scales
        self.rms = float(np.sqrt(np.mean(sizes**2))) if sizes.size else 1.0
        levels = 2 * ndtr(KNOTS) - 1
        measured = (
            np.quantile(sizes, np.minimum(levels * (self.n + 1) / self.n, 1.0)) if sizes.size else KNOTS
        )
        beyond = self.n * (1 - levels)
        trust = beyond / (beyond + TAIL_POINTS_FOR_HALF_TRUST)
        # Tuning hides a few large errors rather than shrinks them all, so the middle is widened less.
        by_tail = optimism ** (np.minimum(KNOTS / 2, 1.0) - 1)
        self._multiples = np.maximum.accumulate(
            by_tail * (trust * measured + (1 - trust) * self._student(KNOTS))
        )

    def scale(self, forecast: Forecast) -> Array:
        """Return how many times wider than the forecast the scatter is at each of its points."""
        if self._coefficients is None:
            return np.full(len(forecast.X), self.optimism)
        return self.optimism * np.exp(self._basis(forecast)[:, self._kept] @ self._coefficients)

    def scores(self, levels: Array) -> Array:
        """Return the standardised residual that a new measurement stays below with each probability."""
        normal = np.abs(ndtri(levels))
        farther = self._student(np.maximum(normal, KNOTS[-1])) - self._student(KNOTS[-1:])
        return np.sign(levels - 0.5) * (np.interp(normal, KNOTS, self._multiples) + farther)

    def _student(self, normal: Array) -> Array:
        return -stdtrit(max(self.n - 1, 1), ndtr(-normal)) * max(self.rms, 1.0)

    def _covariates(self, forecast: Forecast) -> Array:
        return np.column_stack([forecast.mean, forecast.width, forecast.X[:, self._numeric]])

    def _basis(self, forecast: Forecast) -> Array:
        pairs = zip(self._sorted.T, self._covariates(forecast).T, strict=True)
        ranks = np.array(
            [np.searchsorted(seen, new) + np.searchsorted(seen, new, "right") for seen, new in pairs]
        )
        u = (ranks.T / len(self._sorted) - 1) * 3**0.5
        # The scatter follows the prediction and its width more often than any one input.
        u_prior = np.append([2.0, 2.0], np.ones(len(self._numeric)))
        levels = [(forecast.X[:, j] == code) * 1.5 for j, code in self._codes]
        return np.column_stack([u * u_prior, (u**2 - 1) * 0.6 * u_prior, *levels])


def _common_codes(X: Array, categorical: NDArray[np.bool_]) -> list[tuple[int, float]]:
    counted = ((j, *np.unique(X[:, j], return_counts=True)) for j in np.flatnonzero(categorical).tolist())
    return [(j, code) for j, codes, counts in counted for code in codes[counts >= max(5, len(X) / 30)]]


def _strongest(basis: Array, sizes: Array) -> NDArray[np.intp]:
    """Choosing among very many by their fit would find a pattern in any noise, so it must be clear."""
    if basis.shape[1] <= 2 * MAX_INPUTS:
        return np.arange(basis.shape[1])
    centred = basis - basis.mean(axis=0)
    t = np.abs((sizes - sizes.mean()) @ centred) / (sizes.std() * np.linalg.norm(centred, axis=0)).clip(1e-12)
    clear = t > np.sqrt(2 * np.log(basis.shape[1])) + 1
    return np.union1d([0, 1], np.argsort(-t)[: min(clear.sum(), MAX_INPUTS)]).astype(np.intp)


def _regression(basis: Array, sizes: Array, share: float) -> tuple[Array | None, Array]:
    """Fit `log E[size]` as for Laplace residuals. Also return each point's scale, as found without it."""
    sizes, centre = sizes.clip(MIN_SIZE), basis.mean(axis=0)
    values, vectors = np.linalg.eigh((basis - centre).T @ (basis - centre))
    rotated, weights = (basis - centre) @ vectors, np.zeros(len(values))
    best: tuple[float, Array | None, Array] = (np.inf, None, np.ones(len(sizes)))
    for penalty in PENALTIES:
        shrunk = 1 / (values + penalty / share)
        for _ in range(6):
            ratios = sizes * np.exp(-rotated @ weights)
            ratios /= ratios.mean()
            pull = rotated.T @ (ratios - 1) - (0.0 if penalty == np.inf else penalty / share * weights)
            step = shrunk * pull
            weights = weights + step / max(1.0, float(np.abs(rotated @ step).max()))
        leverage = rotated**2 @ shrunk
        logs = rotated @ weights - (leverage * (ratios - 1) / (1 - leverage).clip(0.2)).clip(-1.5, 1.5)
        loss = share * (logs.sum() + len(logs) * np.log(np.mean(sizes * np.exp(-logs))))
        if penalty == np.inf:
            best = (loss - NATS_FOR_LOCAL, None, best[2])
        elif loss < best[0]:
            best = (loss, vectors @ weights, np.exp(logs + centre @ vectors @ weights))
    return best[1], best[2]
