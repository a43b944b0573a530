"""The exact GP: one Cholesky factorisation of all the rows."""
