"""Where the table sits among titles, units and blank lines, judged from the first records."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from hpsearch.data.names import lines_named
from hpsearch.data.reading.cells import Record, filled
from hpsearch.data.reading.headers import column_names, uncommented
from hpsearch.data.reading.options import ReadOptions
from hpsearch.data.reading.shape import Shape
from hpsearch.errors import InputError
from hpsearch.wording import counted


@dataclass(frozen=True)
class Layout:
    names: dict[int, str]  # by position in a record
    header: Record | None
    first_line: int  # of the data
    width: int  # cells in a usual record
    value_columns: list[int]  # positions that hold numbers or dates
    missing: frozenset[str]  # words that the user declared missing


def find_layout(
    head: list[Record], options: ReadOptions, missing: frozenset[str], notes: list[str]
) -> Layout:
    """The layout of a file whose first records, blank ones left out, are `head`."""
    if not head:
        raise InputError("It is empty.")
    shape = Shape(head, missing)
    header = shape.header() if options.header is None else _stated_header(head, options.header)
    start = shape.first_row_under(header)
    if start == len(head):
        raise InputError("It has no rows of data.")
    notes += _remarks(shape, header, start, is_guess=options.header is None)
    rows = [cells for _, cells in head[start:] if shape.is_row(cells)] or [head[start][1]]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    used = {position for cells in rows for position in filled(cells[:width])}
    above = None if header is None else head[header]
    if above and not options.names:
        above = above[0], uncommented(above[1], width)
        _refuse_other_width(above, head[start:], rows, used)
    neighbours = [] if header is None else shape.rows[header + 1 : start][:1] + shape.rows[:header][-1:]
    names = column_names(above and above[1], neighbours, used, options.names, notes)
    return Layout(names, above, head[start][0], max(width, max(names) + 1), shape.value_columns, missing)


def _remarks(shape: Shape, header: int | None, start: int, *, is_guess: bool) -> Iterator[str]:
    lines = [line for line, _ in shape.head]
    if titles := lines[: start if header is None else header]:
        yield f"Skipped {lines_named(titles)} above the table."
    if header is None:
        if 0 not in shape.value_columns and shape.n_used > len(lines):
            yield "If each line holds one variable, turn the table so that each column does."
        return
    if is_guess and shape.value_columns and not shape.is_text(shape.rows[header]):
        yield f"Took the numbers on line {lines[header]} as column names. If they are data, pass --header 0."
    if units := lines[header + 1 : start]:
        yield f"Skipped {lines_named(units)} under the header, as units or remarks."


def _stated_header(head: list[Record], line: int) -> int | None:
    lines = [number for number, _ in head]
    if line and line not in lines:
        raise InputError(f"--header names line {line}, which is blank, skipped or not among the first lines.")
    return lines.index(line) if line else None


def _refuse_other_width(header: Record, body: list[Record], rows: list[list[str]], used: set[int]) -> None:
    """With a name too few or too many, nothing says which columns the others belong to."""
    line, names = header
    n_names, n_fields = max(filled(names), default=0) + 1, max(used) + 1
    if n_fields <= len(names) and n_names <= max(map(len, rows)):
        return
    row_line = next(number for number, cells in body if cells is rows[0])
    raise InputError(
        f"The header on line {line} has {counted(n_names, 'name')}, but the rows from line {row_line} on "
        f"have {counted(n_fields, 'field')}, so the names cannot be matched to the columns. "
        f"Correct the header, or name all {len(used)} columns with --names A,B,..., "
        "or pass --header 0 to have them numbered. "
        f"Line {row_line} reads: {' | '.join(rows[0][:12])[:200]}"
    )
