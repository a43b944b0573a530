"""Each kind of posterior as a record, and back. A record whose arrays do not fit together is refused."""

from dataclasses import replace
from typing import Any

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp.averaging.partitions.averaging import PartitionMixture
from hpsearch.gp.averaging.subspaces import SubspaceMember, SubspaceMixture
from hpsearch.gp.inference.base import Conditioned
from hpsearch.gp.inference.exact.posterior import Posterior, Solution
from hpsearch.gp.inference.exact.taylor import TaylorPosterior
from hpsearch.gp.inference.local.posterior import LocalPosterior
from hpsearch.gp.inference.sparse.posterior import SparsePosterior
from hpsearch.gp.inference.sparse.statistics import InducingBasis, SufficientStatistics
from hpsearch.gp.kernels.metric import MetricKernel
from hpsearch.gp.mean import Mean
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.predictive import Flat, Predictive
from hpsearch.models.file.parts import record_of, value_of

Record = dict[str, Any]


def posterior_record(gp: Any) -> Record:
    kind = type(gp)
    if kind is Flat:
        return {"kind": "flat", "level": gp.level, "n_rows": gp.n_rows, "noise_variance": gp.noise_variance}
    if kind is Posterior or kind is TaylorPosterior:
        solution = {"weights": gp.a, "coefficients": gp.beta, "log_likelihood": gp.log_marginal_likelihood}
        return {"kind": "exact", **_gp_record(gp), **solution, "n_real": getattr(gp, "n_real", None)}
    if kind is LocalPosterior:
        return {"kind": "local", **_gp_record(gp), "n_neighbours": gp.n_neighbours}
    if kind is SparsePosterior:
        statistics, basis = gp.statistics, gp.statistics.basis
        points = {"inducing_points": basis.Z, "inverse_root": basis.inverse_root, "root": statistics.root}
        sums = {"white": statistics.white, "moments": statistics.moments, "bound": -statistics.loss}
        return {"kind": "sparse", **_gp_record(gp), **points, **sums}
    if kind is PartitionMixture:
        return {
            "kind": "partitions",
            "weights": gp.weights,
            "members": list(map(posterior_record, gp.members)),
        }
    if kind is SubspaceMixture:
        members = [
            {"gp": posterior_record(one.gp), "rotation": record_of(one.input_map), "rows": one.rows}
            for one in gp.members
        ]
        table = {"X": gp.members[0].X, "scored": gp.members[0].scored}
        return {
            "kind": "subspaces",
            "weights": gp.weights,
            "members": members,
            "settings": gp.settings,
            **table,
        }
    raise InputError(f"A model whose posterior is a {kind.__name__} has no place in the model file.")


def posterior_from(record: Record, n_points: int, width: int) -> Predictive:
    """The posterior must have `n_points` distinct settings of `width` features."""
    kind = record["kind"]
    if kind == "flat":
        require(record["n_rows"] == n_points, "the number of rows")
        return Flat(float(record["level"]), n_points, float(record["noise_variance"]))
    if kind == "partitions":
        members: list[Any] = [posterior_from(member, n_points, width) for member in record["members"]]
        return PartitionMixture(members, np.log(floats(record, "weights", len(members))))
    if kind == "subspaces":
        X, scored = floats(record, "X", n_points, width), positions(record, "scored", n_points)
        members = [_subspace_member(member, X, scored) for member in record["members"]]
        require(sum(len(member.rows) for member in members) == n_points, "the subsets")
        return SubspaceMixture(
            members, np.log(floats(record, "weights", len(members))), dict(record["settings"])
        )
    model, values, observations = _gp_from(record, width)
    n, n_mean = len(observations), model.mean.has_constant + model.mean.slopes.shape[1]
    require((record.get("n_real") or n) == n_points and not n % n_points, "the number of settings")
    if kind == "local":
        require(0 < record["n_neighbours"] < n, "n_neighbours")
        return LocalPosterior(model, values, observations, int(record["n_neighbours"]))
    if kind == "sparse":
        Z = floats(record, "inducing_points", None, width)
        basis = InducingBasis(model, values, Z, floats(record, "inverse_root", len(Z), len(Z)))
        root, white = floats(record, "root", len(Z), len(Z)), floats(record, "white", len(Z), n_mean + 1)
        moments, scale = floats(record, "moments", n_mean + 1, n_mean + 1), model.signal_variance(values)
        return SparsePosterior(
            SufficientStatistics(basis, root, white, moments, -record["bound"], scale, 0.0), observations
        )
    require(kind == "exact", "the kind of posterior")
    a, beta = floats(record, "weights", n), floats(record, "coefficients", n_mean)
    exact = Posterior(
        model, values, observations, solution=Solution(a, beta, float(record["log_likelihood"]))
    )
    return TaylorPosterior(exact, n_points) if record["n_real"] else exact


def _gp_record(gp: Conditioned) -> Record:
    model, rows = gp.model, gp.observations
    mean = model.mean
    return {
        "kernel": record_of(model.kernel),
        "noise": record_of(model.noise),
        "mean": {
            "offset": mean.offset,
            "constant": mean.has_constant,
            "centre": mean.centre,
            "slopes": mean.slopes,
        },
        "parameters": record_of(list(model.parameters)),
        "values": [[p.name, value] for p, value in zip(model.parameters, gp.values.tolist(), strict=True)],
        "profiled": model.profiled,
        "jitter": model.jitter,
        "settings": {
            "X": rows.X,
            "y": rows.y,
            "noise": rows.noise,
            "repeat_variance": rows.repeat_variance,
            "replicate_loss": rows.replicate_loss,
            "stretch": rows.stretch,
            "counts": rows.counts,
            "scatter": rows.scatter,
        },
    }


def _gp_from(record: Record, width: int) -> tuple[Model, np.ndarray, Observations]:
    kernel, noise, parameters = (value_of(record[name]) for name in ("kernel", "noise", "parameters"))
    names, values = zip(*record["values"], strict=True)
    require(list(names) == [p.name for p in parameters] and np.isfinite(values).all(), "the values")
    require(len(names) == len(kernel.parameters) + noise.n_values + 1, "the number of parameters")
    for leaf in kernel.leaves():
        if isinstance(leaf, MetricKernel):  # NumPy would broadcast some wrong shapes without complaint
            shape = (len(leaf.positions),) * 2 if leaf.mixing is None else leaf.mixing.shape
            require(
                shape == (*leaf.centre.shape, leaf.n_scales) and shape[0] == len(leaf.positions), "the kernel"
            )
    given = record["mean"]
    centre, slopes = floats(given, "centre", width), floats(given, "slopes", width, None)
    mean = Mean(float(given["offset"]), bool(given["constant"]), centre, slopes)
    model = Model(kernel, mean, tuple(parameters), bool(record["profiled"]), float(record["jitter"]), noise)
    given = record["settings"]
    X = floats(given, "X", None, width)
    scalars = (float(given[name]) for name in ("repeat_variance", "replicate_loss", "stretch"))
    observations = Observations(X, floats(given, "y", len(X)), floats(given, "noise", len(X)), *scalars)  # type: ignore[arg-type]
    if given["counts"] is not None:
        counts, scatter = floats(given, "counts", len(X)), floats(given, "scatter", len(X))
        observations = replace(observations, counts=counts, scatter=scatter)
    return model, np.array(values, dtype=float), observations


def _subspace_member(record: Record, X: np.ndarray, scored: np.ndarray) -> SubspaceMember:
    rotation, rows = value_of(record["rotation"]), positions(record, "rows", len(X))
    require(rotation.centre.shape == rotation.matrix.shape[:1] == X.shape[1:], "a subset's directions")
    return SubspaceMember(
        posterior_from(record["gp"], len(rows), rotation.matrix.shape[1]), rotation, X, rows, scored
    )


def floats(record: Record, name: str, *shape: int | None) -> np.ndarray:
    """Return an array of finite numbers that has this shape, in which None stands for any length."""
    array = record[name]
    require(isinstance(array, np.ndarray) and array.dtype == float and array.ndim == len(shape), name)
    require(all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)), name)
    require(np.isfinite(array).all(), name)
    return array


def positions(record: Record, name: str, stop: int) -> np.ndarray:
    array = np.asarray(record[name])
    require(array.ndim == 1 and (not array.size or array.dtype.kind == "i"), name)
    require(((array >= 0) & (array < stop)).all(), name)
    return array.astype(np.intp)


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} does not fit the rest")
