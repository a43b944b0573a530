"""Where the table sits among titles, units and analyses, judged from the first records."""

from collections import Counter
from dataclasses import dataclass

from hpsearch.errors import InputError
from hpsearch.tables.reading.analyses import analysis_below, blanked, columns_beside
from hpsearch.tables.reading.cells import Record, filled
from hpsearch.tables.reading.column_names import column_names, column_units, looks_like_units, uncommented
from hpsearch.tables.reading.header_row import HeaderFinder, is_ruled
from hpsearch.tables.reading.log import ReadLog
from hpsearch.tables.reading.options import ReadOptions
from hpsearch.text.wording import counted


@dataclass(frozen=True)
class Layout:
    names: dict[int, str]  # by position in a record
    units: dict[str, str]
    headings: list[list[str]]  # the header and its units, which a long export may repeat
    header_line: int  # or 0
    first_line: int  # of the data
    analysis_line: int | None  # where a table of statistics begins below the data
    beside: frozenset[int]  # positions that belong to something else
    width: int  # cells in a usual record
    value_columns: list[int]  # positions that hold numbers or dates
    first_cells: Counter[str]  # of the first rows


def find_layout(head: list[Record], options: ReadOptions, missing: frozenset[str], log: ReadLog) -> Layout:
    """Return the layout of a file whose first records, blank ones left out, are `head`."""
    if not head:
        raise InputError("It is empty.")
    beside = columns_beside(head, options.header, missing)
    head = [(line, kept) for line, cells in head if filled(kept := blanked(cells, beside))]
    analysis_line = analysis_below(head, options.header or 0)
    head = [record for record in head if analysis_line is None or record[0] < analysis_line]
    finder = HeaderFinder(head, missing)
    header = finder.header(options.header)
    start = finder.first_row_under(header)
    if start == len(head):
        raise InputError("It has no rows of data.")
    header_line = 0 if header is None else head[header][0]
    log.lost_rows -= set(range(header_line))  # what the user skips above the header is a title
    _log_lines_before_rows(finder, header, start, log)
    rows = [cells for _, cells in head[start:] if finder.is_row(cells)] or [head[start][1]]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    used = {position for cells in rows for position in filled(cells[:width])}
    if header is None:
        headings, names = [], column_names(None, [], used, options.names, log.remarks)
        if 0 not in finder.value_columns and finder.n_used > len(head):
            log.remarks.append("If each line holds one variable, turn the table so that each column does.")
    else:
        line, cells = head[header]
        if options.header is None and finder.value_columns and not finder.is_text(cells):
            log.remarks.append(
                f"Took the numbers on line {line} as column names. If they are data, pass --header 0."
            )
        headings, above = finder.rows[header:start], finder.rows[:header][-1:]
        under_comments = any(title[0].startswith("%") for title in above)
        typed = uncommented(cells, width, under_comments=under_comments)
        if not options.names:
            _refuse_other_width((line, typed), head[start:], rows, used)
        names = column_names(typed, headings[1:2] + above, used, options.names, log.remarks)
    return Layout(
        names=names,
        units=column_units(names, [uncommented(cells, width, under_comments=True) for cells in headings[1:]]),
        headings=headings,
        header_line=header_line,
        first_line=head[start][0],
        analysis_line=analysis_line,
        beside=beside,
        width=max(width, max(names) + 1),
        value_columns=finder.value_columns,
        first_cells=Counter(cells[0].strip() for cells in rows),
    )


def _log_lines_before_rows(finder: HeaderFinder, header: int | None, start: int, log: ReadLog) -> None:
    for index, (line, cells) in enumerate(finder.head[:start]):
        if header is None or index < header:
            is_full = finder.has_only_values(cells) and len(filled(cells)) >= finder.n_used
            log.skip(line, "Skipped {} above the table.", could_be_row=is_full)
        elif index > header:
            is_remark = not (looks_like_units(cells) or is_ruled(cells))
            log.skip(line, "Skipped {} under the header, as units or remarks.", could_be_row=is_remark)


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
