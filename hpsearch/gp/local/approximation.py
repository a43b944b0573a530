"""From a table to the local GP's neighbourhoods, loss and posterior."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.approximation import Approximation, with_least_noise
from hpsearch.gp.factor import mean_coefficients
from hpsearch.gp.kernels.inputs import varies
from hpsearch.gp.local.loss import LocalLoss
from hpsearch.gp.local.neighbours import Neighbours
from hpsearch.gp.local.posterior import LocalPosterior
from hpsearch.gp.loss import Loss
from hpsearch.gp.mean import Mean
from hpsearch.gp.model import Model, least_jitter
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.posterior import Posterior, at_scale, with_more_jitter
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.threads import threads_for
from hpsearch.wording import counted

ROUGH_NEIGHBOURHOODS = 8
CENTRES_PER_NEIGHBOURHOOD = 4  # that are tried, since some lie where the target is flat


class Local(Approximation):
    most_rounds = 3

    def __init__(
        self, model: Model, observations: Observations, seed: int, *, n_neighbours: int, size: int, count: int
    ) -> None:
        """Tuned on at most `count` neighbourhoods of `size` rows; predicts from `n_neighbours` rows."""
        super().__init__(model, observations, seed)
        self.n_neighbours, self.size = n_neighbours, size
        self.count = min(count, -(-len(observations) // size))
        if len(observations) > max(size, n_neighbours):
            self.model = with_least_noise(model, least_jitter(max(size, n_neighbours)))

    @property
    def needs_layout(self) -> bool:
        return len(self.observations) > self.size

    def loss(self, objective: Objective, values: Array, *, rough: bool = False) -> Loss | LocalLoss:
        if not self.needs_layout:
            return Loss(self.model, objective, self.observations)
        count = min(self.count, ROUGH_NEIGHBOURHOODS) if rough else self.count
        model, residuals = _without_mean(self.model, self.observations)
        return LocalLoss(model, objective, residuals, self.neighbourhoods(values, count))

    def neighbourhoods(self, values: Array, count: int) -> list[NDArray[np.intp]]:
        """Around random rows that no earlier one holds. Where the target is flat there is nothing to learn,
        and a likelihood would be unbounded."""
        y = self.observations.y
        neighbours = Neighbours(self.model.kernel, values[:-2], self.observations.X)
        order = np.random.default_rng(self.seed).permutation(len(y))
        found, covered = [], np.zeros(len(y), dtype=bool)
        for _ in range(CENTRES_PER_NEIGHBOURHOOD * count):
            rows = neighbours.around(order[covered[order].argmin()], self.size)
            covered[rows] = True
            if varies(y[rows].min(), y[rows].max()):
                found.append(rows)
            if len(found) == count or covered.all():
                break
        return found or [neighbours.around(int(np.abs(y - np.median(y)).argmax()), self.size)]

    def posterior(self, objective: Objective, values: Array) -> Predictive:
        model, observations = self.model, self.observations
        loss = self.loss(objective, values)
        parts = loss.parts if isinstance(loss, LocalLoss) else [loss]
        with threads_for(self.size):
            scale = np.mean([_scale(part, self.theta_of(values)) for part in parts])
        values, observations = at_scale(model, values, observations, float(scale))
        if len(observations) <= self.n_neighbours:
            return Posterior(model, values, observations)
        return LocalPosterior(model, values, observations, self.n_neighbours)

    def notes(self, tuned_on: Problem, posterior: Predictive) -> list[str]:
        n, notes = len(self.observations), []
        if isinstance(tuned_on, LocalLoss):
            notes.append(
                f"Local approximation: tuned on {counted(len(tuned_on.parts), 'neighbourhood')} of "
                f"{self.size:,} rows, out of {n:,}."
            )
        if isinstance(posterior, LocalPosterior):
            notes.append(
                f"Local approximation: each point is predicted from its {self.n_neighbours:,} nearest rows, "
                "so the prediction has small jumps."
            )
            notes += LocalPosterior.notes(n)
            if posterior.neighbours.is_wide:
                notes.append(
                    "So many inputs matter that even the nearest rows are far away: the sparse model may "
                    "predict much better."
                )
        return notes or ["The table is so small that this local GP is an exact one."]


def _without_mean(model: Model, observations: Observations) -> tuple[Model, Observations]:
    """Take off one least-squares mean for the whole table.

    Given means of their own, small neighbourhoods of noisy rows would see no signal at all, and the length
    scales would shrink to fit the noise.
    """
    targets = model.mean.targets(observations.X, observations.y)
    residuals = targets @ mean_coefficients(targets.T @ targets)
    nothing = Mean(0.0, False, model.mean.centre, model.mean.slopes[:, :0])
    return replace(model, mean=nothing), replace(observations, y=residuals)


def _scale(loss: Loss, theta: Array) -> float:
    while (score := loss.evaluate(theta).score) is None:
        loss = Loss(with_more_jitter(loss.model), loss.objective, loss.observations)
    return score.scale
