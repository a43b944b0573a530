"""The contract that every noise model keeps."""

import copy
from collections.abc import Iterable
from typing import Self

import numpy as np

from hpsearch.gp.inputs import Inputs
from hpsearch.gp.observations import Observations
from hpsearch.gp.parameters import Array, Parameter
from hpsearch.gp.part import Part

RATIO_START = 0.02
RATIO_MEDIAN = 0.03
RATIO_SPREAD = 1.5
RATIO_PROBES = (0.05, 1e-6)
REPLICATE_LEVEL = Parameter("replicate_noise", 1.0, 1e-4, 1e2, spread=2.0)


class Noise(Part):
    """The variance of a measurement at `x` is `signal_variance * noise_ratio * exp(log_shape(x))`.

    Subclass it to say how the noise varies: `prepare` names the parameters of the shape, and `log_shape`
    computes it. The level, known errors, replicates and every kind of inference are taken care of. The
    level is a ratio of the signal variance, which therefore keeps its closed form.

    Attributes
    ----------
    variance : float or None
        A variance that every row has, and that is not a ratio. None if the level is learned.
    nugget : float or None
        A fixed `noise_ratio`.

    Examples
    --------
    >>> import numpy as np
    >>> import hpsearch
    >>> class Rising(hpsearch.noise.Noise):
    ...     def prepare(self, inputs):
    ...         self.centre, self.unit = inputs.centre[0], inputs.deviation[0]
    ...         return [hpsearch.noise.Parameter.real("rise", bound=5.0)]
    ...
    ...     def log_shape(self, values, X):
    ...         u = (X[:, 0] - self.centre) / self.unit
    ...         return values[0] * u, np.array([u])
    >>> "rise" in hpsearch.GPRegressor(noise=Rising()).fit(*hpsearch.problems.example(n=30)).params_
    True
    """

    variance: float | None = None
    nugget: float | None = None
    n_shape = 0
    """The shape has this many parameters. They come first among the values, and `noise_ratio` last."""
    scales_replicates = False
    """This says whether the scatter of replicates follows the shape too, with a level of its own after the
    shape's.
    """

    def prepare(self, inputs: Inputs) -> Iterable[Parameter]:
        """Keep what the shape needs of the training rows, and name its parameters."""
        return ()

    def log_shape(self, values: Array, X: Array) -> tuple[Array, Array]:
        """Return the logarithm of each row's relative variance, and its derivatives.

        These have a row for each parameter: in its logarithm if it is positive, and else in itself.
        """
        return np.zeros(len(X)), np.zeros((0, len(X)))

    @property
    def fixed_variance(self) -> float | None:
        """This is None while the level is learned."""
        return 0.0 if self.variance is None and self.nugget is not None else self.variance

    @property
    def n_values(self) -> int:
        return self.n_shape + self.scales_replicates + 1

    def bind(
        self, inputs: Inputs, observations: Observations, jitter: float, unit: float
    ) -> tuple[Self, list[Parameter]]:
        """Return a copy that has met the data, and its parameters. `unit` is y's variance over s2."""
        bound = copy.copy(self)
        parameters = list(bound.prepare(inputs))
        bound.n_shape = len(parameters)
        bound.scales_replicates = bool(parameters) and observations.counts is not None
        if bound.scales_replicates:
            parameters.append(REPLICATE_LEVEL)
        start, high, median = max(RATIO_START * unit, jitter), max(100 * unit, 1.0), RATIO_MEDIAN * unit
        ratio = Parameter(
            "noise_ratio", start, jitter, high, median, RATIO_SPREAD, RATIO_PROBES, role="noise_ratio"
        )
        return bound, [
            *parameters,
            ratio.fixed_at(None if self.fixed_variance is None else self.nugget or 0.0),
        ]

    def unit_variances(self, values: Array, scale: float, rows: Observations) -> Array:
        """Return the noise on each setting's mean, over the signal variance `scale`."""
        if not self.n_shape:
            return values[-1] + rows.noise / scale
        learned, pooled, stated, _ = self._terms(values, scale, rows)
        return learned + pooled + stated

    def unit_derivatives(self, values: Array, scale: float, rows: Observations) -> Array:
        """Return the derivatives of those: a row for each value, and a last one for `log scale`."""
        derivatives = np.empty((len(values) + 1, len(rows)))
        if not self.n_shape:
            derivatives[0], derivatives[1] = values[-1], rows.noise / -scale
            return derivatives
        learned, pooled, stated, slopes = self._terms(values, scale, rows)
        derivatives[: self.n_shape] = slopes * (learned + pooled)
        derivatives[self.n_shape : -2] = pooled
        derivatives[-2], derivatives[-1] = learned, -(pooled + stated)
        return derivatives

    def of_measurement(self, values: Array, scale: float, repeat_variance: float, X: Array | None) -> Array:
        """Return the variance of one new measurement at each row, or at a typical one if `X` is None."""
        level = values[self.n_shape] if self.scales_replicates else 1.0
        typical = values[-1] * scale + level * repeat_variance
        if X is None or not self.n_shape:
            return np.full(1 if X is None else len(X), typical)
        return typical * np.exp(self.log_shape(values[: self.n_shape], X)[0])

    def replicate_loss(self, values: Array, rows: Observations) -> tuple[float, Array, Array]:
        """Return minus the log density of the scatter within settings, its gradient and its information.

        A setting of `f` degrees of freedom and relative variance `m` adds `(f log m + scatter/m) / 2`.
        """
        if rows.counts is None or rows.scatter is None:  # an update has deleted the replicates
            return 0.0, np.zeros(len(values)), np.zeros((len(values), len(values)))
        log_shape, slopes = self.log_shape(values[: self.n_shape], rows.X)
        log_m, freedom = log_shape + np.log(values[self.n_shape]), rows.counts - 1
        slopes = np.vstack([slopes, np.ones(len(rows)), np.zeros(len(rows))])
        excess = rows.scatter * np.exp(-log_m)
        value = float(freedom @ log_m + excess.sum()) / 2
        return value, slopes @ (freedom - excess) / 2, (slopes * freedom) @ slopes.T / 2

    def _terms(self, values: Array, scale: float, rows: Observations) -> tuple[Array, Array, Array, Array]:
        """Split the unit variances into the learned, the pooled and the known; add the shape's slopes."""
        log_shape, slopes = self.log_shape(values[: self.n_shape], rows.X)
        shape, pooled = np.exp(log_shape), rows.pooled_noise * (self.scales_replicates / scale)
        return values[-1] * shape, values[-2] * shape * pooled, rows.noise / scale - pooled, slopes


class ConstantNoise(Noise):
    """Every measurement has the same variance. It is learned unless either argument fixes it.

    Parameters
    ----------
    variance : float, optional
        A fixed variance, on the scale on which the target is modelled.
    nugget : float, optional
        A fixed ratio of the signal variance, which is added to `variance`.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(noise=hpsearch.noise.ConstantNoise(4.0))
    >>> model.fit(*hpsearch.problems.example(n=30)).noise_variance_
    4.0
    """

    def __init__(self, variance: float | None = None, nugget: float | None = None) -> None:
        self.variance = variance
        self.nugget = nugget
