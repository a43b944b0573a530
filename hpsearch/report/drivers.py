"""The page's section on which inputs matter, the one part that is worked out from the model."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from hpsearch.errors import InputError
from hpsearch.report import plots
from hpsearch.report.content import ReportContent
from hpsearch.report.figures.drivers import relative_length_scales
from hpsearch.report.wording import listing, percent

if TYPE_CHECKING:
    from hpsearch.models.base import Surrogate

NOTICEABLE = 0.01
DROP_CHECK_SECONDS = 3.0


def drivers(content: ReportContent) -> dict[str, Any] | None:
    model = content.model
    if model is None:
        return None
    table = model.relevance()
    leading = table.index[table["importance"] >= NOTICEABLE]
    if leading.empty:
        return {"finding": f"No input has a noticeable effect on the predicted {content.target}.", "rows": []}
    with_scale = table.index.intersection(relative_length_scales(model).index, sort=False)[:15]
    runs = content.length_scales
    runs = None if runs is None else runs[runs["method"] == content.recommended]
    return {
        "finding": _finding(table, leading),
        "groups": [listing(members.index, 8) for _, members in table.groupby("group")],
        "rows": table.reset_index().to_dict("records"),
        "importance": plots.importance(table),
        "effects": plots.main_effects(model, leading[:6]),
        "length_scales": plots.length_scales(model, runs=runs, inputs=with_scale)
        if len(with_scale)
        else None,
        **_dropping(model, content),
    }


def _finding(table: pd.DataFrame, leading: pd.Index) -> str:
    first, *others = (f"{name} ({percent(table.loc[name, 'importance'])})" for name in leading[:3])
    finding = f"The prediction depends most on {first}" + (f", then on {listing(others)}." if others else ".")
    if slight := len(table) - len(leading):
        verb = "accounts" if slight == 1 else "each account"
        finding += f" Of the {len(table)} inputs, {slight} {verb} for less than {percent(NOTICEABLE)}."
    return finding


def _dropping(model: "Surrogate", content: ReportContent) -> dict[str, str]:
    from hpsearch.models.relevance import drop_check

    try:
        check = drop_check(
            model, threshold=NOTICEABLE, groups=content.groups, max_settings=200, timeout=DROP_CHECK_SECONDS
        )
    except InputError as refusal:  # a fold can be too small for a model that all the rows were enough for
        return {"drop_check": f"Leaving inputs out could not be tested. {refusal}", "dropped": ""}
    return {"drop_check": str(check), "dropped": listing(check.dropped, 12)}
