"""Counts, lists and commands as they stand in a sentence."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from typing import Any


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[Any], form: Callable[[Any], str] = repr, most: int = 8) -> str:
    """Return 'a, b and c', ending in 'and 4 more' after the first `most` items."""
    items = list(items)
    shown = [form(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def shell_word(text: object) -> str:
    """Return the text as it must be typed after an option, in this system's shell."""
    word = str(text)
    if os.name != "nt":
        return shlex.quote(word)
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # Only double quotes mean the same to cmd and PowerShell. Within them, a quote is doubled.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'


def shell_line(words: Iterable[object]) -> str:
    return " ".join(map(shell_word, words))
