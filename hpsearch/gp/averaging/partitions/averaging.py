"""The average of the GPs of several partitions, as a part (Gardner et al. 2017)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hpsearch.checks import MAX_TRIALS, require_count, require_number
from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.averaging.base import Averaging, Mixture
from hpsearch.gp.averaging.partitions.evidence import kernel_of, log_posterior, partitioned
from hpsearch.gp.averaging.partitions.exploration import Exploration
from hpsearch.gp.averaging.partitions.kernel import Partition, PartitionKernel, canonical, singletons
from hpsearch.gp.inference.base import Setup, Tuning
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inference.limits import require_exact_size
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import Kernel, Stationary
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import MAP
from hpsearch.gp.observations import Observations
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array

MAX_INPUTS = 2000
MAX_INPUTS_WITH_ARD = 50
MAX_CHAIN_ROWS = 2000  # the chain keeps a matrix for each block
AVERAGING_WORK = 1e9  # kernel values that the models averaged may cost together
NEGLIGIBLE_NATS = 7.0  # a model this far behind the best has under a thousandth of its weight
STARTS = ("singletons", "one_block")


@dataclass(repr=False)
class Partitions(Averaging):
    """Average additive GPs over partitions of the inputs into blocks, as `AdditiveGPRegressor` does."""

    n_steps: int = 500
    n_models: int = 20
    start: str = "singletons"
    merge_cost: float | None = None
    ard: bool | None = None
    chain_rows: int = 500

    def check_size(self, n_settings: int) -> None:
        require_exact_size(n_settings)

    def prepare(
        self,
        shape: Stationary,
        model_of: Callable[[Kernel], Model],
        inputs: Inputs,
        observations: Observations,
        setup: Setup,
    ) -> Tuning:
        self._check(len(inputs.names))
        names, shared = list(inputs.names), model_of(PartitionKernel(shape, inputs.names, ard=False))
        positions = kernel_of(shared).positions
        cost = math.log(max(math.comb(len(positions), 2), 1)) if self.merge_cost is None else self.merge_cost
        exploration = Exploration(self.n_steps, self.chain_rows, cost, replace(setup, objective=MAP()))
        start = singletons(positions) if self.start == "singletons" else canonical([positions])
        draws = exploration.run(shared, observations, start)

        ard = len(positions) <= MAX_INPUTS_WITH_ARD if self.ard is None else self.ard
        model = partitioned(
            model_of(PartitionKernel(shape, names, ard=ard)), kernel_of(draws.tuned.model).partition
        )
        params = draws.tuned.per_input_params(model, names)
        # The prior draws each length scale towards the shared one.
        drawn = (
            replace(p, median=params[p.name]) if p.role == "length_scale" else p for p in model.parameters
        )
        loss = ExactLoss(
            replace(model, parameters=tuple(drawn)).started_at(params), setup.objective, observations
        )

        others, notes = draws.candidates(self.n_models)[1:], draws.notes
        affordable = max(int(AVERAGING_WORK / (loss.n_rows**2 * max(len(positions), 10))), 1)
        if len(others) >= affordable:
            notes.append(
                f"At this size only {affordable} of the {len(others) + 1} partitions drawn were weighed."
            )
        return Tuning(
            loss,
            lambda theta, latest: _weighed(Posterior.at(loss, theta, latest), others[: affordable - 1], cost),
            lambda mixture: [_in_words(mixture, names), *notes],
        )

    def _check(self, n_inputs: int) -> None:
        require_count("n_steps", self.n_steps, 0, MAX_TRIALS)
        require_count("n_models", self.n_models, 1)
        require_count("chain_rows", self.chain_rows, 20, MAX_CHAIN_ROWS)
        require_number("merge_cost", self.merge_cost or 0.0, 0)
        if self.start not in STARTS:
            raise unknown_name("start", self.start, STARTS)
        if n_inputs > MAX_INPUTS:
            raise InputError(
                f"An additive GP takes at most {MAX_INPUTS:,} inputs, but got {n_inputs:,}. "
                "Use KPLSRegressor (--model kpls)."
            )


class PartitionMixture(Mixture):
    """These GPs differ only in their partitions, and the likeliest comes first."""

    def __init__(self, members: Sequence[Posterior], log_weights: Array) -> None:
        super().__init__(members, log_weights)
        self.partitions = [kernel_of(gp.model).partition for gp in members]
        self.log_marginal_likelihood, self.jitter = members[0].log_marginal_likelihood, members[0].jitter


def _weighed(tuned: Posterior, others: Sequence[Partition], merge_cost: float) -> PartitionMixture:
    """Weigh `tuned`, and its like under the `others`, by their posterior probabilities."""
    gps = [tuned, *(Posterior(partitioned(tuned.model, p), tuned.values, tuned.observations) for p in others)]
    gps.sort(key=lambda gp: -log_posterior(gp, merge_cost))
    log_weights = np.array([log_posterior(gp, merge_cost) for gp in gps])
    count = np.count_nonzero(log_weights >= log_weights[0] - NEGLIGIBLE_NATS)
    return PartitionMixture(gps[:count], log_weights[:count])


def _in_words(mixture: Predictive, names: list[str]) -> str:
    assert isinstance(mixture, PartitionMixture)
    groups = [" with ".join(names[j] for j in block) for block in mixture.partitions[0] if len(block) > 1]
    return f"Inputs that interact: {'; '.join(groups)}." if groups else "No inputs were found to interact."
