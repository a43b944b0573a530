"""Closed-form engineering simulators in their physical units, and the example table."""

from typing import TYPE_CHECKING

import numpy as np

from hpsearch.problems.problem import RowFunction, SyntheticProblem

if TYPE_CHECKING:
    import pandas as pd


def borehole() -> SyntheticProblem:
    """Model the flow of water through a borehole between two aquifers, in m3 a year (Morris et al. 1993).

    Returns
    -------
    SyntheticProblem
        The function, with its inputs' names and their bounds in physical units.

    Examples
    --------
    >>> from hpsearch import problems
    >>> X, y = problems.borehole().sample(20)
    >>> X.shape
    (20, 8)
    """

    def flow(X: np.ndarray) -> np.ndarray:
        radius, reach, upper, upper_head, lower, lower_head, length, conductivity = X.T
        log_ratio = np.log(reach / radius)
        resistance = 1 + 2 * length * upper / (log_ratio * radius**2 * conductivity) + upper / lower
        return 2 * np.pi * upper * (upper_head - lower_head) / (log_ratio * resistance)

    return _simulator(
        "borehole",
        flow,
        radius=(0.05, 0.15),
        radius_of_influence=(100, 50_000),
        upper_transmissivity=(63_070, 115_600),
        upper_head=(990, 1110),
        lower_transmissivity=(63.1, 116),
        lower_head=(700, 820),
        length=(1120, 1680),
        conductivity=(9855, 12_045),
    )


def piston() -> SyntheticProblem:
    """Model the cycle time of a piston in a cylinder, in seconds (Kenett and Zacks 1998).

    Returns
    -------
    SyntheticProblem
        The function, with its inputs' names and their bounds in physical units.

    Examples
    --------
    >>> from hpsearch import problems
    >>> X, y = problems.piston().sample(20)
    >>> X.shape
    (20, 7)
    """

    def cycle_time(X: np.ndarray) -> np.ndarray:
        mass, area, initial_volume, spring, pressure, ambient, gas = X.T
        energy = pressure * initial_volume * ambient / gas
        force = pressure * area + 19.62 * mass - spring * initial_volume / area
        volume = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * energy) - force)
        return 2 * np.pi * np.sqrt(mass / (spring + area**2 * energy / volume**2))

    return _simulator(
        "piston",
        cycle_time,
        mass=(30, 60),
        area=(0.005, 0.020),
        initial_volume=(0.002, 0.010),
        spring=(1000, 5000),
        pressure=(90_000, 110_000),
        ambient_temperature=(290, 296),
        gas_temperature=(340, 360),
    )


def otl_circuit() -> SyntheticProblem:
    """Model the midpoint voltage of a transformerless push-pull circuit (Ben-Ari and Steinberg 2007).

    Returns
    -------
    SyntheticProblem
        The function, with its inputs' names and their bounds in physical units.

    Examples
    --------
    >>> from hpsearch import problems
    >>> X, y = problems.otl_circuit().sample(20)
    >>> X.shape
    (20, 6)
    """

    def voltage(X: np.ndarray) -> np.ndarray:
        rb1, rb2, rf, rc1, rc2, gain = X.T
        base = 12 * rb2 / (rb1 + rb2)
        load = gain * (rc2 + 9)
        return ((base + 0.74) * load + 11.35 * rf + 0.74 * rf * load / rc1) / (load + rf)

    return _simulator(
        "otl-circuit",
        voltage,
        rb1=(50, 150),
        rb2=(25, 70),
        rf=(0.5, 3),
        rc1=(1.2, 2.5),
        rc2=(0.25, 1.2),
        gain=(50, 300),
    )


def wing_weight() -> SyntheticProblem:
    """Model the weight of a light aircraft's wing, in pounds (Forrester et al. 2008).

    Returns
    -------
    SyntheticProblem
        The function, with its inputs' names and their bounds in physical units.

    Examples
    --------
    >>> from hpsearch import problems
    >>> X, y = problems.wing_weight().sample(20)
    >>> X.shape
    (20, 10)
    """

    def weight(X: np.ndarray) -> np.ndarray:
        area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = X.T
        cosine = np.cos(np.radians(sweep))
        shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
        loading = fuel**0.0035 * pressure**0.006 * (load * gross) ** 0.49
        return 0.036 * area**0.758 * shape * loading + area * paint

    return _simulator(
        "wing-weight",
        weight,
        area=(150, 200),
        fuel_weight=(220, 300),
        aspect_ratio=(6, 10),
        sweep=(-10, 10),
        dynamic_pressure=(16, 45),
        taper_ratio=(0.5, 1),
        thickness_ratio=(0.08, 0.18),
        load_factor=(2.5, 6),
        gross_weight=(1700, 2500),
        paint_weight=(0.025, 0.08),
    )


def example(n: int = 120, seed: int = 0) -> "tuple[pd.DataFrame, pd.Series]":
    """Make up a table of a batch reactor's yield, measured with a noise of 1.5 points.

    The product forms and then decays, both faster when hot. The stirring rate has no effect.

    Parameters
    ----------
    n : int, default 120
        The number of rows.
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
    >>> X, y = problems.example()
    >>> list(X), y.name
    (['temperature', 'time', 'catalyst', 'pressure', 'stirring'], 'yield')
    """
    import pandas as pd

    def percent_yield(X: np.ndarray) -> np.ndarray:
        celsius, minutes, catalyst, pressure, _stirring = X.T
        warmth = 1 / 363.15 - 1 / (celsius + 273.15)
        forming = 0.04 * catalyst**0.8 * np.exp(4500 * warmth)
        decaying = 0.004 * np.exp(7000 * warmth)
        converted = -np.expm1(-forming * minutes) * np.exp(-decaying * minutes)
        return 100 * converted * pressure / (pressure + 0.6)

    reactor = _simulator(
        "reactor",
        percent_yield,
        temperature=(60, 120),
        time=(15, 90),
        catalyst=(0.5, 3),
        pressure=(1, 8),
        stirring=(200, 800),
    )
    X, y = reactor.sample(n, noise=1.5, seed=seed, design="latin")
    return pd.DataFrame(X.round(2), columns=reactor.input_names), pd.Series(y.round(2), name="yield")


def _simulator(name: str, function: RowFunction, **ranges: tuple[float, float]) -> SyntheticProblem:
    bounds = np.array(list(ranges.values()), dtype=float)
    return SyntheticProblem(name, bounds, function, input_names=tuple(ranges))
