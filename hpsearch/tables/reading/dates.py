"""Dates and times of day as people write them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

_CLOCK = re.compile(
    r"""(?P<hours>\d{1,4})(?::|\.(?=\d\d\.\d\d$))(?P<minutes>[0-5]\d)
    (?:[:.](?P<seconds>[0-5]\d(?:[.,]\d+)?))?\s?(?P<half>[ap]m)?
    [ ]?(?:Z|UTC|GMT)?(?:(?P<zone_sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?""",
    re.VERBOSE | re.IGNORECASE,
)
_CLOCK_AFTER_DAY = re.compile(r"(?:T|,? +)(?=\d{1,2}(?::\d\d|\.\d\d\.\d\d$))")
_DAY = re.compile(
    r"\d{1,4}([-/.]) ?\d{1,2}\1 ?\d{1,4}|\d{4}[-/]\d\d|\d\d/\d{4}"
    r"|(\d{1,4}\.?[- /])?[a-z]{3,9}[-\d /,.]{3,10}",
    re.IGNORECASE,
)
_UNMISTAKABLE = ("%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %Y")
_BY_ORDER = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
_MONTH_NAMES = "uary|ruary|ch|il|e|y|ust|t|tember|ober|ember"


def parse_date(cell: str, order: str | None = None) -> dict[str, datetime]:
    """Return the moment under each order of day and month that fits the cell, in UTC if it has a zone."""
    day, *clock = _CLOCK_AFTER_DAY.split(cell, maxsplit=1)
    hours = parse_hours(clock[0]) if clock else 0.0
    if hours is None or not _DAY.fullmatch(day):
        return {}
    return {name: date + timedelta(hours=hours) for name, date in _days(day, order).items()}


def parse_hours(cell: str) -> float | None:
    """Return a time of day or a duration, such as 18:30, in hours."""
    if not (clock := _CLOCK.fullmatch(cell)):
        return None
    hours = int(clock["hours"])
    if clock["half"]:
        hours = hours % 12 + (12 if clock["half"].lower() == "pm" else 0)
    seconds = 3600 * hours + 60 * int(clock["minutes"]) + float((clock["seconds"] or "0").replace(",", "."))
    if clock["zone_sign"]:
        ahead = 3600 * int(clock["zone_hours"]) + 60 * int(clock["zone_minutes"] or 0)
        seconds -= ahead if clock["zone_sign"] == "+" else -ahead
    return seconds / 3600


@lru_cache(maxsize=4096)
def _days(day: str, order: str | None) -> dict[str, datetime]:
    # Nobody writes the month first between dots, and a two-digit year comes first only on request.
    orders = [order] if order else ["dmy"] if re.fullmatch(r"\d\d?\.[\d. ]+", day) else ["dmy", "mdy"]
    words = " ".join(re.findall(r"\w+", re.sub(rf"(?i)(?<=[a-z]{{3}})({_MONTH_NAMES})\b", "", day)))
    readings = {}
    for name in orders:
        for form in _UNMISTAKABLE + _BY_ORDER[name]:
            with suppress(ValueError):
                readings[name] = datetime.strptime(words, form)
                break
    return {name: date for name, date in readings.items() if 1 < date.year < 9999}
