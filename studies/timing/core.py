"""One evaluation, and a study's way into SQLite, beside scikit-learn's."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from scipy.linalg import lapack
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from hpsearch import GPObjective, GPRegressor, optimize, problems
from studies.common import seconds


def table(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = problems.sines(np.linspace(1, 3, d)).sample(n, noise=0.1, seed=n)
    return (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()


def their_model(X: np.ndarray, y: np.ndarray, scales: np.ndarray, noise: float) -> GaussianProcessRegressor:
    kernel = kernels.ConstantKernel() * kernels.Matern(scales, nu=2.5) + kernels.WhiteKernel(noise)
    return GaussianProcessRegressor(kernel, optimizer=None).fit(X, y)


def evaluation(n: int, d: int) -> dict[str, float]:
    """Value and gradient of the LML. The three take turns, so that a slow moment hits them alike."""
    X, y = table(n, d)
    ours = GPObjective(X, y, objective="lml")
    theirs = their_model(X, y, np.exp(ours.start[:-1]), np.exp(ours.start[-1]))
    K, theta = np.asfortranarray(theirs.kernel_(X)), theirs.kernel_.theta

    def bare() -> float:
        spare = K.copy("F")
        factor = lambda: lapack.dpotrf(spare, lower=True, overwrite_a=True, clean=False)[0]  # noqa: E731
        return seconds(lambda: lapack.dpotri(factor(), lower=True, overwrite_c=True))

    rounds = [
        (
            seconds(lambda: ours.value_and_grad(ours.start), 3),
            seconds(lambda: theirs.log_marginal_likelihood(theta, eval_gradient=True), 3 if n < 1000 else 1),
            min(bare() for _ in range(3)),
        )
        for _ in range(max(2, 10_000 // n if n <= 500 else 0))
    ]
    own, sklearn, floor = np.min(rounds, axis=0)
    return {
        "rows": n,
        "inputs": d,
        "ms": 1e3 * own,
        "scikit-learn / ours": sklearn / own,
        "ours / (potrf + potri)": own / floor,
    }


def memory(n: int, d: int, kernel: str, objective: str) -> dict[str, object]:
    loss = GPObjective(*table(n, d), objective=objective, kernel=kernel)
    tracemalloc.start()
    loss.value_and_grad(loss.start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "rows": n,
        "inputs": d,
        "kernel": kernel,
        "objective": objective,
        "peak, in n x n matrices": peak / (8 * n * n),
    }


def into_sqlite(sampler: str, n_trials: int) -> dict[str, object]:
    """Trials per second into a new database, its creation included."""
    X, y = table(150, 4)

    def new_study(url: str) -> optuna.Study:
        kind = {"random": optuna.samplers.RandomSampler, "tpe": optuna.samplers.TPESampler}[sampler]
        return optuna.create_study(storage=url, sampler=kind(seed=0))

    def handwritten(trial: optuna.Trial) -> float:
        scales = np.array([trial.suggest_float(f"scale {j}", 1e-2, 1e3, log=True) for j in range(4)])
        return -their_model(
            X, y, scales, trial.suggest_float("noise", 1e-8, 10, log=True)
        ).log_marginal_likelihood_value_

    ways = {
        "scikit-learn in study.optimize": lambda url, n: new_study(url).optimize(handwritten, n),
        "GPRegressor(storage=)": lambda url, n: GPRegressor(
            objective="lml", sampler=sampler, n_trials=n, storage=url
        ).fit(X, y),
        "hpsearch.optimize": lambda url, n: optimize(new_study(url), GPObjective(X, y, "lml"), sampler, n),
        "GPObjective in study.optimize": lambda url, n: new_study(url).optimize(GPObjective(X, y, "lml"), n),
    }
    rates = {}
    for name, way in ways.items():
        with tempfile.TemporaryDirectory() as folder:
            urls = (f"sqlite:///{Path(folder) / str(index)}.db" for index in range(3))
            way(next(urls), 12)  # warm-up
            rates[name] = n_trials / seconds(lambda: way(next(urls), n_trials), 2)  # noqa: B023
    script, *_ = rates.values()
    return {"sampler": sampler} | {
        name: f"{rate:,.0f} ({rate / script:.1f}x)" for name, rate in rates.items()
    }


def sections(quick: bool) -> list[str | pd.DataFrame]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sizes = [(100, 4)] if quick else [(25, 2), (100, 4), (500, 8), (1000, 8), (2000, 8), (2000, 16)]
    cases = [(d, "matern52", "lml") for d in (2, 20, 200)] + [
        (8, "matern52", name) for name in ("clml", "loo", "kfold")
    ]
    cases += [(20, "additive", "lml"), (20, "separable", "lml")]
    return [
        "## One evaluation",
        "Value and gradient of the LML with an ARD Matern 5/2 kernel; the best of several turns. "
        "As rows grow, both libraries spend ever more of thei"
        "r time in the same LAPACK work, so the lead shrinks.",
        pd.DataFrame([evaluation(n, d) for n, d in sizes]),
        "## Memory",
        "The peak that `tracemalloc` sees during one value and gradient.",
        pd.DataFrame([memory(200 if quick else 1500, *case) for case in cases[: 1 if quick else None]]),
        "## Trials per second into SQLite",
        "150 rows, 4 inputs and 200 trials into a new database, its creation included. The first column is "
        "the script people write today. The last pays for Optuna's own commit after every parameter.",
        pd.DataFrame(
            [into_sqlite(name, 5 if quick else 200) for name in ("random", "tpe")[: 1 if quick else 2]]
        ),
    ]
