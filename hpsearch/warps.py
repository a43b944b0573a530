"""The public name of `hpsearch.gp.warps`."""

from hpsearch.gp.warps import *  # noqa: F403
