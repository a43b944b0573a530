"""What `compare` and `load_comparison` return."""

import io
import os
import warnings
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from hpsearch import outputs
from hpsearch.comparison.record import HELD_OUT, Record
from hpsearch.comparison.selection.leaderboard import baseline_board, leaderboard
from hpsearch.comparison.selection.verdict import Recommendation, limits, protocol, recommend, verdict
from hpsearch.errors import HpsearchWarning, InputError
from hpsearch.report.content import ReportContent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hpsearch.models.base import Surrogate

N_SUGGESTIONS = 5


class Comparison:
    """The runs of a comparison and what follows from them. Errors are held-out, in the target's units."""

    def __init__(self, record: Record, model: "Surrogate | None" = None) -> None:
        self.record, self._model = record, model

    @property
    def name(self) -> str:
        """Of its summary study; `load_comparison` finds it by this."""
        return self.record.name

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row per study. A run that failed has its reason in `failure`, and no figures."""
        return self.record.run_table()

    def summary(self) -> pd.DataFrame:
        """One row per method, most accurate first, with means over its repeats."""
        return self._board.copy()

    @cached_property
    def baselines(self) -> pd.DataFrame:
        """The errors of the mean and of a linear model on the same splits, and whether they were beaten."""
        return baseline_board(self.record, self._board["method"].iloc[0])

    @cached_property
    def recommendation(self) -> Recommendation:
        return recommend(self.record, self._board, self.baselines)

    @property
    def verdict(self) -> str:
        """The recommendation, with its error beside the baselines'."""
        return verdict(self.record, self._board, self.baselines)

    @property
    def anytime(self) -> pd.DataFrame:
        """For each run, the error of its best trial so far, by evaluations and seconds spent."""
        return self.record.curves()

    @property
    def length_scales(self) -> pd.DataFrame:
        return self.record.length_scales()

    @property
    def held_out(self) -> pd.DataFrame:
        """The recommended method's predictions of rows it had not seen, with 95% intervals."""
        return pd.DataFrame({column: self.record.arrays.get(column, ()) for column in HELD_OUT})

    @property
    def has_model(self) -> bool:
        return self._model is not None or "model" in self.record.arrays

    @property
    def model(self) -> "Surrogate":
        """The recommended method, refitted on all rows."""
        if not self.has_model:
            raise InputError(f"This comparison has no model. {self.record.no_model or self.recommendation}")
        if self._model is None:
            from hpsearch.models.saving import load

            self._model = load(io.BytesIO(self.record.arrays["model"].tobytes()))
        return self._model

    def report(self, path: str | os.PathLike[str] = "report.html") -> Path:
        """Write one self-contained HTML page."""
        from hpsearch.report.page import write_report

        outputs.REPORT.check(path)
        return write_report(self.content(), Path(path))

    def content(self) -> ReportContent:
        """Everything that the report says."""
        record, failed = self.record, self.runs.dropna(subset="failure")
        return ReportContent(
            target=record.target,
            verdict=self.verdict,
            headline=str(self.recommendation),
            recommended=record.recommended,
            leaderboard=self.summary(),
            runs=self.runs,
            baselines=self.baselines,
            anytime=self.anytime,
            held_out=self.held_out,
            length_scales=self.length_scales,
            model=self.model if self.has_model else None,
            groups=record.arrays.get("groups"),
            source=record.source,
            data_notes=[*record.data_notes, *record.model_notes],
            protocol=list(protocol(record)),
            failures=failed[["method", "repeat", "failure"]].rename(columns={"failure": "reason"}),
            cuts=record.cuts,
            limits=list(limits(record, self._board)),
            command=record.command,
            **self._next_experiments,
        )

    @property
    def suggestions(self) -> pd.DataFrame | None:
        """Experiments to try next, if the comparison was given a `direction`."""
        return self._next_experiments.get("suggestions")

    def plot_cost_accuracy(self) -> "Figure":
        """Search time against error, with the Pareto front, the ties and the baselines."""
        from hpsearch.report import plots

        return plots.cost_accuracy(self._board, baselines=self.baselines, **self._marks)

    def plot_anytime(self, methods: list[str] | None = None) -> "Figure":
        from hpsearch.report import plots

        return plots.anytime(self.anytime, methods=methods, leaderboard=self._board, **self._marks)

    def plot_baselines(self) -> "Figure":
        from hpsearch.report import plots

        return plots.error_against_baselines(self._board, self.baselines, **self._marks)

    def plot_held_out(self) -> "Figure":
        from hpsearch.report import plots

        return plots.held_out(self.held_out, target=self.record.target)

    def plot_length_scales(self) -> "Figure":
        from hpsearch.report import plots

        return plots.length_scales(self.model, runs=self.length_scales)

    def __repr__(self) -> str:
        return f"<Comparison of {len(self._board)} methods in {len(self.runs)} runs. {self.recommendation}>"

    @cached_property
    def _board(self) -> pd.DataFrame:
        return leaderboard(self.record)

    @property
    def _marks(self) -> dict[str, Any]:
        return {"recommended": self.record.recommended, "target": self.record.target}

    @cached_property
    def _next_experiments(self) -> dict[str, Any]:
        record = self.record
        if record.direction is None or not self.has_model:
            return {}
        from hpsearch.models.suggest import suggest

        try:
            table = suggest(
                model=self.model,
                direction=record.direction,
                n=N_SUGGESTIONS,
                random_state=record.random_state,
            )
        except InputError as refusal:
            warnings.warn(f"No experiments can be suggested. {refusal}", HpsearchWarning, stacklevel=2)
            return {}
        aim = f"Chosen to {record.direction} {record.target}, within the ranges already measured."
        return {"suggestions": table, "suggestions_note": " ".join([aim, *table.attrs["notes"]])}
