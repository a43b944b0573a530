"""Where restarts begin."""

import numpy as np

from hpsearch.gp.problem import Array, Problem


def random_starts(problem: Problem, count: int, seed: int) -> list[Array]:
    """Around the default start, as widely as each parameter's prior."""
    rng = np.random.default_rng(seed)
    spread = np.array([p.spread for p in problem.parameters])
    moves = rng.standard_normal((count, len(spread))) * spread
    return list((problem.start + moves).clip(problem.lower, problem.upper))
