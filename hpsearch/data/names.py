"""Finding the columns that a user names, and naming columns and lines back to them."""

import re
import shlex
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from hpsearch.errors import InputError, unknown_name
from hpsearch.wording import listed

Selection = str | int | Iterable[Hashable]


def matching_names(names: Sequence[Any], wanted: Hashable) -> list[Any]:
    """The names that match as typed, else but for case and spacing, else also without their unit."""
    if wanted in names:
        return [wanted]
    exact = [name for name in names if _folded(name) == _folded(wanted)]
    return exact or [name for name in names if _folded(without_unit(name)) == _folded(wanted)]


def find_name(names: Sequence[Any], wanted: Hashable, kind: str = "column") -> Any:
    """The one name meant by `wanted`, which may also be a position counted from 1."""
    matches = matching_names(names, wanted)
    if len(matches) > 1:
        raise InputError(f"{wanted!r} could be any of the {kind}s {listed(matches)}. Type it exactly.")
    if matches:
        return matches[0]
    if re.fullmatch("[0-9]{1,6}", str(wanted)) and 1 <= int(str(wanted)) <= len(names):
        return names[int(str(wanted)) - 1]
    raise unknown_name(kind, wanted, names)


def select_columns(names: Sequence[Any], selection: Selection) -> list[Any]:
    """The columns meant by names, FIRST:LAST ranges and patterns such as "nm_*", with commas or in a list."""
    items = [selection] if isinstance(selection, str | int) else selection
    chosen = [name for item in items for part in _split(names, item) for name in _expand(names, part)]
    return list(dict.fromkeys(chosen))


def without_unit(name: Hashable) -> str:
    return re.sub(r"\s*(\[[^\[\]]*\]|\([^()]*\))$", "", str(name))


def lines_named(labels: Iterable[Any], noun: str = "line") -> str:
    labels = list(labels)
    return f"{noun}{'s' * (len(labels) != 1)} {listed(labels, str)}"


def shell_word(text: object) -> str:
    """The text as it must be typed after an option."""
    return shlex.quote(str(text))


def _folded(name: Hashable) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", str(name))).strip().casefold()


def _split(names: Sequence[Any], item: Hashable) -> list[Hashable]:
    """Cut at the commas that are not part of a name."""
    if not isinstance(item, str):
        return [item]
    pieces, parts = item.split(","), []
    longest = 1 + max((str(name).count(",") for name in names), default=0)
    while pieces:
        sizes = (size for size in range(longest, 1, -1) if matching_names(names, ",".join(pieces[:size])))
        size = next(sizes, 1)
        parts.append(",".join(pieces[:size]))
        del pieces[:size]
    return [part for part in parts if part.strip()]


def _expand(names: Sequence[Any], part: Hashable) -> list[Any]:
    if isinstance(part, str) and not matching_names(names, part):
        if part.count(":") == 1:
            first, last = (list(names).index(find_name(names, end)) for end in part.split(":"))
            if first > last:
                raise InputError(f"The range {part!r} runs backwards. Name the leftmost column first.")
            return list(names[first : last + 1])
        pattern = _folded(part).replace("[", "[[]")  # brackets hold units far more often than character sets
        if matches := [name for name in names if fnmatchcase(_folded(name), pattern)]:
            return matches
    return [find_name(names, part)]
