"""Metropolis-Hastings over partitions, by splits and merges (Gardner et al. 2017)."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from hpsearch.gp.averaging.partitions.kernel import Block, Partition, canonical
from hpsearch.gp.problem import Array


class Chain:
    """The chain splits or merges with probability 1/2 each, or whichever is possible.

    A split cuts one of the blocks by fair coins. A merge picks two blocks with odds of 1 plus the
    `affinity` between their inputs. That changes what is tried first, not what the chain converges to.
    """

    def __init__(self, start: Partition, affinity: Array, rng: np.random.Generator) -> None:
        self.partition, self.affinity, self.rng = start, affinity, rng
        self._merge_chances = lru_cache(maxsize=16)(self._chances_of_merging)

    def step(self, log_density: Callable[[Partition], float]) -> Partition:
        here = self.partition
        if sum(map(len, here)) < 2:
            return here
        splitting = self.rng.random() < _chance_of_split(here)
        there, first, second = self._split(here) if splitting else self._merge(here)
        finer, coarser = (there, here) if splitting else (here, there)
        odds = self._log_merge(finer, first, second) - _log_split(coarser, len(first) + len(second))
        gain = log_density(there) - log_density(here) + (odds if splitting else -odds)
        if gain > -self.rng.exponential():
            self.partition = there
        return self.partition

    def _split(self, partition: Partition) -> tuple[Partition, Block, Block]:
        divisible = [block for block in partition if len(block) > 1]
        block = divisible[self.rng.integers(len(divisible))]
        first: Block = ()
        while not 0 < len(first) < len(block):
            first = tuple(j for j in block if self.rng.random() < 0.5)
        second = tuple(j for j in block if j not in first)
        return canonical([*(other for other in partition if other != block), first, second]), first, second

    def _merge(self, partition: Partition) -> tuple[Partition, Block, Block]:
        reach = self._merge_chances(partition).cumsum()
        pair = divmod(int(reach.searchsorted(self.rng.random() * reach[-1], side="right")), len(partition))
        first, second = (partition[k] for k in pair)
        others = (block for block in partition if block not in (first, second))
        return canonical([*others, first + second]), first, second

    def _chances_of_merging(self, partition: Partition) -> Array:
        """Return the chance of merging each ordered pair of blocks."""
        membership = np.zeros((len(partition), len(self.affinity)))
        for row, block in zip(membership, partition, strict=True):
            row[list(block)] = 1.0
        odds = 1 + membership @ self.affinity @ membership.T
        np.fill_diagonal(odds, 0.0)
        return odds / odds.sum()

    def _log_merge(self, partition: Partition, first: Block, second: Block) -> float:
        chance = 2 * self._merge_chances(partition)[partition.index(first), partition.index(second)]
        return math.log((1 - _chance_of_split(partition)) * chance)


def _chance_of_split(partition: Partition) -> float:
    if len(partition) == 1:
        return 1.0
    return 0.5 if any(len(block) > 1 for block in partition) else 0.0


def _log_split(partition: Partition, size: int) -> float:
    """Return the log chance of one particular cut of a block of this size."""
    n_divisible = sum(len(block) > 1 for block in partition)
    return math.log(_chance_of_split(partition) / n_divisible) - math.log(2 ** (size - 1) - 1)
