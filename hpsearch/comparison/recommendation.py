"""The verdict of a comparison, in plain words."""

from dataclasses import dataclass

import pandas as pd

from hpsearch.comparison.record import Record
from hpsearch.comparison.ties import ALPHA, NEGLIGIBLE
from hpsearch.report.wording import duration, number, percent
from hpsearch.wording import counted

PLAIN_LEAD = 2
"""A baseline with this many times the error needs no test to be called worse."""
BASELINE_WORDS = {"mean": "always predicting the mean", "linear model": "a linear model"}


@dataclass(frozen=True)
class Recommendation:
    """The cheapest method that is not clearly worse than the best. Its names are None if every run failed."""

    model: str | None
    objective: str | None
    sampler: str | None
    method: str | None
    """Its label in the tables."""
    beats_baselines: bool
    sentence: str

    def __str__(self) -> str:
        return self.sentence


def recommend(record: Record, board: pd.DataFrame, baselines: pd.DataFrame) -> Recommendation:
    if record.recommended is None:
        sentence = (
            f"No method can be recommended, as every run failed. The first: {record.runs[0]['failure']}"
        )
        return Recommendation(None, None, None, None, False, sentence)
    chosen = board[board["method"] == record.recommended].iloc[0]
    use = f"the {chosen.model} model with the {chosen.objective} objective and the {chosen.sampler} sampler"
    why = _why(chosen, board)
    unbeaten = baselines[~baselines["beaten"]]
    if len(unbeaten):
        rival = _simplest(unbeaten)
        sentence = (
            f"No Gaussian process is clearly better than {BASELINE_WORDS[rival.baseline]} on this table "
            f"(a typical error of {number(board['rmse'].iloc[0])} at best, against {number(rival.rmse)}). "
            f"If you need one all the same, use {use}: {why}."
        )
    else:
        sentence = f"Use {use}: {why}."
    return Recommendation(
        chosen.model, chosen.objective, chosen.sampler, chosen.method, unbeaten.empty, sentence
    )


def verdict(record: Record, board: pd.DataFrame, baselines: pd.DataFrame) -> str:
    """The recommendation, then its error beside the baselines' and how far the methods differ."""
    recommendation = recommend(record, board, baselines)
    if recommendation.method is None:
        return recommendation.sentence
    chosen = board[board["method"] == record.recommended].iloc[0]
    others = " and ".join(
        f"{number(b.rmse)} for {BASELINE_WORDS[b.baseline]}" for b in baselines.itertuples()
    )
    sentences = [
        recommendation.sentence,
        f"On rows it had not seen, its typical error (RMSE) in {record.target} was {number(chosen.rmse)}, "
        f"against {others}.",
    ]
    doubtful = baselines[(baselines["p_value"] >= ALPHA) & (baselines["rmse"] < PLAIN_LEAD * chosen.rmse)]
    if recommendation.beats_baselines and len(doubtful):
        sentences.append(
            f"With {counted(len(record.splits), 'repeat')}, its difference from "
            f"{BASELINE_WORDS[doubtful['baseline'].iloc[0]]} could still be chance."
        )
    if failed := int(board["n_failed"].sum()):
        sentences.append(f"{failed:,} of {counted(len(record.runs), 'run')} failed.")
    if record.cuts:
        sentences += ["A time budget applied.", record.cuts[0]]
    return " ".join(sentences)


def _simplest(unbeaten: pd.DataFrame) -> pd.Series:
    """Not beating the mean is the worse news, and implies the rest."""
    return unbeaten.sort_values("baseline", key=lambda names: names != "mean").iloc[0]


def _why(chosen: pd.Series, board: pd.DataFrame) -> str:
    cost, best, n_tied = duration(chosen.seconds), board.iloc[0], int(board["tied_with_best"].sum())
    if (board["n_runs"] > 0).sum() == 1:
        only = "compared" if len(board) == 1 else "that ran"
        return f"it is the only method {only}, and a search takes {cost}"
    if n_tied == 1:
        rivals = "that failed least" if board["n_failed"].nunique() > 1 else "compared"
        return f"it is the most accurate of the methods {rivals}, and a search takes {cost}"
    why = f"at {cost} a search it is the cheapest of the {n_tied} methods that tie for the lowest error"
    if chosen.excess > 2 * NEGLIGIBLE:
        lower = percent(1 - best.rmse / chosen.rmse)
        why += f" (that of {best.method} is {lower} lower, at {duration(best.seconds)})"
    return why
