"""Noise models: the variance of each measurement. A new one subclasses `Noise`, and gives its shape."""

from typing import Any

from hpsearch.checks import learned_or_fixed
from hpsearch.errors import InputError
from hpsearch.gp.noise.base import ConstantNoise, Noise
from hpsearch.gp.noise.varying import VaryingNoise
from hpsearch.gp.parameters import Parameter

__all__ = ["BY_NAME", "ConstantNoise", "Noise", "Parameter", "VaryingNoise"]

BY_NAME: dict[str, type[Noise]] = {"varying": VaryingNoise}


def make(noise: Any, nugget: float | None = None) -> Noise:
    """Return the noise model that an estimator's `noise` and `nugget` describe."""
    if isinstance(noise, str) and noise in BY_NAME:
        noise = BY_NAME[noise]()
    if not isinstance(noise, Noise):
        variance = learned_or_fixed("noise", noise, BY_NAME)
        return ConstantNoise(variance, None if nugget is None else learned_or_fixed("nugget", nugget))
    if nugget is not None:
        raise InputError(f"A nugget fixes the noise, so it cannot go with {noise!r}. Leave one of them out.")
    return noise
