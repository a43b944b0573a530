"""What a search found and what it cost."""

import math
import time
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hpsearch.errors import InputError
from hpsearch.gp.problem import Space
from hpsearch.gp.trace import Trace

if TYPE_CHECKING:
    import optuna


class NothingFactorised(InputError):
    """The covariance was not positive definite at any point of a search."""


class Search:
    """A finished search knows what it found and what that cost.

    `optimize` returns one, and a fitted model has its own as `search_`. Seconds are processor time, or
    elapsed time on Windows, and leave out storage.

    Attributes
    ----------
    best_params : dict
        The parameters of the best trial.
    best_value : float
        Its loss.
    n_evaluations, n_gradients : int
        How often the objective was evaluated, and how often its gradient was too.
    seconds, objective_seconds, sampler_seconds : float
        The whole cost, its part in the objective, and its part in choosing points or preparing the
        search.
    notes : list of str
        What the sampler has to say of its search.
    name : str
        The name of the study, under which a database holds it.
    study : optuna.Study
        A study in memory, with one trial for each evaluation.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(sampler="random", n_trials=10)
    >>> search = model.fit(*hpsearch.problems.example(n=30)).search_
    >>> search.n_evaluations, search.n_gradients
    (10, 0)
    """

    def __init__(self, space: Space, trace: Trace, notes: Sequence[str] = (), name: str = "search") -> None:
        best = trace.best
        if best is None and "failure" in (attrs := trace.steps[0].attrs):
            raise InputError(f"None of the {len(trace.steps)} trials could be fitted. {attrs['failure']}")
        if best is None:
            raise NothingFactorised(
                f"The covariance could not be factorised at any of the {len(trace.steps)} points tried. "
                "Let the noise be learned, fix it at a larger value, or allow more trials."
            )
        self.space, self.trace, self.notes, self.name = space, trace, list(notes), name
        self.best_theta, self.best_value = best.theta, best.value
        self._ended = time.time()

    @property
    def best_params(self) -> dict[str, Any]:
        return self.space.params_of(self.best_theta)

    @property
    def n_evaluations(self) -> int:
        return len(self.trace.steps)

    @property
    def n_gradients(self) -> int:
        return sum(step.differentiated for step in self.trace.steps)

    @property
    def objective_seconds(self) -> float:
        return sum(step.objective_seconds for step in self.trace.steps)

    @property
    def sampler_seconds(self) -> float:
        return sum(step.sampler_seconds for step in self.trace.steps)

    @property
    def seconds(self) -> float:
        return self.objective_seconds + self.sampler_seconds

    def improvements(self) -> list[tuple[int, float, dict[str, Any]]]:
        """List each trial that was better than all before it.

        Returns
        -------
        list of (int, float, dict)
            The evaluations and the seconds spent by then, and the trial's parameters.

        Examples
        --------
        >>> import hpsearch
        >>> model = hpsearch.GPRegressor(sampler="random", n_trials=10)
        >>> search = model.fit(*hpsearch.problems.example(n=30)).search_
        >>> evaluations, seconds, params = search.improvements()[-1]
        >>> params == search.best_params
        True
        """
        found, best, seconds = [], math.inf, 0.0
        for count, step in enumerate(self.trace.steps, start=1):
            seconds += step.objective_seconds + step.sampler_seconds
            if step.rows is None and step.value < best:
                best = step.value
                found.append((count, seconds, self.space.params_of(step.theta)))
        return found

    @cached_property
    def study(self) -> "optuna.Study":
        """The study is built on first use, since Optuna is slow to import."""
        from hpsearch.search.trials import memory_study, trials_of

        study = memory_study(self.name, direction=self.space.direction)
        study.add_trials(trials_of(self.space, self.trace.steps, self._ended))
        if self.notes:
            study.set_user_attr("notes", " ".join(self.notes))
        return study

    def __getstate__(self) -> dict[str, Any]:
        # A live trace also holds the data, a factorisation and the checkpointer's connection.
        steps_alone = Trace()
        steps_alone.steps = self.trace.steps
        return {**self.__dict__, "trace": steps_alone}

    def __repr__(self) -> str:
        return f"Search(best_value={self.best_value:.6g}, n_evaluations={self.n_evaluations})"
