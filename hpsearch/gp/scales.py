"""The shifted logarithm: one family of scales, from the logarithm through none to its mirror image.

On `u` from 0 to 1 it is `log(1 + (exp(b) - 1) u) / b`. The bend `b` is the log of the ratio between its
slopes at the two ends, so the plain logarithm of values that span `k` decades has the bend `2.3 k`.
"""

import numpy as np

from hpsearch.gp.parameters import Array

MAX_BEND = 30.0
MIN_BEND = 1e-4  # the formula is 0 / 0 at a bend of 0
MAX_OUTER_SLOPE = 3.0
EVENING_BENDS = np.array([-6, -4, -2, 0, 1, 2, 3, 4, 6, 8, 11, 14, 18, 23.0])
BEND_COST = 2e-4


def shifted_log(u: Array, bends: Array) -> tuple[Array, Array]:
    """Return the scaled values, and their derivatives in the bend. Beyond 0 and 1 they go on straight."""
    bends = np.where(np.abs(bends) < MIN_BEND, MIN_BEND, bends)
    stretch, inner = np.expm1(bends), u.clip(0.0, 1.0)
    argument = 1 + stretch * inner
    z = np.log(argument) / bends
    by_bend = (inner * (stretch + 1) / argument - z) / bends
    return z + (u - inner) * np.minimum(stretch / (bends * argument), MAX_OUTER_SLOPE), by_bend


def evening_bends(U: Array) -> Array:
    """Return the bend that spreads the values in each column most evenly from 0 to 1."""
    ordered = np.sort(U, axis=0)[:: len(U) // 200 + 1]
    bends, even = EVENING_BENDS[:, None, None], np.linspace(0, 1, len(ordered))[:, None]
    unevenness = ((shifted_log(ordered, bends)[0] - even) ** 2).mean(axis=1) + BEND_COST * np.abs(bends[:, 0])
    return EVENING_BENDS[unevenness.argmin(axis=0)]
