"""The migration from format 1, which stored each object as the name of its class and its attributes."""

from typing import Any

import numpy as np

from hpsearch.models.file.parts import value_of
from hpsearch.models.file.posteriors import Record, floats, require

ESTIMATORS = {
    "regressor:GPRegressor": "gp",
    "kpls:KPLSRegressor": "kpls",
    "additive:AdditiveGPRegressor": "additive",
    "subspace:SubspaceGPRegressor": "subspace",
    "sparse:SparseGPRegressor": "sparse",
    "local:LocalGPRegressor": "local",
    "functional:FunctionalGPRegressor": "functional",
}
RENAMED_PARTS = {
    "RationalQuadratic": "rational_quadratic",
    "PartitionKernel": "partitioned",
    "LOODensity": "loo_density",
    "Block": "curve",
}
"""The name of any other part is that of its class, in lower case."""


def from_format_1(description: Record) -> Record:
    """Return the description that format 2 gives the same model."""
    model = description["model"]
    options = dict(model["state"])
    fits, targets = (options.pop(key)["list"] for key in ("_fits", "target_names_"))
    data = _state(_state(fits[0])["data"])
    columns = _state(data["columns"])
    names, kinds, levels = (value_of(_record(columns[key])) for key in ("names", "kinds", "levels"))
    require(columns["low"].shape == columns["high"].shape == (options.pop("n_features_in_"),), "the ranges")
    if isinstance(options.get("start_from"), dict):
        options["start_from"] = {"dict": _params(options["start_from"])}
    return {
        "estimator": ESTIMATORS.get(model["class"].removeprefix("hpsearch.models."), model["class"]),
        "options": {name: _record(value) for name, value in options.items() if not name.startswith("_")},
        "columns": [
            {"name": name, "kind": kind, "levels": own, "unit": ""}
            for name, kind, own in zip(names, kinds, levels, strict=True)
        ],
        "named": columns["named"],
        "X": data["X"],
        "targets": [_target(_state(fit), name, data["X"]) for fit, name in zip(fits, targets, strict=True)],
    }


def _target(fit: Record, name: str, X: np.ndarray) -> Record:
    data, learned, outliers = _state(fit["data"]), _state(fit["learned"]), fit["outliers"]["list"]
    require(np.array_equal(data["X"], X), "a target's rows")
    details = value_of(_record(learned["details"]))
    input_map: Record = {"part": "identity_map", "fields": {}}
    posterior = learned["posterior"]
    if "curves" in details:
        input_map, posterior = _curves_taken_out(posterior, details["curves"])
    setting = learned["point_of_row"]
    return {
        "name": name,
        "y": data["y"],
        "noise_variance": data["known"],
        "gradients": data["gradients"],
        "outliers": outliers,
        "outlier_names": fit["outlier_names"]["list"],
        "setting": np.arange(len(X) - len(outliers)) if setting is None else setting,
        "input_map": input_map,
        "warp": {"part": "log" if fit["logged"] else "identity_warp", "fields": {}},
        "posterior": _posterior(posterior, details),
        "params": _params(learned["params"]),
        "objective_value": learned["objective_value"],
        "notes": learned["notes"]["list"],
    }


def _posterior(node: Record, details: Record) -> Record:
    kind, state = node["class"].partition(":")[2], _state(node)
    if kind == "Flat":
        return {"kind": "flat", "noise_variance": 0.0} | state
    if kind == "PartitionMixture":
        members = [_posterior(member, details) for member in state["members"]["list"]]
        return {"kind": "partitions", "weights": state["weights"], "members": members}
    if kind == "Mixture":
        subsets = [_state(member) for member in state["members"]["list"]]
        table = _state(subsets[0]["table"])
        members = [
            {
                "gp": _posterior(subset["gp"], details),
                "rotation": {
                    "part": "rotation",
                    "fields": {"centre": table["centre"], "matrix": subset["projection"]},
                },
                "rows": subset["rows"],
            }
            for subset in subsets
        ]
        return {
            "kind": "subspaces",
            "weights": state["weights"],
            "members": members,
            "settings": details,
            **table,
        }
    gp = _gp(state, list(details.get("curves", ())))
    if kind == "LocalPosterior":
        return {"kind": "local", **gp, "n_neighbours": state["n_neighbours"]}
    if kind == "SparsePosterior":
        summary = _state(state["summary"])
        features = _state(summary["features"])
        points = {"inducing_points": features["Z"], "inverse_root": features["inverse_root"]}
        sums = {name: summary[name] for name in ("root", "white", "moments")}
        return {"kind": "sparse", **gp, **points, **sums, "bound": -summary["loss"]}
    solution = {
        "weights": state["a"],
        "coefficients": state["beta"],
        "log_likelihood": state["log_marginal_likelihood"],
    }
    return {"kind": "exact", **gp, **solution, "n_real": state.get("n_real")}


def _gp(state: Record, curves: list[str]) -> Record:
    model = _state(state["model"])
    mean, parameters = _state(model["mean"]), [_record(p) for p in model["parameters"]["tuple"]]
    for fields in (parameter["fields"] for parameter in parameters):
        name = fields["name"]
        if name in ("noise_ratio", "signal_variance"):
            fields["role"] = name
        elif name.startswith("length_scale"):
            fields["role"] = (
                "component_scale" if name.startswith("length_scale[component ") else "length_scale"
            )
            fields["owner"] = next(
                (curve for curve in curves if name.startswith(f"length_scale[{curve}]")), ""
            )
    values = floats(state, "values", len(parameters)).tolist()
    return {
        "kernel": _record(model["kernel"]),
        "noise": {"part": "constant_noise", "fields": {"variance": None, "nugget": None}},
        "mean": mean | {"constant": mean["has_constant"]},
        "parameters": parameters,
        "values": [[p["fields"]["name"], value] for p, value in zip(parameters, values, strict=True)],
        "profiled": model["profiled"],
        "jitter": model["jitter"],
        "settings": _state(state["observations"]) | {"counts": None, "scatter": None},
    }


def _curves_taken_out(posterior: Record, curves: dict[str, list[int]]) -> tuple[Record, Record]:
    """Format 1 projected the curves inside the kernel. Return that map, and the GP of its features."""
    fields: Record = {"groups": {"mapping": list(map(list, curves.items()))}, "scalars": [], "projected": []}
    record, state = {"part": "curves", "fields": fields}, _state(posterior)
    if "model" not in state:
        return record, posterior
    model, settings = _state(state["model"]), _state(state["observations"])
    kernel, mean = _state(model["kernel"]), _state(model["mean"])
    features = _state(kernel["features"])
    fields |= {"scalars": _record(features["scalars"]), "projected": _record(features["blocks"])}
    transform, width = value_of(record).transform, settings["X"].shape[1]
    origin, slopes = floats(mean, "centre", width)[None], floats(mean, "slopes", width, None)
    centre = transform(origin)[0]
    if slopes.size:  # the map is affine, and the mean was linear in the features
        slopes = np.linalg.lstsq(transform(origin + np.eye(width)) - centre, slopes)[0]
    mean |= {"centre": centre, "slopes": slopes.reshape(len(centre), slopes.shape[1])}
    model["kernel"], settings["X"] = kernel["inner"], transform(floats(settings, "X", None, width))
    return record, posterior


def _params(node: Record) -> list[list[Any]]:
    """Format 1 kept the settings of subspaces as any positive numbers."""
    params = dict(node["dict"])
    params |= {name: round(params[name]) for name in ("n_subsets", "n_dimensions") if name in params}
    if "pca_odds" in params:
        params["projection"] = "pca" if params.pop("pca_odds") >= 1 else "random"
    return list(map(list, params.items()))


def _record(node: Any) -> Any:
    """Convert an option or a part."""
    if not isinstance(node, dict):
        return node
    if "class" in node:
        module, _, name = node["class"].partition(":")
        fields = {key: _record(value) for key, value in _state(node).items()}
        if module.startswith("hpsearch.gp."):
            return {"part": RENAMED_PARTS.get(name, name.lower()), "fields": fields}
        return {"defined_in": node["class"], "fields": fields}
    ((tag, items),) = node.items()
    if tag == "dict":
        return {"mapping": [[_record(key), _record(value)] for key, value in items]}
    items = [_record(item) for item in items]
    return {"tuple": items} if tag == "tuple" else items


def _state(node: Record) -> Record:
    return node["state"]
