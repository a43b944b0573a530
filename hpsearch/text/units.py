"""Units of measurement: recognising them in a header, and telling whether two are the same."""

import re
import unicodedata
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

FRACTION = "% as a fraction"
"""A cell such as 50% is read as 0.5, so its column is not in the unit of a 50 under the heading "%"."""

MAX_COPIED_UNITS = 100
_BRACKETED = re.compile(r"\s*(?:\[([^\[\]]*)\]|[(\uff08]((?:[^()]|\([^()]*\))*)[)\uff09])$")
_SPELLINGS = {
    "°C": "°c|℃|deg[ ._]?c|(degrees? )?celsius",
    "°F": "°f|deg[ ._]?f|(degrees? )?fahrenheit",
    "°": "deg(rees?)?",
    "K": "°k|kelvin",
    "%": "percent|pct",
    "s": "sec(ond)?s?",
    "min": "min(ute)?s?",
    "h": "hrs?|hours?",
    "d": "days?",
    "wk": "weeks?",
    "yr": "yrs|years?",
    "in": "inch(es)?",
    "ft": "f(oo|ee)t",
    "lb": "lbs|pounds?",
    "rpm": "r/min|rev/min",
    "µm": "microns?",
    "bar": "bars",
    "$": "usd",
    "€": "eur",
    "£": "gbp",
}
_PREFIXES = {"": "", "kilo": "k", "centi": "c", "milli": "m", "micro": "µ", "nano": "n", "mega": "M"}
_NAMES = {"met(er|re)": "m", "gram": "g", "lit(er|re)": "L", "newton": "N", "pascal": "Pa", "volt": "V"}
_NAMES |= {"watt": "W", "joule": "J", "amp(ere)?": "A", "ohm": "Ω", "second": "s", "hertz": "Hz"}
_SPELLED_OUT = [(symbol, re.compile(spellings)) for symbol, spellings in _SPELLINGS.items()] + [
    (short + symbol, re.compile(f"{prefix}{name}s?"))
    for prefix, short in _PREFIXES.items()
    for name, symbol in _NAMES.items()
]
_SYMBOL = r"""([kMGdcmµnp]?(m|g|s|K|N|Pa|bar|Wh?|J|V|Ah?|Hz|mol|M|L|Nm|S|Ω|T|F|eV|rad|cal|P|St|B)
    | C | h | d | t | min | wk | yr | in | ft | lbf? | oz | gal | mph | rpm | pp[mb] | [pk]si | atm | [Tt]orr
    | mmHg | hp | dB | Å | equiv | eq | phr | sccm)(-?\d)?"""
_UNIT = re.compile(rf".*[°%‰$€£¥].* | (1/)?{_SYMBOL}([/·]{_SYMBOL}){{0,3}}", re.VERBOSE)


class Units(dict[Any, str]):
    """This is the unit of each column that has one, as `attrs["units"]` holds them."""

    @classmethod
    def of(cls, units: dict[Any, str]) -> "Units":
        return cls({name: unit for name, unit in units.items() if unit})

    def __deepcopy__(self, memo: object) -> "Units":
        # pandas copies attrs whenever a column is taken out, which is quadratic in a wide table.
        return self if len(self) > MAX_COPIED_UNITS else Units(self)


def stated_units(attrs: dict[Any, Any]) -> dict[Any, str]:
    """Return the units in a table's `attrs`, where other programs may keep anything."""
    return attrs["units"] if isinstance(attrs.get("units"), dict) else {}


def split_unit(name: Hashable) -> tuple[str, str]:
    """Split "gap (mm)" or "gap [mm]" into the name and what the brackets hold, be that a unit or not."""
    found = _BRACKETED.search(str(name))
    return (str(name)[: found.start()], found[1] or found[2] or "") if found else (str(name), "")


def unit_in_name(name: Hashable) -> str:
    """Return the unit in a column's name. "T (inlet)" and "x[2]" have none."""
    bracketed = split_unit(name)[1]
    return standard_unit(bracketed) if is_unit(bracketed) else ""


def is_unit(text: str) -> bool:
    return bool(text and _UNIT.fullmatch(standard_unit(text)))


@lru_cache(maxsize=1024)
def standard_unit(text: str) -> str:
    """Write a unit in one way: "um", "[µm]" and "microns" are all "µm". A dash or a 1 is no unit."""
    name, bracketed = split_unit(text.strip())
    text = unicodedata.normalize("NFKC", (text if name else bracketed).replace("º", "°")).strip()
    text = text.replace("\u03bc", "µ").replace("\u2212", "-").replace("^", "").replace("**", "")
    text = re.sub(r"(?<=[°/]) +| +(?=[%/])", "", re.sub(r"^in +(?=\S)", "", text))
    if text in ("", "-", "\u2013", "1"):
        return ""
    if whole := _symbol_for(text):
        return whole
    text = re.sub(r"[ *·⋅.]+([^\W\d]+)-(\d)", r"/\1\2", text)  # m s-1 is m/s
    text = re.sub(r"(?<=[^\W\d])1\b", "", re.sub(r"(?<=\w)[ *⋅.]+(?=[^\W\d])", "·", text))
    text = re.sub(r"\bu(?=(m|g|s|[lL]|M|A|V|F|W|mol)\d?\b)", "µ", text)
    text = re.sub(r"\b([mµndc]?)l\b", r"\1L", text).replace("N·m", "Nm")
    return re.sub(r"[^\W\d]{2,}", lambda word: _symbol_for(word[0]) or word[0], text)


def same_unit(first: str, second: str) -> bool:
    """Tell whether two texts name one unit. Case counts only where it alone differs, as in mW, MW."""
    first, second = standard_unit(first), standard_unit(second)
    plain = [re.sub(r"\b[MN](?=[^\W\d])", lambda letter: letter[0].lower(), unit) for unit in (first, second)]
    if first != second and plain[0] == plain[1]:
        return False
    return first.casefold().removeprefix("°") == second.casefold().removeprefix("°") != "" or first == second


def _symbol_for(word: str) -> str:
    return next((symbol for symbol, spellings in _SPELLED_OUT if spellings.fullmatch(word.lower())), "")
