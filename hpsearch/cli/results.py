"""A results folder: what `compare` writes into it, and how `report` and `dashboard` find its database."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hpsearch.errors import InputError

if TYPE_CHECKING:
    from hpsearch.comparison.result import Comparison

DATABASE, RUNS, REPORT, MODEL = "studies.db", "runs.csv", "report.html", "model.npz"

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


def write_results(result: "Comparison", folder: Path) -> list[Path]:
    """The runs, the model and the report. A model of an earlier comparison does not stay beside them."""
    from hpsearch.data.writing import write_csv

    folder.mkdir(parents=True, exist_ok=True)
    write_csv(result.runs, folder / RUNS)
    if result.has_model:
        result.model.save(folder / MODEL)
    else:
        (folder / MODEL).unlink(missing_ok=True)
    result.report(folder / REPORT)
    return [folder / name for name in (RUNS, MODEL, REPORT) if (folder / name).exists()]
