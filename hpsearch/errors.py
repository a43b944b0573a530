"""What the package raises and warns with, so that callers can tell bad input from a fault."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the caller can put right. The message names the cause and the remedy."""


class HpsearchWarning(UserWarning):
    """The result stands, but the caller should know how it came about."""


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """Return the error for a name that is not among the `known` ones, with the likeliest of them."""
    choices = [str(choice) for choice in known]
    close = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    shown = ", ".join(map(repr, choices[:30])) + (", ..." if len(choices) > 30 else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {shown}.")
