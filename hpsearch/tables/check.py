"""The data check: from a table to inputs and a target, saying what was used and what was not."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.errors import InputError
from hpsearch.outputs import FilePath
from hpsearch.tables.categories import is_category, merge_spellings
from hpsearch.tables.checks.codes import mask_codes
from hpsearch.tables.checks.columns import counters, merged_cell_hint, reason_to_leave_out, too_sparse
from hpsearch.tables.checks.remarks import possible_summaries, remarks, rows_named
from hpsearch.tables.files import open_table
from hpsearch.tables.frames import as_pandas
from hpsearch.tables.reading.options import MissingValues, ReadOptions
from hpsearch.text.names import Names, Selection, select_columns
from hpsearch.text.units import Units, stated_units, unit_in_name
from hpsearch.text.wording import counted, listed, shell_word

MIN_ROWS = 2
MIN_SHARE_WORTH_REGAINING = 0.1  # of the rows


@dataclass(frozen=True, eq=False)
class DataCheck:
    """The rows and columns that `check_data` chose to model, and sentences on how it chose them.

    Attributes
    ----------
    X : pandas.DataFrame
        The inputs of the rows that are used, under the table's own index. `X.attrs["units"]` has their units.
    y : pandas.Series
        The target of those rows.
    groups : pandas.Series or None
        The group of each row, if a column of groups was named.
    notes : list of str
        What was used, what was left out and what deserves a look. Printing the check prints these.
    columns : list
        The names of all the table's columns, used or not.

    Examples
    --------
    >>> import pandas as pd
    >>> from hpsearch import check_data
    >>> check = check_data(pd.DataFrame({"nm_1": [1, 4, 2], "nm_2": [7, 5, 6], "fat": [3.1, 4.5, 3.8]}))
    >>> check.y.name, check.find("nm_*")
    ('fat', ['nm_1', 'nm_2'])
    """

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    notes: list[str]
    columns: list[Any]

    def find(self, selection: Selection) -> list[Any]:
        """Return the table's columns that these names, positions, ranges or patterns stand for."""
        return select_columns(self.columns, selection)

    def __str__(self) -> str:
        return "\n".join(self.notes)


def check_data(
    table: Any,
    target: Hashable | None = None,
    inputs: Selection | None = None,
    groups: Hashable | None = None,
    *,
    ignore: Selection | None = None,
    keep: Selection = (),
    keep_codes: bool = False,
    keep_gaps: bool = False,
) -> DataCheck:
    """Choose the rows and columns of a table to model, and say why.

    Parameters
    ----------
    table : data frame
        A pandas, polars or other data frame. It is not changed.
    target : str, optional
        The column to predict. By default it is the last.
    inputs : str or list, optional
        The columns to predict it from: names, positions, ranges such as "a:d" or patterns such as "nm_*".
        By default these are all the others, except those that are constant, mostly missing, or row numbers
        or names.
    groups : str, optional
        The column that says which rows belong together. It is not an input unless it is named as one.
    ignore : str or list, optional
        The columns that are not inputs.
    keep : str or list, optional
        The columns that stay inputs even if they would be left out.
    keep_codes : bool, default False
        Whether evident codes for a missing value, such as -999, count as measured.
    keep_gaps : bool, default False
        Whether to keep the rows that lack some of their inputs. `AutoGPRegressor` learns from them, and the
        other estimators refuse them.

    Returns
    -------
    DataCheck
        It holds `X`, `y`, `groups` and `notes`.

    Examples
    --------
    >>> import pandas as pd
    >>> from hpsearch import check_data
    >>> table = pd.DataFrame({"run": [1, 2, 3, 4], "load": [5, 2, 8, 4], "wear": [1.2, 0.4, None, 0.9]})
    >>> check_data(table, target="wear").notes[0]
    "Using 3 of 4 rows to predict 'wear' from 1 input: 'load'."
    """
    if not isinstance(table := as_pandas(table), pd.DataFrame):
        raise InputError(
            f"Expected a DataFrame, received {type(table).__name__}. Read files with read_table."
        )
    roles = _Roles.of(list(table.columns), target, inputs, groups, ignore, keep)
    return _check(table[roles.columns], roles, keep_codes, keep_gaps)


def check_file(
    path: FilePath,
    target: str | None = None,
    inputs: Selection | None = None,
    groups: str | None = None,
    *,
    ignore: Selection | None = None,
    keep: Selection = (),
    keep_codes: bool = False,
    keep_gaps: bool = False,
    sheet: str | int | None = None,
    missing: MissingValues = (),
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    names: Sequence[str] | str = (),
    skip: Sequence[int] | str = (),
    text: Sequence[str] | str = (),
    fill_down: Sequence[str] | str = (),
) -> DataCheck:
    """Read a file and choose its rows and columns to model.

    Rows go by their lines in the file, and a column that is not used cannot stand in the way.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.
    target, inputs, groups, ignore, keep, keep_codes, keep_gaps
        These choose the columns and the rows, as in `check_data`.
    sheet, missing, separator, decimal, dates, encoding, header, names, skip, text, fill_down
        These say how to read the file, as in `read_table`.

    Returns
    -------
    DataCheck
        It holds `X`, `y`, `groups` and `notes`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from hpsearch import check_file
    >>> _ = Path("wear.csv").write_text("load,wear\\nkN,mg\\n5,1.2\\n2,0.4\\n4,0.9\\n")
    >>> check = check_file("wear.csv", target="wear")
    >>> check.X.index.tolist(), check.X.attrs["units"]
    ([3, 4, 5], {'load': 'kN'})
    """
    with open_table(path, ReadOptions.among(locals())) as file:
        try:
            roles = _Roles.of(file.names, target, inputs, groups, ignore, keep)
        except InputError as error:
            raise InputError(" ".join([str(error), *file.notes])) from None
        return _check(file.read(roles.columns), roles, keep_codes, keep_gaps)


@dataclass(frozen=True)
class _Roles:
    """What the user asked of each column, by its exact name."""

    names: list[Any]
    target: Any
    groups: Any
    inputs: list[Any]
    demanded: set[Any]
    notes: list[str]

    @classmethod
    def of(
        cls,
        names: list[Any],
        target: Hashable | None,
        inputs: Selection | None,
        groups: Hashable | None,
        ignore: Selection | None,
        keep: Selection,
    ) -> "_Roles":
        _require_distinct(names)
        notes = [] if target is not None else [f"The target is the last column, {names[-1]!r}; see --target."]
        index = Names(names)
        target = names[-1] if target is None else index.find(target)
        groups = None if groups is None else index.find(groups)
        demanded = dict.fromkeys(index.select(() if inputs is None else inputs) + index.select(keep))
        if target in demanded or target == groups:
            raise InputError(f"{target!r} is the target, so it cannot also be an input or name the groups.")
        ignored = set(index.select(() if ignore is None else ignore))
        others = [name for name in names if name in demanded or name not in (target, groups)]
        chosen = [name for name in (others if inputs is None else demanded) if name not in ignored]
        used = {*chosen, target, groups}
        if unused := [name for name in names if name not in used]:
            notes.append(f"Not used, as asked: {listed(unused)}.")
        return cls(names, target, groups, chosen, set(demanded), notes)

    @property
    def columns(self) -> list[Any]:
        used = {*self.inputs, self.target, self.groups}
        return [name for name in self.names if name in used]


@np.errstate(over="ignore")  # values near the largest float are refused by the model, by name
def _check(table: pd.DataFrame, roles: _Roles, keep_codes: bool, keep_gaps: bool) -> DataCheck:
    attrs = table.attrs
    notes = [*attrs.get("notes", ()), *roles.notes]
    table = pd.DataFrame(table).infer_objects()  # without attrs, which pandas would copy for every column
    table = table.mask(table.isin([np.inf, -np.inf]))
    if not keep_codes:
        table = mask_codes(table, notes)
    _require_numbers(table[roles.target])
    measured = _rows_with(table, [roles.target], roles.target, notes)
    inputs = _usable_inputs(table, measured, roles, keep_gaps, notes)
    needed = list(dict.fromkeys([*(() if keep_gaps else inputs), *({roles.groups} - {None})]))
    rows = _rows_with(measured, needed, roles.target, notes)
    if keep_gaps and inputs:
        rows = _rows_with(rows, inputs, roles.target, notes, one_is_enough=True)
        notes += _kept_gaps_notes(rows[inputs])
    if not inputs:
        raise InputError(" ".join([f"No column is left to predict {roles.target!r} from.", *notes]))
    X, y = rows[inputs].copy(), rows[roles.target].astype(float)
    for name, column in X.select_dtypes(exclude=["number", "bool"]).items():
        if is_category(column):
            X[name] = merge_spellings(column, notes)
    notes += [*remarks(X, y), *possible_summaries(rows), *_other_outputs(inputs, roles)]
    headline = _headline(X, y, len(table) + attrs.get("n_skipped", 0))
    stated = stated_units(attrs)
    X.attrs["units"] = Units.of({name: stated.get(name) or unit_in_name(name) for name in inputs})
    groups = None if roles.groups is None else rows[roles.groups]
    return DataCheck(X, y, groups, [headline, *notes], roles.names)


def _require_distinct(names: list[Any]) -> None:
    if len(names) < 2:
        raise InputError(
            f"A table needs a target and an input, but its columns are [{listed(names)}]. "
            "If a file was not cut into cells, pass --separator."
        )
    if len(set(names)) < len(names):
        raise InputError(f"Some columns share a name: {listed(names, most=30)}. Rename them.")


def _require_numbers(target: pd.Series) -> None:
    if target.dtype.kind not in "biuf" and len(present := target.dropna()):
        raise InputError(
            f"The target {target.name!r} must hold numbers, but {rows_named(present.index[:1])} has "
            f"{str(present.iloc[0])[:60]!r}. Name a column of measurements with --target."
        )


def _rows_with(
    table: pd.DataFrame,
    names: Sequence[Hashable],
    target: Hashable,
    notes: list[str],
    *,
    one_is_enough: bool = False,
) -> pd.DataFrame:
    """Return the rows that have a value in each of these columns, or in any if `one_is_enough`."""
    gaps = table[list(names)].isna()
    if one_is_enough:
        gaps &= gaps.to_numpy().all(axis=1, keepdims=True)
    lacking = gaps.any(axis=1).to_numpy()
    if lacking.any():
        notes.append(_gaps_note(table, gaps, target))
    if (n_left := len(table) - lacking.sum()) < MIN_ROWS:
        raise InputError(" ".join([f"A model needs at least 2 complete rows; there are {n_left}.", *notes]))
    return table[~lacking]


def _gaps_note(table: pd.DataFrame, gaps: pd.DataFrame, target: Hashable) -> str:
    def described(name: Hashable) -> str:
        # Filling a target down would invent measurements.
        return repr(name) if name == target else f"{name!r}{merged_cell_hint(table[name])}"

    per_row, per_column = gaps.sum(axis=1).to_numpy(), gaps.sum()
    names = per_column[per_column > 0].sort_values(ascending=False, kind="stable").index
    causes = listed(names, described)
    note = (
        f"Left out {counted((per_row > 0).sum(), 'row')} with a missing or infinite value in {causes}: "
        f"{rows_named(table.index[per_row > 0])}."
    )
    regained = gaps[per_row == 1].sum()
    if gaps.shape[1] > 1 and regained.max() > MIN_SHARE_WORTH_REGAINING * len(table):
        note += f" With --ignore {shell_word(regained.idxmax())}, {regained.max():,} of them would be used."
    return note


def _kept_gaps_notes(X: pd.DataFrame) -> list[str]:
    gaps = X.isna()
    if not len(rows := X.index[gaps.any(axis=1)]):
        return []
    causes = listed(X.columns[gaps.any()], lambda name: f"{name!r}{merged_cell_hint(X[name])}")
    return [
        f"Kept {counted(len(rows), 'row')} with a missing or infinite value in {causes}: {rows_named(rows)}."
    ]


def _usable_inputs(
    table: pd.DataFrame, measured: pd.DataFrame, roles: _Roles, keep_gaps: bool, notes: list[str]
) -> list[Any]:
    row_numbers = counters(table, roles.target, roles.names)
    left_out: dict[Hashable, str] = {}
    # From the right, so that a first column of 1, 2, 3 is kept when nothing else is.
    for name in reversed([name for name in roles.inputs if name not in roles.demanded]):
        column, reason = measured[name], None
        if len(left_out) < len(roles.inputs) - 1:
            reason = "it numbers the rows" if name in row_numbers else too_sparse(column, keep_gaps)
        if reason := reason or reason_to_leave_out(column):
            left_out[name] = reason
    reasons: dict[str, list[Hashable]] = {}
    for name, reason in reversed(left_out.items()):
        reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        notes.append(f"Left out {listed(names)}{', each' if len(names) > 1 else ''} because {reason}.")
    if reasons:
        notes.append("To use a column that was left out, name it in --inputs.")
    return [name for name in roles.inputs if name not in left_out]


def _other_outputs(inputs: list[Any], roles: _Roles) -> list[str]:
    """No number tells a setting from a result, though results tend to stand together on the right."""
    assumed = [name for name in inputs if name not in roles.demanded]
    if len(assumed) < 2:
        return []
    after = set(roles.names[roles.names.index(roles.target) + 1 :])
    doubtful = listed(name for name in assumed if name in after)
    such_as = f", as those right of the target may be ({doubtful})" if doubtful else ""
    return [
        f"If some of these inputs are themselves results of the experiment{such_as}, the model will look "
        "better than it is: name the real inputs with --inputs."
    ]


def _headline(X: pd.DataFrame, y: pd.Series, n_rows: int) -> str:
    def described(name: Hashable) -> str:
        return f"{name!r} ({counted(X[name].nunique(), 'level')})" if is_category(X[name]) else repr(name)

    rows = f"all {n_rows:,}" if len(X) == n_rows else f"{len(X):,} of {n_rows:,}"
    inputs = f"{counted(X.shape[1], 'input')}: {listed(X, described, most=30)}"
    return f"Using {rows} rows to predict {y.name!r} from {inputs}."
