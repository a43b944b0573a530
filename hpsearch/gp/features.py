"""Scalars and projected curves as the features that an ordinary kernel sees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.bases import BASES, coefficient_map, isometric_map
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.problem import Array

DISTANCES = ("by_group", "by_index")
DERIVATIVES = (0, 1, 2)


@dataclass(frozen=True)
class Projection:
    """How one curve enters a model."""

    distance: str = "by_group"
    """One length scale for the whole curve, or "by_index": one for each coefficient."""
    dimension: int = 3
    """0 leaves the curve as it is."""
    basis: str | None = "splines"
    """None if the curve is left as it is."""
    derivative: int = 0
    """How many times neighbouring values are differenced first. Once removes an offset, twice a slope."""

    def matrix(self, curves: Array) -> Array | None:
        """What multiplies a curve, as a row, to give its features; None for the identity."""
        order = self.derivative
        differenced = np.diff(curves, order)
        if self.basis is not None:
            B = BASES[self.basis](differenced, self.dimension)
            matrix = isometric_map(B) if self.distance == "by_group" else coefficient_map(B)
        elif order:
            matrix = np.eye(differenced.shape[1])
        else:
            return None
        # Summation by parts moves the differences from the curves onto the matrix.
        return (-1) ** order * np.diff(np.pad(matrix, [(order, order), (0, 0)]), order, axis=0)

    def __str__(self) -> str:
        derivative = [f"derivative {self.derivative}"] if self.derivative else []
        basis = f"{self.basis} {self.dimension}" if self.basis else "unprojected"
        return ", ".join([*derivative, basis, self.distance])


@dataclass(frozen=True)
class Block:
    """The features of one curve: `(X[:, positions] - centre) @ matrix`, with None for the identity."""

    name: str
    positions: list[int]
    centre: Array
    matrix: Array | None
    labels: list[str]
    """Of each feature's length scale. Features with the same label share one."""

    @classmethod
    def of(cls, name: str, positions: Sequence[int], projection: Projection, inputs: Inputs) -> "Block":
        """Without the features that do not vary in training, which could have no length scale."""
        grouped, positions = projection.distance == "by_group", list(positions)
        varying = inputs.extent[positions] > 0
        curves = (inputs.X[:, positions] - inputs.centre[positions]) * varying
        matrix = projection.matrix(curves)
        if matrix is None:
            positions = inputs.varying(positions)
        else:
            # Projecting leaves rounding where the curves do not vary, as in the mean of centred spectra.
            varying = np.ptp(curves @ matrix, axis=0) > 1e-12 * np.abs(inputs.X[:, positions]).max()
            matrix = np.asfortranarray(matrix[:, varying])
        labels = [f"[{name}]" if grouped else f"[{name}][{r + 1}]" for r in np.flatnonzero(varying)]
        return cls(name, positions, inputs.centre[positions], matrix, labels)

    def __call__(self, X: Array) -> Array:
        centred = X.take(self.positions, axis=1) - self.centre
        return centred if self.matrix is None else blas.dgemm(1.0, centred.T, self.matrix, trans_a=True)


@dataclass(frozen=True)
class Features:
    """The scalars as they are, followed by the features of each curve. The map is affine."""

    scalars: list[int]
    blocks: list[Block]

    def __call__(self, X: Array) -> Array:
        return np.concatenate([X.take(self.scalars, axis=1), *(block(X) for block in self.blocks)], axis=1)

    def described(self, inputs: Inputs) -> Inputs:
        """The features of the training rows, each named by the label of its length scale."""
        labels = [f"[{inputs.names[j]}]" for j in self.scalars]
        labels += [label for block in self.blocks for label in block.labels]
        categorical = np.zeros(len(labels), dtype=bool)
        categorical[: len(self.scalars)] = inputs.categorical[self.scalars]
        return Inputs.of(self(inputs.X), inputs.y, labels, categorical, inputs.normalize)

    def spans(self) -> list[tuple[Block, slice]]:
        """Each block, and where its features are."""
        ends = len(self.scalars) + np.cumsum([len(block.labels) for block in self.blocks], dtype=int)
        return [(b, slice(end - len(b.labels), end)) for b, end in zip(self.blocks, ends, strict=True)]

    def slopes_in_columns(self, slopes: Array, n_columns: int) -> Array:
        """From linear functions of the features, with a row for each, to the same ones of the columns."""
        found = np.zeros((n_columns, slopes.shape[1]))
        found[self.scalars] = slopes[: len(self.scalars)]
        for block, span in self.spans():
            found[block.positions] += slopes[span] if block.matrix is None else block.matrix @ slopes[span]
        return found
