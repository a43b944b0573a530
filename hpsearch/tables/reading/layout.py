"""Where the table sits among titles, units and analyses, judged from the first records."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from hpsearch.errors import InputError
from hpsearch.tables.reading.cells import Kind, Record, filled, kind_of, tally
from hpsearch.tables.reading.headers import column_names, column_units, looks_like_units, uncommented
from hpsearch.tables.reading.options import ReadOptions
from hpsearch.tables.reading.shape import Shape, is_ruled
from hpsearch.tables.reading.summaries import heads_an_analysis, statistic_named
from hpsearch.text.names import lines_named
from hpsearch.text.wording import counted

MIN_SHARED_LINES = 0.8  # of the lines that either of two blocks of columns fills


@dataclass(frozen=True)
class Layout:
    names: dict[int, str]  # by position in a record
    units: dict[str, str]
    headings: list[list[str]]  # the header and its units, which a long export may repeat
    header_line: int  # or 0
    first_line: int  # of the data
    n_doubtful: int  # lines before the data that were skipped, but could be rows
    analysis_line: int | None  # where a table of statistics begins below the data
    beside: frozenset[int]  # positions that belong to something else
    width: int  # cells in a usual record
    value_columns: list[int]  # positions that hold numbers or dates
    first_cells: Counter[str]  # of the first rows


def find_layout(
    head: list[Record], options: ReadOptions, missing: frozenset[str], notes: list[str]
) -> Layout:
    """Return the layout of a file whose first records, blank ones left out, are `head`."""
    if not head:
        raise InputError("It is empty.")
    beside = _columns_beside(head, options, missing)
    head = [(line, kept) for line, cells in head if filled(kept := blanked(cells, beside))]
    analysis_line = _analysis_below(head, options.header or 0)
    head = [record for record in head if analysis_line is None or record[0] < analysis_line]
    shape = Shape(head, missing)
    header = _header(shape, options)
    start = shape.first_row_under(header)
    if start == len(head):
        raise InputError("It has no rows of data.")
    notes += _remarks(shape, header, start, is_guess=options.header is None)
    rows = [cells for _, cells in head[start:] if shape.is_row(cells)] or [head[start][1]]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    used = {position for cells in rows for position in filled(cells[:width])}
    if header is None:
        headings, names = [], column_names(None, [], used, options.names, notes)
    else:
        headings, above = shape.rows[header:start], shape.rows[:header][-1:]
        under_comments = any(cells[0].startswith("%") for cells in above)
        typed = uncommented(headings[0], width, under_comments=under_comments)
        if not options.names:
            _refuse_other_width((head[header][0], typed), head[start:], rows, used)
        names = column_names(typed, headings[1:2] + above, used, options.names, notes)
    return Layout(
        names=names,
        units=column_units(names, [uncommented(cells, width, under_comments=True) for cells in headings[1:]]),
        headings=headings,
        header_line=0 if header is None else head[header][0],
        first_line=head[start][0],
        n_doubtful=_count_doubtful(shape, header, start),
        analysis_line=analysis_line,
        beside=beside,
        width=max(width, max(names) + 1),
        value_columns=shape.value_columns,
        first_cells=Counter(cells[0].strip() for cells in rows),
    )


def blanked(cells: list[str], beside: frozenset[int]) -> list[str]:
    """Return the cells without what stands beside the table. Those on its right are cut off."""
    if not beside:
        return cells
    kept = ["" if position in beside else cell for position, cell in enumerate(cells)]
    while kept and len(kept) - 1 in beside:
        kept.pop()
    return kept


def _header(shape: Shape, options: ReadOptions) -> int | None:
    if options.header is None:
        return shape.header()
    lines = [number for number, _ in shape.head]
    if options.header and options.header not in lines:
        raise InputError(
            f"--header names line {options.header}, which is blank, skipped or not among the first lines."
        )
    return lines.index(options.header) if options.header else None


def _columns_beside(head: list[Record], options: ReadOptions, missing: frozenset[str]) -> frozenset[int]:
    """Return the positions that a blank column sets apart from the table, and that are no part of it."""
    # A title may run across a blank column, so only lines with several texts count.
    wide = [texts for _, cells in head if len(set((texts := filled(cells)).values())) > 1]
    used = set().union(*wide)
    n_positions = max(len(cells) for _, cells in head)
    spans = [list(run) for is_used, run in groupby(range(n_positions), used.__contains__) if is_used]
    has_lone_cells = any(not used >= filled(cells).keys() for _, cells in head) and 4 * len(wide) > len(head)
    if len(spans) < 2 and not has_lone_cells:
        return frozenset()
    blocks = {
        (span[0], span[-1] + 1): [
            (line, part) for line, cells in head if filled(part := cells[span[0] : span[-1] + 1])
        ]
        for span in spans
    }
    # An analysis comes in pieces, each with its own headings, and may have more cells than the runs.
    ranks = {line: rank for rank, (line, _) in enumerate(head)}
    main = max(blocks, key=lambda span: _cells_per_piece(blocks[span], ranks))
    shape = Shape(blocks[main], missing)
    header = _header(shape, options) if options.header in (None, *dict(blocks[main])) else None
    start = shape.first_row_under(header)
    lines = {line for line, cells in shape.head[start:] if shape.is_row(cells)}
    heading = None if header is None else shape.head[header]
    kept = [span for span, block in blocks.items() if span == main or _belongs(block, heading, lines)]
    inside = {position for span in kept for position in range(*span)}
    if not lines or (len(kept) == len(blocks) and not has_lone_cells):
        return frozenset()
    return frozenset(range(n_positions)) - inside


def _cells_per_piece(block: list[Record], ranks: dict[int, int]) -> float:
    n_cells = sum(len(filled(cells)) for _, cells in block)
    has_values = {line: tally(cells[:50]).values > 0 for line, cells in block}
    n_breaks = sum(
        ranks[below] - ranks[above] > 1 or (has_values[above] and not has_values[below])
        for above, below in pairwise(has_values)
    )
    return n_cells / (1 + n_breaks + sum(heads_an_analysis(cells) for _, cells in block))


def _belongs(block: list[Record], heading: Record | None, lines: set[int]) -> bool:
    """Tell whether a block holds more columns of the table that has this header and rows on these lines."""
    rows = {line: cells for line, cells in block if line >= min(lines, default=0)}
    names = set(filled(dict(block).get(heading[0], [])).values()) if heading else set()
    if not rows or (not names and any(map(heads_an_analysis, rows.values()))):
        return False
    if len(lines & rows.keys()) >= MIN_SHARED_LINES * len(lines | rows.keys()):
        return True
    # A block of another length may be results that are still coming in, so it needs evidence against it.
    if not heading or 2 * len(names) <= max(len(filled(cells)) for cells in rows.values()):
        return False
    if names == set(filled(heading[1]).values()):
        return True  # more rows of the same kind, which are refused for their repeated names
    labels = [cells[0].strip() for cells in rows.values()]
    is_list = len(set(labels)) == len(labels) == tally(labels).words and any(
        tally(cells).values for cells in rows.values()
    )
    is_own_list = is_list and (len(rows) < len(lines) or any(map(statistic_named, labels)))
    has_own_headings = any(heads_an_analysis(cells) for line, cells in block if line != heading[0])
    return not (is_own_list or has_own_headings or names & set(filled(heading[1]).values()))


def _analysis_below(head: list[Record], header_line: int) -> int | None:
    """Return the line at which, after rows of values and a blank line, statistics begin."""
    n_rows, after_blank, last_row = 0, None, dict[int, str]()
    for index, ((before, _), (line, cells)) in enumerate(pairwise(head), start=1):
        if line - before > 1 and after_blank is None:
            after_blank = line
        if after_blank and n_rows > 2 and line > header_line:
            is_new_header = heads_an_analysis(cells) and all(cells != earlier for _, earlier in head[:index])
            if is_new_header or all(_is_labelled_figure(rest, last_row) for _, rest in head[index:]):
                return after_blank
        if tally(cells[:50]).values > 1:
            n_rows, after_blank, last_row = n_rows + 1, None, filled(cells)
    return None


def _is_labelled_figure(cells: list[str], row: dict[int, str]) -> bool:
    """Tell whether a line, like "Slope, 0.2", is shorter than a row and has a word in place of a value."""
    texts = filled(cells)
    first = min(texts)
    return (
        len(texts) < len(row)
        and kind_of(texts[first]) is Kind.WORD
        and kind_of(row.get(first, "")) is Kind.VALUE
    )


def _count_doubtful(shape: Shape, header: int | None, start: int) -> int:
    """Count the remarks under the header, and the lines above it that are filled like a row."""
    above, below = (
        (shape.rows[:start], []) if header is None else (shape.rows[:header], shape.rows[header + 1 : start])
    )
    n_above = sum(shape.is_clean(cells) and len(filled(cells)) >= shape.n_used for cells in above)
    return n_above + sum(not (looks_like_units(cells) or is_ruled(cells)) for cells in below)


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
