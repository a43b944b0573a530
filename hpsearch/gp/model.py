"""A kernel, a mean and a noise: everything about a GP but its data and its parameters' values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import Categorical, Kernel
from hpsearch.gp.linalg.factor import NotFactorisable
from hpsearch.gp.linalg.gram import Gram, covariance, diagonal_of
from hpsearch.gp.mean import Mean
from hpsearch.gp.noise import ConstantNoise, Noise
from hpsearch.gp.observations import Observations
from hpsearch.gp.parameters import Array, Parameter


def min_jitter(n_rows: int) -> float:
    """Return the smallest noise ratio that stands clear of the rounding in a Cholesky factorisation."""
    return 4e-15 * max(n_rows, 50)


@dataclass
class Model:
    """A model is `K = s2 (R + noise)`. Its `values` are the kernel's, then the noise's, then `s2`.

    Only this class knows that order: everything else hands it all the values.
    """

    kernel: Kernel
    mean: Mean
    parameters: tuple[Parameter, ...]
    profiled: bool
    """This says whether `s2` has a closed form, and so is neither searched nor read from the values."""
    jitter: float
    noise: Noise = field(default_factory=ConstantNoise)
    pretrained: bool = False
    """If the starts were tuned on all rows, restarts and subsets would only lose ground."""

    def __post_init__(self) -> None:
        n_kernel = len(self.parameters) - self.noise.n_values - 1
        self.of_kernel, self.of_noise = slice(n_kernel), slice(n_kernel, -1)

    @classmethod
    def of(
        cls,
        kernel: Kernel,
        inputs: Inputs,
        observations: Observations,
        *,
        mean: str = "constant",
        noise: Noise | None = None,
        signal_variance: float | None = None,
    ) -> "Model":
        """Bind the parts to the data. The `signal_variance` is learned unless it is given."""
        if inputs.categorical.any() and not _covers_categories(kernel):
            kernel = Categorical() if inputs.categorical.all() else kernel * Categorical()
        kernel, basis = kernel.bind(inputs), Mean.of(mean, inputs)
        jitter = min_jitter(len(observations))
        variance = float(np.mean((observations.y - basis.offset) ** 2)) or 1.0
        profiled = signal_variance is None and not observations.noise.any()
        signal = Parameter(
            "signal_variance",
            variance,
            1e-6 * variance,
            1e8 * variance,
            variance,
            3.0,
            role="signal_variance",
        )
        unit = 1.0 if signal_variance is None else variance / signal_variance
        noise, of_noise = (noise or ConstantNoise()).bind(inputs, observations, jitter, unit)
        parameters = (*kernel.parameters, *of_noise, signal.fixed_at(1.0 if profiled else signal_variance))
        return cls(kernel, basis, parameters, profiled, jitter, noise)

    def values_of(self, params: Mapping[str, float]) -> Array:
        """Return the values of trial parameters. Fixed ones, and those not named, take their starts."""
        return np.array([p.start if p.fixed else params.get(p.name, p.start) for p in self.parameters])

    def params_of(self, values: Array) -> dict[str, float]:
        """Name all the values, the fixed ones too."""
        return dict(zip((p.name for p in self.parameters), values.tolist(), strict=True))

    def signal_variance(self, values: Array) -> float:
        return float(values[-1])

    def given_scale(self, values: Array) -> float | None:
        """Return the signal variance, or None where an objective is to find it in closed form."""
        return None if self.profiled else float(values[-1])

    def with_scale(self, values: Array, scale: float) -> Array:
        return np.append(values[:-1], scale)

    def gram(self, values: Array, A: Array, B: Array | None = None, *, keep: bool = True) -> Gram:
        """Return the kernel's matrix, with its pull-back."""
        return Gram(self.kernel, values[self.of_kernel], A, B, keep)

    def correlations(self, values: Array, A: Array, B: Array | None = None) -> Array:
        """Return the whole of the kernel's matrix, when no gradient will be asked for."""
        return covariance(self.kernel, values[self.of_kernel], A, B)

    def diagonal(self, values: Array, X: Array) -> Array:
        return self.kernel.diagonal(values[self.of_kernel], X)

    def length_scales(self, values: Array) -> dict[int, float]:
        return self.kernel.length_scales(values[self.of_kernel])

    def asked_noise(self, values: Array, rows: Observations) -> Array:
        """Return the noise on each row as a ratio of `s2`, before any jitter."""
        return self.noise.unit_variances(values[self.of_noise], values[-1], rows)

    def unit_noise(self, values: Array, rows: Observations) -> Array:
        """Return what the diagonal of `K / s2` adds to the kernel's."""
        return np.maximum(self.asked_noise(values, rows), self.jitter)

    def unit_noise_derivatives(self, values: Array, rows: Observations) -> Array:
        """Return its derivatives, with a row for each value after the kernel's."""
        derivatives = self.noise.unit_derivatives(values[self.of_noise], values[-1], rows)
        return derivatives * (derivatives[-2] - derivatives[-1] >= 0.999 * self.jitter)

    def measurement_noise(self, values: Array, rows: Observations, X: Array | None = None) -> Array:
        """Return the variance of one new measurement at each row of `X`, or at a typical row."""
        return self.noise.of_measurement(values[self.of_noise], values[-1], rows.repeat_variance, X)

    def unit_covariance(self, values: Array, rows: Observations, *, keep: bool = True) -> Gram:
        """Return `K / s2`, as the matrix of a Gram."""
        gram = self.gram(values, rows.X, keep=keep)
        diagonal_of(gram.matrix)[:] = self.diagonal(values, rows.X) + self.unit_noise(values, rows)
        return gram

    def at_scale(self, values: Array, rows: Observations, scale: float) -> tuple[Array, Observations]:
        """Return the values and the rows with the signal variance that an objective found."""
        levels = (p for p in self.parameters if p.role in ("noise_ratio", "signal_variance"))
        if not self.profiled and any(p.fixed for p in levels):
            return values.copy(), rows
        # Only an objective that cannot see the scale names another than the one it was given.
        return self.with_scale(values, scale), rows.stretched(scale / values[-1])

    def unprofiled(self, variance: float) -> "Model":
        """Return the model that searches `s2` around `variance`, as it must if some noise is fixed."""
        if not self.profiled:
            return self
        signal = replace(self.parameters[-1], start=variance, low=1e-6 * variance, high=1e8 * variance)
        return replace(self, parameters=(*self.parameters[:-1], signal), profiled=False)

    def with_more_jitter(self) -> "Model":
        if self.jitter > 1e6:
            raise NotFactorisable("The covariance is not positive definite, whatever the jitter.")
        return replace(self, jitter=10 * self.jitter)

    def with_min_noise(self, ratio: float) -> "Model":
        """The least noise that factorises depends on an approximation's matrices, not on the table's size."""
        parameters = tuple(
            replace(p, low=ratio, start=max(p.start, ratio))
            if p.role == "noise_ratio" and not p.fixed and p.low == self.jitter
            else p
            for p in self.parameters
        )
        return replace(self, parameters=parameters, jitter=ratio)

    def started_at(self, params: Mapping[str, float]) -> "Model":
        """Return the model for the next stage of a fit, which begins where the one before ended."""
        moved = tuple(replace(p, start=p.number_of(params.get(p.name))) for p in self.parameters)
        return replace(self, parameters=moved, pretrained=True)

    def keeping(self, params: Mapping[str, float]) -> "Model":
        """Values that are to be kept as given are neither clipped to this table's box nor profiled out."""
        if "noise_variance" in params:
            raise InputError(
                "start_from takes 'noise_ratio', not 'noise_variance': give a variance as noise=."
            )
        parameters, profiled = [], self.profiled
        for p in self.parameters:
            value = params.get(p.name, math.nan)
            if math.isfinite(value) and (value > 0 or p.domain == "real"):
                if p.role == "signal_variance" and profiled:
                    p, profiled = p.fixed_at(value), False
                elif not p.fixed:
                    p = replace(p, low=min(p.low, value), high=max(p.high, value))
            parameters.append(p)
        return replace(self, parameters=tuple(parameters), profiled=profiled)


def _covers_categories(kernel: Kernel) -> bool:
    """A kernel that names its columns everywhere has left the text ones out on purpose."""
    return kernel.names_its_columns() or any(isinstance(leaf, Categorical) for leaf in kernel.leaves())
