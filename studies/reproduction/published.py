"""The numbers printed in Md Shahnawaz Ahmed's master's thesis (Abo Akademi University, 2025)."""

from pathlib import Path

import pandas as pd

CREDIT = (
    "Published values are from Md Shahnawaz Ahmed, *Automatic Relevance Detection (ARD) and Hyperparameter "
    "Tuning in the Training of Gaussian Process Regression-based Surrogate Models*, master's thesis, "
    "Åbo Akademi University, 2025."
)

# Tables 4.1 and 4.2.
ONE_INPUT = pd.DataFrame(
    [
        ("lml", 10, 7.655e-3, 3.248e-3, 2.2136, 1.6862),
        ("lml", 25, 7.868e-5, 2.318e-5, 2.2677, 1.6915),
        ("lml", 50, 2.554e-5, 7.265e-6, 2.3138, 1.7422),
        ("lml", 100, 1.140e-6, 7.857e-7, 2.3366, 1.7714),
        ("clml", 10, 3.194e-2, 1.530e-2, 2.1428, 1.7260),
        ("clml", 25, 6.113e-3, 1.974e-3, 1.0502, 1.7188),
        ("clml", 50, 9.695e-4, 3.283e-4, 1.2875, 1.7741),
        ("clml", 100, 5.810e-5, 3.371e-5, 1.0000, 1.7798),
        ("loo", 10, 6.441e-2, 2.983e-2, 1.3166, 1.4260),
        ("loo", 25, 4.889e-3, 1.593e-3, 1.5193, 1.0351),
        ("loo", 50, 7.514e-4, 2.294e-4, 1.3674, 1.1634),
        ("loo", 100, 5.810e-5, 3.371e-5, 1.0000, 1.3311),
    ],
    columns=["objective", "rows", "rmse", "mae", "noise-free", "noisy"],
).set_index(["objective", "rows"])

_STARTS = [(scale, variance) for scale in (0.5, 1.0, 3.0, 5.0) for variance in (1.0, 2.0, 5.0)]
_FOUND = [
    *[(0.5, 1.0, -1.7935), (0.5, 2.0, -4.5881), (0.5, 5.0, -8.7668)],
    *[(1.0, 1.0, 9.6592), (1.0, 2.0, 6.8216), (1.0, 5.0, 2.6170)],
    *[(2.6458, 4.6757, 28.9233), (2.6459, 4.6769, 28.9233), (2.6459, 4.6767, 28.9233)],
    *[(0.0, 0.6019, -11.5189)] * 3,
    *[(1.4052, 0.4887, -4.5228)] * 12,
]
TABLE_C1 = pd.DataFrame(
    _FOUND,
    index=pd.MultiIndex.from_tuples(
        [(noise, *start) for noise in (1e-10, 0.1) for start in _STARTS],
        names=["noise", "start", "start_variance"],
    ),
    columns=["length scale", "signal variance", "LML"],
)
FIGURE_C1_LML = -4.9558


def two_inputs(table: str) -> pd.DataFrame:
    """One of Tables 4.3 to 4.7. `level` is the value of the setting that it varies beside the rows."""
    tables = pd.read_csv(Path(__file__).with_suffix(".csv"), comment="#", dtype={"table": str})
    return tables[tables["table"] == table].drop(columns="table")
