"""The directions behind KPLS and GE-KPLS (Bouhlel et al. 2016; Bouhlel and Martins 2019).

Both functions give a row for every input and a column for every component they can find. The kernel's
inverse squared scales on standardised inputs are then `sum_l w_jl^2 / length_scale_l^2`.
"""

from dataclasses import replace

import numpy as np

from hpsearch.checks import require_count
from hpsearch.errors import InputError
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.maps.base import InputMap
from hpsearch.gp.parameters import Array, Parameter

EXHAUSTED = 1e-9  # a direction this much weaker than the first is rounding
# Components are too few to overfit, and a later one is often noise that is best switched off.
COMPONENT_SPREAD = 3.0


class PLS(InputMap):
    """Mix the length scales of many inputs from a few directions of partial least squares (KPLS).

    If the model is fitted with `gradients`, the directions come from those (GE-KPLS). Categories keep a
    length scale each.

    Parameters
    ----------
    n_components : int, default 2
        The number of directions, each of which has one length scale.
    refine : bool, default False
        Whether to go on from there to search one length scale for each input (KPLSK).

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.styblinski_tang(10).sample(40)
    >>> list(hpsearch.GPRegressor(input_map=hpsearch.maps.PLS(1)).fit(X, y).params_)
    ['length_scale[component 1]', 'noise_ratio']
    """

    uses_gradients = learns_from_target = True
    components: Array | None = None

    def __init__(self, n_components: int = 2, *, refine: bool = False) -> None:
        self.n_components = n_components
        self.refine = refine

    @property
    def is_only_a_start(self) -> bool:  # type: ignore[override]
        return self.refine

    def prepare(self, inputs: Inputs) -> None:
        require_count("n_components", self.n_components, 1)
        if not (varying := inputs.varying(inputs.positions(None))):
            return
        if inputs.gradients is None:
            standard = (inputs.X - inputs.centre)[:, varying] / inputs.deviation[varying]
            directions = pls_rotations(standard, inputs.y, min(self.n_components, len(varying)))
        else:
            directions = gradient_directions(
                (inputs.gradients * inputs.extent)[:, varying], self.n_components
            )
        self.components = np.zeros((len(inputs.names), directions.shape[1]))
        self.components[varying] = (directions / inputs.deviation[varying, None]) ** 2

    def features(self, inputs: Inputs) -> Inputs:
        return replace(inputs, components=self.components)

    def constrain(self, parameters: tuple[Parameter, ...], features: Inputs) -> tuple[Parameter, ...]:
        if self.components is not None and not any(p.role == "component_scale" for p in parameters):
            raise InputError(
                "PLS mixes the length scales of a kernel that has one for each of several inputs, and this "
                "kernel has not. Use one such as 'matern52' with ard=True, or leave the map out."
            )
        return tuple(
            replace(p, spread=COMPONENT_SPREAD) if p.role == "component_scale" else p for p in parameters
        )

    def notes(self) -> list[str]:
        if self.refine or self.components is None or self.components.shape[1] == self.n_components:
            return []
        return [
            f"The data has only {self.components.shape[1]} of the {self.n_components} components asked for."
        ]


def pls_rotations(Z: Array, y: Array, n_components: int) -> Array:
    """Return the PLS rotations of standardised inputs `Z`, or equal weights if `y` correlates with none."""
    y = (y - y.mean()) / (y.std() or 1.0)
    covariance = Z.T @ y
    rotations, loadings = np.zeros((2, Z.shape[1], n_components))
    for k in range(n_components):
        strength = np.linalg.norm(covariance)
        if strength < EXHAUSTED * len(y):
            return rotations[:, :k] if k else _equal(Z.shape[1])
        weight = covariance / strength
        # Deflating the covariance, and not Z, spares a copy of the table (Dayal and MacGregor 1997).
        rotations[:, k] = weight - rotations @ (weight @ loadings)
        scores = Z @ rotations[:, k]
        loadings[:, k] = Z.T @ scores / (scores @ scores)
        covariance = covariance - loadings[:, k] * (scores @ y)
    return rotations


def gradient_directions(slopes: Array, n_components: int) -> Array:
    """Find the directions from each row's gradient, in ranges of the inputs.

    PLS on the Taylor values around one row finds its unit gradient, so the first column is the mean of
    those in absolute value. That leaves no residual for a second, so the rest are the leading directions
    of the unit gradients' second moment.
    """
    norms = np.linalg.norm(slopes, axis=1)
    if not norms.any():
        return _equal(slopes.shape[1])
    unit = slopes[norms > 0] / norms[norms > 0, None]
    _, singular, directions = np.linalg.svd(unit, full_matrices=False)
    count = min(n_components, int(np.count_nonzero(singular > EXHAUSTED * singular[0])))
    return np.column_stack([np.abs(unit).mean(axis=0), *directions[: count - 1]])


def _equal(n_inputs: int) -> Array:
    return np.full((n_inputs, 1), n_inputs**-0.5)
