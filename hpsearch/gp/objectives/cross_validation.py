"""Objectives that score each block of rows by its prediction from all the others."""

import math
from dataclasses import dataclass

import numpy as np

from hpsearch.checks import whole
from hpsearch.errors import InputError
from hpsearch.gp.linalg.factor import Factor, cholesky
from hpsearch.gp.linalg.held_out import Blocks, HeldOut, single_rows
from hpsearch.gp.objectives.base import MIN_SIGNAL_VARIANCE, Objective, Score, gaussian
from hpsearch.gp.problem import Array


@dataclass(frozen=True)
class LOO(Objective):
    """This objective is the mean squared leave-one-out error.

    It is searched as its logarithm, since it can be as small as 1e-14. It cannot see the signal variance,
    which is therefore set so that standardised residuals have variance 1.

    Attributes
    ----------
    name : str
        The name "loo", by which `objective=` takes it too.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(objective=hpsearch.objectives.LOO())
    >>> model.fit(*hpsearch.problems.example(n=80)).q2_ > 0.9
    True
    """

    name = "loo"

    def score(self, C: Array, targets: Array, scale: float | None) -> Score:
        factor = Factor(cholesky(C), targets)
        held_out = HeldOut(factor, single_rows(len(C)))
        errors, variances = held_out.residuals[0], held_out.covariances[0][:, 0]
        total = max(float(np.square(errors).sum()), MIN_SIGNAL_VARIANCE)
        calibrated = max(float(np.mean(errors**2 / variances)), MIN_SIGNAL_VARIANCE)

        def weights() -> Array:
            roots = np.abs(errors) * np.sqrt(2 * variances / total)
            return held_out.weights([roots[..., None]], [2 * errors * variances / total])

        return Score(math.log(total / len(C)), calibrated, 0.0, weights, factor)

    def nats_per_unit(self, n_rows: int) -> float:
        return n_rows / 2

    def reported(self, value: float) -> float:
        return math.exp(value)


@dataclass(frozen=True)
class LOODensity(Objective):
    """This objective is minus the sum of each row's log density given all the others.

    Attributes
    ----------
    name : str
        The name "loo_density", by which `objective=` takes it too.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(objective=hpsearch.objectives.LOODensity())
    >>> model.fit(*hpsearch.problems.example(n=80)).q2_ > 0.9
    True
    """

    name = "loo_density"

    def blocks(self, n_rows: int) -> Blocks:
        return single_rows(n_rows)

    def score(self, C: Array, targets: Array, scale: float | None) -> Score:
        factor = Factor(cholesky(C), targets)
        held_out = HeldOut(factor, self.blocks(len(C)))
        batches = list(zip(held_out.blocks, held_out.residuals, held_out.covariances, strict=True))
        squares = sum(float((errors * held_out.a[rows]).sum()) for rows, errors, _ in batches)
        log_determinant = sum(float(np.linalg.slogdet(V)[1].sum()) for _, _, V in batches)
        value, found, slope = gaussian(squares, log_determinant, len(C), scale)

        def weights() -> Array:
            spreads = [(e[:, :, None] * e[:, None, :] / found + V) / 2 for _, e, V in batches]
            return held_out.weights([_root(S) for S in spreads], [e / found for _, e, _ in batches])

        return Score(value, found, slope, weights, factor)


@dataclass(frozen=True)
class KFold(LOODensity):
    """This objective is minus the sum of each random fold's joint log density given the other folds.

    Parameters
    ----------
    n_folds : int, default 5
        The number of folds, which is at least 2.
    seed : int, default 0
        The seed of the folds, which are the same at every evaluation.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(objective=hpsearch.objectives.KFold(10))
    >>> model.fit(*hpsearch.problems.example(n=80)).q2_ > 0.9
    True
    """

    n_folds: int = 5
    seed: int = 0
    name = "kfold"

    def __post_init__(self) -> None:
        if not (whole(2).admits(self.n_folds) and whole(0).admits(self.seed)):
            raise InputError(f"KFold needs at least 2 folds and a whole seed from 0, but got {self}.")

    def blocks(self, n_rows: int) -> Blocks:
        shuffled = np.random.default_rng(self.seed).permutation(n_rows)
        folds = np.array_split(shuffled, min(self.n_folds, n_rows))
        return [np.array([f for f in folds if len(f) == size]) for size in sorted({len(f) for f in folds})]


def _root(matrices: Array) -> Array:
    """Take the root by eigenvalues: rounding can leave a fold's covariance too singular for Cholesky."""
    eigenvalues, vectors = np.linalg.eigh(matrices)
    return vectors * np.sqrt(eigenvalues.clip(0.0))[:, None, :]
