"""From the cells of a header to one distinct name for each column."""

import re
from collections import Counter
from collections.abc import Sequence

from hpsearch.data.reading.cells import filled
from hpsearch.errors import InputError
from hpsearch.wording import counted, listed

_UNIT = re.compile(
    r"""[(\[].*[)\]] | .*[°%²³µ].* | [-1] | units?:? | deg\w* | ppm | rpm | psi | atm | min | hrs?
    | days? | sec | ([kMGmcnu]?(m|g|s|h|K|N|Pa|bar|W|Wh|J|V|A|Hz|mol|[lL]|Nm|S)(\^?-?\d)?[/*·. ]?){1,3}""",
    re.VERBOSE,
)


def unnamed(position: int) -> str:
    return f"column_{position + 1}"


def looks_like_units(cells: Sequence[str]) -> bool:
    texts = filled(cells).values()
    units = [text for text in texts if _UNIT.fullmatch(text)]
    return 2 * len(units) > len(texts) and not set(units) <= {"-", "1"}


def uncommented(cells: list[str], width: int) -> list[str]:
    """The header without the comment sign that NumPy and gnuplot put in front of it."""
    if cells[0] in ("#", "%") and len(cells) == width + 1:
        return cells[1:]
    return [re.sub(r"^# +(?=\S)(?!of )", "", cells[0]), *cells[1:]]


def column_names(
    header: list[str] | None,
    neighbours: list[list[str]],
    used: set[int],
    given: Sequence[str] | str,
    notes: list[str],
) -> dict[int, str]:
    """The names by position. The rows next to the header fill its gaps and tell equal names apart."""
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
    labels = filled(neighbour)
    if len(set(labels.values())) < 2:
        return names
    repeated = _repeated(names)
    result = {i: _tidy(labels[i]) for i in used & labels.keys()} | names
    for position, name in names.items():
        # A label that was merged over several columns is left in the first of them only.
        if name in repeated and (spanning := [i for i in labels if i <= position]):
            result[position] = f"{name} {_tidy(labels[spanning[-1]])}"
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
