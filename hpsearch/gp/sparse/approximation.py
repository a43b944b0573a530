"""From a table to the sparse GP's inducing points, loss and posterior."""

from hpsearch.gp.approximation import Approximation, sample_of, with_least_noise
from hpsearch.gp.factor import NotFactorisable
from hpsearch.gp.loss import Loss
from hpsearch.gp.model import Model, least_jitter
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.posterior import with_more_jitter
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.sparse.inducing import inducing_points
from hpsearch.gp.sparse.loss import SparseLoss
from hpsearch.gp.sparse.posterior import SparsePosterior
from hpsearch.gp.sparse.summary import NOISE_OVER_JITTER, Summary

ROUGH_ROWS = 2000
ROUGH_POINTS = 128


class Sparse(Approximation):
    most_rounds = 2

    def __init__(
        self, model: Model, observations: Observations, seed: int, *, n_inducing: int, n_tuning_rows: int
    ) -> None:
        self.n_inducing = min(n_inducing, len(observations))
        self.n_tuning_rows = min(max(n_tuning_rows, n_inducing), len(observations))
        least_noise = max(NOISE_OVER_JITTER * least_jitter(self.n_inducing), least_jitter(len(observations)))
        super().__init__(with_least_noise(model, least_noise), observations, seed)
        self.slow_to_descend = self.needs_layout  # the bound offers no curvature

    @property
    def needs_layout(self) -> bool:
        return len(self.observations) > self.n_inducing

    def loss(self, objective: Objective, values: Array, *, rough: bool = False) -> SparseLoss:
        n_rows, count = self.n_tuning_rows, self.n_inducing
        if rough:
            n_rows, count = min(n_rows, ROUGH_ROWS), min(count, ROUGH_POINTS)
        rows = self.observations
        if n_rows < len(rows):
            rows = rows.take(sample_of(len(rows), n_rows, self.seed))
        return SparseLoss(Loss(self.model, objective, rows), self._points(values, count))

    def posterior(self, objective: Objective, values: Array) -> SparsePosterior:
        model, Z = self.model, self._points(values, self.n_inducing)
        while True:
            try:
                return SparsePosterior(Summary.of(model, values, Z, self.observations), self.observations)
            except NotFactorisable:
                model = with_more_jitter(model)

    def notes(self, tuned_on: Problem, posterior: Predictive) -> list[str]:
        n = len(self.observations)
        if not self.needs_layout:
            return ["Every row is an inducing point, so this sparse GP equals the exact one."]
        sample = f", tuned on a random {tuned_on.n_rows:,} of them" * (tuned_on.n_rows < n)
        return [
            f"Sparse approximation: {self.n_inducing:,} inducing points stand for {n:,} rows{sample}. "
            "Detail finer than their spacing counts as noise, and the likelihood is a lower bound.",
            *SparsePosterior.notes(n),
        ]

    def _points(self, values: Array, count: int) -> Array:
        return inducing_points(self.model.kernel, values[:-2], self.observations.X, count, self.seed)
