"""The options that several commands share, and the way from them to a checked table."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hpsearch.cli.output import Format, note
from hpsearch.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from hpsearch.tables.check import DataCheck

DataArgument = Annotated[Path, Argument(metavar="DATA", help="A table: CSV, text, a workbook or Parquet.")]
FormatOption = Annotated[Format, Option("--format", help="How results are printed.")]
SeedOption = Annotated[int, Option("--seed", min=0, max=2**32 - 1, metavar="N", help="The random seed.")]
TransformOption = Annotated[
    str, Option(metavar="auto|log|sqrt|none", help="The scale on which the target is modelled.")
]
TargetRangeOption = Annotated[
    tuple[str, str] | None,
    Option(metavar="LOW HIGH", help="Nothing is predicted outside it, as in 0 100, or 0 none for a floor."),
]
OutliersOption = Annotated[str, Option(metavar="auto|keep", help="Whether to set gross outliers aside.")]


def option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


@dataclass(frozen=True)
class ReadingOptions:
    """These options, which are those of `read_table`, say how to read a file."""

    sheet: Annotated[str | None, option("NAME", "The sheet of a workbook, by name or number.")] = None
    missing: Annotated[list[str] | None, option("VALUE", "A value that means missing. Repeatable.")] = None
    text: Annotated[list[str] | None, option("A,B", "Columns to read as categories.")] = None
    fill_down: Annotated[list[str] | None, option("A,B", "Columns where blank means as above.")] = None
    header: Annotated[int | None, option("LINE", "The line of column names; 0 if there is none.")] = None
    names: Annotated[str | None, option("A,B", "A name for every column, in place of the file's.")] = None
    skip: Annotated[str | None, option("LINES", "Lines to leave out, as in 7,20-25,90-.")] = None
    separator: Annotated[str | None, option("CHAR", "What separates cells: a character, tab or space.")] = (
        None
    )
    decimal: Annotated[str | None, option("MARK", "The decimal mark in 1.234 or 1,234: . or ,")] = None
    dates: Annotated[str | None, option("ORDER", "The order in 01/02/03: dmy, mdy or ymd.")] = None
    encoding: Annotated[str | None, option("NAME", "The text encoding, such as cp1251.")] = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def read(self, path: Path) -> "pd.DataFrame":
        """Read the table in the file, and print the remarks on how it was read."""
        from hpsearch.tables.files import read_table

        table = read_table(path, **self.given())
        note(*table.attrs["notes"])
        return table


@dataclass(frozen=True)
class ColumnOptions:
    """These options, which are those of `check_data`, say which columns to model."""

    target: Annotated[str | None, option("Y", "The column to predict.  [default: the last]")] = None
    inputs: Annotated[
        list[str] | None,
        option("A,B", "The columns to predict it from: names, FIRST:LAST or patterns.  [default: the rest]"),
    ] = None
    ignore: Annotated[list[str] | None, option("A,B", "Columns that are not inputs.")] = None
    keep_codes: Annotated[
        bool, Option("--keep-codes", help="Take values such as -999 as measured, not as missing.")
    ] = False


def checked_table(
    path: Path,
    columns: ColumnOptions,
    reading: ReadingOptions,
    *,
    groups: str | None = None,
    keep: Sequence[str] = (),
    keep_gaps: bool = False,
) -> "DataCheck":
    """Read the file, check it, and print what was used and what was not."""
    from hpsearch.tables.check import check_file

    check = check_file(
        path, **vars(columns), groups=groups, keep=keep, keep_gaps=keep_gaps, **reading.given()
    )
    note(*check.notes)
    return check


def target_limits(given: tuple[str, str] | None) -> tuple[float | None, ...] | None:
    """Read `--target-range`, in which "none" leaves a side open."""
    if given is None:
        return None
    try:
        return tuple(None if text.lower() == "none" else float(text) for text in given)
    except ValueError:
        raise InputError(
            f"--target-range takes two numbers, as in 0 100 or 0 none; got {' '.join(given)!r}."
        ) from None


def grouped_options(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass such as `ReadingOptions`: each of its fields becomes an option."""
    parameters = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in parameters.items() if is_dataclass(p.annotation)}
    flat = [
        member.replace(kind=member.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for member in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    @functools.wraps(command)
    def regrouped(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    regrouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped
