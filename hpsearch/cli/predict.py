"""The `predict` command."""


def predict() -> None:
    """Predict the rows of a table with a saved model."""
    raise NotImplementedError
