"""The parts of `studies.thesis`."""
