"""Covariance functions. Combine them with `+` and `*`; restrict one with `columns=` or `.on(...)`."""

from collections.abc import Callable
from typing import cast

from hpsearch.errors import unknown_name
from hpsearch.gp.kernels.anova import ANOVA
from hpsearch.gp.kernels.base import Constant, Kernel, Product, Sum
from hpsearch.gp.kernels.blockwise import Additive, Separable
from hpsearch.gp.kernels.categorical import Categorical
from hpsearch.gp.kernels.dot_product import Linear, Polynomial
from hpsearch.gp.kernels.periodic import Periodic
from hpsearch.gp.kernels.radial import RBF, Matern12, Matern32, Matern52, RationalQuadratic
from hpsearch.gp.kernels.stationary import Stationary
from hpsearch.gp.kernels.white import White
from hpsearch.gp.parameters import Bounded, Fixed

__all__ = [
    "ANOVA",
    "BY_NAME",
    "RBF",
    "Additive",
    "Bounded",
    "Categorical",
    "Constant",
    "Fixed",
    "Kernel",
    "Linear",
    "Matern12",
    "Matern32",
    "Matern52",
    "Periodic",
    "Polynomial",
    "Product",
    "RationalQuadratic",
    "Separable",
    "Stationary",
    "Sum",
    "White",
    "make",
]

BY_NAME: dict[str, Callable[[bool], Kernel]] = {
    "rbf": lambda ard: RBF(ard=ard),
    "matern12": lambda ard: Matern12(ard=ard),
    "matern32": lambda ard: Matern32(ard=ard),
    "matern52": lambda ard: Matern52(ard=ard),
    "rational_quadratic": lambda ard: RationalQuadratic(ard=ard),
    "periodic": lambda ard: Periodic(),
    "linear": lambda ard: Linear(ard=ard),
    "polynomial": lambda ard: Polynomial(ard=ard),
    "constant": lambda ard: Constant(),
    "white": lambda ard: White(),
    "categorical": lambda ard: Categorical(),
    "separable": lambda ard: Separable(Matern52()),
    "additive": lambda ard: Additive(Matern52()),
    "anova": lambda ard: ANOVA(ard=ard),
    "additive+full": lambda ard: Matern52(ard=ard) + Additive(Matern52()),
    "multiscale": lambda ard: Matern52(ard=ard) + Matern32(ard=ard) + Matern12(ard=ard),
}


def make(kernel: str | Kernel, *, ard: bool = True) -> Kernel:
    """Make the kernel of a name.

    Parameters
    ----------
    kernel : str or Kernel
        A key of `BY_NAME`. A kernel object is returned as it is.
    ard : bool, default True
        Whether each input has its own length scale.

    Returns
    -------
    Kernel
        The kernel, which has not yet met any data.

    Examples
    --------
    >>> from hpsearch import kernels
    >>> kernels.make("rbf", ard=False)
    RBF(ard=False)
    """
    if isinstance(kernel, Kernel):
        return kernel
    if not isinstance(kernel, str) or kernel.lower() not in BY_NAME:
        raise unknown_name("kernel", kernel, BY_NAME)
    return BY_NAME[kernel.lower()](ard)


SHAPES = ("rbf", "matern12", "matern32", "matern52")


def shape_named(name: object) -> Stationary:
    """Return a kernel for a model that arranges the length scales itself, and takes only a shape."""
    if not isinstance(name, str) or name.lower() not in SHAPES:
        raise unknown_name("kernel", name, SHAPES)
    return cast(Stationary, make(name))
