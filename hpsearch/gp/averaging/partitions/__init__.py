"""Additive structure: a kernel over a partition of the inputs, and a Markov chain over partitions."""
