"""A comparison's results: printed, written into a folder, and found there again."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hpsearch import outputs
from hpsearch.cli.output import Format, note, records, say, show
from hpsearch.errors import InputError

if TYPE_CHECKING:
    from hpsearch.comparison.result import Comparison

DATABASE, RUNS, REPORT, MODEL = "studies.db", "runs.csv", "report.html", "model.npz"
RESULTS = {RUNS: outputs.RUNS, MODEL: outputs.MODEL, REPORT: outputs.REPORT}

FolderArgument = Annotated[
    Path, Argument(metavar="[DIR]", help="A folder that `compare` wrote, or its database.")
]
StorageOption = Annotated[
    str | None, Option(metavar="URL", help="The database, if it is not DIR/studies.db.")
]


def database_in(folder: Path) -> Path:
    if ":/" in str(folder) and not folder.exists():  # not quoted: it may hold a password
        raise InputError("DIR is a folder. Give a database URL as --storage URL.")
    file = folder if folder.is_file() else folder / DATABASE
    if not file.is_file():
        raise InputError(
            f"There is no {DATABASE} in {folder}. Name the folder that `hpsearch compare --out` wrote, "
            "or give the same --storage as it had."
        )
    return file


def check_folder(folder: Path, *, holds_database: bool) -> None:
    """Refuse, before hours of work, a folder in which something else has the name of a result."""
    if holds_database:
        outputs.DATABASE.check(folder / DATABASE)
    for name, kind in RESULTS.items():
        kind.check(folder / name)


def write_results(result: "Comparison", folder: Path) -> list[Path]:
    """Write the runs, the model and the report.

    A model of an earlier comparison does not stay beside them.
    """
    from hpsearch.tables.writing import write_csv

    write_csv(result.runs, folder / RUNS, outputs.RUNS)
    if result.has_model:
        result.model.save(folder / MODEL)
    else:
        outputs.MODEL.remove(folder / MODEL)
    result.report(folder / REPORT)
    return [folder / name for name in RESULTS if (folder / name).exists()]


def show_result(result: "Comparison", format: Format) -> None:
    if format is Format.JSON:
        everything = {
            "verdict": result.verdict,
            "recommendation": vars(result.recommendation),
            "leaderboard": records(result.summary()),
            "baselines": records(result.baselines),
        }
        print(json.dumps(everything, indent=1))
    elif format is Format.CSV:
        show(result.summary(), format)
        note(result.verdict)
    else:
        say("\n".join(_leaderboard(result)))
        say("\n" + textwrap.fill(result.verdict, 100))


def _leaderboard(result: "Comparison") -> list[str]:
    from hpsearch.report.summary import leaderboard_rows

    rows = leaderboard_rows(result)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([method.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), marks]).rstrip()
        for method, *figures, marks in rows
    ]
