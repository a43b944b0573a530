"""The `report` command."""


def report() -> None:
    """Write the report of a comparison again."""
    raise NotImplementedError
