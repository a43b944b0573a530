"""A scale for a target of any sign, whose bend can be chosen from the data."""

import numpy as np

from hpsearch.gp.parameters import Array
from hpsearch.gp.warps.base import Warp

MARGIN = 0.15  # beyond the range, on the modelled scale, the warp goes on straight and cannot explode


class ShiftedLog(Warp):
    """It is `log(1 + (exp(bend) - 1) u) / bend`, where `u` is 0 at `low` and 1 at `high`."""

    def __init__(self, low: float, high: float, bend: float) -> None:
        self.low = low
        self.high = high
        self.bend = bend

    @property
    def words(self) -> str:
        return "mirrored logarithm" if self.bend < 0 else "shifted logarithm"

    def forward(self, y: Array) -> Array:
        inner = self._inner(y)
        z = np.log1p(np.expm1(self.bend) * (inner - self.low) / (self.high - self.low)) / self.bend
        return z + (y - inner) * self.slope(inner)

    def inverse(self, z: Array) -> Array:
        inner = np.clip(z, -MARGIN, 1 + MARGIN)
        grown = np.exp(self.bend * inner) * (1 + self.bend * (z - inner)) - 1
        return self.low + (self.high - self.low) / np.expm1(self.bend) * grown

    def slope(self, y: Array) -> Array:
        return 1 / (self.bend * (self._inner(y) - self.low + (self.high - self.low) / np.expm1(self.bend)))

    def _inner(self, y: Array) -> Array:
        return np.clip(y, *self.inverse(np.array([-MARGIN, 1 + MARGIN])))
