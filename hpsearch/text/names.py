"""Finding the columns that a user names, and naming lines back to them."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from hpsearch.errors import InputError, unknown_name
from hpsearch.text.units import split_unit
from hpsearch.text.wording import listed

Selection = str | int | Iterable[Hashable]


class Names:
    """Names of columns or sheets are indexed, so that a look-up does not depend on how many there are."""

    def __init__(self, names: Sequence[Any], kind: str = "column") -> None:
        self._names, self._kind = list(names), kind
        self._positions = {name: position for position, name in enumerate(self._names)}

    def matching(self, wanted: Hashable) -> list[Any]:
        """Return the names that match as typed, else but for case and spacing, else without their unit."""
        if wanted in self._positions:
            return [wanted]
        whole, without_unit = self._folded
        return whole.get(_fold(wanted)) or without_unit.get(_fold(wanted), [])

    def find(self, wanted: Hashable) -> Any:
        """Return the one name meant by `wanted`, which may also be a position counted from 1."""
        matches = self.matching(wanted)
        if len(matches) > 1:
            raise InputError(
                f"{wanted!r} could be any of the {self._kind}s {listed(matches)}. Type it exactly."
            )
        if matches:
            return matches[0]
        if re.fullmatch("[0-9]{1,6}", str(wanted)) and 1 <= int(str(wanted)) <= len(self._names):
            return self._names[int(str(wanted)) - 1]
        raise unknown_name(self._kind, wanted, self._names)

    def select(self, selection: Selection) -> list[Any]:
        """Return what names, FIRST:LAST ranges and patterns such as "nm_*" mean, with commas or in a list."""
        items = [selection] if isinstance(selection, str | int) else selection
        chosen = [name for item in items for part in self._split(item) for name in self._expand(part)]
        return list(dict.fromkeys(chosen))

    @cached_property
    def _folded(self) -> tuple[dict[str, list[Any]], dict[str, list[Any]]]:
        whole: dict[str, list[Any]] = {}
        without_unit: dict[str, list[Any]] = {}
        for name in self._names:
            whole.setdefault(_fold(name), []).append(name)
            without_unit.setdefault(_fold(split_unit(name)[0]), []).append(name)
        return whole, without_unit

    @cached_property
    def _max_commas(self) -> int:
        return max((str(name).count(",") for name in self._names), default=0)

    def _split(self, item: Hashable) -> list[Hashable]:
        """Cut at the commas that are not part of a name."""
        if not isinstance(item, str):
            return [item]
        pieces, parts, start = item.split(","), [], 0
        while start < len(pieces):
            ends = range(start + self._max_commas + 1, start + 1, -1)
            end = next((end for end in ends if self.matching(",".join(pieces[start:end]))), start + 1)
            parts.append(",".join(pieces[start:end]))
            start = end
        return [part for part in parts if part.strip()]

    def _expand(self, part: Hashable) -> list[Any]:
        if isinstance(part, str) and not self.matching(part):
            if part.count(":") == 1:
                first, last = (self._positions[self.find(end)] for end in part.split(":"))
                if first > last:
                    raise InputError(f"The range {part!r} runs backwards. Name the leftmost column first.")
                return self._names[first : last + 1]
            if "*" in part or "?" in part:
                pattern = _fold(part).replace("[", "[[]")  # brackets hold units, not sets of characters
                if matches := [name for name in self._names if fnmatchcase(_fold(name), pattern)]:
                    return matches
        return [self.find(part)]


def select_columns(names: Sequence[Any], selection: Selection) -> list[Any]:
    return Names(names).select(selection)


def lines_named(labels: Iterable[Any], noun: str = "line") -> str:
    labels = list(labels)
    return f"{noun if len(labels) == 1 else noun + 's'} {listed(labels, str)}"


def _fold(name: Hashable) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", str(name))).strip().casefold()
