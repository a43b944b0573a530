"""How probable a partition is, given the data and the kernel's parameters."""

import math
from dataclasses import replace
from functools import cache, lru_cache

from hpsearch.gp.averaging.partitions.kernel import Block, Partition, PartitionKernel
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.linalg.factor import NotFactorisable
from hpsearch.gp.linalg.gram import diagonal_of
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import LML
from hpsearch.gp.problem import Array

SPARE_BLOCKS = 8  # kept beside the current partition's


def kernel_of(model: Model) -> PartitionKernel:
    assert isinstance(model.kernel, PartitionKernel)
    return model.kernel


def partitioned(model: Model, partition: Partition) -> Model:
    return replace(model, kernel=kernel_of(model).over(partition))


def log_posterior(gp: Posterior, merge_cost: float) -> float:
    """Return that of the GP's partition, up to a constant."""
    return gp.log_marginal_likelihood + merge_cost * len(kernel_of(gp.model).partition)


class PartitionEvidence:
    """This is the log posterior of any partition, up to a constant, at the parameters of the GP `tuned`.

    The prior charges `merge_cost` nats for each block fewer. A move changes two blocks at most, so a
    covariance is that of `tuned` with a few terms exchanged. Recent terms are kept, as is every value.
    """

    def __init__(self, tuned: Posterior, merge_cost: float) -> None:
        self.tuned, self.merge_cost = tuned, merge_cost
        self._base = set(kernel_of(tuned.model).partition)
        self._base_matrix = tuned.model.unit_covariance(tuned.values, tuned.observations, keep=False).matrix
        self.n_inputs = sum(map(len, self._base))
        self._targets = tuned.model.mean.targets(tuned.observations.X, tuned.observations.y)
        self._noise = tuned.model.unit_noise(tuned.values, tuned.observations)
        self._term = lru_cache(self.n_inputs + SPARE_BLOCKS)(self._make_term)
        self.log_density = cache(self._log_density)

    def _log_density(self, partition: Partition) -> float:
        C = self._base_matrix.copy(order="F")
        for block in sorted(set(partition) - self._base):
            C += self._term(block)
        for block in sorted(self._base.difference(partition)):
            C -= self._term(block)
        diagonal_of(C)[:] = 1 + self._noise
        try:
            score = LML().score(C, self._targets, self.tuned.model.given_scale(self.tuned.values))
        except NotFactorisable:
            return -math.inf
        return self.merge_cost * len(partition) - score.value

    def _make_term(self, block: Block) -> Array:
        term = (
            partitioned(self.tuned.model, (block,))
            .gram(self.tuned.values, self.tuned.observations.X, keep=False)
            .matrix
        )
        term *= len(block) / self.n_inputs
        return term
