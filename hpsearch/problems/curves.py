"""Problems whose inputs include curves, from Betancourt, Bachoc and Klein (2020)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from hpsearch.errors import InputError

CURVE_LENGTHS = {"f1": 10, "f2": 22}


@dataclass(frozen=True)
class CurveProblem:
    """This is a noise-free function of scalars x1, x2, ... and two curves f1 and f2, all within [0, 1].

    Call it with a table for the value of each row.

    Attributes
    ----------
    name : str
        The problem's name.
    scalars : list of str
        The columns of the scalars, of which there are `n_scalars`.
    curves : dict of str to list of str
        The columns of each curve, as the option `curves=` takes them.
    n_levels : int
        Each scalar has this many levels in the published design.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.bb3()
    >>> problem.scalars, list(problem.curves)
    (['x1', 'x2'], ['f1', 'f2'])
    """

    name: str
    n_scalars: int
    n_levels: int
    function: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] = field(repr=False)

    @property
    def scalars(self) -> list[str]:
        return [f"x{j + 1}" for j in range(self.n_scalars)]

    @property
    def curves(self) -> dict[str, list[str]]:
        """Each curve has these columns."""
        return {name: [f"{name}_{i + 1}" for i in range(k)] for name, k in CURVE_LENGTHS.items()}

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        return self.function(*(X[names].to_numpy(float) for names in (self.scalars, *self.curves.values())))

    def published(self) -> tuple[pd.DataFrame, pd.Series]:
        """Give the table of the funGp manual: a grid of the scalars, and curves from R's `set.seed(100)`.

        Returns
        -------
        X : DataFrame
            The inputs.
        y : Series
            The target.

        Examples
        --------
        >>> from hpsearch import problems
        >>> problems.bb3().published()[0].shape
        (25, 34)
        """
        grid = np.array(list(product(np.linspace(0, 1, self.n_levels), repeat=self.n_scalars)))[:, ::-1]
        points = r_uniform(len(grid) * sum(CURVE_LENGTHS.values()), seed=100).reshape(-1, len(grid)).T
        return self._table(np.hstack([grid, points]))

    def sample(self, n: int, noise: float = 0.0, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
        """Draw a table of uniform rows and their values.

        Parameters
        ----------
        n : int
            The number of rows.
        noise : float, default 0
            The standard deviation of the Gaussian noise that is added to the values.
        seed : int, default 0
            The same seed gives the same rows.

        Returns
        -------
        X : DataFrame
            The inputs.
        y : Series
            The target.

        Examples
        --------
        >>> from hpsearch import problems
        >>> problems.bb3().sample(10)[0].shape
        (10, 34)
        """
        if n < 1 or noise < 0:
            raise InputError(f"Expected n >= 1 and noise >= 0, received n={n} and noise={noise}.")
        random = np.random.RandomState(seed)
        X, y = self._table(random.uniform(size=(n, self.n_scalars + sum(CURVE_LENGTHS.values()))))
        return X, y + noise * random.normal(size=n)

    def _table(self, values: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
        points = [name for names in self.curves.values() for name in names]
        X = pd.DataFrame(values, columns=self.scalars + points)
        return X, pd.Series(self(X), name="y")


def r_uniform(count: int, seed: int) -> np.ndarray:
    """Return what R's `runif(count)` gives after `set.seed(seed)`.

    R fills the Mersenne Twister's state from a linear congruential generator, after 51 of its values.
    """
    states = [seed]
    for _ in range(51 + 624):
        states.append((69069 * states[-1] + 1) % 2**32)
    twister = np.random.MT19937()
    twister.state = {
        "bit_generator": "MT19937",
        "state": {"key": np.array(states[-624:], dtype=np.uint32), "pos": 624},
    }
    return twister.random_raw(count) / 2**32


def _times(curves: np.ndarray) -> np.ndarray:
    return np.linspace(0, 1, curves.shape[1])


def _bb3(x: np.ndarray, f1: np.ndarray, f2: np.ndarray) -> np.ndarray:
    return x[:, 0] + 2 * x[:, 1] + 4 * np.mean(_times(f1) * f1, axis=1) + f2.mean(axis=1)


def _bb7(x: np.ndarray, f1: np.ndarray, f2: np.ndarray) -> np.ndarray:
    (x1, x2, x3, x4, x5), pi = x.T, np.pi
    valley = (x2 + 4 * x3 - 5 * x1**2 / (4 * pi**2) + 5 * x1 / pi - 6) ** 2
    ripple = 10 * (1 - 1 / (8 * pi)) * np.cos(x1) * x2**2 * x5**3
    early = 42 * np.sin(x4) * np.mean(15 * (1 - _times(f1)) * f1 - 5, axis=1)
    late = pi * ((x1 * x5 + 5) / 5 + 15) * np.mean(15 * _times(f2) * f2, axis=1)
    return valley + ripple + 10 + 4 * pi / 3 * (early + late)


def bb3() -> CurveProblem:
    """This function is linear in two scalars and in weighted means of the two curves.

    Returns
    -------
    CurveProblem
        The function, which was published on 25 rows.

    Examples
    --------
    >>> from hpsearch import problems
    >>> X, y = problems.bb3().published()
    >>> len(y)
    25
    """
    return CurveProblem("bb3", 2, 5, _bb3)


def bb7() -> CurveProblem:
    """This function, like Branin's, has five scalars that interact with the two curves.

    Returns
    -------
    CurveProblem
        The function, which was published on 32 rows.

    Examples
    --------
    >>> from hpsearch import problems
    >>> X, y = problems.bb7().published()
    >>> len(y)
    32
    """
    return CurveProblem("bb7", 5, 2, _bb7)
