"""The standard test functions of global optimisation, each to be minimised."""

import numpy as np

from hpsearch.problems.problem import SyntheticProblem, cube


def branin() -> SyntheticProblem:
    """Branin's function has two inputs and three equal minima.

    Returns
    -------
    SyntheticProblem
        The function with its bounds, and its minimum where that is known.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.branin()
    >>> problem.n_inputs, round(problem.minimum, 3)
    (2, 0.398)
    """

    def function(X: np.ndarray) -> np.ndarray:
        u, v = X.T
        valley = v - 5.1 / (4 * np.pi**2) * u**2 + 5 / np.pi * u - 6
        return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(u) + 10

    return SyntheticProblem("branin", np.array([[-5.0, 10.0], [0.0, 15.0]]), function, 5 / (4 * np.pi))


def hartmann6() -> SyntheticProblem:
    """Hartmann's function is four Gaussian wells in six inputs.

    Returns
    -------
    SyntheticProblem
        The function with its bounds, and its minimum where that is known.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.hartmann6()
    >>> problem.n_inputs, round(problem.minimum, 3)
    (6, -3.322)
    """
    depths = np.array([1.0, 1.2, 3.0, 3.2])
    steepness = np.array(
        [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ]
    )
    centres = 1e-4 * np.array(
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ]
    )

    def function(X: np.ndarray) -> np.ndarray:
        return -np.exp(-(steepness * (X[:, None] - centres) ** 2).sum(axis=2)) @ depths

    return SyntheticProblem("hartmann6", cube(0, 1, 6), function, -3.322368011415515)


def holder_table() -> SyntheticProblem:
    """The Holder table has two inputs and many local minima, the four deepest near the corners.

    Returns
    -------
    SyntheticProblem
        The function with its bounds, and its minimum where that is known.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.holder_table()
    >>> problem.n_inputs, round(problem.minimum, 3)
    (2, -19.209)
    """

    def function(X: np.ndarray) -> np.ndarray:
        u, v = X.T
        return -np.abs(np.sin(u) * np.cos(v) * np.exp(np.abs(1 - np.hypot(u, v) / np.pi)))

    return SyntheticProblem("holder-table", cube(-10, 10, 2), function, -19.20850256788675)


def cross_in_tray() -> SyntheticProblem:
    """The cross-in-tray function has two inputs, and sharp ridges between shallow wells.

    Returns
    -------
    SyntheticProblem
        The function with its bounds, and its minimum where that is known.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.cross_in_tray()
    >>> problem.n_inputs, round(problem.minimum, 3)
    (2, -2.063)
    """

    def function(X: np.ndarray) -> np.ndarray:
        u, v = X.T
        wells = np.abs(np.sin(u) * np.sin(v) * np.exp(np.abs(100 - np.hypot(u, v) / np.pi)))
        return -1e-4 * (wells + 1) ** 0.1

    return SyntheticProblem("cross-in-tray", cube(-10, 10, 2), function, -2.062611870822739)


def ackley(n_inputs: int = 4) -> SyntheticProblem:
    """Ackley's function is a rippled plateau with one narrow funnel at the origin.

    Parameters
    ----------
    n_inputs : int, default 4
        The number of inputs.

    Returns
    -------
    SyntheticProblem
        The function with its bounds, and its minimum where that is known.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.ackley()
    >>> problem.n_inputs, round(problem.minimum, 3)
    (4, 0.0)
    """

    def function(X: np.ndarray) -> np.ndarray:
        funnel = 20 * np.exp(-0.2 * np.sqrt((X**2).mean(axis=1)))
        return 20 - funnel + np.e - np.exp(np.cos(2 * np.pi * X).mean(axis=1))

    return SyntheticProblem(f"ackley-{n_inputs}", cube(-32.768, 32.768, n_inputs), function, 0.0)


def griewank(n_inputs: int = 10) -> SyntheticProblem:
    """Griewank's function is a bowl minus a product of cosines, on [-10, 10].

    The product fades as inputs are added.

    Parameters
    ----------
    n_inputs : int, default 10
        The number of inputs.

    Returns
    -------
    SyntheticProblem
        The function with its bounds, and its minimum where that is known.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.griewank()
    >>> problem.n_inputs, round(problem.minimum, 3)
    (10, 0.0)
    """
    bounds = cube(-10, 10, n_inputs)
    rates = 1 / np.sqrt(np.arange(1, n_inputs + 1))

    def function(X: np.ndarray) -> np.ndarray:
        return 1 + (X**2).sum(axis=1) / 4000 - np.cos(X * rates).prod(axis=1)

    def derivatives(X: np.ndarray) -> np.ndarray:
        return X / 2000 + rates * np.tan(X * rates) * np.cos(X * rates).prod(axis=1, keepdims=True)

    return SyntheticProblem(f"griewank-{n_inputs}", bounds, function, 0.0, derivatives)


def styblinski_tang(n_inputs: int = 10) -> SyntheticProblem:
    """The Styblinski-Tang function is a sum of one quartic for each input, on [-4, 4].

    Parameters
    ----------
    n_inputs : int, default 10
        The number of inputs.

    Returns
    -------
    SyntheticProblem
        The function with its bounds, and its minimum where that is known.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.styblinski_tang()
    >>> problem.n_inputs, round(problem.minimum, 3)
    (10, -391.662)
    """
    return SyntheticProblem(
        f"styblinski-tang-{n_inputs}",
        cube(-4, 4, n_inputs),
        function=lambda X: (X**4 - 16 * X**2 + 5 * X).sum(axis=1) / 2,
        minimum=-39.16616570377142 * n_inputs,
        derivatives=lambda X: 2 * X**3 - 16 * X + 2.5,
        partition=[[i] for i in range(n_inputs)],
    )


def michalewicz(n_inputs: int = 10, steepness: int = 10) -> SyntheticProblem:
    """Michalewicz's function is a sum of narrow valleys on [0, pi], more of them along each later input.

    Parameters
    ----------
    n_inputs : int, default 10
        The number of inputs.
    steepness : int, default 10
        The larger it is, the narrower the valleys are.

    Returns
    -------
    SyntheticProblem
        The function with its bounds, and its minimum where that is known.

    Examples
    --------
    >>> from hpsearch import problems
    >>> problem = problems.michalewicz()
    >>> problem.n_inputs, round(problem.minimum, 3)
    (10, -9.66)
    """
    bounds = cube(0, np.pi, n_inputs)
    rates = np.arange(1, n_inputs + 1) / np.pi
    power = 2 * steepness

    def function(X: np.ndarray) -> np.ndarray:
        return -(np.sin(X) * np.sin(rates * X**2) ** power).sum(axis=1)

    def derivatives(X: np.ndarray) -> np.ndarray:
        phase = rates * X**2
        chirp = 2 * power * rates * X * np.sin(X) * np.cos(phase)
        return -(np.cos(X) * np.sin(phase) + chirp) * np.sin(phase) ** (power - 1)

    known = {2: -1.801303410098554, 5: -4.687658179088148, 10: -9.660151715641344} if steepness == 10 else {}
    singletons = [[i] for i in range(n_inputs)]
    return SyntheticProblem(
        f"michalewicz-{n_inputs}", bounds, function, known.get(n_inputs), derivatives, partition=singletons
    )
