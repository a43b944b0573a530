"""Table 1 of Jiang, Pedrielli and Ng (2022): means of 50 replications, timed on their cluster."""

from itertools import product

import pandas as pd

DIMENSIONS = (10, 20, 30, 50, 100, 150, 200)
ROWS_PER_INPUT = (10, 20)
METHODS = ("SGPMA", "GE-KPLS", "GPMCMC")

# A line for each of METHODS: every dimension at n = 10 d, then at n = 20 d. A star did not run.
_LINES = {
    ("Griewank", "rmse"): (
        ".045 .033 .040 .052 .074 .091 .105 .044 .032 .039 .052 .074 .091 .105",
        ".044 .001 .002 .003 .004 .005 * .040 .0005 .00005 .0008 .002 .002 *",
        ".043 .026 * * * * * .039 .030 * * * * *",
    ),
    ("Griewank", "mae"): (
        ".029 .026 .032 .042 .059 .072 .084 .028 .026 .031 .041 .059 .073 .084",
        ".025 .0008 .001 .002 .003 .004 * .023 .0003 .00004 .0006 .001 .002 *",
        ".026 .021 * * * * * .022 .024 * * * * *",
    ),
    ("Griewank", "seconds"): (
        ".326 .436 .715 .741 1.87 2.80 3.34 .22 .454 .702 .9 1.86 2.78 3.96",
        ".56 1.89 4.08 13.3 123 777 * 1.26 4.23 7.27 38.8 322 1771 *",
        "32706 87221 * * * * * 81308 88158 * * * * *",
    ),
    ("Styblinski-Tang", "rmse"): (
        "39.2 56.8 69.5 89.1 126 154 177 39.1 56.0 68.2 89.2 125 154 177",
        "35.4 48.9 59.4 75.9 106 128 * 34.8 48.3 58.1 74.1 103 126 *",
        "35.5 54.1 * * * * * 32.3 52.9 * * * * *",
    ),
    ("Styblinski-Tang", "mae"): (
        "31.6 45.3 55.7 71.1 101 124 142 31.6 44.8 54.7 71.2 100 123 142",
        "28.3 39.3 47.3 60.6 84.3 102 * 27.7 38.5 46.5 59.1 81.9 100 *",
        "28.4 43.1 * * * * * 25.9 42.2 * * * * *",
    ),
    ("Styblinski-Tang", "seconds"): (
        ".05 .125 .184 .318 .535 .653 .954 .068 .134 .201 .272 .601 .864 1.25",
        ".576 2.03 3.99 13.4 131 900 * 1.55 4.81 10.6 42.0 341 1989 *",
        "37736 89002 * * * * * 82763 93050 * * * * *",
    ),
    ("Michalewicz", "rmse"): (
        ".729 1.04 1.25 1.58 2.25 2.76 3.17 .711 1 1.22 1.59 2.25 2.74 3.17",
        ".83 1.19 1.45 1.89 2.66 3.27 * .783 1.16 1.43 1.85 2.62 3.17 *",
        ".781 1.26 * * * * * .725 1.25 * * * * *",
    ),
    ("Michalewicz", "mae"): (
        ".587 .832 1 1.27 1.80 2.21 2.53 .575 .804 .979 1.27 1.80 2.19 2.53",
        ".669 .961 1.16 1.51 2.13 2.61 * .632 .927 1.15 1.47 2.09 2.53 *",
        ".629 1.01 * * * * * .581 .995 * * * * *",
    ),
    ("Michalewicz", "seconds"): (
        ".040 .097 .649 .93 2.20 .687 .855 .051 .129 2.05 3.56 4.37 .719 .946",
        ".536 2.08 4.24 13.4 123 847 * 1.29 4.44 10.4 38.3 314 1812 *",
        "34485 88162 * * * * * 82075 92966 * * * * *",
    ),
}


def published() -> pd.DataFrame:
    """A row for each function, d, n and method that ran, with its rmse, mae and seconds."""
    sizes = [(d, ratio * d) for ratio, d in product(ROWS_PER_INPUT, DIMENSIONS)]
    values = {
        (function, d, n, method, measure): float(value)
        for (function, measure), lines in _LINES.items()
        for method, line in zip(METHODS, lines, strict=True)
        for (d, n), value in zip(sizes, line.split(), strict=True)
        if value != "*"
    }
    table = pd.Series(values).unstack()
    return table.rename_axis(["function", "d", "n", "method"]).reset_index()
