"""The one search: it runs a sampler on a problem, records its trials, and stores and resumes them.

Optuna is imported only for the samplers that need it.
"""

import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import Any

from hpsearch.errors import InputError
from hpsearch.gp import optimiser
from hpsearch.gp.problem import Array, Problem, Space
from hpsearch.gp.trace import BudgetSpent, Step, Trace
from hpsearch.search import samplers
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.search.options import SearchOptions
from hpsearch.search.result import Search

Driver = Callable[[Trace], Sequence[str] | None]
"""It spends a trace's budget, and returns any notes on how that went."""


def search(
    problem: Problem,
    options: SearchOptions,
    *,
    identity: object = None,
    starts: Sequence[Array] = (),
    history: Sequence[Step] = (),
    setup: tuple[float, float] = (0.0, 0.0),
    told_sampler: Any = None,
) -> Search:
    """Minimise `problem` in at most `n_trials` evaluations and `timeout` seconds.

    `identity` is all that the problem was made from, by which a stored study is recognised. `starts` are
    tried first, after the options' own. A black-box sampler learns from `history`, evaluations made before
    this search, which count in neither cost nor result. `setup` is the elapsed and the processor time that
    preparing the problem took. `told_sampler` is the options' own, once it has been told of the problem.
    """
    starts = [*_warm_starts(problem, options), *starts]
    drive = _driver(problem, options, starts, history, told_sampler)
    timeout = options.timeout and max(options.timeout - setup[0], 1e-9)
    space = Space(problem.parameters, problem.n_rows, problem.direction)
    with _checkpointer(problem, options, identity) as checkpointer:
        if checkpointer is None:
            trace = Trace(options.n_trials, timeout, setup_seconds=setup[1])
            return Search(space, trace, drive(trace) or (), options.name)
        trace, notes = checkpointer.run(space, drive, options.n_trials, timeout, setup[1], problem.is_finite)
        return Search(space, trace, notes, checkpointer.name)


def _warm_starts(problem: Problem, options: SearchOptions) -> list[Array]:
    if (
        not options.start
        or not problem.parameters
        or (options.start_is_tuned and options.sampler is not None)
    ):
        return []
    if not any(parameter.name in options.start for parameter in problem.parameters):
        raise InputError(
            f"start_from names {list(options.start)[:5]}, but this model's parameters are "
            f"{[p.name for p in problem.parameters][:5]}. "
            "They are matched by column name: rename the columns."
        )
    return [problem.start_at(options.start)]


def _driver(
    problem: Problem, options: SearchOptions, starts: list[Array], history: Sequence[Step], told_sampler: Any
) -> Driver:
    if (schedule := problem.schedule()) is not None:
        return partial(_as_scheduled, problem, schedule)
    if options.sampler is None or not problem.parameters:
        return partial(_evaluate_once, problem, starts[0] if starts else problem.start)
    mapper = map if options.n_jobs in (None, 1) else partial(_in_parallel, options.n_jobs)
    if samplers.follows_gradients(options.sampler) and problem.is_differentiable:
        descend = getattr(optimiser, samplers.OPTIMISERS[options.sampler])
        budget = {"n_restarts": options.n_restarts, "tol": options.tol}
        return partial(descend, problem, starts=starts, seed=options.seed, mapper=mapper, **budget)
    from hpsearch.search.blackbox import BlackBoxSearch

    sampler = told_sampler or options.sampler
    return BlackBoxSearch(problem, sampler, options.n_trials, options.seed, starts, history, mapper)


def _checkpointer(
    problem: Problem, options: SearchOptions, identity: object
) -> AbstractContextManager[Checkpointer | None]:
    if options.storage is None or options.checkpointer is not None:
        return nullcontext(options.checkpointer)
    from hpsearch.fingerprint import fingerprint
    from hpsearch.search.storage.progress import open_checkpointer

    is_named = isinstance(options.sampler, str | None)
    # Nothing tells whether two sampler objects would do the same, so their studies are never reused.
    sampler = options.sampler if is_named else secrets.token_hex(16)
    budget = (
        None if problem.is_finite else (options.n_trials, options.n_restarts, options.timeout, options.tol)
    )
    key = fingerprint(identity, repr((sampler, budget, options.seed, sorted(options.start.items()))))
    name = " / ".join(filter(None, [options.name, sampler if is_named else "custom"]))
    return open_checkpointer(options.storage, name, key, direction=problem.direction, metric=options.metric)


def _evaluate_once(problem: Problem, theta: Array, trace: Trace) -> None:
    trace.evaluate(problem, theta)


def _as_scheduled(problem: Problem, schedule: Iterable[Array], trace: Trace) -> None:
    with suppress(BudgetSpent):
        for theta in schedule:
            trace.evaluate(problem, theta)
            problem.tell(trace.steps[-1])


def _in_parallel(n_jobs: int | None, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    from joblib import Parallel, delayed

    return Parallel(n_jobs)(delayed(function)(item) for item in items)
