"""How a search is to run: its sampler, its budget, where it starts and where it is stored."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from hpsearch.checks import MAX_JOBS, MAX_RESTARTS, MAX_TRIALS, Rule, finite, whole
from hpsearch.errors import InputError
from hpsearch.search import samplers
from hpsearch.search.checkpoints import Checkpointer


@dataclass(frozen=True)
class SearchOptions:
    """The options are checked as they are made, and so before any work."""

    sampler: Any = "gradient"
    """This is a name or an Optuna sampler. None evaluates the start, and stops."""
    n_trials: int | None = None
    n_restarts: int | None = None
    timeout: float | None = None
    tol: float | None = None
    n_jobs: int | None = None
    seed: int = 0
    start: Mapping[str, Any] = field(default_factory=dict)
    """These trial parameters are tried first."""
    storage: Any = None
    """The study is kept, reused and resumed in this database, under a name that begins with `name`."""
    name: str = "search"
    checkpointer: Checkpointer | None = None
    """A caller that stores the study itself gives this in place of `storage`."""
    start_is_tuned: bool = False
    """Whether `start` is so good that it takes the place of the default start, and of any restart."""
    metric: str | None = None
    """The dashboard calls the values of a stored study by this name."""

    def __post_init__(self) -> None:
        check_budget(**{name: getattr(self, name) for name in _BUDGET_RULES})
        if self.sampler is not None:
            samplers.check(self.sampler)


def seed_of(random_state: Any) -> int:
    """A whole number stands for itself, while None or a generator yields a fresh one."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    check_budget(seed=random_state)
    return int(random_state)


def check_budget(**budget: object) -> None:
    """Refuse any numeric option of a search that makes no sense. None is always allowed."""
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


def params_from(start: object) -> dict[str, Any]:
    """Take trial parameters from a dict of them, an Optuna study (its best trial's) or a fitted model."""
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
        if not (isinstance(value, str) or (isinstance(value, Real) and not math.isnan(value))):
            raise InputError(f"The start for {name!r} must be a number or a choice; got {value!r}.")
    return {str(name): value if isinstance(value, str) else float(value) for name, value in params.items()}
