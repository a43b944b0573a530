"""The one type that every synthetic problem has."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from hpsearch.checks import MAX_CELLS, require_count
from hpsearch.errors import InputError, unknown_name

RowFunction = Callable[[np.ndarray], np.ndarray]
DESIGNS = ("uniform", "sorted", "latin")


@dataclass(frozen=True, eq=False)
class SyntheticProblem:
    """A problem is a noise-free function on a box, with whatever is known to be true of it.

    Call it with rows for their values, or with a single point for its value.

    Parameters
    ----------
    name : str
        The name in tables and plots.
    bounds : ndarray of shape (n_inputs, 2)
        The lowest and the highest value of each input.
    function : callable
        It maps an array of rows to their values.
    minimum : float, optional
        The lowest value in the box.
    derivatives : callable, optional
        It maps an array of rows to their gradients.
    length_scales : ndarray of shape (n_inputs,), optional
        The length scales that the function was made with.
    partition : list of lists of int, optional
        The groups of inputs whose effects add up. An input in no group has no effect.
    input_names : tuple of str, optional
        The names of the inputs.

    Examples
    --------
    >>> import numpy as np
    >>> from hpsearch import problems
    >>> bowl = problems.SyntheticProblem("bowl", np.array([[-1.0, 1.0]]), lambda X: X[:, 0] ** 2)
    >>> bowl([[0.5], [1.0]]).tolist()
    [0.25, 1.0]
    """

    name: str
    bounds: np.ndarray = field(repr=False)
    function: RowFunction = field(repr=False)
    minimum: float | None = None
    derivatives: RowFunction | None = field(default=None, repr=False)
    length_scales: np.ndarray | None = field(default=None, repr=False)
    partition: list[list[int]] | None = field(default=None, repr=False)
    input_names: tuple[str, ...] | None = field(default=None, repr=False)

    @property
    def n_inputs(self) -> int:
        return len(self.bounds)

    def __call__(self, X: ArrayLike) -> np.ndarray:
        """Return the value at each row of `X`, or a single value for a single point."""
        values = self.function(self._rows(X))
        return values if np.ndim(X) == 2 else values[0]

    def gradient(self, X: ArrayLike) -> np.ndarray:
        """Compute the analytic gradient. A problem that has none refuses.

        Parameters
        ----------
        X : array of shape (n_rows, n_inputs) or (n_inputs,)
            The points.

        Returns
        -------
        ndarray
            The gradients, in the shape of `X`.

        Examples
        --------
        >>> from hpsearch import problems
        >>> problems.styblinski_tang(2).gradient([0.0, 1.0]).tolist()
        [2.5, -11.5]
        """
        if self.derivatives is None:
            raise InputError(f"The problem {self.name!r} has no analytic gradient.")
        return self.derivatives(self._rows(X)).reshape(np.shape(X))

    def sample(
        self, n: int, noise: float = 0.0, seed: int = 0, design: str = "uniform"
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw a table of random rows and their values.

        Parameters
        ----------
        n : int
            The number of rows.
        noise : float, default 0
            The standard deviation of the Gaussian noise that is added to the values.
        seed : int, default 0
            The same seed gives the same rows.
        design : {"uniform", "sorted", "latin"}, default "uniform"
            Uniform draws, the same sorted by their first input, or a Latin hypercube.

        Returns
        -------
        X : ndarray of shape (n, n_inputs)
            The inputs.
        y : ndarray of shape (n,)
            The target.

        Examples
        --------
        >>> from hpsearch import problems
        >>> X, y = problems.branin().sample(30, noise=0.1)
        >>> X.shape, y.shape
        ((30, 2), (30,))
        """
        if design not in DESIGNS:
            raise unknown_name("design", design, DESIGNS)
        if n < 1 or noise < 0:
            raise InputError(f"Expected n >= 1 and noise >= 0, received n={n} and noise={noise}.")
        require_count("n", n, 1, MAX_CELLS // self.n_inputs)
        # RandomState's stream is frozen, so a seed gives the same table under every NumPy version.
        random = np.random.RandomState(seed)
        unit = random.uniform(size=(n, self.n_inputs))
        if design == "sorted":
            unit = unit[np.argsort(unit[:, 0])]
        elif design == "latin":
            strata = random.uniform(size=unit.shape).argsort(axis=0)
            unit = (strata + unit) / n
        low, high = self.bounds.T
        X = low + (high - low) * unit
        return X, self.function(X) + noise * random.normal(size=n)

    def _rows(self, X: ArrayLike) -> np.ndarray:
        rows = np.atleast_2d(np.asarray(X, dtype=float))
        if rows.ndim != 2 or rows.shape[1] != self.n_inputs:
            raise InputError(
                f"The problem {self.name!r} expects rows of {self.n_inputs} inputs, "
                f"received the shape {np.shape(X)}."
            )
        return rows


def cube(low: float, high: float, n_inputs: int) -> np.ndarray:
    """Return the same bounds for every input."""
    if n_inputs < 1:
        raise InputError(f"A problem needs at least one input, received {n_inputs}.")
    return np.tile([float(low), float(high)], (n_inputs, 1))
