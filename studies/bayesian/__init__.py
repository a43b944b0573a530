"""The experiments behind `studies.ucb`."""
