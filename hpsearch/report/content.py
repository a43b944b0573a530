"""Everything a report says, as plain tables and sentences. The page lays it out and decides nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from hpsearch.models.base import Surrogate


@dataclass(frozen=True, kw_only=True)
class ReportContent:
    """The result of a comparison, ready to be shown.

    A *method* is one model, objective and sampler; its label is the same text in every table. Errors are
    held-out and in the target's units, and a method's figures are means over the repeats that finished.
    Tables may have more columns than those listed. A part left empty is left out of the page.
    """

    target: str
    verdict: str
    """A few plain sentences. When no method beats the baselines, the first one says so."""
    headline: str = ""
    """The opening of the verdict, to be set in bold."""
    recommended: str | None
    """The recommended method's label; None when every run failed."""

    leaderboard: pd.DataFrame
    """One row per method, in the order to show them; NaN figures where no run finished.

    method, model, objective, sampler               text
    rmse, rmse_std                                  mean and standard deviation over repeats (NaN for one)
    mae, nlpd, coverage                             coverage is the share inside the 95% interval, 0 to 1
    seconds, objective_seconds, sampler_seconds     cost of one search, whole and in parts
    n_evaluations, n_gradients
    n_runs, n_failed                                runs that finished, and runs that did not
    pareto, tied_with_best                          bool
    seconds_to_1pct, evaluations_to_1pct            optional: cost to come within 1% of the best error
    """

    runs: pd.DataFrame
    """One row per run: method, repeat, seconds, rmse (NaN where the run failed)."""

    baselines: pd.DataFrame
    """One row per baseline, on the same splits: baseline (its name, to be read by people), rmse, rmse_std."""

    anytime: pd.DataFrame | None = None
    """One row each time a run found a new best trial: method, repeat, n_evaluations and seconds (both spent
    so far), and rmse (of that trial). A row for the end of the run makes the curve reach it."""

    held_out: pd.DataFrame | None = None
    """The recommended method's predictions of rows it had not seen, from every repeat: repeat, row (position
    in the table), measured, mean, lower, upper (the 95% interval of a new measurement)."""

    length_scales: pd.DataFrame | None = None
    """One row per run and input: method, repeat, input, length_scale (as learned, in the input's units)."""

    model: "Surrogate | None" = None
    """The recommended method refitted on all rows. It supplies the table of columns and the drivers."""
    groups: "ArrayLike | None" = None
    """The user's group of each of the model's rows, if any: the drop check keeps a group in one fold."""

    source: str = ""
    """What to call the data: a file's name, or a description with its credit."""
    data_notes: Sequence[str] = ()
    """What was used and what was not."""
    protocol: Sequence[str] = ()
    """How methods were compared: the splits, the budget, and what counts as a tie."""

    failures: pd.DataFrame | None = None
    """One row per failed run: method, repeat, reason."""
    cuts: Sequence[str] = ()
    """What was left out to meet a time budget."""
    limits: Sequence[str] = ()
    """What else the reader should not conclude. The page adds the model's own notes, and that predictions
    hold only within the ranges of the data."""
    command: str = ""
    """The shell command or Python call that repeats the comparison."""

    suggestions: pd.DataFrame | None = None
    """Experiments to try next, best first. Every column is shown as it is."""
    suggestions_note: str = ""
    """What the suggestions aim for."""
