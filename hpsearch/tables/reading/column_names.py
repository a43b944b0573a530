"""From the cells of a header to one distinct name for each column."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from hpsearch.errors import InputError
from hpsearch.tables.reading.cells import filled, has_several_texts
from hpsearch.text.units import is_unit, split_unit, standard_unit, unit_in_name
from hpsearch.text.wording import counted, listed

_NO_UNIT = re.compile(r"[-\u20131]|units?:?", re.IGNORECASE)


def unnamed(position: int) -> str:
    return f"column_{position + 1}"


def looks_like_units(cells: Sequence[str]) -> bool:
    texts = filled(cells).values()
    units = [text for text in texts if is_unit(text) or not split_unit(text)[0]]
    placeholders = list(filter(_NO_UNIT.fullmatch, texts))
    return bool(units) and len(units) + len(placeholders) > len(texts) / 2


def column_units(names: dict[int, str], under_header: list[list[str]]) -> dict[str, str]:
    """Return the units that a row under the header gives, or else the names themselves."""
    units = {name: unit_in_name(name) for name in names.values()}
    for cells in under_header:
        has_units = looks_like_units(cells) or any(map(is_unit, filled(cells).values()))
        for position, text in filled(cells).items():
            # Beside known units, a single unknown word is one too.
            could_be_unit = is_unit(text) or not split_unit(text)[0] or " " not in text
            if position in names and has_units and could_be_unit and not _NO_UNIT.fullmatch(text):
                units[names[position]] = standard_unit(text) or units[names[position]]
    return {name: unit for name, unit in units.items() if unit}


def uncommented(cells: list[str], width: int, *, under_comments: bool) -> list[str]:
    """Return the header without the comment sign that NumPy, gnuplot or COMSOL put in front of it."""
    if cells[0] in ("#", "%") and len(cells) == width + 1:
        return cells[1:]
    # "% yield" and "# of passes" are names.
    return [re.sub(r"^[#%] +(?=\S)" if under_comments else r"^# +(?=\S)(?!of )", "", cells[0]), *cells[1:]]


def column_names(
    header: list[str] | None,
    neighbours: list[list[str]],
    used: set[int],
    given: Sequence[str] | str,
    notes: list[str],
) -> dict[int, str]:
    """Return the names by position. The rows next to the header fill its gaps and tell equal names apart."""
    if given:
        names = _given_names(given, used, header)
    elif header is None:
        names = {position: unnamed(number) for number, position in enumerate(sorted(used))}
        notes.append(
            f"No line names the columns, so they are called {unnamed(0)} to {unnamed(len(names) - 1)}. "
            "Name them with --names, or give their line with --header."
        )
    else:
        names = {position: _tidy(cell) for position, cell in filled(header).items()}
        for cells in neighbours:
            names = _qualified(names, cells, used)
        first = min(used | names.keys())
        names = {i: names.get(i) or unnamed(i - first) for i in sorted(used | names.keys())}
    if repeated := _repeated(names):
        raise InputError(
            f"More than one column is called {listed(repeated)}. Rename them in the file, or with --names."
        )
    return names


def _tidy(name: str) -> str:
    name = " ".join(name.replace("\ufeff", "").split())
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] == "'" else name


def _repeated(names: dict[int, str]) -> list[str]:
    return [name for name, times in Counter(names.values()).items() if times > 1]


def _qualified(names: dict[int, str], neighbour: list[str], used: set[int]) -> dict[int, str]:
    if not has_several_texts(neighbour):
        return names
    labels = filled(neighbour)
    repeated, starts = set(_repeated(names)), list(labels)
    result = {i: _tidy(labels[i]) for i in used & labels.keys()} | names
    for position, name in names.items():
        # A label that was merged over several columns is left in the first of them only.
        if name in repeated and (n_before := bisect_right(starts, position)):
            result[position] = f"{name} {_tidy(labels[starts[n_before - 1]])}"
    return names if len(_repeated(result)) >= max(len(repeated), 1) else result


def _given_names(given: Sequence[str] | str, used: set[int], header: list[str] | None) -> dict[int, str]:
    names = [name.strip() for name in (given.split(",") if isinstance(given, str) else map(str, given))]
    for positions in (used, used | filled(header or []).keys(), range(max(used) + 1)):
        if len(positions) == len(names) and all(names):
            return dict(zip(sorted(positions), names, strict=True))
    raise InputError(
        f"--names gives {counted(sum(map(bool, names)), 'name')}, "
        f"but the table has {counted(len(used), 'column')}."
    )
