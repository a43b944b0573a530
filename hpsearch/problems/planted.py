"""Problems with a planted truth to recover: length scales, relevant inputs or additive groups."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from hpsearch.errors import InputError, unknown_name
from hpsearch.problems.problem import SyntheticProblem, cube

# Degrees of freedom, 2 nu, of the Student t that is each kernel's spectral density.
_DEGREES_OF_FREEDOM = {"rbf": None, "matern12": 1, "matern32": 3, "matern52": 5}
_ROWS_AT_ONCE = 512


def sines(length_scales: ArrayLike = 1.0) -> SyntheticProblem:
    """This function is `sum(sin(x_i / l_i)) / sqrt(d)` on [0, 2 pi].

    Parameters
    ----------
    length_scales : float or array of shape (n_inputs,), default 1
        The `l_i`, which set how fast each input's effect varies. They are not those of any kernel.

    Returns
    -------
    SyntheticProblem
        The function with its bounds.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problems.sines([0.5, 2.0]).n_inputs
    2
    """
    scales = _positive(length_scales)
    d = len(scales)
    return SyntheticProblem(
        f"sines-{d}",
        cube(0, 2 * np.pi, d),
        function=lambda X: np.sin(X / scales).sum(axis=1) / np.sqrt(d),
        derivatives=lambda X: np.cos(X / scales) / scales / np.sqrt(d),
        length_scales=scales,
        partition=[[i] for i in np.flatnonzero(np.isfinite(scales)).tolist()],
    )


def gp_draw(
    length_scales: ArrayLike, kernel: str = "rbf", seed: int = 0, n_features: int = 2048
) -> SyntheticProblem:
    """Draw one function on [0, 1] from a GP with unit variance and known length scales.

    It is a sum of random Fourier features (Rahimi and Recht 2007), so it has a value everywhere.

    Parameters
    ----------
    length_scales : array of shape (n_inputs,)
        One for each input. An infinite one makes its input irrelevant.
    kernel : {"rbf", "matern12", "matern32", "matern52"}, default "rbf"
        The covariance of the GP.
    seed : int, default 0
        One seed gives related functions for related length scales.
    n_features : int, default 2048
        The number of Fourier features.

    Returns
    -------
    SyntheticProblem
        The function with its bounds.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problems.gp_draw([0.3, float("inf"), 1.0]).partition
    [[0, 2]]
    """
    if kernel not in _DEGREES_OF_FREEDOM:
        raise unknown_name("kernel", kernel, _DEGREES_OF_FREEDOM)
    scales = _positive(length_scales)
    random = np.random.RandomState([seed, 1])  # a stream apart from that of sample(seed=seed)
    frequencies = random.normal(size=(len(scales), n_features)) / scales[:, None]
    if freedom := _DEGREES_OF_FREEDOM[kernel]:
        frequencies *= np.sqrt(freedom / random.chisquare(freedom, n_features))
    phases = random.uniform(0, 2 * np.pi, n_features)
    amplitudes = random.rayleigh(size=n_features) / np.sqrt(n_features)

    def function(X: np.ndarray) -> np.ndarray:
        chunks = np.array_split(X, len(X) // _ROWS_AT_ONCE + 1)
        return np.concatenate([np.cos(chunk @ frequencies + phases) @ amplitudes for chunk in chunks])

    return SyntheticProblem(
        f"gp-{kernel}-{len(scales)}",
        cube(0, 1, len(scales)),
        function,
        length_scales=scales,
        partition=[np.flatnonzero(np.isfinite(scales)).tolist()],
    )


def friedman(n_inputs: int = 5) -> SyntheticProblem:
    """Friedman's (1991) function depends on the first five inputs, on [0, 1].

    Parameters
    ----------
    n_inputs : int, default 5
        The number of inputs. Those after the fifth are irrelevant.

    Returns
    -------
    SyntheticProblem
        The function with its bounds.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problems.friedman(10).partition
    [[0, 1], [2], [3], [4]]
    """
    if n_inputs < 5:
        raise InputError(f"Friedman's function needs at least 5 inputs, received {n_inputs}.")

    def function(X: np.ndarray) -> np.ndarray:
        a, b, c, d, e = X[:, :5].T
        return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e

    return SyntheticProblem(
        f"friedman-{n_inputs}", cube(0, 1, n_inputs), function, 0.0, partition=[[0, 1], [2], [3], [4]]
    )


def planted_partition(sizes: Sequence[int] = (3, 3, 2, 2)) -> SyntheticProblem:
    """This function is a sum over blocks of inputs on [-1, 1], in each of which all the inputs interact.

    A block adds a ridge, `sin(2 sum(x) / sqrt(size) + 1)`, and a product, `prod(sqrt(2) sin(pi x / 2))`.
    The product has unit variance and no part in fewer inputs, so no finer partition explains it.

    Parameters
    ----------
    sizes : sequence of int, default (3, 3, 2, 2)
        The number of consecutive inputs in each block.

    Returns
    -------
    SyntheticProblem
        The function with its bounds.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problems.planted_partition([2, 1]).partition
    [[0, 1], [2]]
    """
    if not sizes or min(sizes) < 1:
        raise InputError(f"Block sizes must be 1 or more, received {list(sizes)}.")
    blocks = [block.tolist() for block in np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])]

    def effect(X: np.ndarray) -> np.ndarray:
        ridge = np.sin(2 * X.sum(axis=1) / np.sqrt(X.shape[1]) + 1)
        return ridge + (np.sqrt(2) * np.sin(np.pi * X / 2)).prod(axis=1)

    return SyntheticProblem(
        "planted-" + "+".join(map(str, sizes)),
        cube(-1, 1, sum(sizes)),
        function=lambda X: np.sum([effect(X[:, block]) for block in blocks], axis=0),
        partition=blocks,
    )


def _positive(length_scales: ArrayLike) -> np.ndarray:
    scales = np.atleast_1d(np.asarray(length_scales, dtype=float))
    if scales.ndim != 1 or not (scales > 0).all():
        raise InputError(f"Expected one positive length scale for each input, received {length_scales!r}.")
    return scales
