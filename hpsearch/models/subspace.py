"""An average of small GPs, each on its own rows and its own few dimensions."""

import math
import os
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from hpsearch.checks import require_count, require_number
from hpsearch.errors import InputError, unknown_name
from hpsearch.gp import objectives
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.observations import observe
from hpsearch.gp.subspaces.average import MOST_SCORED, Subspaces
from hpsearch.gp.subspaces.settings import Settings, SettingsProblem
from hpsearch.models.base import Surrogate
from hpsearch.models.fitted import Learned
from hpsearch.models.limits import require_exact_size
from hpsearch.models.options import stationary_kernel
from hpsearch.models.readings import reading
from hpsearch.models.stages import trying_start, variant
from hpsearch.models.training import Training
from hpsearch.models.tuning import seed_of, tune
from hpsearch.search.journal import Journal
from hpsearch.search.run import check_budget
from hpsearch.search.samplers import follows_gradients

MOST_ROWS = 100_000  # every prediction visits every row
FEWEST_ROWS = 3
PROJECTIONS = ("pca", "random", None)
TRIALS_PER_SETTING = 8


class SubspaceGPRegressor(Surrogate):
    """Subspace model averaging (SGPMA; Xuereb et al. 2020).

    The rows are shuffled into disjoint subsets, each is projected and given a GP, and the GPs are averaged
    with weights `n_i^2 d_i^eta`. Each of the first four options that is None is chosen by a study, which
    minimises the average's leave-one-out error. Other options are as in `GPRegressor`.

    n_subsets: how many subsets; a study tries sizes from 500 rows down.
    n_dimensions: the most that a subset keeps; the others keep from that many down to half.
    projection: "pca" for each subset's principal components, or "random" for some of the inputs.
    eta: how strongly subsets with more dimensions are preferred.
    kernel: "matern52", "matern32", "matern12" or "rbf".
    objective: what each subset's GP is tuned on, by gradient.
    sampler: of the study. Settings have no gradient, so "gradient" and "lbfgs" leave the study to TPE.
    """

    settings_ = reading(lambda fit: fit.learned.details, "The four settings, as given or chosen.")

    def __init__(
        self,
        n_subsets: int | None = None,
        *,
        n_dimensions: int | None = None,
        projection: str | None = "pca",
        eta: float | None = 5,
        kernel: str = "matern52",
        objective: str | objectives.Objective = "map",
        sampler: Any = "tpe",
        target_transform: str | None = None,
        n_trials: int | None = None,
        timeout: float | None = None,
        start_from: Any = None,
        storage: str | os.PathLike[str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_subsets = n_subsets
        self.n_dimensions = n_dimensions
        self.projection = projection
        self.eta = eta
        self.kernel = kernel
        self.objective = objective
        self.sampler = sampler
        self.target_transform = target_transform
        self.n_trials = n_trials
        self.timeout = timeout
        self.start_from = start_from
        self.storage = storage
        self.random_state = random_state

    def _learn(self, data: Training, journal: Journal | None) -> Learned:
        columns, seed = data.columns, seed_of(self.random_state)
        check_budget(seed=seed)
        observations, setting = observe(np.where(columns.constant, data.X[0], data.X), data.y, data.known)
        inputs = Inputs.of(observations.X, observations.y, columns.names, columns.categorical)
        kernel, objective = stationary_kernel(self.kernel), objectives.make(self.objective)
        subspaces = Subspaces(observations, inputs, kernel, objective, seed)
        problem = SettingsProblem(subspaces, self._given(len(observations), len(subspaces.numeric)))
        searcher = variant(
            self,
            sampler="tpe" if follows_gradients(self.sampler) else self.sampler,
            n_trials=TRIALS_PER_SETTING * max(len(problem.parameters), 1)
            if self.n_trials is None
            else self.n_trials,
            random_state=seed,
        )
        search = tune(trying_start(searcher, problem), problem, data, journal)
        search.trace.release()
        chosen = problem.settings_at(search.best_theta)
        notes = [*search.notes, _described(chosen, len(observations))]
        if follows_gradients(self.sampler) and problem.parameters:
            search.notes.append(
                "Each subset's GP was tuned by gradient; TPE chose the settings, which have none."
            )
            notes.append(search.notes[-1])
        error = math.exp(search.best_value)
        return Learned(
            problem.average(chosen), setting, search, search.best_params, error, notes, asdict(chosen)
        )

    def _given(self, n_rows: int, n_numeric: int) -> dict[str, Any]:
        """The settings that are not left to the study."""
        if n_rows < 2:
            raise InputError(
                "Every row has the same inputs, so there is nothing to learn: vary at least one."
            )
        if n_rows > MOST_ROWS:
            raise InputError(
                f"Subspace averaging takes at most {MOST_ROWS:,} distinct rows, but got {n_rows:,}. "
                "Use LocalGPRegressor or SparseGPRegressor (--model local or sparse)."
            )
        if self.projection not in PROJECTIONS:
            raise unknown_name("projection", self.projection, PROJECTIONS)
        require_number("eta", self.eta or 0.0, 0)
        for name, most, reason in (
            (
                "n_subsets",
                max(n_rows // FEWEST_ROWS, 1),
                f"each needs {FEWEST_ROWS} of the {n_rows} distinct rows",
            ),
            ("n_dimensions", max(n_numeric, 1), "that many numeric inputs vary"),
        ):
            if (value := getattr(self, name)) is not None:
                require_count(name, value, 1)
                if value > most:
                    raise InputError(f"{name} can be at most {most}, since {reason}; got {value}.")
        if self.n_subsets is not None:
            # All the subsets' factors are kept, and take as much room as one GP on this many rows.
            require_exact_size(int(n_rows / self.n_subsets**0.5))
        return {f.name: getattr(self, f.name) for f in fields(Settings) if getattr(self, f.name) is not None}


def _described(settings: Settings, n_rows: int) -> str:
    sampled = f" Leave-one-out figures come from {MOST_SCORED:,} of the rows." * (n_rows > MOST_SCORED)
    kind = "principal components" if settings.projection == "pca" else "inputs chosen at random"
    if settings.n_subsets == 1:
        return f"One GP on all rows, with up to {settings.n_dimensions} {kind}.{sampled}"
    return (
        f"An average of {settings.n_subsets} GPs, each on about {n_rows // settings.n_subsets:,} rows "
        f"and up to {settings.n_dimensions} {kind}.{sampled}"
    )
