"""The public name of `hpsearch.gp.maps`."""

from hpsearch.gp.maps import *  # noqa: F403
