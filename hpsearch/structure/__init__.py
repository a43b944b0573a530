"""Choosing a model's structure: its inputs, how each curve is projected and compared, and its kernel."""
