"""The `dashboard` command."""


def dashboard() -> None:
    """Open a comparison's studies in optuna-dashboard."""
    raise NotImplementedError
