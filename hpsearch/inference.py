"""The public name of `hpsearch.gp.inference`."""

from hpsearch.gp.inference import *  # noqa: F403
