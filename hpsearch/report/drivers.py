"""The page's section on which inputs matter, the one part that is worked out from the model."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from hpsearch.errors import InputError
from hpsearch.models.relevance.probe import scalars_of
from hpsearch.report import plots
from hpsearch.report.content import ReportContent
from hpsearch.report.figures.drivers import relative_length_scales
from hpsearch.report.wording import listing, percent

if TYPE_CHECKING:
    from hpsearch.models.base import Surrogate

NOTICEABLE = 0.01
DROP_CHECK_BUDGET = {"max_settings": 250, "timeout": 3.0}
UNITS = {"number": "", "date": " days", "category": " (no unit)"}


def drivers(content: ReportContent) -> dict[str, Any] | None:
    model = content.model
    if model is None:
        return None
    table = model.relevance()
    leading = table.index[table["importance"] >= NOTICEABLE]
    if leading.empty:
        return {"finding": "No input has a noticeable effect on the prediction.", "rows": []}
    shown = table.index[: 15 if len(table) <= 15 else min(len(leading) + 3, 15)]  # and a few for contrast
    with_scale = shown.intersection(relative_length_scales(model).index, sort=False)
    scalars = scalars_of(model.fits_[0])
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
        "drop_check": _drop_check(model, content),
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


def _drop_check(model: "Surrogate", content: ReportContent) -> str:
    try:
        return str(model.drop_check(threshold=NOTICEABLE, groups=content.groups, **DROP_CHECK_BUDGET))
    except InputError as refusal:  # a fold can be too small for a model that all the rows were enough for
        return f"Leaving inputs out could not be tested. {refusal}"
