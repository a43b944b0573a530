"""The records of a text file, whatever separates its cells."""

import codecs
import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import BinaryIO

from charset_normalizer import from_bytes

from hpsearch.errors import InputError
from hpsearch.tables.reading.cells import CellType, Record, cell_type, count_cells
from hpsearch.tables.reading.options import ReadOptions

SPACES, WIDE_GAPS, NO_SEPARATOR = " ", "  ", "\x1f"
MAX_HEAD_LINES, MAX_SCORED_LINES = 300, 40
MAX_SAMPLE_BYTES = 1 << 20
# How readily each separator is believed. Commas and spaces also occur inside cells.
_SEPARATORS = {"\t": 1.0, ";": 1.0, "|": 1.0, ",": 0.95, WIDE_GAPS: 0.8, SPACES: 0.8}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_PADDED_CELL = {
    WIDE_GAPS: re.compile(r"[^ \t\n]+(?: [^ \t\n]+)*"),
    SPACES: re.compile(r'"[^"]*"(?!\S)|[^ \t\n]+'),
}
_NAME_WITH_UNIT = re.compile(r"\S+(?: [(\[][^()\[\]]*[)\]])?")
# Nearly any bytes are Windows-1252, whereas valid UTF-8 does not come about by chance.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_A_TABLE = "It is not a table that can be read. Save it as CSV, xlsx or Parquet, uncompressed"


def text_records(file: BinaryIO, options: ReadOptions, notes: list[str]) -> tuple[Iterator[Record], str]:
    """Return the file's records, read as they are asked for, and the separator."""
    lines = _lines(file, options.encoding or _encoding_of(file, notes))
    head = list(islice(lines, MAX_HEAD_LINES))
    if re.match(r'\s*(<[?!]|<html|<table|\[\s*[{\[]|\{\s*"|%PDF)', "".join(head[:3]), re.IGNORECASE):
        raise InputError(f"{_NOT_A_TABLE}.")
    separator = _SEPARATOR_NAMES.get(options.separator or "", options.separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f"--separator takes one character, 'tab' or 'space', not {separator!r}.")
    sample = [line for line in head if line.strip()]
    separator = separator or _likeliest_separator(sample)
    if separator in _PADDED_CELL:
        return enumerate(
            map(_PaddedSplitter(_scored(sample), separator).cells, chain(head, lines)), 1
        ), separator
    return _delimited(chain(head, lines), separator), separator


def _encoding_of(file: BinaryIO, notes: list[str]) -> str:
    # Only what is not ASCII tells encodings apart, and the file may be too large to hold.
    while (sample := file.read(MAX_SAMPLE_BYTES) + file.readline()) and sample.isascii():
        pass
    file.seek(0)
    if len(sample) % 2:
        sample += b"\0"  # completes a UTF-16 line end
    valid = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    encoding = min((match.encoding for match in valid), key=_ENCODINGS.index, default=None)
    if encoding is None:
        raise InputError(f"{_NOT_A_TABLE}, or name its encoding with --encoding.")
    if encoding == "cp1252":
        notes.append("Read the text as Windows-1252. If names look garbled, pass --encoding.")
    return encoding


def _lines(file: BinaryIO, encoding: str) -> Iterator[str]:
    try:
        text = io.TextIOWrapper(file, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Examples are utf-8, cp1251 and gbk.") from None
    try:
        while lines := text.readlines(MAX_SAMPLE_BYTES):
            if "\0" in "".join(lines):
                raise InputError(
                    f"{_NOT_A_TABLE} and without NUL bytes, or name its encoding with --encoding."
                )
            yield from lines
    except UnicodeError:
        raise InputError(
            f"It is not {encoding} text throughout. Name its encoding with --encoding."
        ) from None
    finally:
        if not file.closed:
            text.detach()


def _delimited(lines: Iterable[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'Line {line} opens a quote (") that it does not close, or has a cell of over '
            f"{csv.field_size_limit():,} characters. Correct that line."
        ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Tell whether a cell that spans lines has taken in what look like rows of the table."""
    inner_lines = [line.split(separator) for cell in cells for line in cell.split("\n")[1:]]
    return any(len(parts) >= max(len(cells), 2) and count_cells(parts).values for parts in inner_lines)


class _PaddedSplitter:
    """Cuts a line whose cells are set apart by spaces in the way that gives it the table's width."""

    def __init__(self, sample: list[str], separator: str) -> None:
        self._usual = _PADDED_CELL[separator]
        rows = [[cell.span() for cell in self._usual.finditer(line)] for line in sample]
        self._width = _usual_width(rows)
        columns = list(zip(*(row for row in rows if len(row) == self._width), strict=True))
        # Columns line up on the left or on the right. With single spaces they do not line up at all.
        starts, ends = ([{span[side] for span in spans} for spans in columns] for side in (0, 1))
        left, right = [min(found) for found in starts[1:]], [max(found) for found in ends[:-1]]
        n_starts, n_ends = sum(map(len, starts)), sum(map(len, ends))
        edges = [left] if n_starts < n_ends else [right] if n_ends < n_starts else [left, right]
        self._edges = edges if separator == WIDE_GAPS and columns else []

    def cells(self, line: str) -> list[str]:
        line = line.replace("\x1a", "")
        cells = self._usual.findall(line)
        if len(cells) != self._width:
            # Cells may be blank, and names may hold spaces although values do not, or the other way round.
            aligned = (_cut_at(line, edges) for edges in self._edges)
            split = (pattern.findall(line) for pattern in (*_PADDED_CELL.values(), _NAME_WITH_UNIT))
            cells = next(filter(self._has_usual_width, chain(aligned, split)), cells)
        return [cell.strip('"') for cell in cells] if '"' in line else cells

    def _has_usual_width(self, cells: list[str]) -> bool:
        return bool(cells) and len(cells[1:] if cells[0] in ("#", "%") else cells) == self._width


def _cut_at(line: str, edges: list[int]) -> list[str]:
    """Cut a line at these characters. There are no cells if that divides a word or joins cells."""
    cells = [line[start:end].strip() for start, end in pairwise([0, *edges, len(line) + edges[-1]])]
    if " ".join(cells).split() != line.split() or any("  " in c or _holds_several_values(c) for c in cells):
        return []
    # Words could be cut apart anywhere, so names must touch the edges. Only row labels go without one.
    are_names = all(cells[1:]) and all(line[edge - 1 : edge + 1].strip() for edge in edges[1:])
    return cells if count_cells(cells).values or (are_names and (cells[0] or len(edges) > 1)) else []


def _likeliest_separator(lines: list[str]) -> str:
    if lines and (declared := re.fullmatch(r'"?sep=([^"])"?\n', lines[0])):
        return declared[1]
    if _is_one_named_column(lines):
        return NO_SEPARATOR
    scores = {mark: belief * _fit(_scored(lines), mark) for mark, belief in _SEPARATORS.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0.1 else NO_SEPARATOR


def _scored(lines: list[str]) -> list[str]:
    """Return the lines that are likeliest to be rows: the later ones, without comments."""
    return ([line for line in lines if not line.startswith(("# ", "% "))] or lines)[-MAX_SCORED_LINES:]


def _is_one_named_column(lines: list[str]) -> bool:
    """Tell whether values such as 1,5 stand under a name that does not split as they would."""
    if (
        len(lines) < 2
        or re.search("[,;\t|]", lines[0])
        or any(cell_type(x) is CellType.WORD for x in lines[1:])
    ):
        return False
    name_parts, value_parts = len(lines[0].split()), len(lines[1].split())
    return cell_type(lines[0]) is CellType.WORD and (value_parts == 1 or name_parts != value_parts)


def _fit(lines: list[str], separator: str) -> float:
    """Score from 0 to 1 how well the separator cuts lines into equally many cells of one value each."""
    try:
        if separator in _PADDED_CELL:
            rows = [_PADDED_CELL[separator].findall(line) for line in lines]
        else:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0.0
    width = _usual_width(rows)
    fitting = [row for row in rows if len(row) == width]
    cells = [cell for row in fitting for cell in row[:20]]
    return (
        len(fitting) / len(rows) * (1 - sum(map(_holds_several_values, cells)) / len(cells)) if cells else 0.0
    )


def _usual_width(rows: list[list]) -> int:
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    return max(widths, key=widths.__getitem__, default=0)


def _holds_several_values(cell: str) -> bool:
    return cell_type(cell) is CellType.WORD and count_cells(re.split(r"[,;|\s]+", cell[:200])).values > 1
