"""Which columns make up each curve, and the options that can be given curve by curve."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from hpsearch.checks import whole
from hpsearch.errors import InputError, unknown_name
from hpsearch.text.names import select_columns

DISTANCES = ("by_group", "by_index")
DERIVATIVES = (0, 1, 2)

CurveColumns = Mapping[str, list[int]]
"""This maps the name of each curve to the positions of its columns, in the curve's own order."""


def find_curves(curves: Mapping[str, Any] | None, names: Sequence[str], kinds: Sequence[str]) -> CurveColumns:
    if curves is not None and not isinstance(curves, Mapping):
        raise InputError(
            "curves must map each curve's name to its columns, as in {'spectrum': 'nm_850:nm_1050'}; "
            f"got a {type(curves).__name__}."
        )
    found = {str(name): _positions(str(name), given, names) for name, given in (curves or {}).items()}
    owners: dict[int, str] = {}
    for name, positions in found.items():
        for j in positions:
            if j in owners:
                raise InputError(
                    f"Column {names[j]!r} is in curve {owners[j]!r} and again in {name!r}. Name it once."
                )
            if kinds[j] != "number":
                raise InputError(
                    f"Curve {name!r} includes the {kinds[j]} column {names[j]!r}. "
                    "A curve holds numbers only: correct the column, or leave it out of the curve."
                )
            owners[j] = name
    if clashes := [name for name in scalars_beside(found, names) if name in found]:
        raise InputError(f"A curve and a column outside it are both named {clashes[0]!r}: rename the curve.")
    return found


def scalars_beside(curves: CurveColumns, names: Sequence[str]) -> dict[str, int]:
    """Return the position of each column that is in no curve."""
    taken = {j for positions in curves.values() for j in positions}
    return {name: j for j, name in enumerate(names) if j not in taken}


def per_curve(option: str, value: Any, curves: Collection[str], default: Any) -> dict[str, Any]:
    """Give each curve its value, from one for all or from a dict that may leave some to `default`."""
    if not isinstance(value, Mapping):
        return dict.fromkeys(curves, value)
    given = {str(name): own for name, own in value.items()}
    if unknown := [name for name in given if name not in curves]:
        raise unknown_name(f"curve in {option},", unknown[0], curves)
    return {name: given.get(name, default) for name in curves}


def named_inputs(option: str, given: Any, curves: CurveColumns, names: Sequence[str]) -> set[str]:
    """Return the scalars and curves that an option lists, by name or, for a scalar, by position."""
    known = [*scalars_beside(curves, names), *curves]
    listed = [] if given is None else [given] if isinstance(given, str | Integral) else list(given)
    chosen = [_label(item, names) if isinstance(item, Integral) else str(item) for item in listed]
    if unknown := [name for name in chosen if name not in known]:
        raise unknown_name(f"input in {option},", unknown[0], known)
    return set(chosen)


def checked_name(kind: str, name: Any, known: Collection[str]) -> str:
    if not isinstance(name, str) or name not in known:
        raise unknown_name(kind, name, known)
    return name


def checked_dimension(curve: str, dimension: Any, length: int) -> int:
    if not whole(0, length).admits(dimension):
        raise InputError(
            f"The dimension of curve {curve!r} must be a whole number from 1 to its {length} columns, "
            f"or 0 for no projection; got {dimension!r}. For several curves, give a dict by name."
        )
    return int(dimension)


def checked_derivative(curve: str, order: Any, length: int) -> int:
    if not isinstance(order, Integral) or order not in DERIVATIVES[:length]:
        raise InputError(
            f"The derivative of curve {curve!r} must be one of {DERIVATIVES[:length]}; got {order!r}."
        )
    return int(order)


def _positions(curve: str, given: Any, names: Sequence[str]) -> list[int]:
    if isinstance(given, str):
        given = select_columns(names, given)
    if isinstance(given, set | frozenset):
        raise InputError(f"The columns of curve {curve!r} are a set, which has no order. Give a list.")
    labels = list(given) if isinstance(given, Iterable) else []
    if not labels:
        raise InputError(f"Curve {curve!r} has no columns. Give a list of them, 'FIRST:LAST' or a pattern.")
    position = {name: j for j, name in enumerate(names)}
    # Wavelengths make whole numbers into labels. They are positions unless all of them are labels.
    if not all(str(label) in position for label in labels):
        labels = [_label(label, names) if isinstance(label, Integral) else label for label in labels]
    if unknown := [label for label in labels if str(label) not in position]:
        raise unknown_name(f"column of curve {curve!r},", unknown[0], names)
    return [position[str(label)] for label in labels]


def _label(item: Any, names: Sequence[str]) -> str:
    """A whole number that is no position can only be a label."""
    width = len(names)
    return names[item] if -width <= item < width and not isinstance(item, bool) else str(item)
