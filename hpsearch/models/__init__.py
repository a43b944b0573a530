"""Estimators, and what they share: columns, units, intervals and saving."""
