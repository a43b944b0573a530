"""The kernels that an estimator can take by shape alone."""

from hpsearch.errors import unknown_name
from hpsearch.gp import kernels

STATIONARY = {
    "rbf": kernels.RBF,
    "matern12": kernels.Matern12,
    "matern32": kernels.Matern32,
    "matern52": kernels.Matern52,
}


def stationary_kernel(name: object) -> type[kernels.Stationary]:
    """For the models that lay out the length scales themselves, and take only a kernel's shape."""
    if not isinstance(name, str) or name.lower() not in STATIONARY:
        raise unknown_name("kernel", name, STATIONARY)
    return STATIONARY[name.lower()]
