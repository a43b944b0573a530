"""The public name of `hpsearch.gp.noise`."""

from hpsearch.gp.noise import *  # noqa: F403
