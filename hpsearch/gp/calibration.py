"""How wide an interval must be, judged by the leave-one-out residuals."""

import numpy as np
from scipy.special import stdtrit

from hpsearch.checks import require_level
from hpsearch.gp.problem import Array

TAIL_POINTS_FOR_HALF_TRUST = 3.0
OPTIMISM_PER_PARAMETER = 1.0


def interval_multiplier(z: Array, level: float, n_points: int, n_parameters: int) -> float:
    """Return the multiple of the standard deviation that holds a new measurement with probability `level`.

    Student's t allows for few points. The residuals' own quantile takes over as more of them lie
    beyond it, which allows for tails of any shape. The residuals flatter the model, since its
    parameters were tuned on the same points, so the result is widened by their number per point.
    """
    require_level(level)
    n = min(n_points, len(z))
    student = stdtrit(max(n - 1, 1), (1 + level) / 2) * max(float(np.sqrt(np.mean(z**2))), 1.0)
    measured = np.quantile(np.abs(z), min(level * (n + 1) / n, 1.0))
    beyond = n * min(level, 1 - level)
    trust = beyond / (beyond + TAIL_POINTS_FOR_HALF_TRUST)
    optimism = 1 + OPTIMISM_PER_PARAMETER * min(n_parameters / n_points, 1.0)
    return float((trust * measured + (1 - trust) * student) * optimism)
