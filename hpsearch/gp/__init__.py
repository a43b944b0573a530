"""The mathematics: kernels, objectives, factorisation, posterior and optimiser.

Notation, after Rasmussen and Williams (2006):

    n, d    distinct settings (rows) and inputs (columns)
    R       the kernel's matrix
    s2, g   the signal variance, and the noise variance as a ratio of it
    K       s2 (R + g I), plus any noise that is known for each row
    L, Q    the lower Cholesky factor of K, and its inverse inv(K)
    F       the basis of the mean: no columns, ones, or ones and the inputs
    r, a    the residual y - F beta, and Q r
    W       dLoss/dK, which a kernel pulls back to the gradient in its own parameters
    theta   the logarithms of the parameters being searched

Everything is in the user's units. A change of units only shifts theta, and starts, bounds and priors
all come from the data, so nothing has to be standardised and converted back.

A symmetric n x n matrix is held in Fortran order with only its lower triangle meaningful, as LAPACK
wants it. Matrix products in hot loops go through SciPy's BLAS, since NumPy's has a second thread pool.
"""
