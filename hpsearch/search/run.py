"""Run one sampler on one problem. Optuna is imported only for the samplers that need it."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from hpsearch.checks import MAX_JOBS, MAX_RESTARTS, MAX_TRIALS, Rule, finite, whole
from hpsearch.errors import InputError
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import Step, Trace
from hpsearch.search import samplers
from hpsearch.search.journal import Journal
from hpsearch.search.result import Search, Space

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

__all__ = ["Search", "check_budget", "params_from", "run_search"]

# Spends a trace's budget, and returns any notes on how it went.
Driver = Callable[[Trace], Sequence[str] | None]


def run_search(
    problem: Problem,
    sampler: "str | BaseSampler | None",
    *,
    n_trials: int | None = None,
    n_restarts: int | None = None,
    timeout: float | None = None,
    tol: float | None = None,
    n_jobs: int | None = None,
    seed: int | None = 0,
    starts: Sequence[Array] = (),
    journal: Journal | None = None,
    history: Sequence[Step] = (),
) -> Search:
    """Minimise `problem` in at most `n_trials` evaluations and `timeout` seconds.

    `starts` are tried first, and the default start with them; a `sampler` of None evaluates the first
    and stops. `n_restarts`, `tol` and `n_jobs` concern the gradient searches. A black-box sampler
    learns from `history`, evaluations made before this search, which count in neither cost nor result.
    """
    check_budget(n_trials=n_trials, n_restarts=n_restarts, timeout=timeout, tol=tol, n_jobs=n_jobs, seed=seed)
    if sampler is not None:
        samplers.check(sampler)
    seed = secrets.randbits(32) if seed is None else int(seed)
    drive: Driver
    if sampler is None or not problem.parameters:
        drive = partial(_evaluate_once, problem, starts[0] if len(starts) else problem.start)
    elif samplers.follows_gradients(sampler):
        from hpsearch.gp import optimiser

        descend = getattr(optimiser, samplers.OPTIMISERS[sampler])
        spread = map if n_jobs in (None, 1) else partial(_in_parallel, n_jobs)
        drive = partial(
            descend, problem, starts=starts, n_restarts=n_restarts, tol=tol, seed=seed, spread=spread
        )
    else:
        from hpsearch.search.blackbox import BlackBoxSearch

        drive = BlackBoxSearch(problem, sampler, n_trials, seed, starts, history)
    space = Space(problem.parameters, problem.n_rows)
    if journal is None:
        trace = Trace(n_trials, timeout)
        return Search(space, trace, drive(trace) or ())
    trace, notes = journal.run(space, drive, n_trials, timeout)
    return Search(space, trace, notes, journal.name)


def check_budget(**budget: object) -> None:
    """Refuse any of `run_search`'s numeric options that makes no sense. None is always allowed."""
    for name, value in budget.items():
        rule = _BUDGET_RULES[name]
        if value is not None and not rule.admits(value):
            raise InputError(f"{name} must be {rule.wanted}, or None; got {value!r}.")


_BUDGET_RULES = {
    "n_trials": whole(1, MAX_TRIALS),
    "n_restarts": whole(0, MAX_RESTARTS),
    "timeout": Rule(Real, lambda seconds: seconds > 0, "a positive number of seconds"),
    "tol": finite(0)._replace(wanted="a finite number of nats, at least 0"),
    "n_jobs": Rule(
        Integral,
        lambda n: 0 != n <= MAX_JOBS,
        f"a number of workers up to {MAX_JOBS:,}, or -1 for every core",
    ),
    "seed": whole(0)._replace(wanted="a whole number of at least 0 (it is also called random_state)"),
}


def params_from(start: object) -> dict[str, float]:
    """Trial parameters from a dict of them, an Optuna study (its best trial's) or a fitted model."""
    if isinstance(start, Mapping):
        params = start
    elif hasattr(start, "params_"):
        params = start.params_
    elif hasattr(start, "get_trials") and hasattr(start, "directions"):
        from hpsearch.search.trials import best_params

        params = best_params(start)
    else:
        raise InputError(
            "A start must be a fitted model, an Optuna study or a dict of trial parameters; "
            f"got {'an unfitted' if hasattr(start, 'fit') else 'a'} {type(start).__name__}."
        )
    for name, value in params.items():
        if not isinstance(value, Real) or not float(value) >= 0:
            raise InputError(f"The start for {name!r} must be a number of at least 0; got {value!r}.")
    return {str(name): float(value) for name, value in params.items()}


def _evaluate_once(problem: Problem, theta: Array, trace: Trace) -> None:
    trace.evaluate(problem, theta)


def _in_parallel(n_jobs: int, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    from joblib import Parallel, delayed

    return Parallel(n_jobs)(delayed(function)(item) for item in items)
