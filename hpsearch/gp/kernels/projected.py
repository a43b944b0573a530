"""A kernel on scalars and curves: a map to features in front of an ordinary kernel."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import pdist

from hpsearch.errors import InputError
from hpsearch.gp.features import Features
from hpsearch.gp.kernels.base import Kernel, Tiles
from hpsearch.gp.kernels.categorical import Categorical
from hpsearch.gp.kernels.combined import Product
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.kernels.metric import MetricKernel
from hpsearch.gp.problem import Array, Parameter

Groups = dict[str, list[int]]
"""By the label of a length scale, the features that it scales."""


class Projected(Kernel):
    """`kernel` on `features`, with one length scale for each label that the features bear.

    separable: multiply one factor per length scale, instead of taking one joint distance.
    longest_scale: the upper bound of a length scale, in multiples of the largest distance it scales.
    """

    def __init__(
        self,
        kernel: MetricKernel,
        features: Features,
        *,
        separable: bool = False,
        longest_scale: float | None = None,
    ) -> None:
        self.kernel = kernel
        self.features = features
        self.separable = separable
        self.longest_scale = longest_scale
        self.columns = features.scalars + [j for block in features.blocks for j in block.positions]

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        seen = self.features.described(inputs)
        groups: Groups = {}
        for j in seen.varying(seen.positions(None)):
            groups.setdefault(seen.names[j], []).append(j)
        categories = seen.varying(seen.positions(None, categorical=True))
        factors = self._metric_factors(groups) + ([Categorical(columns=categories)] if categories else [])
        if not factors:
            raise InputError("None of the inputs in use varies, so there is nothing to learn: use another.")
        if self.separable:
            seen = replace(seen, n_factors=len(factors))
        self.inner = (factors[0] if len(factors) == 1 else Product(*factors)).bind(seen)
        self.n_matrices = self.inner.n_matrices
        scales = iter([*groups.items(), *((seen.names[j], []) for j in categories)])
        return [
            self._length_scale(p, *next(scales), seen) if p.name.startswith("length_scale") else p
            for p in self.inner.parameters
        ]

    def _metric_factors(self, groups: Groups) -> list[Kernel]:
        given = self.kernel.length_scale
        settings = list(given) if isinstance(given, Sequence | np.ndarray) else [given] * len(groups)
        if len(settings) != len(groups):
            raise InputError(
                f"The kernel has {len(settings)} length scales, but the model needs {len(groups)}: "
                f"{', '.join(list(groups)[:20])}. Give one for each, or a single one."
            )
        members = list(groups.values())
        if self.separable:
            return [self._factor([one], [setting]) for one, setting in zip(members, settings, strict=True)]
        return [self._factor(members, settings)] if members else []

    def _factor(self, members: list[list[int]], settings: list) -> Kernel:
        factor = copy.copy(self.kernel)
        factor.columns = [j for group in members for j in group]
        factor.length_scale, factor.ard = settings, True
        if len(factor.columns) > len(members):
            factor.weights = np.repeat(np.eye(len(members)), [len(group) for group in members], axis=0)
        return factor

    def _length_scale(self, parameter: Parameter, label: str, group: list[int], seen: Inputs) -> Parameter:
        parameter = replace(parameter, name=f"length_scale{label}")
        if self.longest_scale is None or parameter.fixed or not group:
            return parameter
        high = self.longest_scale * float(pdist(seen.X[:, group]).max())
        return replace(
            parameter, start=min(parameter.start, high), low=min(parameter.low, high / 2), high=high
        )

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        return self.inner.tiles(values, self.features(A), None if B is None else self.features(B))

    def length_scales(self, values: Array) -> dict[int, float]:
        """Where a curve's coefficients have their own, a column's is how far it alone must move."""
        by_feature = self.inner.length_scales(values)
        found = {j: by_feature[i] for i, j in enumerate(self.features.scalars) if i in by_feature}
        for block, span in self.features.spans():
            scales = np.array([by_feature.get(i, np.inf) for i in range(span.start, span.stop)])
            if block.labels[0] == f"[{block.name}]":
                scales = np.full(len(block.positions), scales[0])
            elif block.matrix is not None:
                scales = 1 / np.linalg.norm(block.matrix / scales, axis=1).clip(np.finfo(float).tiny)
            found |= zip(block.positions, scales.tolist(), strict=True)
        return found
