"""Subspace model averaging, and the choice of its settings."""
