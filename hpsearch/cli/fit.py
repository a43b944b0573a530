"""The `fit` command."""


def fit() -> None:
    """Fit one model to a table and save it."""
    raise NotImplementedError
