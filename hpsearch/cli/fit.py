"""The `fit` command."""

import json
import math
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hpsearch.cli.options import (
    Columns,
    DataArgument,
    FormatOption,
    OutliersOption,
    Reading,
    SeedOption,
    TransformOption,
    checked_table,
    grouped_options,
    refuse_to_overwrite,
    require_writable,
)
from hpsearch.cli.output import Format, note, records, say, show
from hpsearch.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from hpsearch.data.check import DataCheck
    from hpsearch.models.base import Surrogate
    from hpsearch.models.structure import StructureSelection

MOST_INPUTS_SHOWN = 30
OF_THE_STRUCTURE_SEARCH = ("sampler", "n_trials", "storage")


def _named(help: str) -> Any:
    return Option(metavar="NAME", help=help)


@grouped_options
def fit(
    *,
    data: DataArgument,
    columns: Columns,
    out: Annotated[Path, Option(metavar="FILE", help="Where the model is written.")] = Path("model.npz"),
    model: Annotated[
        str | None, _named("A kernel or a scalable model.  [default: by the table's size]")
    ] = None,
    objective: Annotated[str | None, _named("map, lml, clml, loo, ...  [default: map]")] = None,
    sampler: Annotated[str | None, _named("gradient, tpe, cmaes, gp, ...  [default: gradient]")] = None,
    trials: Annotated[
        int | None, Option(min=1, metavar="N", help="The most evaluations for a search.")
    ] = None,
    transform: TransformOption = "auto",
    outliers: OutliersOption = "auto",
    start_from: Annotated[
        str | None, Option(metavar="FILE", help="A model file or study database from a similar table.")
    ] = None,
    study: Annotated[str | None, _named("The study in that database.  [default: the newest]")] = None,
    storage: Annotated[
        str | None, Option(metavar="URL", help="A database in which the study is kept and resumed.")
    ] = None,
    curve: Annotated[
        list[str] | None,
        Option(metavar="NAME=COLUMNS", help="A curve, as in nir=FIRST:LAST or 'nir=nm_*'. Repeatable."),
    ] = None,
    select_structure: Annotated[
        bool, Option("--select-structure", help="Search for the inputs, bases and kernel that predict best.")
    ] = False,
    seed: SeedOption = 0,
    format: FormatOption = Format.TABLE,
    reading: Reading,
) -> None:
    """Fit one model to a table, say which inputs matter, and save it."""
    _check_destination(out, data, start_from, storage)
    curves = _curves(curve or [])
    check = checked_table(data, columns, reading, keep=list(curves.values()))
    options = {
        "objective": objective and objective.lower(),
        "sampler": sampler and sampler.lower(),
        "n_trials": trials,
        "target_transform": None if transform == "none" else transform,
        "outliers": outliers,
        "start_from": _start(start_from, study),
        "storage": storage,
        "random_state": seed,
    }
    options = {name: value for name, value in options.items() if value is not None}
    name = model and model.lower()
    members = {curve: check.find(selection) for curve, selection in curves.items()}
    selection = _select(check, name, members, options) if select_structure else None
    fitted = selection.model if selection else _fit(check, name, members, options)
    out.parent.mkdir(parents=True, exist_ok=True)
    fitted.save(out)
    _show(fitted, check, "\n\n".join(part.summary() for part in (selection, fitted) if part), format)
    note(f"Wrote {out}.")


def _check_destination(out: Path, data: Path, start_from: str | None, storage: str | None) -> None:
    from hpsearch.search.storage.address import file_of, url_of

    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file name, such as {out / 'model.npz'}.")
    require_writable(out.parent)
    refuse_to_overwrite(out, data, *(file_of(url_of(place)) for place in (start_from, storage) if place))


def _curves(specifications: list[str]) -> dict[str, str]:
    curves = {}
    for specification in specifications:
        name, _, columns = specification.partition("=")
        if not (name and columns) or name in curves:
            raise InputError(
                f"--curve takes a name of its own and columns, as in nir=FIRST:LAST or 'nir=nm_*', "
                f"not {specification!r}."
            )
        curves[name] = columns
    return curves


def _start(source: str | None, study: str | None) -> Any:
    from hpsearch.models.saving import load

    is_model = source is not None and (source.endswith(".npz") or zipfile.is_zipfile(source))
    if study is not None and (source is None or is_model):
        raise InputError("--study names a study in the database given as --start-from.")
    if source is None or is_model:
        return source and load(source)
    from hpsearch.search.storage.starts import stored_params

    return stored_params(source, study)


def _fit(
    check: "DataCheck", name: str | None, curves: dict[str, list[str]], options: dict[str, Any]
) -> "Surrogate":
    from hpsearch.models.catalogue import make_model
    from hpsearch.models.functional import FunctionalGPRegressor

    if curves:
        model = FunctionalGPRegressor(curves, **({"kernel": name} if name else {}), **options)
    else:
        model = make_model(name or _default_model(check), **options)
    return model.fit(check.X, check.y)


def _select(
    check: "DataCheck", kernel: str | None, curves: dict[str, list[str]], options: dict[str, Any]
) -> "StructureSelection":
    from hpsearch.models.functional import FunctionalGPRegressor
    from hpsearch.models.structure import select_structure

    if "start_from" in options:
        raise InputError("Give --start-from or --select-structure, not both: each structure starts afresh.")
    of_search = {name: value for name, value in options.items() if name in OF_THE_STRUCTURE_SEARCH}
    of_each_fit = {name: value for name, value in options.items() if name not in of_search}
    note("Searching for the structure, and again on five folds for a held-out score.")
    return select_structure(
        check.X,
        check.y,
        curves,
        kernels=kernel and [kernel],
        model=FunctionalGPRegressor(n_restarts=0, **of_each_fit),
        random_state=options["random_state"],
        **of_search,
    )


def _default_model(check: "DataCheck") -> Any:
    from hpsearch.models.catalogue import model_for_size
    from hpsearch.models.regressor import GPRegressor

    n_settings, n_inputs = check.X.drop_duplicates().shape
    if (scalable := model_for_size(n_settings, n_inputs)) is None:
        return GPRegressor()
    note(
        f"With {n_settings:,} distinct rows of {n_inputs:,} inputs an exact GP would be slow, "
        f"so this fits the approximate model {scalable!r}. Choose another with --model."
    )
    return scalable


def _show(model: "Surrogate", check: "DataCheck", summary: str, format: Format) -> None:
    relevance = model.relevance().reset_index()
    if format is Format.JSON:
        everything = {
            "model": type(model).__name__,
            "target": model.target_name_,
            "rows": len(check.y),
            "q2": model.q2_ if math.isfinite(model.q2_) else None,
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
        show(_tidy(relevance.head(MOST_INPUTS_SHOWN)), format)
        if len(relevance) > MOST_INPUTS_SHOWN:
            say(f"... and {len(relevance) - MOST_INPUTS_SHOWN:,} more with --format csv.")


def _tidy(relevance: "pd.DataFrame") -> "pd.DataFrame":
    """No more digits than the estimates have, and no column of groups if there are none."""
    tidy = relevance.dropna(axis=1, how="all").round({"importance": 3, "importance_std": 3})
    return tidy.astype({"group": float} if "group" in tidy else {})
