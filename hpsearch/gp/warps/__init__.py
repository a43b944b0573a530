"""Warps: the scale on which the target is modelled. A new one subclasses `Warp`."""

from hpsearch.errors import unknown_name
from hpsearch.gp.warps.base import Warp
from hpsearch.gp.warps.powers import Log, Power

__all__ = ["BY_NAME", "Log", "Power", "Warp"]

BY_NAME: dict[str | None, Warp] = {None: Warp(), "log": Log(), "sqrt": Power(0.5)}


def make(warp: "str | Warp | None") -> Warp:
    """Return the warp of that name. An object is returned as it is."""
    if isinstance(warp, Warp):
        return warp
    if not isinstance(warp, str | None) or warp not in BY_NAME:
        raise unknown_name("target_transform", warp, [*BY_NAME, "auto"])
    return BY_NAME[warp]


def name_of(warp: Warp) -> "str | Warp | None":
    """Invert `make`: a warp that has no name stands for itself."""
    return next((name for name, known in BY_NAME.items() if repr(known) == repr(warp)), warp)
