"""The directions behind KPLS and GE-KPLS (Bouhlel et al. 2016; Bouhlel and Martins 2019).

Each function gives a row for every input and a column for every component it can find. The kernel's
inverse squared scales on standardised inputs are then `sum_l w_jl^2 / length_scale_l^2`.
"""

import numpy as np

from hpsearch.gp.problem import Array

EXHAUSTED = 1e-9  # a direction this much weaker than the first is rounding


def pls_rotations(Z: Array, y: Array, n_components: int) -> Array:
    """Of partial least squares on standardised inputs `Z`; equal weights if `y` correlates with none."""
    y = (y - y.mean()) / (y.std() or 1.0)
    covariance = Z.T @ y
    rotations, loadings = np.zeros((2, Z.shape[1], n_components))
    for k in range(n_components):
        strength = np.linalg.norm(covariance)
        if strength < EXHAUSTED * len(y):
            return rotations[:, :k] if k else _equal(Z.shape[1])
        weight = covariance / strength
        # Deflating the covariance, and not Z, spares a copy of the table (Dayal and MacGregor 1997).
        rotations[:, k] = weight - rotations @ (weight @ loadings)
        scores = Z @ rotations[:, k]
        loadings[:, k] = Z.T @ scores / (scores @ scores)
        covariance = covariance - loadings[:, k] * (scores @ y)
    return rotations


def gradient_directions(slopes: Array, n_components: int) -> Array:
    """From each row's gradient, in ranges of the inputs.

    PLS on the Taylor values around one row finds its unit gradient, so the first column is the mean of
    those in absolute value. That leaves no residual for a second, so the rest are the leading directions
    of the unit gradients' second moment.
    """
    norms = np.linalg.norm(slopes, axis=1)
    if not norms.any():
        return _equal(slopes.shape[1])
    unit = slopes[norms > 0] / norms[norms > 0, None]
    _, singular, directions = np.linalg.svd(unit, full_matrices=False)
    count = min(n_components, int(np.count_nonzero(singular > EXHAUSTED * singular[0])))
    return np.column_stack([np.abs(unit).mean(axis=0), *directions[: count - 1]])


def _equal(n_inputs: int) -> Array:
    return np.full((n_inputs, 1), n_inputs**-0.5)
