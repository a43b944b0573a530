"""Maps that are made from a table, and then learn nothing more from it. They can be chained."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hpsearch.gp.inputs import Inputs
from hpsearch.gp.maps.base import MAX_PROBED_ROWS, InputMap
from hpsearch.gp.parameters import Array
from hpsearch.gp.scales import shifted_log


class MapChain(InputMap):
    """Each of the `maps`, which are bound already, takes the features of the one before."""

    def __init__(self, maps: Sequence[InputMap] = ()) -> None:
        self.maps = list(maps)

    @property
    def is_identity(self) -> bool:
        return not self.maps

    def transform(self, X: Array) -> Array:
        for one in self.maps:
            X = one.transform(X)
        return X

    def features(self, inputs: Inputs) -> Inputs:
        for one in self.maps:
            inputs = one.features(inputs)
        return inputs

    def length_scales(self, by_feature: dict[int, float], X: Array) -> dict[int, float]:
        tables = [X[:: len(X) // MAX_PROBED_ROWS + 1]]
        for one in self.maps[:-1]:
            tables.append(one.transform(tables[-1]))
        for one, table in zip(self.maps[::-1], tables[::-1], strict=True):
            by_feature = one.length_scales(by_feature, table) if by_feature else {}
        return by_feature


class Rotation(InputMap):
    """The features are `(X - centre) @ matrix`."""

    def __init__(self, centre: Array, matrix: Array) -> None:
        self.centre = centre
        self.matrix = matrix

    def transform(self, X: Array) -> Array:
        return (X - self.centre) @ self.matrix

    def length_scales(self, by_feature: dict[int, float], X: Array) -> dict[int, float]:
        rates = np.linalg.norm(self.matrix[:, list(by_feature)] / list(by_feature.values()), axis=1)
        return {j: float(1 / rates[j]) for j in np.flatnonzero(rates).tolist()}


class Subset(InputMap):
    """The features are the columns at these `positions`."""

    def __init__(self, positions: Sequence[int]) -> None:
        self.positions = list(positions)

    def transform(self, X: Array) -> Array:
        return X[:, self.positions]

    def features(self, inputs: Inputs) -> Inputs:
        names, categorical = [inputs.names[j] for j in self.positions], inputs.categorical[self.positions]
        return Inputs.of(self.transform(inputs.X), inputs.y, names, categorical, inputs.normalize)

    def length_scales(self, by_feature: dict[int, float], X: Array) -> dict[int, float]:
        return {self.positions[i]: scale for i, scale in by_feature.items()}


class ShiftedLogs(InputMap):
    """Each column that has a bend goes through its shifted logarithm, and keeps the ends in `ranges`."""

    def __init__(self, ranges: Array, bends: Array) -> None:
        self.ranges = ranges
        self.bends = bends

    def transform(self, X: Array) -> Array:
        bent, Z = np.flatnonzero(self.bends), X.copy()
        low, high = self.ranges[:, bent]
        Z[:, bent] = low + (high - low) * shifted_log((X[:, bent] - low) / (high - low), self.bends[bent])[0]
        return Z

    def length_scales(self, by_feature: dict[int, float], X: Array) -> dict[int, float]:
        """The slope is 1 on average over the range."""
        return by_feature


class Shapes(InputMap):
    """In each row, each of the `curves` loses its own mean and scale: the standard normal variate."""

    def __init__(self, curves: Sequence[list[int]]) -> None:
        self.curves = list(curves)

    def transform(self, X: Array) -> Array:
        Z = X.copy()
        for columns in self.curves:
            centred = X[:, columns] - X[:, columns].mean(axis=1, keepdims=True)
            deviation = centred.std(axis=1, keepdims=True)
            Z[:, columns] = centred / np.where(
                deviation > 1e-12 * np.abs(X[:, columns[:1]]), deviation, np.inf
            )
        return Z

    def features(self, inputs: Inputs) -> Inputs:
        return replace(super().features(inputs), kinds=inputs.kinds)


class Indicators(InputMap):
    """Each column in `columns` gains a feature that is 1 between its `lows` and `highs`, and else 0.

    The columns in `dropped` are left out. So it gives one-hot categories, and the side of a jump.
    """

    def __init__(
        self, columns: Sequence[int], lows: Array, highs: Array, dropped: Sequence[int] = ()
    ) -> None:
        self.columns = list(columns)
        self.lows = lows
        self.highs = highs
        self.dropped = list(dropped)

    def transform(self, X: Array) -> Array:
        inside = (X[:, self.columns] >= self.lows) & (X[:, self.columns] <= self.highs)
        return np.hstack([np.delete(X, self.dropped, axis=1), inside])

    def features(self, inputs: Inputs) -> Inputs:
        names = [name for j, name in enumerate(inputs.names) if j not in self.dropped]
        names += [f"{inputs.names[j]} from {low:g}" for j, low in zip(self.columns, self.lows, strict=True)]
        categorical = np.append(
            np.delete(inputs.categorical, self.dropped), np.zeros(len(self.columns), bool)
        )
        return replace(
            Inputs.of(self.transform(inputs.X), inputs.y, names, categorical), normalize=inputs.normalize
        )

    def length_scales(self, by_feature: dict[int, float], X: Array) -> dict[int, float]:
        """A column that was dropped has the shortest of its indicators' length scales."""
        sources = [j for j in range(X.shape[1]) if j not in self.dropped]
        found = {sources[i]: scale for i, scale in by_feature.items() if i < len(sources)}
        for i, j in enumerate(self.columns, start=len(sources)):
            if j in self.dropped and i in by_feature:
                found[j] = min(found.get(j, np.inf), by_feature[i])
        return found


class Grouping(InputMap):
    """It moves no input, and only says which columns count as one."""

    def __init__(self, groups: Mapping[str, list[int]]) -> None:
        self.groups = dict(groups)
