"""A kernel, a mean and a noise: everything about a GP but its data and its parameters' values."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hpsearch.gp.gram import Gram, diagonal_of
from hpsearch.gp.kernels import Categorical, Kernel
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.mean import Mean
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array, Parameter

NOISE_RATIO_START = 0.02
NOISE_RATIO_MEDIAN = 0.03
NOISE_RATIO_SPREAD = 1.5
NOISE_RATIO_PROBES = (0.05, 1e-6)


def least_jitter(n_rows: int) -> float:
    """The smallest noise ratio that stands clear of the rounding in a Cholesky factorisation."""
    return 4e-15 * max(n_rows, 50)


@dataclass(frozen=True)
class Model:
    """`K = s2 (R + g I) + diag(known noise)`. Its `values` are the kernel's, then `g`, then `s2`."""

    kernel: Kernel
    mean: Mean
    parameters: tuple[Parameter, ...]
    profiled: bool
    """Whether `s2` has a closed form, and so is neither searched nor read from the values."""
    jitter: float

    @classmethod
    def of(
        cls,
        kernel: Kernel,
        inputs: Inputs,
        observations: Observations,
        *,
        mean: str = "constant",
        noise_ratio: float | None = None,
        signal_variance: float | None = None,
    ) -> "Model":
        """`noise_ratio` and `signal_variance` are learned unless given."""
        if inputs.categorical.any() and not _covers_categories(kernel):
            kernel = Categorical() if inputs.categorical.all() else kernel * Categorical()
        kernel, basis = kernel.bind(inputs), Mean.of(mean, inputs)
        jitter = least_jitter(len(observations))
        variance = float(np.mean((observations.y - basis.offset) ** 2)) or 1.0
        profiled = signal_variance is None and not observations.noise.any()
        signal = Parameter("signal_variance", variance, 1e-6 * variance, 1e8 * variance, variance, 3.0)
        unit = 1.0 if signal_variance is None else variance / signal_variance
        noise = Parameter(
            "noise_ratio",
            start=max(NOISE_RATIO_START * unit, jitter),
            low=jitter,
            high=max(100 * unit, 1.0),
            median=NOISE_RATIO_MEDIAN * unit,
            spread=NOISE_RATIO_SPREAD,
            probes=NOISE_RATIO_PROBES,
        )
        parameters = (
            *kernel.parameters,
            noise.fixed_at(noise_ratio),
            signal.fixed_at(1.0 if profiled else signal_variance),
        )
        return cls(kernel, basis, parameters, profiled, jitter)

    def values_of(self, params: Mapping[str, float]) -> Array:
        """From trial parameters. Fixed ones, and those not named, take their starts."""
        return np.array([p.start if p.fixed else params.get(p.name, p.start) for p in self.parameters])

    def unit_noise(self, values: Array, known: Array) -> Array:
        """What the diagonal of `K / s2` adds to the kernel's."""
        return np.maximum(values[-2] + known / values[-1], self.jitter)

    def unit_noise_derivatives(self, values: Array, known: Array) -> Array:
        """Its derivatives in `log g` and `log s2`, as two rows."""
        derivatives = np.empty((2, len(known)))
        derivatives[0], derivatives[1] = values[-2], known / -values[-1]
        return derivatives * (derivatives[0] - derivatives[1] >= 0.999 * self.jitter)

    def unit_covariance(self, values: Array, observations: Observations, *, keep: bool = True) -> Gram:
        """`K / s2`, as the matrix of a Gram."""
        gram = Gram(self.kernel, values[:-2], observations.X, keep=keep)
        exact = self.kernel.diagonal(values[:-2], observations.X)
        diagonal_of(gram.matrix)[:] = exact + self.unit_noise(values, observations.noise)
        return gram


def _covers_categories(kernel: Kernel) -> bool:
    """A kernel that names its columns everywhere has left the text ones out on purpose."""
    return kernel.names_its_columns() or any(isinstance(leaf, Categorical) for leaf in kernel.leaves())
