"""The public name of `hpsearch.report.plots`."""

from hpsearch.report.plots import *  # noqa: F403
