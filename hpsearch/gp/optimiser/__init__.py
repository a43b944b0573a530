"""Searches that use gradients. Each evaluates through a `Trace`, and ends when its budget does."""

from hpsearch.gp.optimiser.race import multistart
from hpsearch.gp.optimiser.scipy_lbfgs import lbfgs

__all__ = ["lbfgs", "multistart"]
