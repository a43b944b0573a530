"""Subspace model averaging (SGPMA; Xuereb et al. 2020): small GPs, each on its own rows and projection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.kernels import Stationary
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.loss import Loss
from hpsearch.gp.mixture import Mixture
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.posterior import Posterior
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array
from hpsearch.gp.staging import settle
from hpsearch.gp.threads import threads_for

MOST_SCORED = 2000
ROWS_PER_LENGTH_SCALE = 10  # with fewer, a subset's dimensions share one


@dataclass(frozen=True)
class Table:
    """The rows that all the subsets come from."""

    X: Array
    centre: Array
    scored: NDArray[np.intp]
    """Those that get a leave-one-out prediction, which costs a pass over every subset."""


class Projected(Predictive):
    """A GP of `(X - centre) @ projection`, fitted to some `rows` of a table."""

    def __init__(self, gp: Posterior, projection: Array, table: Table, rows: NDArray[np.intp]) -> None:
        self.gp, self.projection, self.table, self.rows = gp, projection, table, rows
        self.signal_variance, self.noise_variance = gp.signal_variance, gp.noise_variance

    def mean(self, X: Array) -> Array:
        return self.gp.mean(self._projected(X))

    def moments(self, X: Array) -> tuple[Array, Array]:
        return self.gp.moments(self._projected(X))

    def covariance(self, X: Array) -> Array:
        return self.gp.covariance(self._projected(X))

    def left_out(self) -> tuple[Array, Array]:
        """The rows of other subsets are left out already."""
        table = self.table
        found = np.full((2, len(table.X)), np.nan)
        found[:, self.rows] = self.gp.left_out()
        if len(others := np.setdiff1d(table.scored, self.rows, assume_unique=True)):
            found[:, others] = self.moments(table.X[others])
        return found[0], found[1]

    def length_scales(self) -> dict[int, float]:
        scales = self.gp.length_scales()
        rates = np.linalg.norm(self.projection[:, list(scales)] / list(scales.values()), axis=1)
        return {j: float(1 / rates[j]) for j in np.flatnonzero(rates).tolist()}

    def _projected(self, X: Array) -> Array:
        return (X - self.table.centre) @ self.projection


class Subspaces:
    """Builds the average for any settings, always from the same shuffle of the rows.

    Numeric inputs are standardised and projected. Categories reach every subset as they are.
    """

    def __init__(
        self,
        observations: Observations,
        inputs: Inputs,
        kernel: type[Stationary],
        objective: Objective,
        seed: int,
    ):
        self.observations, self.inputs, self.kernel, self.objective = observations, inputs, kernel, objective
        self.seed = seed
        self.numeric = np.array(inputs.varying(inputs.positions(None)), dtype=np.intp)
        rng = np.random.default_rng(seed)
        self.order = rng.permutation(len(observations))
        centre = np.where(inputs.categorical, 0.0, inputs.centre)
        self.table = Table(inputs.X, centre, np.sort(rng.permutation(len(observations))[:MOST_SCORED]))

    def average(self, dimensions: Sequence[int], pca: bool, eta: float) -> Mixture:
        """One subset for each of the `dimensions`, weighted as `n_i^2 d_i^eta`."""
        rng = np.random.default_rng([self.seed, 1])
        members, log_weights = [], []
        for rows, count in zip(np.array_split(self.order, len(dimensions)), dimensions, strict=True):
            with threads_for(len(rows)):
                axes = self._principal_axes(rows, count) if pca else self._random_axes(rng, count)
                members.append(self._member(rows, axes))
            log_weights.append(2 * np.log(len(rows)) + eta * np.log(max(axes.shape[1], 1)))
        return Mixture(members, np.array(log_weights))

    def _principal_axes(self, rows: NDArray[np.intp], count: int) -> Array:
        """Fewer than `count` if the rows span fewer."""
        X = self.inputs.X[np.ix_(rows, self.numeric)]
        Z = (X - X.mean(axis=0)) / self.inputs.deviation[self.numeric]
        _, singular, axes = np.linalg.svd(Z, full_matrices=False)
        return axes[singular > 1e-6][:count].T

    def _random_axes(self, rng: np.random.Generator, count: int) -> Array:
        return np.equal.outer(np.arange(len(self.numeric)), rng.permutation(len(self.numeric))[:count]) * 1.0

    def _member(self, rows: NDArray[np.intp], axes: Array) -> Projected:
        categories, count = self.inputs.positions(None, categorical=True), axes.shape[1]
        projection = np.zeros((len(self.inputs.names), max(count + len(categories), 1)))
        projection[self.numeric, :count] = axes / self.inputs.deviation[self.numeric, None]
        projection[categories, count + np.arange(len(categories))] = 1.0
        own = self.observations.take(rows)
        own = replace(own, X=(own.X - self.table.centre) @ projection)
        is_category = projection[categories].sum(axis=0) > 0
        inputs = Inputs.of(own.X, own.y, categorical=is_category, normalize=False)
        kernel = self.kernel(ard=len(rows) >= ROWS_PER_LENGTH_SCALE * count)
        gp = settle(Loss(Model.of(kernel, inputs, own), self.objective, own))
        return Projected(gp, projection, self.table, rows)
