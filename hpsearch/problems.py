"""The public name of `hpsearch.data.problems`."""

from hpsearch.data.problems import *  # noqa: F403
