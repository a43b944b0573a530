"""The contract that every input map keeps."""

import copy
from collections.abc import Mapping
from types import MappingProxyType
from typing import Self

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.parameters import Array, Parameter
from hpsearch.gp.part import Part

MAX_PROBED_ROWS = 32
PROBE_STEP = 1e-6  # of the distance to another row


class InputMap(Part):
    """A map turns a table's columns into the features that the model sees. This one is the identity.

    A subclass gives `transform`, and `prepare` if it learns something from the training rows. The kernel,
    the mean, the noise and every kind of inference then work on the features, and know nothing of the map.
    Dates arrive as days, and categories as codes, which stay categories if they are passed on unchanged.

    Attributes
    ----------
    groups : dict of str to list of int
        The positions of any columns that count as one input, by that input's name.

    Examples
    --------
    >>> import numpy as np
    >>> import hpsearch
    >>> class Roots(hpsearch.maps.InputMap):
    ...     def transform(self, X):
    ...         return np.sqrt(X.clip(0))
    >>> model = hpsearch.GPRegressor(input_map=Roots()).fit(*hpsearch.problems.example(n=30))
    >>> model.length_scales_.shape == (model.n_features_in_,)
    True
    """

    groups: Mapping[str, list[int]] = MappingProxyType({})
    uses_gradients = False
    learns_from_target = False
    """Whether `prepare` looks at the target, which flatters leave-one-out errors."""
    is_only_a_start = False
    """This says whether the map serves only to start a search of one length scale for each input."""

    def prepare(self, inputs: Inputs) -> None:
        """Keep what the map needs of the training rows."""

    def transform(self, X: Array) -> Array:
        """Return the features, with one row for each row of `X`."""
        return X

    @property
    def is_identity(self) -> bool:
        return type(self).transform is InputMap.transform

    def bind(self, inputs: Inputs) -> Self:
        """Return a copy that has met the data."""
        bound = copy.copy(self)
        bound.prepare(inputs)
        return bound

    def apply(self, X: Array) -> Array:
        """Call `transform` on a copy, which it may overwrite, and check what it returns."""
        if self.is_identity:
            return X
        Z = np.asarray(self.transform(X.copy()), dtype=float)
        if Z.ndim != 2 or len(Z) != len(X) or not np.isfinite(Z).all():
            raise InputError(
                f"The input map {type(self).__name__} did not give a row of finite features for each row. "
                "Keep the inputs within its domain, or correct its transform."
            )
        return Z

    def features(self, inputs: Inputs) -> Inputs:
        """Describe the features of the training rows. As many as there are columns keep their names."""
        if self.is_identity:
            return inputs
        Z = self.apply(inputs.X)
        names = list(inputs.names) if Z.shape == inputs.X.shape else [f"z{i + 1}" for i in range(Z.shape[1])]
        categorical = np.zeros(len(names), dtype=bool)
        for j in inputs.positions(None, categorical=True):
            categorical |= (inputs.X[:, [j]] == Z).all(axis=0)
        return Inputs.of(Z, inputs.y, names, categorical, inputs.normalize)

    def constrain(self, parameters: tuple[Parameter, ...], features: Inputs) -> tuple[Parameter, ...]:
        """Adjust the priors and bounds of a model on the `features`, or refuse it."""
        return parameters

    def length_scales(self, by_feature: dict[int, float], X: Array) -> dict[int, float]:
        """Return how far each column alone must move, at typical rows of `X`, to cover one length scale."""
        rows = X[:: len(X) // MAX_PROBED_ROWS + 1]
        used, scales = list(by_feature), np.array(list(by_feature.values()))
        here, found = self.apply(rows)[:, used], {}
        for j, steps in enumerate(PROBE_STEP * (X.mean(axis=0) - rows).T):
            moved = rows.copy()
            moved[:, j] += steps
            if change := np.linalg.norm((self.apply(moved)[:, used] - here) / scales):
                found[j] = float(np.linalg.norm(steps) / change)
        return found

    def notes(self) -> list[str]:
        return []
