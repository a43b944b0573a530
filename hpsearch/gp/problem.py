"""What a search sees of a model: named parameters, and a loss to minimise over their coordinates."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn, Protocol

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp.parameters import Array as Array
from hpsearch.gp.parameters import Parameter as Parameter


class Evaluation(Protocol):
    """This is the loss at one point. Derivatives are lazy, so a search without them never pays."""

    @property
    def value(self) -> float:
        """The loss is infinite where the covariance cannot be factorised."""

    def derivatives(self) -> tuple[Array, Array | None]:
        """Return the gradient, and a positive semi-definite approximation to the Hessian if there is one."""

    def gradient(self) -> Array:
        """Return the gradient alone."""


@dataclass(frozen=True)
class Value:
    """This is an evaluation without derivatives."""

    value: float
    attrs: dict[str, Any] = field(default_factory=dict)
    """The trial shows these. One called "failure" says why there is no value, and fails the trial."""

    def derivatives(self) -> NoReturn:
        raise TypeError("Whole numbers and choices have no gradient.")

    gradient = derivatives


class Space:
    """A space holds a problem's free parameters without its data, so it is light enough to send.

    A coordinate is NaN where other choices leave its parameter without meaning.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        n_rows: int,
        direction: Literal["minimize", "maximize"] = "minimize",
    ) -> None:
        self.parameters = tuple(parameter for parameter in parameters if not parameter.fixed)
        self.n_rows = n_rows
        self.direction = direction
        """A study that maximises shows minus the loss."""
        self._plain = [i for i, p in enumerate(self.parameters) if not p.is_logarithmic]
        table = [(p.start, p.suggested or p.start, p.low, p.high) for p in self.parameters]
        corners = self._coordinates(np.array(table, dtype=float).reshape(-1, 4))
        self.start, self.default_start, self.lower, self.upper = corners.T.copy()

    def numbers_at(self, theta: Array) -> Array:
        if not self._plain:
            return np.exp(theta)
        numbers = np.exp(np.minimum(theta, 700.0))
        numbers[self._plain] = theta[self._plain]
        return numbers

    def params_of(self, theta: Array, *, relaxed: bool = False) -> dict[str, Any]:
        """Return the parameters of the trial at `theta`. If `relaxed`, counts are not rounded."""
        pairs = zip(self.parameters, self.numbers_at(theta).tolist(), strict=True)
        return {p.name: p.value_of(number, relaxed) for p, number in pairs if not math.isnan(number)}

    def theta_of(self, params: Mapping[str, Any]) -> Array:
        """Return the point nearest to `params` in the box. A parameter they do not name takes its start."""
        return self._coordinates(np.array([p.number_of(params.get(p.name)) for p in self.parameters], float))

    def start_at(self, params: Mapping[str, Any]) -> Array:
        """Return `theta_of` a user's `params`, having refused any that is not of its parameter's kind."""
        for p in self.parameters:
            value = params.get(p.name, p.value_of(p.start))
            if p.domain != "choice" and (isinstance(value, str) or (p.is_logarithmic and value < 0)):
                wanted = "a number of at least 0" if p.is_logarithmic else "a number"
                raise InputError(f"The start for {p.name!r} must be {wanted}; got {value!r}.")
        return self.theta_of(params)

    def suggest(self, ask: Callable[[Parameter], Any]) -> Array:
        """Return the point that `ask` chooses, one parameter after another."""
        return self.theta_of({parameter.name: ask(parameter) for parameter in self.parameters})

    def _coordinates(self, numbers: Array) -> Array:
        plain, numbers[self._plain] = numbers[self._plain], 1.0
        theta = np.log(numbers)
        theta[self._plain] = plain
        return theta


class Problem(Space, ABC):
    """A problem is a loss over `theta`, the coordinates of the free parameters."""

    nats_per_unit = 1.0
    """A change of 1 in the loss is worth this much, so that stopping rules can be given in nats."""
    default_restarts = 2
    default_trials: int | None = None
    start_is_tuned = False
    """A black-box sampler tries `start` only if it is known to be good."""
    is_differentiable = True
    n_points: float = math.inf
    """A search of a finite space ends when it has seen this many. A larger budget extends its study."""
    batch_size = 1
    """This many trials may be asked for at once, and evaluated side by side."""

    @property
    def is_finite(self) -> bool:
        return self.n_points < math.inf

    @abstractmethod
    def evaluate(self, theta: Array) -> Evaluation: ...

    def schedule(self) -> Iterator[Array] | None:
        """Return the points to try, if the problem knows them better than a sampler would."""
        return None

    def tell(self, step: Any) -> None:
        """Hear of each scheduled trial, evaluated or replayed, before the next is asked for."""

    def on_subset(self, n_rows: int) -> "Problem | None":
        """Return the same parameters scored on fewer rows, or None if that saves nothing."""
        return None

    def value(self, theta: Array) -> float:
        """Evaluate the objective without its gradient.

        Parameters
        ----------
        theta : ndarray of shape (n_parameters,)
            The logarithms of the parameters, as in `start`.

        Returns
        -------
        float
            The loss.

        Examples
        --------
        >>> import hpsearch
        >>> objective = hpsearch.GPObjective(*hpsearch.problems.example(n=30))
        >>> objective.value(objective.start) < objective.value(objective.lower)
        True
        """
        return self.evaluate(np.asarray(theta, dtype=float)).value

    def value_and_grad(self, theta: Array) -> tuple[float, Array]:
        """Return the loss at `theta`, and its gradient."""
        evaluation = self.evaluate(np.asarray(theta, dtype=float))
        return evaluation.value, evaluation.gradient()
