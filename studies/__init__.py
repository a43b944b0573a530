"""Scripted studies, one per question. Run one with `python -m studies.NAME`."""
