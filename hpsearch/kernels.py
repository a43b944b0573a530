"""The public name of `hpsearch.gp.kernels`."""

from hpsearch.gp.kernels import *  # noqa: F403
