"""A cheap problem with a known minimum, and ways to look at what a search did."""

from dataclasses import dataclass

import numpy as np

from hpsearch.gp.problem import Parameter, Problem
from hpsearch.search.options import SearchOptions
from hpsearch.search.run import search

BLACK_BOX = ["grid", "random", "sobol", "tpe", "cmaes"]
OWN = ["gradient", "lbfgs", *BLACK_BOX]


@dataclass
class Point:
    value: float
    offset: np.ndarray

    def gradient(self):
        return np.sinh(self.offset)

    def derivatives(self):
        return self.gradient(), np.diag(1.3 * np.cosh(self.offset))


class Bowl(Problem):
    """Least, at zero, where theta is `centre`. Unfactorisable beyond `wall`; interrupted after `patience`."""

    def __init__(self, n=3, wall=np.inf, patience=np.inf):
        super().__init__([Parameter(f"p{i}", 1.0, 0.01, 10.0) for i in range(n)], n_rows=20)
        self.centre = np.linspace(-2.0, 1.0, n)
        self.wall, self.patience, self.calls = wall, patience, 0

    def evaluate(self, theta):
        if self.calls >= self.patience:
            raise KeyboardInterrupt
        self.calls += 1
        offset = theta - self.centre
        return Point(np.inf if np.any(theta > self.wall) else float(np.sum(np.cosh(offset) - 1)), offset)


def outline(study):
    """All that two runs of one search must agree on: everything but the times."""
    return [(t.number, t.state, t.values, t.params, t.user_attrs.get("gradient")) for t in study.trials]


def run_search(problem, sampler, starts=(), history=(), **options):
    return search(problem, SearchOptions(sampler, **options), starts=starts, history=history)
