"""A column of values with a few words in it is a mistake to point out, not a column of categories."""

import pandas as pd

from hpsearch.data.names import shell_word
from hpsearch.data.reading.dates import parse_date, parse_hours
from hpsearch.data.reading.numbers import parse_number
from hpsearch.errors import InputError

_SAMPLED_CELLS = 2000
_FEW_LEVELS = 10


def refuse_strays(cells: pd.Series, distinct: list[str], dates: str | None, values_only: bool) -> None:
    """Raise if cells that are not all of one form are values for the most part, or ought to be."""
    counts = cells.value_counts(sort=False)[distinct[:_SAMPLED_CELLS]]
    forms = pd.Series([_form(cell, dates) for cell in counts.index], counts.index)
    by_form = counts.groupby(forms).sum()
    usual = by_form.drop("", errors="ignore").idxmax() if forms.any() else "numbers"
    is_bare = not usual.startswith("numbers in")
    n_usual, n_words = (forms == usual).sum(), (forms == "").sum()
    mostly = is_bare and (2 * by_form.get(usual, 0) >= counts.sum() or n_usual > 3 * (len(forms) - n_usual))
    with_units = len(forms) > 3 * n_words and (
        len(forms) > _FEW_LEVELS or any(" " in c for c in counts.index)
    )
    if not (values_only or mostly or with_units or (n_words == 0 and "numbers" in by_form)):
        return
    stray = next(cell for cell in distinct if _form(cell, dates) != usual)
    line = cells.index[(cells == stray).argmax()]
    remedy = f"Correct the cell, or pass --missing {shell_word(stray[:60])} if it marks a gap, --skip {line} "
    remedy += "if the line is not data"
    if not values_only:
        name = shell_word(str(cells.name))
        remedy += f", --text {name} if the column holds categories, or --ignore {name} to do without it"
    raise InputError(f"{where(cells, stray)}, which should hold {usual}. {remedy}.")


def where(cells: pd.Series, cell: str) -> str:
    return f"Line {cells.index[(cells == cell).argmax()]} has {cell[:60]!r} in the column {cells.name!r}"


def _form(cell: str, dates: str | None) -> str:
    if number := parse_number(cell):
        return f"numbers in {number.unit}" if number.unit else "numbers"
    if parse_date(cell, dates):
        return "dates"
    return "" if parse_hours(cell) is None else "times"
