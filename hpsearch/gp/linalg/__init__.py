"""Covariance matrices: building them in tiles, factorising them, and holding rows out of them."""
