"""The weak prior of the `map` objective."""

from collections.abc import Sequence

import numpy as np

from hpsearch.gp.problem import Array, Parameter

# Student's t on the log scale. Near the median it acts as a log-normal; its tails let plain evidence
# win, so that an irrelevant input is switched off and a noise-free simulator is interpolated.
DEGREES_OF_FREEDOM = 2.0


class Prior:
    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.centre = np.log([p.median for p in parameters])
        self.spread = np.array([p.spread for p in parameters])
        self._width = DEGREES_OF_FREEDOM * self.spread**2

    def penalty(self, theta: Array) -> float:
        """Minus the log density, measured from its mode."""
        return (DEGREES_OF_FREEDOM + 1) / 2 * float(np.log1p((theta - self.centre) ** 2 / self._width).sum())

    def derivatives(self, theta: Array) -> tuple[Array, Array]:
        """The gradient, and the diagonal curvature of the parabola that touches the penalty from above."""
        offset = theta - self.centre
        stiffness = (DEGREES_OF_FREEDOM + 1) / (self._width + offset**2)
        return stiffness * offset, stiffness
