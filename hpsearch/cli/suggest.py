"""The `suggest` command."""


def suggest() -> None:
    """Suggest what to measure next."""
    raise NotImplementedError
