"""What was skipped or interpreted while a file was read."""

from hpsearch.text.names import lines_named


class ReadLog:
    """Every step of the reader reports here, so that no line is dropped unsaid."""

    def __init__(self) -> None:
        self.remarks: list[str] = []
        self.lost_rows: set[int] = set()  # skipped lines that could have been rows
        self._lines: dict[str, set[int]] = {}

    def skip(self, line: int, note: str, *, could_be_row: bool = True) -> None:
        """Record a skipped line. All the lines with this note are named in place of its {}."""
        self._lines.setdefault(note, set()).add(line)
        if could_be_row:
            self.lost_rows.add(line)

    def notes(self) -> list[str]:
        return self.remarks + [note.format(lines_named(sorted(lines))) for note, lines in self._lines.items()]
