"""All that a finished comparison knows, as plain values: what is stored, and what results are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.comparison.execution.task import Outcome
from hpsearch.comparison.protocol.scores import SCORES

PARTS = ("model", "objective", "sampler")
COSTS = ("n_evaluations", "n_gradients", "objective_seconds", "sampler_seconds", "seconds")
HELD_OUT = ("repeat", "row", "measured", "mean", "lower", "upper")
KEY_PREFIX = "comparison/"


@dataclass(frozen=True, kw_only=True)
class Record:
    """Holds its own copy of each run's figures, so that it outlasts a study deleted in the dashboard."""

    name: str = ""
    """Of the summary study."""
    target: str
    n_rows: int
    n_settings: int
    n_folds: int
    grouped: bool
    n_trials: int | None
    random_state: int

    splits: list[dict[str, Any]]
    """By repeat: n_train, n_test, held_out (equal for equal splits), baselines (RMSE by name),
    target_transform, outliers (row labels) and screened (how many rows the pilot saw)."""
    runs: list[dict[str, Any]]
    """method, its parts, repeat, study_name and failure; and for a run that finished its costs and scores,
    best_value, curve (evaluations, seconds and RMSE at each new best), length_scales and notes."""
    recommended: str | None = None
    model_notes: list[str] = field(default_factory=list)
    """On which rows the recommended method was refitted, if not on all."""
    no_model: str = ""
    """Why the recommended method's model is not stored, if it is not."""

    row_word: str = "row"
    source: str = ""
    data_notes: list[str] = field(default_factory=list)
    cuts: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    command: str = ""
    direction: str | None = None
    finished: float = 0.0

    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The columns of the recommended method's held-out predictions, its model file as bytes, and groups."""

    def to_outcome(self) -> Outcome:
        details = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "arrays"}
        return Outcome(details=details, arrays=self.arrays)

    def run_table(self) -> pd.DataFrame:
        """`gap` is the distance to the best value found for the same model, objective and rows."""
        figures = [*COSTS, "best_value", *SCORES]
        table = pd.DataFrame(
            self.runs, columns=[*PARTS, "repeat", "study_name", *figures, "failure", "method"]
        )
        table = table.astype(dict.fromkeys(figures[2:], float))
        best_known = table.groupby(["model", "objective", "repeat"])["best_value"].transform("min")
        table.insert(table.columns.get_loc("best_value") + 1, "gap", table["best_value"] - best_known)
        return table

    def curves(self) -> pd.DataFrame:
        points = [
            (run["method"], run["repeat"], *point) for run in self.runs for point in run.get("curve", ())
        ]
        return pd.DataFrame(points, columns=["method", "repeat", "n_evaluations", "seconds", "rmse"])

    def length_scales(self) -> pd.DataFrame:
        learned = [
            (run["method"], run["repeat"], *pair)
            for run in self.runs
            for pair in run.get("length_scales", {}).items()
        ]
        return pd.DataFrame(learned, columns=["method", "repeat", "input", "length_scale"])

    def baseline_errors(self) -> pd.DataFrame:
        """RMSE, with a row for each repeat and a column for each baseline."""
        return pd.DataFrame([split["baselines"] for split in self.splits])

    def by_split(self, errors: pd.DataFrame) -> pd.DataFrame:
        """Errors by repeat, averaged over repeats that held out the same rows: those are no new evidence."""
        return errors.groupby(lambda repeat: self.splits[repeat]["held_out"]).mean()

    @property
    def test_to_train(self) -> float:
        return sum(s["n_test"] for s in self.splits) / sum(s["n_train"] for s in self.splits)
