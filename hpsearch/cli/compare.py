"""The `compare` command."""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hpsearch.checks import MAX_TRIALS
from hpsearch.cli.options import (
    ColumnOptions,
    FormatOption,
    OutliersOption,
    ReadingOptions,
    SeedOption,
    checked_table,
    grouped_options,
)
from hpsearch.cli.output import Format, note
from hpsearch.cli.replacing import note_model_of_other_table, note_report_of_other_table, refuse_to_overwrite
from hpsearch.cli.results import DATABASE, MODEL, REPORT, RESULTS, check_folder, show_result, write_results
from hpsearch.errors import InputError
from hpsearch.text.passwords import redact
from hpsearch.text.wording import shell_line

ROWS_THAT_TAKE_LONG = 1000
EXAMPLE = "Built-in example: a made-up batch reactor"


def _names(help: str) -> Any:
    return Option(metavar="A,B", help=help)


@grouped_options
def compare(
    *,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="A table. Without one, a built-in example.")
    ] = None,
    columns: ColumnOptions,
    groups: Annotated[
        str | None, Option(metavar="COLUMN", help="Rows sharing its value are held out together.")
    ] = None,
    objectives: Annotated[list[str] | None, _names("[default: lml,clml,loo,map]")] = None,
    samplers: Annotated[list[str] | None, _names("[default: gradient,grid,random,tpe,gp]")] = None,
    models: Annotated[
        list[str] | None, _names("auto, kernels or scalable models.  [default: auto,matern52]")
    ] = None,
    trials: Annotated[
        int, Option(min=1, max=MAX_TRIALS, metavar="N", help="The most evaluations for each search.")
    ] = 50,
    repeats: Annotated[int, Option(min=1, metavar="N", help="How many held-out splits.")] = 5,
    budget: Annotated[float | None, Option(metavar="SECONDS", help="About how long it may take.")] = None,
    transform: Annotated[
        str, Option(metavar="auto|log|none", help="Whether to model the target's logarithm.")
    ] = "auto",
    outliers: OutliersOption = "auto",
    maximize: Annotated[
        bool, Option("--maximize", help="Suggest experiments that raise the target.")
    ] = False,
    minimize: Annotated[bool, Option("--minimize", help="Suggest experiments that lower it.")] = False,
    jobs: Annotated[int | None, Option(metavar="N", help="Processes.  [default: every core]")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    storage: Annotated[
        str | None, Option(metavar="URL", help="The database.  [default: DIR/studies.db]")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where results are written.")] = Path("results"),
    seed: SeedOption = 0,
    format: FormatOption = Format.TABLE,
    reading: ReadingOptions,
) -> None:
    """Compare objectives, samplers and models on a table, and recommend one.

    Writes studies.db, runs.csv, report.html and model.npz into DIR. The same command again resumes.
    """
    command = _command_line(locals())
    if maximize and minimize:
        raise InputError("Give --maximize or --minimize, not both.")
    refuse_to_overwrite(out / DATABASE, data)
    for name in RESULTS:
        refuse_to_overwrite(out / name, data, storage)
    check_folder(out, holds_database=storage is None)

    import hpsearch
    from hpsearch.comparison.compare import includes_automatic

    lists: dict[str, Any] = {
        "objectives": _split(objectives),
        "samplers": _split(samplers),
        "models": _split(models),
    }
    table = _table(data, columns, reading, groups, keep_gaps=includes_automatic(**lists))
    if not note_model_of_other_table(out / MODEL, table["X"], table["y"]):
        note_report_of_other_table(out / REPORT, str(table["y"].name), table["source"])
    if budget is None and len(table["X"].drop_duplicates()) > ROWS_THAT_TAKE_LONG:
        note("A table of this size can take long. Ctrl-C keeps what is done; --budget SECONDS sets a limit.")
    result = hpsearch.compare(
        **table,
        **lists,
        n_trials=trials,
        n_repeats=repeats,
        budget=budget,
        target_transform=None if transform == "none" else transform,
        outliers=outliers,
        direction="maximize" if maximize else "minimize" if minimize else None,
        storage=storage or out / DATABASE,
        n_jobs=-1 if jobs is None else jobs,
        scheduler=scheduler,
        random_state=seed,
        progress=True,
        command=command,
    )
    note(*result.model_notes)
    written = write_results(result, out)
    show_result(result, format)
    note(f"Wrote {', '.join(path.name for path in written)} in {out}. Open {out / REPORT} in a browser.")
    if result.recommendation.method is None:
        raise InputError(str(result.recommendation))


def _table(
    data: Path | None, columns: ColumnOptions, reading: ReadingOptions, groups: str | None, *, keep_gaps: bool
) -> dict[str, Any]:
    if data is not None:
        check = checked_table(data, columns, reading, groups=groups, keep_gaps=keep_gaps)
        return {
            "X": check.X,
            "y": check.y,
            "groups": check.groups,
            "data_notes": check.notes,
            "source": data.name,
        }
    if columns != ColumnOptions() or reading != ReadingOptions() or groups is not None:
        raise InputError(
            "Options that choose columns or read a file need DATA: hpsearch compare DATA --target Y."
        )
    from hpsearch.problems import example

    note(f"{EXAMPLE}. For your own table: hpsearch compare DATA --target COLUMN")
    return {**dict(zip(("X", "y"), example(), strict=True)), "source": EXAMPLE}


def _split(lists: list[str] | None) -> list[str] | None:
    return (
        [name.strip().lower() for names in lists for name in names.split(",") if name.strip()]
        if lists
        else None
    )


def _command_line(given: Mapping[str, Any]) -> str:
    """Return the line that repeats this command, quoted for a shell and without passwords."""
    defaults = {name: parameter.default for name, parameter in inspect.signature(compare).parameters.items()}
    values = {**given, **vars(given["columns"]), **vars(given["reading"])}
    values |= {name: values[name] and redact(values[name]) for name in ("storage", "scheduler")}
    words = ["hpsearch", "compare"]
    if (data := values["data"]) is not None:
        words.append(f"./{data}" if str(data).startswith("-") else str(data))
    for name, default in defaults.items():
        if name != "data" and values[name] not in (default, []):
            words += _words(f"--{name.replace('_', '-')}", values[name])
    return shell_line(words)


def _words(option: str, value: object) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        yield from [option] if item is True else [option, str(item)]
