"""Subspace model averaging (SGPMA; Xuereb et al. 2020): small GPs, each on its own rows and projection."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpsearch.checks import require_count, require_number
from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.averaging.base import Averaging, Mixture
from hpsearch.gp.inference.base import Setup, Tuning
from hpsearch.gp.inference.exact.inference import fit_single_start
from hpsearch.gp.inference.limits import require_exact_size
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import Kernel, Stationary
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.maps.fixed import Rotation
from hpsearch.gp.model import Model
from hpsearch.gp.objectives.base import MIN_SIGNAL_VARIANCE
from hpsearch.gp.observations import Observations
from hpsearch.gp.predictive import Mapped, Predictive
from hpsearch.gp.problem import Array, Parameter, Problem, Value

MAX_ROWS = 100_000  # every prediction visits every row
MIN_ROWS = 3
MAX_SCORED = 2000
MAX_SUBSET = 500
MIN_SUBSET = 10
RANGE_OF_SIZES = 8
ROWS_PER_LENGTH_SCALE = 10  # with fewer, a subset's dimensions share one
TRIALS_PER_SETTING = 8
PROJECTIONS = ("pca", "random")


@dataclass(repr=False)
class Subspaces(Averaging):
    """These are the settings of `SubspaceGPRegressor`. A search chooses each one that is None."""

    n_subsets: int | None = None
    n_dimensions: int | None = None
    projection: str | None = "pca"
    eta: float | None = 5

    def check_size(self, n_settings: int) -> None:
        if n_settings > MAX_ROWS:
            raise InputError(
                f"Subspace averaging takes at most {MAX_ROWS:,} distinct rows, but got {n_settings:,}. "
                "Use LocalGPRegressor or SparseGPRegressor (--model local or sparse)."
            )

    def prepare(
        self,
        shape: Stationary,
        model_of: Callable[[Kernel], Model],
        inputs: Inputs,
        observations: Observations,
        setup: Setup,
    ) -> Tuning:
        n_rows, n_numeric = len(observations), len(inputs.varying(inputs.positions(None)))
        if self.projection not in (*PROJECTIONS, None):
            raise unknown_name("projection", self.projection, (*PROJECTIONS, None))
        require_number("eta", self.eta or 0.0, 0)
        for name, most, reason in (
            ("n_subsets", max(n_rows // MIN_ROWS, 1), f"each needs {MIN_ROWS} of the {n_rows} distinct rows"),
            ("n_dimensions", max(n_numeric, 1), "that many numeric inputs vary"),
        ):
            if (value := getattr(self, name)) is not None:
                require_count(name, value, 1)
                if value > most:
                    raise InputError(f"{name} can be at most {most}, since {reason}; got {value}.")
        if self.n_subsets is not None:
            # All the subsets' factors are kept, and take as much room as one GP on this many rows.
            require_exact_size(int(n_rows / self.n_subsets**0.5))
        # The members are the model itself and no stage before it, so a timeout does not cut them short.
        problem = SubspaceProblem(self, shape, inputs, observations, replace(setup, deadline=math.inf))
        return Tuning(problem, lambda theta, _: problem.mixture(theta), _notes, math.exp)


class SubspaceMember(Mapped):
    """A member is a GP of a few directions, fitted to some `rows` of the table `X`."""

    def __init__(
        self, gp: Predictive, rotation: Rotation, X: Array, rows: NDArray[np.intp], scored: NDArray[np.intp]
    ):
        """Only the `scored` rows get a leave-one-out prediction, which costs a pass over every member."""
        super().__init__(gp, rotation, X)
        self.rows, self.scored = rows, scored

    def left_out(self) -> tuple[Array, Array]:
        """The rows of other subsets are left out already."""
        found = np.full((2, len(self.X)), np.nan)
        found[:, self.rows] = self.gp.left_out()
        if len(others := np.setdiff1d(self.scored, self.rows, assume_unique=True)):
            found[:, others] = self.moments(self.X[others])
        return found[0], found[1]


class SubspaceMixture(Mixture):
    def __init__(
        self, members: Sequence[SubspaceMember], log_weights: Array, settings: dict[str, Any]
    ) -> None:
        super().__init__(members, log_weights)
        self.settings = settings


class SubspaceProblem(Problem):
    """The loss is the log of the mixture's mean squared leave-one-out error, over the open settings.

    The rows are always shuffled alike. Numeric inputs are standardised and projected, and categories
    reach every subset as they are.
    """

    is_differentiable = False
    start_is_tuned = True

    def __init__(
        self, given: Subspaces, shape: Stationary, inputs: Inputs, observations: Observations, setup: Setup
    ) -> None:
        self.shape, self.inputs, self.observations, self.setup = shape, inputs, observations, setup
        self.numeric = np.array(inputs.varying(inputs.positions(None)), dtype=np.intp)
        n_rows, n_inputs = len(observations), max(len(self.numeric), 1)
        rng = np.random.default_rng(setup.seed)
        self.order, self.scored = rng.permutation(n_rows), np.sort(rng.permutation(n_rows)[:MAX_SCORED])
        fewest = math.ceil(n_rows / MAX_SUBSET)
        most = max(min(RANGE_OF_SIZES * fewest, n_rows // MIN_SUBSET), fewest)
        parameters = [
            Parameter("n_subsets", fewest, fewest, most, domain="count"),
            Parameter("n_dimensions", n_inputs, max(n_inputs // 8, 1), n_inputs, domain="count"),
            Parameter.choice("projection", PROJECTIONS),
            Parameter("eta", 5.0, 1.0, 12.0),
        ]
        self.given = {name: value for name, value in asdict(given).items() if value is not None}
        super().__init__([p for p in parameters if p.name not in self.given], n_rows)
        self._starts = {p.name: p.value_of(p.start) for p in parameters}
        self.default_trials = TRIALS_PER_SETTING * max(len(self.parameters), 1)
        self._best: tuple[float, SubspaceMixture | None] = math.inf, None

    def evaluate(self, theta: Array) -> Value:
        mixture = self.mixture(theta)
        errors = (self.observations.y - mixture.left_out()[0])[self.scored]
        score = math.log(max(float(np.mean(errors**2)), MIN_SIGNAL_VARIANCE))
        if score < self._best[0]:
            self._best = score, mixture
        return Value(score)

    def mixture(self, theta: Array) -> SubspaceMixture:
        """Weigh the subsets as `n_i^2 d_i^eta`. Their dimensions differ, or `eta` would have no effect."""
        settings = self._starts | self.params_of(theta) | self.given
        if (best := self._best[1]) is not None and best.settings == settings:
            return best
        rng, most = np.random.default_rng([self.setup.seed, 1]), settings["n_dimensions"]
        dimensions = np.ceil(np.linspace(most, most / 2, settings["n_subsets"])).astype(int)
        members, log_weights = [], []
        for rows, count in zip(np.array_split(self.order, len(dimensions)), dimensions.tolist(), strict=True):
            with threads_for(len(rows)):
                is_pca = settings["projection"] == "pca"
                axes = self._principal_axes(rows, count) if is_pca else self._random_axes(rng, count)
                members.append(self._member(rows, axes))
            log_weights.append(2 * np.log(len(rows)) + settings["eta"] * np.log(max(axes.shape[1], 1)))
        return SubspaceMixture(members, np.array(log_weights), settings)

    def _principal_axes(self, rows: NDArray[np.intp], count: int) -> Array:
        """Return `count` principal axes, or fewer if the rows span fewer."""
        X = self.inputs.X[np.ix_(rows, self.numeric)]
        Z = (X - X.mean(axis=0)) / self.inputs.deviation[self.numeric]
        _, singular, axes = np.linalg.svd(Z, full_matrices=False)
        return axes[singular > 1e-6][:count].T

    def _random_axes(self, rng: np.random.Generator, count: int) -> Array:
        return np.equal.outer(np.arange(len(self.numeric)), rng.permutation(len(self.numeric))[:count]) * 1.0

    def _member(self, rows: NDArray[np.intp], axes: Array) -> SubspaceMember:
        categories, count = self.inputs.positions(None, categorical=True), axes.shape[1]
        projection = np.zeros((len(self.inputs.names), max(count + len(categories), 1)))
        projection[self.numeric, :count] = axes / self.inputs.deviation[self.numeric, None]
        projection[categories, count + np.arange(len(categories))] = 1.0
        rotation = Rotation(np.where(self.inputs.categorical, 0.0, self.inputs.centre), projection)
        own = self.observations.take(rows)
        own = replace(own, X=rotation.transform(own.X))
        inputs = Inputs.of(own.X, own.y, categorical=projection[categories].sum(axis=0) > 0, normalize=False)
        kernel = type(self.shape)(ard=len(rows) >= ROWS_PER_LENGTH_SCALE * count)
        gp = fit_single_start(Model.of(kernel, inputs, own), own, self.setup)
        return SubspaceMember(gp, rotation, self.inputs.X, rows, self.scored)


def _notes(mixture: Any) -> list[str]:
    n_subsets, n_dimensions = mixture.settings["n_subsets"], mixture.settings["n_dimensions"]
    n_rows = len(mixture.members[0].X)
    kind = "principal components" if mixture.settings["projection"] == "pca" else "inputs chosen at random"
    if n_subsets == 1:
        note = f"One GP on all rows, with up to {n_dimensions} {kind}."
    else:
        note = (
            f"An average of {n_subsets} GPs, each on about {n_rows // n_subsets:,} rows and up to "
            f"{n_dimensions} {kind}."
        )
    if n_rows > MAX_SCORED:
        note += f" Leave-one-out figures come from {MAX_SCORED:,} of the rows."
    return [note]
