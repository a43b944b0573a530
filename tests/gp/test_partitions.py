import math
from collections import Counter

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from hpsearch.gp import kernels
from hpsearch.gp.averaging.partitions.chain import Chain
from hpsearch.gp.averaging.partitions.evidence import PartitionEvidence, partitioned
from hpsearch.gp.averaging.partitions.kernel import PartitionKernel, canonical, singletons
from hpsearch.gp.averaging.partitions.screening import pair_affinity
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.linalg.gram import covariance
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import LML
from hpsearch.gp.observations import observe

BLOCKS = ((0, 2), (1,), (3,))


def all_partitions(items):
    if not items:
        return [()]
    first, found = items[0], []
    for rest in all_partitions(items[1:]):
        found.append(canonical([(first,), *rest]))
        found += [canonical([(first, *block), *(b for b in rest if b != block)]) for block in rest]
    return found


def by_hand(partition, X, scales):
    squares = ((X[:, None] - X) / scales) ** 2
    return sum(len(block) / X.shape[1] * np.exp(-squares[..., block].sum(axis=2) / 2) for block in partition)


def distance_from(exact, states):
    """Total variation."""
    counts = Counter(states)
    return sum(abs(counts[partition] / len(states) - p) for partition, p in exact.items()) / 2


def table(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, 4))
    observations, _ = observe(X, np.sin(2 * X[:, 0] * X[:, 2]) + X[:, 1] + 0.3 * rng.normal(size=n))
    return observations


def test_the_kernel_is_the_weighted_sum_over_blocks():
    rows, scales = table(130), np.array([0.5, 1.0, 0.02, 3.0])
    kernel = PartitionKernel(kernels.RBF(), range(4), ard=True).bind(Inputs.of(rows.X, rows.y)).over(BLOCKS)
    expected = by_hand(BLOCKS, rows.X, scales)
    np.testing.assert_allclose(covariance(kernel, scales, rows.X), expected, atol=1e-13)
    np.testing.assert_allclose(covariance(kernel, scales, rows.X[:7], rows.X), expected[:7], atol=1e-13)


@pytest.mark.parametrize("ard", [False, True])
@pytest.mark.parametrize("shape", [kernels.RBF, kernels.Matern12, kernels.Matern52])
def test_gradients_match_finite_differences(shape, ard):
    rows = table(120)
    rows.X[:, 2] = np.round(rows.X[:, 2]) + 1
    inputs = Inputs.of(rows.X, rows.y, categorical=np.arange(4) == 2)
    loss = ExactLoss(
        partitioned(Model.of(PartitionKernel(shape(), range(4), ard=ard), inputs, rows), BLOCKS), LML(), rows
    )
    steps = 1e-5 * np.eye(len(loss.start))
    numeric = [(loss.value(loss.start + h) - loss.value(loss.start - h)) / 2e-5 for h in steps]
    np.testing.assert_allclose(loss.value_and_grad(loss.start)[1], numeric, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("merge_cost", "guided"), [(0.0, False), (1.0, True)])
def test_the_chain_matches_exact_enumeration_of_four_inputs(merge_cost, guided):
    rows, scale, noise = table(20), 1.5, 0.2
    inputs = Inputs.of(rows.X, rows.y)
    model = Model.of(
        PartitionKernel(kernels.RBF(), range(4), ard=False), inputs, rows, mean="zero", signal_variance=1
    )
    evidence = PartitionEvidence(Posterior(model, np.array([scale, noise, 1.0]), rows), merge_cost)
    density = {}
    for partition in all_partitions([0, 1, 2, 3]):
        K = by_hand(partition, rows.X, scale * rows.X.std(axis=0)) + noise * np.eye(len(rows))
        likelihood = multivariate_normal(cov=K).pdf(rows.y - rows.y.mean())
        density[partition] = likelihood * math.exp(merge_cost * len(partition))
    exact = {partition: value / sum(density.values()) for partition, value in density.items()}
    assert len(exact) == 15
    assert max(exact.values()) < 0.6  # or a chain that stood still would pass

    affinity = 3 * guided * pair_affinity(rows.X, rows.y, [0, 1, 2, 3])
    chain = Chain(singletons(range(4)), affinity, np.random.default_rng(0))
    assert distance_from(exact, [chain.step(evidence.log_density) for _ in range(50_000)]) < 0.03


def test_without_data_the_chain_visits_every_partition_equally():
    partitions = all_partitions([0, 1, 2, 3])
    chain = Chain(((0, 1, 2, 3),), np.zeros((4, 4)), np.random.default_rng(0))
    states = [chain.step(lambda partition: 0.0) for _ in range(15_000)]
    assert distance_from(dict.fromkeys(partitions, 1 / 15), states) < 0.03


def test_screening_ranks_the_interacting_pair_first():
    X = np.random.default_rng(0).normal(size=(600, 40))
    affinity = pair_affinity(X, X[:, 7] * X[:, 31], list(range(1, 40)))
    assert np.unravel_index(affinity.argmax(), affinity.shape) == (7, 31)
    assert not affinity[0].any()
