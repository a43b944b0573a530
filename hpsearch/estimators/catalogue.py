"""Estimators by name: for `compare`, the command line and the model file."""

import warnings
from typing import Any, BinaryIO, TypeVar

from sklearn.base import clone

from hpsearch.errors import HpsearchWarning, InputError, unknown_name
from hpsearch.estimators.auto import AutoGPRegressor
from hpsearch.estimators.base import BaseRegressor, FilePath
from hpsearch.estimators.fitted_attributes import with_fits
from hpsearch.estimators.functional import FunctionalGPRegressor
from hpsearch.estimators.many_inputs import AdditiveGPRegressor, KPLSRegressor, SubspaceGPRegressor
from hpsearch.estimators.many_rows import LocalGPRegressor, SparseGPRegressor
from hpsearch.estimators.regressor import GPRegressor
from hpsearch.gp import kernels
from hpsearch.models.file import archive
from hpsearch.models.file.parts import users_class
from hpsearch.text.wording import counted

Regressor = TypeVar("Regressor", bound=BaseRegressor)

PRESETS: dict[str, type[GPRegressor]] = {
    kind.stored_as: kind
    for kind in (KPLSRegressor, SubspaceGPRegressor, AdditiveGPRegressor, SparseGPRegressor, LocalGPRegressor)
}
"""These need no option, and so can be asked for by name."""
STORED = PRESETS | {kind.stored_as: kind for kind in (AutoGPRegressor, GPRegressor, FunctionalGPRegressor)}
AUTO = AutoGPRegressor.stored_as
ISOTROPIC = "-iso"
MAX_ROWS_FOR_EXACT = 5000
MAX_INPUTS_FOR_LOCAL = 15  # with more, the nearest rows can be too far away to predict from
MAX_INPUTS_FOR_ARD = 200


def load(path: FilePath | BinaryIO) -> GPRegressor:
    """Read a model that `save` wrote, in this release or an earlier one. No code from the file is run.

    Parameters
    ----------
    path : str, path or binary file
        The model file. A part of your own that the model uses must have been imported.

    Returns
    -------
    GPRegressor
        The fitted estimator, of the class that was saved. It has no `study_`.

    Examples
    --------
    >>> import hpsearch
    >>> hpsearch.KPLSRegressor().fit(*hpsearch.problems.example(n=30)).save("model.npz")
    >>> hpsearch.load("model.npz")
    KPLSRegressor()
    """
    stored = archive.read(path)
    kind = STORED.get(stored.estimator) or users_class(stored.estimator, BaseRegressor)
    try:
        return with_fits(kind(**stored.options), stored.fits)
    except TypeError as error:
        raise InputError(
            f"The model file is damaged ({error}). Copy it again, or fit the model anew."
        ) from None


def with_options(estimator: Regressor, **options: Any) -> Regressor:
    """Return an unfitted copy, with those of the options that the estimator has."""
    own = estimator.get_params(deep=False)
    return clone(estimator).set_params(**{name: value for name, value in options.items() if name in own})


def make_model(model: Any, **options: Any) -> BaseRegressor:
    """Make a model from "auto", the name of a kernel or a scalable model, a kernel, or an estimator.

    A kernel's name may end in "-iso", for one shared length scale. An option that the model does not have
    is refused, unless it is left at its default.
    """
    estimator = _estimator(model)
    own, defaults = estimator.get_params(deep=False), GPRegressor().get_params(deep=False)
    for name, value in options.items():
        harmless = value in (None, defaults.get(name)) or (name, value) == ("outliers", "keep")
        if name not in own and not harmless:
            raise unknown_name(f"option of {type(estimator).__name__},", name, own)
    return with_options(estimator, **options)


def _estimator(model: Any) -> BaseRegressor:
    if isinstance(model, BaseRegressor):
        return model
    if isinstance(model, kernels.Kernel):
        return GPRegressor(model)
    name = str(model).lower()
    if name == AUTO:
        return AutoGPRegressor()
    if name in PRESETS:
        return PRESETS[name]()
    if name.removesuffix(ISOTROPIC) not in kernels.BY_NAME:
        raise unknown_name("model", model, [AUTO, *kernels.BY_NAME, *PRESETS, f"matern52{ISOTROPIC}"])
    return GPRegressor(name.removesuffix(ISOTROPIC), ard=not name.endswith(ISOTROPIC))


def is_automatic(model: Any) -> bool:
    """Tell whether a name or an estimator stands for the automatic model, which has a search of its own."""
    return isinstance(model, AutoGPRegressor) or (isinstance(model, str) and model.lower() == AUTO)


def model_name(model: Any) -> str:
    return model.lower() if isinstance(model, str) else " ".join(repr(model).split())


def default_model(n_settings: int, n_inputs: int) -> tuple[str, list[str]]:
    """Return the single GP to tune when none is named, and a sentence if it is an approximation.

    That is warned of.
    """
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
    """Return the scalable model for a table on which an exact ARD GP would be slow, else None."""
    if n_rows > MAX_ROWS_FOR_EXACT:
        return "local" if n_inputs <= MAX_INPUTS_FOR_LOCAL else "sparse"
    return "kpls" if n_inputs > MAX_INPUTS_FOR_ARD else None
