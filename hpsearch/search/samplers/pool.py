"""A pool is a finite set of parameter settings, each of which is tried once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from hpsearch.errors import InputError
from hpsearch.gp.problem import Array
from hpsearch.search.samplers.history import Encoding, contains
from hpsearch.search.samplers.reservations import Params, expected_params, json_value


class CandidatePool:
    """The candidates are a DataFrame, or a list of dicts, whose column names are those of the parameters."""

    def __init__(self, candidates: Any) -> None:
        rows = candidates.to_dict("records") if hasattr(candidates, "columns") else candidates
        if not isinstance(rows, Sequence) or not rows or not all(isinstance(row, Mapping) for row in rows):
            raise InputError(
                "candidates must be a DataFrame or a list of dicts, with a row for each candidate and a "
                "column for each parameter."
            )
        self.rows: list[Params] = [dict(row) for row in rows]
        self.names = list(self.rows[0])
        for position, row in enumerate(self.rows):
            if row.keys() != self.rows[0].keys():
                raise InputError(f"Candidate {position} names {list(row)}, but the first names {self.names}.")
        self._encoded: tuple[Encoding, Array] | None = None
        self._indexed: tuple[list[str], dict[tuple, int]] = [], {(): 0}

    def untried(self, trials: Sequence[FrozenTrial]) -> NDArray[np.intp]:
        """Return the positions of the rows left. Rows that differ only in unused columns count as one."""
        asked = {name for trial in trials if trial.state == TrialState.COMPLETE for name in trial.params}
        if asked and asked.isdisjoint(self.names):
            raise InputError(
                f"The candidates have the columns {self.names}, but the study's parameters are "
                f"{sorted(asked)}. Give them the same names."
            )
        names = [name for name in self.names if name in asked or not asked]
        if names != self._indexed[0]:
            self._indexed = names, {_key(row, names): i for i, row in reversed(list(enumerate(self.rows)))}
        first_with = self._indexed[1]
        tried = (_key(expected_params(trial), names) for trial in trials)
        return np.setdiff1d(list(first_with.values()), [first_with.get(key, -1) for key in tried])

    def agreeing(self, positions: NDArray[np.intp], fixed: Params) -> NDArray[np.intp]:
        """Return the positions whose rows have an enqueued trial's values, or all of them if none has."""
        if not (names := [name for name in self.names if name in fixed]):
            return positions
        agree = np.array([_key(self.rows[i], names) == _key(fixed, names) for i in positions])
        return positions[agree] if agree.any() else positions

    def points(self, encoding: Encoding) -> Array:
        if self._encoded is None or self._encoded[0] is not encoding:
            rows = (
                {name: candidate_value(d, name, row) for name, d in encoding.space.items()}
                for row in self.rows
            )
            self._encoded = encoding, np.array([encoding.point(row) for row in rows])
        return self._encoded[1]


def candidate_value(distribution: BaseDistribution, name: str, row: Params) -> Any:
    """Return a candidate's value for a parameter, in the type that the distribution hands out."""
    if not contains(distribution, row[name]):
        raise InputError(
            f"A candidate has {name} = {row[name]!r}, which is not in {distribution}. "
            "Widen the parameter's range, or leave that candidate out."
        )
    return distribution.to_external_repr(distribution.to_internal_repr(row[name]))


def _key(params: Params, names: Sequence[str]) -> tuple:
    return tuple(json_value(params[name]) if name in params else ... for name in names)
