"""The log marginal likelihood (Rasmussen and Williams 2006, eq. 5.8 and 5.9)."""

from dataclasses import dataclass

from scipy.linalg import blas

from hpsearch.gp.linalg.factor import Factor, cholesky, mean_coefficients
from hpsearch.gp.objectives.base import Objective, Score, gaussian
from hpsearch.gp.problem import Array


@dataclass(frozen=True)
class LML(Objective):
    """This objective is minus the log marginal likelihood, `r'Qr / 2 + logdet(K) / 2 + n log(2 pi) / 2`.

    Here `K` is the covariance of the `n` rows, `Q` its inverse, and `r` the target less its mean.

    Attributes
    ----------
    name : str
        The name "lml", by which `objective=` takes it too.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(objective=hpsearch.objectives.LML())
    >>> model.fit(*hpsearch.problems.example(n=80)).q2_ > 0.9
    True
    """

    name = "lml"
    is_likelihood = True

    def score(self, C: Array, targets: Array, scale: float | None) -> Score:
        return likelihood_score(Factor(cholesky(C), targets), scale)


@dataclass(frozen=True)
class MAP(LML):
    """The default objective is `LML` with a weak prior, which keeps a few rows from being over-interpreted.

    Attributes
    ----------
    name : str
        The name "map", by which `objective=` takes it too.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(objective=hpsearch.objectives.MAP())
    >>> model.fit(*hpsearch.problems.example(n=80)).q2_ > 0.9
    True
    """

    name = "map"
    has_prior = True


def likelihood_score(factor: Factor, scale: float | None) -> Score:
    a, squares = factor.solve(mean_coefficients(factor.moments))
    value, found, slope = gaussian(squares, factor.log_determinant, len(a), scale)
    return Score(value, found, slope, lambda: likelihood_weights(factor, a, found), factor, a)


def likelihood_weights(factor: Factor, a: Array, scale: float) -> Array:
    """Return `(Q - a a' / scale) / 2`."""
    W = blas.dsyr(-1 / scale, a, a=factor.inverse(), lower=True, overwrite_a=True)
    W *= 0.5
    return W
