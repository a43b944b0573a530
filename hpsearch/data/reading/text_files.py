"""The records of a text file, whatever separates its cells."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from charset_normalizer import from_bytes

from hpsearch.data.reading.cells import Kind, Record, kind_of
from hpsearch.data.reading.options import ReadOptions
from hpsearch.errors import InputError

SPACES, WIDE_GAPS, NO_SEPARATOR = " ", "  ", "\x1f"
# How readily each separator is believed. Commas and spaces also occur inside cells.
_SEPARATORS = {"\t": 1.0, ";": 1.0, "|": 1.0, ",": 0.95, SPACES: 0.8, WIDE_GAPS: 0.8}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_HEAD_LINES, _SCORED_LINES = 300, 40
_SAMPLE_BYTES = 1 << 20
_NOT_A_TABLE = "It is not a table that can be read. Save it as CSV or xlsx, uncompressed"


def text_records(file: BinaryIO, options: ReadOptions, notes: list[str]) -> tuple[Iterator[Record], str]:
    """The file's records, read as they are asked for, and the separator."""
    lines = _lines(file, options.encoding or _encoding_of(file, notes))
    head = list(islice(lines, _HEAD_LINES))
    if re.match(r'\s*(<[?!]|<html|<table|\[\s*[{\[]|\{\s*"|%PDF)', "".join(head[:3]), re.IGNORECASE):
        raise InputError(f"{_NOT_A_TABLE}.")
    separator = _SEPARATOR_NAMES.get(options.separator or "", options.separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f"--separator takes one character, 'tab' or 'space', not {separator!r}.")
    separator = separator or _likeliest_separator([line for line in head if line.strip()])
    return _records(chain(head, lines), separator), separator


def _encoding_of(file: BinaryIO, notes: list[str]) -> str:
    # Only what is not ASCII tells encodings apart, and the file may be too large to hold.
    while (sample := file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)) and sample.isascii():
        pass
    file.seek(0)
    sample += b"\0" * (len(sample) % 2)  # completes a UTF-16 line end
    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None:
        raise InputError(f"{_NOT_A_TABLE}, or name its encoding with --encoding.")
    if match.encoding == "cp1252":
        notes.append("Read the text as Windows-1252. If names look garbled, pass --encoding.")
    return match.encoding


def _lines(file: BinaryIO, encoding: str) -> Iterator[str]:
    try:
        text = io.TextIOWrapper(file, "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Examples are utf-8, cp1251 and gbk.") from None
    try:
        while lines := text.readlines(_SAMPLE_BYTES):
            if "\0" in "".join(lines):
                raise InputError(f"{_NOT_A_TABLE}, or name its encoding with --encoding.")
            yield from lines
    except UnicodeError:
        raise InputError(
            f"It is not {encoding} text throughout. Name its encoding with --encoding."
        ) from None
    finally:
        if not file.closed:
            text.detach()


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == SPACES:
        lines = (line.strip(" \t\n\x1a").replace("\t", " ") for line in lines)
    elif separator == WIDE_GAPS:
        lines, separator = (re.sub(r"\s{2,}|\t", "\t", line.strip()) for line in lines), "\t"
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    reader = _reader(lines, separator)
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
    """Whether a cell that spans lines has taken in what look like rows of the table."""
    if separator in (SPACES, WIDE_GAPS):
        return True
    inner_lines = [line.split(separator) for cell in cells for line in cell.split("\n")[1:]]
    return any(
        len(parts) >= max(len(cells), 2) and Kind.VALUE in map(kind_of, parts) for parts in inner_lines
    )


def _likeliest_separator(lines: list[str]) -> str:
    if lines and (declared := re.fullmatch(r'"?sep=([^"])"?\n', lines[0])):
        return declared[1]
    if _is_one_named_column(lines):
        return NO_SEPARATOR
    scores = {mark: belief * _fit(lines[-_SCORED_LINES:], mark) for mark, belief in _SEPARATORS.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0.1 else NO_SEPARATOR


def _is_one_named_column(lines: list[str]) -> bool:
    """Whether values such as 1,5 stand under a name that does not split as they would."""
    if len(lines) < 2 or re.search("[,;\t|]", lines[0]) or any(kind_of(x) is Kind.WORD for x in lines[1:]):
        return False
    name_parts, value_parts = len(lines[0].split()), len(lines[1].split())
    return kind_of(lines[0]) is Kind.WORD and (value_parts == 1 or name_parts != value_parts)


def _fit(lines: list[str], separator: str) -> float:
    """From 0 to 1: how well the separator cuts lines into equally many cells of one value each."""
    try:
        rows = list(_reader(lines, separator))
    except csv.Error:
        return 0.0
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
    if not widths:
        return 0.0
    [(width, count)] = widths.most_common(1)
    cells = [cell for row in rows if len(row) == width for cell in row[:20]]
    return count / len(rows) * (1 - sum(map(_holds_several_values, cells)) / len(cells))


def _holds_several_values(cell: str) -> bool:
    parts = re.split(r"[,;|\s]+", cell[:200])
    return kind_of(cell) is Kind.WORD and sum(kind_of(part) is Kind.VALUE for part in parts) > 1
