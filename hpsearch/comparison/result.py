"""`compare` and `load_comparison` both return a `Comparison`, which holds everything that was found."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from hpsearch import outputs
from hpsearch.errors import InputError
from hpsearch.report.summary import summary_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hpsearch.estimators.base import BaseRegressor

PARTS = ("model", "objective", "sampler")
OWN = "own"
"""The tables give this as the objective and the sampler of the automatic model."""
COSTS = ("n_evaluations", "n_gradients", "objective_seconds", "sampler_seconds", "seconds")
HELD_OUT = ("repeat", "row", "measured", "mean", "lower", "upper")


@dataclass(frozen=True)
class Recommendation:
    """The recommendation names the cheapest method that is not clearly worse than the best.

    Attributes
    ----------
    model, objective, sampler : str or None
        The names of the method's parts. They are None if every run failed. The automatic model's
        objective and sampler are "own".
    method : str or None
        The method's label in the comparison's tables.
    beats_baselines : bool
        Whether the most accurate method is clearly better than every baseline.
    sentence : str
        The recommendation in words, which is also its ``str()``.
    """

    model: str | None
    objective: str | None
    sampler: str | None
    method: str | None
    beats_baselines: bool
    sentence: str

    def __str__(self) -> str:
        return self.sentence


class _LazyModel:
    """This field takes a model or the bytes of its file, which it reads only when the model is first used."""

    def __get__(self, result: "Comparison | None", owner: type | None = None) -> "BaseRegressor":
        held: Any = None  # asked of the class, this is the field's default
        if result is not None:
            held = vars(result)["_model"]
            if isinstance(held, bytes):
                from hpsearch.estimators.catalogue import load

                held = vars(result)["_model"] = load(io.BytesIO(held))
            if held is None and result.no_model:
                raise InputError(f"This comparison has no model. {result.no_model}")
        return held

    def __set__(self, result: "Comparison", model: "BaseRegressor | bytes | None") -> None:
        vars(result)["_model"] = model


@dataclass(kw_only=True, eq=False, repr=False)
class Comparison:
    """A comparison holds the runs of every method, the verdict on them, and the recommended model.

    `compare` makes one, and `load_comparison` reads it back. A *method* is one model, objective and
    sampler, and has the same label in every table. Errors are measured on held-out rows, in the target's
    units. In a notebook, a comparison shows its verdict and its leaderboard.

    Attributes
    ----------
    recommendation : Recommendation
        The method to use: its ``model``, ``objective`` and ``sampler``, and ``beats_baselines``.
    recommended : str or None
        The label of that method, or None if every run failed.
    verdict, headline : str
        The recommendation with its error beside the baselines', and the opening of that text.
    model : estimator
        The recommended method, refitted on all rows but the gross outliers. If there is none,
        ``has_model`` is False, and reading ``model`` raises an `InputError` with the reason, ``no_model``.
    leaderboard : DataFrame
        One row per method. `summary` returns a copy and describes the columns.
    runs : DataFrame
        One row per study: ``method`` and its parts, ``repeat``, ``study_name``, the costs and scores of
        `summary`, ``best_value``, ``gap`` and ``failure``. A run that failed has no figures.
    failures : DataFrame
        One row per failed run: ``method``, ``repeat`` and ``reason``.
    baselines : DataFrame
        One row per baseline: ``baseline``, ``rmse``, ``rmse_std``, whether it is ``beaten``, and the
        ``p_value`` of its difference from the recommended method.
    anytime : DataFrame
        One row each time a run found a better trial: ``method``, ``repeat``, the ``n_evaluations`` and
        ``seconds`` spent so far, and that trial's ``rmse``.
    held_out : DataFrame
        The recommended method's predictions of rows it had not seen: ``repeat``, ``row`` (the position in
        the table), ``measured``, ``mean``, and the ``lower`` and ``upper`` ends of the 95% interval.
    length_scales : DataFrame
        One row per run and input: ``method``, ``repeat``, ``input`` and ``length_scale``.
    splits : list of dict
        For each repeat: ``n_train``, ``n_test``, ``held_out`` (a key that equal splits share),
        ``baselines``, ``target_transform``, ``outliers``, and how many rows were ``screened`` for them.
    drop_check : str
        What cross-validation says about leaving out the inputs that look irrelevant.
    suggestions : DataFrame or None
        The experiments to try next, if a ``direction`` was given. ``suggestions_note`` says what they
        aim for, or why there are none.
    data_notes, model_notes, protocol, cuts, limits : list of str
        The report's sentences on the data, the rows of the final model, how methods were compared, what
        a time budget cut, and what not to conclude.
    name : str
        The name of the summary study, by which `load_comparison` finds this comparison.
    target, source, command, direction : str
        The target's name, the data's origin, what repeats the comparison, and the direction or None.
    finished : float
        When the comparison ended, in seconds since 1970.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
    >>> result.recommendation.sampler
    'gradient'
    >>> result.model.predict(X[:3]).shape
    (3,)
    """

    target: str
    verdict: str
    headline: str = ""
    recommended: str | None
    model: _LazyModel = _LazyModel()
    no_model: str = ""

    leaderboard: pd.DataFrame
    runs: pd.DataFrame
    baselines: pd.DataFrame
    failures: pd.DataFrame
    anytime: pd.DataFrame
    held_out: pd.DataFrame
    length_scales: pd.DataFrame
    splits: list[dict[str, Any]] = field(default_factory=list)

    drop_check: str = ""
    direction: str | None = None
    suggestions: pd.DataFrame | None = None
    suggestions_note: str = ""

    data_notes: Sequence[str] = ()
    model_notes: Sequence[str] = ()
    protocol: Sequence[str] = ()
    cuts: Sequence[str] = ()
    limits: Sequence[str] = ()

    name: str = ""
    source: str = ""
    command: str = ""
    finished: float = 0.0

    @property
    def recommendation(self) -> Recommendation:
        """This is the method to use. Its ``str()`` says why."""
        if self.recommended is None:
            return Recommendation(None, None, None, None, False, self.headline)
        chosen = self.leaderboard.set_index("method").loc[self.recommended]
        beats_baselines = bool(self.baselines["beaten"].all())
        return Recommendation(
            chosen.model, chosen.objective, chosen.sampler, self.recommended, beats_baselines, self.headline
        )

    @property
    def has_model(self) -> bool:
        """This is False if every run failed, or if the recommended method could not be refitted."""
        return vars(self)["_model"] is not None

    def summary(self) -> pd.DataFrame:
        """Return the leaderboard, with one row per method and the most accurate first.

        Returns
        -------
        DataFrame
            ``method`` and its ``model``, ``objective`` and ``sampler``, with these columns:

            - Means of the scores over repeats: ``rmse`` (with ``rmse_std``), ``mae``, ``nlpd``, and the
              ``coverage`` of the 95% interval.
            - Means of a search's cost: ``n_evaluations``, ``n_gradients``, ``objective_seconds``,
              ``sampler_seconds`` and ``seconds``; and of its ``gap`` to the best objective value found.
            - ``n_runs`` that finished, and ``n_failed``.
            - The ``excess`` over the best error, its ``p_value``, ``tied_with_best`` and ``pareto``.
            - The cost of coming within 1% of the best error: ``seconds_to_1pct``, ``evaluations_to_1pct``.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
        >>> result.summary()[["objective", "sampler", "n_runs"]]
          objective   sampler  n_runs
        0       map  gradient       2
        """
        return self.leaderboard.copy()

    def report(self, path: str | os.PathLike[str] = "report.html") -> Path:
        """Write the report as one self-contained HTML page.

        Parameters
        ----------
        path : str or path-like, default "report.html"
            Where to write it. An earlier report is replaced, and any other file is refused.

        Returns
        -------
        Path
            The file that was written.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
        >>> result.report("yield.html").name
        'yield.html'
        """
        from hpsearch.report.page import write_report

        outputs.REPORT.check(path)
        return write_report(self, Path(path))

    def content(self) -> Self:
        """Return a copy to change with `dataclasses.replace`, for a report of your own.

        Returns
        -------
        Comparison
            A shallow copy. If there is no model, its ``model`` is None instead of raising an error.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
        >>> from dataclasses import replace
        >>> replace(result.content(), source="Pilot plant", model=None).report("short.html").name
        'short.html'
        """
        return replace(self, model=vars(self)["_model"], no_model="")

    def plot_cost_accuracy(self) -> "Figure":
        """Plot each method's search time against its error, with the Pareto front, ties and baselines.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
        >>> result.plot_cost_accuracy().savefig("figure.png")
        """
        from hpsearch.report import plots

        return plots.cost_accuracy(
            self.leaderboard, baselines=self.baselines, recommended=self.recommended, target=self.target
        )

    def plot_anytime(self, methods: Sequence[str] | None = None) -> "Figure":
        """Plot the error of the best trial so far against the seconds and the evaluations spent.

        Parameters
        ----------
        methods : sequence of str, optional
            The labels of the methods to show. The default is the recommended one and its closest rivals.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
        >>> result.plot_anytime().savefig("figure.png")
        """
        from hpsearch.report import plots

        return plots.anytime(
            self.anytime,
            methods=methods,
            leaderboard=self.leaderboard,
            recommended=self.recommended,
            target=self.target,
        )

    def plot_baselines(self) -> "Figure":
        """Plot the errors of the recommended and the most accurate method beside those of the baselines.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
        >>> result.plot_baselines().savefig("figure.png")
        """
        from hpsearch.report import plots

        return plots.error_against_baselines(
            self.leaderboard, self.baselines, self.recommended, target=self.target
        )

    def plot_held_out(self) -> "Figure":
        """Plot the recommended method's held-out predictions against the measurements, with their coverage.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
        >>> result.plot_held_out().savefig("figure.png")
        """
        from hpsearch.report import plots

        return plots.held_out(self.held_out, target=self.target)

    def plot_length_scales(self) -> "Figure":
        """Plot the length scales of the final model, beside those that each run learned.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", n_repeats=2)
        >>> result.plot_length_scales().savefig("figure.png")
        """
        from hpsearch.report import plots

        return plots.length_scales(self.model, runs=self.length_scales)

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.leaderboard)} methods in {len(self.runs)} runs. {self.headline}>"

    def _repr_html_(self) -> str:
        return summary_html(self)
