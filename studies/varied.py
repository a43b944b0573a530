"""A varied set of regression tasks, on which the defaults are judged."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hpsearch import problems
from studies.common import MATERIALS, Split, real_table

N_TEST = 500
# Each function, at each number of rows, with noise as a share of the function's standard deviation.
SYNTHETIC = {
    "borehole": (problems.borehole(), [(40, 0.0), (160, 0.0), (80, 0.1)]),
    "piston": (problems.piston(), [(70, 0.0), (300, 0.05)]),
    "OTL circuit": (problems.otl_circuit(), [(30, 0.0), (120, 0.02)]),
    "wing weight": (problems.wing_weight(), [(100, 0.0), (50, 0.1)]),
    "Branin": (problems.branin(), [(25, 0.0), (60, 0.1)]),
    "Hartmann-6": (problems.hartmann6(), [(60, 0.0), (300, 0.05)]),
    "Friedman 5": (problems.friedman(5), [(50, 0.0), (100, 0.2)]),
    "Friedman 20": (problems.friedman(20), [(200, 0.2)]),
    "Ackley 2": (problems.ackley(2), [(150, 0.0)]),
    "Holder table": (problems.holder_table(), [(250, 0.0)]),
    "Styblinski-Tang 4": (problems.styblinski_tang(4), [(200, 0.05)]),
    "Michalewicz 2": (problems.michalewicz(2), [(120, 0.02)]),
    "fast sine": (problems.sines(0.25), [(25, 0.3), (60, 0.0)]),
    "three sines": (problems.sines([0.4, 1.0, 3.0]), [(50, 0.2), (400, 0.3)]),
    "GP draw 2": (problems.gp_draw([0.1, 0.5]), [(40, 0.3), (100, 0.0)]),
    "GP draw 6": (problems.gp_draw([0.3, 0.5, 1, 1, 3, 10]), [(90, 0.1), (500, 0.3)]),
    "planted blocks": (problems.planted_partition(), [(250, 0.1)]),
}
REAL = {"yacht": 277, "energy": 691, "concrete": 500, "wine-red": 400, "power": 400, "protein": 400}


def synthetic_split(problem: problems.SyntheticProblem, n: int, noise: float, seed: int) -> Split:
    deviation = problem.sample(N_TEST, seed=seed)[1].std()
    X, y = problem.sample(n + N_TEST, noise=noise * deviation, seed=seed)
    return Split(X[:n], y[:n], X[n:], y[n:])


def real_split(data: Path, name: str, n: int | None, seed: int) -> Split:
    """`n` distinct settings to train on (by default 80% of them), and up to 1,000 others to test on.

    Exact duplicates are removed, and the replicates of a setting stay together.
    """
    table = np.unique(np.column_stack(real_table(data, name)), axis=0)
    X, y = table[:, :-1], table[:, -1]
    _, setting = np.unique(X, axis=0, return_inverse=True)
    rank = np.random.default_rng(seed).permutation(setting.max() + 1)[setting]
    n = n or int(0.8 * (setting.max() + 1))
    train, test = rank < n, (rank >= n) & (rank < n + 1000)
    return Split(X[train], y[train], X[test], y[test])


def tasks(data: Path | None, seed: int) -> Iterator[tuple[str, Split]]:
    """30 synthetic tasks, and 15 real ones if there is `data`."""
    for name, (problem, sizes) in SYNTHETIC.items():
        for n, noise in sizes:
            yield f"{name}, {n} rows, noise {noise}", synthetic_split(problem, n, noise, seed)
    if data is not None:
        for name, n in [*REAL.items(), *((name, 60) for name in REAL), *((name, None) for name in MATERIALS)]:
            split = real_split(data, name, n, seed)
            yield f"{name}, {len(split.y)} rows", split
