"""Rows of totals, averages and other statistics, told from measurements by their arithmetic."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cache

import numpy as np

from hpsearch.tables.reading.numbers import bare_numbers, parse_number

MAX_COMPARED_COLUMNS = 50
MAX_LABEL_LENGTH = 60
MIN_ROWS_UNLABELLED = 7

_LABELS = {
    "sum": "(sub-?)?totals?|sum(me|ma|a)?|somme|gesamt|zwischensumme",
    "mean": "means?|averages?|avg|mittelwert|moyenne",
    "median": "median",
    "min": "min(imum)?",
    "max": "max(imum)?",
    "confidence": "ci|ci95|confidence",
    "error": r"sem?|(std\.?|standard) ?err(or)?",
    "deviation": r"s\.?d|std?\.? ?dev|std|standard deviation",
    "variance": "var(iance)?",
    "variation": "cv|rsd",
    "range": "range",
    "count": "count|n",
}
STATISTIC_LABEL = re.compile(
    "|".join(rf"\b(?P<{name}>{words})\b" for name, words in _LABELS.items()), re.IGNORECASE
)
# Each statistic has the values that its label may stand for, by a sample's or a population's formula.
_STATISTICS: dict[str, Callable[[np.ndarray], Iterable[float]]] = {
    "sum": lambda x: [x.sum()],
    "mean": lambda x: [x.mean()],
    "median": lambda x: [np.median(x)],
    "min": lambda x: [x.min()],
    "max": lambda x: [x.max()],
    "confidence": lambda x: _half_widths(x),
    "error": lambda x: [_standard_error(x)],
    "deviation": lambda x: np.sqrt(_variances(x)),
    "variance": lambda x: _variances(x),
    "variation": lambda x: np.outer([1, 100], np.sqrt(_variances(x)) / x.mean()).ravel(),
    "range": lambda x: [np.ptp(x)],
    "count": lambda x: [len(x)],
}


def statistic_named(cell: str) -> str | None:
    """Return the statistic that a label such as "Total" or "Mean of A" names. "5 min" names none."""
    found = STATISTIC_LABEL.search(cell) if len(cell) <= MAX_LABEL_LENGTH else None
    return found.lastgroup if found and not parse_number(cell.strip()) else None


def summary_rows(
    column: Callable[[int], list[str]], last: dict[int, str], worded: Iterable[int]
) -> list[int]:
    """Return the rows that sum up rows above them. A label alone is no proof: "max" may be a setting.

    `column` gives the cells at a position, `last` holds the cells of the last row by position, and `worded`
    lists the positions at which some cell has letters.
    """
    labels: dict[int, tuple[int, str]] = {}
    for position in worded:
        cells = column(position)
        if named := {cell: name for cell in set(cells) if (name := statistic_named(cell))}:
            labels = {
                row: (position, named[cell]) for row, cell in enumerate(cells) if cell in named
            } | labels
    numbers = cache(lambda position: _numbers(column(position)))
    # Results stand on the right, and the columns of a wide table are too many to compare.
    positions = list(last)[-MAX_COMPARED_COLUMNS:]
    with np.errstate(all="ignore"):
        rows = (
            _confirmed_summaries(labels, np.column_stack([numbers(i) for i in positions])) if labels else []
        )
        if not rows and _is_bare_total(numbers, {i: last[i].strip() for i in positions}):
            rows = [len(numbers(positions[0])) - 1]
    return rows


def _confirmed_summaries(labels: dict[int, tuple[int, str]], numbers: np.ndarray) -> list[int]:
    """Return the labelled rows that hold their statistic, unless other rows show the label to be a level."""
    is_data = np.ones(len(numbers), bool)
    group_sizes: dict[tuple[int, str], dict[int, int]] = {label: {} for label in labels.values()}
    misses = dict.fromkeys(group_sizes, 0)
    start = stop = 0  # of the rows since the previous summary
    for row, label in sorted(labels.items()):
        if misses[label] > len(group_sizes[label]) + 3:
            continue  # a level of the design, which may well have thousands of rows
        if is_data[row - 1]:
            start, stop = stop, row
        for above in _rows_above(numbers[:row], is_data[:row], start):
            if _holds(label[1], numbers[row], above):
                is_data[row], group_sizes[label][row] = False, len(above)
                break
        else:
            misses[label] += 1
            stop = start if stop == row else stop
    last_unlabelled = next((row for row in reversed(range(len(numbers))) if row not in labels), -1)
    return sorted(
        row
        for label, sizes in group_sizes.items()
        if _is_proven(label[1], sizes, misses[label])
        # Among rounded measurements, one often equals the highest so far.
        and (label[1] not in ("min", "max", "median") or max(sizes) > last_unlabelled)
        for row in sizes
    )


def _is_proven(statistic: str, group_sizes: dict[int, int], n_misses: int) -> bool:
    """One row is its own sum, a midpoint is the mean of two, and a replicate ties with a maximum."""
    if max(group_sizes.values(), default=0) < 2:
        return False
    return (
        len(group_sizes) > n_misses if statistic == "sum" else not n_misses and sum(group_sizes.values()) > 2
    )


def _rows_above(numbers: np.ndarray, is_data: np.ndarray, start: int) -> Iterator[np.ndarray]:
    yield numbers[start:][is_data[start:]]
    if start:
        yield numbers[is_data]


def _holds(statistic: str, row: np.ndarray, above: np.ndarray) -> bool:
    pairs = [(value, x[np.isfinite(x)]) for value, x in zip(row, above.T, strict=True) if np.isfinite(value)]
    pairs = [(value, x) for value, x in pairs if len(x)]
    agreeing = [_agrees(statistic, value, x) for value, x in pairs]
    if statistic != "sum":
        return bool(pairs) and all(agreeing) and any(np.ptp(x) or len(x) == 1 for _, x in pairs)
    # A row of totals often has an average, or a ratio of totals, in some of its columns.
    n_sums = sum(agrees and value != 0 for agrees, (value, _) in zip(agreeing, pairs, strict=True))
    rest_are_means = all(a or _agrees("mean", *pair) for a, pair in zip(agreeing, pairs, strict=True))
    return 2 * n_sums > len(pairs) or (n_sums > 0 and rest_are_means)


def _agrees(statistic: str, value: float, x: np.ndarray) -> bool:
    """Tell whether the value is this statistic of `x`, as far as the rounding of both allows."""
    step = min(map(_last_digit, x[:20]))
    from_rows = step / 2 * len(x) ** (0.5 if statistic == "sum" else -0.5) if step < 1 else 0
    from_value = min(_last_digit(value) / 2, x.std() / 4)
    tolerance = 1e-9 * abs(value) + (0 if statistic in ("min", "max", "count") else from_rows + from_value)
    return any(abs(value - expected) <= tolerance for expected in _STATISTICS[statistic](x))


def _is_bare_total(numbers: Callable[[int], np.ndarray], last: dict[int, str]) -> bool:
    """Without a known label, every number must be a sum, and by more than one coincidence."""
    summed = []
    for position in (position for position, cell in last.items() if parse_number(cell)):
        x, value = numbers(position)[:-1], numbers(position)[-1]
        x = np.nan_to_num(x, posinf=0, neginf=0)
        if np.count_nonzero(x) < MIN_ROWS_UNLABELLED or not (np.isfinite(value) and _agrees("sum", value, x)):
            return False
        summed.append(x / np.abs(x).max())
    *settings, result = last.values()
    is_lone_result = bool(settings and result) and not any(settings)
    # Columns that are multiples of each other add up or fail to together.
    return bool(summed) and (is_lone_result or np.linalg.matrix_rank(summed, 1e-6) > 1)


def _numbers(cells: list[str]) -> np.ndarray:
    if bare := bare_numbers(cells):
        return bare.values
    parsed = {cell: number.readings for cell in set(cells) if (number := parse_number(cell.strip()))}
    mark = "," if any(list(ways) == [","] for ways in parsed.values()) else "."
    values = {cell: ways.get(mark, np.nan) for cell, ways in parsed.items()}
    return np.array([values.get(cell, np.nan) for cell in cells])


def _standard_error(x: np.ndarray) -> float:
    return x.std() / max(len(x) - 1, 1) ** 0.5


def _half_widths(x: np.ndarray) -> list[float]:
    """Return those of the mean's 95% interval, by the normal and by Student's distribution."""
    from scipy.special import stdtrit  # slow to load, and few tables need it

    return [quantile * _standard_error(x) for quantile in (1.96, stdtrit(len(x) - 1, 0.975))]


def _variances(x: np.ndarray) -> list[float]:
    return [x.var(), x.var() * len(x) / max(len(x) - 1, 1)]


def _last_digit(value: float) -> float:
    return 10.0 ** min(0, int(Decimal(f"{value:.12g}").as_tuple().exponent))
