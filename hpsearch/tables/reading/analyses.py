"""The analyses that a spreadsheet holds beside and below its runs, judged from the first records."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from hpsearch.tables.reading.cells import (
    CellType,
    Record,
    cell_type,
    count_cells,
    count_values,
    filled,
    has_several_texts,
)
from hpsearch.tables.reading.header_row import HeaderFinder
from hpsearch.tables.reading.summaries import STATISTIC_LABEL, statistic_named

MIN_SHARED_LINES = 0.8  # of the lines that either of two blocks of columns fills
MAX_ANALYSIS_COLUMNS = 50
_ANALYSIS_HEADING = re.compile(
    r"ss|df|ms|f|f crit|p|p-value|t stat|coefficients?|sum of squares", re.IGNORECASE
)


def columns_beside(head: list[Record], header_line: int | None, missing: frozenset[str]) -> frozenset[int]:
    """Return the positions that a blank column sets apart from the table, and that are no part of it."""
    # A title may run across a blank column, so only lines with several texts count.
    wide = [filled(cells) for _, cells in head if has_several_texts(cells)]
    used = set().union(*wide)
    positions = range(max(len(cells) for _, cells in head))
    spans = [tuple(run) for is_used, run in groupby(positions, used.__contains__) if is_used]
    has_lone_cells = any(not used >= filled(cells).keys() for _, cells in head) and 4 * len(wide) > len(head)
    if len(spans) < 2 and not has_lone_cells:
        return frozenset()
    blocks = {
        span: [(line, part) for line, cells in head if filled(part := cells[span[0] : span[-1] + 1])]
        for span in spans
    }
    table = max(blocks.values(), key=lambda block: _cells_per_piece(block, head))
    finder = HeaderFinder(table, missing)
    header = finder.header(header_line) if header_line in (None, *dict(table)) else None
    heading = None if header is None else table[header]
    lines = {line for line, cells in table[finder.first_row_under(header) :] if finder.is_row(cells)}
    kept = [span for span, block in blocks.items() if block is table or _belongs(block, heading, lines)]
    if not lines or (len(kept) == len(blocks) and not has_lone_cells):
        return frozenset()
    return frozenset(positions).difference(*kept)


def blanked(cells: list[str], beside: frozenset[int]) -> list[str]:
    """Return the cells without what stands beside the table. Those on its right are cut off."""
    if not beside:
        return cells
    kept = ["" if position in beside else cell for position, cell in enumerate(cells)]
    while kept and len(kept) - 1 in beside:
        kept.pop()
    return kept


def analysis_below(head: list[Record], header_line: int) -> int | None:
    """Return the line at which, after rows of values and a blank line, statistics begin."""
    n_rows, after_blank, last_row = 0, None, dict[int, str]()
    for index, ((before, _), (line, cells)) in enumerate(pairwise(head), start=1):
        if line - before > 1 and after_blank is None:
            after_blank = line
        if after_blank and n_rows > 2 and line > header_line:
            is_new_header = _heads_an_analysis(cells) and all(cells != earlier for _, earlier in head[:index])
            if is_new_header or all(_is_labelled_figure(rest, last_row) for _, rest in head[index:]):
                return after_blank
        if count_values(cells) > 1:
            n_rows, after_blank, last_row = n_rows + 1, None, filled(cells)
    return None


def _cells_per_piece(block: list[Record], head: list[Record]) -> float:
    """An analysis may have more cells than the runs, but it comes in pieces, each with its own headings."""
    next_line = dict(pairwise(line for line, _ in head))
    n_breaks = sum(
        next_line[line] != line_below or (count_values(cells) > 0 and count_values(cells_below) == 0)
        for (line, cells), (line_below, cells_below) in pairwise(block)
    )
    n_headings = sum(_heads_an_analysis(cells) for _, cells in block)
    return sum(len(filled(cells)) for _, cells in block) / (1 + n_breaks + n_headings)


def _belongs(block: list[Record], heading: Record | None, lines: set[int]) -> bool:
    """Tell whether a block holds more columns of the table that has this header and rows on these lines."""
    header_line, header = heading or (0, [])
    table_names, names = (set(filled(cells).values()) for cells in (header, dict(block).get(header_line, [])))
    rows = {line: cells for line, cells in block if line >= min(lines, default=0)}
    if not rows or (not names and any(map(_heads_an_analysis, rows.values()))):
        return False
    if len({statistic_named(cells[0]) for cells in rows.values()} - {None}) > len(rows) / 2 > 1:
        return False  # descriptive statistics, which may happen to be as many as the runs
    if len(lines & rows.keys()) >= MIN_SHARED_LINES * len(lines | rows.keys()):
        return True
    # A block of another length may be results that are still coming in, so it needs evidence against it.
    if 2 * len(names) <= max(len(filled(cells)) for cells in rows.values()):
        return False
    if names & table_names:
        return names == table_names  # more runs are refused for their repeated names, not dropped
    has_own_headings = any(_heads_an_analysis(cells) for line, cells in block if line != header_line)
    return not (has_own_headings or _is_list_of_figures(list(rows.values()), len(lines)))


def _is_list_of_figures(rows: list[list[str]], n_runs: int) -> bool:
    """Tell whether each row has its own label, and the rows are fewer than the runs or name statistics."""
    labels = [cells[0].strip() for cells in rows]
    is_list = len(set(labels)) == len(labels) == count_cells(labels).words and any(map(count_values, rows))
    return is_list and (len(rows) < n_runs or any(map(statistic_named, labels)))


def _is_labelled_figure(cells: list[str], row: dict[int, str]) -> bool:
    """Tell whether a line, like "Slope, 0.2", is shorter than a row and has a word in place of a value."""
    texts = filled(cells)
    first = min(texts)
    replaces_value = (
        cell_type(texts[first]) is CellType.WORD and cell_type(row.get(first, "")) is CellType.VALUE
    )
    return len(texts) < len(row) and replaces_value


def _heads_an_analysis(cells: Sequence[str]) -> bool:
    """Tell whether a line is the header of a table of statistics, such as "Source, SS, df, MS, F"."""
    texts = filled(cells).values()
    if len(texts) > MAX_ANALYSIS_COLUMNS or any(cell_type(text) is CellType.VALUE for text in texts):
        return False
    headings = {
        text for text in texts if STATISTIC_LABEL.fullmatch(text) or _ANALYSIS_HEADING.fullmatch(text)
    }
    return len(headings) > max(1, len(texts) / 2)
