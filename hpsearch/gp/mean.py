"""The basis of the GP's mean, whose coefficients have a closed form."""

from dataclasses import dataclass

import numpy as np

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.problem import Array

KINDS = ("zero", "constant", "linear")


@dataclass(frozen=True)
class Mean:
    offset: float
    """This is taken off the target first. A learned mean would absorb it, but at a loss of digits."""
    has_constant: bool
    centre: Array
    slopes: Array
    """This maps centred inputs to uncorrelated ones, so that collinear columns do no harm."""

    @classmethod
    def of(cls, kind: str, inputs: Inputs) -> "Mean":
        if kind not in KINDS:
            raise unknown_name("mean", kind, KINDS)
        offset = float(inputs.y.mean()) if inputs.normalize or kind != "zero" else 0.0
        slopes = _decorrelating(inputs) if kind == "linear" else np.zeros((len(inputs.names), 0))
        return cls(offset, kind != "zero", inputs.centre, slopes)

    def basis(self, X: Array) -> Array:
        return np.hstack([np.ones((len(X), int(self.has_constant))), (X - self.centre) @ self.slopes])

    def targets(self, X: Array, y: Array) -> Array:
        """Return the columns `[F, y]`."""
        return np.asfortranarray(np.column_stack([self.basis(X), y - self.offset]))


def _decorrelating(inputs: Inputs) -> Array:
    used, n = inputs.varying(inputs.positions(None)), len(inputs.y)
    standard = (inputs.X - inputs.centre)[:, used] / inputs.deviation[used]
    _, singular, directions = np.linalg.svd(standard / n**0.5, full_matrices=False)
    kept = singular > 1e-7
    if n < kept.sum() + 3:
        raise InputError(
            f"A linear mean in {len(used)} inputs needs at least {len(used) + 3} distinct rows, but got {n}. "
            "Use mean='constant'."
        )
    slopes = np.zeros((len(inputs.names), kept.sum()))
    slopes[used] = directions[kept].T / singular[kept] / inputs.deviation[used, None]
    return slopes
