"""What the package raises and warns with, so that callers can tell bad input from a fault."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """This error reports something that the caller can put right. It is a `ValueError`.

    Attributes
    ----------
    args : tuple
        The only item is the message, which names the cause and the remedy.

    Examples
    --------
    >>> import hpsearch
    >>> try:
    ...     hpsearch.kernels.make("matern")
    ... except hpsearch.InputError as error:
    ...     print(error)
    Unknown kernel 'matern'. Did you mean 'matern52'? ...
    """


class HpsearchWarning(UserWarning):
    """This warns that a result stands, but that the caller should know how it came about.

    Attributes
    ----------
    args : tuple
        The only item is the message.

    Examples
    --------
    >>> import hpsearch
    >>> import warnings
    >>> X, y = hpsearch.problems.example(n=60)
    >>> y[7] = 900.0
    >>> with warnings.catch_warnings(record=True, action="always", category=hpsearch.HpsearchWarning) as seen:
    ...     model = hpsearch.GPRegressor().fit(X, y)
    >>> print(seen[0].message)
    Set aside as an outlier: row 7 ...
    """


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """Return the error for a name that is not among the `known` ones, with the likeliest of them."""
    choices = [str(choice) for choice in known]
    close = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    shown = ", ".join(map(repr, choices[:30])) + (", ..." if len(choices) > 30 else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {shown}.")
