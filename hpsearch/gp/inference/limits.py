"""Sizes past which a request is refused, before any memory is taken."""

import os

from hpsearch.errors import InputError

MAX_EXACT_ROWS = 20_000
MATRICES_AT_PEAK = 8  # under the held-out objectives; the likelihood takes half as many


def max_exact_rows() -> int:
    """Return the stated limit, or fewer on a machine whose memory could not hold the matrices."""
    if not hasattr(os, "sysconf"):
        return MAX_EXACT_ROWS
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(MAX_EXACT_ROWS, int((0.75 * memory / (8 * MATRICES_AT_PEAK)) ** 0.5))


def require_exact_size(n_rows: int) -> None:
    if n_rows > 1000 and n_rows > max_exact_rows():
        gigabytes = MATRICES_AT_PEAK * 8e-9 * n_rows**2
        raise InputError(
            f"An exact GP on {n_rows:,} distinct rows needs about {gigabytes:,.0f} GB "
            f"of memory; the limit here is {max_exact_rows():,} rows. "
            "Use LocalGPRegressor or SparseGPRegressor (--model local or sparse)."
        )


def require_joint_size(n_rows: int) -> None:
    if n_rows > max_exact_rows():
        raise InputError(
            f"The joint covariance of {n_rows:,} rows is past the limit of {max_exact_rows():,}. "
            "Ask for fewer rows at a time, or use return_std=True."
        )
