"""The parts of a model as records, without pickle.

Each of our parts has a name in the file and a list of fields, which together are the format: renaming
a class keeps it, and renaming an attribute needs a migration. A part of the user's own is stored with
all its attributes, under the name of its class. Reading a record never calls anything that the file
names.
"""

import sys
from functools import cached_property
from typing import Any

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp import inference, kernels, maps, noise, objectives, warps
from hpsearch.gp.averaging.partitions.kernel import PartitionKernel
from hpsearch.gp.inference.exact.reweighted import Censored, HeavyTails
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels.warped import WarpedInputs
from hpsearch.gp.maps.curves import ProjectedCurve
from hpsearch.gp.maps.fixed import Grouping, Indicators, MapChain, Rotation, Shapes, ShiftedLogs, Subset
from hpsearch.gp.parameters import Parameter
from hpsearch.gp.part import Part
from hpsearch.gp.warps.shifted_log import ShiftedLog

_KERNEL = "columns parameters n_matrices has_amplitude"
_METRIC = f"{_KERNEL} length_scale ard weights positions centre n_scales mixing"
_COMBINED = f"{_KERNEL} parts offsets weighted"
_NOISE = "n_shape scales_replicates"

PARTS: dict[str, tuple[type, str]] = {
    "rbf": (kernels.RBF, _METRIC),
    "matern12": (kernels.Matern12, _METRIC),
    "matern32": (kernels.Matern32, _METRIC),
    "matern52": (kernels.Matern52, _METRIC),
    "rational_quadratic": (kernels.RationalQuadratic, f"{_METRIC} alpha"),
    "linear": (kernels.Linear, _METRIC),
    "polynomial": (kernels.Polynomial, f"{_METRIC} degree offset"),
    "periodic": (kernels.Periodic, f"{_KERNEL} length_scale period positions"),
    "categorical": (kernels.Categorical, f"{_KERNEL} length_scale positions"),
    "constant": (kernels.Constant, f"{_KERNEL} level"),
    "white": (kernels.White, f"{_KERNEL} level"),
    "sum": (kernels.Sum, _COMBINED),
    "product": (kernels.Product, _COMBINED),
    "additive": (kernels.Additive, f"{_COMBINED} kernel blocks"),
    "separable": (kernels.Separable, f"{_COMBINED} kernel blocks"),
    "anova": (kernels.ANOVA, f"{_KERNEL} shape ard total_weight positions units scaled"),
    "warped_inputs": (WarpedInputs, f"{_KERNEL} shape ranges bent"),
    "partitioned": (PartitionKernel, f"{_KERNEL} shape ard positions partition centre categorical units"),
    "fixed": (kernels.Fixed, "value"),
    "bounded": (kernels.Bounded, "low high start"),
    "parameter": (
        Parameter,
        "name start low high median spread probes finest suggested role owner domain choices",
    ),
    "inputs": (
        Inputs,
        "X y names categorical normalize centre deviation extent gap n_factors enclosing "
        "kinds gradients components scale_labels",
    ),
    "identity_map": (maps.InputMap, ""),
    "pls": (maps.PLS, "n_components refine components"),
    "curves": (
        maps.Curves,
        "curves basis dimension distance derivative ignore longest_scale groups scalars projected",
    ),
    "curve": (ProjectedCurve, "name positions centre matrix labels"),
    "rotation": (Rotation, "centre matrix"),
    "chain": (MapChain, "maps"),
    "subset": (Subset, "positions"),
    "shifted_logs": (ShiftedLogs, "ranges bends"),
    "shapes": (Shapes, "curves"),
    "indicators": (Indicators, "columns lows highs dropped"),
    "grouping": (Grouping, "groups"),
    "constant_noise": (noise.ConstantNoise, f"{_NOISE} variance nugget"),
    "varying_noise": (noise.VaryingNoise, f"{_NOISE} columns knots levels"),
    "identity_warp": (warps.Warp, ""),
    "log": (warps.Log, ""),
    "power": (warps.Power, "exponent"),
    "shifted_log": (ShiftedLog, "low high bend"),
    "lml": (objectives.LML, ""),
    "map": (objectives.MAP, ""),
    "clml": (objectives.CLML, "fraction n_subsets seed"),
    "loo": (objectives.LOO, ""),
    "loo_density": (objectives.LOODensity, ""),
    "kfold": (objectives.KFold, "n_folds seed"),
    "exact": (inference.Exact, ""),
    "taylor_points": (inference.TaylorPoints, "n_extra extra_step"),
    "heavy_tails": (HeavyTails, ""),
    "censored": (Censored, "low high"),
    "sparse": (inference.Sparse, "n_inducing n_tuning_rows"),
    "local": (inference.Local, "n_neighbours n_neighbourhoods neighbourhood_size"),
}
_ARRAY_TYPES: dict[str, type] = {
    **dict.fromkeys(("centre", "mixing", "matrix", "units", "components", "knots", "levels"), float),
    "categorical": bool,
}
"""Our parts learn these arrays. NumPy would take another type without complaint, and predict otherwise."""
_NAMES = {kind: name for name, (kind, _) in PARTS.items()}


def record_of(value: Any) -> Any:
    """Return lists, dicts, numbers, text and arrays for an option or a part."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value
    if isinstance(value, dict):
        return {"mapping": [[record_of(key), record_of(item)] for key, item in value.items()]}
    kind = type(value)
    if kind in _NAMES:
        fields = [name for name in PARTS[_NAMES[kind]][1].split() if name in vars(value)]
        # The many parameters of a wide table are far shorter without their defaults.
        fields = [
            name
            for name in fields
            if kind is not Parameter or getattr(value, name) != getattr(kind, name, ...)
        ]
        return {"part": _NAMES[kind], "fields": {name: record_of(getattr(value, name)) for name in fields}}
    if isinstance(value, Part):
        own = {
            k: v for k, v in vars(value).items() if not isinstance(getattr(kind, k, None), cached_property)
        }
        return {"defined_in": users_name(kind, Part), "fields": {k: record_of(v) for k, v in own.items()}}
    if isinstance(value, list | tuple | range) or hasattr(value, "tolist"):
        items = [record_of(item) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    raise InputError(f"A {kind.__name__} cannot be stored. Keep only numbers, text and arrays in a model.")


def value_of(record: Any) -> Any:
    """Invert `record_of`."""
    if isinstance(record, list):
        return [value_of(item) for item in record]
    if not isinstance(record, dict):
        return record
    if "tuple" in record:
        return tuple(value_of(record["tuple"]))
    if "mapping" in record:
        return dict(value_of(record["mapping"]))
    if "defined_in" in record:
        kind = users_class(record["defined_in"], Part)
    else:
        kind, known = PARTS[record["part"]]
        if unknown := record["fields"].keys() - known.split():
            raise ValueError(f"{record['part']} has no field {min(unknown)}")
    value: object = object.__new__(kind)
    vars(value).update({name: value_of(field) for name, field in record["fields"].items()})
    for name in _ARRAY_TYPES.keys() & vars(value).keys() if kind in _NAMES else ():
        field = vars(value)[name]
        arrays = field.values() if isinstance(field, dict) else [] if field is None else [field]
        if any(array.dtype != _ARRAY_TYPES[name] for array in arrays):
            raise ValueError(f"{name} holds the wrong kind of numbers")
    return value


def users_name(kind: type, base: type) -> str:
    """Name a class of the user's. One that loading could not find is refused while the model is at hand."""
    users_class(name := f"{kind.__module__}:{kind.__name__}", base)
    return name


def users_class(name: str, base: type) -> type:
    """Find a subclass of `base` among the modules that the user has imported. None is imported for it."""
    module_name, _, class_name = name.partition(":")
    module = sys.modules.get(module_name)
    kind = vars(module).get(class_name) if module else None
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise InputError(
            f"The model needs {name!r}, which is not a known part of a model. If it is a part of your own, "
            "define it at the top level of a module, and import that before loading."
        )
    return kind
