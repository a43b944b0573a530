"""Regret on functions of a box, with every sampler starting from the same random points."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import optuna
from optuna.distributions import FloatDistribution
from optuna.samplers import BaseSampler
from scipy.optimize import minimize

import hpsearch
from hpsearch import problems
from hpsearch.problems import SyntheticProblem

N_INITIAL = 10
DRAW_LENGTH_SCALE = 0.2


def drawn_from_gp(seed: int) -> SyntheticProblem:
    """A new function for each seed. Its minimum comes from polishing the best of 4,000 points."""
    problem = problems.gp_draw([DRAW_LENGTH_SCALE] * 3, seed=seed, n_features=512)
    X, y = problem.sample(4000)
    found = [minimize(problem, x, bounds=problem.bounds).fun for x in X[np.argsort(y)[:10]]]
    return replace(problem, minimum=min(found))


def tuning(objective: str, source: SyntheticProblem, seed: int) -> SyntheticProblem:
    """The loss of a GP on 60 noisy rows, over the logarithms of its hyperparameters."""
    X, y = source.sample(60, noise=0.1 * source.sample(200)[1].std(), seed=seed)
    loss = hpsearch.GPObjective(X, y, objective)
    least = hpsearch.optimize(optuna.create_study(), loss, n_restarts=10).best_value
    bounds = np.column_stack([loss.lower, loss.upper])
    return SyntheticProblem(objective, bounds, lambda thetas: np.array([*map(loss.value, thetas)]), least)


PAPER: dict[str, Callable[[int], SyntheticProblem]] = {
    "GP draws": drawn_from_gp,
    "Holder table": lambda seed: problems.holder_table(),
    "Cross-in-tray": lambda seed: problems.cross_in_tray(),
    "Ackley-4": lambda seed: problems.ackley(4),
}
FUNCTIONS: dict[str, Callable[[int], SyntheticProblem]] = {
    **PAPER,
    "Hartmann-6": lambda seed: problems.hartmann6(),
    "Tuning lml": partial(tuning, "lml", problems.friedman(5)),
    "Tuning clml": partial(tuning, "clml", problems.sines([0.5, 1.0, 3.0])),
    "Tuning loo": partial(tuning, "loo", problems.otl_circuit()),
}


def box(bounds: np.ndarray) -> dict[str, FloatDistribution]:
    return {f"x{j}": FloatDistribution(low, high) for j, (low, high) in enumerate(bounds.tolist())}


def started_study(sampler: BaseSampler, bounds: np.ndarray, X: np.ndarray, y: np.ndarray) -> optuna.Study:
    """A study that has already evaluated the rows of `X`."""
    study, space = optuna.create_study(sampler=sampler), box(bounds)
    for x, value in zip(X.tolist(), y.tolist(), strict=True):
        params = dict(zip(space, x, strict=True))
        study.add_trial(optuna.create_trial(params=params, distributions=space, value=value))
    return study


def step(study: optuna.Study, problem: SyntheticProblem) -> None:
    trial = study.ask(box(problem.bounds))
    study.tell(trial, float(problem(list(trial.params.values()))))


def regrets(problem: SyntheticProblem, sampler: BaseSampler, n_trials: int, seed: int) -> np.ndarray:
    """How far the best value lies above the minimum, after each trial."""
    # The offset keeps the initial points apart from those that a sampler draws from the same seed.
    study = started_study(sampler, problem.bounds, *problem.sample(N_INITIAL, seed=seed + 1000))
    for _ in range(n_trials - N_INITIAL):
        step(study, problem)
    return (np.minimum.accumulate([trial.value for trial in study.trials]) - problem.minimum).clip(0.0)
