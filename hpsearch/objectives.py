"""The public name of `hpsearch.gp.objectives`."""

from hpsearch.gp.objectives import *  # noqa: F403
