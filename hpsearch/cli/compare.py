"""The `compare` command."""


def compare() -> None:
    """Compare objectives, samplers and models on a table."""
    raise NotImplementedError
