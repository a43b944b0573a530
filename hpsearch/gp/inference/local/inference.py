"""Local inference, as a part: from a table to its blocks of neighbours, loss and posterior."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hpsearch.checks import require_count
from hpsearch.errors import InputError
from hpsearch.gp.inference.approximation import Approximation
from hpsearch.gp.inference.base import Inference, Setup, Tuning
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inference.local.loss import LocalLoss
from hpsearch.gp.inference.local.neighbours import Neighbours
from hpsearch.gp.inference.local.posterior import LocalPosterior
from hpsearch.gp.inputs import varies
from hpsearch.gp.linalg.factor import mean_coefficients
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.mean import Mean
from hpsearch.gp.model import Model, min_jitter
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array, Problem
from hpsearch.text.wording import counted

MAX_NEIGHBOURS = 1000
MAX_TUNING_CELLS = 50_000_000  # of all the neighbourhoods' matrices, which an evaluation holds at once
ROUGH_NEIGHBOURHOODS = 8
CENTRES_PER_NEIGHBOURHOOD = 4  # that are tried, since some lie where the target is flat


class Local(Inference):
    """Predict each point by an exact GP on its nearest rows, with one set of parameters for all.

    It suits many rows and fine detail in a few inputs. Its cost hardly grows with the table.

    Parameters
    ----------
    n_neighbours : int, default 128
        The rows that each point is predicted from, nearest in units of the length scales. At most 1,000.
    n_neighbourhoods : int, default 30
        The objective is summed over at most this many groups of neighbouring rows.
    neighbourhood_size : int, default 300
        The rows in each of those groups.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(inference=hpsearch.inference.Local(32))
    >>> model.fit(*hpsearch.problems.example()).notes_[0]
    'Local approximation: each point is predicted from its 32 nearest rows, ...'
    """

    def __init__(self, n_neighbours: int = 128, *, n_neighbourhoods: int = 30, neighbourhood_size: int = 300):
        self.n_neighbours = n_neighbours
        self.n_neighbourhoods = n_neighbourhoods
        self.neighbourhood_size = neighbourhood_size

    def prepare(self, model: Model, observations: Observations, setup: Setup) -> Tuning:
        fewest = model.mean.slopes.shape[1] + 2  # to determine the mean, and leave a residual
        size, count = self.neighbourhood_size, self.n_neighbourhoods
        require_count("n_neighbours", self.n_neighbours, fewest, MAX_NEIGHBOURS)
        require_count("neighbourhood_size", size, fewest + 8)
        require_count("n_neighbourhoods", count, 1)
        blocks = Neighbourhoods(
            model, observations, setup.seed, n_neighbours=self.n_neighbours, size=size, count=count
        )
        if blocks.count * min(size, len(observations)) ** 2 > MAX_TUNING_CELLS:
            raise InputError(
                f"n_neighbourhoods * neighbourhood_size**2 is limited to {MAX_TUNING_CELLS:,}, "
                f"for the sake of memory; got {count:,} and {size:,}. Lower either."
            )
        return blocks.tuning(setup)


class Neighbourhoods(Approximation):
    max_rounds = 3

    def __init__(
        self, model: Model, observations: Observations, seed: int, *, n_neighbours: int, size: int, count: int
    ) -> None:
        """Tune on at most `count` neighbourhoods of `size` rows, and predict from `n_neighbours` rows."""
        super().__init__(model, observations, seed)
        self.n_neighbours, self.size = n_neighbours, size
        self.count = min(count, -(-len(observations) // size))
        if len(observations) > max(size, n_neighbours):
            self.model = model.with_min_noise(min_jitter(max(size, n_neighbours)))

    @property
    def approximates(self) -> bool:
        return len(self.observations) > self.size

    def loss(self, objective: Objective, values: Array, *, rough: bool = False) -> ExactLoss | LocalLoss:
        if not self.approximates:
            return ExactLoss(self.model, objective, self.observations)
        count = min(self.count, ROUGH_NEIGHBOURHOODS) if rough else self.count
        model, residuals = _without_mean(self.model, self.observations)
        return LocalLoss(model, objective, residuals, self.neighbourhoods(values, count))

    def neighbourhoods(self, values: Array, count: int) -> list[NDArray[np.intp]]:
        """Place neighbourhoods around random rows that no earlier one holds.

        Where the target is flat there is nothing to learn, and a likelihood would be unbounded.
        """
        y = self.observations.y
        neighbours = Neighbours(self.model, values, self.observations.X)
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
            scale = np.mean([part.factorised(values)[1].scale for part in parts])
        values, observations = model.at_scale(values, observations, float(scale))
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
