"""Random search."""

from hpsearch.search.samplers.cube import CubeSampler


class RandomSampler(CubeSampler):
    """Every parameter uniform on its own scale. Unlike Optuna's, it repeats no point when a study resumes."""
