"""From a GP with no interactions to the partitions that the data favours."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from hpsearch.gp.averaging.partitions.chain import Chain
from hpsearch.gp.averaging.partitions.evidence import PartitionEvidence, kernel_of, log_posterior, partitioned
from hpsearch.gp.averaging.partitions.kernel import Partition, canonical, singletons
from hpsearch.gp.averaging.partitions.screening import pair_affinity
from hpsearch.gp.inference.base import Setup
from hpsearch.gp.inference.exact.inference import fit_single_start
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array

ROWS_PER_INPUT = 10  # with fewer, the inputs' own effects could explain any interaction away
STEPS_BETWEEN_TUNINGS = 25
MUCH_NOISE = 0.25  # of the variance
DETAILED_START = {"length_scale": 0.1, "noise_ratio": 1.0}


@dataclass
class Draws:
    tuned: Posterior
    """This GP is tuned on all rows, with the best partition."""
    draws: list[Partition]
    """These are the chain's state at each step after its burn-in."""
    notes: list[str] = field(default_factory=list)

    def candidates(self, n_models: int) -> list[Partition]:
        """Return the best partition, then the rest of `n_models` evenly spaced draws, commonest first."""
        spaced = np.linspace(len(self.draws) - 1, 0, min(n_models, len(self.draws))).round().astype(int)
        drawn = [partition for partition, _ in Counter(self.draws[k] for k in spaced).most_common()]
        return list(dict.fromkeys([kernel_of(self.tuned.model).partition, *drawn]))[:n_models]


@dataclass
class Exploration:
    """The first half of the steps is burn-in, during which the shared parameters follow the partition.
    They are then held still, so that the second half is an exact chain."""

    n_steps: int
    max_rows: int
    merge_cost: float
    setup: Setup

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.setup.seed)

    def run(self, model: Model, observations: Observations, start: Partition) -> Draws:
        """The `model` is that of singletons with one shared length scale."""
        plain = self._without_interactions(model, observations)
        positions = kernel_of(plain.model).positions
        affinity = pair_affinity(plain.observations.X, plain.a / (np.abs(plain.a).max() or 1.0), positions)
        ranked = sorted(positions, key=lambda j: -affinity[j].max())
        free = set(ranked[: max(self.max_rows // ROWS_PER_INPUT, 2)])
        if len(free) == len(positions) and len(plain.a) <= self.max_rows:
            return self._walk(plain, start, affinity)
        return self._walk_on_part(plain, start, affinity, free)

    def _without_interactions(self, model: Model, observations: Observations) -> Posterior:
        """What smooth effects leave as noise may be fine detail, which lies in another basin."""
        smooth = fit_single_start(model.started_at({}), observations, self.setup)
        if smooth.noise_variance < MUCH_NOISE * observations.y.var():
            return smooth
        detailed = fit_single_start(model.started_at(DETAILED_START), observations, self.setup)
        return max(smooth, detailed, key=lambda gp: gp.log_marginal_likelihood)

    def _walk(self, tuned: Posterior, start: Partition, affinity: Array) -> Draws:
        chain, burn_in = Chain(start, affinity, self.rng), self.n_steps // 2
        states: list[Partition] = []
        with threads_for(len(tuned.a)):
            evidence = PartitionEvidence(self._tuned_to(start, tuned), self.merge_cost)
            while len(states) < self.n_steps and self.setup.time_left > 0:
                states.append(chain.step(evidence.log_density))
                due = len(states) == burn_in or (
                    len(states) < burn_in and not len(states) % STEPS_BETWEEN_TUNINGS
                )
                if due and (tuned := self._tuned_to(chain.partition, evidence.tuned)) is not evidence.tuned:
                    evidence = PartitionEvidence(tuned, self.merge_cost)
            draws = states[burn_in:] or [chain.partition]
            best = self._tuned_to(max(dict.fromkeys(draws), key=evidence.log_density), evidence.tuned)
        cut_short = f"The time ran out after {len(states)} of the chain's {self.n_steps} steps."
        return Draws(best, draws, [cut_short] if len(states) < self.n_steps else [])

    def _walk_on_part(self, plain: Posterior, start: Partition, affinity: Array, free: set[int]) -> Draws:
        """Walk on some rows and the `free` inputs.

        All rows then judge its best partition against singletons.
        """
        positions = kernel_of(plain.model).positions
        held = singletons(set(positions) - free)
        part = self._part_of(plain, held, singletons(free))
        found = self._walk(part, canonical(filter(None, (free & set(block) for block in start))), affinity)
        best = self._tuned_to(canonical(kernel_of(found.tuned.model).partition + held), plain)
        notes = found.notes
        if len(part.a) < len(plain.a):
            notes.append(
                f"The chain saw {len(part.a):,} of the {len(plain.a):,} distinct rows (chain_rows); "
                "the partitions it drew were weighed and fitted on all."
            )
        if held:
            notes.append(
                f"Interactions were sought among the {len(free)} of {len(positions)} inputs that showed most "
                "sign of one. Raise chain_rows to take in more."
            )
        tuned = max(plain, best, key=lambda gp: log_posterior(gp, self.merge_cost))
        return Draws(tuned, [canonical(draw + held) for draw in found.draws], notes)

    def _part_of(self, plain: Posterior, held: Partition, free: Partition) -> Posterior:
        """Return a GP of the `free` inputs on a sample of the rows, less the fitted effects of the `held`."""
        part = plain.observations.take(np.sort(self.rng.permutation(len(plain.a))[: self.max_rows]))
        if held:
            effects = (
                partitioned(plain.model, held).correlations(plain.values, part.X, plain.observations.X)
                @ plain.a
            )
            part = replace(part, y=part.y - effects * len(held) / len(held + free))
        return fit_single_start(partitioned(plain.model, free).started_at(plain.params), part, self.setup)

    def _tuned_to(self, partition: Partition, gp: Posterior) -> Posterior:
        if partition == kernel_of(gp.model).partition:
            return gp
        model = partitioned(gp.model, partition).started_at(gp.params)
        return fit_single_start(model, gp.observations, self.setup)
