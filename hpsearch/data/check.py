"""The data check: from a table to inputs and a target, saying what was used and what was not."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.data.checks.codes import mask_codes
from hpsearch.data.checks.columns import is_category, merged_cell_hint, reason_to_leave_out
from hpsearch.data.checks.remarks import remarks, rows_named
from hpsearch.data.checks.spellings import merge_spellings
from hpsearch.data.names import Selection, find_name, select_columns, shell_word
from hpsearch.data.tables import FilePath, open_table
from hpsearch.errors import InputError
from hpsearch.wording import counted, listed

_FEWEST_ROWS = 2
_WORTH_REGAINING = 0.1  # of the rows


@dataclass(frozen=True, eq=False)
class DataCheck:
    """Complete rows, under the table's own index, and sentences on how they were chosen."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    notes: list[str]
    columns: list[Any]  # all that the table has, used or not

    def find(self, selection: Selection) -> list[Any]:
        """The table's columns that these names, positions, ranges or patterns stand for."""
        return select_columns(self.columns, selection)

    def __str__(self) -> str:
        return "\n".join(self.notes)


def check_data(
    table: pd.DataFrame,
    target: Hashable | None = None,
    inputs: Selection | None = None,
    groups: Hashable | None = None,
    *,
    ignore: Selection | None = None,
    keep: Selection = (),
    keep_codes: bool = False,
) -> DataCheck:
    """Choose the rows and columns to model. The `target` is the last column unless named.

    Without `inputs`, every other column is one, except those in `ignore` and, unless they are in `keep`,
    those that are constant, mostly missing, or row numbers or names. Evident codes for a missing value,
    such as -999, count as missing unless `keep_codes` is set.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"Expected a DataFrame, received {type(table).__name__}. Read files with read_table."
        )
    roles = _Roles.of(list(table.columns), target, inputs, groups, ignore, keep)
    return _check(table[roles.columns], roles, list(table.attrs.get("notes", ())), keep_codes)


def check_file(
    path: FilePath,
    target: str | None = None,
    inputs: Selection | None = None,
    groups: str | None = None,
    *,
    ignore: Selection | None = None,
    keep: Selection = (),
    keep_codes: bool = False,
    **options: Any,
) -> DataCheck:
    """`check_data` on a file, with the `options` of `read_table`.

    Rows go by their lines in the file, and a column that is not used cannot stand in the way.
    """
    with open_table(path, **options) as file:
        try:
            roles = _Roles.of(file.names, target, inputs, groups, ignore, keep)
        except InputError as error:
            raise InputError(" ".join([str(error), *file.notes])) from None
        return _check(file.read(roles.columns), roles, file.notes, keep_codes)


@dataclass(frozen=True)
class _Roles:
    """What the user asked of each column, by its exact name."""

    names: list[Any]
    target: Any
    groups: Any
    inputs: list[Any]
    demanded: list[Any]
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
        target = names[-1] if target is None else find_name(names, target)
        groups = None if groups is None else find_name(names, groups)
        asked = [] if inputs is None else select_columns(names, inputs)
        demanded = list(dict.fromkeys(asked + select_columns(names, keep)))
        if target in demanded or target == groups:
            raise InputError(f"{target!r} is the target, so it cannot also be an input or name the groups.")
        ignored = set(select_columns(names, () if ignore is None else ignore))
        offered = (
            [n for n in names if n in demanded or n not in (target, groups)] if inputs is None else demanded
        )
        chosen = [name for name in offered if name not in ignored]
        if unused := [name for name in names if name not in {*chosen, target, groups}]:
            notes.append(f"Not used, as asked: {listed(unused)}.")
        return cls(names, target, groups, chosen, demanded, notes)

    @property
    def columns(self) -> list[Any]:
        used = {*self.inputs, self.target, self.groups}
        return [name for name in self.names if name in used]


def _check(table: pd.DataFrame, roles: _Roles, reading_notes: list[str], keep_codes: bool) -> DataCheck:
    notes = reading_notes + roles.notes
    table = table.infer_objects().replace([np.inf, -np.inf], np.nan)
    table.attrs = {}
    if not keep_codes:
        table = mask_codes(table, notes)
    _require_numbers(table[roles.target])
    measured = _rows_with(table, [roles.target], notes)
    inputs = _usable_inputs(table, measured, roles, notes)
    rows = _rows_with(measured, list(dict.fromkeys([*inputs, *({roles.groups} - {None})])), notes)
    if not inputs:
        raise InputError(" ".join([f"No column is left to predict {roles.target!r} from.", *notes]))
    X, y = merge_spellings(rows[inputs], notes), rows[roles.target].astype(float)
    notes += [*remarks(X, y), *_other_outputs(inputs, roles)]
    groups = None if roles.groups is None else rows[roles.groups]
    return DataCheck(X, y, groups, [_headline(X, y, len(table)), *notes], roles.names)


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


def _rows_with(table: pd.DataFrame, names: Sequence[Hashable], notes: list[str]) -> pd.DataFrame:
    """The rows that have a value in each of these columns."""
    gaps = table[list(names)].isna()
    lacking = gaps.any(axis=1).to_numpy()
    if lacking.any():
        notes.append(_gaps_note(table, gaps))
    if (n_left := len(table) - lacking.sum()) < _FEWEST_ROWS:
        raise InputError(" ".join([f"A model needs at least 2 complete rows; there are {n_left}.", *notes]))
    return table[~lacking]


def _gaps_note(table: pd.DataFrame, gaps: pd.DataFrame) -> str:
    per_row, per_column = gaps.sum(axis=1).to_numpy(), gaps.sum()
    names = per_column[per_column > 0].sort_values(ascending=False, kind="stable").index
    causes = listed(names, lambda name: f"{name!r}{merged_cell_hint(table[name])}")
    note = (
        f"Left out {counted((per_row > 0).sum(), 'row')} with a missing or infinite value in {causes}: "
        f"{rows_named(table.index[per_row > 0])}."
    )
    regained = gaps[per_row == 1].sum()
    if gaps.shape[1] > 1 and regained.max() > _WORTH_REGAINING * len(table):
        note += f" With --ignore {shell_word(regained.idxmax())}, {regained.max():,} of them would be used."
    return note


def _usable_inputs(table: pd.DataFrame, measured: pd.DataFrame, roles: _Roles, notes: list[str]) -> list[Any]:
    inputs = list(roles.inputs)
    reasons: dict[str, list[Any]] = {}
    # From the right, so that a first column of 1, 2, 3 is kept when nothing else is.
    for name in reversed(roles.inputs):
        if name not in roles.demanded and (
            reason := reason_to_leave_out(measured[name], table, is_last_input=len(inputs) == 1)
        ):
            inputs.remove(name)
            reasons.setdefault(reason, []).insert(0, name)
    for reason, names in reversed(reasons.items()):
        notes.append(f"Left out {listed(names)}{', each' * (len(names) > 1)} because {reason}.")
    if reasons:
        notes.append("To use a column that was left out, name it in --inputs.")
    return inputs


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
