"""The `compare` command."""

import inspect
import json
import os
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hpsearch.cli.options import (
    Columns,
    FormatOption,
    Reading,
    SeedOption,
    checked_table,
    grouped_options,
    refuse_to_overwrite,
)
from hpsearch.cli.output import Format, note, records, say, show
from hpsearch.cli.results import DATABASE, MODEL, REPORT, RUNS, write_results
from hpsearch.errors import InputError

if TYPE_CHECKING:
    from hpsearch.comparison.result import Comparison

LEADERBOARD_ROWS = 10
EXAMPLE = "Built-in example: a made-up batch reactor"


def _names(help: str) -> Any:
    return Option(metavar="A,B", help=help)


@grouped_options
def compare(
    *,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="A table. Without one, a built-in example.")
    ] = None,
    columns: Columns,
    groups: Annotated[
        str | None, Option(metavar="COLUMN", help="Rows sharing its value are held out together.")
    ] = None,
    objectives: Annotated[list[str] | None, _names("[default: lml,clml,loo,map]")] = None,
    samplers: Annotated[list[str] | None, _names("[default: gradient,grid,random,tpe,gp]")] = None,
    models: Annotated[
        list[str] | None, _names("Kernels or scalable models.  [default: by the table's size]")
    ] = None,
    trials: Annotated[int, Option(min=1, metavar="N", help="The most evaluations for each search.")] = 50,
    repeats: Annotated[int, Option(min=1, metavar="N", help="How many held-out splits.")] = 5,
    budget: Annotated[float | None, Option(metavar="SECONDS", help="About how long it may take.")] = None,
    transform: Annotated[
        str, Option(metavar="auto|log|none", help="Whether to model the target's logarithm.")
    ] = "auto",
    outliers: Annotated[
        str, Option(metavar="auto|keep", help="Whether to set gross outliers aside.")
    ] = "auto",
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
    reading: Reading,
) -> None:
    """Compare objectives, samplers and models on a table, and recommend one.

    Writes studies.db, runs.csv, report.html and model.npz into DIR. The same command again resumes.
    """
    command = _command_line(locals())
    if maximize and minimize:
        raise InputError("Give --maximize or --minimize, not both.")
    for name in (DATABASE, RUNS, REPORT, MODEL):
        refuse_to_overwrite(out / name, data)
    table = _table(data, columns, reading, groups)

    import hpsearch

    _require_writable(out)
    result = hpsearch.compare(
        **table,
        objectives=_split(objectives),
        samplers=_split(samplers),
        models=_split(models),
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
    note(*result.record.model_notes)
    written = write_results(result, out)
    _show(result, format)
    note(f"Wrote {', '.join(path.name for path in written)} in {out}. Open {out / REPORT} in a browser.")
    if result.recommendation.method is None:
        raise InputError(str(result.recommendation))


def _table(data: Path | None, columns: Columns, reading: Reading, groups: str | None) -> dict[str, Any]:
    if data is not None:
        check = checked_table(data, columns, reading, groups=groups)
        return {
            "X": check.X,
            "y": check.y,
            "groups": check.groups,
            "data_notes": check.notes,
            "source": data.name,
        }
    if columns != Columns() or reading != Reading() or groups is not None:
        raise InputError(
            "Options that choose columns or read a file need DATA: hpsearch compare DATA --target Y."
        )
    from hpsearch.data.problems import example

    note(f"{EXAMPLE}. For your own table: hpsearch compare DATA --target COLUMN")
    return {**dict(zip(("X", "y"), example(), strict=True)), "source": EXAMPLE}


def _require_writable(out: Path) -> None:
    """Before hours of work, not after. The folder is made only once there is something to put in it."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(
            f"Cannot write results into {out}: {nearest} is not a writable folder. Choose another --out."
        )


def _split(lists: list[str] | None) -> list[str] | None:
    return (
        [name.strip().lower() for names in lists for name in names.split(",") if name.strip()]
        if lists
        else None
    )


def _command_line(given: Mapping[str, Any]) -> str:
    """What repeats this command, quoted for a shell and without passwords."""
    from hpsearch.search.storage.address import redact

    defaults = {name: parameter.default for name, parameter in inspect.signature(compare).parameters.items()}
    values = {**given, **vars(given["columns"]), **vars(given["reading"])}
    values |= {name: values[name] and redact(values[name]) for name in ("storage", "scheduler")}
    words = ["hpsearch", "compare"]
    if (data := values["data"]) is not None:
        words.append(f"./{data}" if str(data).startswith("-") else str(data))
    for name, default in defaults.items():
        if name != "data" and values[name] not in (default, []):
            words += _words(f"--{name.replace('_', '-')}", values[name])
    return shlex.join(words)


def _words(option: str, value: object) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        yield from [option] if item is True else [option, str(item)]


def _show(result: "Comparison", format: Format) -> None:
    board = result.summary()
    if format is Format.JSON:
        everything = {
            "verdict": result.verdict,
            "recommendation": vars(result.recommendation),
            "leaderboard": records(board),
            "baselines": records(result.baselines),
        }
        print(json.dumps(everything, indent=1))
    elif format is Format.CSV:
        show(board, format)
        note(result.verdict)
    else:
        _show_leaders(result)


def _show_leaders(result: "Comparison") -> None:
    import pandas as pd

    from hpsearch.report.wording import counted, duration, number, percent

    board, chosen = result.summary(), result.recommendation.method
    leaders = board[(board.index < LEADERBOARD_ROWS) | (board["method"] == chosen)]
    rows = []
    for m in leaders.itertuples():
        marks = {
            "recommended": m.method == chosen,
            "tied": m.tied_with_best,
            "Pareto": m.pareto,
            f"{m.n_failed} failed": m.n_failed,
        }
        remarks = ", ".join(mark for mark, applies in marks.items() if applies)
        rows.append(
            (
                m.method,
                number(m.rmse),
                percent(m.coverage),
                duration(m.seconds),
                number(m.n_evaluations, 2),
                remarks,
            )
        )
    rows += [
        (f"baseline: {b.baseline}", number(b.rmse), "", "", "", "") for b in result.baselines.itertuples()
    ]
    show(pd.DataFrame(rows, columns=["method", "RMSE", "coverage", "time", "evaluations", ""]), Format.TABLE)
    if len(leaders) < len(board):
        say(f"... and {counted(len(board) - len(leaders), 'more method')} in the report.")
    say("\n" + textwrap.fill(result.verdict, 100))
