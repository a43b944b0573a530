"""The leaderboard gives each method's means over repeats, and how it stands against the best."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.comparison.result import COSTS, PARTS
from hpsearch.comparison.selection import ties
from hpsearch.models.evaluate import SCORES

SplitDetails = Sequence[Mapping[str, Any]]
"""These describe each repeat's split, as `Comparison.splits` does."""


def leaderboard(runs: pd.DataFrame, curves: pd.DataFrame, splits: SplitDetails) -> pd.DataFrame:
    """Rank the methods, the most accurate first.

    A method that failed more often than another comes last and wins nothing, because its means leave out
    the very splits that it could not handle.
    """
    by_method = runs.groupby("method", sort=False)
    board = by_method[list(PARTS)].first().join(by_method[[*SCORES, *COSTS, "gap"]].mean())
    board.insert(board.columns.get_loc("rmse") + 1, "rmse_std", by_method["rmse"].std())
    board["n_failed"] = by_method["failure"].count()
    board["n_runs"] = by_method.size() - board["n_failed"]
    board = board.sort_values(["n_failed", "rmse", "seconds"], kind="stable")
    board = board.assign(excess=float("nan"), p_value=float("nan"), tied_with_best=False, pareto=False)

    contenders = board[(board["n_failed"] == board["n_failed"].min()) & (board["n_runs"] > 0)]
    if len(contenders):
        errors = _method_errors(runs, splits)
        best, others = contenders.index[0], contenders.index[1:]
        standing = ties.against(errors[others], errors[best], _test_to_train(splits))
        standing.loc[best] = (0.0, 1.0, True)
        board.loc[standing.index, ["excess", "p_value", "tied_with_best"]] = standing.to_numpy()
        board.loc[contenders.index, "pareto"] = ties.pareto_front(
            contenders["seconds"].to_numpy(), contenders["rmse"].to_numpy()
        )
    return board.join(_cost_to_come_close(curves, board["rmse"].iloc[0])).reset_index()


def cheapest_tied(board: pd.DataFrame) -> str | None:
    """Return the label of the method to recommend, or None if no run finished."""
    tied = board[board["tied_with_best"]]
    return tied.loc[tied["seconds"].idxmin(), "method"] if len(tied) else None


def baseline_board(
    runs: pd.DataFrame, splits: SplitDetails, most_accurate: str, recommended: str | None
) -> pd.DataFrame:
    """Rank the baselines, the most accurate first.

    `beaten` says whether the most accurate method is clearly better, by the rule that separates methods.
    `p_value` is that of the difference from the recommended method.
    """
    errors = pd.DataFrame([split["baselines"] for split in splits])
    board = pd.DataFrame({"rmse": errors.mean(), "rmse_std": errors.std(), "beaten": False})
    if recommended is not None:
        ours = _method_errors(runs, splits)
        best, chosen = (
            ties.against(_by_distinct_split(errors, splits), ours[method], _test_to_train(splits))
            for method in (most_accurate, recommended)
        )
        board = board.assign(beaten=~best["tied"], p_value=chosen["p_value"])
    return board.sort_values("rmse", kind="stable").rename_axis("baseline").reset_index()


def _method_errors(runs: pd.DataFrame, splits: SplitDetails) -> pd.DataFrame:
    """Tabulate the held-out RMSE, with a row for each distinct split and a column for each method."""
    return _by_distinct_split(runs.pivot(index="repeat", columns="method", values="rmse"), splits)


def _by_distinct_split(errors: pd.DataFrame, splits: SplitDetails) -> pd.DataFrame:
    """Average the errors of repeats that held out the same rows, since those are no new evidence."""
    return errors.groupby(lambda repeat: splits[repeat]["held_out"]).mean()


def _test_to_train(splits: SplitDetails) -> float:
    return sum(split["n_test"] for split in splits) / sum(split["n_train"] for split in splits)


def _cost_to_come_close(curves: pd.DataFrame, best_rmse: float) -> pd.DataFrame:
    """Find when each method's mean anytime curve first comes within 1% of the best error; NaN means never."""
    goal = (1 + ties.NEGLIGIBLE) * best_rmse
    costs = {"seconds_to_1pct": "seconds", "evaluations_to_1pct": "n_evaluations"}
    reached = {
        method: [_first_reached(points, cost, goal) for cost in costs.values()]
        for method, points in curves.groupby("method", sort=False)
    }
    return pd.DataFrame.from_dict(reached, orient="index", columns=list(costs), dtype=float)


def _first_reached(points: pd.DataFrame, cost: str, goal: float) -> float:
    spent, errors, repeats = (points[column].to_numpy() for column in (cost, "rmse", "repeat"))
    moments = np.unique(spent)
    steps = []
    for repeat in np.unique(repeats):
        own = repeats == repeat
        before_any_trial_then_each = np.concatenate([[np.inf], errors[own]])
        steps.append(before_any_trial_then_each[np.searchsorted(spent[own], moments, side="right")])
    close = moments[np.mean(steps, axis=0) <= goal]
    return float(close[0]) if len(close) else math.nan
