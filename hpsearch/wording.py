"""Counts and lists as they stand in a sentence."""

from collections.abc import Callable, Iterable
from typing import Any


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[Any], form: Callable[[Any], str] = repr, most: int = 8) -> str:
    """'a, b and c', ending in 'and 4 more' after the first `most` items."""
    items = list(items)
    shown = [form(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
