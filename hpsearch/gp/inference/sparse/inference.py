"""Sparse inference, as a part: from a table to its inducing points, loss and posterior."""

from hpsearch.checks import require_count
from hpsearch.errors import InputError
from hpsearch.gp.inference.approximation import Approximation
from hpsearch.gp.inference.base import Inference, Setup, Tuning
from hpsearch.gp.inference.sparse.inducing import inducing_points
from hpsearch.gp.inference.sparse.loss import SparseLoss
from hpsearch.gp.inference.sparse.posterior import SparsePosterior
from hpsearch.gp.inference.sparse.statistics import NOISE_OVER_JITTER, SufficientStatistics
from hpsearch.gp.kernels import White
from hpsearch.gp.linalg.factor import NotFactorisable
from hpsearch.gp.model import Model, min_jitter
from hpsearch.gp.objectives import LML, Objective
from hpsearch.gp.observations import Observations, sample_of
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array, Problem

MAX_INDUCING = 5000
ROUGH_ROWS = 2000
ROUGH_POINTS = 128


class Sparse(Inference):
    """Condition through inducing points, and tune by the collapsed variational bound of Titsias (2009).

    It suits many rows and a smooth function. The objective must be "map" or "lml".

    Parameters
    ----------
    n_inducing : int, default 512
        How many rows become inducing points, up to 5,000. With as many as there are rows, the GP is exact.
    n_tuning_rows : int or None, default 8000
        The search scores a random sample of this size, or every row if None. The model learns from all.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(inference=hpsearch.inference.Sparse(20))
    >>> len(model.fit(*hpsearch.problems.example()).inducing_points_)
    20
    """

    def __init__(self, n_inducing: int = 512, *, n_tuning_rows: int | None = 8000) -> None:
        self.n_inducing = n_inducing
        self.n_tuning_rows = n_tuning_rows

    def prepare(self, model: Model, observations: Observations, setup: Setup) -> Tuning:
        if not isinstance(setup.objective, LML):
            raise InputError(
                "A sparse GP bounds the marginal likelihood, so its objective must be 'map' or 'lml', not "
                f"{setup.objective.name!r}. LocalGPRegressor (the model 'local') takes every objective."
            )
        if any(isinstance(leaf, White) for leaf in model.kernel.leaves()):
            raise InputError(
                "Inducing points cannot carry a White kernel. Leave it out, as the noise is learned anyway, "
                "or use LocalGPRegressor."
            )
        require_count("n_inducing", self.n_inducing, 1)
        if min(self.n_inducing, len(observations)) > MAX_INDUCING:
            raise InputError(
                f"n_inducing is limited to {MAX_INDUCING:,}, since time grows with its square; got "
                f"{self.n_inducing:,}. For finer detail, use LocalGPRegressor."
            )
        if self.n_tuning_rows is not None:
            require_count("n_tuning_rows", self.n_tuning_rows, 10)
        n_rows = self.n_tuning_rows or len(observations)
        points = InducingPoints(
            model, observations, setup.seed, n_inducing=self.n_inducing, n_tuning_rows=n_rows
        )
        return points.tuning(setup)


class InducingPoints(Approximation):
    max_rounds = 2

    def __init__(
        self, model: Model, observations: Observations, seed: int, *, n_inducing: int, n_tuning_rows: int
    ) -> None:
        self.n_inducing = min(n_inducing, len(observations))
        self.n_tuning_rows = min(max(n_tuning_rows, n_inducing), len(observations))
        min_noise = max(NOISE_OVER_JITTER * min_jitter(self.n_inducing), min_jitter(len(observations)))
        super().__init__(model.with_min_noise(min_noise), observations, seed)
        self.slow_to_descend = self.approximates  # the bound offers no curvature

    @property
    def approximates(self) -> bool:
        return len(self.observations) > self.n_inducing

    def loss(self, objective: Objective, values: Array, *, rough: bool = False) -> SparseLoss:
        n_rows, count = self.n_tuning_rows, self.n_inducing
        if rough:
            n_rows, count = min(n_rows, ROUGH_ROWS), min(count, ROUGH_POINTS)
        rows = self.observations
        if n_rows < len(rows):
            rows = rows.take(sample_of(len(rows), n_rows, self.seed))
        return SparseLoss(self.model, objective, rows, self._points(values, count))

    def posterior(self, objective: Objective, values: Array) -> SparsePosterior:
        model, Z = self.model, self._points(values, self.n_inducing)
        while True:
            try:
                return SparsePosterior(
                    SufficientStatistics.of(model, values, Z, self.observations), self.observations
                )
            except NotFactorisable:
                model = model.with_more_jitter()

    def notes(self, tuned_on: Problem, posterior: Predictive) -> list[str]:
        n = len(self.observations)
        if not self.approximates:
            return ["Every row is an inducing point, so this sparse GP equals the exact one."]
        sample = f", tuned on a random {tuned_on.n_rows:,} of them" if tuned_on.n_rows < n else ""
        return [
            f"Sparse approximation: {self.n_inducing:,} inducing points stand for {n:,} rows{sample}. "
            "Detail finer than their spacing counts as noise, and the likelihood is a lower bound.",
            *SparsePosterior.notes(n),
        ]

    def _points(self, values: Array, count: int) -> Array:
        return inducing_points(self.model, values, self.observations.X, count, self.seed)
