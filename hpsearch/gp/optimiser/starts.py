"""Where restarts begin."""

import numpy as np

from hpsearch.gp.problem import Array, Problem

WIDTH_IN_SPREADS = 2.0


def random_starts(problem: Problem, count: int, seed: int) -> list[Array]:
    """Return the parameters' own probes, then draws around the default start, wider than the prior."""
    moves = list(np.log([p.probes for p in problem.parameters]).T[:count])
    moves = [move for move in moves if move.any()]
    if count > len(moves):
        spread = WIDTH_IN_SPREADS * np.array([p.spread for p in problem.parameters])
        moves += list(np.random.default_rng(seed).standard_normal((count - len(moves), len(spread))) * spread)
    if (
        count and (problem.default_start != problem.start).any()
    ):  # a poor start of the user's must not be the end
        moves.insert(0, np.zeros_like(problem.default_start))
    return [(problem.default_start + move).clip(problem.lower, problem.upper) for move in moves]
