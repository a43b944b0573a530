"""The public name of `hpsearch.search.samplers`."""

from hpsearch.search.samplers import *  # noqa: F403
