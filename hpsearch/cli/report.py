"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hpsearch import outputs
from hpsearch.cli.output import note, say
from hpsearch.cli.replacing import note_report_of_other_table
from hpsearch.cli.results import REPORT, FolderArgument, StorageOption, database_in


def report(
    folder: FolderArgument = Path("results"),
    storage: StorageOption = None,
    name: Annotated[
        str | None, Option(metavar="TEXT", help="Which comparison.  [default: the latest]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="[default: DIR/report.html]")] = None,
) -> None:
    """Write a comparison's report again, from its database alone."""
    from hpsearch.comparison.loading import list_comparisons, load_comparison

    database = storage or database_in(folder)
    out = out or (folder.parent if folder.is_file() else folder) / REPORT
    outputs.REPORT.check(out)
    result = load_comparison(database, name)
    others = [other for other in list_comparisons(database)["name"] if other != result.name]
    if others and name is None:
        note(f"This is the latest comparison, {result.name!r}. Choose another with --name:", *others)
    note_report_of_other_table(out, result.target, result.source)
    result.report(out)
    say(result.verdict)
    note(f"Wrote {out}.")
