"""Each function gathers what one section of the page shows, or returns None if there is nothing."""

from typing import Any

import numpy as np
import pandas as pd

from hpsearch.report import plots
from hpsearch.report.content import NOTICEABLE, ReportContent
from hpsearch.report.figures.drivers import relative_length_scales
from hpsearch.report.figures.predictions import LEVEL, coverage_by_level
from hpsearch.report.figures.tradeoff import finished
from hpsearch.report.glossary import glossary
from hpsearch.report.wording import cell, listing, number, percent, span
from hpsearch.tables.categories import is_category
from hpsearch.text.wording import counted

Section = dict[str, Any]
UNITS = {"number": "", "date": " days", "category": " (no unit)"}


def verdict(content: ReportContent) -> Section:
    board, baselines = content.leaderboard, content.baselines
    chosen = next(board[board["method"] == content.recommended].itertuples(), None)
    rival = next(baselines.sort_values("rmse").itertuples(), None)
    has_error = np.any(baselines["rmse"] > 0) or np.any(finished(board)["rmse"] > 0)
    return {
        "rest": content.verdict.removeprefix(content.headline).strip(),
        "constant": content.has_model and content.model.training_data()[1].nunique() == 1,
        "chosen": chosen,
        "rival": rival,
        "gain": 1 - chosen.rmse / rival.rmse if chosen and rival and rival.rmse > 0 else None,
        "good_news": bool(chosen and np.all(baselines.get("beaten", baselines["rmse"] > chosen.rmse))),
        "figure": plots.error_against_baselines(board, baselines, content.recommended, target=content.target)
        if has_error
        else None,
    }


def data(content: ReportContent) -> Section | None:
    notes = [*content.data_notes, *content.model_notes]
    if not content.has_model:
        return {"notes": notes, "columns": []} if notes else None
    X, y = content.model.training_data()
    return {
        "notes": notes,
        "n_rows": len(X),
        "n_inputs": X.shape[1],
        "columns": [
            _described(content.target, y, "Predicted"),
            *(_described(name, X[name], "Input") for name in X),
        ],
    }


def _described(name: object, column: pd.Series, role: str) -> Section:
    column = column.dropna()
    described = {"name": name, "role": role, "distinct": column.nunique()}
    if is_category(column) or pd.api.types.is_bool_dtype(column):
        levels = column.value_counts().index
        return {**described, "values": listing(levels, 4), "typical": cell(levels[0])}
    middle = column.sort_values().iloc[len(column) // 2]
    return {**described, "values": span(column.min(), column.max()), "typical": cell(middle)}


def members(content: ReportContent) -> list[Section]:
    """List what the final model averages, if it is the automatic one."""
    table = getattr(content.model, "members_", None) if content.has_model else None
    return [] if table is None else table.to_dict("records")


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
        "ninth_decile": misses.quantile(0.9),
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
    if content.has_model:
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
            sentence
            for sentence in dict.fromkeys(sentences)
            if sentence not in (*content.data_notes, *content.model_notes)
        ],
        "failed": f"{len(failures):,} of {counted(len(content.runs), 'run')}",
        "failures": [
            {"reason": reason, "count": len(runs), "methods": listing(runs["method"].unique())}
            for reason, runs in failures.groupby("reason", sort=False)
        ],
    }


def suggestions(content: ReportContent) -> Section | None:
    """Give one column to each experiment, since there are few of them and may be many inputs."""
    table = content.suggestions
    if table is None or table.empty:
        return None
    blocks = []
    for start in range(0, len(table), 6):
        block = table.iloc[start : start + 6]
        rows = [(name, list(column)) for name, column in block.items()]
        blocks.append({"places": range(start + 1, start + len(block) + 1), "rows": rows})
    return {"blocks": blocks}


def drivers(content: ReportContent) -> Section | None:
    if not content.has_model:
        return None
    model = content.model
    table = model.relevance()
    leading = table.index[table["importance"] >= NOTICEABLE]
    if leading.empty:
        return {"finding": "No input has a noticeable effect on the prediction.", "rows": []}
    shown = table.index[: 15 if len(table) <= 15 else min(len(leading) + 3, 15)]  # and a few for contrast
    with_scale = shown.intersection(relative_length_scales(model).index, sort=False)
    scalars = list(model.fits_[0].scalars)
    kinds = pd.Series(model.columns_.kinds, model.input_names_)[scalars]
    with_effect = leading.intersection(scalars, sort=False)[:6]
    runs = content.length_scales
    runs = None if runs is None else runs[runs["method"] == content.recommended]
    return {
        "finding": _finding(table, leading),
        "groups": [listing(members.index, 8) for _, members in table.groupby("group")],
        "rows": table.assign(unit=kinds.reindex(table.index, fill_value="number").map(UNITS))
        .reset_index()
        .to_dict("records"),
        "importance": plots.importance(table, most=len(shown)),
        "effects": plots.main_effects(model, with_effect) if len(with_effect) else None,
        "length_scales": plots.length_scales(model, runs=runs, inputs=with_scale)
        if len(with_scale)
        else None,
        "drop_check": content.drop_check,
    }


def _finding(table: pd.DataFrame, leading: pd.Index) -> str:
    first, *others = leading[:3]
    finding = f"The prediction depends most on {first}" + (f", then on {listing(others)}." if others else ".")
    if slight := len(table) - len(leading):
        verb = "accounts" if slight == 1 else "each account"
        finding += (
            f" Of the {len(table)} inputs, {slight} {verb} for under {percent(NOTICEABLE)} of the variation."
        )
    return finding
