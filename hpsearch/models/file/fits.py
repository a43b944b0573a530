"""One target's fit as a record, and back. The record of a stack holds one for each member."""

import math

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.inference import Inference
from hpsearch.gp.problem import Array
from hpsearch.models.auto.stack import Member, Stack, StackedFit
from hpsearch.models.columns import Columns
from hpsearch.models.file.parts import record_of, value_of
from hpsearch.models.file.posteriors import (
    Record,
    floats,
    positions,
    posterior_from,
    posterior_record,
    require,
)
from hpsearch.models.result import FitResult
from hpsearch.models.training import Training


def fit_record(fit: FitResult) -> Record:
    return {
        "name": fit.data.target,
        "y": fit.data.y,
        "noise_variance": fit.data.noise_variance,
        "gradients": fit.data.gradients,
        "target_range": fit.target_range,
        "outliers": fit.outliers,
        "outlier_names": fit.outlier_names,
        "setting": fit.setting,
        "input_map": record_of(fit.input_map),
        "warp": record_of(fit.warp),
        "posterior": _stack_record(fit.gp) if isinstance(fit, StackedFit) else posterior_record(fit.gp),
        "params": list(fit.params.items()),
        "objective_value": fit.objective_value,
        "notes": fit.notes,
    }


def fit_from(record: Record, columns: Columns, X: Array, gaps: NDArray[np.bool_] | None = None) -> FitResult:
    errors = None if record["noise_variance"] is None else floats(record, "noise_variance", len(X))
    gradients = None if record["gradients"] is None else floats(record, "gradients", *X.shape)
    data = Training(columns, X, floats(record, "y", len(X)), errors, gradients, str(record["name"]), gaps)
    outliers, setting = positions(record, "outliers", len(X)), positions(record, "setting", len(X))
    require(len(setting) + len(set(outliers)) == len(X) and np.bincount(setting).all(), "the rows' settings")
    input_map, warp = value_of(record["input_map"]), value_of(record["warp"])
    for curve in input_map.groups:
        positions(input_map.groups, curve, X.shape[1])
    low, high = map(float, record.get("target_range", (-math.inf, math.inf)))
    if is_stack := record["posterior"]["kind"] == "stack":
        gp = Stack([_member_from(member, data) for member in record["posterior"]["members"]], (low, high))
    else:
        gp = posterior_from(record["posterior"], setting.max() + 1, input_map.apply(X[:1]).shape[1])  # type: ignore[assignment]
    notes, names = ([str(text) for text in record[key]] for key in ("notes", "outlier_names"))
    params, value = dict(record["params"]), float(record["objective_value"])
    kind = StackedFit if is_stack else FitResult
    fit = kind(
        data, gp, input_map, warp, setting, None, params, value, notes, outliers.tolist(), names, (low, high)
    )
    require(np.isfinite(fit.posterior.mean(X[:1]) + fit.posterior.noise_at(X[:1])).all(), "the prediction")
    require(len(fit.length_scales) and len(fit.modelled.y), "the model")
    return fit


def _stack_record(stack: Stack) -> Record:
    members = [
        {
            "name": member.name,
            "words": member.words,
            "weight": member.weight,
            "n_tuned": member.n_tuned,
            "rows": member.rows,
            "inference": record_of(member.inference),
            "fit": fit_record(member.fit),
        }
        for member in stack.members
    ]
    return {"kind": "stack", "members": members}


def _member_from(record: Record, table: Training) -> Member:
    rows, inference = positions(record, "rows", len(table.y)), value_of(record["inference"])
    require(isinstance(inference, Inference) and 0 < record["weight"] <= 1, "a member")
    own = table.subset(rows)
    fit = fit_from(record["fit"], own.columns, own.X, own.gaps)
    n_tuned, weight = float(record["n_tuned"]), float(record["weight"])
    return Member(str(record["name"]), str(record["words"]), fit, rows, inference, n_tuned, weight)
