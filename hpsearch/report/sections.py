"""What each section of the page shows. A section with nothing to show is None."""

from typing import Any

import numpy as np
import pandas as pd

from hpsearch.report import plots
from hpsearch.report.content import ReportContent
from hpsearch.report.figures.axes import is_category
from hpsearch.report.figures.predictions import LEVEL, coverage_by_level
from hpsearch.report.figures.tradeoff import finished
from hpsearch.report.glossary import glossary
from hpsearch.report.wording import cell, listing, number, percent, span
from hpsearch.wording import counted

Section = dict[str, Any]


def verdict(content: ReportContent) -> Section:
    board, baselines = content.leaderboard, content.baselines
    chosen = next(board[board["method"] == content.recommended].itertuples(), None)
    rival = next(baselines.sort_values("rmse").itertuples(), None)
    has_error = np.any(baselines["rmse"] > 0) or np.any(finished(board)["rmse"] > 0)
    return {
        "rest": content.verdict.removeprefix(content.headline).strip(),
        "constant": content.model is not None and content.model.training_data()[1].nunique() == 1,
        "chosen": chosen,
        "rival": rival,
        "gain": 1 - chosen.rmse / rival.rmse if chosen and rival and rival.rmse > 0 else None,
        "good_news": bool(chosen and np.all(baselines.get("beaten", baselines["rmse"] > chosen.rmse))),
        "figure": plots.error_against_baselines(board, baselines, content.recommended, target=content.target)
        if has_error
        else None,
    }


def data(content: ReportContent) -> Section | None:
    if content.model is None:
        return {"columns": []} if content.data_notes else None
    X, y = content.model.training_data()
    return {
        "n_rows": len(X),
        "n_inputs": X.shape[1],
        "columns": [
            _described(content.target, y, "Predicted"),
            *(_described(name, X[name], "Input") for name in X),
        ],
    }


def _described(name: object, column: pd.Series, role: str) -> Section:
    described = {"name": name, "role": role, "distinct": column.nunique()}
    if is_category(column) or pd.api.types.is_bool_dtype(column):
        levels = column.value_counts().index
        return {**described, "values": listing(levels, 4), "typical": cell(levels[0])}
    middle = column.sort_values().iloc[len(column) // 2]
    return {**described, "values": span(column.min(), column.max()), "typical": cell(middle)}


def accuracy(content: ReportContent) -> Section | None:
    table = content.held_out
    if table is None or table.empty:
        return None
    thirds = coverage_by_level(table)
    # A row may be predicted in several repeats, and replicates share one prediction.
    independent = table[["row", "mean"]].nunique().min()
    misses = (table["mean"] - table["measured"]).abs()
    return {
        "n_predictions": len(table),
        "half_within": misses.median(),
        "most_within": misses.quantile(0.9),
        "largest": misses.max(),
        "coverage": np.average(thirds["coverage"], weights=thirds["rows"]),
        "finding": _coverage_finding(thirds, independent / len(table)),
        "figure": plots.held_out(table, target=content.target),
    }


def _coverage_finding(thirds: pd.DataFrame, share_distinct: float) -> str:
    """A shortfall is named when it is large enough to matter, and more than two standard errors."""
    chance = 2 * np.sqrt(LEVEL * (1 - LEVEL) / (thirds["rows"] * share_distinct))
    short = thirds[LEVEL - thirds["coverage"] > np.maximum(chance, 0.03)]
    if len(short):
        where = listing(
            f"{str(name).lower()} values ({percent(share)})" for name, share in short["coverage"].items()
        )
        return f"The intervals are too narrow at {where}: allow a wider margin there."
    if thirds["rows"].sum() * share_distinct < 30:
        return "That is too few rows to judge the intervals closely."
    if len(thirds) < 3:
        return ""
    errors = thirds["rmse"]
    return (
        "They are not clearly too narrow at low, middle or high values, where the typical error is "
        f"{listing(map(number, errors))}."
    )


def methods(content: ReportContent) -> Section:
    board, curves = content.leaderboard, content.anytime
    ran = finished(board)
    shared: dict[str, Any] = {"recommended": content.recommended, "target": content.target}
    has_curves = curves is not None and curves["method"].isin(ran["method"])[curves["rmse"].notna()].any()
    rows = board.assign(rank=np.arange(1, len(board) + 1), recommended=board["method"] == content.recommended)
    # Past a pageful, only the leaders and those worth choosing are shown unfolded.
    unfolded = (
        (rows["rank"] <= (30 if len(rows) <= 30 else 15)) | rows["pareto"].astype(bool) | rows["recommended"]
    )
    return {
        "n_tied": int(board["tied_with_best"].sum()),
        "fastest": ran["seconds"].min(),
        "slowest": ran["seconds"].max(),
        "rows": rows[unfolded].to_dict("records"),
        "more_rows": rows[~unfolded].to_dict("records"),
        "glossary": glossary(board),
        "has_time_to_best": "seconds_to_1pct" in board,
        "tradeoff": plots.cost_accuracy(board, baselines=content.baselines, **shared)
        if ran["rmse"].any()
        else None,
        "anytime": plots.anytime(curves, leaderboard=board, **shared) if has_curves else None,
    }


def limits(content: ReportContent) -> Section:
    sentences = list(content.limits)
    if content.model is not None:
        sentences += [
            *content.model.notes_,
            "Predictions hold within the ranges of the data. Outside them the model has nothing to go on.",
            "The drivers are patterns in this table. They show cause only if the inputs were set on purpose "
            "and varied independently.",
        ]
    failures = (
        content.failures if content.failures is not None else pd.DataFrame(columns=["method", "reason"])
    )
    return {
        "sentences": [
            sentence for sentence in dict.fromkeys(sentences) if sentence not in content.data_notes
        ],
        "failed": f"{len(failures):,} of {counted(len(content.runs), 'run')}",
        "failures": [
            {"reason": reason, "count": len(runs), "methods": listing(runs["method"].unique())}
            for reason, runs in failures.groupby("reason", sort=False)
        ],
    }


def suggestions(content: ReportContent) -> Section | None:
    """One column for each experiment, since there are few of them and may be many inputs."""
    table = content.suggestions
    if table is None or table.empty:
        return None
    blocks = []
    for start in range(0, len(table), 6):
        block = table.iloc[start : start + 6]
        rows = [(name, list(column)) for name, column in block.items()]
        blocks.append({"places": range(start + 1, start + len(block) + 1), "rows": rows})
    return {"blocks": blocks}
