"""Numbers as people write them: either decimal mark, grouped digits, signs, currencies and units."""

import re
from typing import NamedTuple

import numpy as np

MAX_NUMBER_LENGTH = 400
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~"))}
_LOOKALIKES = str.maketrans("\u2212\u2013\xa0\u2009\u202f\u2019", "--   '") | _FULL_WIDTH
_NUMBER = re.compile(
    r"""'?(?P<bracket>\()?(?P<sign>[+-]?)[ ]?(?P<currency>[$€£¥])?[ ]?(?P<inner_sign>-?)
    (?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][+-]?[0-9]+|[dD][+-][0-9]+)?
    (?P<last_sign>-?)[ ]?(?P<unit>(?:[^\W\d_]|[%‰°℃℉$€£¥])[^\s,;|()]{0,11})?[ ]?(?(bracket)\))""",
    re.VERBOSE,
)
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}})(?:[{mark}](\d*))?")
    for mark, group in (".,", ",.")
}
_EITHER_MARK = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*")


class Number(NamedTuple):
    """`readings` holds the value under each decimal mark that makes sense of the cell."""

    readings: dict[str, float]
    unit: str

    @property
    def plainest(self) -> float:
        """The value if the mark in a cell such as 1.234 is a decimal one."""
        return min(self.readings.values(), key=abs)


def parse_number(cell: str) -> Number | None:
    """Return the number in a stripped cell, if any. A percentage is a fraction, as in a spreadsheet."""
    if cell.lower().lstrip("+-") in ("inf", "infinity"):
        return Number(dict.fromkeys(".,", -np.inf if cell[0] == "-" else np.inf), "")
    text = cell.removeprefix('="').removesuffix('"').translate(_LOOKALIKES)
    if len(text) > MAX_NUMBER_LENGTH or not (found := _NUMBER.fullmatch(text)):
        return None
    negative = found["bracket"] or "-" in found["sign"] + found["inner_sign"] + found["last_sign"]
    unit = (found["currency"] or "") + (found["unit"] or "")
    exponent = int((found["exponent"] or "e0")[1:20])
    if unit == "%":
        exponent -= 2
    readings = {}
    for mark, pattern in _DIGITS.items():
        if parts := pattern.fullmatch(found["digits"]):
            whole = re.sub(r"\D", "", parts[1])
            readings[mark] = float(f"{'-' if negative else ''}0{whole}.{parts[2] or ''}e{exponent}")
    return Number(readings, unit) if readings else None


def reads_either_way(cell: str) -> bool:
    """Tell whether the one mark in a bare number, as in 1.234, could set off decimals or thousands."""
    return bool(_EITHER_MARK.fullmatch(cell))


class BareNumbers(NamedTuple):
    values: np.ndarray
    mark: str | None


def bare_numbers(cells: list[str]) -> BareNumbers | None:
    """Convert at once a column whose cells all hold a bare number.

    The result is None if any cell needs a closer look, or if no cell proves that the mark is the decimal one.
    """
    text = "\0".join(cells)
    marks = [mark for mark in ".," if mark in text]
    if len(marks) == 2 or "_" in text:  # float() would read 2024_01 as 202401
        return None
    mark = marks[0] if marks else None
    try:
        values = np.fromiter(map(float, text.replace(",", ".").split("\0") if mark == "," else cells), float)
    except ValueError:
        return None
    if mark and not any(mark in cell and not reads_either_way(cell) for cell in cells):
        return None
    return BareNumbers(values, mark)
