"""The thesis's data and model. The defaults of these functions are its baseline, which each sweep varies."""

import argparse
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from hpsearch import GPRegressor, kernels, problems
from studies import sweeping

SEEDS = (24, 85, 39, 22, 93, 59, 98, 84, 11, 48)
OBJECTIVES = ["lml", "clml", "loo"]
NO_NOISE, BOUNDS, TOL = 1e-10, (0.01, 100.0), 1e-6
TEST_POINTS = np.linspace(0, 2 * np.pi, 500)[:, None]


def sine(rows: int, seed: int, noise: float = NO_NOISE, feature_scale: float = 1.0) -> tuple:
    """`noise` is the standard deviation of what is added, and yet the variance that the model assumes."""
    return problems.sines(feature_scale).sample(rows, noise, seed, design="sorted")


def sine_with_test(rows: int, seed: int, noise: float = NO_NOISE) -> tuple:
    return *sine(rows, seed, noise), TEST_POINTS, problems.sines()(TEST_POINTS)


def two_sines(rows: int, seed: int, noise: float = NO_NOISE, feature_scale: float = 1.0) -> tuple:
    return problems.sines([1.0, feature_scale]).sample(rows, noise, seed)


def four_sines(rows: int, seed: int) -> tuple:
    return problems.sines([0.5, 1.0, 2.0, 3.0]).sample(rows, NO_NOISE, seed)


def model(noise: float = NO_NOISE, start: float = 1.0) -> GPRegressor:
    kernel = kernels.RBF(kernels.Bounded(*BOUNDS, start), ard=True)
    return GPRegressor(
        kernel,
        objective="lml",
        noise=noise,
        signal_variance=1.0,
        mean="zero",
        normalize=False,
        n_restarts=1,
        tol=TOL,
    )


class Experiments:
    """Runs the sweeps, each in a database for each objective, and counts their fits.

    Jobs take whole sweeps: these are so short that starting workers for each would cost what they save.
    """

    def __init__(self, args: argparse.Namespace) -> None:
        self.jobs = 1 if args.scheduler else args.jobs
        self.args, self.fits, self.largest = argparse.Namespace(**vars(args) | {"jobs": 1}), 0, 0
        self.seeds = SEEDS[:1] if args.quick else SEEDS

    def run(self, name: str, data: Any, **over: Any) -> pd.DataFrame:
        if self.args.quick:
            over = {setting: values[1:2] or values for setting, values in over.items()}
        sweep = delayed(sweeping.sweep)
        parts = Parallel(self.jobs)(
            sweep(self.args, f"{name}, {each}", data, {"objective": each, **over}, model, seeds=self.seeds)
            for each in reversed(OBJECTIVES)  # the slowest first
        )
        return pd.concat(map(self._counted, reversed(parts)))

    def sweep(self, name: str, *declaration: Any, **more: Any) -> pd.DataFrame:
        return self._counted(sweeping.sweep(self.args, name, *declaration, **more))

    def _counted(self, runs: pd.DataFrame) -> pd.DataFrame:
        self.fits, self.largest = self.fits + len(runs), max(self.largest, len(runs))
        one_input = "length_scale[x1]" not in runs
        return runs.rename(columns={"length_scale[x0]": "length scale"}) if one_input else runs
