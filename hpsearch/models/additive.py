"""A GP that finds out which inputs interact."""

import math
import os
import time
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hpsearch.checks import MAX_TRIALS, require_count, require_number
from hpsearch.errors import InputError, unknown_name
from hpsearch.gp import objectives
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.loss import Loss
from hpsearch.gp.partitions.averaging import PartitionMixture
from hpsearch.gp.partitions.evidence import kernel_of, partitioned
from hpsearch.gp.partitions.exploration import Exploration, Findings
from hpsearch.gp.partitions.kernel import Partition, PartitionKernel, canonical, singletons
from hpsearch.gp.posterior import Posterior
from hpsearch.gp.staging import Continued, per_input_params
from hpsearch.models.exact import ExactGP
from hpsearch.models.fitted import Fitted, Learned
from hpsearch.models.options import stationary_kernel
from hpsearch.models.readings import reading
from hpsearch.models.stages import groundwork, on_half_time, trying_start, variant
from hpsearch.models.training import Training
from hpsearch.models.tuning import seed_of
from hpsearch.search.journal import Journal

MOST_INPUTS = 2000
MOST_INPUTS_WITH_ARD = 50
MOST_CHAIN_ROWS = 2000  # the chain keeps a matrix for each block
AVERAGING_WORK = 1e9  # kernel values that the models averaged may cost together
STARTS = ("singletons", "one_block")


def _weighted_partitions(fit: Fitted) -> list[tuple[Partition, float]]:
    """Likeliest first. A column that the model ignores is a block of its own."""
    mixture, columns = fit.posterior, set(range(fit.data.X.shape[1]))
    if not isinstance(mixture, PartitionMixture):
        return [(singletons(columns), 1.0)]
    ignored = singletons(columns.difference(*mixture.partitions[0]))
    return [
        (canonical(p + ignored), w) for p, w in zip(mixture.partitions, mixture.weights.tolist(), strict=True)
    ]


def _partitions(fit: Fitted) -> list[tuple[list[list[Any]], float]]:
    columns = fit.data.columns
    labels = columns.names if columns.named else range(len(columns.names))
    return [([[labels[j] for j in block] for block in p], weight) for p, weight in _weighted_partitions(fit)]


def _interactions(fit: Fitted) -> pd.DataFrame:
    names = fit.data.columns.names
    together = np.zeros((len(names), len(names)))
    for partition, weight in _weighted_partitions(fit):
        for block in partition:
            together[np.ix_(block, block)] += weight
    return pd.DataFrame(together.clip(max=1.0), index=names, columns=names)


def _in_words(mixture: PartitionMixture, names: list[str]) -> str:
    groups = [" with ".join(names[j] for j in block) for block in mixture.partitions[0] if len(block) > 1]
    return f"Inputs that interact: {'; '.join(groups)}." if groups else "No inputs were found to interact."


def _following(tuned: Posterior, loss: Loss, names: list[str]) -> Loss:
    """With the chain's partition and start. The prior draws each length scale towards the shared one."""
    params, model = per_input_params(tuned, names), partitioned(loss.model, kernel_of(tuned.model).partition)
    scales = tuple(replace(p, median=params[p.name]) for p in model.parameters[:-2])
    model = replace(model, parameters=scales + model.parameters[-2:])
    return Continued(Loss(model, loss.objective, loss.observations), params)


class AdditiveGPRegressor(ExactGP):
    """A sum of GPs over blocks of inputs, with the blocks found by MCMC (Gardner et al. 2017).

    The chain compares partitions by marginal likelihood, with one length scale for all inputs. `objective`
    and `sampler` then tune the best partition, and the others drawn are averaged with it at those values.
    Other options are as in `GPRegressor`.

    n_steps: of the chain, of which the first half is burn-in; 0 keeps the `start`.
    n_models: draws to average, each distinct one by its posterior probability.
    kernel: of each block: "rbf", "matern12", "matern32" or "matern52".
    start: "singletons" or "one_block".
    merge_cost: the prior's charge in nats for joining two blocks. By default the log of the number of
        pairs of inputs, so that chance alone joins none; 0 makes all partitions equally likely.
    ard: whether each input ends with its own length scale; by default, if there are at most 50.
    chain_rows: the most rows that the chain sees. It moves a tenth as many inputs.
    """

    partition_ = reading(lambda fit: _partitions(fit)[0][0], "The best blocks, by column name or position.")
    partitions_ = reading(_partitions, "Each partition averaged and its weight, likeliest first.")
    interactions_ = reading(
        _interactions, "For each pair of inputs, the weight of the models that join them."
    )

    def __init__(
        self,
        n_steps: int = 500,
        n_models: int = 20,
        *,
        kernel: str = "rbf",
        start: str = "singletons",
        merge_cost: float | None = None,
        ard: bool | None = None,
        chain_rows: int = 500,
        objective: str | objectives.Objective = "map",
        sampler: Any = "gradient",
        noise: float | str = "learn",
        mean: str = "constant",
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
        self.n_steps = n_steps
        self.n_models = n_models
        self.kernel = kernel
        self.start = start
        self.merge_cost = merge_cost
        self.ard = ard
        self.chain_rows = chain_rows
        self.objective = objective
        self.sampler = sampler
        self.noise = noise
        self.mean = mean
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
        few = int(np.count_nonzero(inputs.extent)) <= MOST_INPUTS_WITH_ARD
        shape = stationary_kernel(self.kernel)()
        return PartitionKernel(shape, inputs.names, ard=few if self.ard is None else self.ard)

    def _learn(self, data: Training, journal: Journal | None) -> Learned:
        self._check(data)
        with groundwork(self) as work:
            stage = on_half_time(self)
            loss, setting = self._loss(data)
            n_inputs = len(kernel_of(loss.model).positions)
            cost = math.log(max(math.comb(n_inputs, 2), 1)) if self.merge_cost is None else self.merge_cost
            found = stage._explored(data, cost)
        others = found.candidates(self.n_models)[1:]
        loss = _following(found.tuned, loss, data.columns.names)
        learned = work.charged_to(trying_start(stage, loss)._tuned(loss, setting, data, journal))
        affordable = max(int(AVERAGING_WORK / (loss.n_rows**2 * max(n_inputs, 10))), 1)
        notes = learned.notes + found.notes
        if len(others) >= affordable:
            notes.append(
                f"At this size only {affordable} of the {len(others) + 1} partitions drawn were weighed."
            )
        assert isinstance(learned.posterior, Posterior)
        mixture = PartitionMixture(learned.posterior, others[: affordable - 1], cost)
        return replace(learned, posterior=mixture, notes=[_in_words(mixture, data.columns.names), *notes])

    def _explored(self, data: Training, merge_cost: float) -> Findings:
        deadline = time.monotonic() + (self.timeout or math.inf)
        loss, _ = variant(self, ard=False, objective="map", start_from=None)._loss(data)
        positions = kernel_of(loss.model).positions
        start = singletons(positions) if self.start == "singletons" else canonical([positions])
        rng = np.random.default_rng(seed_of(self.random_state))
        return Exploration(self.n_steps, self.chain_rows, merge_cost, rng, deadline).run(loss, start)

    def _check(self, data: Training) -> None:
        require_count("n_steps", self.n_steps, 0, MAX_TRIALS)
        require_count("n_models", self.n_models, 1)
        require_count("chain_rows", self.chain_rows, 20)
        require_number("chain_rows", self.chain_rows, 20, MOST_CHAIN_ROWS)
        require_number("merge_cost", self.merge_cost or 0.0, 0)
        if self.start not in STARTS:
            raise unknown_name("start", self.start, STARTS)
        if data.X.shape[1] > MOST_INPUTS:
            raise InputError(
                f"An additive GP takes at most {MOST_INPUTS:,} inputs, but got {data.X.shape[1]:,}. "
                "Use KPLSRegressor (--model kpls)."
            )

    def update(self, *rows: Any, reestimate: Any = False, **changes: Any) -> Self:
        """As `GPRegressor.update`, but the partitions depend on every row, so it needs `reestimate=True`."""
        if reestimate is not True:
            raise InputError("An additive GP must draw its partitions anew to change: pass reestimate=True.")
        return super().update(*rows, reestimate=True, **changes)
