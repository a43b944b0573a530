"""Models by name, for `compare` and the command line."""

import warnings
from importlib import import_module
from typing import Any

from sklearn.base import clone

from hpsearch.errors import HpsearchWarning, unknown_name
from hpsearch.gp import kernels
from hpsearch.models.base import Surrogate
from hpsearch.models.regressor import GPRegressor
from hpsearch.wording import counted

ESTIMATORS = {
    "kpls": ("kpls", "KPLSRegressor"),
    "subspace": ("subspace", "SubspaceGPRegressor"),
    "additive": ("additive", "AdditiveGPRegressor"),
    "sparse": ("sparse", "SparseGPRegressor"),
    "local": ("local", "LocalGPRegressor"),
}
ISOTROPIC = "-iso"
MOST_ROWS_FOR_EXACT = 5000
MOST_INPUTS_FOR_LOCAL = 15  # with more, the nearest rows can be too far away to predict from
MOST_INPUTS_FOR_ARD = 200


def make_model(model: Any, **options: Any) -> Surrogate:
    """From a kernel's name (with "-iso" for one shared length scale), a scalable model's name, a kernel
    or an estimator. An option that the model does not have is refused, unless it is left at its default."""
    estimator = _estimator(model)
    own, defaults = estimator.get_params(deep=False), GPRegressor().get_params(deep=False)
    for name, value in options.items():
        harmless = value in (None, defaults.get(name)) or (name, value) == ("outliers", "keep")
        if name not in own and not harmless:
            raise unknown_name(f"option of {type(estimator).__name__},", name, own)
    return estimator.set_params(**{name: value for name, value in options.items() if name in own})


def _estimator(model: Any) -> Surrogate:
    if isinstance(model, Surrogate):
        return clone(model)
    if isinstance(model, kernels.Kernel):
        return GPRegressor(model)
    name = str(model).lower()
    if name in ESTIMATORS:
        module, estimator = ESTIMATORS[name]
        return getattr(import_module(f"hpsearch.models.{module}"), estimator)()
    if name.removesuffix(ISOTROPIC) not in kernels.BY_NAME:
        raise unknown_name("model", model, [*(kernels.BY_NAME | ESTIMATORS), f"matern52{ISOTROPIC}"])
    return GPRegressor(name.removesuffix(ISOTROPIC), ard=not name.endswith(ISOTROPIC))


def model_name(model: Any) -> str:
    return model.lower() if isinstance(model, str) else " ".join(repr(model).split())


def default_model(n_settings: int, n_inputs: int) -> tuple[str, list[str]]:
    """The model to use when none is named, and a sentence if it is an approximation. That is warned of."""
    scalable = model_for_size(n_settings, n_inputs)
    if scalable is None:
        return str(GPRegressor().kernel), []
    sentence = (
        f"An exact GP with a length scale for each input would be slow on {n_settings:,} distinct rows of "
        f"{counted(n_inputs, 'input')}, so the approximate model {scalable!r} is used. "
        "Name a model to override this."
    )
    warnings.warn(sentence, HpsearchWarning, stacklevel=3)
    return scalable, [sentence]


def model_for_size(n_rows: int, n_inputs: int) -> str | None:
    """The scalable model for a table on which an exact ARD GP would be slow, else None."""
    if n_rows > MOST_ROWS_FOR_EXACT:
        return "local" if n_inputs <= MOST_INPUTS_FOR_LOCAL else "sparse"
    return "kpls" if n_inputs > MOST_INPUTS_FOR_ARD else None
