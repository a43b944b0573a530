"""A comparison explains itself in sentences: its verdict, how it was made, and what it cannot tell."""

from collections.abc import Iterator

import pandas as pd

from hpsearch.comparison.result import OWN, Comparison
from hpsearch.comparison.selection.ties import ALPHA, NEGLIGIBLE, VISIBLE
from hpsearch.models.evaluate import LEVEL
from hpsearch.report.wording import duration, listing, number, percent
from hpsearch.text.wording import counted

PLAIN_LEAD = 2
"""A baseline with this many times the error needs no test to be called worse."""
BASELINE_WORDS = {"mean": "always predicting the mean", "linear model": "a linear model"}
FEW_SETTINGS = 30
FEW_REPEATS = 5
POOR_COVERAGE = 0.85


def headline(result: Comparison) -> str:
    """Say which method to use and why, after any baseline that it does not beat."""
    board, baselines = result.leaderboard, result.baselines
    if result.recommended is None:
        return (
            f"No method can be recommended, as every run failed. The first: {result.runs['failure'].iloc[0]}"
        )
    chosen = board[board["method"] == result.recommended].iloc[0]
    use = f"the {chosen.model} model"
    if chosen.sampler != OWN:
        use += f" with the {chosen.objective} objective and the {chosen.sampler} sampler"
    why = _why(chosen, board)
    unbeaten = baselines[~baselines["beaten"]]
    if unbeaten.empty:
        return f"Use {use}: {why}."
    rival = _simplest(unbeaten)
    return (
        f"No Gaussian process is clearly better than {BASELINE_WORDS[rival.baseline]} on this table "
        f"(a typical error of {number(board['rmse'].iloc[0])} at best, against {number(rival.rmse)}). "
        f"If you need one all the same, use {use}: {why}."
    )


def evidence(result: Comparison) -> Iterator[str]:
    """Give the rest of the verdict: the recommended method's error beside the baselines', and any doubts."""
    board, baselines = result.leaderboard, result.baselines
    if result.recommended is None:
        return
    chosen = board[board["method"] == result.recommended].iloc[0]
    others = " and ".join(
        f"{number(b.rmse)} for {BASELINE_WORDS[b.baseline]}" for b in baselines.itertuples()
    )
    yield (
        f"On rows it had not seen, its typical error (RMSE) in {result.target} was {number(chosen.rmse)}, "
        f"against {others}."
    )
    doubtful = baselines[(baselines["p_value"] >= ALPHA) & (baselines["rmse"] < PLAIN_LEAD * chosen.rmse)]
    if baselines["beaten"].all() and len(doubtful):
        yield (
            f"With {counted(len(result.splits), 'repeat')}, its difference from "
            f"{BASELINE_WORDS[doubtful['baseline'].iloc[0]]} could still be chance."
        )
    if len(result.failures):
        yield f"{len(result.failures):,} of {counted(len(result.runs), 'run')} failed."
    if result.cuts:
        yield f"A time budget applied. {result.cuts[0]}"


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


def protocol(
    result: Comparison, n_folds: int, grouped: bool, n_trials: int | None, row_word: str
) -> Iterator[str]:
    """Say how the methods were compared."""
    together = "Rows with identical inputs" + (", and rows of one group," if grouped else "")
    yield (
        f"Every method saw the same {counted(len(result.splits), 'split')} of {n_folds}-fold "
        f"cross-validation, and was scored only on the rows held out. {together} were held out together."
    )
    budget = "its sampler's default budget" if n_trials is None else counted(n_trials, "evaluation")
    is_automatic = result.leaderboard["sampler"] == OWN
    if is_automatic.any():
        yield ("The automatic model has a search of its own, in which each evaluation fits one form.")
    if not is_automatic.all():
        yield f"Each {'other ' if is_automatic.any() else ''}search had the same bounds and at most {budget}."
    yield "The cost of a search is time on one thread, without storage, imports or scoring."
    yield from _preparation(result, row_word)
    yield (
        f"A method ties with the best if its error is within {NEGLIGIBLE:.0%} of it, or within {VISIBLE:.0%} "
        f"and not significantly higher (a paired t-test at {ALPHA:.0%}, corrected for overlapping splits and "
        "for the number of methods). The cheapest such method is recommended."
    )


def limits(result: Comparison, n_settings: int, grouped: bool) -> Iterator[str]:
    """Say what the reader should not conclude."""
    board = result.leaderboard
    if n_settings < FEW_SETTINGS:
        yield (
            f"With only {counted(n_settings, 'distinct setting')}, held-out errors are rough, "
            "and another seed may change the ranking."
        )
    n_splits = len({split["held_out"] for split in result.splits})
    if n_splits < FEW_REPEATS and len(board) > 1:
        yield (
            f"With {counted(n_splits, 'distinct split')}, small differences between methods cannot be told "
            "from chance."
        )
    for chosen in board[board["method"] == result.recommended].itertuples():
        if chosen.coverage < POOR_COVERAGE:
            yield (
                f"The recommended method's {LEVEL:.0%} intervals held only {percent(chosen.coverage)} of the "
                "held-out measurements: its stated uncertainty is too small."
            )
    if len(board) > 1 and result.recommended is not None:
        yield "The recommended method was chosen on the rows that score it, which flatters it a little."
    if not grouped:
        yield (
            "Rows were held out at random. If they come in batches or in time order, the error on a new "
            "batch or a later date may be larger: name the batches as groups to measure it."
        )


def _preparation(result: Comparison, row_word: str) -> Iterator[str]:
    n_splits = len(result.splits)
    n_log_transformed = sum(split["target_transform"] == "log" for split in result.splits)
    is_automatic = result.leaderboard["sampler"] == OWN
    if n_log_transformed and not is_automatic.all():
        who = "the single GPs" if is_automatic.any() else "all methods"
        where = (
            "every split"
            if n_log_transformed == n_splits
            else f"{n_log_transformed} of the {n_splits} splits"
        )
        yield f"In {where}, {who} modelled the logarithm of {result.target}; errors are in its units."
    outliers = dict.fromkeys(row for split in result.splits for row in split["outliers"])
    if outliers:
        yield (
            f"A pilot model, seeing training rows only, found {counted(len(outliers), 'gross outlier')} "
            f"({row_word} {listing(outliers)}). No method trained on an outlier of its "
            "split, but every held-out row was scored."
        )
