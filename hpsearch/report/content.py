"""A report is given plain tables, sentences and a fitted model. It lays them out, and fits nothing."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import pandas as pd

if TYPE_CHECKING:
    from hpsearch.estimators.surrogate import Surrogate

NOTICEABLE = 0.01
"""An input with a smaller share of the variation than this is called slight."""


class ReportContent(Protocol):
    """The report reads these attributes of a comparison's result, whose docstring describes each of them.

    A part that is None or empty is left out of the page.
    """

    target: str
    source: str
    command: str

    verdict: str
    headline: str
    recommended: str | None

    leaderboard: pd.DataFrame
    runs: pd.DataFrame
    baselines: pd.DataFrame
    failures: pd.DataFrame | None
    anytime: pd.DataFrame | None
    held_out: pd.DataFrame | None
    length_scales: pd.DataFrame | None

    drop_check: str
    suggestions: pd.DataFrame | None
    suggestions_note: str

    data_notes: Sequence[str]
    model_notes: Sequence[str]
    protocol: Sequence[str]
    cuts: Sequence[str]
    limits: Sequence[str]

    @property
    def has_model(self) -> bool: ...

    @property
    def model(self) -> "Surrogate": ...
