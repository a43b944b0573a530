"""The leaderboard gives each method's means over repeats, and how it stands against the best."""

import math

import numpy as np
import pandas as pd

from hpsearch.comparison.protocol.scores import SCORES
from hpsearch.comparison.record import COSTS, PARTS, Record
from hpsearch.comparison.selection import ties
from hpsearch.comparison.selection.ties import NEGLIGIBLE


def leaderboard(record: Record) -> pd.DataFrame:
    """Most accurate first. A method that failed more often than another comes last and wins nothing:
    its means leave out the very splits it could not handle."""
    runs = record.run_table()
    by_method = runs.groupby("method", sort=False)
    board = by_method[list(PARTS)].first().join(by_method[[*SCORES, *COSTS, "gap"]].mean())
    board.insert(board.columns.get_loc("rmse") + 1, "rmse_std", by_method["rmse"].std())
    board["n_failed"] = by_method["failure"].count()
    board["n_runs"] = by_method.size() - board["n_failed"]
    board = board.sort_values(["n_failed", "rmse", "seconds"], kind="stable")
    board = board.assign(excess=float("nan"), p_value=float("nan"), tied_with_best=False, pareto=False)

    contenders = board[(board["n_failed"] == board["n_failed"].min()) & (board["n_runs"] > 0)]
    if len(contenders):
        errors = errors_by_split(record, runs)
        best, others = contenders.index[0], contenders.index[1:]
        standing = ties.against(errors[others], errors[best], record.test_to_train)
        standing.loc[best] = (0.0, 1.0, True)
        board.loc[standing.index, ["excess", "p_value", "tied_with_best"]] = standing.to_numpy()
        board.loc[contenders.index, "pareto"] = ties.pareto_front(
            contenders["seconds"].to_numpy(), contenders["rmse"].to_numpy()
        )
    return board.join(cost_to_come_close(record.curves(), board["rmse"].iloc[0])).reset_index()


def errors_by_split(record: Record, runs: pd.DataFrame) -> pd.DataFrame:
    """Held-out RMSE, with a row for each distinct split and a column for each method."""
    return record.by_split(runs.pivot(index="repeat", columns="method", values="rmse"))


def cheapest_tied(board: pd.DataFrame) -> str | None:
    """The label of the method to recommend; None if no run finished."""
    tied = board[board["tied_with_best"]]
    return tied.loc[tied["seconds"].idxmin(), "method"] if len(tied) else None


def baseline_board(record: Record, most_accurate: str) -> pd.DataFrame:
    """One row per baseline, best first.

    `beaten` says whether the most accurate method is clearly better, by the rule that separates methods.
    `p_value` is that of the difference from the recommended method.
    """
    errors = record.baseline_errors()
    board = pd.DataFrame({"rmse": errors.mean(), "rmse_std": errors.std(), "beaten": False})
    if record.recommended is not None:
        ours = errors_by_split(record, record.run_table())
        best, chosen = (
            ties.against(record.by_split(errors), ours[method], record.test_to_train)
            for method in (most_accurate, record.recommended)
        )
        board = board.assign(beaten=~best["tied"], p_value=chosen["p_value"])
    return board.sort_values("rmse", kind="stable").rename_axis("baseline").reset_index()


def cost_to_come_close(curves: pd.DataFrame, best_rmse: float) -> pd.DataFrame:
    """By method, when its error averaged over repeats first comes within 1% of the best; NaN if never."""
    goal = (1 + NEGLIGIBLE) * best_rmse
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
