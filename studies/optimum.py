"""Does the default search find the optimum that 30 restarts of L-BFGS-B find?"""

from itertools import islice

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from hpsearch import GPObjective, GPRegressor
from studies import common
from studies.varied import tasks


def best_of_restarts(split: common.Split, count: int) -> tuple[float, int]:
    """The lowest -LML and the evaluations spent, by SciPy alone, from starts that are not the search's."""
    objective = GPObjective(split.X, split.y, objective="lml")
    rng = np.random.default_rng(1)
    bounds = np.column_stack([objective.lower, objective.upper])
    moves = rng.uniform(-3, 3, (count, len(bounds))) * (np.arange(count) > 0)[:, None]
    starts = (objective.start + moves).clip(*bounds.T)
    found = [
        minimize(objective.value_and_grad, x, jac=True, method="L-BFGS-B", bounds=bounds) for x in starts
    ]
    return min(result.fun for result in found), sum(result.nfev for result in found)


def main() -> None:
    parser = common.options("optimum", __doc__)
    parser.add_argument("--seed", type=int, default=100)
    args = parser.parse_args()
    rows = []
    for name, split in islice(tasks(args.data, args.seed), 2 if args.quick else None):
        best, evaluations = best_of_restarts(split, 3 if args.quick else 30)
        model = GPRegressor(objective="lml", outliers="keep").fit(split.X, split.y)
        rows.append((name, best, model.objective_value_ - best, evaluations, model.search_.n_evaluations))
    table = pd.DataFrame(rows, columns=["task", "best -LML", "gap, nats", "L-BFGS-B evaluations", "ours"])
    within = table["gap, nats"] <= 1
    common.write_page(
        common.out_folder(args) / "README.md",
        f"# {__doc__}",
        f'`GPRegressor(objective="lml")` ends within 1 nat of the best of 30 restarts on **{within.sum()} of '
        f"{len(table)}** tasks ({within.mean():.0%}). A negative gap is a better optimum than theirs. Our "
        "evaluations include the cheap ones on subsets of the rows.",
        "The restarts are SciPy's, in the same box, from the default start and from 29 points up to a factor "
        f"of 20 away in every parameter. Tables are drawn with seed {args.seed}; the search was tuned on "
        "other seeds. Rerun with `python -m studies.optimum --data DIR`.",
        table.round(2),
        common.CREDITS,
    )


if __name__ == "__main__":
    main()
