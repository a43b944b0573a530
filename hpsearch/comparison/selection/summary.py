"""Finished runs are summarised once, into the tables and the sentences of a `Comparison`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from hpsearch.comparison.result import COSTS, HELD_OUT, PARTS, Comparison
from hpsearch.comparison.selection import verdict
from hpsearch.comparison.selection.leaderboard import baseline_board, cheapest_tied, leaderboard
from hpsearch.models.evaluate import SCORES


def summarise(
    runs: Sequence[Mapping[str, Any]],
    splits: list[dict[str, Any]],
    *,
    target: str,
    n_settings: int,
    n_folds: int,
    grouped: bool,
    n_trials: int | None,
    row_word: str = "row",
    cuts: Sequence[str] = (),
    limits: Sequence[str] = (),
) -> Comparison:
    """Rank the methods and recommend one. The result has no model and no held-out predictions yet.

    Each of `runs` has its method and that method's parts, repeat, study_name and failure. One that
    finished adds its costs and scores, best_value, curve (the evaluations, seconds and RMSE at each new
    best), length_scales and notes.
    """
    table = _run_table(runs)
    curves = pd.DataFrame(
        [(run["method"], run["repeat"], *point) for run in runs for point in run.get("curve", ())],
        columns=["method", "repeat", "n_evaluations", "seconds", "rmse"],
    )
    length_scales = pd.DataFrame(
        [
            (run["method"], run["repeat"], *pair)
            for run in runs
            for pair in run.get("length_scales", {}).items()
        ],
        columns=["method", "repeat", "input", "length_scale"],
    )
    failed = table.dropna(subset="failure").reset_index(drop=True)
    board = leaderboard(table, curves, splits)
    recommended = cheapest_tied(board)
    result = Comparison(
        target=target,
        verdict="",
        recommended=recommended,
        leaderboard=board,
        runs=table,
        baselines=baseline_board(table, splits, board["method"].iloc[0], recommended),
        failures=failed[["method", "repeat", "failure"]].rename(columns={"failure": "reason"}),
        anytime=curves,
        held_out=pd.DataFrame(dict.fromkeys(HELD_OUT, ())),
        length_scales=length_scales,
        splits=splits,
        cuts=list(cuts),
    )
    result.headline = verdict.headline(result)
    result.verdict = " ".join([result.headline, *verdict.evidence(result)])
    result.protocol = list(verdict.protocol(result, n_folds, grouped, n_trials, row_word))
    result.limits = [*verdict.limits(result, n_settings, grouped), *_search_notes(runs), *limits]
    if recommended is None:
        result.no_model = result.headline
    return result


def _run_table(runs: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Tabulate the runs. `gap` is the distance to the best value for the same model, objective and rows."""
    figures = [*COSTS, "best_value", *SCORES]
    table = pd.DataFrame(runs, columns=[*PARTS, "repeat", "study_name", *figures, "failure", "method"])
    table = table.astype(dict.fromkeys(figures[2:], float))
    best_known = table.groupby(["model", "objective", "repeat"])["best_value"].transform("min")
    table.insert(table.columns.get_loc("best_value") + 1, "gap", table["best_value"] - best_known)
    return table


def _search_notes(runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """Collect what each sampler first said of its own search, such as that a grid was too coarse."""
    first: dict[str, str] = {}
    for run in runs:
        if run.get("notes"):
            first.setdefault(run["sampler"], " ".join(run["notes"]))
    return list(first.values())
