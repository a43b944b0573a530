"""The sparse GP: inducing points, with the collapsed variational bound of Titsias (2009).

Beyond the package's notation, and all in units of the signal variance:

    Z, m    the inducing points, and their number
    L       the lower Cholesky factor of the kernel's matrix on Z
    V       R(X, Z) inv(L'): each row's features, whose weights have a standard normal prior
    D       the diagonal of each row's noise
    B       I + V' inv(D) V, the precision of those weights given the data
    C       V V' + D, which stands in for K / s2

Rows are visited a chunk at a time, so memory is O(m^2) plus one chunk.
"""
