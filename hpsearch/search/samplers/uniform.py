"""This sampler does random search."""

from hpsearch.search.samplers.cube import CubeSampler


class RandomSampler(CubeSampler):
    """This draws each parameter uniformly on its scale. Unlike Optuna's, it repeats no point on resuming."""
