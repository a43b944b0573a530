"""The parts of `suggest`: which experiments are possible, and how a batch of them is chosen."""
