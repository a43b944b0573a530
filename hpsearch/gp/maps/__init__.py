"""Input maps: the inputs as the model sees them. A new one subclasses `InputMap`."""

from hpsearch.errors import InputError
from hpsearch.gp.maps.base import InputMap
from hpsearch.gp.maps.curves import Curves
from hpsearch.gp.maps.pls import PLS

__all__ = ["PLS", "Curves", "InputMap"]


def make(input_map: InputMap | None) -> InputMap:
    """Return the map that an estimator's `input_map` describes."""
    if not isinstance(input_map, InputMap | None):
        raise InputError(f"input_map must be None or a map, such as hpsearch.maps.PLS(3); got {input_map!r}.")
    return InputMap() if input_map is None else input_map
