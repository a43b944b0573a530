"""What is fitted to what, and the file in which each finished fit is kept."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, astuple, dataclass, fields
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor

import hpsearch
from hpsearch import problems
from hpsearch.gp.trace import clock
from studies.common import rmse
from studies.many_inputs.published import ROWS_PER_INPUT

N_TEST = 2000
REPLICATED_UP_TO = 30  # inputs
MAX_ROWS_WITH_TAYLOR_POINTS = 2000
NOISE = 0.1  # of the function's standard deviation

REVIEWED = {
    "Griewank": problems.griewank,
    "Styblinski-Tang": problems.styblinski_tang,
    "Michalewicz": problems.michalewicz,
}
NOISY = {f"{name}, noisy": problem for name, problem in REVIEWED.items()}
INTERACTING = {
    "Blocks of 3+3+2+2": lambda d: problems.planted_partition([3, 3, 2, 2] * (d // 10)),
    "GP draw in all inputs": lambda d: problems.gp_draw(0.5 * np.arange(1, d + 1)),
}
FUNCTIONS = REVIEWED | NOISY | INTERACTING

MAIN = ("Mean", "ARD GP", "KPLS", "GE-KPLS", "SGPMA", "SGPMA, tuned", "GPMCMC")
TAYLOR = {f"GE-KPLS, {count} extra points": count for count in (2, 4)}
SUBSPACE = {
    "SGPMA": (0.5, 5, "pca"),
    "SGPMA, eta 8": (0.5, 8, "pca"),
    "SGPMA, eta 12": (0.5, 12, "pca"),
    "SGPMA, 0.2 d subsets": (0.2, 5, "pca"),
    "SGPMA, random projection": (0.5, 5, "random"),
}
AVERAGED = {"GPMCMC": 20, "GPMCMC, 5 models": 5, "GPMCMC, 50 models": 50}


def model_for(method: str, d: int, seed: int):
    """Outliers are kept, as in the review."""
    shared = {"outliers": "keep", "random_state": seed}
    if method in SUBSPACE:
        share, eta, projection = SUBSPACE[method]
        options = {"n_dimensions": d, "projection": projection, "eta": eta, "random_state": seed}
        return hpsearch.SubspaceGPRegressor(round(share * d), **options)
    if method in AVERAGED:
        return hpsearch.AdditiveGPRegressor(n_models=AVERAGED[method], **shared)
    if "KPLS" in method:
        return hpsearch.KPLSRegressor(n_extra=TAYLOR.get(method, 0), **shared)
    return {
        "Mean": DummyRegressor(),
        "ARD GP": hpsearch.GPRegressor(**shared),
        "SGPMA, tuned": hpsearch.SubspaceGPRegressor(random_state=seed),
    }[method]


@dataclass(frozen=True)
class Cell:
    function: str
    d: int
    n: int
    method: str
    seed: int

    def measure(self) -> dict:
        """Errors against the noise-free function, and the processor time of the fit."""
        problem, model = FUNCTIONS[self.function](self.d), model_for(self.method, self.d, self.seed)
        X_test, truth = problem.sample(N_TEST, seed=1000 + self.seed)
        X, y = problem.sample(self.n, noise=NOISE * truth.std() * (self.function in NOISY), seed=self.seed)
        extras = {"gradients": problem.gradient(X)} if self.method.startswith("GE-") else {}
        started = clock()
        model.fit(X, y, **extras)
        seconds = clock() - started
        predicted = model.predict(X_test)
        error = rmse(predicted, truth)
        return asdict(self) | {
            "rmse": error,
            "rmse_se": ((predicted - truth) ** 2).std() / (2 * error * N_TEST**0.5),
            "mae": np.abs(predicted - truth).mean(),
            "seconds": seconds,
        }


def plan(
    dimensions: Iterable[int], ratios: Iterable[int] = ROWS_PER_INPUT, replications: int = 1
) -> Iterator[Cell]:
    """Smallest first. Only the small sizes are replicated."""
    for d, ratio, function in product(dimensions, ratios, FUNCTIONS):
        seeds = range(replications if d <= REPLICATED_UP_TO else 1)
        for seed, method in product(seeds, _methods(function, d, ratio * d)):
            yield Cell(function, d, ratio * d, method, seed)


def _methods(function: str, d: int, n: int) -> list[str]:
    if function not in REVIEWED:
        wanted = d in (10, 20, 50)
        return [method for method in MAIN if wanted and (function in NOISY or method != "GE-KPLS")]
    taylor = [method for method, count in TAYLOR.items() if n * (1 + count) <= MAX_ROWS_WITH_TAYLOR_POINTS]
    return list(dict.fromkeys([*MAIN, *taylor, *SUBSPACE, *(AVERAGED if d <= 20 else ())]))


def run(cells: Iterable[Cell], file: Path) -> None:
    """Measure those that `file` lacks, adding each to it as it ends."""
    keys = [field.name for field in fields(Cell)]
    done = set(pd.read_csv(file)[keys].itertuples(index=False, name=None)) if file.exists() else set()
    for cell in cells:
        if astuple(cell) not in done:
            row = pd.DataFrame([cell.measure()])
            row.to_csv(file, mode="a", header=not file.exists(), index=False, float_format="%.5g")
