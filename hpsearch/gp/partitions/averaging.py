"""The average of the GPs of several partitions."""

from collections.abc import Sequence

import numpy as np

from hpsearch.gp.mixture import Mixture
from hpsearch.gp.partitions.evidence import kernel_of, partitioned
from hpsearch.gp.partitions.exploration import log_posterior
from hpsearch.gp.partitions.kernel import Partition
from hpsearch.gp.posterior import Posterior

NEGLIGIBLE_NATS = 7.0  # a model this far behind the best has under a thousandth of its weight


class PartitionMixture(Mixture):
    """`tuned` and its like under the `others`, weighted by posterior probability, likeliest first."""

    def __init__(self, tuned: Posterior, others: Sequence[Partition], merge_cost: float) -> None:
        gps = [
            tuned,
            *(Posterior(partitioned(tuned.model, p), tuned.values, tuned.observations) for p in others),
        ]
        gps.sort(key=lambda gp: -log_posterior(gp, merge_cost))
        log_weights = np.array([log_posterior(gp, merge_cost) for gp in gps])
        count = np.count_nonzero(log_weights >= log_weights[0] - NEGLIGIBLE_NATS)
        super().__init__(gps[:count], log_weights[:count])
        self.partitions = [kernel_of(gp.model).partition for gp in gps[:count]]
        self.log_marginal_likelihood, self.jitter = gps[0].log_marginal_likelihood, gps[0].jitter
