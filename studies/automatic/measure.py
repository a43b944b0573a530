"""What each section of the study measures, as rows of a table."""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

import hpsearch
from hpsearch import problems
from studies import common
from studies.automatic.protocol import Case, score
from studies.automatic.tools import AUTO, MODELS, PEERS, SINGLE, fit_ours
from studies.common import Split

FUNCTION_NOISE = 0.005
FUNCTION_TEST_ROWS = 2000
SHAPES = [(10, 100), (10, 400), (20, 200)]  # inputs, rows


def rosenbrock(X: np.ndarray) -> np.ndarray:
    return np.sum(100 * (X[:, 1:] - X[:, :-1] ** 2) ** 2 + (X[:, :-1] - 1) ** 2, axis=1)


def dixon_price(X: np.ndarray) -> np.ndarray:
    return (X[:, 0] - 1) ** 2 + (2 * X[:, 1:] ** 2 - X[:, :-1]) ** 2 @ np.arange(2, X.shape[1] + 1)


FUNCTIONS = {
    "Ackley": (lambda X: problems.ackley(X.shape[1])(X), -5, 10),
    "Rosenbrock": (rosenbrock, -5, 10),
    "Griewank": (lambda X: problems.griewank(X.shape[1])(X), -600, 600),
    "Dixon-Price": (dixon_price, -10, 10),
}


def our_scores(cases: Iterable[Case]) -> Iterator[dict]:
    for case in cases:
        for tool in MODELS:
            prediction = fit_ours(tool, case.X, case.y)(case.X_test)
            yield case.labels() | {"tool": tool} | score(case.y_test, *prediction)


def peer_scores(cases: Iterable[Case], tools: list[str], stored: pd.DataFrame) -> Iterator[dict]:
    """Scores that are not yet `stored` for these rows and this version of the peer."""
    done = set(stored.reindex(columns=["tool", "version", "digest"]).itertuples(index=False, name=None))
    for case in cases:
        labels = case.labels()
        for tool in tools:
            peer = PEERS[tool]
            version = f"{peer.package} {peer.version()}"
            if case.seed >= peer.n_splits or (tool, version, labels["digest"]) in done:
                continue
            try:
                found = score(case.y_test, *peer.fit(case.X, case.y)(case.X_test))
            except ImportError:
                raise  # a broken installation says nothing about the peer
            except Exception as error:
                found = {"failure": f"{type(error).__name__}: {error}".splitlines()[0][:100]}
            if not np.isfinite(found.get("rmse", 0)):
                found = {"failure": "predictions that are not finite"}
            yield labels | {"tool": tool, "version": version} | found


def timings(cases: list[Case], rival: str) -> Iterator[dict]:
    """The two fit each split one after the other, and take turns to go first."""
    fits = [(AUTO, partial(fit_ours, AUTO)), (rival, PEERS[rival].fit)]
    for _, fit in fits:
        fit(cases[0].X, cases[0].y)  # imports and warm-up are not timed
    for case in cases:
        fits.reverse()
        for tool, fit in fits:
            wall, processor = time.perf_counter(), time.process_time()
            fit(case.X, case.y)
            wall, processor = time.perf_counter() - wall, time.process_time() - processor
            yield case.labels() | {"tool": tool, "seconds": wall, "processor_seconds": processor}


def sobol_split(name: str, n_inputs: int, n_rows: int, seed: int) -> Split:
    function, low, high = FUNCTIONS[name]
    random, n = np.random.default_rng(seed), n_rows + FUNCTION_TEST_ROWS
    X = low + (high - low) * qmc.Sobol(n_inputs, rng=random).random_base2(n.bit_length())[:n]
    y = function(X)
    y = y + FUNCTION_NOISE * y.std() * random.normal(size=n)
    return Split(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def _errors(split: Split) -> dict[str, float]:
    models = {tool: MODELS[tool]().fit(split.X, split.y) for tool in (AUTO, SINGLE)}
    return {tool: common.rmse(model.predict(split.X_test), split.y_test) for tool, model in models.items()}


def function_errors(cells: Iterable[tuple[str, int, int]], n_seeds: int) -> Iterator[dict]:
    for name, n_inputs, n_rows in cells:
        for seed in range(n_seeds):
            split = sobol_split(name, n_inputs, n_rows, seed)
            errors = {tool: error / split.y_test.std() for tool, error in _errors(split).items()}
            yield {"function": name, "inputs": n_inputs, "rows": n_rows, "seed": seed} | errors


def split_errors(tables: dict[str, Iterable[Split]]) -> Iterator[dict]:
    for name, splits in tables.items():
        for index, split in enumerate(splits):
            yield {"table": name, "split": index} | _errors(split)


def tecator_errors(data: Path) -> Iterator[dict]:
    table = hpsearch.read_table(data / "functional" / "csvtecator.csv")
    X, y = table.filter(like="absorbance"), table["fat"].to_numpy(float)
    models = {
        f'{AUTO}(curves={{"spectrum": "absorbance_*"}})': hpsearch.AutoGPRegressor(
            curves={"spectrum": "absorbance_*"}
        ),
        f"{AUTO}()": hpsearch.AutoGPRegressor(),
        f"{SINGLE}()": hpsearch.GPRegressor(),
    }
    for call, model in models.items():
        predicted = model.fit(X[:172], y[:172]).predict(X[172:215])
        yield {"model": f"`{call}`", "RMSE": common.rmse(predicted, y[172:215])}
