"""What every estimator does with its options: it turns them into a spec, and fits, updates and saves that."""

import copy
import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, estimator_html_repr

from hpsearch import outputs
from hpsearch.analysis.accuracy import honest_accuracy
from hpsearch.analysis.dropping import DropCheck, drop_check
from hpsearch.checks import learned_or_fixed, limits_of
from hpsearch.errors import HpsearchWarning, InputError, unknown_name
from hpsearch.estimators.fitted_attributes import outlier_notes, with_fits
from hpsearch.estimators.surrogate import Seed, Surrogate, Table
from hpsearch.gp import inference, kernels, maps, noise, objectives, warps
from hpsearch.models.accuracy import Accuracy
from hpsearch.models.file import archive
from hpsearch.models.file.parts import users_name
from hpsearch.models.fit import fit
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.models.starts import start_params
from hpsearch.models.targets import match_errors, match_targets, split_targets
from hpsearch.models.training import Training
from hpsearch.models.update import NOISE_NAMES, RowChange, update
from hpsearch.search.options import SearchOptions, seed_of
from hpsearch.search.samplers import copy_of
from hpsearch.tables.frames import as_pandas
from hpsearch.text.passwords import discreet

FilePath = str | os.PathLike[str]


class BaseRegressor(Surrogate, RegressorMixin, BaseEstimator):
    """A subclass is a constructor, and `_parts` if its options describe parts in their own way.

    An option that its constructor does not take keeps the value given here.
    """

    stored_as: ClassVar[str]
    """The model file knows the estimator by this name."""

    allows_gaps: ClassVar[bool] = False
    metric: ClassVar[str | None] = None
    """This names the values of the estimator's study, if they are not its objective's."""

    kernel: Any = "matern52"
    inference: Any = "exact"
    input_map: Any = None
    objective: Any = "map"
    sampler: Any = "gradient"
    ard: Any = True
    noise: Any = "learn"
    signal_variance: float | str = "learn"
    nugget: float | None = None
    mean: str = "constant"
    normalize: bool = True
    target_transform: Any = None
    target_range: tuple[float | None, float | None] | None = None
    outliers: str = "keep"
    n_trials: int | None = None
    n_restarts: int | None = None
    timeout: float | None = None
    n_jobs: int | None = None
    tol: float | None = None
    start_from: Any = None
    storage: FilePath | None = None
    random_state: Seed = 0

    def fit(
        self, X: Table, y: Table, noise_variance: ArrayLike | None = None, *, gradients: Table | None = None
    ) -> Self:
        """Search the hyperparameters, and condition the model on the rows.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The inputs, in their own units. A data frame may also hold categories and dates.
        y : array of shape (n_rows,) or (n_rows, n_targets)
            The measurements. Each of several targets gets a model of its own.
        noise_variance : float or array in the shape of `y`, optional
            A known error variance for each row, which is added to the model's own noise.
        gradients : array in the shape of `X`, optional
            The slope of `y` in each input, or 0 for a category, for the parts that use them.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> import hpsearch
        >>> hpsearch.GPRegressor().fit(*hpsearch.problems.example()).q2_ > 0.9
        True
        """
        spec, options = spec_of(self), options_of(self)
        X, targets = as_pandas(X), split_targets(y)
        if gradients is not None and len(targets) > 1:
            raise InputError(
                f"Gradients are of one target, but y has {len(targets)} columns: fit each in turn."
            )
        pairs = zip(targets.values(), match_errors(noise_variance, list(targets)), strict=True)
        tables = [
            Training.of(X, values, errors, gradients, allows_gaps=self.allows_gaps)
            for values, errors in pairs
        ]
        self._fits = [fit(spec, data, options) for data in tables]
        if isinstance(X, pd.DataFrame) and not X.index.equals(pd.RangeIndex(len(X))):
            for result in self._fits:
                result.outlier_names = [
                    f"{X.index.name or 'row'} {label}" for label in X.index[result.outliers]
                ]
        self._warn_of_outliers()
        return self

    def update(
        self,
        X: Table | None = None,
        y: Table | None = None,
        noise_variance: ArrayLike | None = None,
        *,
        delete: ArrayLike | None = None,
        replace: ArrayLike | None = None,
        params: Mapping[str, Any] | None = None,
        reestimate: bool | str | list[str] = False,
    ) -> Self:
        """Make a new model, whose hyperparameters are unchanged unless `params` or `reestimate` names them.

        Parameters
        ----------
        X, y, noise_variance : optional
            Rows to add, as for `fit`. With `replace`, the new X, y or both of those rows.
        delete, replace : array of int, optional
            Positions of rows in `training_data()`.
        params : dict, optional
            Values by name, as in `params_`, or for "signal_variance" and "noise_variance". The names
            "length_scale", "scalar_length_scales", "curve_length_scales" and "length_scale[<curve>]" each
            stand for several, and take one value or one for each.
        reestimate : bool, str or list of str, default False
            True for a whole new fit that starts here, or the names of the parameters to search alone.

        Returns
        -------
        estimator
            The new model. This one is left as it was.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=40)
        >>> model = hpsearch.GPRegressor().fit(X[:30], y[:30])
        >>> model.update(X[30:], y[30:]).params_ == model.params_
        True
        """
        anew = isinstance(reestimate, bool | np.bool_) and bool(reestimate)
        names = [] if anew else [reestimate] if isinstance(reestimate, str) else list(reestimate or ())  # type: ignore[arg-type]
        changes = RowChange(X, y, noise_variance, delete, replace).by_target(self.target_names_)
        new, params = copy.copy(self), dict(params or {})
        new.random_state = copy.deepcopy(self.random_state)  # drawing from a generator would change it
        new._restate_noise(params, names)
        spec, options = spec_of(new), options_of(new, start={})
        fits = [
            update(spec, old, options, change, params, anew or names)
            for old, change in zip(self.fits_, changes, strict=True)
        ]
        with_fits(new, fits)
        if anew:
            new._warn_of_outliers()
        return new

    def score(self, X: Table, y: Table, sample_weight: ArrayLike | None = None) -> float:
        """Give the coefficient of determination, R2, averaged over the targets.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_inputs)
            The rows.
        y : array of shape (n_rows,) or (n_rows, n_targets)
            What was measured there. A data frame gives several targets by name.
        sample_weight : array of shape (n_rows,), optional
            The weight of each row.

        Returns
        -------
        float
            1 for perfect predictions, and 0 for those of the mean.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example()
        >>> hpsearch.GPRegressor().fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.9
        True
        """
        return super().score(X, np.column_stack(match_targets(y, self.target_names_)), sample_weight)

    def drop_check(
        self,
        *,
        threshold: float = 0.01,
        groups: ArrayLike | None = None,
        max_settings: int = 400,
        timeout: float | None = None,
        random_state: int = 0,
    ) -> DropCheck:
        """Test whether leaving out the inputs that look irrelevant loses accuracy.

        Inputs chosen on all rows would look better than they are on those same rows. So each fold of a
        cross-validation fits from scratch, chooses its own, and fits again without them.

        Parameters
        ----------
        threshold : float, default 0.01
            An input is dropped if its importance is lower.
        groups : array of shape (n_rows,), optional
            Rows with one label stay in one fold, as do rows with identical inputs.
        max_settings : int, default 400
            Each fold learns from at most this many distinct rows.
        timeout : float, optional
            No fold is begun that would end after this many seconds of work.
        random_state : int, default 0
            The seed.

        Returns
        -------
        DropCheck
            It has `kept`, `dropped`, `change`, `interval` and `loses_accuracy`, and prints as sentences.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.friedman(6).sample(80, noise=0.5)
        >>> hpsearch.GPRegressor().fit(X, y).drop_check().dropped
        ['x5']
        """
        options = options_of(self, start={} if self.start_from is None else self.fits_[0].params)
        return drop_check(
            spec_of(self), options, self.fits_, threshold, groups, max_settings, timeout, random_state
        )

    def save(self, path: FilePath) -> None:
        """Write a file that `hpsearch.load` reads. It holds the training rows, and no code.

        Parameters
        ----------
        path : str or path
            Where to write. An existing file is replaced only if it is a model file too.

        Examples
        --------
        >>> import hpsearch
        >>> hpsearch.GPRegressor().fit(*hpsearch.problems.example(n=30)).save("model.npz")
        >>> hpsearch.load("model.npz").target_name_
        'yield'
        """
        with outputs.MODEL.writing(path) as file:
            write_model(self, file)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the options by name, as scikit-learn's tools ask for them.

        Parameters
        ----------
        deep : bool, default True
            Whether to add the options of the parts, as `<part>__<option>`.

        Returns
        -------
        dict
            The options. A database URL among them hides its password when it is printed.

        Examples
        --------
        >>> import hpsearch
        >>> hpsearch.GPRegressor().get_params()["objective"]
        'map'
        """
        return {name: discreet(value) for name, value in super().get_params(deep).items()}

    def set_params(self, **params: Any) -> Self:
        """Change options. `<part>__<option>` reaches into a part, even one that was given by name.

        Parameters
        ----------
        **params
            The new values.

        Returns
        -------
        self
            The estimator.

        Examples
        --------
        >>> import hpsearch
        >>> hpsearch.GPRegressor(inference="sparse").set_params(inference__n_inducing=64)
        GPRegressor(inference=Sparse(n_inducing=64))
        """
        makers: dict[str, Callable[[Any], Any]] = {
            "kernel": partial(kernels.make, ard=params.get("ard", self.ard)),
            "inference": inference.make,
            "input_map": maps.make,
            "noise": noise.make,
            "objective": objectives.make,
            "target_transform": warps.make,
        }
        for name in {key.partition("__")[0] for key in params if "__" in key} & makers.keys():
            params[name] = copy.copy(makers[name](params.get(name, getattr(self, name))))
        return super().set_params(**params)

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments as they are, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _parts(self) -> dict[str, Any]:
        """Return the fields of the spec that a preset describes in its own way."""
        return {}

    def _accuracy_of(self, fit: FitResult) -> Accuracy:
        """A fold that began at this fit's values would have seen its test rows, so none does."""
        options = options_of(self, start={} if self.sampler is not None else fit.params)
        return honest_accuracy(fit, spec_of(self), replace(options, storage=None))

    def _restate_noise(self, params: dict[str, Any], names: list[str]) -> None:
        """Whatever is said of the noise replaces the old noise, fixed or learned, and never adds to it."""
        variances = [params.pop(name) for name in ("noise", "noise_variance") if name in params]
        said_otherwise = "noise_ratio" in params or any(name in NOISE_NAMES for name in names)
        if len(variances) + said_otherwise > 1:
            raise InputError("Name the noise once: give noise_variance or noise_ratio, or estimate it again.")
        is_constant = isinstance(noise.make(self.noise), noise.ConstantNoise)
        if variances and not is_constant:
            raise InputError("This model's noise varies, so it has no one variance to set: give noise_ratio.")
        if variances:
            self.noise, self.nugget, params["noise_ratio"] = variances[0], None, 0.0
        elif said_otherwise and is_constant:
            self.noise, self.nugget = "learn", None

    def _warn_of_outliers(self) -> None:
        for note in (note for result in self.fits_ for note in outlier_notes(result)):
            warnings.warn(note, HpsearchWarning, stacklevel=3)

    def _repr_html_(self) -> str:
        return self._html() if self.__sklearn_is_fitted__() else estimator_html_repr(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def __sklearn_is_fitted__(self) -> bool:
        return "_fits" in vars(self)

    def __sklearn_clone__(self) -> Self:
        """A start is shared, since cloning would empty a fitted model. So is a sampler: fits copy it."""
        shared = {name: vars(self)[name] for name in ("start_from", "sampler") if name in vars(self)}
        bare = copy.copy(self)
        bare.__dict__.update(dict.fromkeys(shared))
        fresh = BaseEstimator.__sklearn_clone__(bare)
        vars(fresh).update(shared)
        return fresh

    def __getstate__(self) -> dict[str, Any]:
        return {name: copy_of(value) for name, value in super().__getstate__().items()}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def spec_of(model: BaseRegressor) -> Spec:
    """Return the parts that an estimator's options describe. Unknown names are refused here."""
    if model.outliers not in ("auto", "keep"):
        raise unknown_name("outliers option", model.outliers, ("auto", "keep"))
    is_auto = isinstance(model.target_transform, str) and model.target_transform == "auto"
    spec = Spec(
        kernel=kernels.make(model.kernel, ard=model.ard),
        input_map=maps.make(model.input_map),
        noise=noise.make(model.noise, model.nugget),
        warps=tuple(map(warps.make, (None, "log") if is_auto else (model.target_transform,))),
        objective=objectives.make(model.objective),
        inference=inference.make(model.inference),
        mean=model.mean,
        normalize=model.normalize,
        signal_variance=learned_or_fixed("signal_variance", model.signal_variance),
        target_range=limits_of("target_range", model.target_range),
    )
    spec = replace(spec, **model._parts())
    # Taylor points take every value as exact, and a fixed noise or fixed values leave nothing to judge by.
    is_learned = spec.noise.fixed_variance is None and model.sampler is not None
    return replace(
        spec, screens_outliers=model.outliers == "auto" and is_learned and not spec.inference.uses_gradients
    )


def options_of(model: BaseRegressor, start: Mapping[str, Any] | None = None) -> SearchOptions:
    """Return how an estimator searches. A file in `start_from` is read here, unless `start` replaces it."""
    objective, name = objectives.make(model.objective), type(model).__name__
    return SearchOptions(
        model.sampler,
        model.n_trials,
        model.n_restarts,
        model.timeout,
        model.tol,
        model.n_jobs,
        seed_of(model.random_state),
        start_params(model.start_from) if start is None else start,
        model.storage,
        name if model.metric else f"{name} / {getattr(objective, 'name', type(objective).__name__)}",
        metric=model.metric,
    )


def write_model(model: BaseRegressor, file: BinaryIO) -> None:
    """Leave out what belongs to one process or one person: the study, a sampler object, a database URL."""
    fits, options = model.fits_, model.get_params(deep=False)
    portable: dict[str, Any] = {
        "storage": None,
        "sampler": model.sampler if isinstance(model.sampler, str | None) else "gradient",
    }
    if model.start_from is not None:
        is_file = isinstance(model.start_from, str | os.PathLike)  # which may be gone by now
        portable["start_from"] = fits[0].params if is_file else start_params(model.start_from)
    if model.random_state is not None:
        portable["random_state"] = seed_of(copy.deepcopy(model.random_state))
    options |= {name: value for name, value in portable.items() if name in options}
    kind = type(model)
    name = kind.stored_as if "stored_as" in vars(kind) else users_name(kind, BaseRegressor)
    archive.write(archive.StoredModel(name, options, fits), file)
