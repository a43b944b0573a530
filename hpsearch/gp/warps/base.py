"""The contract that every warp keeps."""

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.parameters import Array
from hpsearch.gp.part import Part

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(32)
WEIGHTS /= WEIGHTS.sum()


class Warp(Part):
    """A warp is an increasing function of the target, which is modelled in its place. This is the identity.

    A subclass gives `forward`, `inverse` and `slope`, and `admits` if some targets have no image.
    Predictions come back in the target's own units.

    Attributes
    ----------
    words : str
        The modelled scale as notes name it, such as "logarithm".

    Examples
    --------
    >>> import numpy as np
    >>> import hpsearch
    >>> class Arcsinh(hpsearch.warps.Warp):
    ...     forward, inverse = np.arcsinh, np.sinh
    ...
    ...     def slope(self, y):
    ...         return (1 + y**2) ** -0.5
    >>> model = hpsearch.GPRegressor(target_transform=Arcsinh()).fit(*hpsearch.problems.example(n=30))
    >>> model.target_transform_
    Arcsinh()
    """

    needs = "targets within its domain"

    @property
    def words(self) -> str:
        return f"{type(self).__name__} transform"

    @property
    def is_identity(self) -> bool:
        return type(self) is Warp

    def forward(self, y: Array) -> Array:
        """Return the targets on the modelled scale."""
        return y

    def inverse(self, z: Array) -> Array:
        """Return modelled values in the target's units. It must be finite for every `z`."""
        return z

    def slope(self, y: Array) -> Array:
        """Return the derivative of `forward`: the Jacobian of a density."""
        return np.ones_like(y)

    def admits(self, y: Array) -> NDArray[np.bool_]:
        """Return whether each target has an image."""
        return np.ones(len(y), dtype=bool)

    def expectation(self, mean: Array, variance: Array) -> Array:
        """Return the mean of `inverse(z)` for a normal `z`."""
        return mean if self.is_identity else self._at_nodes(mean, variance) @ WEIGHTS

    def deviation(self, mean: Array, variance: Array, expectation: Array) -> Array:
        """Return the standard deviation of `inverse(z)`, whose mean is reported as `expectation`."""
        if self.is_identity:
            return np.sqrt(variance)
        values = self._at_nodes(mean, variance)
        return np.sqrt((values - (values @ WEIGHTS)[:, None]) ** 2 @ WEIGHTS)

    def covariance(self, joint: Array, expectation: Array, deviation: Array) -> Array:
        """Return the covariance of `inverse(z)` from that of `z`. Here the correlations are kept."""
        return joint if self.is_identity else with_deviations(joint, deviation)

    def _at_nodes(self, mean: Array, variance: Array) -> Array:
        return self.inverse(mean[:, None] + np.sqrt(variance)[:, None] * NODES)


def with_deviations(joint: Array, deviations: Array) -> Array:
    """Return the covariance that has the same correlations, and these standard deviations."""
    stretch = deviations / np.sqrt(joint.diagonal().clip(np.finfo(float).tiny))
    return joint * stretch * stretch[:, None]
