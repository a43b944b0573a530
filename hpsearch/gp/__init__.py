"""The mathematics, on NumPy and SciPy alone.

A model is put together from parts, and each kind of part has a folder:

    maps/        the inputs as the model sees them
    kernels/     the covariance between two rows
    noise/       the variance of each measurement
    warps/       the scale on which the target is modelled
    objectives/  the criterion that a search minimises
    inference/   from a model and its rows, the problem to search and the posterior
    averaging/   several GPs and their weights, as one mixture

The first five know only `inputs`, `parameters` and `linalg/`, and nothing of each other. `model` joins a
kernel, a mean and a noise. `optimiser/` descends any `problem`, and `acquisition/` chooses new points.

Notation, after Rasmussen and Williams (2006):

    n, d    distinct settings (rows) and inputs (columns)
    R       the kernel's matrix
    s2, g   the signal variance, and the noise variance as a ratio of it
    K       s2 (R + g I), plus any noise that is known for each row
    L, Q    the lower Cholesky factor of K, and its inverse inv(K)
    F       the basis of the mean: no columns, ones, or ones and the inputs
    r, a    the residual y - F beta, and Q r
    W       dLoss/dK, which a kernel pulls back to the gradient in its own parameters
    theta   the coordinates of a search: the logarithm of each positive parameter, and any other as it is

Everything is in the user's units. A change of units only shifts theta, and starts, bounds and priors
all come from the data, so nothing has to be standardised and converted back.

A symmetric n x n matrix is held in Fortran order with only its lower triangle meaningful, as LAPACK
wants it. Matrix products in hot loops go through SciPy's BLAS, since NumPy's has a second thread pool.
"""
