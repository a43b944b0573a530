"""The `fit` command."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hpsearch import outputs
from hpsearch.checks import MAX_TRIALS
from hpsearch.cli.fitting import AUTO, CurveOptions, choose_structure, fit_model, model_asked_for
from hpsearch.cli.options import (
    ColumnOptions,
    DataArgument,
    FormatOption,
    OutliersOption,
    ReadingOptions,
    SeedOption,
    TargetRangeOption,
    TransformOption,
    checked_table,
    grouped_options,
    option,
    target_limits,
)
from hpsearch.cli.output import Format, note, records, say, show
from hpsearch.cli.replacing import note_model_of_other_table, refuse_to_overwrite

if TYPE_CHECKING:
    import pandas as pd

    from hpsearch.estimators.base import BaseRegressor
    from hpsearch.tables.check import DataCheck

MAX_INPUTS_SHOWN = 30


@grouped_options
def fit(
    *,
    data: DataArgument,
    columns: ColumnOptions,
    out: Annotated[Path, Option(metavar="FILE", help="Where the model is written.")] = Path("model.npz"),
    model: Annotated[
        str | None, option("NAME", "auto, a kernel or a scalable model.  [default: auto]")
    ] = None,
    objective: Annotated[str | None, option("NAME", "Tune a single GP by map, lml, clml, loo, ...")] = None,
    sampler: Annotated[
        str | None, option("NAME", "Tune a single GP with gradient, tpe, cmaes, gp, ...")
    ] = None,
    trials: Annotated[
        int | None,
        Option(min=1, max=MAX_TRIALS, metavar="N", help="Tune a single GP in at most so many evaluations."),
    ] = None,
    transform: TransformOption = "auto",
    target_range: TargetRangeOption = None,
    outliers: OutliersOption = "auto",
    start_from: Annotated[
        str | None, Option(metavar="FILE", help="A model file or study database from a similar table.")
    ] = None,
    study: Annotated[str | None, option("NAME", "The study in that database.  [default: the newest]")] = None,
    storage: Annotated[
        str | None, Option(metavar="URL", help="A database in which the study is kept and resumed.")
    ] = None,
    curves: CurveOptions,
    seed: SeedOption = 0,
    format: FormatOption = Format.TABLE,
    reading: ReadingOptions,
) -> None:
    """Fit one model to a table, say which inputs matter, and save it.

    The automatic model tries many forms and averages the best. An option that only a single GP has, such as
    --objective or --basis, asks for one: matern52, or a scalable model if the table is large.
    """
    name = model_asked_for(model, curves, objective=objective, sampler=sampler, trials=trials)
    limits = target_limits(target_range)
    refuse_to_overwrite(out, data, start_from, storage)
    outputs.MODEL.check(out)
    check = checked_table(
        data, columns, reading, keep=list(curves.selections().values()), keep_gaps=name == AUTO
    )
    note_model_of_other_table(out, check.X, check.y)
    options = {
        "objective": objective and objective.lower(),
        "sampler": sampler and sampler.lower(),
        "n_trials": trials,
        "target_range": limits,
        "outliers": outliers,
        "start_from": _start(start_from, study, name),
        "storage": storage,
        "random_state": seed,
    }
    options = {name: value for name, value in options.items() if value is not None}
    options["target_transform"] = None if transform == "none" else transform
    selection = choose_structure(check, name, curves, options) if curves.select_structure else None
    fitted = selection.model if selection else fit_model(check, name, curves, options)
    fitted.save(out)
    _show(fitted, check, "\n\n".join(part.summary() for part in (selection, fitted) if part), format)
    note(f"Wrote {out}.")


def _start(source: str | None, study: str | None, model: str | None) -> dict[str, float] | None:
    from hpsearch.models.starts import for_a_single_gp, start_params

    if source is None and study is None:
        return None
    params = start_params(source, study)
    return params if model == AUTO else for_a_single_gp(params)


def _show(model: "BaseRegressor", check: "DataCheck", summary: str, format: Format) -> None:
    relevance = model.relevance().reset_index()
    if format is Format.JSON:
        (accuracy,) = model.accuracies_
        everything = {
            "model": type(model).__name__,
            "target": model.target_name_,
            "rows": len(check.y),
            "q2": model.q2_ if math.isfinite(model.q2_) else None,
            "rmse": accuracy.rmse if math.isfinite(accuracy.rmse) else None,
            "accuracy_method": accuracy.method,
            "members": records(model.members_) if hasattr(model, "members_") else None,
            "target_transform": model.target_transform_,
            "summary": summary,
            "params": model.params_,
            "relevance": records(relevance),
            "notes": check.notes + model.notes_,
        }
        print(json.dumps(everything, indent=1))
    elif format is Format.CSV:
        note(summary)
        show(relevance, format)
    else:
        say(summary)
        say(f"\nWhich inputs matter (importance: share of the variance; effect: in units of {check.y.name}):")
        show(_tidy(relevance.head(MAX_INPUTS_SHOWN)), format)
        if len(relevance) > MAX_INPUTS_SHOWN:
            say(f"... and {len(relevance) - MAX_INPUTS_SHOWN:,} more with --format csv.")


def _tidy(relevance: "pd.DataFrame") -> "pd.DataFrame":
    """Keep no more digits than the estimates have, and no column of groups if there are none."""
    tidy = relevance.dropna(axis=1, how="all").round({"importance": 3, "importance_std": 3})
    return tidy.astype({"group": float} if "group" in tidy else {})
